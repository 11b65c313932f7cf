//! Deep and large schemas load or are refused, on the 2 MB stack of a test's thread.

use super::*;

/// Definitions 0 to `length`, of which each but the last builds on the next.
fn chain(length: usize, link: impl Fn(String, String) -> String, last: &str) -> Vec<String> {
    let links = (0..length).map(|index| link(format!("d{index}"), format!("d{}", index + 1)));
    links.chain([last.replace("LAST", &format!("d{length}"))]).collect()
}

fn simple(name: String, body: String) -> String {
    format!("<xs:simpleType name='{name}'>{body}</xs:simpleType>")
}

fn group(name: String, particles: String) -> String {
    format!("<xs:group name='{name}'>{}</xs:group>", sequence(&particles))
}

fn chains(length: usize) -> Vec<Vec<String>> {
    let int = simple("LAST".into(), "<xs:restriction base='xs:int'/>".into());
    let optional = |name: &str| format!("<xs:element name='{name}' minOccurs='0'/>");
    let users = complex("base", "<xs:group ref='d0'/>")
        + &derived("heir", "restriction", "base", "<xs:group ref='d0'/>");
    let repeated = |name: String, next| {
        group(name.clone(), optional(&name) + &format!("<xs:group ref='{next}' minOccurs='0'/>"))
    };
    vec![
        chain(length, |name, next| simple(name, format!("<xs:restriction base='{next}'/>")), &int),
        chain(length, |name, next| simple(name, format!("<xs:union memberTypes='{next}'/>")), &int),
        chain(length, |name, next| derived(&name, "extension", &next, ""), &complex("LAST", "")),
        chain(length, repeated, &(group("LAST".into(), optional("last")) + &users)),
        chain(
            length,
            |name, next| format!("<xs:element name='{name}' substitutionGroup='{next}'/>"),
            "<xs:element name='LAST'/>",
        ),
    ]
}

fn ids(body: &str, options: &str) -> Vec<String> {
    messages(&site(body), &format!("{STRICT}\n{options}"))
        .into_iter()
        .map(|message| message.id.into())
        .collect()
}

#[test]
fn chains_of_definitions_end_at_the_limit_in_either_order() {
    for chain in chains(495) {
        assert_eq!(ids(&chain.concat(), ""), [""; 0], "{}", chain[0]);
    }
    for mut chain in chains(1_100) {
        assert_eq!(ids(&chain.concat(), ""), ["limit.schema-depth"], "{}", chain[0]);
        chain.reverse();
        assert_eq!(ids(&chain.concat(), ""), ["limit.schema-depth"], "{}", chain[1]);
    }
}

#[test]
fn a_raised_limit_brings_its_own_stack() {
    assert_eq!(ids(&chains(5_000)[2].concat(), "max-schema-depth = 5010"), [""; 0]);
}

#[test]
fn nested_elements_end_at_the_limit() {
    let nested =
        |depth| root(&format!("{}{}", "<xs:sequence>".repeat(depth), "</xs:sequence>".repeat(depth)));
    assert_eq!(ids(&nested(495), ""), [""; 0]);
    assert_eq!(ids(&nested(5_000), ""), ["limit.schema-depth"]);
}

#[test]
fn groups_that_double_at_each_step_are_not_written_out() {
    let twice = |kind: &str, next: String| format!("<xs:{kind} ref='{next}'/>").repeat(2);
    let last = group("LAST".into(), "<xs:element name='a'/>".into());
    assert_eq!(
        ids(&chain(100, |name, next| group(name, twice("group", next)), &last).concat(), ""),
        ["limit.model-size"]
    );

    let attributes =
        |name: String, body: String| format!("<xs:attributeGroup name='{name}'>{body}</xs:attributeGroup>");
    let last = attributes("LAST".into(), "<xs:attribute name='a'/>".into());
    assert_eq!(
        ids(&chain(495, |name, next| attributes(name, twice("attributeGroup", next)), &last).concat(), ""),
        [""; 0]
    );
}
