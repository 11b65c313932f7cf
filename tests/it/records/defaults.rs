//! `--fill-defaults`.

use super::{BATCH_XSD, batch, column, latin1, site, three};
use crate::engine::xsd;
use crate::support::utf16;

const FILL: &str = "validate in.xml --schema s.xsd --fill-defaults --output ok";

fn schema() -> String {
    let body = r#"<xs:element name="a"><xs:complexType>
      <xs:sequence>
        <xs:element name="b" type="xs:string" default="&lt;€&gt;" nillable="true" minOccurs="0" maxOccurs="9"/>
        <xs:element name="c" type="xs:int" fixed="7" minOccurs="0"/>
      </xs:sequence>
      <xs:attribute name="plain" default="x&quot;y"/>
      <xs:attribute name="own" form="qualified" fixed="1"/>
    </xs:complexType></xs:element>"#;
    xsd("urn:t", body)
}

#[test]
fn absent_attributes_and_empty_elements_are_filled_and_nothing_else_changes() {
    let nil = "<b xmlns:i='http://www.w3.org/2001/XMLSchema-instance' i:nil='true'/>";
    let site =
        site(&schema(), format!("<!-- c --><a  xmlns='urn:t' >\r\n<b/><b></b><b>&#65;</b>{nil}<c /></a>\n"));
    site.run(FILL, 0);
    let attributes = r#" plain="x&quot;y" xmlns:ns1="urn:t" ns1:own="1""#;
    let children = format!("<b>&lt;€&gt;</b><b>&lt;€&gt;</b><b>&#65;</b>{nil}<c >7</c>");
    assert_eq!(
        site.read("ok/in.xml"),
        format!("<!-- c --><a  xmlns='urn:t' {attributes}>\r\n{children}</a>\n")
    );
    site.run("validate ok --schema s.xsd --fill-defaults --output twice", 0);
    assert_eq!(site.read("twice/in.xml"), site.read("ok/in.xml"));
}

#[test]
fn a_filled_document_keeps_its_encoding() {
    let document =
        |content: &str| format!("<t:a xmlns:t='urn:t' plain='é' t:own='1'><t:b>{content}</t:b></t:a>");
    let cases = [
        (latin1(&document("")), latin1(&document("&lt;&#8364;&gt;"))),
        (utf16(&document("")), utf16(&document("&lt;€&gt;"))),
    ];
    for (before, after) in cases {
        let site = site(&schema(), before);
        site.run(FILL, 0);
        assert_eq!(std::fs::read(site.path("ok/in.xml")).unwrap(), after);
    }
}

#[test]
fn passed_records_are_filled_and_rejects_are_not() {
    let site = site(BATCH_XSD, batch(&three()));
    site.run(&format!("{FILL} --record Order --rejects bad.jsonl"), 1);
    assert_eq!(site.read("ok/in.xml").matches(r#" currency="EUR""#).count(), 2);
    assert!(!column(&site, "bad.jsonl", "document").contains("EUR"));
    site.run(&format!("{FILL}.jsonl --record Order"), 1);
    assert_eq!(column(&site, "ok.jsonl", "document").matches("EUR").count(), 2);
}

#[test]
fn a_cell_is_filled_in_its_place() {
    let site = site(&schema(), "");
    site.write("in.csv", "n,xml\n1,<t:a xmlns:t='urn:t' plain=''/>\n");
    site.run("validate in.csv --column xml --schema s.xsd --fill-defaults --output ok.jsonl", 0);
    assert_eq!(column(&site, "ok.jsonl", "xml"), r#"<t:a xmlns:t='urn:t' plain='' t:own="1"/>"#);
}
