//! XPath in `--field`, `--record` and `select`.

use serde_json::{Value, json};

use super::{ENTRIES, bank, column, site};
use crate::support::Ran;

const MARC: &str = "<m:all xmlns:m='urn:m' xmlns:x='urn:x'><m:one x:id='1'>
    <m:data tag='100'><m:sub code='a'>Author</m:sub></m:data>
    <m:data tag='245'><m:sub code='b'>Sub</m:sub><m:sub code='a'>Title<m:sub code='a'>!</m:sub></m:sub></m:data>
    <div>0.10</div><div>0.20</div></m:one><m:two id='2' kind='k'/></m:all>";

#[test]
fn a_field_is_any_expression_and_the_first_value_of_select() {
    let cases = [
        ("data[@tag='245']/sub[@code='a']", json!("Title!")),
        (".//sub", json!("Author")),
        ("data[2]/sub[2]/text()", json!("Title!")),
        ("none|div|data", json!("Author")),
        ("data[2]/@tag", json!("245")),
        (".//@code", json!("a")),
        ("sum(div)", json!("0.3")),
        ("div[1]*3", json!("0.3")),
        ("count(.//sub)", json!("4")),
        ("string-join(data/@tag,'+')", json!("100+245")),
        ("@id", json!("1")),
        ("@x:id", json!("1")),
        ("m:data[1]/{urn:m}sub/text()", json!("Author")),
        ("{urn:m}data[Q{urn:m}sub='Sub']/@tag", json!("245")),
        ("x:data", Value::Null),
        ("/all/one/data[@tag=245]/sub", json!("Sub")),
    ];
    let site = site("", MARC);
    let fields: String =
        cases.iter().enumerate().map(|(at, (path, _))| format!(" --field f{at}={path}")).collect();
    let paths: Value = cases.iter().map(|case| case.0).collect();
    site.write("s.js", format!("var got = {paths}.map(path => select(path)[0] ?? null)"));
    let script = if cfg!(feature = "script") { "--script s.js --outputs got" } else { "" };
    site.run(
        &format!("validate in.xml --well-formed-only --record one {fields} {script} --output out.jsonl"),
        0,
    );
    let row = &site.lines("out.jsonl")[0];
    for (at, (path, expected)) in cases.iter().enumerate() {
        assert_eq!(&row[format!("f{at}")], expected, "{path}");
        assert!(script.is_empty() || &row["got"][at] == expected, "select({path})");
    }
}

#[test]
fn a_list_is_in_the_order_of_the_document_and_has_each_node_once() {
    let site = site("", MARC);
    site.run("validate in.xml --well-formed-only --field a:string[]=.//sub|one/data/sub --field b:string[]=//sub[@code] --output out.jsonl", 0);
    let expected = json!([["Author", "Sub", "Title!", "!"]]);
    assert_eq!(
        [column(&site, "out.jsonl", "a"), column(&site, "out.jsonl", "b")],
        [expected.clone(), expected]
    );
}

#[test]
fn a_record_path_has_unions_descendants_and_tests_of_attributes() {
    for (path, names) in [
        ("one|two", "one two"),
        ("/all//data[@tag>200]", "data"),
        ("/all/*[not(@kind)]", "one"),
        ("//all/(two|no)", "two"),
    ] {
        let site = site("", MARC);
        site.run(
            &format!(
                "validate in.xml --well-formed-only --record {path} --field n=local-name() --output out.jsonl"
            ),
            0,
        );
        assert_eq!(column(&site, "out.jsonl", "n"), names.split(' ').collect::<Value>());
    }
    for (path, why) in [
        ("one[data]", "only attributes"),
        ("one[1]", "only attributes"),
        ("one/@id", "is an element"),
        ("one/", "expected"),
    ] {
        site("", MARC).run(&format!("validate in.xml --well-formed-only --record {path}"), 2).says(why);
    }
}

#[test]
fn a_field_has_the_type_of_what_its_expression_gives() {
    let site = bank();
    for (path, ty, values) in [
        ("Amount", "decimal(18,2)", json!([250, 75.5])),
        ("Amount/@currency", "string", json!(["EUR", "SEK"])),
        (".//Note", "string[]", json!([["Invoice 1001", "Invoice 1002"], []])),
        ("Note[2]", "string", json!(["Invoice 1002", null])),
        ("Charge[@currency='EUR']", "decimal(18,2)[]", json!([[0.1, 0.2], []])),
        ("sum(Charge)", "decimal(38,2)", json!([0.3, 0])),
        ("Amount*0.125", "decimal(38,5)", json!([31.25, 9.4375])),
        ("max(Booked)", "date", json!(["2027-01-04", "2027-01-05"])),
        ("count(Note)", "int", json!([2, 0])),
        ("Amount>100", "boolean", json!([true, false])),
        ("../Account", "string", json!(["FI00 0000 0001", "FI00 0000 0002"])),
        ("/Report/Statement/Account", "string", json!(["FI00 0000 0001", "FI00 0000 0002"])),
        ("/Report/Statement/Balance/Kind", "string[]", json!([["opening", "closing"], []])),
        ("../Balance[Kind='closing']/Amount", "decimal(18,2)[]", json!([[1130.1], []])),
        ("/Report/Statement/Entry/@reversal", "boolean", json!([false, true])),
    ] {
        let options = format!("--typed --field f={path}");
        site.run(&format!("schema columns s.xsd --record Entry {options}"), 0).says(&format!(" {ty}\n"));
        site.run(&format!("{ENTRIES} {options} --output out.jsonl --if-exists overwrite"), 1);
        assert_eq!(column(&site, "out.jsonl", "f"), values, "{path}");
    }
}

#[test]
fn a_path_that_needs_more_than_a_record_is_refused() {
    for (path, code, why) in [
        ("sum(../Entry/Amount)", 2, "reads outside the record"),
        ("preceding-sibling::Entry", 2, "reads outside the record"),
        ("//Account", 2, "start with .//"),
        ("sum(Charg)", 2, "did you mean `Charge`"),
        ("/Report/Statement[Account]/Account", 1, "an element that holds records"),
        ("xs:int(@reference)", 1, "column.evaluation"),
    ] {
        bank().run(&format!("{ENTRIES} --field f={path}"), code).says(why);
    }
}

#[test]
fn a_condition_is_single_if_both_branches_are() {
    let site = bank();
    for (path, ty, values) in [
        ("if (@reversal = 'true') then -Amount else Amount", "decimal(38,2)", json!([250, -75.5])),
        ("if (Note) then Amount else ()", "decimal(18,2)", json!([250, null])),
        ("if (Note) then Charge else Amount", "decimal(18,2)[]", json!([[0.1, 0.2], [75.5]])),
    ] {
        for (words, code) in [
            ("schema columns s.xsd --record Entry".to_owned(), 0),
            (format!("{ENTRIES} --output out.jsonl --if-exists overwrite"), 1),
        ] {
            let ran = Ran::of(site.command(&words).args(["--typed", "--field", &format!("f={path}")]), code);
            ran.says(&if code == 0 { format!(" {ty}\n") } else { "2 passed".into() });
        }
        assert_eq!(column(&site, "out.jsonl", "f"), values, "{path}");
    }
}
