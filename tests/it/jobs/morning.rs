//! `--since`, and several logs at once.

use super::report::listed;
use super::{Site, json_lines};

/// In `logs`: an old run and a new one of `good`, and one of `bad`, which failed. Their rejects lie there too.
fn night() -> Site {
    let site = Site::new(".x");
    site.job("good", "", "");
    site.job("bad", "", "max-rejects = 0");
    site.run("run good.toml", 0);
    let year = site.lines("logs/good.jsonl")[0]["time"].as_str().unwrap()[..4].to_owned();
    site.write(
        "logs/good.jsonl",
        site.read("logs/good.jsonl").replace(&format!("\"time\":\"{year}"), "\"time\":\"2001"),
    );
    site.run("run good.toml", 0);
    site.run("run bad.toml", 3);
    site
}

#[test]
fn one_command_says_what_failed_since_a_time_and_why() {
    let site = night();
    let runs = |flags: &str| json_lines(&site.run(&format!("log {flags} --runs --format json"), 0).out).len();
    for since in ["24h", "90min", "1D", "2002-01-01", "2002-01-01T18:00", "2002-01-01T18:00+02:00"] {
        assert_eq!(runs(&format!("logs --since {since}")), 2, "{since}");
    }
    assert_eq!(
        [runs("logs"), runs("logs/good.jsonl logs/bad.jsonl logs"), runs("logs --since 2000-01-01")],
        [3; 3]
    );
    let listed = site.run("log logs --since 24h --runs", 0).out;
    assert!(listed.lines().last().unwrap().contains("bad  failed") && listed.contains("[run.max-rejects]"));
    assert_eq!(site.run("log logs --since 24h --level fatal", 0).says("of bad").out.lines().count(), 2);
    site.run("log logs --id run.end --group", 0).says("2 info");
    site.run("log logs --since 9000-01-01", 0).says("no run since");
    site.run("log logs --since yesterday", 2).says("24h");
    let start = site.read("logs/bad.jsonl").lines().next().unwrap().replace("bad", "killed");
    site.write("logs/more/killed.log", format!("{{\"ti\n{start}\n"));
    site.run("log logs --since 24h --runs", 0).says("killed  unfinished: still going").says("skipped line 1");
    site.run("log in", 2).says("no job log");
    site.run("log logs --run 1999", 2).says("has no run");
}

#[test]
fn one_page_has_all_the_runs_since_a_time() {
    let site = night();
    site.run("report logs --since 24h", 0);
    let page = site.read("report.html");
    assert_eq!(listed(&page).len(), 2);
    for part in ["<title>2 jobs: failed", "run.max-rejects", "<dt>Read</dt><dd>4<"] {
        assert!(page.contains(part), "{part}");
    }
    site.run("report logs --since 9000-01-01", 2).says("no run since");
}

#[test]
fn a_sequence_and_its_jobs_count_once() {
    let site = Site::new(".x");
    site.job("a", "", "");
    site.job("b", "", "");
    site.write("inner.toml", "jobs = ['a.toml']");
    site.write("all.toml", "jobs = ['inner.toml', 'b.toml']");
    site.run("run all.toml", 0);
    for logs in ["logs", "logs/all.jsonl"] {
        site.run(&format!("report {logs} --since 1h"), 0);
        let page = site.read("report.html");
        assert!(
            listed(&page).len() == 2
                && page.contains("<dt>Read</dt><dd>4<")
                && !page.contains("The rejects in")
        );
    }
}
