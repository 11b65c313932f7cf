//! No row, value or file is lost without a word.

use super::{BATCH_XSD, batch, column, site, three};
use crate::engine::xsd;
use crate::support::Site;

#[test]
fn a_path_that_the_schema_can_never_match_is_refused_with_the_nearest_name() {
    let site = site(BATCH_XSD, batch(&three()));
    for (options, advice) in [
        ("--record order", "did you mean `Order`?"),
        ("--record /Order", "did you mean `Orders`?"),
        ("--record /Orders/Total", "no element `Total` in `Orders`; the nearest names are"),
        ("--record {urn:other}Order", "`{urn:example:batch}Order`"),
        ("--record Order --field t=Totl", "did you mean `Total`?"),
        ("--record Order --field c=@curency", "no attribute `curency` in `Order`; did you mean `currency`?"),
        ("--record Order --field s=/Orders/sender", "did you mean `Sender`?"),
        ("--field t=Total", "no element `Total` in `Orders`"),
    ] {
        site.run(&format!("validate in.xml --schema s.xsd {options} --output ok.csv"), 2).says(advice);
    }
    assert!(!site.path("ok.csv").exists());
}

#[test]
fn a_path_may_lead_through_derived_types_substitutes_and_wildcards() {
    let schema = "<xs:schema xmlns:xs='http://www.w3.org/2001/XMLSchema'>
        <xs:element name='r'><xs:complexType><xs:sequence minOccurs='0'>
          <xs:element name='party' type='Party'/><xs:element ref='head'/><xs:element name='free'/>
        </xs:sequence></xs:complexType></xs:element>
        <xs:element name='head' type='xs:string'/><xs:element name='member' type='xs:string' substitutionGroup='head'/>
        <xs:complexType name='Party'/>
        <xs:complexType name='Firm'><xs:complexContent><xs:extension base='Party'>
          <xs:sequence><xs:element name='vat'/></xs:sequence><xs:attribute name='land'/>
        </xs:extension></xs:complexContent></xs:complexType></xs:schema>";
    let site = site(schema, "<r/>");
    for path in ["party/vat", "party/@land", "party/@xsi:type", "member", "free/a/b/@c", "*/p:vat"] {
        site.run(&format!("validate in.xml --schema s.xsd --field f={path}"), 0);
    }
}

#[test]
fn a_file_that_cannot_have_records_is_a_reject_and_one_that_merely_has_none_is_counted() {
    let site = Site::new("");
    for (name, child) in [("invoice", "line"), ("credit", "refund")] {
        let children = format!(
            "<xs:sequence><xs:element name='{child}' type='xs:int' minOccurs='0' form='qualified'/></xs:sequence>"
        );
        let root =
            format!("<xs:element name='{name}'><xs:complexType>{children}</xs:complexType></xs:element>");
        site.write(&format!("schemas/{name}.xsd"), xsd(&format!("urn:{name}"), &root));
        site.write(
            &format!("in/{name}.xml"),
            format!("<{name} xmlns='urn:{name}'><{child}>1</{child}></{name}>"),
        );
    }
    site.write("in/empty.xml", "<invoice xmlns='urn:invoice'/>");
    let ran =
        site.run("validate in --schema-dir schemas --record line --rejects bad.jsonl --log log.jsonl", 1);
    ran.says("2 read, 1 passed, 1 rejected").says("1 file(s) had no record").says("none can under this root");
    assert_eq!(column(&site, "bad.jsonl", "source"), "in/credit.xml");
    assert!(site.lines("log.jsonl").iter().any(|entry| entry["event"]["without_records"] == 1));
}

#[test]
fn a_field_never_loses_an_entity_that_could_not_be_expanded() {
    let records = "<r n='1'><v>M&uuml;ller</v></r><r n='&minus;20'><v>b</v></r><r n='3'><v>c</v><w>&eacute;</w></r><r n='4'/>";
    let site = site("", format!("<!DOCTYPE a SYSTEM 'a.dtd'><a><h>&copy;</h>{records}</a>"));
    let validate =
        |options: &str, code| site.run(&format!("validate in.xml --well-formed-only {options}"), code);
    let ran = validate("--record r --field v=v --field n=@n --output ok.jsonl --rejects bad.jsonl", 1);
    ran.says("4 read, 2 passed").says("would be incomplete: the text of &uuml;").says("&minus;");
    assert_eq!([column(&site, "bad.jsonl", "v"), column(&site, "bad.jsonl", "n")], ["null b", "1 null"]);
    // A record with such an entity stays well-formed, since it keeps the DOCTYPE.
    site.run("validate ok.jsonl --well-formed-only", 0);
    site.run("replay bad.jsonl --well-formed-only --output late.jsonl", 1).says("0 passed").says("&uuml;");
    validate("--record r --field h=/a/h", 1).says("4 read, 0 passed");
    validate("--field v=r/v", 1).says("&uuml;");
    validate("--field n=r/@n", 0);
    if cfg!(feature = "script") {
        site.write("rule.js", "select('v')");
        validate("--record r --script rule.js", 1).says("3 passed").says("&uuml;");
    }
}

#[test]
fn files_that_were_left_alone_are_named_and_an_input_without_rows_is_a_warning() {
    let site = Site::new(".");
    (0..101).for_each(|number| site.write(&format!("other/{number:03}.txt"), ""));
    let ran = site.run("validate in other --schema qty.xsd --log log.jsonl", 0);
    ran.says("warning: the input other has no rows [run.no-rows]").says("101 other file(s)");
    let log = site.lines("log.jsonl");
    let left_alone = &log.iter().find(|entry| entry["id"] == "run.left-out").unwrap()["event"]["left_alone"];
    assert_eq!((&left_alone["count"], left_alone["files"].as_array().unwrap().len()), (&101.into(), 100));
    assert_eq!(left_alone["files"][0], "other/000.txt");
    site.run("report log.jsonl --output report.html", 0);
    assert!(site.read("report.html").contains("099.txt"));
}

#[test]
fn the_column_that_is_named_is_judged_even_in_a_table_that_xmlgate_wrote() {
    let site = Site::new("");
    site.write("in/a.xml", "<reply><payload>&lt;qty>10&lt;/qty></payload></reply>");
    for table in ["step.csv", "step.jsonl"] {
        site.run(&format!("validate in --well-formed-only --field payload=payload --output {table}"), 0);
        let judge = format!("validate {table} --schema qty.xsd --rejects bad-{table} --column");
        site.run(&format!("{judge} payload"), 1).says("[xsd.range]");
        site.run(&format!("replay bad-{table} --well-formed-only --output ok-{table}"), 0);
        assert_eq!(site.read(&format!("ok-{table}")), site.read(table));
    }
    site.run("validate step.csv --well-formed-only --column paylod", 2).says("no column `paylod`");
}
