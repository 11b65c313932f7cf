//! Jobs that empty a drop folder.

use std::time::{Duration, SystemTime};

use super::*;
use crate::support::{Ran, gzip};

/// A site with an empty `inbox`, and `job.toml` with these further keys at its top and in its stage.
fn site(top: &str, stage: &str) -> Site {
    let site = Site::new("");
    fs::create_dir(site.path("inbox")).unwrap();
    let top = if top.contains("min-age") { top.into() } else { format!("min-age = 0\n{top}") };
    let defaults = [("input", "inbox"), ("done", "done"), ("output", "o/out.csv")];
    let defaults = defaults.iter().filter(|(key, _)| !top.contains(&format!("{key} =")));
    let top: String =
        defaults.map(|(key, value)| format!("{key} = '{value}'\n")).chain([top.clone()]).collect();
    site.write(
        "job.toml",
        format!("{top}\n[[stage]]\nschema = 'qty.xsd'\nrejects = 'r/rejects.jsonl'\n{stage}"),
    );
    site
}

/// The paths of all files under a folder, without the folders of the runs.
fn names(site: &Site, folder: &str) -> Vec<String> {
    let files =
        walkdir::WalkDir::new(site.path(folder)).into_iter().flatten().filter(|it| !it.file_type().is_dir());
    let name = |file: walkdir::DirEntry| {
        let steps =
            file.path().strip_prefix(site.path(folder)).unwrap().iter().map(|it| it.to_str().unwrap());
        steps.filter(|step| !step.starts_with("20")).collect::<Vec<_>>().join("/")
    };
    let mut names: Vec<_> = files.map(name).collect();
    names.sort();
    names
}

fn age(site: &Site, name: &str, seconds: u64) {
    let file = fs::File::options().write(true).open(site.path(name)).unwrap();
    file.set_modified(SystemTime::now() - Duration::from_secs(seconds)).unwrap();
}

#[test]
fn each_run_takes_what_has_arrived_and_neither_an_empty_folder_nor_a_lone_reject_is_a_failure() {
    let site = site("report = 'report.html'", "");
    site.run("run job.toml", 0).says("0 read");
    assert!(!site.path("o/out.csv").exists() && !site.path("done").exists());
    add(&site, "inbox/a.xml", 1);
    add(&site, "inbox/acme/a.xml", 2);
    site.run("run job.toml", 0).says("2 file(s) go to done/");
    let report = site.read("report.html");
    assert!(!site.run("run job.toml", 0).err.contains("warning"));
    assert_eq!(site.read("report.html"), report);
    add(&site, "inbox/a.xml", 11);
    site.run("run job.toml", 0).says("1 read, 0 passed, 1 rejected");
    assert_eq!(
        (quantities(&site, "o/out.csv"), quantities(&site, "r/rejects.jsonl")),
        (vec![1, 2], vec![11])
    );
    assert_eq!(
        (names(&site, "inbox").len(), names(&site, "done")),
        (0, ["a.xml", "a.xml", "acme/a.xml"].map(String::from).into())
    );
    let run = &site.lines("r/rejects.jsonl")[0]["error_details"]["run"];
    assert_eq!(in_files(&site.path("done").join(run.as_str().unwrap())), [11]);
    assert!(site.path("inbox/acme").is_dir() && litter(&site).is_empty());

    site.write("qty.xsd", SCHEMA.replace("\"9\"", "\"19\""));
    add(&site, "inbox/b.xml", 3);
    site.run("replay r/rejects.jsonl --job job.toml", 0);
    assert_eq!(
        (quantities(&site, "o/out.csv"), names(&site, "inbox")),
        (vec![1, 2, 11], vec!["b.xml".into()])
    );
}

#[test]
fn young_hidden_and_unfinished_files_wait() {
    let site = site("min-age = 600", "");
    let waiting = [".hidden.xml", ".staging/a.xml", "a.xml.PART", "b.tmp", "c.tmp/a.xml", "young.xml"];
    for name in waiting.iter().chain(&["old.xml"]) {
        add(&site, &format!("inbox/{name}"), 1);
        age(&site, &format!("inbox/{name}"), if *name == "young.xml" { 500 } else { 700 });
    }
    site.run("run job.toml", 0).says("1 read").says("4 file(s) may still be arriving");
    assert_eq!(names(&site, "inbox"), waiting);
}

#[test]
fn without_min_age_a_file_that_is_being_written_waits_and_one_that_has_just_arrived_does_not() {
    let site = site("", "");
    site.write("job.toml", site.read("job.toml").replace("min-age = 0", ""));
    site.write("inbox/whole.xml", "<qty>1</qty>");
    let mut growing = fs::File::create(site.path("inbox/growing.xml")).unwrap();
    std::thread::scope(|scope| {
        let run = scope.spawn(|| site.run("run job.toml", 0));
        while !run.is_finished() {
            std::io::Write::write_all(&mut growing, b" ").unwrap();
            std::thread::sleep(Duration::from_millis(20));
        }
    });
    assert_eq!(
        (quantities(&site, "o/out.csv"), names(&site, "inbox")),
        (vec![1], vec!["growing.xml".into()])
    );
}

#[test]
fn without_a_pattern_a_file_that_cannot_be_read_is_a_reject_and_with_one_it_stays() {
    let fill = |site: &Site| {
        site.write("inbox/good.xml", "<qty>1</qty>");
        site.write("inbox/good.xml.gz", gzip("<qty>2</qty>"));
        site.write("inbox/no-extension", "<qty>3</qty>");
        site.write("inbox/letter.docx", b"\0\x01\x02");
        site.write("inbox/list.csv", "a,b\n1,2\n");
        site.write("inbox/broken.parquet", "PAR1");
        site.write("inbox/photos.zip", crate::pipeline::zip(&[("a.jpg", "")]));
    };
    let all = site("", "");
    fill(&all);
    all.run("run job.toml", 0).says("7 read, 3 passed, 4 rejected");
    let rejected: Vec<_> =
        all.lines("r/rejects.jsonl").iter().map(|row| row["document_name"].clone()).collect();
    assert_eq!(rejected, ["broken.parquet", "letter.docx", "list.csv", "photos/a.jpg"]);
    assert_eq!((names(&all, "inbox").len(), names(&all, "done").len()), (0, 7));

    let some = site("pattern = '*.xml'", "");
    fill(&some);
    fs::remove_file(some.path("inbox/photos.zip")).unwrap();
    some.run("run job.toml", 0).says("2 read, 2 passed");
    assert_eq!(names(&some, "inbox"), ["broken.parquet", "letter.docx", "list.csv", "no-extension"]);
}

#[cfg(feature = "pdf")]
#[test]
fn the_entries_of_an_archive_are_chosen_as_loose_files_are() {
    use crate::pipeline::packing::{fixture, zip_of};
    let pdf = fixture("factur-x.pdf");
    let only = zip_of(&[("a.pdf", &pdf)]);
    let mixed = zip_of(&[
        ("a.xml", b"<qty>1</qty>"),
        ("b.pdf", &pdf),
        ("no-extension", b"<qty>2</qty>"),
        ("inner.zip", &only),
        ("note.txt", b"Regards"),
        (".DS_Store", b"\0"),
        ("__MACOSX/._b.pdf", b"\0"),
    ]);
    let filled = |top| {
        let site = site(top, "");
        site.write("inbox/mixed.zip", &mixed);
        site.write("inbox/only.zip", &only);
        site.write("inbox/zip-without-extension", &only);
        site
    };
    filled("").run("run job.toml", 0).says("7 read, 6 passed, 1 rejected").says("mixed.zip/note.txt");
    filled("pattern = '*.pdf'").run("run job.toml", 0).says("3 read, 3 passed");

    // Outside a drop folder, a PDF must be asked for, whether it is loose or not.
    let site = filled("");
    site.write("inbox/loose.pdf", &pdf);
    site.run("validate inbox --schema qty.xsd", 0).says("1 read, 1 passed");
    site.run("validate inbox --schema qty.xsd --pattern *.pdf", 0).says("4 read, 4 passed");

    let site = self::site("", "");
    site.write("inbox/cut.zip", &only[..only.len() / 2]);
    site.run("run job.toml", 0).says("1 rejected");
    let kept = site.lines("r/rejects.jsonl")[0]["document_file"].as_str().unwrap().to_owned();
    site.write(&format!("r/{kept}"), &only);
    site.run("replay r/rejects.jsonl --job job.toml", 0).says("1 read, 1 passed");
}

#[test]
fn a_table_without_the_column_is_a_reject_in_an_archive_too() {
    let site = site("column = 'xml'", "");
    site.write("inbox/a.zip", crate::pipeline::zip(&[("a.csv", "id\n1"), ("b.csv", "xml\n<qty>1</qty>")]));
    site.write("inbox/b.csv", "id\n1");
    site.write("inbox/c.xml", "<qty>1</qty>");
    site.run("run job.toml", 0).says("there is no column `xml`").says("4 read, 1 passed, 3 rejected");
    assert_eq!(names(&site, "done"), ["a.zip", "b.csv", "c.xml"]);
}

#[test]
fn only_files_whose_rows_were_all_handled_are_moved() {
    let site = site("max-rows = 1", "");
    site.write("inbox/a.zip", crate::pipeline::zip(&[("1.xml", "<qty>1</qty>"), ("2.xml", "<qty>2</qty>")]));
    add(&site, "inbox/b.xml", 3);
    site.run("run job.toml", 0).says("run.max-rows");
    assert_eq!((quantities(&site, "o/out.csv"), names(&site, "inbox")), (vec![1, 2], vec!["b.xml".into()]));

    let site = self::site("", "max-rejects = 0");
    add(&site, "inbox/a.xml", 1);
    add(&site, "inbox/b.xml", 11);
    site.run("run job.toml", 3);
    assert!(
        in_files(&site.path("inbox")) == [1, 11]
            && !site.path("done").exists()
            && !site.path("o/out.csv").exists()
    );
}

#[cfg(feature = "script")]
#[test]
fn a_script_may_stop_the_reading_between_two_files_but_not_within_one() {
    let site = site("", "[[stage]]\ntype = 'script'\nscript = 'stop.js'");
    site.write("stop.js", "if (source.includes('stop')) trans_Status = ABORT_TRANSFORMATION");
    [("a", 1), ("stop", 2), ("y", 3), ("z", 4)]
        .iter()
        .for_each(|(name, it)| add(&site, &format!("inbox/{name}.xml"), *it));
    site.run("run job.toml", 0);
    assert_eq!((in_files(&site.path("done")), in_files(&site.path("inbox"))), (vec![1, 2], vec![3, 4]));
    site.write(
        "inbox/a.zip",
        crate::pipeline::zip(&[("stop.xml", "<qty>5</qty>"), ("z.xml", "<qty>6</qty>")]),
    );
    site.run("run job.toml", 3).says("run.not-taken");
    assert_eq!(names(&site, "inbox"), ["a.zip", "y.xml", "z.xml"]);
    fs::remove_file(site.path("inbox/a.zip")).unwrap();
    site.write("job.toml", format!("joined = true\n{}", site.read("job.toml")));
    site.write("inbox/stop.xml", "<qty>5</qty><qty>6</qty>");
    site.run("run job.toml", 3).says("run.not-taken");
}

/// Starts a run that reads its files and then waits, before its commit, until the returned lock is dropped.
fn held_run(site: &Site) -> (std::process::Child, fs::File) {
    fs::create_dir_all(site.path("o")).unwrap();
    let lock = fs::File::create(site.path("o/.xmlgate-lock-out.csv")).unwrap();
    lock.lock().unwrap();
    let run = site.command("run job.toml").stderr(std::process::Stdio::piped()).spawn().unwrap();
    while !fs::read_to_string(site.path("logs/job.jsonl")).is_ok_and(|log| log.contains("run.done")) {
        std::thread::sleep(Duration::from_millis(10));
    }
    (run, lock)
}

#[test]
fn a_second_run_leaves_the_folder_to_the_first_and_a_file_that_was_replaced_meanwhile_stays() {
    let site = site("", "");
    add(&site, "inbox/a.xml", 1);
    let (first, lock) = held_run(&site);
    site.run("run job.toml", 0).says("still going");
    add(&site, "new.xml", 2);
    fs::rename(site.path("new.xml"), site.path("inbox/a.xml")).unwrap();
    drop(lock);
    Ran::ended(first, 0);
    assert_eq!((in_files(&site.path("done")), in_files(&site.path("inbox"))), (vec![1], vec![2]));
    site.run("run job.toml", 0);
    assert_eq!(quantities(&site, "o/out.csv"), [1, 2]);
}

#[test]
fn done_may_lie_in_the_folder_and_keeps_the_files_of_several_folders_apart() {
    let site = site("input = ['inbox', 'b/inbox']\ndone = 'inbox/done'", "");
    add(&site, "inbox/a.xml", 1);
    add(&site, "b/inbox/a.xml", 2);
    (0..2).for_each(|_| _ = site.run("run job.toml", 0));
    assert_eq!(names(&site, "inbox"), ["done/inbox/a.xml", "done/inbox~2/a.xml"]);
    assert_eq!(quantities(&site, "o/out.csv"), [1, 2]);
}

#[test]
fn a_job_that_could_lose_rows_or_take_its_own_files_is_refused() {
    for (top, said) in [
        ("if-exists = 'overwrite'", "overwriting o/out.csv would lose"),
        ("if-exists = 'overwrite'\noutput = 'o/${run}.csv'", "overwriting r/rejects.jsonl would lose"),
        ("input = 'qty.xsd'", "is no folder"),
        ("input = ['inbox', 'inbox/.']", "overlaps another input"),
        ("done = 'inbox'", "lies in `done`"),
        ("done = 'o'", "overlap"),
        ("output = 'inbox/out.csv'", "takes every file"),
        ("input = '.'", "takes every file"),
    ] {
        let site = site(top, "");
        add(&site, "inbox/a.xml", 1);
        ["run job.toml", "run --check job.toml"].iter().for_each(|words| _ = site.run(words, 2).says(said));
        assert_eq!(names(&site, "inbox"), ["a.xml"]);
    }
    site("", "").run("run job.toml --if-exists overwrite", 2).says("would lose");
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs strace"]
fn a_job_that_is_killed_or_fails_at_any_step_while_files_keep_arriving_takes_each_once() {
    use super::crashes::{FAIL, KILL, at_every_call, traced};
    /// As a sender does it: whole, and under a name that has been used before if that is free again.
    fn send(site: &Site, quantity: i32) {
        add(site, "inbox/upload.part", quantity);
        let names = ["inbox/a.xml".into(), "inbox/b.xml".into(), format!("inbox/{quantity}.xml")];
        let free = names.iter().find(|name: &&String| !site.path(name).exists()).unwrap();
        fs::rename(site.path("inbox/upload.part"), site.path(free)).unwrap();
    }
    for (output, fault) in [("o/out.csv", KILL), ("o/out", KILL), ("o/out.csv", FAIL)] {
        let new_site = || {
            let site = site(&format!("output = '{output}'\nthreads = 1"), "");
            send(&site, 1);
            site.run("run job.toml", 0);
            [2, 12].into_iter().for_each(|quantity| send(&site, quantity));
            site
        };
        at_every_call(new_site, "run job.toml", fault, |site, _| {
            // The next run is killed too, and files arrive before, during and after it.
            send(site, 3);
            std::thread::scope(|scope| {
                scope.spawn(|| {
                    [4, 14, 5].map(|it| (send(site, it), std::thread::sleep(Duration::from_millis(5))))
                });
                traced(
                    site,
                    &[
                        "-e",
                        &format!("inject=rename:{KILL}:when={}", site.read("calls").lines().count() % 20 + 1),
                    ],
                    "run job.toml",
                );
            });
            send(site, 6);
            site.run("run job.toml", 0);
            assert_eq!(quantities(site, output), [1, 2, 3, 4, 5, 6]);
            assert_eq!(quantities(site, "r/rejects.jsonl"), [12, 14]);
            assert_eq!(in_files(&site.path("done")), [1, 2, 3, 4, 5, 6, 12, 14]);
            assert_eq!(names(site, "inbox"), [""; 0]);
        });
    }
}
