//! Schemas of several files.

use xmlgate::message::Condition;

use super::*;

fn code(name: &str, base: &str, facet: &str) -> String {
    format!(
        "<xs:simpleType name='{name}'><xs:restriction base='{base}'>{facet}</xs:restriction></xs:simpleType>"
    )
}

#[test]
fn a_file_without_a_namespace_takes_that_of_each_file_that_includes_it() {
    let site = site(
        "<xs:import namespace='urn:a' schemaLocation='a.xsd'/><xs:include schemaLocation='shared.xsd'/>",
    );
    site.write("a.xsd", xsd("urn:a", "<xs:include schemaLocation='./sub/../shared.xsd'/>"))
        .write("sub/empty", "");
    site.write("shared.xsd", xsd("", &(code("t", "xs:int", "") + "<xs:element name='v' type='t'/>")));
    expect(&site, STRICT, &[]);
    expect_verdicts(&site, &["<v>1</v>", "<v xmlns='urn:a'>1</v>"], &["<v xmlns='urn:a'>x</v>"]);

    site.write("shared.xsd", xsd("", "<xs:element name='v' type='xs:int' default='x'/>"));
    expect(&site, "", &[("schema.value-constraint", 2)]);
}

#[test]
fn files_may_include_each_other() {
    let site = site("<xs:include schemaLocation='b.xsd'/><xs:element name='v' type='t'/>");
    site.write(
        "b.xsd",
        xsd("", &format!("<xs:include schemaLocation='main.xsd'/>{}", code("t", "xs:int", ""))),
    );
    expect(&site, STRICT, &[]);
}

#[test]
fn a_missing_file_is_a_warning_until_something_in_it_is_needed() {
    let import = "<xs:import namespace='urn:a' schemaLocation='https://example.org/a.xsd'/>\n";
    let warnings = expect(&site(import), STRICT, &[("schema.part-not-found", 2)]);
    assert_eq!(warnings[0].condition, Condition::Warning);

    let uses = root("<xs:attribute ref='a:x' xmlns:a='urn:a'/><xs:attribute ref='a:y' xmlns:a='urn:a'/>");
    let errors = expect(&site(&format!("{import}{uses}")), "", &[("schema.missing-component", 3)]);
    assert!(errors[0].text.contains("https://example.org/a.xsd") && errors[0].text.contains("--catalog"));
}

#[test]
fn a_broken_file_is_blamed_and_not_what_needs_it() {
    let site = site("<xs:include schemaLocation='b.xsd'/>\n<xs:element name='v' type='t'/>");
    site.write("b.xsd", xsd("", "\n\n<xs:simpleType name='t'>"));
    expect(&site, "", &[("schema.malformed", 5)]);
    site.write("b.xsd", xsd("urn:b", &code("t", "xs:int", "")));
    expect(&site, "", &[("schema.namespace", 2)]);
}

#[test]
fn a_file_that_is_no_schema_is_never_quoted() {
    let site = site("<xs:include schemaLocation='b.xsd'/>");
    for content in ["secret", "<secret/>", "<secret></other>", "<a b='&secret;'/>", "<secret:a/>"] {
        site.write("b.xsd", content);
        let messages = expect(&site, "", &[("schema.not-a-schema", 2)]);
        assert!(!format!("{messages:?}").contains("secret"), "{messages:?}");
    }
}

#[test]
fn the_xml_attributes_need_no_file() {
    let location = "schemaLocation='http://www.w3.org/2001/xml.xsd'";
    for import in
        [String::new(), format!("<xs:import namespace='http://www.w3.org/XML/1998/namespace' {location}/>")]
    {
        let site = site(&(import + &root("<xs:attributeGroup ref='xml:specialAttrs'/>")));
        expect(&site, STRICT, &[]);
        expect_verdicts(&site, &["<r xml:lang='de-CH' xml:space='preserve'/>"], &["<r xml:lang='not one'/>"]);
    }
}

#[test]
fn a_redefinition_replaces_its_original_everywhere() {
    let redefine =
        |file: &str, body: &str| format!("<xs:redefine schemaLocation='{file}'>{body}</xs:redefine>");
    let group = |particles: &str| format!("<xs:group name='g'>{}</xs:group>", sequence(particles));
    let site = site(&redefine("middle.xsd", &code("t", "t", "<xs:maxInclusive value='5'/>")));
    let middle =
        code("t", "t", "<xs:minInclusive value='2'/>") + &group("<xs:group ref='g'/><xs:element name='b'/>");
    site.write("middle.xsd", xsd("", &redefine("base.xsd", &middle)));
    let base =
        code("t", "xs:int", "") + &group("<xs:element name='a' type='t'/>") + &root("<xs:group ref='g'/>");
    site.write("base.xsd", xsd("", &base));
    expect(&site, STRICT, &[]);
    let invalid = ["<r><a>1</a><b/></r>", "<r><a>6</a><b/></r>", "<r><a>3</a></r>"];
    expect_verdicts(&site, &["<r><a>3</a><b/></r>"], &invalid);

    for wrong in [code("t", "xs:int", ""), code("new", "new", "")] {
        site.write("main.xsd", xsd("", &redefine("base.xsd", &wrong)));
        expect(&site, "", &[("schema.redefine", 2)]);
    }
    site.write("main.xsd", xsd("", &redefine("base.xsd", &group("<xs:element name='other'/>"))));
    expect(&site, "", &[]);
    expect(&site, STRICT, &[("schema.restriction", 2)]);
}

#[test]
fn an_own_xml_xsd_replaces_the_built_in_one() {
    const XML: &str = "http://www.w3.org/XML/1998/namespace";
    let site = site(&format!(
        "<xs:import namespace='{XML}' schemaLocation='xml.xsd'/>{}",
        root("<xs:anyAttribute/>")
    ));
    expect_verdicts(&site, &["<r xml:id='a' xml:lang='en'/>"], &[]);
    let own = xsd("", "<xs:attribute name='id' type='xs:ID'/>");
    site.write("xml.xsd", own.replacen("<xs:schema", &format!("<xs:schema targetNamespace='{XML}'"), 1));
    expect_verdicts(&site, &["<r xml:id='a'/>"], &["<r xml:lang='en'/>"]);
}

#[test]
fn xsd_1_0_leaves_out_a_whole_file_marked_for_1_1_only_for_an_unmarked_one() {
    let mark = "<xs:schema xmlns:vc='http://www.w3.org/2007/XMLSchema-versioning' vc:minVersion='1.1'";
    let marked = |body| xsd("", body).replace("<xs:schema", mark);
    let main = "<xs:include schemaLocation='b.xsd'/><xs:element name='a'/>";
    let site = site(main);
    site.write("b.xsd", marked("<xs:element name='b'/>"));
    expect_verdicts(&site, &["<a/>", "<b/>"], &[]);
    expect_verdicts_with(&site, XSD_1_0, &["<a/>"], &["<b/>"]);
    site.write("main.xsd", marked(main));
    expect_verdicts_with(&site, XSD_1_0, &["<a/>", "<b/>"], &[]);
}
