//! `--record`.

use std::fs::File;
use std::io::Write;

use super::{BAD, BATCH_XSD, GOOD, TO_FOLDER, TO_TABLE, batch, column, latin1, order, site, three};
use crate::engine::xsd;
use crate::support::{Ran, utf16};

#[test]
fn a_bad_record_is_rejected_alone_and_the_file_keeps_the_rest_as_written() {
    let site = site(BATCH_XSD, batch(&three()));
    site.run(TO_FOLDER, 1).says("3 read, 2 passed, 1 rejected");
    assert_eq!(site.read("ok/in.xml"), batch(&three()).replace(&three()[1], ""));
    let reject = &site.lines("bad.jsonl")[0];
    assert_eq!(reject["record"], 2);
    assert_eq!(reject["document"], order(r#"xmlns="urn:example:batch" id='b'"#, BAD));
    assert_eq!(reject["error_details"]["messages"][0]["line"], 4);
}

#[test]
fn a_file_without_faults_passes_byte_for_byte_and_a_rewritten_one_in_utf8() {
    for encode in [latin1, utf16] {
        let good = encode(&batch(&[order("id='a'", GOOD)]));
        let site = site(BATCH_XSD, &good);
        site.write("mixed.xml", encode(&batch(&three())));
        site.run(&format!("{TO_FOLDER} mixed.xml"), 1);
        assert_eq!(std::fs::read(site.path("ok/in.xml")).unwrap(), good);
        assert!(site.read("ok/mixed.xml").contains("Bodø"));
        site.run("validate ok --schema s.xsd", 0);
    }
}

#[test]
fn a_table_gets_a_row_for_each_good_record_by_any_spelling_of_the_path() {
    let site = site(BATCH_XSD, batch(&three()));
    for path in ["Order", "/Orders/Order", "//Order", "Orders/Order", "/*/{urn:example:batch}Order"] {
        site.run(&format!("{} --if-exists overwrite", TO_TABLE.replace("Order", path)), 1);
        assert_eq!(column(&site, "ok.jsonl", "record"), "1 3", "{path}");
    }
    site.run("validate in.xml --schema s.xsd --record Order[1]", 2).says("can test only attributes");
    site.run("validate in.xml --well-formed-only --record order", 0).says("record.none");
}

#[test]
fn a_fault_in_the_envelope_or_the_syntax_rejects_the_file_as_one_row() {
    let whole = batch(&three());
    for broken in [whole.replace("</Orders>", "<Count>x</Count></Orders>"), whole.replace("</Orders>", "")] {
        for command in [TO_FOLDER, TO_TABLE] {
            let site = site(BATCH_XSD, &broken);
            site.run(command, 1).says("1 read, 0 passed, 1 rejected");
            assert_eq!(column(&site, "bad.jsonl", "document"), broken);
            assert!(!site.path("ok/in.xml").exists());
        }
    }
}

#[test]
fn keys_hold_across_records_and_blame_the_record_at_fault() {
    let orders = ["id='a'", "id='b' replaces='nowhere'", "id='a'", "id='d' replaces='a'"];
    let site = site(BATCH_XSD, batch(&orders.map(|attributes| order(attributes, GOOD))));
    site.run(TO_FOLDER, 1);
    assert_eq!(column(&site, "bad.jsonl", "record"), "2 3");
    assert_eq!(column(&site, "bad.jsonl", "error_codes"), "xsd.keyref xsd.duplicate-key");
    site.run("validate ok --schema s.xsd", 0);
}

#[test]
fn a_file_that_would_be_invalid_without_its_bad_records_is_rejected_whole() {
    let referred_to = [order("id='a'", BAD), order("id='b' replaces='a'", GOOD)];
    for orders in [&referred_to[..], &referred_to[..1]] {
        let site = site(BATCH_XSD, batch(orders));
        site.run(TO_FOLDER, 1).says("1 read, 0 passed, 1 rejected").says("record.rest-invalid").says("'1,5'");
        assert_eq!(column(&site, "bad.jsonl", "document"), batch(orders));
        assert!(!site.path("ok/in.xml").exists());
    }
}

#[test]
fn one_record_too_many_or_too_late_is_rejected_alone_and_several_reject_their_file() {
    for (count, summary) in [(3, "3 read, 2 passed"), (4, "1 read, 0 passed"), (200, "1 read, 0 passed")] {
        let orders: Vec<_> = (0..count).map(|id| order(&format!("id='{id}'"), GOOD)).collect();
        let too_late = [&orders[..2], &["<Count>2</Count>".into()], &orders[2..]].concat();
        for (schema, orders) in
            [(BATCH_XSD.replacen("unbounded", "2", 1), &orders), (BATCH_XSD.into(), &too_late)]
        {
            for command in [TO_FOLDER, TO_TABLE] {
                site(&schema, batch(orders)).run(command, 1).says(summary).says("xsd.unexpected-element");
            }
        }
    }
}

#[test]
fn a_fragment_stands_alone_with_inherited_prefixes_and_entities() {
    let document = "<!DOCTYPE a [<!ENTITY e 'E'>]><a xmlns:p='urn:1' xmlns:q='urn:q'><g xmlns:p='urn:2'>\
        <p:r q:x='&e;'>&e;<p:r/></p:r></g><p:r/></a>";
    let site = site("", document);
    site.run("validate in.xml --well-formed-only --record r --output ok.jsonl", 0).says("2 read");
    site.run("validate ok.jsonl --well-formed-only --field x=/{urn:2}r/@{urn:q}x --output again.jsonl", 0);
    assert_eq!(column(&site, "again.jsonl", "x"), "E null");
}

#[test]
fn a_pipe_a_packed_file_and_a_cell_are_split_like_a_file() {
    let site = site(BATCH_XSD, batch(&three()));
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packed.write_all(batch(&three()).as_bytes()).unwrap();
    site.write("in.xml.gz", packed.finish().unwrap());
    site.write("in.jsonl", serde_json::json!({"from": "depot", "xml": batch(&three())}).to_string());
    for input in ["-", "in.xml.gz", "in.jsonl --column xml"] {
        let mut command =
            site.command(&format!("{} --if-exists overwrite", TO_TABLE.replace("in.xml", input)));
        Ran::of(command.stdin(File::open(site.path("in.xml")).unwrap()), 1);
        assert_eq!(column(&site, "ok.jsonl", "record"), "1 3", "{input}");
    }
    assert_eq!(column(&site, "bad.jsonl", "from"), "depot");
    assert!(column(&site, "bad.jsonl", "xml").starts_with("<Order "));
}

#[test]
fn a_record_whose_errors_are_mapped_to_warnings_stays_in_its_file() {
    let site = site(BATCH_XSD, batch(&three()));
    site.run(&format!("{TO_FOLDER} --on-error warning"), 0).says("3 read, 3 passed");
    assert_eq!(site.read("ok/in.xml"), batch(&three()));
}

#[test]
fn many_records_keep_their_order_and_every_bad_one_its_message() {
    let orders: Vec<_> =
        (1..=30_000).map(|n| order(&format!("id='{n}'"), if n % 100 == 0 { BAD } else { GOOD })).collect();
    let site = site(BATCH_XSD, batch(&orders));
    site.run(&format!("{TO_FOLDER} --field id=@id"), 1).says("29700 passed");
    let expected: Vec<_> = (1..=300).map(|n| (n * 100).to_string()).collect();
    assert_eq!(column(&site, "bad.jsonl", "id"), expected.join(" "));
    assert_eq!(site.read("ok/in.xml").matches("<Order ").count(), 29_700);
}

#[test]
fn a_record_past_the_size_limit_refuses_its_file() {
    let site = site(&xsd("", "<xs:element name='a'/>"), format!("<a><r>{}</r></a>", "<b/>".repeat(500)));
    site.run("validate in.xml --schema s.xsd --record r --max-record-size 1000", 1).says("--max-record-size");
}

#[cfg(unix)]
#[test]
fn a_pipe_gets_each_good_record_once_as_any_table_does() {
    let site = site(BATCH_XSD, batch(&three()));
    site.run(TO_TABLE, 1);
    let piped = site.run("validate in.xml --schema s.xsd --record Order --output /dev/stdout", 1).out;
    let rows: Vec<_> = piped.lines().filter(|line| line.starts_with('{')).collect();
    assert_eq!(rows, site.read("ok.jsonl").lines().collect::<Vec<_>>());
}

#[test]
fn a_later_stage_judges_the_records_as_they_stand_in_their_file() {
    let orders = [order("id='a'", GOOD), order("id='b'", BAD), order("id='a'", GOOD)];
    let site = site(BATCH_XSD, batch(&orders));
    let run = |second: &str, code| {
        let first = "[[stage]]\nwell-formed-only = true\nrecord = 'Order'";
        let second = format!("[[stage]]\nrejects = 'bad.jsonl'\nmax-rejects = 9\n{second}");
        let job = "input = 'in.xml'\noutput = 'ok.jsonl'\nif-exists = 'overwrite'";
        site.write("job.toml", format!("{job}\n{first}\n{second}"));
        site.run("run job.toml", code)
    };
    run("schema = 's.xsd'", 0).says("in.xml[record 2]:4:").says("/Orders/Order[2]/Total");
    assert_eq!(column(&site, "ok.jsonl", "record"), "1");
    assert_eq!(column(&site, "bad.jsonl", "error_codes"), "xsd.datatype xsd.duplicate-key");

    site.write("in.xml", batch(&orders[..1]).replace("<Sender>", "<Junk/><Sender>"));
    run("schema = 's.xsd'", 0).says("1 read, 0 passed").says("Junk");
    run("schema = 's.xsd'\nrecord = 'Total'", 2).says("different records");

    site.write("in.xml", "<batch><Order>1</Order><Order>10</Order></batch>");
    site.write("order.xsd", crate::support::SCHEMA.replace("qty", "Order"));
    run("schema = 'order.xsd'", 0).says("2 read, 1 passed");
}

#[test]
fn each_of_many_large_rejects_gets_its_own_text() {
    let padding = "x".repeat(300_000);
    let nth =
        |id: usize| order(&format!("id='{id}'"), &format!("{}<!--{padding}-->", [GOOD, BAD, BAD][id % 3]));
    let site = site(BATCH_XSD, batch(&(0..30).map(nth).collect::<Vec<_>>()));
    site.run(&format!("{TO_FOLDER} --field id=@id"), 1).says("10 passed, 20 rejected");
    for row in site.lines("bad.jsonl") {
        assert!(row["document"].as_str().unwrap().contains(&format!("id='{}'", row["id"].as_str().unwrap())));
    }
}
