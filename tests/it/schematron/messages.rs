//! What a finding says.

use serde_json::json;
use xmlgate::{Condition, ValidatorOptions, Verdict};

use super::{judge, load, rule, site, texts};
use crate::support::json_lines;

#[test]
fn a_finding_has_the_rule_s_words_its_place_and_both_sides() {
    let assert = "<assert id='T-1' flag='fatal' role='sum' test='xs:decimal(total) = sum(line/xs:decimal(.))' \
                  subject='total' diagnostics='d' properties='p'>The <emph>total</emph> of\n <name/> is wrong.</assert>";
    let notes = "<diagnostics><diagnostic id='d' xml:lang='en'>It has <value-of select='count(line)'/> lines.</diagnostic></diagnostics>\
                 <properties><property id='p'>BT-109</property></properties>";
    let site = site(&(rule("order", assert) + notes));
    site.write("a.xml", "<orders><order><total>0</total></order><order><line>1200.5</line><line>4.50</line>\n <total>1250.00</total></order></orders>");
    let message =
        json_lines(&site.run("validate a.xml --schematron rules.sch --format json", 1).out)[0]["messages"]
            .clone();
    let expected = json!([{
        "id": "T-1", "condition": "error", "line": 2, "column": 2, "path": "/orders/order[2]/total",
        "text": "The total of order is wrong.", "found": "1250.00", "expected": "1205.00", "schema": "rules.sch:2",
        "test": "xs:decimal(total) = sum(line/xs:decimal(.))", "flag": "fatal", "role": "sum",
        "diagnostics": [{"id": "d", "language": "en", "text": "It has 2 lines."}],
        "properties": [{"id": "p", "text": "BT-109"}], "level": "reject",
    }]);
    assert_eq!(message, expected);
    site.run("validate a.xml --schematron rules.sch", 1)
        .says("The total of order is wrong. (It has 2 lines.; found 1250.00, expected 1205.00) [T-1]");
}

#[test]
fn the_sides_are_those_of_the_comparison_that_failed() {
    for (check, expected) in [
        ("assert test='count(b) = 1'", Some(("2", "1"))),
        ("assert test='3 > @n'", Some(("5", "less than 3"))),
        ("assert test=\"@c = ('EUR', 'USD')\"", Some(("XXX", "EUR or USD"))),
        ("assert test=\"@c = 'EUR' or @c = 'USD'\"", Some(("XXX", "EUR or USD"))),
        ("assert test='(@paid and @n = 1) or (not(@paid) and @n = 2)'", Some(("5", "2"))),
        ("assert test='if (@paid) then @n = 1 else @n = 3'", Some(("5", "3"))),
        ("assert test='every $b in b satisfies $b = 1'", Some(("2", "1"))),
        ("assert test='@paid = 1'", Some(("nothing", "1"))),
        ("assert test='@n = 0.1e0 + 0.2e0'", Some(("5", "0.3"))),
        ("report test='@n > 4'", Some(("5", "at most 4"))),
        ("assert test='@n = 1 or b = 3'", None),
        ("assert test='@paid'", None),
    ] {
        let outcome = judge(&rule("r", &format!("<{check}/>")), "<r n='5' c='XXX'><b>1</b><b>2</b></r>");
        let message = &outcome.messages[0];
        assert_eq!(message.found.as_deref().zip(message.expected.as_deref()), expected, "{check}");
    }
}

#[test]
fn the_flag_or_else_the_role_gives_the_condition() {
    use Condition::{Error, Info, Warning};
    for (attributes, usual, informational) in [
        ("", Error, Info),
        ("flag='WARN'", Warning, Warning),
        ("role='[WARNING]'", Warning, Warning),
        ("role='caution'", Warning, Warning),
        ("flag='information' role='error'", Info, Info),
        ("flag='fatal' role='warning'", Error, Error),
        ("flag='lawfulness' role='warn'", Warning, Warning),
    ] {
        let site = site(&rule("r", &format!("<report test='1' {attributes}/>")));
        for (informational_reports, condition) in [(false, usual), (true, informational)] {
            let outcome = load(&site, ValidatorOptions { informational_reports, ..Default::default() })
                .unwrap()
                .validate("<r/>");
            assert_eq!(outcome.messages[0].condition, condition, "{attributes}");
            assert_eq!(outcome.verdict, if condition == Error { Verdict::Invalid } else { Verdict::Valid });
        }
    }
}

#[test]
fn an_error_in_one_assertion_is_a_finding_and_the_others_still_run() {
    let checks = "<assert id='A' flag='warning' test='xs:decimal(.) > 0'/><assert test='@id'>no id</assert>";
    let outcome = judge(&rule("r", checks), "<r>1,5</r>");
    assert_eq!((outcome.verdict, &*outcome.messages[0].id), (Verdict::Invalid, "sch.evaluation"));
    assert_eq!(
        texts(&outcome),
        ["the rule A cannot be evaluated here: '1,5' is not a valid xs:decimal (FORG0001)", "no id"]
    );
}

#[test]
fn warnings_do_not_crowd_out_the_first_error() {
    let site = site(
        &[rule("w", "<report test='1' flag='warning'>w</report>"), rule("e", "<report test='1'>e</report>")]
            .concat(),
    );
    let validator = load(&site, ValidatorOptions { max_messages: 2, ..Default::default() }).unwrap();
    let outcome = validator.validate("<r><w/><w/><w/><e/><e/></r>");
    assert_eq!((outcome.verdict, texts(&outcome), outcome.omitted), (Verdict::Invalid, vec!["w", "e"], 3));
}

#[test]
fn svrl_is_xml_that_says_what_failed_and_where() {
    let site = site(
        "<pattern id='p'><rule context='*:b'><assert id='B' flag='fatal' test='. &lt; 2'>a &lt; b</assert></rule></pattern>",
    );
    site.write("a.xml", "<r xmlns='urn:r'><b>1</b><b>2</b></r>");
    site.write("report.xml", site.run("validate a.xml --schematron rules.sch --format svrl", 1).out);
    let summary = "<report test='1'><value-of select='../*:active-pattern/@id, @id, @flag, @test, @location, *:text'/></report>";
    site.write("rules.sch", super::rule_set("xslt2", &rule("*:failed-assert", summary)));
    site.run("validate report.xml --schematron rules.sch", 1)
        .says("p B fatal . < 2 /Q{urn:r}r[1]/Q{urn:r}b[2] a < b");
    site.write("cut.xml", "<r>");
    site.run("validate cut.xml --schematron rules.sch --format svrl", 1)
        .says("<svrl:failed-assert test=\"false()\" id=\"xml.");
    assert_eq!(
        site.run("validate a.xml cut.xml --schematron rules.sch --format svrl", 4)
            .says("for one document")
            .out,
        ""
    );
}
