//! Elements and attributes: each fault once, in its place, with its cause.

use xmlgate::engine::ValidatorOptions;

use super::{Gate, XSI};

fn invoice() -> Gate {
    let components = r#"
        <xs:element name="Invoice"><xs:complexType><xs:sequence>
          <xs:element name="Number" type="xs:int"/>
          <xs:element name="Date" type="xs:date"/>
          <xs:element name="Note" type="xs:string" minOccurs="0" maxOccurs="2"/>
          <xs:choice><xs:element name="Cash"/><xs:element name="Card"/></xs:choice>
          <xs:element name="Line" maxOccurs="unbounded"><xs:complexType>
            <xs:sequence><xs:element name="Price" type="xs:decimal" nillable="true"/></xs:sequence>
            <xs:attribute name="currency" type="xs:token" use="required"/>
          </xs:complexType></xs:element>
        </xs:sequence></xs:complexType></xs:element>"#;
    let namespace = r#"targetNamespace="urn:invoice:2.1" elementFormDefault="qualified""#;
    Gate::with(namespace, components, ValidatorOptions::default())
}

const NUMBER: &str = "<Number>1</Number>";
const DATE: &str = "<Date>2027-01-02</Date>";
const CASH: &str = "<Cash/>";
const LINE: &str = "<Line currency='EUR'><Price>1</Price></Line>";

/// An invoice with a child on each line from the second on.
fn with(children: &[&str]) -> String {
    format!("<Invoice xmlns='urn:invoice:2.1' {XSI}>\n{}\n</Invoice>", children.join("\n"))
}

#[test]
fn a_missing_element_is_blamed_and_its_siblings_are_still_checked() {
    let document = with(&[NUMBER, CASH, LINE, LINE, "<Line currency='EUR'><Price>1,5</Price></Line>"]);
    assert_eq!(
        invoice().faults(&document),
        ["xsd.missing-element 3 /Invoice/Date", "xsd.datatype 6 /Invoice/Line[3]/Price"]
    );
    assert_eq!(invoice().faults(&with(&[NUMBER, DATE, CASH])), ["xsd.missing-element 1 /Invoice/Line"]);
    assert_eq!(
        invoice().says(&with(&[NUMBER, DATE, LINE])),
        "Invoice lacks a required element before Line: expected Cash or Card"
    );
}

#[test]
fn one_misplaced_element_is_one_fault() {
    let note = "<Note/>";
    for (children, fault, cause) in [
        (&[DATE, NUMBER, CASH, LINE][..], "2 /Invoice/Number", "out of order"),
        (&[DATE, CASH, LINE, NUMBER], "2 /Invoice/Number", "on line 5, but belongs here, before Date"),
        (&[LINE, NUMBER, DATE, CASH], "2 /Invoice/Line", "out of order"),
        (&[NUMBER, NUMBER, DATE, CASH, LINE], "3 /Invoice/Number[2]", "only once"),
        (&[NUMBER, DATE, note, note, note, CASH, LINE], "6 /Invoice/Note[3]", "at most 2 times"),
        (&[NUMBER, DATE, CASH, note, LINE], "5 /Invoice/Note", "cannot come after Cash"),
        (&[NUMBER, DATE, CASH, "<Card/>", LINE], "5 /Invoice/Card", "together with Cash"),
        (&[NUMBER, "<Extra><x/></Extra>", DATE, CASH, LINE], "3 /Invoice/Extra", "expected Date"),
        (&[NUMBER, "<When>x</When>", CASH, LINE], "3 /Invoice/When", "expected Date"),
        (&["<number>1</number>", DATE, CASH, LINE], "2 /Invoice/number", "did you mean Number?"),
    ] {
        let document = with(children);
        assert_eq!(invoice().faults(&document), [format!("xsd.unexpected-element {fault}")]);
        assert!(invoice().says(&document).contains(cause), "{}", invoice().says(&document));
    }
}

#[test]
fn children_in_a_row_with_one_cause_are_one_fault() {
    let (price, note) = ("<Price>1</Price>", "<Note/>");
    for (children, text) in [
        (&[NUMBER, DATE, CASH, price][..], "have the element Price directly; expected Line around it"),
        (&[NUMBER, DATE, CASH, price, price, price, LINE], "the 3 elements from Price to Price directly"),
        (&[NUMBER, DATE, CASH, LINE, note, note], "the elements Note and Note cannot come after Line"),
    ] {
        let said = invoice().says(&with(children));
        assert!(said.contains(text), "{said}");
    }
    assert_eq!(invoice().faults(&with(&[NUMBER, DATE, CASH, LINE, price, LINE, price])).len(), 2);
}

#[test]
fn an_element_that_comes_too_early_is_not_missed_later() {
    let optional =
        ["a", "b", "c"].map(|name| format!(r#"<xs:element name="{name}" minOccurs="0"/>"#)).concat();
    let gate = Gate::of_root(&format!(r#"<xs:sequence>{optional}<xs:element name="z"/></xs:sequence>"#));
    for document in ["<r><z/><a/><b/></r>", "<r><z/><a/><b/><c/></r>"] {
        assert!(gate.says(document).contains("cannot come after z"));
    }
}

#[test]
fn a_name_of_the_wrong_kind_is_explained() {
    let says = |line: &str| invoice().says(&with(&[NUMBER, DATE, CASH, line]));
    let price = |attribute| says(&LINE.replace("<Price", &format!("<Price {attribute}")));
    assert!(says(&LINE.replace("<Price", "<currency/><Price")).ends_with("as the attribute currency"));
    assert!(says(&LINE.replace("<Line", "<Line Price='1'")).ends_with("as the child element Price"));
    assert!(price("nil='false'").contains("XMLSchema-instance"));
    assert!(price("xmlns:i='https://www.w3.org/2001/XMLSchema-instance' i:type='a'").contains("correct the"));
    assert!(price("xsi:schemalocation='a b'").ends_with("did you mean xsi:schemaLocation?"));
    assert!(says(&LINE.replace('1', "")).ends_with("with xsi:nil=\"true\""));
}

#[test]
fn stray_text_is_shown_where_it_stands() {
    for (text, first, column) in
        [("  >", ">", 3), ("\u{a0}", "\\u{a0}", 1), (" &amp;", "&", 2), ("<![CDATA[ a]]>", "a", 11)]
    {
        let message = invoice().judge(&with(&[NUMBER, DATE, text, CASH, LINE])).messages.remove(0);
        assert!(message.text.contains(&format!("starts with '{first}'")), "{message}");
        assert_eq!(message.position.map(|at| (at.line, at.column)), Some((4, column)));
    }
}

#[test]
fn a_fault_early_in_a_long_list_is_told_once() {
    let children = [&[NUMBER, CASH][..], &[LINE; 500], &[DATE]].concat();
    assert_eq!(
        invoice().faults(&with(&children)),
        ["xsd.missing-element 3 /Invoice/Date", "xsd.unexpected-element 504 /Invoice/Date"]
    );
}

#[test]
fn a_wrong_namespace_is_named_once() {
    let good = with(&[NUMBER, DATE, CASH, LINE]);
    invoice().accepts(&good);
    assert!(invoice().says(&good.replace("2.1", "2.0")).contains("another version"));
    assert!(invoice().says(&good.replace("xmlns=", "a=")).contains("is in no namespace"));
    assert_eq!(invoice().faults(&good.replace("<Line", "<Line xmlns=''")), ["xsd.namespace 5 /Invoice/Line"]);
    assert!(invoice().says(&good.replace("Invoice", "Invoce")).ends_with("expected Invoice"));
}

#[test]
fn attributes_are_blamed_by_name() {
    let line =
        |attributes: &str| with(&[NUMBER, DATE, CASH, &format!("<Line{attributes}><Price>1</Price></Line>")]);
    assert_eq!(invoice().faults(&line("")), ["xsd.missing-attribute 5 /Invoice/Line/@currency"]);
    assert_eq!(
        invoice().faults(&line(" currency='a'\nid='1'")),
        ["xsd.unexpected-attribute 6 /Invoice/Line/@id"]
    );
    assert!(invoice().says(&line(" Currency='a'")).ends_with("did you mean currency?"));
}

#[test]
fn content_of_the_wrong_kind_is_told_once() {
    let line = |content: &str| with(&[NUMBER, DATE, CASH, &format!("<Line currency=''>{content}</Line>")]);
    invoice().accepts(&line("<Price xsi:nil='true'/>"));
    assert_eq!(invoice().faults(&line("a<Price>1</Price>b")), ["xsd.content 5 /Invoice/Line"]);
    assert_eq!(invoice().faults(&line("<Price><a/><b/></Price>")), ["xsd.content 5 /Invoice/Line/Price/a"]);
    assert_eq!(
        invoice().faults(&line("<Price xsi:nil='1'> </Price>")),
        ["xsd.content 5 /Invoice/Line/Price"]
    );
    let not_nillable = with(&["<Number xsi:nil='true'/>", DATE, CASH, LINE]);
    assert_eq!(invoice().faults(&not_nillable), ["xsd.nil 2 /Invoice/Number/@xsi:nil"]);
}

#[test]
fn a_message_names_its_rule_and_its_place_in_the_schema() {
    let message = invoice().judge(&with(&["<Number>x</Number>", DATE, CASH, LINE])).messages.remove(0);
    assert!(message.schema.unwrap().ends_with("test.xsd:4"));
    assert!(message.rule.unwrap().starts_with("cvc-datatype-valid"));
    assert_eq!((message.found.as_deref(), message.expected.is_some()), (Some("x"), true));
}

#[test]
fn faults_before_a_fatal_one_are_kept() {
    let document = with(&[NUMBER, CASH, LINE, "<Line currency=''><Price>&</Price></Line>"]);
    assert_eq!(
        invoice().faults(&document),
        ["xsd.missing-element 3 /Invoice/Date", "xml.ampersand 5 /Invoice/Line[2]/Price"]
    );
}

#[test]
fn types_and_elements_stand_in_for_abstract_ones() {
    let gate = Gate::new(
        r#"<xs:complexType name="Party" abstract="true"/>
        <xs:complexType name="Firm"><xs:complexContent><xs:extension base="Party">
          <xs:attribute name="vat" use="required"/></xs:extension></xs:complexContent></xs:complexType>
        <xs:element name="party" type="Party"/>
        <xs:element name="anyone" type="Party" abstract="true"/>
        <xs:element name="firm" type="Firm" substitutionGroup="anyone"/>
        <xs:element name="r"><xs:complexType><xs:choice maxOccurs="unbounded">
          <xs:element ref="party"/><xs:element ref="anyone"/></xs:choice></xs:complexType></xs:element>"#,
    );
    let root = |content: &str| format!("<r {XSI}>{content}</r>");
    gate.accepts(&root("<party xsi:type=' Firm ' vat=''/><firm vat=''/>"));
    assert!(gate.says(&root("<party vat=''/>")).ends_with("expected xsi:type naming Firm"));
    assert!(gate.says(&root("<anyone/>")).ends_with("expected firm"));
    assert!(gate.says(&root("<party xsi:type='firm' vat=''/>")).ends_with("expected Firm"));
    assert_eq!(gate.faults(&root("<party xsi:type='Firm'/>")), ["xsd.missing-attribute 1 /r/party/@vat"]);
}

#[test]
fn wildcards_check_as_much_as_they_say() {
    for (process, undeclared, declared) in [("skip", 0, 0), ("lax", 0, 1), ("strict", 1, 1)] {
        let gate = Gate::new(&format!(
            r#"<xs:element name="n" type="xs:int"/><xs:attribute name="n" type="xs:int"/>
            <xs:element name="r"><xs:complexType><xs:sequence><xs:any processContents="{process}" minOccurs="0"/>
            </xs:sequence><xs:anyAttribute processContents="{process}"/></xs:complexType></xs:element>"#
        ));
        let count = |document| gate.faults(document).len();
        assert_eq!([count("<r><x/></r>"), count("<r x=''/>")], [undeclared; 2], "{process}");
        assert_eq!(
            [count("<r><n>x</n></r>"), count("<r n='x'/>"), count("<r><x><n/></x></r>")],
            [declared; 3]
        );
    }
}

#[test]
fn fixed_values_are_compared_by_value_and_defaults_fill_empty_elements() {
    let gate = Gate::of_root(
        r#"<xs:choice><xs:element name="f" type="xs:decimal" fixed="1.50"/>
        <xs:element name="d" type="xs:int" default="7"/><xs:element name="m" fixed="a b"/></xs:choice>"#,
    );
    for good in ["<f> 01.5 </f>", "<f/>", "<d></d>", "<m>a<!-- --> b</m>", "<m/>"] {
        gate.accepts(&format!("<r>{good}</r>"));
    }
    for bad in ["<f>1.51</f>", "<d> </d>", "<m>a  b</m>", "<m>a b<x/></m>"] {
        assert_eq!(gate.faults(&format!("<r>{bad}</r>")).len(), 1, "{bad}");
    }
}

#[test]
fn messages_past_the_most_are_counted() {
    let gate = Gate::of_root(
        r#"<xs:sequence><xs:element name="v" type="xs:int" maxOccurs="unbounded"/></xs:sequence>"#,
    );
    let outcome = gate.judge(&format!("<r>{}</r>", "<v>x</v>".repeat(250)));
    assert_eq!((outcome.messages.len(), outcome.omitted), (100, 150));
}

#[test]
fn past_the_most_a_wrong_order_counts_once_and_the_siblings_are_still_checked() {
    let pair = r#"<xs:sequence><xs:element name="a" type="xs:int"/><xs:element name="b" type="xs:int"/></xs:sequence>"#;
    let gate = Gate::of_root(&format!(
        r#"<xs:sequence><xs:element name="i" maxOccurs="unbounded"><xs:complexType>{pair}</xs:complexType></xs:element></xs:sequence>"#
    ));
    let swapped = "<i><b>1</b><a>1</a></i>".repeat(150);
    let outcome = gate.judge(&format!("<r>{swapped}<i><b>1</b><a>x</a><c/></i><i><a>1</a><b>1</b></i></r>"));
    assert_eq!((outcome.messages.len(), outcome.omitted), (100, 50 + 3));
    gate.accepts("<r><i><a>1</a><b>1</b></i></r>");
    assert_eq!(gate.faults("<r><i><b>1</b><a>1</a></i></r>").len(), 1);
}
