//! The job log, and `xmlgate log`.

use std::process::Stdio;

use serde_json::json;
use sha2::{Digest, Sha256};
use xmlgate::log::{History, Status};

use super::{Ran, SCHEMA, Site, TOO_LARGE, json_lines};

#[test]
fn a_run_logs_its_start_schemas_targets_messages_counts_and_end() {
    let site = Site::new(".x.");
    site.job("a", "output = 'passed'\nlog-rejects = true", "rejects = 'r.jsonl'");
    site.run("run a.toml", 0);
    let entries = site.lines("logs/a.jsonl");
    assert_eq!([&entries[0]["id"], &entries[entries.len() - 1]["id"]], ["run.start", "run.end"]);
    for entry in &entries {
        assert!(entry["time"].as_str().unwrap().parse::<jiff::Timestamp>().is_ok());
        assert_eq!((&entry["run"], &entry["job"]), (&entries[0]["run"], &json!("a")));
    }
    let hash: String = Sha256::digest(SCHEMA).iter().map(|byte| format!("{byte:02x}")).collect();
    assert_eq!(site.logged("a", "run.schema")[0]["event"]["files"][0]["sha256"], hash);
    let mut targets: Vec<_> =
        site.logged("a", "run.target").iter().map(|it| it["event"]["relative"].to_string()).collect();
    targets.sort();
    assert_eq!(targets, ["\"../passed\"", "\"../r.jsonl\""]);
    let message = &site.logged("a", TOO_LARGE)[0];
    let place = ["stage", "level", "source", "path"].map(|key| &message[key]);
    assert_eq!(place, ["check", "warning", "in/0001.xml", "/qty"]);
    let stage = &site.logged("a", "run.stage")[0]["event"];
    assert_eq!(
        [&stage["read"], &stage["passed"], &stage["rejected"], &stage["causes"][0]["rows"]],
        [3, 2, 1, 1]
    );
    assert_eq!(site.end("a")["status"], "finished-with-warnings");
}

#[test]
fn concurrent_runs_never_tear_a_line() {
    let site = Site::new(&"x".repeat(600));
    site.job("a", "", "on-error = 'warning'");
    let start = || site.command("run a.toml").stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    for mut child in [start(), start(), start(), start()] {
        assert!(child.wait().unwrap().success());
    }
    let history = History::read(&site.path("logs/a.jsonl")).unwrap();
    assert!(history.damaged_lines().is_empty());
    assert_eq!(history.runs().iter().map(|run| run.record.warnings).collect::<Vec<_>>(), [600; 4]);
}

#[test]
fn half_a_line_from_an_earlier_run_costs_only_itself() {
    let site = Site::new(".");
    site.write("logs/a.jsonl", "{\"time\":\"2026-");
    site.job("a", "", "");
    site.run("run a.toml", 0);
    site.run("log logs/a.jsonl", 0).says("run.start").says("line 1");
}

#[test]
fn a_log_that_cannot_be_written_is_exit_4_and_a_document_is_no_log() {
    let site = Site::new(".");
    site.job("a", "output = 'passed'", "");
    site.run("run a.toml --log in", 4).says("cannot write the log");
    site.run("run a.toml --log qty.xsd", 4).says("other than a job log");
    site.run("run a.toml --log a.toml", 4).says("other than a job log");
    assert!(site.read("qty.xsd") == SCHEMA && !site.path("passed").exists());
    site.run("log qty.xsd", 2).says("holds no run");
}

#[test]
fn log_shows_the_last_run_and_filters_and_groups() {
    let site = Site::new(".xx");
    site.job("a", "log = 'log'", "on-error = '${LEVEL}'");
    site.run("run a.toml --param LEVEL=warning", 0);
    site.run("run a.toml --param LEVEL=info", 0);
    let shown = |flags: &str| json_lines(&site.run(&format!("log log --format json {flags}"), 0).out);
    let runs = shown("--runs");
    let first = runs[0]["run"].as_str().unwrap();
    assert_eq!([&runs[0]["status"], &runs[1]["status"]], ["finished-with-warnings", "finished"]);
    assert!(shown("").iter().all(|entry| entry["run"] == runs[1]["run"]));
    assert_eq!(shown("--run all"), site.lines("log"));
    assert_eq!(shown("--level warning").len(), 0);
    assert_eq!(shown(&format!("--run {first} --level warning,fatal")).len(), 2);
    assert_eq!(shown(&format!("--run all --id {TOO_LARGE}")).len(), 4);
    let group = &shown("--group")[0];
    assert_eq!((&group["id"], &group["count"]), (&json!(TOO_LARGE), &json!(2)));
    site.run("log log", 0).says("in/0001.xml").says("finished: 3 read, 3 passed");
    site.run("log log --run 1999", 2).says("--runs");
}

#[test]
fn text_from_data_forges_no_line_and_reaches_no_terminal() {
    let site = Site::new(".");
    site.job("a", "log = 'log'\nname = '${NAME}'", "");
    Ran::of(site.command("run a.toml").arg("--param=NAME=a\nforged \u{1b}[2J"), 0);
    for flags in ["", "--group", "--runs"] {
        let out = site.run(&format!("log log {flags}"), 0).out;
        assert!(!out.contains('\u{1b}') && !out.contains("\nforged"), "{out}");
    }
}

#[test]
fn a_log_of_format_version_1_opens() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/logs/version-1.jsonl");
    let history = History::read(path.as_ref()).unwrap();
    assert!(history.damaged_lines().is_empty());
    let [finished, failed] = history.runs() else { panic!("{:?}", history.runs()) };
    assert_eq!(
        (finished.record.status, failed.record.status),
        (Status::FinishedWithWarnings, Status::Failed)
    );
    assert_eq!(
        (finished.record.counts.read, finished.record.counts.rejected, finished.record.warnings),
        (4, 2, 1)
    );
    assert_eq!(finished.record.stages[0].causes.len(), 2);
    assert_eq!(finished.record.targets.len(), 2);
    assert!(failed.record.fatals[0].contains("run.max-warnings"));
}
