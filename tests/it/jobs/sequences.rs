//! Jobs that run other jobs.

use super::Site;

fn site(sequence: &str) -> Site {
    let site = Site::new(".x");
    site.job("good", "output = 'passed'\nif-exists = 'overwrite'", "");
    site.job("bad", "", "max-rejects = 0");
    site.write("broken.toml", "input = ");
    site.write("all.toml", sequence);
    site
}

#[test]
fn a_failure_even_to_start_fails_the_sequence_but_stops_no_other_job() {
    for other in ["bad", "broken", "gone"] {
        let site = site(&format!("jobs = ['{other}.toml', 'good.toml']"));
        site.run("run all.toml", 3).says(&format!("{other} failed"));
        assert!(site.path("passed/0000.xml").exists());
        assert_eq!([&site.end("good")["status"], &site.end("all")["status"]], ["finished", "failed"]);
        assert_eq!(site.logged("all", "run.job-failed").len(), 1);
    }
}

#[test]
fn max_failed_says_how_many_failures_are_too_many() {
    let jobs = "jobs = ['bad.toml', 'broken.toml', 'good.toml']";
    site(&format!("{jobs}\nmax-failed = 2")).run("run all.toml", 3).says("2 of 3 jobs failed");
    let lenient = site(&format!("{jobs}\nmax-failed = 3"));
    lenient.run("run all.toml", 0);
    lenient.run("run all.toml --jobstatus", 2);
    site("jobs = ['good.toml']").run("run all.toml --jobstatus", 1);
    site("jobs = ['good.toml']").run("run all.toml --jobstatus --log-rejects", 2);
}

#[cfg(unix)]
#[test]
fn the_jobs_run_side_by_side() {
    use std::io::Write;
    use std::process::Stdio;

    let site = site("jobs = ['waiting.toml', 'good.toml']");
    site.write("waiting.toml", "input = '-'\n[[stage]]\nschema = 'qty.xsd'");
    let mut command = site.command("run all.toml");
    let mut sequence = command.stdin(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    // The first job gets its document only once the second is done.
    let second_is_done = (0..3000).any(|_| {
        std::thread::sleep(std::time::Duration::from_millis(20));
        site.path("passed").exists()
    });
    sequence.stdin.take().unwrap().write_all(b"<qty>1</qty>").unwrap();
    assert!(sequence.wait().unwrap().success() && second_is_done);
}

#[test]
fn parameters_reach_the_jobs() {
    let site = site("jobs = ['a.toml']\n[params]\nA = 'sequence'\nB = 'sequence'");
    site.job("a", "output = '${A}-${B}-${C}'", "[params]\nB = 'job'\nC = 'job'");
    site.run("run all.toml --param A=flag", 0);
    assert!(site.path("flag-sequence-job").exists());
}

#[test]
fn a_sequence_that_runs_itself_fails_and_check_names_every_fault() {
    let site = site("jobs = ['inner.toml', 'broken.toml', 'good.toml']");
    site.write("inner.toml", "jobs = ['all.toml']");
    site.run("run --check all.toml", 2).says("runs itself").says("broken.toml:1");
    assert!(!site.path("logs").exists());
    site.run("run all.toml", 3).says("runs itself");
}

#[test]
fn a_max_failed_that_cannot_be_reached_is_refused() {
    site("jobs = ['bad.toml', 'good.toml']\nmax-failed = 3").run("run all.toml", 2).says("could never fail");
}

#[test]
fn two_jobs_share_a_target_only_if_both_append() {
    let site = site("jobs = ['a.toml', 'inner.toml']");
    site.write("inner.toml", "jobs = ['b.toml']");
    for (a, b) in [("overwrite", "overwrite"), ("append", "overwrite"), ("fail", "fail")] {
        for (top, stage) in [("output = './t.csv'", ""), ("", "rejects = 'in/../t.csv'")] {
            site.job("a", &format!("output = 't.csv'\nif-exists = '{a}'"), "");
            site.job("b", &format!("{top}\nif-exists = '{b}'"), stage);
            for command in ["run --check all.toml", "run all.toml"] {
                site.run(command, 2).says("a.toml and b.toml both write");
            }
        }
    }
    assert!(!site.path("t.csv").exists());
    ["a", "b"].iter().for_each(|job| site.job(job, "output = 't.jsonl'\nif-exists = 'append'", ""));
    site.run("run all.toml", 0);
    assert_eq!(site.lines("t.jsonl").len(), 2);
    site.run("run all.toml --if-exists overwrite", 2).says("both write");
}
