//! `xmlgate replay --job`, and what a replay without the job refuses.

use super::{BAD, BATCH_XSD, GOOD, batch, column, edit, order, site};
use crate::support::{Ran, Site};

const LIMIT: &str = "if (Number(total) > getVariable('LIMIT', 1e99)) _step_.putError(null, row, 1, 'too much', 'Total', 'LIMIT-1')";

/// A job of a schema and a rule, over a good order and one with a decimal comma.
fn job_site(top: &str, rule_rejects: &str) -> Site {
    let site = site(BATCH_XSD, batch(&[order("id='a'", GOOD), order("id='b'", BAD)]));
    site.write("limit.js", LIMIT);
    let schema = "name = 'schema'\nschema = 's.xsd'\nrecord = 'Order'\nfield = { total = 'Total' }\nrejects = 'bad.csv'";
    let rule = format!("name = 'rule'\ntype = 'script'\nscript = 'limit.js'\n{rule_rejects}");
    let keys = "input = 'in.xml'\nif-exists = 'append'";
    site.write(
        "job.toml",
        format!("{keys}\n{top}\n[[stage]]\n{schema}\nmax-reject-percent = 50\n[[stage]]\n{rule}"),
    );
    site
}

const TOP: &str = "output = 'ok.jsonl'\n[params]\nLIMIT = 100";

#[test]
fn a_mended_row_passes_the_later_stages_or_moves_to_their_rejects() {
    let site = job_site(TOP, "rejects = 'over.jsonl'");
    site.run("run job.toml", 0);
    site.run("replay bad.csv --job job.toml", 1).says("1 read, 0 passed");
    edit(&site, "bad.csv", ">1,5<", ">500<");
    site.run("replay bad.csv --job job.toml", 1).says("[LIMIT-1]");
    site.run("replay bad.csv --job job.toml", 0).says("0 read");
    let details = &site.lines("over.jsonl")[0]["error_details"];
    assert_eq!([&details["source"], &details["job"], &details["stage"]], ["in.xml", "job", "rule"]);
    assert_eq!(details["record"], 2);

    // An edit can break what the row had passed.
    edit(&site, "over.jsonl", ">500<", ">x<");
    site.run("replay over.jsonl --job job.toml", 1).says("[xsd.datatype]");
    edit(&site, "bad.csv", ">x<", ">5<");
    site.run("replay bad.csv --job job.toml", 0);
    assert_eq!(column(&site, "ok.jsonl", "total"), "1 5");
}

#[test]
fn a_stage_without_a_target_of_its_own_leaves_the_row_where_it_is() {
    let site = job_site(TOP, "");
    site.run("run job.toml", 0);
    edit(&site, "bad.csv", ">1,5<", ">500<");
    site.run("replay bad.csv --job job.toml", 1);
    assert!(site.read("bad.csv").contains("LIMIT-1"));
}

#[test]
fn without_the_job_rows_that_have_other_stages_to_pass_are_refused() {
    let site = job_site(TOP, "rejects = 'bad.csv'");
    site.run("run job.toml", 0);
    edit(&site, "bad.csv", ">1,5<", ">500<");
    let (before, replay) = (site.read("bad.csv"), "replay bad.csv --schema s.xsd --output new.csv");
    for script in ["", "--script limit.js"] {
        site.run(&format!("{replay} {script}"), 2).says("xmlgate replay bad.csv --job job.toml");
    }
    assert!(site.read("bad.csv") == before && !site.path("new.csv").exists());

    // Now only its last stage is left, which flags can give, though not by any other script.
    site.run("replay bad.csv --job job.toml", 1);
    site.write("other.js", "");
    site.run(&format!("{replay} --script other.js"), 2).says("--script limit.js");
    for _ in 0..2 {
        site.run(&format!("{replay} --script limit.js --if-exists append"), 1).says("[LIMIT-1]");
    }
    site.run("replay bad.csv --job job.toml --schema s.xsd", 2).says("the stages are the job's");
}

#[test]
fn without_the_job_the_schema_and_the_schematron_of_the_run_must_both_be_given_again() {
    let site = Site::new(".x");
    let rule = "<pattern><rule context='qty'><assert test='. != 1'>not one</assert></rule></pattern>";
    site.write("r.sch", format!("<schema xmlns='http://purl.oclc.org/dsdl/schematron'>{rule}</schema>"));
    site.run("validate in --schema qty.xsd --schematron r.sch --rejects bad.csv", 1);
    site.run("replay bad.csv --output ok --schema qty.xsd", 2).says("--schematron r.sch");
    site.run("replay bad.csv --output ok --schematron r.sch", 2).says("with --schema ");
    site.run("replay bad.csv --output ok --schema qty.xsd --schematron r.sch", 1).says("2 read, 0 passed");
}

#[test]
fn each_row_gets_the_parameters_of_its_own_run_unless_others_are_given() {
    let site = job_site("output = 'ok-${DAY}.jsonl'\n[params]\nLIMIT = 1", "rejects = 'bad.csv'");
    for (day, limit) in [("mon", 1000), ("tue", 100), ("wed", 1000)] {
        site.run(&format!("run job.toml --param DAY={day} --param LIMIT={limit}"), 0);
    }
    edit(&site, "bad.csv", ">1,5<", ">500<");
    site.run("replay bad.csv --job job.toml", 1).says("stage rule: 3 read, 2 passed, 1 rejected");
    let totals = || ["mon", "tue", "wed"].map(|day| column(&site, &format!("ok-{day}.jsonl"), "total"));
    assert_eq!(totals(), ["1 500", "1", "1 500"]);
    site.run("replay bad.csv --job job.toml --param LIMIT=600 --output late.jsonl", 0)
        .says("1 read, 1 passed");
    assert_eq!((column(&site, "late.jsonl", "total"), totals()[1].as_str()), ("500".into(), "1"));
}

#[test]
fn a_replay_that_fails_for_the_rows_of_one_run_publishes_those_of_no_other() {
    let site = job_site("output = 'ok-${DAY}.csv'", "");
    ["mon", "tue"].iter().for_each(|day| _ = site.run(&format!("run job.toml --param DAY={day}"), 0));
    edit(&site, "bad.csv", ">1,5<", ">5<");
    let (monday, tuesday, rejects) = (site.read("ok-mon.csv"), site.read("ok-tue.csv"), site.read("bad.csv"));
    site.write("ok-tue.csv", "quite,other\n1,2\n");
    site.run("replay bad.csv --job job.toml", 4).says("ok-tue.csv");
    assert_eq!((site.read("ok-mon.csv"), site.read("bad.csv")), (monday, rejects));
    site.write("ok-tue.csv", tuesday);
    site.run("replay bad.csv --job job.toml", 0).says("2 read, 2 passed");
    assert!(["ok-mon.csv", "ok-tue.csv"].iter().all(|it| site.read(it).matches("<Total>5<").count() == 1));
}

#[test]
fn the_rows_of_another_job_stay_as_they_are() {
    let site = job_site(TOP, "");
    site.write("other.toml", site.read("job.toml").replace("ok.jsonl", "other.jsonl"));
    site.run("run other.toml", 0);
    site.run("replay bad.csv --job job.toml", 2).says("the job `other`");
    site.run("run job.toml", 0);
    edit(&site, "bad.csv", ">1,5<", ">5<");
    let of_other: Vec<_> = site.read("bad.csv").lines().take(2).map(String::from).collect();
    site.run("replay bad.csv --job job.toml", 0).says("1 read, 1 passed").says("`other`");
    assert_eq!(site.read("bad.csv").lines().collect::<Vec<_>>(), of_other);
    site.run("replay bad.csv --job other.toml", 0).says("1 read, 1 passed");
}

/// The alert is for failures, so none is sent.
#[cfg(feature = "mail")]
#[test]
fn rejects_hold_no_secret_and_a_replay_needs_none() {
    let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let login =
        "host = '127.0.0.1'\nuser = 'u'\npassword = '${PW}'\nto = 'a@example.com'\nfrom = 'b@example.com'";
    let alert = format!("[alert]\n{login}\nport = {}", server.local_addr().unwrap().port());
    let site = job_site(&format!("{TOP}\nTOKEN = '${{env:SECRET}}'\n{alert}"), "");
    site.write("limit.js", format!("getVariable('PW'); getVariable('TOKEN'); {LIMIT}"));
    site.write("xmlgate.toml", "[params]\nOTHER = 'hunter3'");
    let mut run = site.command("run job.toml --param PW=hunter1 --param UNUSED=hunter4");
    Ran::of(run.env("SECRET", "hunter2"), 0);
    assert!(!site.read("bad.csv").contains("hunter") && site.read("bad.csv").contains("LIMIT"));
    edit(&site, "bad.csv", ">1,5<", ">5<");
    site.run("replay bad.csv --job job.toml", 0).says("1 passed");
}

#[test]
fn a_duplicate_key_that_only_a_later_stage_would_find_keeps_the_record_rejected() {
    let site = site(BATCH_XSD, batch(&[order("id='a'", GOOD), order("id='a'", BAD)]));
    let (start, end) = (BATCH_XSD.find("<xs:key ").unwrap(), BATCH_XSD.find("</xs:element>").unwrap());
    site.write("lax.xsd", [&BATCH_XSD[..start], &BATCH_XSD[end..]].concat());
    let stages =
        "[[stage]]\nschema = 'lax.xsd'\nrecord = 'Order'\nrejects = 'bad.csv'\n[[stage]]\nschema = 's.xsd'";
    site.write("job.toml", format!("input = 'in.xml'\noutput = 'ok.csv'\n{stages}"));
    site.run("run job.toml", 0);
    edit(&site, "bad.csv", ">1,5<", ">5<");
    site.run("replay bad.csv --job job.toml", 1).says("[record.needs-file]");
}
