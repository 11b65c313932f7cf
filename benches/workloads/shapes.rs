//! The records. Their content is random, so that a processor cannot learn a document by heart.

use std::fmt::Write;

use fastrand::Rng;

use super::Shape;

pub const SHAPES: &[Shape] = &[
    Shape { name: "payments", components: payment_schema, constraints: "", record: payment },
    Shape { name: "attributes", components: reading_schema, constraints: "", record: reading },
    Shape { name: "code-lists", components: shipment_schema, constraints: "", record: shipment },
    Shape { name: "substitution", components: feature_schema, constraints: "", record: substitutes },
    Shape { name: "xsi-type", components: feature_schema, constraints: "", record: retyped },
    Shape { name: "all-groups", components: setting_schema, constraints: "", record: settings },
    Shape { name: "keys", components: account_schema, constraints: ACCOUNT_KEYS, record: account },
    Shape {
        name: "base64",
        components: || simple_record("xs:base64Binary"),
        constraints: "",
        record: attachment,
    },
    Shape { name: "doubles", components: track_schema, constraints: "", record: track },
    Shape { name: "long-names-and-ids", components: settlement_schema, constraints: "", record: settlement },
    Shape { name: "lax-wildcard", components: extension_schema, constraints: "", record: extension },
];

macro_rules! put {
    ($out:expr, $($format:tt)+) => { _ = writeln!($out, $($format)+) };
}

fn words(rng: &mut Rng, count: usize) -> String {
    const WORDS: &[&str] =
        &["freight", "north", "invoice", "paper", "March", "supply", "depot", "rent", "steel", "fee"];
    (0..rng.usize(1..=count)).map(|_| WORDS[rng.usize(..WORDS.len())]).collect::<Vec<_>>().join(" ")
}

fn date(rng: &mut Rng) -> String {
    format!("20{}-{:02}-{:02}", rng.u8(10..30), rng.u8(1..=12), rng.u8(1..=28))
}

fn amount(rng: &mut Rng) -> String {
    let most = 10u32.pow(rng.u32(1..7));
    format!("{}.{:02}", rng.u32(..most), rng.u8(..100))
}

fn restriction(name: &str, base: &str, facets: &str) -> String {
    format!(
        r#"<xs:simpleType name="{name}"><xs:restriction base="xs:{base}">{facets}</xs:restriction></xs:simpleType>"#
    )
}

fn simple_record(ty: &str) -> String {
    format!(r#"<xs:element name="record" type="{ty}"/>"#)
}

fn complex_record(content: &str) -> String {
    format!(r#"<xs:element name="record"><xs:complexType>{content}</xs:complexType></xs:element>"#)
}

fn payment_schema() -> String {
    let types = r#"<xs:complexType name="Party"><xs:sequence>
      <xs:element name="Name" type="Text"/>
      <xs:element name="Street" type="Text" minOccurs="0" maxOccurs="7"/>
      <xs:choice><xs:element name="IBAN" type="Iban"/><xs:element name="Other" type="Text"/></xs:choice>
    </xs:sequence></xs:complexType>
    <xs:complexType name="Money"><xs:simpleContent><xs:extension base="Amount">
      <xs:attribute name="currency" type="Currency" use="required"/>
    </xs:extension></xs:simpleContent></xs:complexType>"#;
    let record = r#"<xs:sequence>
      <xs:element name="Number" type="xs:unsignedInt"/><xs:element name="Booked" type="xs:date"/>
      <xs:element name="Amount" type="Money"/><xs:element name="Direction" type="Direction"/>
      <xs:element name="Reversal" type="xs:boolean" minOccurs="0"/>
      <xs:element name="Debtor" type="Party"/><xs:element name="Creditor" type="Party" minOccurs="0"/>
      <xs:element name="Purpose" type="Text" minOccurs="0" maxOccurs="99"/>
    </xs:sequence><xs:attribute name="status" type="xs:token" default="booked"/>"#;
    [
        restriction("Text", "string", r#"<xs:minLength value="1"/><xs:maxLength value="140"/>"#),
        restriction("Iban", "string", r#"<xs:pattern value="[A-Z]{2}[0-9]{2}[a-zA-Z0-9]{1,30}"/>"#),
        restriction("Currency", "string", r#"<xs:pattern value="[A-Z]{3}"/>"#),
        restriction(
            "Amount",
            "decimal",
            r#"<xs:minInclusive value="0"/><xs:totalDigits value="18"/><xs:fractionDigits value="5"/>"#,
        ),
        restriction("Direction", "string", r#"<xs:enumeration value="CRDT"/><xs:enumeration value="DBIT"/>"#),
        types.to_owned(),
        complex_record(record),
    ]
    .concat()
}

fn payment(out: &mut String, number: usize, rng: &mut Rng) {
    put!(out, "  <record>\n    <Number>{number}</Number>\n    <Booked>{}</Booked>", date(rng));
    put!(out, "    <Amount currency=\"{}\">{}</Amount>", ["EUR", "USD", "NOK"][rng.usize(..3)], amount(rng));
    put!(out, "    <Direction>{}</Direction>", ["CRDT", "DBIT"][rng.usize(..2)]);
    if rng.u8(..10) == 0 {
        put!(out, "    <Reversal>true</Reversal>");
    }
    for party in &["Debtor", "Creditor"][..rng.usize(1..=2)] {
        put!(out, "    <{party}>\n      <Name>{}</Name>", words(rng, 3));
        (0..rng.u8(..3)).for_each(|_| put!(out, "      <Street>{}</Street>", words(rng, 3)));
        put!(out, "      <IBAN>FI{}</IBAN>\n    </{party}>", rng.u64(10u64.pow(15)..10u64.pow(16)));
    }
    (0..rng.u8(..3)).for_each(|_| put!(out, "    <Purpose>{}</Purpose>", words(rng, 8)));
    put!(out, "  </record>");
}

fn reading_schema() -> String {
    let attributes = [
        ("id", "long"),
        ("meter", "NMTOKEN"),
        ("taken", "dateTime"),
        ("value", "decimal"),
        ("latitude", "double"),
        ("longitude", "double"),
        ("quality", "unsignedByte"),
        ("estimated", "boolean"),
        ("language", "language"),
        ("remark", "string"),
    ];
    complex_record(
        &attributes.map(|(name, ty)| format!(r#"<xs:attribute name="{name}" type="xs:{ty}"/>"#)).concat(),
    )
}

fn reading(out: &mut String, number: usize, rng: &mut Rng) {
    let (taken, value, quality) = (date(rng), amount(rng), rng.u8(..));
    let (latitude, longitude) = (rng.f32() * 90.0, rng.f32() * -180.0);
    let rest =
        if rng.bool() { format!(r#" language="en-GB" remark="{}""#, words(rng, 3)) } else { String::new() };
    put!(
        out,
        r#"  <record id="{number}" meter="M-{}" taken="{taken}T10:15:00Z" value="{value}" latitude="{latitude}" longitude="{longitude}" quality="{quality}" estimated="{}"{rest}/>"#,
        rng.u16(..),
        rng.bool()
    );
}

const CODES: usize = 500;

fn shipment_schema() -> String {
    let codes: String =
        (0..CODES).map(|code| format!("<xs:enumeration value=\"L{:05}\"/>\n", code * 7)).collect();
    let stops =
        r#"<xs:sequence><xs:element name="Stop" type="Location" maxOccurs="unbounded"/></xs:sequence>"#;
    restriction("Location", "token", &codes) + &complex_record(stops)
}

fn shipment(out: &mut String, _: usize, rng: &mut Rng) {
    put!(out, "  <record>");
    (0..rng.u8(2..9)).for_each(|_| put!(out, "    <Stop>L{:05}</Stop>", rng.usize(..CODES) * 7));
    put!(out, "  </record>");
}

const FEATURES: usize = 40;

fn feature_schema() -> String {
    let mut text = r#"<xs:complexType name="Feature" abstract="true"><xs:sequence>
      <xs:element name="name" type="xs:string"/></xs:sequence></xs:complexType>
    <xs:element name="feature" type="Feature"/>"#
        .to_owned();
    for kind in 0..FEATURES {
        put!(text, r#"<xs:element name="feature{kind}" type="Feature{kind}" substitutionGroup="feature"/>"#);
        put!(
            text,
            r#"<xs:complexType name="Feature{kind}"><xs:complexContent><xs:extension base="Feature">"#
        );
        put!(text, r#"<xs:sequence><xs:element name="size{kind}" type="xs:decimal"/></xs:sequence>"#);
        put!(text, "</xs:extension></xs:complexContent></xs:complexType>");
    }
    text + &complex_record(r#"<xs:sequence><xs:element ref="feature" maxOccurs="unbounded"/></xs:sequence>"#)
}

fn features(out: &mut String, rng: &mut Rng, tags: fn(usize) -> (String, String)) {
    put!(out, "  <record>");
    for _ in 0..rng.u8(1..6) {
        let kind = rng.usize(..FEATURES);
        let (start, end) = tags(kind);
        put!(out, "    <{start}>\n      <name>{}</name>", words(rng, 2));
        put!(out, "      <size{kind}>{}</size{kind}>\n    </{end}>", amount(rng));
    }
    put!(out, "  </record>");
}

fn substitutes(out: &mut String, _: usize, rng: &mut Rng) {
    features(out, rng, |kind| (format!("feature{kind}"), format!("feature{kind}")));
}

fn retyped(out: &mut String, _: usize, rng: &mut Rng) {
    features(out, rng, |kind| (format!(r#"feature xsi:type="Feature{kind}""#), "feature".to_owned()));
}

const SETTINGS: usize = 24;

fn setting_schema() -> String {
    let setting = |n| format!(r#"<xs:element name="setting{n}" type="xs:string" minOccurs="0"/>"#);
    complex_record(&format!("<xs:all>{}</xs:all>", (0..SETTINGS).map(setting).collect::<String>()))
}

fn settings(out: &mut String, _: usize, rng: &mut Rng) {
    let mut order: Vec<_> = (0..SETTINGS).collect();
    rng.shuffle(&mut order);
    put!(out, "  <record>");
    order[..rng.usize(4..12)]
        .iter()
        .for_each(|n| put!(out, "    <setting{n}>{}</setting{n}>", words(rng, 2)));
    put!(out, "  </record>");
}

const ACCOUNT_KEYS: &str = r#"
  <xs:unique name="Account"><xs:selector xpath="b:record"/><xs:field xpath="@id"/></xs:unique>
  <xs:keyref name="Parent" refer="Account"><xs:selector xpath="b:record"/><xs:field xpath="b:Parent"/></xs:keyref>"#;

fn account_schema() -> String {
    complex_record(
        r#"<xs:sequence><xs:element name="Name" type="xs:string"/><xs:element name="Parent" type="xs:int"/>
        <xs:element name="Opened" type="xs:date"/><xs:element name="Balance" type="xs:decimal"/></xs:sequence>
        <xs:attribute name="id" type="xs:int" use="required"/>"#,
    )
}

fn account(out: &mut String, number: usize, rng: &mut Rng) {
    put!(
        out,
        "  <record id=\"{number}\">\n    <Name>{}</Name>\n    <Parent>{}</Parent>",
        words(rng, 4),
        rng.usize(..=number)
    );
    put!(out, "    <Opened>{}</Opened>\n    <Balance>{}</Balance>\n  </record>", date(rng), amount(rng));
}

fn attachment(out: &mut String, _: usize, rng: &mut Rng) {
    out.push_str("  <record>");
    for _ in 0..rng.usize(10..2_000) {
        out.extend((0..76).map(|_| rng.alphanumeric()).chain(['\n']));
    }
    put!(out, "</record>");
}

fn track_schema() -> String {
    r#"<xs:simpleType name="Doubles"><xs:list itemType="xs:double"/></xs:simpleType>"#.to_owned()
        + &simple_record("Doubles")
}

fn track(out: &mut String, _: usize, rng: &mut Rng) {
    let points: Vec<_> =
        (0..rng.usize(6..300)).map(|_| format!("{:.*}", rng.usize(1..9), rng.f64() * 1e6 - 1e5)).collect();
    put!(out, "  <record>{}</record>", points.join(" "));
}

const SETTLEMENT: [&str; 3] = [
    "SpecifiedSettlementPaymentMeansTypeCode",
    "ApplicableSettlementTaxBasisTotalAmount",
    "SpecifiedSettlementOutstandingDuePayableAmount",
];

fn settlement_schema() -> String {
    let parts = SETTLEMENT.map(|name| format!(r#"<xs:element name="{name}" type="xs:decimal"/>"#)).concat();
    complex_record(&format!(r#"<xs:sequence>{parts}</xs:sequence><xs:attribute name="id" type="xs:ID"/>"#))
}

fn settlement(out: &mut String, _: usize, rng: &mut Rng) {
    put!(out, r#"  <record id="UUID_{:032x}">"#, rng.u128(..));
    SETTLEMENT.iter().for_each(|name| put!(out, "    <{name}>{}</{name}>", amount(rng)));
    put!(out, "  </record>");
}

fn extension_schema() -> String {
    complex_record(r#"<xs:sequence><xs:any processContents="lax" maxOccurs="unbounded"/></xs:sequence>"#)
}

fn extension(out: &mut String, _: usize, rng: &mut Rng) {
    put!(out, r#"  <record xmlns:x="urn:xmlgate:bench:extension">"#);
    for _ in 0..rng.usize(5..30) {
        let name = format!("x:Property{}", rng.usize(..200));
        put!(out, "    <{name}>{}</{name}>", words(rng, 2));
    }
    put!(out, "  </record>");
}
