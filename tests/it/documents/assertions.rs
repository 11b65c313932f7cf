//! The assertions and type alternatives of XSD 1.1.

use xmlgate::engine::{ValidatorOptions, Verdict};
use xmlgate::limits::Limits;

use super::{Gate, Trickle, XSI};

fn element(name: &str, occurs: &str, content: &str) -> String {
    format!("<xs:element name='{name}' {occurs}><xs:complexType>{content}</xs:complexType></xs:element>")
}

fn lines(line_test: &str, root_test: &str) -> String {
    let line = format!(
        "<xs:sequence><xs:element name='net' type='xs:decimal'/></xs:sequence>
         <xs:attribute name='rate' type='xs:int' default='20'/><xs:assert test=\"{line_test}\"/>"
    );
    let lines = element("line", "maxOccurs='unbounded'", &line);
    let assert =
        if root_test.is_empty() { String::new() } else { format!("<xs:assert test=\"{root_test}\"/>") };
    element("r", "", &format!("<xs:sequence>{lines}</xs:sequence>{assert}"))
}

#[test]
fn a_test_sees_typed_values_and_defaults_and_nothing_around_its_element() {
    let gate = Gate::new(&lines(
        "net lt @rate and empty(..) and empty(preceding::*) and empty(text() | comment())",
        "sum(line/net) eq 9.3 and data(line[1]/@rate) instance of xs:int",
    ));
    let right =
        "<r><line> <net>9.1</net><!-- c --></line>\n<line rate='010'><net>0.<!-- c -->2</net></line></r>";
    gate.accepts(right);
    assert!(gate.validator.is_valid(xmlgate::Document::stream(&mut Trickle(right.as_bytes(), 1))));
    let wrong = "<r><line><net>1</net></line>\n<line rate='1'><net>2</net></line></r>";
    assert_eq!(gate.faults(wrong), ["xsd.assert 2 /r/line[2]", "xsd.assert 1 /r"]);
}

#[test]
fn a_message_has_the_words_the_test_and_the_values() {
    let attributes = "<xs:attribute name='min' type='xs:int'/><xs:attribute name='max' type='xs:int'/>";
    let gate = |assert: &str| Gate::of_root(&format!("{attributes}{assert}"));
    let wrong = "<r min='10' max='9'/>";
    let message = gate("<xs:assert test='@min le @max'/>").judge(wrong).messages.remove(0);
    assert_eq!(
        message.text,
        "r fails the assertion \"@min le @max\"; found 10, expected at most 9 (@min is '10', @max is '9')"
    );
    assert_eq!((message.found.unwrap(), message.expected.unwrap()), ("10".into(), "at most 9".into()));
    assert!(message.schema.unwrap().ends_with("test.xsd:2"));
    for words in [
        "xmlns:x='http://xerces.apache.org' x:message='Swap them'>",
        "xmlns:s='http://saxon.sf.net/' s:message='Swap them.'>",
        "><xs:annotation><xs:appinfo>no</xs:appinfo><xs:documentation>\n Swap <b>them</b></xs:documentation></xs:annotation>",
    ] {
        let said = gate(&format!("<xs:assert test='@min le @max' {words}</xs:assert>")).says(wrong);
        assert!(said.starts_with("r fails an assertion: Swap them; the test is"), "{said}");
    }
    let said = gate("<xs:assert test='@min idiv @max = 1'/>").says("<r min='1' max='0'/>");
    assert!(said.contains("cannot be evaluated") && said.contains("FOAR0001"), "{said}");
}

#[test]
fn a_misspelt_value_is_not_reported_again_by_an_assertion() {
    let gate = Gate::new(&lines("net gt 0", "sum(line/net) gt 0"));
    assert_eq!(gate.faults("<r><line><net>1,5</net></line></r>"), ["xsd.datatype 1 /r/line/net"]);
}

#[test]
fn a_derived_type_keeps_the_assertions_of_its_base() {
    let gate = Gate::new(
        "<xs:element name='r' type='base' nillable='true'/>
         <xs:complexType name='base'><xs:simpleContent><xs:extension base='xs:int'>
           <xs:assert test='empty($value) or $value gt 0'/></xs:extension></xs:simpleContent></xs:complexType>
         <xs:complexType name='small'><xs:simpleContent><xs:restriction base='base'>
           <xs:assert test='$value lt 10'/></xs:restriction></xs:simpleContent></xs:complexType>",
    );
    gate.accepts("<r>10</r>");
    gate.accepts(&format!("<r {XSI} xsi:nil='true'/>"));
    let faults = |value| gate.faults(&format!("<r {XSI} xsi:type='small'>{value}</r>")).len();
    assert_eq!([0, 5, 10].map(faults), [1, 0, 1]);
}

#[test]
fn a_facet_tests_a_value_also_in_a_list_and_a_union() {
    let gate = Gate::new(
        "<xs:simpleType name='even'><xs:restriction base='xs:int'><xs:assertion test='$value mod 2 = 0'
           xmlns:x='http://xerces.apache.org' x:message='{$value} is odd'/></xs:restriction></xs:simpleType>
         <xs:element name='one' type='even'/>
         <xs:element name='many'><xs:simpleType><xs:restriction>
           <xs:simpleType><xs:list><xs:simpleType><xs:union memberTypes='even xs:date'/></xs:simpleType></xs:list></xs:simpleType>
           <xs:assertion test='$value[1] instance of xs:date'/></xs:restriction></xs:simpleType></xs:element>",
    );
    assert!(gate.says("<one> 3 </one>").starts_with("'3' fails an assertion: 3 is odd"));
    gate.accepts("<many>2027-01-01 2 4</many>");
    assert_eq!(gate.faults("<many>2027-01-01 3</many>"), ["xsd.union 1 /many"]);
    assert_eq!(gate.faults("<many>2 2027-01-01</many>"), ["xsd.assert 1 /many"]);
}

#[test]
fn only_an_element_with_assertions_counts_against_the_limit_of_the_tree() {
    let document = format!("<r>{}</r>", "<line><net>1</net></line>".repeat(2_000));
    let judge = |root_test, limits| {
        Gate::with("", &lines("net gt 0", root_test), ValidatorOptions { limits, ..Default::default() })
            .judge(&document)
    };
    let small = Limits { max_tree_size: 10_000, ..Limits::default() };
    assert_eq!(judge("", small).verdict, Verdict::Valid);
    let endless = "every $a in line, $b in line, $c in line satisfies count(($a, $b, $c)/net) gt 0";
    let brief = Limits { max_rule_steps: 1_000, ..Limits::default() };
    for (outcome, id) in
        [(judge("sum(line/net) gt 0", small), "limit.tree-size"), (judge(endless, brief), "limit.rule-steps")]
    {
        assert_eq!((outcome.verdict, &*outcome.messages[0].id), (Verdict::Refused, id));
    }
}

#[test]
fn attributes_choose_a_type_even_if_they_are_inherited() {
    let value = "<xs:element name='v' type='xs:anyType' maxOccurs='9'>
        <xs:alternative test=\"@kind = 'int'\" type='xs:int'/>
        <xs:alternative test=\"@kind = 'old'\" type='xs:error'/>
        <xs:alternative test=\"@kind = 'date'\" type='xs:date'/>
        <xs:alternative type='xs:error'/></xs:element>";
    let group = |default| {
        format!("<xs:sequence>{value}</xs:sequence><xs:attribute name='kind' inheritable='true' {default}/>")
    };
    let groups =
        element("g", "maxOccurs='9'", &group("")) + &element("h", "minOccurs='0'", &group("default='date'"));
    let gate = Gate::of_root(&format!(
        "<xs:sequence>{groups}</xs:sequence><xs:attribute name='kind' inheritable='true'/>"
    ));
    gate.accepts("<r kind='date'><g kind='int'><v>1</v></g><g><v>2027-01-01</v></g></r>");
    gate.accepts("<r kind='int'><g><v>1</v></g><h><v>2027-01-01</v></h></r>");
    assert_eq!(gate.faults("<r><g kind='int'><v>x</v></g></r>"), ["xsd.datatype 1 /r/g/v"]);
    assert!(gate.says("<r kind='int'><g><v kind='old'>1</v></g></r>").contains("which the schema forbids"));
    let said = gate.says("<r><g kind='int'><v>1</v></g><g><v>1</v></g></r>");
    assert!(said.ends_with("expected \"@kind = 'int'\" or \"@kind = 'date'\""), "{said}");
}
