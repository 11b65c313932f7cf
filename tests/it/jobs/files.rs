//! Job files and their keys.

use super::{Ran, Site, utf16};
use xmlgate::job::{Job, JobOptions};
use xmlgate::log::Status;

#[test]
fn paths_start_at_the_job_file_and_the_log_and_rejects_have_defaults() {
    let site = Site::new(".x");
    site.job("a", "name = 'night'\noutput = 'passed'\nif-exists = 'overwrite'", "");
    for _ in 0..2 {
        Ran::of(site.command("run ../a.toml").current_dir(site.path("in")), 0).says("1 rejected");
        let run = site.logged("night", "run.end")[0]["run"].as_str().unwrap().to_owned();
        assert_eq!(site.lines(&format!("logs/night.check.{run}.rejects.jsonl")).len(), 1);
    }
    assert_eq!(site.read("passed/0000.xml"), "<qty>1</qty>");
}

#[test]
fn each_stage_has_its_own_mapping_and_rejects() {
    let site = Site::new(".x");
    site.write("in/torn.xml", "<qty>");
    let lenient =
        "[[stage]]\ntype = 'validate'\nschema = ['qty.xsd']\non-error = 'info'\nrejects = 'torn.jsonl'";
    site.job("a", lenient, "rejects = 'large.jsonl'");
    site.run("run a.toml", 0);
    assert_eq!(site.lines("torn.jsonl")[0]["source"], "in/torn.xml");
    assert_eq!(site.lines("large.jsonl")[0]["source"], "in/0001.xml");
    let end = site.end("a");
    assert_eq!([&end["read"], &end["passed"], &end["rejected"]], [3, 1, 2]);
}

#[test]
fn a_fault_in_the_file_names_its_line_and_the_cure() {
    for (top, stage, fault) in [
        ("ouptut = 'x'", "", "a.toml:2: unknown key `ouptut`; did you mean `output`?"),
        ("", "max_depth = 3", "a.toml:7: unknown key `max_depth`; did you mean `max-depth`?"),
        ("", "output = 'x'", "the job's own keys go above the first heading"),
        ("level = 'strict'", "", "a stage's keys go below"),
        ("", "level = 'hard'", "a.toml:7: `level` cannot be `hard`; expected one of default, strict"),
        ("", "max-depth = -1", "a.toml:7: `max-depth` cannot be `-1`"),
        ("trace = 'maybe'", "", "a.toml:2: `trace`: found `maybe`; expected true or false"),
        ("output = ['a', 'b']", "", "`output`: expected one value"),
        ("output = ''", "", "`output` cannot be empty"),
        ("output = \"C:\\data\"", "", "'single quotes'"),
        ("[[stage]]\ntype = 'check'", "", "a.toml:3: `type` cannot be `check`"),
        ("[[stage]]\nname = 'check'", "", "two stages are named `check`"),
        ("", "min-rows = 5", "a.toml:7: the key `max-reject-percent` is missing; `min-rows` needs it"),
        ("", "max-reject-percent = 101", "a.toml:7: `max-reject-percent` cannot be `101`: expected a number"),
        ("", "field = ['a=b', 'c']", "a.toml:7: `field` cannot be `c`"),
        ("", "allow = ['in', '']", "a.toml:7: `allow` cannot be empty"),
        ("threads = 0", "", "a.toml:2: `threads` cannot be `0`"),
        ("name = ''", "", "a.toml:2: `name` cannot be empty"),
        ("", "limits = 1", "a.toml:7: unknown key `limits`"),
        ("jobs = ['b.toml']", "", "a sequence"),
    ] {
        let site = Site::new(".");
        site.job("a", top, stage);
        site.run("run a.toml", 2).says(fault);
        assert!(!site.path("logs").exists());
    }
    let site = Site::new(".");
    for (text, fault) in [
        ("input = 'in'", "[[stage]]"),
        ("input = 'in'\n[stage]", "double brackets"),
        ("[[stage]]", "`input`"),
    ] {
        site.write("a.toml", text);
        site.run("run a.toml", 2).says(fault);
    }
}

#[test]
fn a_job_file_may_be_saved_on_windows() {
    let site = Site::new(".");
    site.job("a", "", "");
    let text = site.read("a.toml").replace('\n', "\r\n");
    for saved in [format!("\u{feff}{text}").into_bytes(), utf16(&text)] {
        site.write("a.toml", saved);
        site.run("run a.toml", 0);
    }
    site.write("a.toml", b"input = 'in'\noutput = 'gepr\xfcft'");
    site.run("run a.toml", 2).says("a.toml:2: this is not UTF-8");
}

#[test]
#[cfg(target_os = "linux")]
fn a_job_may_lie_in_a_folder_whose_name_is_not_utf8() {
    use std::os::unix::ffi::OsStrExt;
    let site = Site::new(".");
    let folder = site.path("").join(std::ffi::OsStr::from_bytes(b"gepr\xfcft"));
    std::fs::create_dir(&folder).unwrap();
    let job = "input = '../in'\noutput = 'passed'\n[[stage]]\nschema = '../qty.xsd'";
    std::fs::write(folder.join("a.toml"), job).unwrap();
    Ran::of(site.command("run").arg(folder.join("a.toml")), 0);
    assert!(folder.join("passed/0000.xml").exists());
}

#[test]
fn check_finds_faults_and_writes_nothing() {
    let site = Site::new("x");
    site.job("a", "output = 'passed'\nreport = 'a.html'", "");
    site.run("run --check a.toml", 0);
    site.job("b", "handler = 'gone.msh'", "");
    site.run("run --check b.toml", 2).says("gone.msh");
    site.write("qty.xsd", "<xs:schema xmlns:xs='http://www.w3.org/2001/XMLSchema'><xs:element/></xs:schema>");
    site.run("run --check a.toml", 2).says("qty.xsd");
    assert_eq!(std::fs::read_dir(site.path("")).unwrap().count(), 4);
}

#[test]
fn the_library_runs_a_job_with_parameters() {
    let site = Site::new(".x.");
    site.job("a", "", "max-rejects = '${MOST}'");
    let run = |most: &str| {
        let mut options = JobOptions::default();
        options.params.param.push(("MOST".into(), most.into()));
        Job::load(site.path("a.toml"), &options).unwrap().run()
    };
    let (lenient, strict) = (run("1"), run("0"));
    assert_eq!((lenient.record.status, lenient.record.counts.passed), (Status::Finished, 2));
    assert!(strict.has_failed() && strict.record.fatals[0].contains("max-rejects"));
}
