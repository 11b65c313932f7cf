//! Records in a run of several stages: one cut, whatever follows it.

#[cfg(feature = "script")]
use super::column;
use super::{BAD, BATCH_XSD, GOOD, batch, order, site};
use crate::engine::xsd;
use crate::support::{Ran, Site};

#[cfg(feature = "script")]
const CUT: &str = "schema = 's.xsd'\nrecord = 'Order'\nfield = { id = '@id' }";
#[cfg(feature = "script")]
const RULE: &str = "type = 'script'\nscript = 'rule.js'";

#[track_caller]
fn run(site: &Site, top: &str, stages: &[&str], code: i32) -> Ran {
    let stage = |keys: &&str| format!("[[stage]]\nrejects = 'bad.jsonl'\nmax-reject-percent = 100\n{keys}\n");
    let stages: String = stages.iter().map(stage).collect();
    site.write("job.toml", format!("input = 'in.xml'\nif-exists = 'overwrite'\n{top}\n{stages}"));
    site.run("run job.toml", code)
}

fn orders(count: usize) -> Vec<String> {
    (1..=count).map(|id| order(&format!("id='{id}'"), if id % 10 == 2 { BAD } else { GOOD })).collect()
}

fn without(orders: &[String], is_dropped: impl Fn(usize) -> bool) -> String {
    let kept = |(at, order): (usize, &String)| if is_dropped(at + 1) { String::new() } else { order.clone() };
    batch(&orders.iter().enumerate().map(kept).collect::<Vec<_>>())
}

#[test]
fn a_schema_for_single_records_gives_the_lines_and_columns_of_the_file() {
    let document = "<!DOCTYPE e [\n<!ENTITY a 'b'>]>\n<s:e xmlns:s='urn:s' xmlns='urn:r'>\n é<r><n>x</n></r><r\n>\n<n>y</n></r></s:e>";
    let record = "<xs:element name='r'><xs:complexType><xs:sequence><xs:element name='n' type='xs:int' form='qualified'/></xs:sequence></xs:complexType></xs:element>";
    for schema in ["schema = 'schemas/r.xsd'", "schema-dir = 'schemas'"] {
        let site = site("", document);
        site.write("schemas/r.xsd", xsd("urn:r", record));
        let ran = run(&site, "", &["well-formed-only = true\nrecord = 'r'", schema], 0);
        ran.says("in.xml[record 1]:4:6: reject: /r/n").says("in.xml[record 2]:6:1: reject: /r/n");
    }
}

#[test]
fn a_file_keeps_its_envelope_after_a_second_schema_and_gets_that_ones_defaults() {
    let (start, end) =
        (BATCH_XSD.find("<xs:element").unwrap(), BATCH_XSD.find("<xs:complexType name").unwrap());
    let for_records =
        [&BATCH_XSD[..start], "<xs:element name='Order' type='b:Order'/>", &BATCH_XSD[end..]].concat();
    for schema in [BATCH_XSD, &for_records] {
        let site = site(schema, batch(&orders(3)));
        let stages = ["well-formed-only = true\nrecord = 'Order'", "schema = 's.xsd'\nfill-defaults = true"];
        run(&site, "output = 'ok'", &stages, 0).says("3 read, 2 passed");
        let written = site.read("ok/in.xml").replace(r#" xmlns="urn:example:batch""#, "");
        assert_eq!(written, without(&orders(3), |id| id == 2).replace("'><Date", "' currency=\"EUR\"><Date"));
    }
}

#[cfg(feature = "script")]
#[test]
fn a_file_keeps_its_envelope_without_the_records_that_a_script_rejects_or_skips() {
    // The larger file's records wait in a temporary file.
    for count in [10, 6_000] {
        let site = site(BATCH_XSD, batch(&orders(count)));
        let rule = "if (id % 10 == 4) throw 'no'; if (id % 10 == 6) trans_Status = SKIP_TRANSFORMATION";
        site.write("rule.js", rule);
        let [passed, rejected, skipped] = [7, 2, 1].map(|share| count / 10 * share);
        run(&site, "output = 'ok'", &[CUT, RULE], 0)
            .says(&format!("{passed} passed, {rejected} rejected, {skipped} skipped"));
        assert!(site.read("ok/in.xml") == without(&orders(count), |id| [2, 4, 6].contains(&(id % 10))));
        let rejects = site.lines("bad.jsonl");
        assert_eq!(rejects.len(), rejected);
        for reject in rejects {
            let id = reject["id"].as_str().unwrap();
            assert!(
                reject["record"].as_u64() == id.parse().ok()
                    && reject["document"].to_string().contains(&format!("id='{id}'"))
            );
        }
    }
}

#[cfg(feature = "script")]
#[test]
fn a_file_that_would_be_invalid_without_a_scripts_reject_is_rejected_whole() {
    let document = batch(&[order("id='1'", GOOD), order("id='2' replaces='1'", GOOD)]);
    let site = site(BATCH_XSD, &document);
    site.write("rule.js", "if (id == 1) _step_.putError(null, row, 1, 'no', '', 'R-1')");
    run(&site, "output = 'ok'", &[CUT, RULE], 0).says("1 read, 0 passed, 1 rejected");
    assert_eq!(column(&site, "bad.jsonl", "error_codes"), "record.rest-invalid,xsd.keyref,R-1");
    assert_eq!(column(&site, "bad.jsonl", "document"), document);
    assert!(!site.path("ok/in.xml").exists());
}

#[cfg(feature = "script")]
#[test]
fn a_script_that_ends_the_reading_inside_a_file_publishes_no_record_after_that() {
    let site = site(BATCH_XSD, batch(&orders(15)));
    site.write("rule.js", "if (id == 5) trans_Status = ABORT_TRANSFORMATION");
    run(&site, "output = 'ok'", &[CUT, RULE], 0).says("5 read, 3 passed, 1 rejected, 1 skipped");
    assert_eq!(site.read("ok/in.xml"), without(&orders(15), |id| id == 2 || id >= 5));

    site.write("rule.js", "if (id == 5) trans_Status = ERROR_TRANSFORMATION");
    run(&site, "output = 'failed'", &[CUT, RULE], 3).says("5 read, 3 passed, 2 rejected");
    assert!(column(&site, "bad.jsonl", "id") == "2 5" && !site.path("failed").exists());
}

#[cfg(feature = "script")]
#[test]
fn stages_before_the_cut_see_files_and_later_schemas_come_before_scripts() {
    let site = site(BATCH_XSD, batch(&orders(3)));
    site.write("rule.js", "writeToLog('e', 'saw ' + select('@id') + ';')");
    let stages = [RULE, "well-formed-only = true\nrecord = 'Order'", RULE, "schema = 's.xsd'"];
    let ran = run(&site, "output = 'ok.jsonl'", &stages, 0);
    ran.says("saw ;").says("saw 1;").says("saw 3;").says("stage stage-1: 1 read");
    assert!(!ran.out.contains("saw 2;"));
}
