//! Ctrl-C, SIGTERM and SIGKILL.

use std::process::Stdio;
use std::time::{Duration, Instant};

use super::*;

#[test]
fn an_interrupted_run_keeps_its_rejects_its_log_and_the_earlier_output() {
    for (signal, code) in [("INT", 130), ("TERM", 143)] {
        let site = Site::new(".x.");
        validate(&site, "in/0000.xml --output out", 0);
        let run = Paused::at_gate(
            &site,
            "in gate --output out --rejects r.csv --log log.jsonl --if-exists overwrite",
        );
        shell(&site, &format!("kill -{signal} {}", run.child.id()), 0);
        Ran::ended(run.child, code).says("run.interrupted");
        assert_eq!(names(&site, "out"), ["0000.xml"]);
        assert_eq!(column(&csv_rows(&site, "r.csv"), "source"), ["in/0001.xml"]);
        assert_eq!(site.lines("log.jsonl").last().unwrap()["event"]["status"], "failed");
        assert_eq!(leftovers(&site), 0);
    }
}

#[test]
fn a_rerun_clears_the_leftovers_of_a_killed_run_and_spares_those_of_a_live_one() {
    let site = Site::new(".x");
    let mut run = Paused::at_gate(&site, "in gate --output a/out --rejects b/r.jsonl");
    validate(&site, "in --output a/other", 1);
    assert_eq!(leftovers(&site), 2);
    run.child.kill().and_then(|()| run.child.wait()).unwrap();
    assert!(!site.path("a/out").exists() && !site.path("b/r.jsonl").exists());
    validate(&site, "in --output a/out --rejects b/r.jsonl", 1);
    assert_eq!((names(&site, "a/out").len(), leftovers(&site)), (1, 0));
}

#[test]
fn a_signal_at_any_moment_leaves_the_old_output_or_the_new_and_never_a_mix() {
    let site = Site::new(&".x".repeat(30));
    site.write("old/a.xml", GOOD);
    let words =
        |input: &str| format!("{input} --output out --rejects r.jsonl --if-exists overwrite --threads 2");
    let started = Instant::now();
    validate(&site, &words("in"), 1);
    let (whole_run, new) = (started.elapsed().min(Duration::from_millis(500)), tree(&site, "out"));
    for step in 0..16 {
        validate(&site, &words("old"), 0);
        assert_eq!(leftovers(&site), 0);
        let old = tree(&site, "out");
        let mut command = site.command(&validating(&words("in")));
        let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        std::thread::sleep(whole_run * step / 16);
        shell(&site, &format!("kill -{} {}", ["KILL", "TERM"][step as usize % 2], child.id()), 0);
        let (status, now) = (child.wait().unwrap(), tree(&site, "out"));
        let rejects = site.lines("r.jsonl").len();
        assert!(
            (now == new && rejects == 30) || (now == old && status.code() != Some(1)),
            "{status} {now:?}"
        );
    }
}
