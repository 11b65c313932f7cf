//! What ends a run early, and DataStage's exit codes.

use super::{Site, TOO_LARGE};

/// Runs a job over `rows`, insists on `code`, and returns how many rejects it wrote.
#[track_caller]
fn rejects(rows: &str, stage: &str, flags: &str, code: i32) -> usize {
    let site = Site::new(rows);
    site.job("a", "output = 'passed'", &format!("rejects = 'r.jsonl'\n{stage}"));
    site.run(&format!("run a.toml {flags}"), code);
    assert!(code == 0 || !site.path("passed").exists(), "a failed run published its output");
    site.lines("r.jsonl").len()
}

#[test]
fn max_rejects_ends_the_run_once_exceeded_and_keeps_the_last_reject() {
    assert_eq!(rejects(".xx.", "max-rejects = 2", "", 0), 2);
    assert_eq!(rejects(".xx.xxx", "max-rejects = 2", "", 3), 3);
}

#[test]
fn max_reject_percent_is_exact_and_judged_at_the_end_or_from_min_rows() {
    let seven_in_hundred = "x".repeat(7) + &".".repeat(93);
    assert_eq!(rejects(&seven_in_hundred, "max-reject-percent = 7", "", 0), 7);
    assert_eq!(rejects(&seven_in_hundred, "max-reject-percent = 6.99", "", 3), 7);
    assert_eq!(rejects("x.xx......", "max-reject-percent = 50", "", 0), 3);
    assert_eq!(rejects("x.xx......", "max-reject-percent = 50\nmin-rows = 3", "", 3), 2);
}

#[test]
fn a_job_that_rejects_every_row_fails_unless_it_sets_a_limit() {
    assert_eq!(rejects("xx", "", "", 3), 2);
    assert_eq!(rejects("xx", "max-rejects = 2", "", 0), 2);
    assert_eq!(rejects("xx", "max-reject-percent = 100", "", 0), 2);
}

#[test]
fn max_warnings_ends_the_run_on_reaching_it_after_the_handlers() {
    assert_eq!(rejects(".xx", "", "--log-rejects --max-warnings 3", 0), 2);
    assert_eq!(rejects(".xxxx", "", "--log-rejects --max-warnings 2", 3), 2);
    let site = Site::new(".xx");
    site.job("a", "log-rejects = true\nmax-warnings = 1", "");
    site.run("run a.toml", 3).says("max-warnings");
    site.run(&format!("handler add a.msh {TOO_LARGE} demote"), 0);
    site.run("run a.toml --handler a.msh", 0);
}

#[test]
fn max_rows_stops_reading_and_says_so() {
    let site = Site::new("....");
    site.job("a", "", "");
    site.run("run a.toml --max-rows 2", 0);
    assert_eq!(site.logged("a", "run.max-rows")[0]["level"], "warning");
    assert_eq!(site.end("a")["read"], 2);
}

#[test]
fn jobstatus_gives_datastages_exit_codes() {
    let site = Site::new(".x");
    site.job("a", "", "");
    site.run("run a.toml --jobstatus", 1);
    site.run("run a.toml --jobstatus --log-rejects", 2);
    site.run("run a.toml --jobstatus --log-rejects --max-warnings 1", 3);
    // 2 would read as a job that finished.
    site.run("run gone.toml --jobstatus", 3);
    site.run("run a.toml --jobstatus --no-such-flag", 3);
}
