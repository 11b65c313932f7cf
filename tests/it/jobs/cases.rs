//! `[[stage.case]]`.

use serde_json::{Value, json};

use crate::support::Site;

/// A schema for a root `name` in the namespace `urn:NAME`, with a `kind` and then lines of at most `most`.
fn schema(name: &str, most: u32) -> String {
    format!(
        r#"<xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema" targetNamespace="urn:{name}" elementFormDefault="qualified">
  <xs:element name="{name}"><xs:complexType><xs:sequence>
    <xs:element name="kind" type="xs:string" minOccurs="0" maxOccurs="2"/>
    <xs:element name="line" maxOccurs="unbounded"><xs:simpleType>
      <xs:restriction base="xs:int"><xs:maxInclusive value="{most}"/></xs:restriction>
    </xs:simpleType></xs:element>
  </xs:sequence><xs:attribute name="id"/><xs:attribute name="number"/></xs:complexType></xs:element>
</xs:schema>"#
    )
}

const CASES: &str = r#"
[[stage.case]]
name = "small"
when = "contains(/bill/kind, 'small')"
schema = "small.xsd"

[[stage.case]]
name = "bill"
when = "/bill"

[[stage.case]]
when = "namespace-uri(/*) = 'urn:note'"
schema = "note.xsd"
field = { number = "/note/@number", id = "/note/@number" }
"#;

fn site(output: &str, stage: &str, cases: &str) -> Site {
    let site = Site::new("");
    [("small", "bill", 9), ("bill", "bill", 99), ("note", "note", 9)]
        .iter()
        .for_each(|(file, root, most)| site.write(&format!("{file}.xsd"), schema(root, *most)));
    let keys = "schema = 'bill.xsd'\nfield = { id = '/bill/@id' }\nrejects = 'r.jsonl'";
    site.write("job.toml", format!("input = 'in'\noutput = '{output}'\n[[stage]]\n{keys}\n{stage}\n{cases}"));
    site.write(
        "in/a.xml",
        "<bill xmlns='urn:bill' id='A'><kind>a small one</kind><line>1</line><line>50</line></bill>",
    );
    site.write("in/b.xml", "<b:bill xmlns:b='urn:bill' id='B'><b:line>50</b:line></b:bill>");
    site.write("in/c.xml", "<note xmlns='urn:note' number='C'><line>2</line></note>");
    site
}

fn cells(site: &Site, table: &str, columns: &str) -> Value {
    site.lines(table)
        .iter()
        .map(|row| columns.split(' ').map(|name| row[name].clone()).collect::<Value>())
        .collect()
}

#[test]
fn the_first_case_that_applies_judges_the_document_and_is_named_in_its_row() {
    let site = site("o.jsonl", "", CASES);
    site.write("in/d.xml", "<letter xmlns='urn:post'/>");
    site.write("in/e.xml", "<bill><line></bill>");
    site.write("in/f.xml", "<bill xmlns='urn:bill'><kind/><kind>small</kind><line>50</line></bill>");
    let ran = site.run("run job.toml", 0);
    ran.says("its root is letter in the namespace urn:post, and it is none of small, bill, case-3");
    ran.says("cannot be told whether the case `small` applies");
    assert_eq!(cells(&site, "o.jsonl", "case id number"), json!([["bill", "B", null], ["case-3", "C", "C"]]));
    let rejects = json!([
        ["small", "xsd.range"],
        [null, "schema.no-case"],
        [null, "xml.end-tag"],
        [null, "schema.no-case"]
    ]);
    assert_eq!(cells(&site, "r.jsonl", "case error_codes"), rejects);

    site.write("r.jsonl", site.read("r.jsonl").replace("a small one", "a large one"));
    site.run("replay r.jsonl --schema bill.xsd --output m.jsonl", 2).says("--job");
    site.run("replay r.jsonl --job job.toml", 1);
    assert_eq!(cells(&site, "o.jsonl", "case id")[2], json!(["bill", "A"]));
}

#[test]
fn records_are_judged_by_the_case_of_their_file_in_a_replay_too() {
    let site = site("o.jsonl", "record = 'line'\ncase-column = 'sort'", CASES);
    site.run("run job.toml", 0);
    assert_eq!(
        cells(&site, "o.jsonl", "sort id record"),
        json!([["small", "A", 1], ["bill", "B", 1], ["case-3", "C", 1]])
    );
    site.write("r.jsonl", site.read("r.jsonl").replacen(r#""sort":"small""#, r#""sort":"bill""#, 1));
    site.run("replay r.jsonl --job job.toml", 1).says("xsd.range");
    site.write("r.jsonl", site.read("r.jsonl").replace(">50<", ">5<"));
    site.run("replay r.jsonl --job job.toml", 0);
    assert_eq!(cells(&site, "o.jsonl", "sort id record")[3], json!(["small", "A", 2]));

    let site = self::site("o", "record = 'line'", CASES);
    site.write("in/g.xml", "<note xmlns='urn:note'><line>50</line></note>");
    site.run("run job.toml", 0).says("record.rest-invalid");
    assert!(site.read("o/a.xml").contains("<line>1</line></bill>") && !site.path("o/g.xml").exists());
}

#[test]
fn an_export_takes_the_schemas_of_all_cases_along() {
    let site = site("o.jsonl", "", CASES);
    site.run("run --export copy job.toml", 0);
    ["small", "bill", "note"]
        .iter()
        .for_each(|it| std::fs::remove_file(site.path(&format!("{it}.xsd"))).unwrap());
    std::fs::rename(site.path("in"), site.path("copy/in")).unwrap();
    site.run("run copy/job.toml", 0).says("3 read, 2 passed, 1 rejected");
}

#[test]
fn a_fault_in_a_case_is_found_before_any_row() {
    for (cases, said) in [
        ("[[stage.case]]\nwhen = '/bill['", "in the case `case-1`: `when` is no valid XPath"),
        ("[[stage.case]]\nname = 'x'\nschema = 'gone.xsd'", "in the case `x`"),
        ("[[stage.case]]\n[[stage.case]]", "must be the last"),
        ("[[stage.case]]\nname = 'x'\nwhen = '1'\n[[stage.case]]\nname = 'x'", "two cases are named"),
        ("[[stage.case]]\nmax-rejects = 1", "holds for the whole stage"),
        ("[[stage.case]]\nwen = '/bill'", "did you mean `when`"),
        ("[[stage.case]]\nfield = { case = '@id' }", "case-column"),
        ("[stage.case]\nwhen = '/bill'", "[[stage.case]]"),
    ] {
        site("o.jsonl", "", cases).run("run --check job.toml", 2).says(said);
    }
}
