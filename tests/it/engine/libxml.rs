//! What is particular to the libxml engine.

use xmlgate::engine::Verdict::*;

use super::*;

const AMBIGUOUS: &str = "<xs:element name='r'><xs:complexType><xs:sequence>\
    <xs:element name='a' type='xs:int'/><xs:element name='b'/><xs:element name='a' type='xs:date'/>\
    </xs:sequence></xs:complexType></xs:element>";

#[test]
fn the_strict_level_runs_the_native_schema_check_first() {
    let site = Site::new();
    site.write("s.xsd", xsd("", AMBIGUOUS));
    assert!(site.try_validator("schema = 's.xsd'", Engine::Libxml).is_ok());
    let error = site.try_validator("schema = 's.xsd'\nlevel = 'strict'", Engine::Libxml).unwrap_err();
    assert_eq!(error.messages[0].id, "schema.inconsistent");
}

#[test]
fn messages_carry_the_line_and_the_path() {
    let site = Site::new();
    site.write("s.xsd", xsd("urn:a", "<xs:element name='r'/><xs:element name='v' type='xs:int'/>"));
    let validator = site.try_validator("schema = 's.xsd'", Engine::Libxml).unwrap();
    let outcome = validator.validate("<r xmlns='urn:a'>\n<v>1</v>\n<v>x&#x9b;\ny</v></r>");
    expect(&outcome, Invalid, &["xsd.libxml"]);
    let message = &outcome.messages[0];
    assert_eq!((message.position.unwrap().line, message.path.as_deref()), (3, Some("/r/v[2]")));
    assert!(!message.text.contains(char::is_control));

    site.write(
        "bad.xsd",
        xsd("", "<!--\n\n--><xs:element\nname='a'/>\n<xs:element name='v' type='Missing'/>"),
    );
    let error = site.try_validator("schema = 'bad.xsd'", Engine::Libxml).unwrap_err();
    assert!(error.to_string().contains("bad.xsd:6:"), "{error}");
}

#[test]
fn several_named_schemas_are_compiled_together() {
    let site = Site::new();
    site.write("a.xsd", value_xsd("urn:a", "int")).write("plain.xsd", value_xsd("", "int"));
    site.write("w.xsd", xsd("urn:a", "<xs:element name='w'/>"));
    let validator = site.try_validator("schema = ['a.xsd', 'plain.xsd', 'w.xsd']", Engine::Libxml).unwrap();
    for document in ["<v xmlns='urn:a'>1</v>", "<w xmlns='urn:a'/>", "<v>1</v>"] {
        expect(&validator.validate(document), Valid, &[]);
    }
}

#[test]
fn our_reader_and_our_limits_come_first() {
    let site = Site::new();
    site.write("s.xsd", xsd("", "<xs:element name='r'/>"));
    let validator =
        site.try_validator("schema = 's.xsd'\nmax-depth = 2\nmax-record-size = 500", Engine::Libxml).unwrap();
    expect_verdict(&validator.validate("<r><p:a/></r>"), Malformed);
    expect_refusal(&validator.validate("<r><r><r/></r></r>"), "limit.depth", &[]);
    expect_refusal(
        &validator.validate(&format!("<r>{}</r>", "x".repeat(500))),
        "limit.libxml-size",
        &["--max-record-size"],
    );
}
