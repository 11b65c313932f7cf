//! Disks, inputs and consumers that fail. None of this depends on file permissions, which root ignores.

use std::ops::Range;
use std::process::Stdio;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use xmlgate::engine::Validator;
use xmlgate::log::JobLog;
use xmlgate::rows::{Failure, Reading, Row, Source, Stop};
use xmlgate::stage::{Check, Flow, Judgement, Stage, Worker};

use super::*;

/// A limit on the size of files makes writes fail as a full disk does.
#[test]
fn a_full_disk_is_exit_4_and_leaves_the_earlier_target_whole() {
    let mut rng = fastrand::Rng::with_seed(1);
    let noise: String = (0..300_000).map(|_| rng.alphanumeric()).collect();
    let forms = ["t", "t.csv", "t.jsonl", "t.parquet"];
    for target in &forms[..if cfg!(feature = "parquet") { 4 } else { 3 }] {
        for (role, document) in [("--output", GOOD), ("--rejects", BAD)] {
            let site = Site::new(".x");
            validate(&site, &format!("in {role} out/{target}"), 1);
            let before = tree(&site, "out");
            site.write("in/large.xml", format!("<!--{noise}-->{document}"));
            for action in ["overwrite", "append"] {
                let line = format!("ulimit -f 64; $X in {role} out/{target} --if-exists {action}");
                shell(&site, &line, 4).says("run.not-written");
                assert!(tree(&site, "out") == before && leftovers(&site) == 0, "{line}");
            }
        }
    }
}

#[cfg(target_os = "linux")]
#[test]
fn output_is_not_published_if_the_rejects_the_log_or_the_report_are_lost() {
    let site = Site::new(".x");
    for lost in ["--rejects /dev/full", "--log /dev/full", "--format json >/dev/full"] {
        shell(&site, &format!("$X in --output out {lost}"), 4).says("No space left");
        assert!(!site.path("out").exists(), "{lost}");
    }
}

#[test]
fn a_target_that_cannot_be_made_is_exit_4_before_any_row() {
    let site = Site::new("x");
    for targets in ["--output qty.xsd/out", "--output out --rejects qty.xsd/r.csv"] {
        assert_eq!(validate(&site, &format!("in {targets}"), 4).says("cannot write qty.xsd/").out, "");
        assert!(!site.path("out").exists() && leftovers(&site) == 0);
    }
}

#[test]
fn a_target_that_someone_fills_meanwhile_is_left_alone() {
    for (target, file) in [("to", "to/0000.xml"), ("to/o.csv", "to/o.csv")] {
        let site = Site::new(".....");
        let run = Paused::at_gate(&site, &format!("in gate --output {target}"));
        site.write(file, "theirs");
        run.resume(4).says("someone else");
        assert_eq!(tree(&site, "to").into_values().collect::<Vec<_>>(), [b"theirs"]);
    }
}

#[test]
fn an_input_that_vanishes_shrinks_or_turns_into_a_pipe_is_a_reject() {
    let site = Site::new("....");
    let run = Paused::at_gate(&site, "gate in/0000.xml in/0001.xml in/0002.xml in/0003.xml --rejects bad");
    shell(&site, "rm in/0000.xml in/0002.xml; mkfifo in/0002.xml", 0);
    site.write("in/0001.xml", &GOOD[..6]);
    let expected = ["valid", "row.unreadable", "xml.truncated", "row.unreadable", "valid"];
    assert_eq!(results_of(&run.resume(1)), expected);
    assert_eq!(site.lines("bad/rejects.jsonl").len(), 3);
}

/// Starts a run, and returns when it has printed something. It soon stands still, as nobody reads on.
fn stalled(site: &Site, words: &str) -> std::process::Child {
    let mut command = site.command(&validating(&format!("{words} --format json")));
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    std::io::Read::read_exact(child.stdout.as_mut().unwrap(), &mut [0]).unwrap();
    child
}

#[test]
fn a_table_that_is_cut_between_two_rows_is_exit_4() {
    let site = Site::new("");
    let rows = |count| format!("xml\n{}", format!("{}\n", padded(GOOD, 100)).repeat(count));
    site.write("t.csv", rows(12_000));
    let run = stalled(&site, "t.csv --column xml --threads 1 --output o.csv");
    let table = fs::File::options().write(true).open(site.path("t.csv")).unwrap();
    table.set_len(rows(8_000).len() as u64).unwrap();
    Ran::ended(run, 4).says("shrank");
    assert!(!site.path("o.csv").exists());
}

#[test]
fn what_passes_is_what_was_validated_while_the_file_keeps_changing() {
    use std::os::unix::fs::FileExt;
    let site = Site::new("");
    let document = padded("<qty>01</qty>", 1 << 20);
    site.write("a.xml", &document);
    let file = fs::File::options().write(true).open(site.path("a.xml")).unwrap();
    let words = validating(&format!("{} --output out --format json", "a.xml ".repeat(12)));
    let output = std::thread::scope(|scope| {
        let run = scope.spawn(|| site.command(&words).output().unwrap());
        for digit in [b"1", b"0"].iter().cycle().take_while(|_| !run.is_finished()) {
            file.write_all_at(*digit, (document.len() - "01</qty>".len()) as u64).unwrap();
            std::thread::sleep(Duration::from_micros(300));
        }
        run.join().unwrap()
    });
    let routes = column(&json_lines(str::from_utf8(&output.stdout).unwrap()), "route");
    let passed = tree(&site, "out");
    assert_eq!((routes.len(), routes.iter().filter(|it| *it == "passed").count()), (12, passed.len()));
    assert!(passed.values().all(|bytes| bytes == document.as_bytes()));
}

#[test]
fn a_schema_that_is_edited_or_deleted_midway_changes_no_verdict() {
    for change in ["rm qty.xsd", "echo '<half' >qty.xsd"] {
        let site = Site::new(".x");
        let run = Paused::at_gate(&site, "gate in");
        shell(&site, change, 0);
        assert_eq!(results_of(&run.resume(1)), ["valid", "valid", "xsd.range"]);
    }
    let site = Site::new("");
    let validator = Validator::from_schema(site.path("qty.xsd")).unwrap();
    fs::remove_file(site.path("qty.xsd")).unwrap();
    assert!(validator.is_valid(GOOD) && !validator.is_valid(BAD));
}

#[test]
fn a_closed_pipe_changes_neither_the_targets_nor_the_exit_code() {
    for format in ["text", "json"] {
        let site = Site::new(&".x".repeat(50));
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command =
            site.command(&validating(&format!("in --output out --rejects r.jsonl --format {format}")));
        Ran::of(command.stdout(writer.try_clone().unwrap()).stderr(writer), 1);
        assert_eq!((names(&site, "out").len(), site.lines("r.jsonl").len()), (50, 50));
    }
}

#[test]
fn a_pipe_as_a_target_gets_every_reject_however_late_it_is_read() {
    let site = Site::new(&"x".repeat(300));
    shell(
        &site,
        "mkfifo r.jsonl; (sleep 0.3; cat r.jsonl >got) & $X in --rejects r.jsonl; s=$?; wait; exit $s",
        1,
    );
    assert_eq!(site.lines("got").len(), 300);
}

#[test]
fn a_slow_reject_consumer_holds_the_source_up_and_misses_nothing() {
    // Enough for the queues of the most threads that a run starts, which are bounded by weight.
    let count = 200 + 40 * std::thread::available_parallelism().unwrap().get();
    let site = Site::new("");
    let validator = Validator::from_schema(site.path("qty.xsd")).unwrap();
    let stage = Stage::validate("check", validator);
    let ((rows, input), (passed, _open)) = (crossbeam_channel::bounded(1), crossbeam_channel::bounded(1));
    let (rejects, rejected) = crossbeam_channel::bounded(1);
    let sent = Arc::new(AtomicUsize::new(0));
    let (counter, document) = (sent.clone(), padded(BAD, 100_000));
    std::thread::spawn(move || {
        while counter.load(SeqCst) < count {
            rows.send(Row::bytes(counter.fetch_add(1, SeqCst).to_string(), document.clone())).unwrap();
        }
    });
    let running = std::thread::spawn(move || stage.connect(input, passed, rejects));
    let mut seen = 0;
    while seen == 0 || seen != sent.load(SeqCst) {
        seen = sent.load(SeqCst);
        std::thread::sleep(Duration::from_millis(300));
    }
    assert!(seen < count);
    assert!(rejected.iter().map(|trip| trip.row.source().parse::<usize>().unwrap()).eq(0..count));
    assert_eq!(running.join().unwrap().failure, None);
}

/// Panics on the row that is called 3.
struct Brittle;

impl Check for Brittle {
    fn worker<'a>(&'a self, _: &'a Reading) -> Result<Box<dyn Worker + 'a>, Failure> {
        Ok(Box::new(Brittle))
    }
}

impl Worker for Brittle {
    fn judge(&mut self, row: &mut Row) -> Result<Judgement, Failure> {
        assert_ne!(row.source(), "3");
        Ok(Judgement::default())
    }
}

/// Panics in place of the row that is called 50.
struct Numbered(Range<usize>);

impl Source for Numbered {
    fn next(&mut self, _: &Reading) -> Result<Option<Row>, Failure> {
        Ok(self.0.next().inspect(|number| assert_ne!(*number, 50)).map(|it| Row::bytes(it.to_string(), GOOD)))
    }
}

#[test]
fn a_panic_on_one_row_rejects_it_and_one_in_the_source_fails_the_run() {
    let stages = [Stage::new("check", Brittle)];
    for (threads, rows, code) in [(1, 50, 0), (4, 50, 0), (1, 60, 4), (4, 60, 4)] {
        let flow = Flow { threads: threads.try_into().ok(), ..Flow::new(&stages) };
        let summary = flow.run(&mut Numbered(0..rows), &JobLog::silent(), &mut (), &Stop::default());
        assert_eq!((summary.counts.passed, summary.counts.rejected, summary.exit_code()), (49, 1, code));
        assert_eq!(summary.stages[0].causes[0].id, "internal.panic");
    }
}

#[test]
#[ignore = "needs strace"]
fn what_is_published_is_synced_before_its_rename_and_its_folder_after() {
    for (rows, target, synced) in
        [(2, "out", "/change/0/0001.xml>"), (40, "out", "syncfs("), (2, "o.csv", "/change/0>")]
    {
        let site = Site::new(&".".repeat(rows));
        shell(&site, &format!("strace -fy -o calls -e 'trace=/sync|rename' $X in --output to/{target}"), 0);
        let calls = site.read("calls");
        let (before, after) = calls.rsplit_once(&format!("/to/{target}\"")).unwrap();
        assert!(before.contains(synced) && after.contains("/to>"), "{calls}");
    }
}
