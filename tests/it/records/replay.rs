//! `xmlgate replay`.

use std::fs;

use super::{BAD, BATCH_XSD, GOOD, batch, column, latin1, order, site, three};
use crate::support::{SCHEMA, Site, utf16};

fn reject_targets() -> impl Iterator<Item = &'static str> {
    let binary = ["bad.parquet", "bad.ds"].into_iter().filter(|_| cfg!(feature = "parquet"));
    ["bad", "bad.csv", "bad.tsv", "bad.jsonl"].into_iter().chain(binary)
}

fn edit(site: &Site, file: &str, old: &str, new: &str) {
    assert!(site.read(file).contains(old));
    site.write(file, site.read(file).replace(old, new));
}

#[test]
fn original_bytes_survive_every_format_and_nothing_passes_twice() {
    let documents = [
        ("crlf.xml", b"\xEF\xBB\xBF<qty>\r\n10\r</qty>\r\n".to_vec()),
        ("large.xml", format!("<qty>10</qty><!--{}-->", "x".repeat(2 << 20)).into()),
        ("latin.xml", latin1("<qty>10<!-- ø --></qty>")),
        ("sub/wide.xml", utf16("<qty>10</qty>")),
    ];
    for rejects in reject_targets() {
        let site = Site::new("");
        documents.iter().for_each(|(name, bytes)| site.write(&format!("in/{name}"), bytes));
        site.write("in/worse.xml", "<qty>11</qty>");
        site.run(&format!("validate in --schema qty.xsd --rejects {rejects}"), 1);
        fs::remove_dir_all(site.path("in")).unwrap();
        let replay = |output: &str, code| {
            site.run(&format!("replay {rejects} --schema qty.xsd --output {output}"), code)
        };

        replay("none", 1).says("5 read, 0 passed");
        site.write("qty.xsd", SCHEMA.replace("\"9\"", "\"10\""));
        replay("first", 1).says("5 read, 4 passed");
        for (name, bytes) in &documents {
            assert!(fs::read(site.path("first").join(name)).unwrap() == *bytes, "{rejects}: {name}");
        }
        replay("second", 1).says("1 read, 0 passed");
        site.write("qty.xsd", SCHEMA.replace("\"9\"", "\"11\""));
        replay("third", 0).says("1 read, 1 passed");
        replay("fourth", 0).says("0 read");
    }
}

#[test]
fn a_mended_file_leaves_its_reject_folder_and_the_rest_get_fresh_errors() {
    for named in ["bad", "bad/rejects.jsonl"] {
        let site = Site::new("xx");
        site.run("validate in --schema qty.xsd --rejects bad", 1);
        site.write("bad/0000.xml", "<qty>2</qty>");
        site.write("bad/0001.xml", "<qty>two</qty>");
        site.write("bad/notes.txt", "called the sender");
        site.run(&format!("replay {named} --schema qty.xsd --output ok"), 1);
        assert_eq!(site.read("ok/0000.xml"), "<qty>2</qty>");
        assert!(!site.path("bad/0000.xml").exists());
        assert_eq!(site.read("bad/0001.xml"), "<qty>two</qty>");
        assert_eq!(site.read("bad/notes.txt"), "called the sender");
        assert_eq!(column(&site, "bad/rejects.jsonl", "error_codes"), "xsd.datatype");
    }
}

#[test]
fn a_tables_columns_come_back_as_they_were_before_the_formula_escape() {
    let site = Site::new("");
    site.write("in.csv", "note,xml\n=1+1,<qty>10</qty>\n'=2,<qty>10</qty>\n-5,<qty>11</qty>\n");
    site.run("validate in.csv --column xml --schema qty.xsd --rejects bad.csv --message-column why", 1);
    edit(&site, "bad.csv", "<qty>10", "<qty>1");
    site.run("replay bad.csv --column xml --schema qty.xsd --output ok.jsonl", 2).says("renamed");
    site.run("replay bad.csv --column xml --schema qty.xsd --output ok.jsonl --message-column why", 1);
    assert_eq!(site.read("ok.jsonl").lines().next(), Some(r#"{"note":"=1+1","xml":"<qty>1</qty>"}"#));
    assert_eq!(column(&site, "ok.jsonl", "note"), "=1+1 '=2");
    assert!(site.read("bad.csv").contains("\n-5,<qty>11</qty>,1,"));
}

#[test]
fn a_record_is_judged_by_its_local_declaration_and_keeps_its_fields() {
    for rejects in ["bad.csv", "bad.jsonl"] {
        let site = site(BATCH_XSD, batch(&three()));
        let options = "--schema s.xsd --record Order --field total=Total --field from=/Orders/Sender";
        site.run(&format!("validate in.xml {options} --rejects {rejects}"), 1);
        edit(&site, rejects, ">1,5<", ">x<");
        site.run(&format!("replay {rejects} {options} --output none.jsonl"), 1).says("'x' is not");
        edit(&site, rejects, ">x<", ">1.5<");
        site.run(&format!("replay {rejects} {options} --output ok.jsonl"), 0);
        assert_eq!(
            ["record", "total", "from"].map(|name| column(&site, "ok.jsonl", name)),
            ["2", "1.5", "Bodø"]
        );
    }
}

#[test]
fn a_record_that_was_rejected_for_a_key_stays_rejected() {
    let site = site(BATCH_XSD, batch(&[order("id='a'", GOOD), order("id='a'", GOOD)]));
    site.run("validate in.xml --schema s.xsd --record Order --rejects bad.jsonl", 1);
    for output in ["first", "second"] {
        let ran = site.run(&format!("replay bad.jsonl --schema s.xsd --output {output}"), 1);
        ran.says("0 passed").says("mend the whole file").says("xsd.duplicate-key");
    }
}

#[test]
fn a_file_that_was_rejected_whole_is_split_once_its_envelope_is_mended() {
    let site = site(BATCH_XSD, batch(&three()).replace("</Orders>", "<Count>x</Count></Orders>"));
    site.run("validate in.xml --schema s.xsd --record Order --rejects bad.csv", 1);
    edit(&site, "bad.csv", ">x<", ">3<");
    site.run("replay bad.csv --schema s.xsd --record Order --output ok", 1).says("3 read, 2 passed");
    assert!(!site.read("ok/in.xml").contains(BAD));
    edit(&site, "bad.csv", ">1,5<", ">1.5<");
    site.run("replay bad.csv --schema s.xsd --output last", 0).says("1 read, 1 passed");
}

#[test]
fn whatever_would_lose_a_row_is_refused_and_the_rejects_stay() {
    let site = Site::new(".x");
    site.run("validate in --schema qty.xsd --output ok --rejects bad.csv", 1);
    site.run("validate in --schema qty.xsd --rejects bare.csv --reject-columns source", 1);
    site.run("validate in --schema qty.xsd --rejects bare.jsonl --reject-columns source", 1);
    site.write("qty.xsd", SCHEMA.replace("\"9\"", "\"10\""));
    let stored = || ["bad.csv", "bare.csv", "bare.jsonl", "in/0001.xml"].map(|name| site.read(name));
    let before = stored();
    for (words, reason) in [
        ("bad.csv --output ok", "not empty"),
        ("bad.csv --output ok --if-exists overwrite", "never overwrites"),
        ("bad.csv --output bad.csv", "overlap"),
        ("bad.csv --output new --max-rows 1", "--max-rows"),
        ("bad.csv", "--output"),
        ("bare.csv --output new", "without their document"),
        ("bare.jsonl --output new", "without their document"),
        ("in --output new", "no reject folder"),
    ] {
        site.run(&format!("replay {words} --schema qty.xsd"), 2).says(reason);
    }
    assert_eq!(stored(), before);
    site.run("replay bad.csv --schema qty.xsd --output ok --if-exists append", 0);
    assert!(site.path("ok/0000.xml").exists() && site.path("ok/0001.xml").exists());
}

#[test]
fn a_replay_that_fails_leaves_the_rejects_as_they_were() {
    let site = Site::new("xx");
    site.run("validate in --schema qty.xsd --rejects bad.jsonl", 1);
    site.write("bad.jsonl", site.read("bad.jsonl").replacen("<qty>10", "<qty>1", 1));
    let before = site.read("bad.jsonl");
    site.run("replay bad.jsonl --schema qty.xsd --output ok --on-error fatal", 3);
    assert_eq!(site.read("bad.jsonl"), before);
    assert!(!site.path("ok").exists());
}

#[test]
fn replays_and_appends_at_the_same_time_lose_and_repeat_nothing() {
    let site = Site::new(&"x".repeat(200));
    let reject = "validate in --schema qty.xsd --rejects bad.jsonl --if-exists append";
    let replay = "replay bad.jsonl --well-formed-only --output ok.jsonl --if-exists append";
    site.run(reject, 1);
    std::thread::scope(|scope| {
        for (words, code) in [(replay, 0), (reject, 1), (replay, 0), (reject, 1), (replay, 0)] {
            let site = &site;
            scope.spawn(move || site.run(words, code));
        }
    });
    site.run(replay, 0);
    assert_eq!(site.lines("ok.jsonl").len(), 600);
}
