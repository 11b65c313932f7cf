//! `xmlgate run --export`.

use super::{Ran, SCHEMA, Site, TOO_LARGE};

/// Another machine: the export under `from`, two documents, and nothing of the original.
fn moved(site: Site, from: &str) -> Site {
    let other = Site::new("");
    std::fs::rename(site.path(from), other.path("job")).unwrap();
    other.write("job/in/good.xml", "<qty>1</qty>");
    other.write("job/in/bad.xml", "<qty>10</qty>");
    other
}

#[test]
fn the_copy_runs_elsewhere_with_its_handlers_schemas_and_parameters() {
    let site = Site::new("");
    let including =
        "<schema xmlns='http://www.w3.org/2001/XMLSchema'><include schemaLocation='parts/q.xsd'/></schema>";
    site.write("xsd/main.xsd", including);
    site.write("xsd/parts/q.xsd", SCHEMA);
    site.write("shared/a.msh", format!("{TOO_LARGE}\t2\t3\t"));
    site.write("shared/all.msh", format!("{TOO_LARGE}\t2\t1\t"));
    site.write(
        "xmlgate.toml",
        "handler = 'shared/all.msh'\n[params]\nIN = 'in'\nXSD = '../xsd'\nOTHER = 'unrelated'",
    );
    let job = "input = '${IN}'\nhandler = '../shared/a.msh'\nlog = '${LOG}'\noutput = '${LATER}'\n\
               [[stage]]\nschema = '${XSD}/main.xsd'\non-error = 'warning'";
    site.write("jobs/a.toml", job);
    site.run("run --export copy jobs/a.toml --param LOG=../logs/a.jsonl", 0);
    assert!(!site.read("copy/a.toml").contains("unrelated") && !site.path("logs").exists());

    let other = moved(site, "copy");
    other.run("run job/a.toml --param LATER=one", 0);
    assert_eq!(other.logged("a", TOO_LARGE)[0]["level"], "info");
    other.run("run job/a.toml --param LATER=two --disable-job-handler", 0);
    assert_eq!(other.end("a")["handled"][0]["action"], "suppress");
}

#[test]
fn a_sequence_takes_its_jobs_along() {
    let site = Site::new("");
    site.job("far", "", "");
    site.write("night/near.toml", "input = 'in'\n[[stage]]\nschema = '../qty.xsd'");
    site.write("night/all.toml", "jobs = ['near.toml', '../far.toml']");
    site.run("run --export copy night/all.toml", 0);
    let other = moved(site, "copy");
    other.write("job/all.files/job-2/in/a.xml", "<qty>1</qty>");
    other.run("run job/all.toml", 0).says("3 read, 2 passed, 1 rejected");
}

#[test]
fn a_password_is_never_exported() {
    for (password, params, flags) in [
        ("hunter2", "", ""),
        ("${PW}", "PW = 'hunter2'", ""),
        ("${PW}", "PW = 'x${REST}'\nREST = 'hunter2'", ""),
        ("${PW}", "", "--param PW=hunter2"),
        ("x${env:PW}", "", ""),
    ] {
        let site = Site::new("");
        site.job("a", "", &format!("[alert]\n# was hunter2\npassword = '{password}'\n[params]\n{params}"));
        site.write("all.toml", format!("jobs = ['a.toml']\n[params]\n{params}"));
        Ran::of(site.command(&format!("run --export copy all.toml {flags}")).env("PW", "hunter2"), 0);
        let copies = site.read("copy/all.toml") + &site.read("copy/a.toml");
        assert!(copies.contains("password = \"${") && !copies.contains("hunter2"), "{copies}");
    }
}

#[test]
fn an_export_overwrites_nothing_and_leaves_no_half_copy() {
    let site = Site::new(".");
    site.job("a", "", "");
    site.run("run --export in a.toml", 2).says("not empty");
    site.job("a", "handler = 'gone.msh'", "");
    site.run("run --export copy a.toml", 2).says("gone.msh");
    assert!(!site.path("copy").exists());
}

#[test]
fn a_flag_that_the_copy_would_not_have_is_refused() {
    let site = Site::new(".");
    site.job("a", "", "");
    for flag in ["--max-rows=1", "--max-warnings=1", "--if-exists=append", "--disable-job-handler", "--log=l"]
    {
        site.run(&format!("run --export copy a.toml {flag}"), 2).says("cannot be used with");
    }
    assert!(!site.path("copy").exists());
}
