//! The structures that XSD 1.1 adds, and how the version is chosen.

use xmlgate::Validator;

use super::*;

const VC: &str = "xmlns:vc='http://www.w3.org/2007/XMLSchema-versioning'";
const STRICT_1_1: &str = "level = 'strict'\nxsd-version = '1.1'";

/// A schema without a namespace, whose `xs:schema` has these attributes.
fn schema_with(attributes: &str, body: &str) -> String {
    xsd("", body).replacen("<xs:schema", &format!("<xs:schema {attributes}"), 1)
}

#[test]
fn auto_takes_1_1_for_a_construct_or_a_mark_in_any_file() {
    // Only XSD 1.1 has a year 0000.
    let (year, zero) = ("<xs:element name='y' type='xs:gYear'/>", ["<y>0000</y>"]);
    let site = site(&format!("<xs:include schemaLocation='b.xsd'/>{year}"));
    site.write("b.xsd", xsd("", ""));
    expect_verdicts(&site, &[], &zero);
    expect_verdicts_with(&site, XSD_1_1, &zero, &[]);
    for part in [
        schema_with(&format!("{VC} vc:minVersion='1.1'"), ""),
        xsd("", &format!("<xs:element name='e' {VC} vc:minVersion='1.1'/>")),
        xsd("", "<xs:element name='e' type='xs:dayTimeDuration'/>"),
        xsd("", "<xs:element name='e'/><xs:element name='f' substitutionGroup='e y'/>")
            .replace("'f'", "'f' type='xs:gYear'"),
        xsd("", &root("<xs:all><xs:any/></xs:all>")),
    ] {
        site.write("b.xsd", part);
        expect_verdicts(&site, &zero, &[]);
    }
}

#[test]
fn a_bundle_keeps_the_version_and_the_overridden_files() {
    let site = site("<xs:override schemaLocation='b.xsd'/>");
    site.write("b.xsd", xsd("", "<xs:element name='y' type='xs:gYear'/>"));
    for (main, options) in [("main.xsd", ""), ("b.xsd", XSD_1_1)] {
        let bundle = site.validator(&format!("schema = '{main}'\n{options}")).bundle().unwrap();
        let bundle = serde_json::from_str(&serde_json::to_string(&bundle).unwrap()).unwrap();
        let folder = tempfile::tempdir().unwrap();
        assert!(Validator::from_bundle(&bundle, folder.path()).unwrap().is_valid("<y>0000</y>"));
    }
}

#[test]
fn a_test_that_is_no_xpath_and_an_unrelated_alternative_stop_the_schema() {
    for test in ["a =", "p:a", "nothing(a)", "$other"] {
        expect(&site(&root(&format!("<xs:assert test='{test}'/>"))), "", &[("schema.xpath", 2)]);
    }
    let alternative =
        "<xs:element name='r' type='xs:int'><xs:alternative test='@a' type='xs:date'/></xs:element>";
    expect(&site(alternative), "", &[("schema.derivation", 2)]);
    let even = "<xs:element name='r' default='1'><xs:simpleType><xs:restriction base='xs:int'>
        <xs:assertion test='$value mod 2 = 0'/></xs:restriction></xs:simpleType></xs:element>";
    expect(&site(even), "", &[("schema.value-constraint", 2)]);
}

#[test]
fn patterns_follow_the_version() {
    let site = site(
        r"<xs:element name='r'><xs:simpleType><xs:restriction base='xs:string'><xs:pattern value='[a-c-x]\p{IsFuture}'/></xs:restriction></xs:simpleType></xs:element>",
    );
    expect(&site, XSD_1_0, &[("schema.pattern", 2)]);
    expect_verdicts_with(&site, STRICT_1_1, &["<r>-é</r>"], &["<r>dé</r>"]);
}

#[test]
fn libxml_cannot_be_asked_for_1_1() {
    let error = site("").try_validator(XSD_1_1, Engine::Libxml).unwrap_err();
    assert!(error.to_string().contains("libxml2 has no XSD 1.1"));
}

#[test]
fn conditional_inclusion_picks_the_branch_for_the_version() {
    let site = site(&format!(
        "<xs:element name='r' type='xs:int' {VC} vc:maxVersion='1.1'/>
         <xs:element name='r' type='xs:date' {VC} vc:minVersion='1.1' vc:facetAvailable='xs:assertion'/>
         <xs:future {VC} vc:minVersion='1.2'/>"
    ));
    expect_verdicts(&site, &["<r>2027-01-01</r>"], &["<r>1</r>"]);
    expect_verdicts_with(&site, XSD_1_0, &["<r>1</r>"], &["<r>2027-01-01</r>"]);
}

#[test]
fn an_override_replaces_a_definition_wherever_it_is_used() {
    let code =
        |base| format!("<xs:simpleType name='code'><xs:restriction base='xs:{base}'/></xs:simpleType>");
    let overriding =
        |file, children: &str| format!("<xs:override schemaLocation='{file}'>{children}</xs:override>");
    let site = site(&overriding("middle.xsd", &(code("date") + "<xs:element name='unmatched'/>")));
    site.write("middle.xsd", xsd("", &overriding("inner.xsd", &code("boolean"))));
    site.write(
        "inner.xsd",
        xsd("", "<xs:include schemaLocation='code.xsd'/><xs:element name='r' type='code'/>"),
    );
    site.write("code.xsd", xsd("", &code("int")));
    expect_verdicts_with(&site, STRICT, &["<r>2027-01-01</r>"], &["<r>1</r>", "<unmatched/>"]);
    let both = site.validator("schema = ['inner.xsd', 'main.xsd']\nlevel = 'strict'");
    assert!(both.is_valid("<r>2027-01-01</r>"));
}

#[test]
fn defaults_of_the_schema_reach_each_complex_type_that_does_not_opt_out() {
    let body = "<xs:defaultOpenContent mode='suffix'><xs:any namespace='urn:x' processContents='lax'/></xs:defaultOpenContent>
        <xs:attributeGroup name='common'><xs:attribute name='id' use='required'/><xs:attributeGroup ref='common'/></xs:attributeGroup>
        <xs:element name='r'><xs:complexType><xs:sequence><xs:element name='a'/></xs:sequence></xs:complexType></xs:element>
        <xs:element name='e'><xs:complexType defaultAttributesApply='false'/></xs:element>";
    let site = site("");
    site.write("main.xsd", schema_with("defaultAttributes='common'", body));
    expect_verdicts(
        &site,
        &["<r id='1'><a/><x xmlns='urn:x'/></r>", "<e/>"],
        &["<r><a/></r>", "<r id='1'><x xmlns='urn:x'/><a/></r>", "<e id='1'/>", "<e><x xmlns='urn:x'/></e>"],
    );
}

#[test]
fn wildcards_exclude_namespaces_and_names() {
    let content = "<xs:sequence><xs:element name='a'/>
        <xs:any notNamespace='urn:x' notQName='b ##defined ##definedSibling' processContents='skip'/></xs:sequence>
        <xs:anyAttribute notQName='secret' processContents='skip'/>";
    let site = site(&root(content));
    expect_verdicts(
        &site,
        &["<r open=''><a/><c/></r>", "<r><a/><b xmlns='urn:y'/></r>"],
        &[
            "<r><a/><a/></r>",
            "<r><a/><b/></r>",
            "<r><a/><r/></r>",
            "<r><a/><c xmlns='urn:x'/></r>",
            "<r secret=''><a/><c/></r>",
        ],
    );
    let said = site.judge(&site.validator("schema = 'main.xsd'"), "<r><a/></r>").messages.remove(0).text;
    assert!(said.contains("any element outside the namespace 'urn:x' (but not b, "), "{said}");
}

#[test]
fn a_declaration_wins_over_a_wildcard_which_must_not_contradict_it() {
    let content =
        sequence("<xs:element name='a' type='xs:int' minOccurs='0'/><xs:any processContents='lax'/>");
    let site = site(&(root(&content) + "<xs:element name='a' type='xs:date'/>"));
    expect(&site, STRICT, &[("schema.ambiguous", 2)]);
    let invalid = ["<r><a>1</a></r>", "<r><a>1</a><a>2027-01-01</a></r>"];
    expect_verdicts_with(&site, STRICT_1_1, &["<r><a>1</a><b/></r>", "<r><b/></r>"], &invalid);
}

#[test]
fn an_extension_adds_to_an_all_group_and_an_element_joins_several_groups() {
    let body = complex("base", "<xs:all><xs:element ref='g'/></xs:all>")
        + &derived("more", "extension", "base", "<xs:all><xs:element name='b' maxOccurs='2'/></xs:all>")
        + "<xs:element name='r' type='more'/><xs:element name='g'/><xs:element name='h'/>
           <xs:element name='m' substitutionGroup='h g'/>";
    expect_verdicts_with(&site(&body), STRICT, &["<r><b/><m/><b/></r>"], &["<r><b/></r>", "<r><h/><b/></r>"]);
}

#[test]
fn an_element_may_have_several_ids_and_one_in_text_identifies_the_parent() {
    let item = "<xs:element name='i' maxOccurs='9'><xs:complexType>
        <xs:sequence><xs:element name='id' type='xs:ID' minOccurs='0'/></xs:sequence>
        <xs:attribute name='a' type='xs:ID'/><xs:attribute name='b' type='xs:ID'/></xs:complexType></xs:element>";
    expect_verdicts_with(
        &site(&root(&sequence(item))),
        XSD_1_1,
        &["<r><i a='x' b='x'><id>x</id></i><i a='y' b='z'/></r>"],
        &["<r><i a='x'/><i b='x'/></r>", "<r><i><id>x</id></i><i><id>x</id></i></r>"],
    );
}

#[test]
fn a_restriction_is_judged_by_the_children_that_it_allows() {
    let [a, b] = ["a", "b"].map(|name| format!("<xs:element name='{name}'/>"));
    let base = complex("base", &format!("<xs:choice maxOccurs='3'>{a}{b}</xs:choice>"));
    let restricted = |content: &str| site(&(base.clone() + &derived("d", "restriction", "base", content)));
    let swapped = restricted(&format!("<xs:choice>{b}{a}</xs:choice>"));
    expect(&swapped, STRICT, &[("schema.restriction", 2)]);
    expect(&swapped, STRICT_1_1, &[]);
    for (content, words) in [
        (
            format!("<xs:sequence maxOccurs='2'>{a}{b}</xs:sequence>"),
            "after 'a', 'b', 'a', 'b' is allowed here",
        ),
        (format!("<xs:sequence minOccurs='0'>{a}</xs:sequence>"), "it can end after nothing"),
        (
            format!("<xs:openContent><xs:any/></xs:openContent>{}", sequence(&a)),
            "at the start, an element in",
        ),
    ] {
        let text = expect(&restricted(&content), STRICT_1_1, &[("schema.restriction", 2)]).remove(0).text;
        assert!(text.contains(words), "{text}");
    }
}

#[test]
fn a_constraint_can_be_shared_and_its_paths_can_have_a_default_namespace() {
    let list = |name, constraint| {
        format!(
            "<xs:element name='{name}'><xs:complexType><xs:sequence>
             <xs:element name='i' type='xs:int' form='qualified' maxOccurs='9'/></xs:sequence></xs:complexType>
             {constraint}</xs:element>"
        )
    };
    let unique = "<xs:unique name='u'><xs:selector xpath='i' xpathDefaultNamespace='##targetNamespace'/>
        <xs:field xpath='.'/></xs:unique>";
    let site = site("");
    site.write(
        "main.xsd",
        xsd("urn:t", &(list("a", unique) + &list("b", "<xs:unique ref='t:u' xmlns:t='urn:t'/>"))),
    );
    expect_verdicts(
        &site,
        &["<b xmlns='urn:t'><i>1</i><i>2</i></b>"],
        &["<b xmlns='urn:t'><i>1</i><i>01</i></b>"],
    );
}
