//! The kinds of fault that users have reported of other validators. Hints have their own tests.

use xmlgate::engine::Verdict::*;
use xmlgate::message::Message;

use super::*;

struct Case(Site, Validator);

impl Case {
    /// The first file is the schema.
    fn of_files(files: &[(&str, &str)]) -> Case {
        let site = Site::new();
        files.iter().for_each(|(name, content)| _ = site.write(name, content));
        let validator = site.validator(&format!("schema = '{}'", files[0].0));
        Case(site, validator)
    }

    fn new(body: &str) -> Case {
        Case::of_files(&[("s.xsd", &xsd("", body))])
    }

    /// The element `v`, restricting a built-in type.
    fn value(base: &str, facets: &str) -> Case {
        let restriction = format!("<xs:restriction base='xs:{base}'>{facets}</xs:restriction>");
        Case::new(&format!("<xs:element name='v'><xs:simpleType>{restriction}</xs:simpleType></xs:element>"))
    }

    /// The element `r` with this content model, and then these constraints.
    fn root(model: &str, constraints: &str) -> Case {
        Case::new(&format!(
            "<xs:element name='r'><xs:complexType>{model}</xs:complexType>{constraints}</xs:element>"
        ))
    }

    /// Asserts the verdict and the line of each message.
    #[track_caller]
    fn gives(&self, document: impl AsRef<[u8]>, verdict: Verdict, lines: &[u64]) -> Vec<Message> {
        let outcome = self.0.judge(&self.1, document);
        let found: Vec<_> = outcome.messages.iter().map(|message| message.position.unwrap().line).collect();
        assert_eq!((outcome.verdict, &found[..]), (verdict, lines), "{outcome:#?}");
        outcome.messages
    }

    #[track_caller]
    fn values(&self, valid: &[&str], invalid: &[&str]) {
        valid.iter().for_each(|value| _ = self.gives(format!("<v>{value}</v>"), Valid, &[]));
        invalid.iter().for_each(|value| _ = self.gives(format!("<v>{value}</v>"), Invalid, &[1]));
    }
}

#[test]
fn padding_is_collapsed_for_every_type_but_strings() {
    for (base, value) in [
        ("date", "2026-02-03"),
        ("dateTime", "2026-02-03T04:05:06Z"),
        ("time", "04:05:06"),
        ("gYearMonth", "2026-02"),
        ("duration", "P1D"),
        ("decimal", "1.5"),
        ("boolean", "true"),
    ] {
        let padded = [format!(" {value} "), format!("\n\t{value}\r\n"), format!("&#32;{value}<![CDATA[ ]]>")];
        Case::value(base, "").values(&padded.each_ref().map(String::as_str), &[&format!("&#xa0;{value}")]);
    }
    Case::value("string", "<xs:length value='1'/>").values(&["a"], &[" a"]);
}

#[test]
fn numbers_have_no_grouping() {
    for base in ["decimal", "integer", "int", "double"] {
        Case::value(base, "").values(&["1000"], &["1 000", "1,000", "1'000", "1&#x202f;000", "- 1", "1_000"]);
    }
}

#[test]
fn decimals_are_exact_at_any_length() {
    let long = "1234567890".repeat(30);
    Case::value("decimal", "").values(&[&long, &format!("-0.{long}"), &format!("{long}.{long}")], &[]);
    let bound = format!("<xs:maxInclusive value='{long}.5'/>");
    Case::value("decimal", &bound)
        .values(&[&format!("000{long}.50")], &[&format!("{long}.5{}1", "0".repeat(99))]);
    Case::value("integer", "<xs:totalDigits value='300'/>").values(&[&long], &[&format!("{long}0")]);
}

#[test]
fn pattern_anchors_are_ordinary_characters() {
    let pattern = |pattern: &str| Case::value("string", &format!("<xs:pattern value='{pattern}'/>"));
    pattern("^[A-Z]{3}$").values(&["^EUR$"], &["EUR"]);
    pattern("\\d+$").values(&["5$"], &["5"]);
    pattern("a|b").values(&["a", "b"], &["ab", "xa", "a&#10;"]);
}

#[test]
fn classes_can_be_subtracted() {
    let pattern = |pattern: &str| Case::value("string", &format!("<xs:pattern value='{pattern}'/>"));
    pattern(r"[\p{IsBasicLatin}\p{IsLatin-1Supplement}-[\p{Cc}]]+")
        .values(&["Mühle Nord"], &["a&#9;b", "&#x85;", "Ж"]);
    pattern("[a-z-[aeiou-[e]]]+").values(&["xyz", "be"], &["ba"]);
    pattern("[^0-9-[a]]").values(&["b"], &["a", "1"]);
}

#[test]
fn an_abstract_type_needs_a_concrete_xsi_type() {
    let case = Case::new(
        "<xs:element name='r' type='Base'/><xs:complexType name='Base' abstract='true'/>
         <xs:complexType name='Middle' abstract='1'><xs:complexContent><xs:extension base='Base'/></xs:complexContent></xs:complexType>
         <xs:complexType name='Card'><xs:complexContent><xs:extension base='Middle'/></xs:complexContent></xs:complexType>",
    );
    case.gives(format!("<r {XSI} xsi:type='Card'/>"), Valid, &[]);
    for attribute in ["", "xsi:type='Base'", "xsi:type='Middle'", "xsi:type='Unknown'"] {
        case.gives(format!("\n<r {XSI} {attribute}/>"), Invalid, &[2]);
    }
}

#[test]
fn only_a_nillable_element_may_carry_xsi_nil() {
    let case = Case::new(
        "<xs:element name='v' type='xs:string'/><xs:element name='n' type='xs:string' nillable='true'/>",
    );
    for nil in ["false", "0", "true", "1"] {
        case.gives(format!("<v {XSI} xsi:nil='{nil}'/>"), Invalid, &[1]);
        case.gives(format!("<n {XSI} xsi:nil='{nil}'/>"), Valid, &[]);
    }
}

#[test]
fn siblings_are_checked_after_a_stray_missing_or_repeated_element() {
    let case = Case::root(
        "<xs:sequence><xs:element name='id'/><xs:element name='issued' type='xs:date'/><xs:element name='total' type='xs:decimal'/></xs:sequence>",
        "",
    );
    let rest = "<issued>2026-02-30</issued>\n<total>9,50</total></r>";
    case.gives(format!("<r><id/>\n<memo>rush</memo>\n{rest}"), Invalid, &[2, 3, 4]);
    case.gives(format!("<r><id/>\n<id/>\n{rest}"), Invalid, &[2, 3, 4]);
    case.gives(format!("<r>{rest}"), Invalid, &[1, 1, 2]);
}

#[test]
fn occurrence_bounds_may_be_huge_and_are_exact() {
    for max in ["20000", "4294967296", "99999999999999999999999"] {
        let inner = "<xs:element name='a'/><xs:element name='b' minOccurs='0'/>";
        Case::root(&format!("<xs:sequence maxOccurs='{max}'>{inner}</xs:sequence>"), "").gives(
            "<r><a/><b/><a/></r>",
            Valid,
            &[],
        );
    }
    let case =
        Case::root("<xs:sequence><xs:element name='a' minOccurs='5000' maxOccurs='5001'/></xs:sequence>", "");
    for (count, verdict, lines) in
        [(4999, Invalid, &[1][..]), (5000, Valid, &[]), (5001, Valid, &[]), (5002, Invalid, &[1])]
    {
        case.gives(format!("<r>{}</r>", "<a/>".repeat(count)), verdict, lines);
    }
}

#[test]
fn each_dangling_reference_is_blamed_on_its_own_line() {
    let choice = |key: &str, reference: &str| {
        let holder = |name, builtin| {
            format!(
                "<xs:element name='{name}'><xs:complexType><xs:attribute name='a' type='xs:{builtin}'/></xs:complexType></xs:element>"
            )
        };
        format!("<xs:choice maxOccurs='unbounded'>{}{}</xs:choice>", holder("k", key), holder("f", reference))
    };
    let document = |values: [&str; 4]| {
        format!(
            "<r>\n<f a='{}'/>\n<f a='{}'/>\n<k a='{}'/>\n<f a='{}'/>\n</r>",
            values[0], values[1], values[2], values[3]
        )
    };
    let keys = "<xs:key name='K'><xs:selector xpath='k'/><xs:field xpath='@a'/></xs:key>
        <xs:keyref name='F' refer='K'><xs:selector xpath='f'/><xs:field xpath='@a'/></xs:keyref>";
    Case::root(&choice("int", "int"), keys).gives(document(["007", "81", "7", "92"]), Invalid, &[3, 5]);
    Case::root(&choice("string", "string"), keys).gives(document(["007", "7", "7", "7"]), Invalid, &[2]);
    Case::root(&choice("ID", "IDREF"), "").gives(document(["a", "b", "a", "c"]), Invalid, &[3, 5]);
    let lists = Case::root(&choice("ID", "IDREFS"), "");
    lists.gives(document(["a a", "a b", "a", " a "]), Invalid, &[3]);
    lists.gives(document(["a a", "a", "a", "a"]), Valid, &[]);
}

#[test]
fn lines_stay_right_past_sixteen_bits_with_any_line_end() {
    let case = Case::new("<xs:element name='r'/><xs:element name='v' type='xs:int'/>");
    for end in ["\n", "\r\n", "\r"] {
        let gap = end.repeat(70_000);
        case.gives(format!("<r>{gap}<v>x</v></r>"), Invalid, &[70_001]);
        case.gives(format!("<r><!--{gap}--><v>1</w></r>"), Malformed, &[70_001]);
    }
}

#[test]
fn internal_entities_are_expanded_before_validation() {
    let case = Case::root(
        "<xs:sequence><xs:element name='v' type='xs:int'/></xs:sequence><xs:attribute name='a' type='xs:int'/>",
        "",
    );
    let doctype =
        "<!DOCTYPE r [<!ENTITY one '1'><!ENTITY ten '&one;0'><!ENTITY whole '<v>&ten;</v>'><!ENTITY x 'x'>]>";
    for body in ["<r><v>&one;</v></r>", "<r a='&ten;'><v>2&ten;</v></r>", "<r>&whole;</r>"] {
        case.gives(format!("{doctype}{body}"), Valid, &[]);
    }
    case.gives(format!("{doctype}\n<r><v>&x;</v></r>"), Invalid, &[2]);
}

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(bytes).collect()
}

fn declared(encoding: &str, value: &[u8]) -> Vec<u8> {
    [format!("<?xml version='1.0' encoding='{encoding}'?>\n<v>").as_bytes(), value, b"</v>"].concat()
}

#[test]
fn a_byte_order_mark_or_a_declaration_gives_the_encoding() {
    let case = Case::value("string", "<xs:enumeration value='€'/>");
    case.gives("\u{feff}<v>€</v>", Valid, &[]);
    case.gives("\u{feff}<?xml version='1.0' encoding='utf-8'?><v>€</v>", Valid, &[]);
    case.gives(utf16("<v>€</v>", u16::to_le_bytes), Valid, &[]);
    case.gives(utf16("<?xml version='1.0' encoding='UTF-16'?><v>€</v>", u16::to_be_bytes), Valid, &[]);
    for (encoding, euro) in
        [("windows-1252", 0x80), ("Windows-1252", 0x80), ("ISO-8859-15", 0xa4), ("windows-1251", 0x88)]
    {
        case.gives(declared(encoding, &[euro]), Valid, &[]);
    }
    case.gives(declared("ISO-8859-1", &[0x80]), Invalid, &[2]);
    let schema = utf16(&value_xsd("", "int"), u16::to_le_bytes);
    assert!(case.0.write("wide.xsd", schema).validator("schema = 'wide.xsd'").is_valid("<v>1</v>"));
}

#[test]
fn bytes_in_another_encoding_than_the_one_in_force_are_malformed() {
    let case = Case::value("string", "");
    case.gives(b"<v>\n\nM\xfchle</v>", Malformed, &[3]);
    case.gives(declared("UTF-8", b"caf\xe9"), Malformed, &[2]);
    case.gives(declared("US-ASCII", "é".as_bytes()), Malformed, &[2]);
    for label in ["UTF-16", "utf-16", "UTF-16LE"] {
        case.gives(declared(label, b"a"), Malformed, &[1]);
    }
    case.gives(utf16("<?xml version='1.0' encoding='UTF-8'?><v/>", u16::to_le_bytes), Malformed, &[1]);
}

#[test]
fn a_root_in_another_namespace_is_invalid_and_told_the_right_one() {
    let case = Case::of_files(&[("s.xsd", &value_xsd("urn:t:pain.001.001.03", "int"))]);
    for namespace in ["urn:t:pain.001.001.09", "urn:t:pain.001.001.03/", "URN:T:PAIN.001.001.03", ""] {
        let messages = case.gives(format!("\n<v xmlns='{namespace}'>1</v>"), Invalid, &[2]);
        assert!(messages[0].text.contains("urn:t:pain.001.001.03"), "{messages:#?}");
    }
}

const CODES: &str = "<xs:simpleType name='Short'><xs:restriction base='xs:token'><xs:length value='3'/></xs:restriction></xs:simpleType>
    <xs:simpleType name='Code'><xs:restriction base='Short'/></xs:simpleType>";

#[test]
fn a_chameleon_takes_the_namespace_of_each_includer() {
    let user = "<xs:include schemaLocation='middle.xsd'/><xs:element name='v' type='Code'/>";
    let case = Case::of_files(&[
        ("a.xsd", &xsd("urn:a", &format!("<xs:import namespace='urn:b' schemaLocation='b.xsd'/>{user}"))),
        ("b.xsd", &xsd("urn:b", user)),
        ("middle.xsd", &xsd("", "<xs:include schemaLocation='codes.xsd'/>")),
        ("codes.xsd", &xsd("", CODES)),
    ]);
    for namespace in ["urn:a", "urn:b"] {
        case.gives(format!("<v xmlns='{namespace}'>EUR</v>"), Valid, &[]);
        case.gives(format!("<v xmlns='{namespace}'>EURO</v>"), Invalid, &[1]);
    }
}

#[test]
fn one_file_loads_once_however_its_location_is_spelled() {
    let spellings = [r"shared files\Codes.xsd", "shared%20files/Codes.xsd", r".\x\..\Shared Files\codes.XSD"];
    for locations in spellings.chunks(1).chain([&spellings[..]]) {
        let includes: String =
            locations.iter().map(|it| format!("<xs:include schemaLocation='{it}'/>")).collect();
        let main = xsd("", &format!("{includes}<xs:element name='v' type='Code'/>"));
        let case = Case::of_files(&[("s.xsd", &main), ("shared files/Codes.xsd", &xsd("", CODES))]);
        expect(&case.1.validate("<v>EUR</v>"), Valid, &[]);
    }
}

#[test]
fn a_namespace_may_be_imported_from_several_files() {
    let import =
        |namespace, file| format!("<xs:import namespace='urn:{namespace}' schemaLocation='{file}.xsd'/>");
    for second in [import("c", "w"), import("via", "via"), import("c", "w") + &import("c", "v")] {
        let case = Case::of_files(&[
            ("s.xsd", &xsd("", &format!("{}{second}<xs:element name='r'/>", import("c", "v")))),
            ("via.xsd", &xsd("urn:via", &import("c", "w"))),
            ("v.xsd", &value_xsd("urn:c", "int")),
            ("w.xsd", &xsd("urn:c", "<xs:element name='w' type='xs:int'/>")),
        ]);
        case.gives("<r xmlns:c='urn:c'><c:v>x</c:v>\n<c:w>x</c:w></r>", Invalid, &[1, 2]);
    }
}

#[test]
fn the_xml_attributes_need_no_download() {
    for location in ["", "schemaLocation='http://www.w3.org/2001/xml.xsd'", "schemaLocation='xml.xsd'"] {
        let site = Site::new();
        let body = format!(
            "<xs:import namespace='http://www.w3.org/XML/1998/namespace' {location}/><xs:element name='r'>
             <xs:complexType><xs:attribute ref='xml:lang'/><xs:attribute ref='xml:space'/></xs:complexType></xs:element>"
        );
        for validator in site.write("s.xsd", xsd("", &body)).validators("schema = 's.xsd'") {
            expect(&validator.validate("<r xml:lang='de-CH' xml:space='preserve'/>"), Valid, &[]);
            expect_verdict(&validator.validate("<r xml:lang='not a language'/>"), Invalid);
        }
    }
}
