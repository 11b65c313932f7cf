//! `xmlgate schema check`.

use super::*;

fn schema(body: &str) -> String {
    format!("<xs:schema xmlns:xs='http://www.w3.org/2001/XMLSchema'>\n{body}</xs:schema>")
}

#[test]
fn a_schema_that_loads_is_exit_0_with_or_without_warnings() {
    let site = Site::new("");
    assert_eq!(site.run("schema check qty.xsd", 0).says("loads: 1 file, 0 warnings").out, "");
    site.write("s.xsd", schema("<xs:include schemaLocation='gone.xsd'/>"));
    site.run("schema check s.xsd qty.xsd", 0).says("warning: s.xsd:2").says("2 files, 1 warning.");
}

#[test]
fn every_fault_is_told_with_its_line_as_text_or_json() {
    let site = Site::new("");
    site.write("s.xsd", schema("<xs:element name='a' type='one'/>\n<xs:element name='b' type='two'/>"));
    site.run("schema check s.xsd", 2).says("error: s.xsd:2").says("error: s.xsd:3").says("2 errors");
    let problems = json_lines(&site.run("schema check s.xsd --format json", 2).out);
    assert_eq!(column(&problems, "id"), ["schema.undefined"; 2]);
    assert_eq!(column(&problems, "line"), ["2", "3"]);
    site.run("schema check gone.xsd", 2).says("gone.xsd");
    site.run("schema check", 2).says("FILE");
}

#[test]
fn a_shadowed_definition_is_checked_against_its_own_file() {
    let site = Site::new("");
    let version = |base: &str, most: &str| {
        schema(&format!(
            "<xs:simpleType name='t'><xs:restriction base='{base}'/></xs:simpleType>
             <xs:element name='a' type='t' default='{most}'/>"
        ))
    };
    site.write("v1.xsd", version("xs:int", "1"));
    site.write("v2.xsd", version("xs:date", "2027-01-01"));
    site.write("v3.xsd", version("xs:strng", "x"));
    site.run("schema check v1.xsd v2.xsd", 0).says("2 warnings");
    site.run("schema check v1.xsd v3.xsd", 2).says("error: v3.xsd:2").says("did you mean 'string'");
}

#[test]
fn each_checks_files_and_folders_one_schema_at_a_time() {
    let site = Site::new("");
    let base = "<xs:simpleType name='t'><xs:restriction base='xs:int'/></xs:simpleType>";
    site.write("all/v1.xsd", schema(&format!("<xs:include schemaLocation='parts/a.xsd'/>{base}")));
    site.write("all/parts/a.xsd", schema("<xs:element name='a' type='t'/>"));
    site.write("all/v2.XSD", schema(base));
    site.write("all/x.xsd", schema("<xs:include schemaLocation='y.xsd'/>"));
    site.write("all/y.xsd", schema("<xs:include schemaLocation='x.xsd'/>"));
    site.run("schema check --each --level strict all qty.xsd", 0).says("4 schemas: 4 loaded, 0 did not");
    site.write("all/v3.xsd", schema("<xs:element name='b' type='t'/>"));
    site.run("schema check --each all gone.xsd", 2)
        .says("all/v3.xsd does not load")
        .says("3 loaded, 2 did not");
    site.run("schema check all", 2).says("--each");
    site.write("none/a.txt", "");
    site.run("schema check --each none", 2).says("no .xsd or .sch file");
}

#[test]
fn strict_refuses_what_default_loads() {
    let site = Site::new("");
    let model = "<xs:sequence><xs:element name='a' minOccurs='0'/><xs:element name='a'/></xs:sequence>";
    site.write("s.xsd", schema(&format!("<xs:complexType name='t'>{model}</xs:complexType>")));
    site.run("schema check s.xsd", 0);
    site.run("schema check --level strict s.xsd", 2).says("schema.ambiguous");
}

#[test]
fn a_catalog_supplies_what_a_schema_names_by_url() {
    let site = Site::new("");
    let url = "http://schemas.example/qty.xsd";
    let user = "<xs:group name='g'><xs:sequence><xs:element ref='qty'/></xs:sequence></xs:group>";
    site.write("s.xsd", schema(&format!("<xs:include schemaLocation='{url}'/>{user}")));
    let namespace = "urn:oasis:names:tc:entity:xmlns:xml:catalog";
    site.write("c.xml", format!("<catalog xmlns='{namespace}'><uri name='{url}' uri='qty.xsd'/></catalog>"));
    site.run("schema check s.xsd", 2).says("--catalog");
    site.run("schema check --catalog c.xml s.xsd", 0).says("2 files");
}
