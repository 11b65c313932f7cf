//! Appends that fail, meet each other, or follow those of version 0.1.

use std::io::Write;
use std::process::Stdio;

use super::*;
use crate::support::Ran;

#[test]
fn the_rejects_of_a_failed_append_go_beside_the_target_so_that_the_rerun_adds_each_once() {
    for (output, rejects) in TARGETS {
        let site = two_days();
        let options =
            format!("--schema qty.xsd --output {output} --rejects {rejects} --if-exists append --log log");
        site.run(&format!("validate mon {options}"), 1);
        let failed = site.run(&format!("validate tue {options} --max-rejects 1"), 3);
        let aside = failed.err.split("its rejects are in ").nth(1).unwrap().split(',').next().unwrap();
        let last_target = site.lines("log").into_iter().rfind(|entry| entry["id"] == "run.target").unwrap();
        assert!(aside.starts_with("r/rejects.failed-") && last_target.to_string().contains(aside));
        assert_eq!((quantities(&site, aside), quantities(&site, rejects)), (vec![12, 22], vec![11, 21]));
        site.run(&format!("validate tue {options}"), 1);
        site.run(&format!("replay {rejects} --schema lax.xsd --output {output} --if-exists append"), 1);
        assert_eq!((quantities(&site, output), quantities(&site, aside)), (vec![1, 2, 11, 12], vec![12, 22]));
    }
}

#[test]
fn runs_that_append_files_of_the_same_names_at_once_all_succeed() {
    for (output, rejects) in TARGETS {
        let site = two_days();
        let targets = format!("--output {output} --rejects {rejects} --if-exists append");
        // Each has written its files, and waits for its last row, before any commits.
        let mut runs = ["mon", "tue", "mon"].map(|day| {
            let mut command =
                site.command(&format!("validate {day} - --schema qty.xsd {targets} --format json"));
            let mut run =
                command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
            let lines = std::io::BufRead::lines(std::io::BufReader::new(run.stdout.as_mut().unwrap()));
            assert_eq!(lines.take(3).count(), 3);
            run
        });
        runs.iter_mut().for_each(|run| run.stdin.take().unwrap().write_all(b"<qty>5</qty>").unwrap());
        runs.into_iter().for_each(|run| _ = Ran::ended(run, 1));
        assert_eq!(quantities(&site, output), [1, 1, 2, 5, 5, 5]);
        assert_eq!(quantities(&site, rejects), [11, 11, 12, 21, 21, 22]);
    }
}

#[cfg(unix)]
#[test]
fn a_log_that_fills_up_at_any_entry_is_exit_4_without_output() {
    let codes = (0..4096).step_by(150).map(|filled| {
        let site = two_days();
        site.write("log", "\n".repeat(filled));
        let line = "trap '' XFSZ; ulimit -f 8; exec \"$0\" validate mon/a.xml --schema qty.xsd --output out.csv --log log";
        let mut shell = std::process::Command::new("sh");
        let ran = shell.args(["-c", line, env!("CARGO_BIN_EXE_xmlgate")]).current_dir(site.path("")).output();
        let code = ran.unwrap().status.code().unwrap();
        assert_eq!(site.path("out.csv").exists(), code == 0, "{filled}");
        code
    });
    assert!(codes.collect::<std::collections::BTreeSet<_>>().into_iter().eq([0, 4]));
}

#[test]
fn an_overwrite_after_appends_removes_what_they_and_version_0_1_wrote_and_spares_what_was_edited() {
    let site = two_days();
    site.write("out/old.xml", "<qty>7</qty>");
    site.write("out/edited.xml", "<qty>7</qty>");
    site.write(".xmlgate-files-out", "[12,\"old.xml\"]\n[12,\"edited.xml\"]\n\n");
    let edit = |name: &str| {
        std::thread::sleep(std::time::Duration::from_millis(20));
        let mut bytes = fs::read(site.path(name)).unwrap();
        let digit = bytes.len() - "1</qty>".len();
        bytes[digit] = b'9';
        site.write(name, bytes);
    };
    edit("out/edited.xml");
    site.run("validate mon --schema qty.xsd --output out --if-exists append", 1);
    edit("out/a.xml");
    for _ in 0..5 {
        site.run("validate mon --schema qty.xsd --output out --if-exists append", 1);
    }
    assert!(site.path("out/a~6.xml").exists());
    add(&site, "wed/d.xml", 3);
    site.run("validate wed --schema qty.xsd --output out --if-exists overwrite", 0);
    assert_eq!(quantities(&site, "out"), [3, 9, 9]);
}

#[test]
fn a_journal_that_somebody_has_left_among_the_inputs_moves_nothing_outside_their_folder() {
    let site = two_days();
    site.write("mon/t.csv", "xml\n<qty>1</qty>\n");
    site.write("mon/.xmlgate-commit-t.csv/0", "theirs");
    let [anchor, path] = ["t.csv", "../qty.xsd"].map(std::ffi::OsString::from);
    let step = serde_json::json!({"number": 0, "action": "Replace", "path": path});
    let journal = serde_json::json!({"id": 1, "anchors": [anchor], "steps": [step]});
    site.write("mon/.xmlgate-commit-t.csv/journal", journal.to_string());
    site.run("validate mon/t.csv --column xml --schema qty.xsd", 4).says("leads out of its folder");
    assert_eq!(site.read("qty.xsd"), SCHEMA);
}
