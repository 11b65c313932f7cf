//! What only Strict refuses. Default loads such a schema, and still judges documents rightly.

use xmlgate::message::Condition;

use super::*;

#[track_caller]
fn strict_only(body: &str, id: &str, words: &str) -> Site {
    let site = site(body);
    expect(&site, "", &[]);
    let messages = expect(&site, STRICT, &[(id, 2)]);
    assert!(messages[0].text.contains(words), "{messages:#?}");
    site
}

#[test]
fn of_duplicates_the_first_wins_with_a_warning() {
    let site = site("<xs:element name='v' type='xs:int'/>\n<xs:element name='v' type='xs:date'/>");
    for (level, condition) in [("", Condition::Warning), (STRICT, Condition::Error)] {
        assert_eq!(expect(&site, level, &[("schema.duplicate", 3)])[0].condition, condition);
    }
    expect_verdicts(&site, &["<v>1</v>"], &["<v>2020-01-01</v>"]);
}

#[test]
fn slips_with_one_meaning_are_warnings() {
    let with_pattern = |pattern: &str| {
        let facets = format!("<xs:pattern value='x'/>\n<xs:pattern value='{pattern}'/>");
        let base =
            format!("<xs:simpleType name='t'><xs:restriction base='xs:string'>{facets}</xs:restriction>");
        let heir = "<xs:simpleType><xs:restriction base='t'/></xs:simpleType>";
        site(&format!("{base}</xs:simpleType>\n<xs:element name='v'>{heir}</xs:element>"))
    };
    for (pattern, valid, invalid) in [
        (r"\d\/\d\$", "<v>1/2$</v>", r"<v>1\/2$</v>"),
        (r"[a-z0-9-_]+", "<v>a-_</v>", "<v>A</v>"),
        (r"[\d-\.]+", "<v>1-.</v>", "<v>/</v>"),
    ] {
        let site = with_pattern(pattern);
        for (level, condition) in [("", Condition::Warning), (STRICT, Condition::Error)] {
            assert_eq!(expect(&site, level, &[("schema.pattern", 3)])[0].condition, condition);
        }
        expect_verdicts(&site, &[valid], &[invalid]);
    }
    for unclear in [r"\b", r"\u0041", "[--9]", "[a-c--9]"] {
        assert_eq!(messages(&with_pattern(unclear), "")[0].condition, Condition::Error, "{unclear}");
    }

    let site = Site::new();
    let namespaces = "xmlns:xs='http://www.w3.org/2001/XMLSchema' targetNamespace=''";
    site.write("main.xsd", format!("<xs:schema {namespaces}><xs:element name='v'/></xs:schema>"));
    assert_eq!(expect(&site, STRICT, &[("schema.attribute", 1)])[0].condition, Condition::Error);
    expect_verdicts(&site, &["<v/>"], &["<v xmlns='urn:a'/>"]);
}

#[test]
fn ambiguous_content() {
    let twice = root(&sequence("<xs:element name='a' minOccurs='0'/><xs:element name='a'/>"));
    let site = strict_only(&twice, "schema.ambiguous", "'a'");
    expect_verdicts(&site, &["<r><a/></r>", "<r><a/><a/></r>"], &["<r/>", "<r><a/><a/><a/></r>"]);

    strict_only(&root(&sequence("<xs:element name='a' minOccurs='0'/><xs:any/>")), "schema.ambiguous", "'a'");
    let members = "<xs:element name='h'/><xs:element name='m' substitutionGroup='h'/>".to_owned();
    let choice = root("<xs:choice><xs:element ref='h'/><xs:element ref='m'/></xs:choice>");
    strict_only(&(members + &choice), "schema.ambiguous", "'m'");
}

#[test]
fn huge_counts_are_not_unrolled() {
    let model = |min| {
        root(&sequence(&format!(
            "<xs:element name='a' minOccurs='{min}' maxOccurs='4000000000'/><xs:element name='a'/>"
        )))
    };
    expect(&site(&model(4_000_000_000u64)), STRICT, &[]);
    strict_only(&model(3_999_999_999), "schema.ambiguous", "'a'");
}

#[test]
fn one_name_with_two_types() {
    let model = sequence("<xs:element name='a' type='xs:int'/><xs:element name='a' type='xs:date'/>");
    let site = strict_only(&root(&model), "schema.inconsistent", "xs:date");
    expect_verdicts(&site, &["<r><a>1</a><a>2020-01-01</a></r>"], &["<r><a>1</a><a>1</a></r>"]);
}

#[test]
fn particle_restriction() {
    const A: &str = "<xs:element name='a' type='xs:int'/>";
    const B: &str = "<xs:element name='b'/>";
    let choice = format!("<xs:choice minOccurs='0' maxOccurs='3'>{B}<xs:element name='c'/></xs:choice>");
    let base = complex("base", &sequence(&format!("{A}{choice}<xs:any namespace='urn:x' minOccurs='0'/>")));
    let restricted =
        |particles: &str| base.clone() + &derived("d", "restriction", "base", &sequence(particles));
    for valid in [
        A.replace("xs:int", "xs:byte"),
        format!("{A}{B}"),
        format!("{A}<xs:choice maxOccurs='3'>{B}</xs:choice>"),
        format!("{A}<xs:any namespace='urn:x'/>"),
    ] {
        expect(&site(&restricted(&valid)), STRICT, &[]);
    }
    let unportable = site(&restricted(&format!("{A}<xs:element name='b' maxOccurs='3'/>")));
    let warning = expect(&unportable, STRICT, &[("schema.restriction", 2)]).remove(0);
    assert!(warning.condition == Condition::Warning && warning.text.contains("Xerces"));
    expect(&unportable, &format!("{STRICT}\n{XSD_1_1}"), &[]);
    for (invalid, words) in [
        (B.to_owned(), "leaves out the element 'a'"),
        (String::new(), "requires some"),
        (A.replace("xs:int", "xs:long"), "restriction of that type"),
        (A.replace("/>", " maxOccurs='2'/>"), "1 to 2 times"),
        (A.replace("/>", " nillable='true'/>"), "nillable"),
        (format!("{A}<xs:element name='z'/>"), "'z' has no counterpart"),
        (format!("{A}<xs:any/>"), "allows namespaces"),
    ] {
        strict_only(&restricted(&invalid), "schema.restriction", words);
    }
}

#[test]
fn the_head_of_a_substitution_group_restricts_itself_within_a_choice() {
    const H: &str = "<xs:element ref='h'/>";
    const B: &str = "<xs:element name='b'/>";
    let choice = |max, particles: &str| format!("<xs:choice maxOccurs='{max}'>{particles}</xs:choice>");
    let schema = |base: &str, own: &str| {
        let members = "<xs:element name='h'/><xs:element name='m' substitutionGroup='h'/>".to_owned();
        members + &complex("base", base) + &derived("d", "restriction", "base", own)
    };
    let (once, often) = (format!("{H}{B}"), format!("<xs:element ref='h' maxOccurs='9'/>{B}"));
    expect(&site(&schema(&choice(1, &often), &choice(1, &once))), STRICT, &[]);
    expect(&site(&schema(&choice(2, &once), &sequence(&once))), STRICT, &[]);
    strict_only(&schema(&choice(1, &once), &choice(1, &often)), "schema.restriction", "'h'");
    strict_only(&schema(&choice(1, &once), &sequence(&once)), "schema.restriction", "2 times");
}

#[test]
fn remarks_with_invalid_values() {
    for attribute in ["xml:lang='not one'", "source='100%'"] {
        let annotation = format!("<xs:annotation><xs:documentation {attribute}/></xs:annotation>");
        strict_only(&annotation, "schema.attribute", "not a valid value");
    }
}
