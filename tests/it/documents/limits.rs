//! A document at a limit is judged, and one past it is refused with the option's name.

use xmlgate::engine::{Document, ValidatorOptions, Verdict};
use xmlgate::limits::Limits;

use super::{Gate, Trickle};

#[test]
fn each_limit_is_exact_and_names_its_option() {
    type Case = (&'static str, Limits, fn(usize) -> String);
    let usual = Limits::default();
    let cases: [Case; 7] = [
        ("depth", Limits { max_depth: 50, ..usual }, |n| "<r>".repeat(n) + &"</r>".repeat(n)),
        ("name-size", Limits { max_name_size: 50, ..usual }, |n| format!("<r><{}/></r>", "n".repeat(n))),
        ("name-size", Limits { max_name_size: 50, ..usual }, |n| format!("<r {}=''/>", "n".repeat(n))),
        ("tag-size", Limits { max_tag_size: 50, ..usual }, |n| format!("<r a='{}'/>", "x".repeat(n - 9))),
        ("value-size", Limits { max_value_size: 50, ..usual }, |n| {
            format!("<r><v>{}</v></r>", "1".repeat(n))
        }),
        ("value-size", Limits { max_value_size: 50, ..usual }, |n| format!("<v>{}</v>", "&#49;".repeat(n))),
        ("attributes", Limits { max_attributes: 50, ..usual }, |n| {
            format!("<r{}/>", (0..n).map(|i| format!(" a{i}=''")).collect::<String>())
        }),
    ];
    for (name, limits, document) in cases {
        let components = r#"<xs:element name="r"/><xs:element name="v" type="xs:integer"/>"#;
        // The schema file has to pass the limits too, so it keeps its tags short.
        let limits = Limits { max_tag_size: limits.max_tag_size + 10, ..limits };
        let at = if name == "tag-size" { 60 } else { 50 };
        let gate = Gate::with("", components, ValidatorOptions { limits, ..Default::default() });
        for size in [3, 10_000] {
            let judge =
                |n| gate.validator.validate(Document::stream(&mut Trickle(document(n).as_bytes(), size)));
            assert_eq!(judge(at).messages, [], "{name}");
            let past = judge(at + 1);
            assert_eq!((past.verdict, &*past.messages[0].id), (Verdict::Refused, &*format!("limit.{name}")));
            assert!(past.messages[0].text.ends_with(&format!("{at}; raise it with --max-{name}")));
        }
    }
}

#[test]
fn entities_and_defaults_cannot_multiply_a_document() {
    let limits = Limits { max_entity_expansion: 10_000, ..Limits::default() };
    let gate = Gate::with("", r#"<xs:element name="r"/>"#, ValidatorOptions { limits, ..Default::default() });
    let levels = |mark: &str, kind: &str| -> String {
        (0..9)
            .map(|n| format!("<!ENTITY {kind} e{} '{}'>", n + 1, format!("{mark}e{n};").repeat(10)))
            .collect()
    };
    for document in [
        format!("<!DOCTYPE r [<!ENTITY e0 ''>{}]><r>&e9;</r>", levels("&", "")),
        format!("<!DOCTYPE r [<!ENTITY e0 'x'>{}]><r a='&e9;'/>", levels("&", "")),
        format!("<!DOCTYPE r [<!ENTITY % e0 ''>{}%e9;]><r/>", levels("&#37;", "%")),
        format!("<!DOCTYPE r [<!ATTLIST a b CDATA '{}'>]><r>{}</r>", "x".repeat(1000), "<a/>".repeat(1000)),
    ] {
        let outcome = gate.judge(&document);
        assert_eq!((outcome.verdict, &*outcome.messages[0].id), (Verdict::Refused, "limit.entity-expansion"));
    }
}

#[test]
fn the_deepest_document_needs_no_stack() {
    let depth = Limits::default().max_depth;
    let gate = Gate::of_root(r#"<xs:sequence><xs:element ref="r" minOccurs="0"/></xs:sequence>"#);
    gate.accepts(&("<r>".repeat(depth) + &"</r>".repeat(depth)));
    let message = gate.judge(&("<r>".repeat(depth) + "x" + &"</r>".repeat(depth))).messages.remove(0);
    assert!(message.path.is_some_and(|path| path.len() < 200 && path.contains('…')));
}

#[test]
fn nested_bounds_are_refused_only_if_the_ways_to_count_do_not_merge() {
    let gate = |least, max_model_size| {
        let components = format!(
            r#"<xs:element name="r"><xs:complexType><xs:sequence minOccurs="1000" maxOccurs="1000">
            <xs:element name="v" minOccurs="{least}" maxOccurs="3"/></xs:sequence></xs:complexType></xs:element>"#
        );
        let limits = Limits { max_model_size, ..Limits::default() };
        Gate::with("", &components, ValidatorOptions { limits, ..Default::default() })
    };
    let document = |count| format!("<r>{}</r>", "<v/>".repeat(count));
    for least in [1, 2] {
        let gate = gate(least, 16);
        let is_valid = |count| gate.judge(&document(count)).is_ok();
        assert_eq!(
            [least * 1000 - 1, least * 1000, 2500, 3000, 3001].map(is_valid),
            [false, true, true, true, false]
        );
    }
    assert_eq!(gate(2, 3).faults(&document(2500)), ["limit.model-size 1 /r/v"]);
}
