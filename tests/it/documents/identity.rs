//! ID and IDREF, and unique, key and keyref.

use super::Gate;

/// Groups of parts and uses, with constraints on the root and on each group.
fn catalogue(on_root: &str, on_group: &str) -> Gate {
    Gate::new(&format!(
        r#"<xs:complexType name="Item"><xs:sequence><xs:element name="n" type="xs:decimal" minOccurs="0" maxOccurs="2"/></xs:sequence>
          <xs:attribute name="kind" type="xs:token" default="plain"/>
          <xs:attribute name="id" type="xs:ID"/><xs:attribute name="refs" type="xs:IDREFS"/></xs:complexType>
        <xs:group name="Items"><xs:choice>
          <xs:element name="part" type="Item"/><xs:element name="use" type="Item"/><xs:element ref="group"/></xs:choice></xs:group>
        <xs:complexType name="Group"><xs:group ref="Items" minOccurs="0" maxOccurs="unbounded"/></xs:complexType>
        <xs:element name="group" type="Group">{on_group}</xs:element>
        <xs:element name="r" type="Group">{on_root}</xs:element>"#
    ))
}

fn constraint(kind: &str, selector: &str, fields: &[&str]) -> String {
    let refer = if kind == "keyref" { r#"name="Ref" refer="Key""# } else { r#"name="Key""# };
    let fields: String = fields.iter().map(|field| format!(r#"<xs:field xpath="{field}"/>"#)).collect();
    format!(r#"<xs:{kind} {refer}><xs:selector xpath="{selector}"/>{fields}</xs:{kind}>"#)
}

#[test]
fn references_may_point_forward_and_a_dangling_one_is_blamed() {
    let gate = catalogue(&(constraint("key", ".//part", &["n"]) + &constraint("keyref", "use", &["n"])), "");
    gate.accepts("<r><use><n>07.0</n></use><group><part><n>7</n></part></group><use/></r>");
    let document = "<r>\n<use><n>7</n></use>\n<use><n>8</n></use>\n<part><n>7</n></part></r>";
    assert_eq!(gate.faults(document), ["xsd.keyref 3 /r/use[2]"]);
    assert!(gate.says(document).starts_with("n '8' refers to nothing"));
}

#[test]
fn a_duplicate_names_the_first_line() {
    let gate = catalogue(&constraint("unique", "part|*", &["n", "@kind"]), "");
    gate.accepts("<r><part><n>1</n></part><use kind='odd'><n>1</n></use><part/><part/></r>");
    let document = "<r>\n<part><n>1</n></part>\n<use kind=' plain'><n>1.0</n></use></r>";
    assert_eq!(gate.faults(document), ["xsd.duplicate-key 3 /r/use"]);
    assert!(gate.says(document).contains("already used on line 2"));
}

#[test]
fn a_key_needs_each_field_once_but_a_bad_value_is_one_fault() {
    let gate = catalogue(&constraint("key", "part", &["n"]), "");
    assert_eq!(gate.faults("<r><part/></r>"), ["xsd.key-field 1 /r/part"]);
    assert_eq!(gate.faults("<r><part><n>1</n><n>2</n></part></r>"), ["xsd.key-field 1 /r/part"]);
    assert_eq!(gate.faults("<r><part><n>x</n></part></r>"), ["xsd.datatype 1 /r/part/n"]);
}

#[test]
fn each_element_has_its_own_table_and_hands_it_up() {
    let gate = catalogue(&constraint("keyref", "use", &["n"]), &constraint("key", "part", &["n"]));
    let (part, using) = ("<part><n>1</n></part>", "<use><n>1</n></use>");
    gate.accepts(&format!("<r><group>{part}<group>{part}</group></group>{using}</r>"));
    gate.accepts(&format!("<r><group>{part}</group><group>{part}</group></r>"));
    assert!(
        gate.says(&format!("<r><group>{part}</group><group>{part}</group>{using}</r>"))
            .contains("more than one")
    );
    assert_eq!(gate.faults(&format!("<r>{using}</r>")), ["xsd.keyref 1 /r/use"]);
}

#[test]
fn ids_are_unique_and_each_reference_needs_one() {
    let gate = catalogue("", "");
    gate.accepts("<r><use refs='b a'/><part id='a'/><part id=' b '/></r>");
    assert_eq!(
        gate.faults("<r>\n<use refs='a c'/>\n<part id='a'/>\n<part id='a'/></r>"),
        ["xsd.duplicate-id 4 /r/part[2]/@id", "xsd.idref 2 /r/use/@refs"]
    );
}

#[test]
fn nothing_of_one_document_reaches_the_next() {
    let gate = catalogue(&(constraint("key", "part", &["n"]) + &constraint("keyref", "use", &["n"])), "");
    let part = "<part id='a'><n>1</n></part>";
    assert_eq!(gate.faults(&format!("<r>{part}<use refs='z'><n>9</n></use><part><n>2")).len(), 1);
    gate.accepts(&format!("<r>{part}</r>"));
    assert_eq!(gate.faults("<r><use refs='a'><n>1</n></use></r>").len(), 2);
}

#[test]
fn a_dangling_reference_follows_its_cause_or_is_dropped() {
    let gate = catalogue(&(constraint("key", "part", &["n"]) + &constraint("keyref", "use", &["n"])), "");
    let using = "<use refs='a'><n>1</n></use>";
    let hidden = format!("<r>{using}\n<part xmlns='urn:other' id='a'><n>1</n></part></r>");
    assert_eq!(gate.faults(&hidden), ["xsd.namespace 2 /r/part"]);
    let misspelt = format!("<r>{using}\n<part id='a'><n>l</n></part></r>");
    assert_eq!(gate.faults(&misspelt), ["xsd.datatype 2 /r/part/n", "xsd.keyref 1 /r/use"]);
}

/// Groups within groups, each with a part of its own number and a use of that of the innermost.
fn nested(depth: usize) -> String {
    let open = |n| format!("<group><part><n>{n}</n></part><use><n>{depth}</n></use>");
    format!("<r>{}{}</r>", (1..=depth).map(open).collect::<String>(), "</group>".repeat(depth))
}

#[test]
fn deeply_nested_scopes_are_judged_or_refused_by_a_limit() {
    let both = |key, keyref| {
        catalogue("", &(constraint("key", key, &["n"]) + &constraint("keyref", keyref, &["n"])))
    };
    let gate = both(".//part", ".//use");
    gate.accepts(&nested(9000));
    let duplicate = nested(9000).replace("<part><n>7<", "<part><n>8000<");
    assert_eq!(
        gate.judge(&duplicate).messages.iter().map(|it| &*it.id).collect::<Vec<_>>(),
        ["xsd.duplicate-key"]
    );
    both("part", "use").accepts(&nested(9000));
    both(".//group/part|part", "use").accepts(&nested(100));
    assert_eq!(
        both(".//group/part|part", "use").judge(&nested(9000)).messages[0].id,
        "limit.constraint-depth"
    );
}

/// A selector with a further alternative that picks nothing is checked in every scope, without short cuts.
#[test]
fn the_short_cuts_for_nested_scopes_change_no_verdict() {
    fn items(random: &mut fastrand::Rng, depth: u32) -> String {
        let item = |random: &mut fastrand::Rng| match random.u8(..5) {
            0 | 1 if depth > 0 => format!("<group>{}</group>", items(random, depth - 1)),
            2 => format!("<use><n>{}</n></use>", random.u8(..2)),
            _ => format!("<part><n>{}</n></part>", random.u8(..4)),
        };
        (0..random.u8(1..4)).map(|_| item(random)).collect()
    }
    let mut random = fastrand::Rng::with_seed(3);
    for (key, keyref) in [(".//part", ".//use"), (".//group/part", "use"), (".//part", ".//group/use")] {
        let gate = |more: &str| {
            let key = constraint("key", &format!("{key}{more}"), &["n"]);
            catalogue("", &(key + &constraint("keyref", &format!("{keyref}{more}"), &["n"])))
        };
        let (quick, plain) = (gate(""), gate("|absent"));
        for _ in 0..500 {
            let document = format!("<group>{}</group>", items(&mut random, 3));
            assert_eq!(quick.judge(&document).verdict, plain.judge(&document).verdict, "{key} {document}");
        }
    }
}
