//! Faults that stop a schema at every level: each is reported once, at its line.

use super::*;

/// Asserts that `body` has one fault, whose text says `words`.
#[track_caller]
fn fault(body: &str, id: &str, words: &str) {
    let messages = expect(&site(body), "", &[(id, 2)]);
    assert!(messages[0].text.contains(words), "{messages:#?}");
    assert!(messages[0].file.as_ref().unwrap().ends_with("main.xsd"));
}

#[test]
fn syntax() {
    fault("<xs:elemnt name='a'/>", "schema.structure", "did you mean xs:element?");
    fault("<element name='a'/>", "schema.structure", "not in the namespace");
    fault("<xs:element name='a'>text</xs:element>", "schema.structure", "cannot hold text");
    fault("<xs:simpleType name='t'/>", "schema.structure", "xs:restriction, xs:list or xs:union");
    fault(&root("<xs:attribute name='a'/><xs:sequence/>"), "schema.structure", "out of place");
    fault("<xs:element nmae='a'/>", "schema.attribute", "did you mean 'name'?");
    fault("<xs:element name='a' maxOccurs='2'/>", "schema.attribute", "'maxOccurs' here");
    fault("<xs:element name='a b'/>", "schema.attribute", "XML name");
    fault(&root("<xs:sequence maxOccurs='many'/>"), "schema.attribute", "or unbounded");
    fault(&root(&sequence("<xs:element ref='r' type='xs:int'/>")), "schema.attribute", "together with 'ref'");
}

#[test]
fn references() {
    fault("<xs:element name='a' type='xs:strng'/>", "schema.undefined", "did you mean 'string'?");
    fault("<xs:element name='a' type='string'/>", "schema.undefined", "check the prefix");
    fault("<xs:element name='a' type='p:t'/>", "schema.undefined", "xmlns:p");
    fault("<xs:element name='a' type='p:t' xmlns:p='urn:p'/>", "schema.not-imported", "urn:p");
    fault("<xs:element name='a' substitutionGroup='a'/>", "schema.circular", "its own substitution group");
    fault(
        &(derived("a", "extension", "b", "") + &derived("b", "extension", "a", "")),
        "schema.circular",
        "itself",
    );
    fault(
        &format!("<xs:group name='g'>{}</xs:group>", sequence("<xs:group ref='g'/>")),
        "schema.circular",
        "'g'",
    );
}

#[test]
fn declarations() {
    fault("<xs:element name='a' type='xs:int' default='x'/>", "schema.value-constraint", "default value");
    fault("<xs:attribute name='a' type='xs:ID' fixed='x'/>", "schema.value-constraint", "xs:ID");
    fault(
        &root("<xs:attribute name='a' use='required' default='x'/>"),
        "schema.value-constraint",
        "optional",
    );
    fault(&root("<xs:attribute name='a'/><xs:attribute name='a'/>"), "schema.declaration", "'a' already");
    fault(
        "<xs:element name='a' type='xs:int'><xs:complexType/></xs:element>",
        "schema.declaration",
        "exactly one",
    );
    fault(&root("<xs:sequence minOccurs='2'/>"), "schema.model-group", "more than maxOccurs");
    fault(&root("<xs:all maxOccurs='2'/>"), "schema.model-group", "maxOccurs of 1");
}

#[test]
fn derivations() {
    let base =
        complex("b", &(sequence("<xs:element name='e'/>") + "<xs:attribute name='a' use='required'/>"));
    let restricted = |content| base.clone() + &derived("d", "restriction", "b", content);
    fault(&restricted("<xs:attribute name='a'/>"), "schema.derivation", "must be required");
    fault(&restricted("<xs:attribute name='a' use='prohibited'/>"), "schema.derivation", "must keep it");
    fault(&restricted("<xs:attribute name='z'/>"), "schema.derivation", "cannot add");
    fault(&restricted("<xs:anyAttribute/>"), "schema.derivation", "wildcard");
    fault(&derived("d", "extension", "xs:int", ""), "schema.derivation", "use xs:simpleContent");
    let last = "<xs:complexType name='b' final='#all'/>".to_owned();
    fault(&(last + &derived("d", "extension", "b", "")), "schema.derivation", "final");
    let member =
        "<xs:element name='h' type='xs:int'/><xs:element name='m' type='xs:date' substitutionGroup='h'/>";
    fault(member, "schema.derivation", "not derived from the type 'xs:int'");
}

#[test]
fn identity_constraints() {
    let constraint = |kind: &str, attributes: &str, selector: &str, fields: usize| {
        let fields = "<xs:field xpath='@id'/>".repeat(fields);
        format!("<xs:{kind} {attributes}><xs:selector xpath='{selector}'/>{fields}</xs:{kind}>")
    };
    let element = |constraints: String| format!("<xs:element name='r'>{constraints}</xs:element>");
    let key = |selector| constraint("key", "name='k'", selector, 1);
    for selector in ["a[1]", "../a", "/a", "a//b", "@a", "p:a", "a|"] {
        fault(&element(key(selector)), "schema.identity-constraint", selector);
    }
    expect(&site(&element(key(" . // a / child::b | ./* | xs:* "))), "", &[]);
    let reference = |refer, fields| constraint("keyref", &format!("name='f' refer='{refer}'"), "a", fields);
    fault(&element(key("a") + &reference("k", 2)), "schema.identity-constraint", "as many fields");
    fault(&element(key("a") + &reference("z", 1)), "schema.undefined", "identity constraint 'z'");
}

#[test]
fn xsd_1_0_refuses_a_construct_of_1_1_unless_the_schema_excludes_it() {
    for (body, words) in [
        (root("<xs:assert test='false()'/>"), "xs:assert"),
        ("<xs:element name='r' type='xs:dateTimeStamp'/>".into(), "xs:dateTimeStamp"),
        (root("<xs:anyAttribute notNamespace='urn:a'/>"), "notNamespace"),
        (root("<xs:all><xs:element name='a' maxOccurs='2'/></xs:all>"), "maxOccurs above 1"),
    ] {
        assert!(expect(&site(&body), XSD_1_0, &[("schema.xsd-1-1", 2)])[0].text.contains(words));
    }

    let vc = "xmlns:vc='http://www.w3.org/2007/XMLSchema-versioning'";
    let both = root(&format!(
        "<xs:attribute name='a' type='xs:dateTimeStamp' {vc} vc:typeAvailable='xs:dateTimeStamp'/>
         <xs:attribute name='a' type='xs:int' {vc} vc:maxVersion='1.1'/>
         <xs:assert test='false()' {vc} vc:minVersion='1.1'/>"
    ));
    expect_verdicts_with(&site(&both), XSD_1_0, &["<r a='1'/>"], &["<r a='x'/>"]);
}

#[test]
fn every_fault_is_reported_and_none_that_follows_from_another() {
    let body = [
        complex("broken", "<xs:sequence><xs:element ref='absent'/>\n<xs:group ref='gone'/></xs:sequence>"),
        derived("heir", "restriction", "broken", "<xs:attribute name='a'/>"),
        "<xs:element name='head' type='heir' default='x'/>".into(),
        "<xs:element name='member' type='xs:int' substitutionGroup='head'/>".into(),
        "<xs:attribute name='a' use='required'/>".into(),
    ];
    let expected = [("schema.undefined", 2), ("schema.undefined", 3), ("schema.attribute", 7)];
    expect(&site(&body.join("\n")), STRICT, &expected);
}
