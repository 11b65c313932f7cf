//! Records under a schema of XSD 1.1.

use super::*;

const SCHEMA: &str =
    "<xs:schema xmlns:xs='http://www.w3.org/2001/XMLSchema'><xs:element name='Orders'><xs:complexType>
    <xs:sequence><xs:element name='Order' maxOccurs='9'><xs:complexType>
      <xs:sequence><xs:element name='Total' type='xs:int'/></xs:sequence><xs:assert test='Total gt 0'/>
    </xs:complexType></xs:element></xs:sequence>
    <xs:attribute name='count' type='xs:int'/><xs:assert test='@count = count(Order/Total)'/>
    </xs:complexType></xs:element></xs:schema>";

fn orders(count: usize) -> String {
    let orders = [1, -2, 3].map(|total| order("", &format!("<Total>{total}</Total>")));
    format!("<Orders count='{count}'>{}</Orders>", orders.concat())
}

#[test]
fn an_assertion_rejects_its_record_which_can_be_replayed_without_the_others() {
    let site = site(SCHEMA, orders(3));
    site.run(TO_TABLE, 1).says("3 read, 2 passed, 1 rejected");
    site.write("bad.jsonl", site.read("bad.jsonl").replace("<Total>-2<", "<Total>2<"));
    site.run("replay bad.jsonl --schema s.xsd --output mended.jsonl", 0).says("1 passed");
}

#[test]
fn an_assertion_around_the_records_rejects_the_file() {
    site(SCHEMA, orders(4)).run(TO_TABLE, 1).says("0 passed");
}

#[test]
fn a_job_names_the_version_as_text_or_as_a_number() {
    let site = site(SCHEMA, "<Orders count='1'><Order><Total>1</Total></Order></Orders>");
    for (version, code) in [("'1.1'", 0), ("1.1", 0), ("'auto'", 0), ("1.0", 2)] {
        site.write(
            "job.toml",
            format!("input = ['in.xml']\n[[stage]]\nschema = ['s.xsd']\nxsd-version = {version}"),
        );
        site.run("run job.toml", code).says(if code == 0 { "1 passed" } else { "read as XSD 1.0" });
    }
}

#[test]
fn invalid_content_is_not_tested_unless_other_records_would_pass() {
    let schema = "<xs:schema xmlns:xs='http://www.w3.org/2001/XMLSchema'><xs:element name='Batch'><xs:complexType>
        <xs:sequence><xs:element name='Pay' maxOccurs='9'>
          <xs:complexType><xs:sequence><xs:element name='Amt' type='xs:decimal'/></xs:sequence></xs:complexType>
          <xs:alternative test='@cheque' type='xs:error'/></xs:element>
        <xs:element name='Total' type='xs:decimal'/></xs:sequence><xs:assert test='Total = sum(Pay/Amt)'/>
        </xs:complexType></xs:element></xs:schema>";
    let batch =
        "<Batch><Pay cheque=''><Amt>0.1</Amt></Pay><Pay><Amt>0.2</Amt></Pay><Total>0.3</Total></Batch>";
    for record in ["", "--record Batch"] {
        let ran = site(schema, batch).run(&format!("validate in.xml --schema s.xsd {record}"), 1);
        ran.says("which the schema forbids");
        assert!(!ran.out.contains("xsd.assert") && !ran.err.contains("xsd.assert"), "{}{}", ran.out, ran.err);
    }
    site(SCHEMA, orders(4).replace("-2", "two")).run(TO_TABLE, 1).says("0 passed");
}
