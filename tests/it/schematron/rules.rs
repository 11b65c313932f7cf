//! Which rules fire, and at which nodes.

use xmlgate::{ValidatorOptions, Verdict};

use super::{judge, load, rule, rule_set, site, texts, validator, value_in};

const DOCUMENT: &str =
    "<r><a n='1'><b n='2'/>t<b n='3'><a n='4'><b n='5'/></a></b></a><!--c--><?p q?><b n='6'/></r>";

#[test]
fn a_context_matches_what_the_same_xslt_pattern_does() {
    for (context, expected) in [
        ("b", "2 3 5 6"),
        ("a/b", "2 3 5"),
        ("/r/b", "6"),
        ("/r/a//b", "2 3 5"),
        ("b//b", "5"),
        ("//a[@n = 4]/b | /r/a", "1 5"),
        ("b[2]", "3"),
        ("a/b[last()]", "3 5"),
        ("b[@n > 2][1]", "3 5 6"),
        ("*[starts-with(name(), 'a')][not(ancestor::b)]", "1"),
        ("(a | b)[@n mod 2 = 0]", "2 4 6"),
        ("r/(a | b)", "1 6"),
        ("b[@n = current()/../@n + 1]", "2 5"),
        ("b[/r/b/@n = 6][a]", "3"),
        ("b[xs:date(@n)]", ""),
        ("a/@n", "1 4"),
        ("text() | comment() | processing-instruction('p')", "t c q"),
        ("/r/a/node()", "2 t 3"),
        ("(//b)[3]", "5"),
    ] {
        let report = "<report test='true()'><value-of select='(@n, .)[1]'/></report>";
        let outcome = judge(&[rule(context, report), rule("/", "")].concat(), DOCUMENT);
        assert_eq!(texts(&outcome).join(" "), expected, "{context}");
    }
}

#[test]
fn in_a_pattern_only_the_first_matching_rule_fires_and_in_a_group_all_do() {
    let rules = "<rule context='b[@n = 2]'><report test='1'>first</report></rule>
                 <rule context='/r/a/b'><report test='1'>second</report></rule>";
    assert_eq!(texts(&judge(&format!("<pattern>{rules}</pattern>"), DOCUMENT)), ["first", "second"]);
    assert_eq!(texts(&judge(&format!("<group>{rules}</group>"), DOCUMENT)), ["first", "second", "second"]);
}

#[test]
fn a_phase_picks_patterns_and_brings_its_variables() {
    let site = site("");
    let body = "<phase id='one'><let name='v' value='1'/><active pattern='p'/></phase>
        <phase id='two'><let name='v' value='2'/><active pattern='p'/><active pattern='q'/></phase>
        <pattern id='p'><rule context='/'><report test='1'>p<value-of select='$v'/></report></rule></pattern>
        <pattern id='q'><rule context='/'><report test='1'>q</report></rule></pattern>";
    site.write("rules.sch", rule_set("xslt2' defaultPhase='one", body));
    let in_phase =
        |phase: &str| load(&site, ValidatorOptions { phase: Some(phase.into()), ..Default::default() });
    assert_eq!(texts(&validator(&site).validate("<r/>")), ["p1"]);
    assert_eq!(texts(&in_phase("two").unwrap().validate("<r/>")), ["p2", "q"]);
    assert!(in_phase("Two").unwrap_err().to_string().contains("no phase 'Two'; did you mean 'two'?"));
    site.run("schema check rules.sch", 0);
}

#[test]
fn abstract_patterns_and_rules_are_filled_in() {
    let body = "<pattern abstract='true' id='needs'>
          <rule abstract='true' id='base'><assert test='$part_2'>no <name/> part</assert></rule>
          <rule context='$whole'><let name='partly' value='1'/><extends rule='base'/><assert test='$part and $partly'/></rule>
        </pattern>
        <pattern is-a='needs'><param name='whole ' value='a'/><param name='part' value='b'/><param name='part_2' value='c'/></pattern>";
    let outcome = judge(body, "<r><a><b/></a><a><c/></a></r>");
    assert_eq!(texts(&outcome), ["no a part", "the test b and $partly is not true"]);
}

#[test]
fn variables_may_come_in_any_order_and_cost_nothing_unless_they_are_used() {
    let lets = "<let name='later' value='$first + 1'/><let name='first' value='count(//b)'/><let name='bad' value='error()'/>";
    assert_eq!(value_in("xslt2", lets, "$later", DOCUMENT), "5");
    let own = "<let name='n' value='@n'/><report test='//b[@n = $n + 1]'><value-of select='$n'/></report>";
    assert_eq!(texts(&judge(&rule("a", own), DOCUMENT)), ["1", "4"]);
}

#[test]
fn without_a_binding_values_are_converted_as_in_xpath_1() {
    for (expression, old, new) in [
        ("string(//@n)", "1", "?"),
        ("//b/@n", "2", "2 3 5 6"),
        ("'10' < '9'", "false", "true"),
        ("'1' = 1", "true", "?"),
        ("missing = false()", "true", "false"),
        ("missing + 1", "NaN", ""),
        ("1 div 0", "Infinity", "?"),
        ("number('1000000') * 10", "10000000", "1.0E7"),
        ("xs:decimal('0.1') + xs:decimal('0.2')", "0.3", "0.3"),
    ] {
        assert_eq!(
            [old, new],
            ["", "xslt2"].map(|binding| value_in(binding, "", expression, DOCUMENT)),
            "{expression}"
        );
    }
}

#[test]
fn the_additions_of_xpath_3_1_and_exact_numbers_are_there() {
    for (expression, expected) in [
        ("let $a := 2, $b := $a * 3 return $a || '-' || $b", "2-6"),
        ("(//b ! string(@n)) => tail() => string-join('+')", "3+5+6"),
        ("head(sort(//Q{}b/@n/(-.)))", "-6"),
        ("xs:integer('3214282912345698765432161182') mod 97", "1"),
        ("0.1 * 3 = 0.3, round(2.345, 2), 10 div 3", "true 2.35 3.333333333333333333"),
        ("replace('abab', '(a)b\\1', '$1$1'), matches('É', 'é', 'i')", "aab true"),
    ] {
        assert_eq!(value_in("xslt2", "", expression, DOCUMENT), expected, "{expression}");
    }
}

#[test]
fn the_xsd_comes_first_and_rules_see_all_that_it_passes_over() {
    let site = site(&rule(
        "/",
        "<report test='1'><value-of select=\"string-to-codepoints(r), count(//comment())\"/></report>",
    ));
    site.write("r.xsd", crate::engine::xsd("", "<xs:element name='r'><xs:complexType><xs:sequence><xs:element name='n' type='xs:int' maxOccurs='9'/></xs:sequence></xs:complexType></xs:element>"));
    let both =
        load(&site, ValidatorOptions { schema: vec![site.path("r.xsd")], ..Default::default() }).unwrap();
    let document = "<!--a--><r>\r\n<n>1</n><!--b--> <n><![CDATA[2]]></n>\r<n>&#51;</n></r>";
    assert_eq!(texts(&both.validate(document)), ["10 49 32 50 10 51 2"]);
    assert_eq!(both.validate(document).messages, validator(&site).validate(document).messages);
    let ids: Vec<_> = both.validate("<r><n>x</n></r>").messages.into_iter().map(|it| it.id).collect();
    assert_eq!(ids, ["xsd.datatype"]);
}

#[test]
fn a_document_that_no_rule_applies_to_does_not_pass_for_valid() {
    let site = site(&rule("invoice", "<assert test='total'/>"));
    let outcome = validator(&site).validate("<qty>1</qty>");
    assert_eq!((outcome.verdict, &*outcome.messages[0].id), (Verdict::Refused, "sch.no-rule-fired"));
    assert_eq!(validator(&site).validate("<invoice><total/></invoice>").verdict, Verdict::Valid);
    let optional = load(&site, ValidatorOptions { schema_optional: true, ..Default::default() }).unwrap();
    assert_eq!(optional.validate("<qty>1</qty>").verdict, Verdict::WellFormed);
    let with_xsd =
        load(&site, ValidatorOptions { schema: vec![site.path("qty.xsd")], ..Default::default() }).unwrap();
    let outcome = with_xsd.validate("<qty>1</qty>");
    assert_eq!((outcome.verdict, &*outcome.messages[0].id), (Verdict::Valid, "sch.no-rule-fired"));
}

#[test]
fn an_entity_whose_text_is_unknown_refuses_the_document() {
    let outcome = judge(&rule("r", "<assert test='. = 20'/>"), "<!DOCTYPE r SYSTEM 'r.dtd'><r>&minus;20</r>");
    assert_eq!(outcome.verdict, Verdict::Refused);
}

#[test]
fn the_clock_can_be_set() {
    let site = site(&rule(
        "/",
        "<report test='1'><value-of select='current-dateTime(), implicit-timezone()'/></report>",
    ));
    let at = |now: &str| load(&site, ValidatorOptions { now: Some(now.into()), ..Default::default() });
    for (now, expected) in [
        ("2027-01-04T18:30:00+01:00", "2027-01-04T18:30:00+01:00 PT1H"),
        ("2027-01-04 17:30", "2027-01-04T17:30:00Z PT0S"),
        ("2027-01-04", "2027-01-04T00:00:00Z PT0S"),
    ] {
        assert_eq!(texts(&at(now).unwrap().validate("<r/>")), [expected]);
    }
    assert!(at("04.01.2027").unwrap_err().to_string().contains("--now takes a time such as"));
}

#[test]
fn each_rule_set_has_its_own_variables_and_prefixes() {
    let report = |n: u8| {
        format!("<ns prefix='p' uri='urn:{n}'/><let name='v' value='{n}'/>")
            + &rule("p:a", "<report test='1'><value-of select='$v, .'/></report>")
    };
    let site = site(&report(1));
    site.write("more.sch", rule_set("xslt2", &report(2)));
    let schematron = vec![site.path("rules.sch"), site.path("more.sch")];
    let both = xmlgate::Validator::new(ValidatorOptions { schematron, ..Default::default() }).unwrap();
    assert_eq!(texts(&both.validate("<r><a xmlns='urn:2'>x</a><a xmlns='urn:1'>y</a></r>")), ["2 x", "1 y"]);
}

#[test]
fn an_error_at_one_node_does_not_keep_its_siblings_from_matching() {
    let function = "<xsl:function name='f:is'><xsl:param name='n'/><xsl:sequence select='xs:decimal($n/@q) gt 0'/></xsl:function>";
    for context in [
        "l[xs:boolean(@q)]",
        "l[f:is(.)]",
        "l[xs:decimal(@q) gt 0] except l[@free]",
        "l[xs:decimal(@q) gt 0][1]",
    ] {
        let body =
            format!("{function}{}", rule(context, "<report test='1'><value-of select='@q'/></report>"));
        assert_eq!(texts(&judge(&body, "<r><l q='x'/><l q='1'/><l q='y'/></r>")), ["1"], "{context}");
    }
}

#[test]
fn a_missing_file_or_a_failed_global_variable_does_not_switch_a_rule_off() {
    for context in ["l[@c = document('none.xml')//c]", "l[$day gt xs:date('2027-01-01')]"] {
        let body =
            format!("<let name='day' value='xs:date(/r/@day)'/>{}", rule(context, "<assert test='1'/>"));
        let outcome = judge(&body, "<r day='x'><l c='a'/></r>");
        assert_eq!(
            outcome.messages.iter().map(|it| &*it.id).collect::<Vec<_>>(),
            ["sch.evaluation"],
            "{context}"
        );
    }
}

#[test]
fn the_later_variables_of_a_pattern_see_the_one_that_hides_another() {
    let body = "<let name='x' value='100'/><pattern><let name='x' value='5'/><let name='y' value='$x'/>\
                <rule context='r'><report test='1'><value-of select='$y'/></report></rule></pattern>";
    assert_eq!(texts(&judge(body, "<r/>")), ["5"]);
}
