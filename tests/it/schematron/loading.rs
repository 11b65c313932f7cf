//! Rule sets in several files, and rule sets with faults.

use xmlgate::engine::Level;
use xmlgate::{Validator, ValidatorOptions};

use super::{load, rule, rule_set, site, texts, validator};

const NAMESPACE: &str = "xmlns='http://purl.oclc.org/dsdl/schematron'";

#[test]
fn includes_start_from_the_file_that_holds_them() {
    let site = site("<include href='parts/all.sch#wanted'/><xsl:include href='parts/functions.xsl'/>");
    site.write(
        "parts/all.sch",
        rule_set("", "<pattern id='other'/><pattern id='wanted'><include href='deep\\rule.sch'/></pattern>"),
    );
    site.write(
        "parts/deep/rule.sch",
        format!("<rule {NAMESPACE} context='r'><extends href='../base.sch'/></rule>"),
    );
    site.write("parts/base.sch", format!("<rule {NAMESPACE} xmlns:f='urn:functions'>\n<report test='1'><value-of select=\"f:twice(doc('codes.xml'))\"/></report></rule>"));
    site.write("parts/codes.xml", "<n>21</n>");
    site.write("parts/functions.xsl", "<stylesheet xmlns='http://www.w3.org/1999/XSL/Transform' xmlns:g='urn:functions'><function name='g:twice'><param name='n'/><sequence select='2 * $n'/></function></stylesheet>");
    let validator = validator(&site);
    let outcome = validator.validate("<r/>");
    assert_eq!(texts(&outcome), ["42"]);
    assert!(outcome.messages[0].schema.as_ref().unwrap().ends_with("base.sch:2"));

    let (bundle, elsewhere) = (validator.bundle().unwrap(), tempfile::tempdir().unwrap());
    drop(site);
    assert_eq!(texts(&Validator::from_bundle(&bundle, elsewhere.path()).unwrap().validate("<r/>")), ["42"]);
}

#[test]
fn what_could_change_a_verdict_is_an_error_with_its_line() {
    for (body, cause) in [
        (rule("r", "<assert test='a +'/>"), "expected a name, a value or '(' at character 4"),
        (rule("r", "<assert test='p:a'/>"), "the prefix 'p' is not declared"),
        (rule("r", "<assert test='$v'/>"), "the variable $v is not declared"),
        (rule("r", "<assert test='cout(a)'/>"), "did you mean count()?"),
        (rule("r", "<assert test=\"matches(., '[a')\"/>"), "a class is not closed"),
        (rule("r", "<assert test=\"key('k', .)\"/>"), "no xsl:key is named 'k'"),
        (rule("r", "<assert/>"), "<assert> needs the attribute test"),
        (rule("r", "<asert test='a'/>"), "<asert> is not supported within <rule>"),
        (rule("r", "<assert xmlns='' test='a'/>"), "<assert> is not supported within <rule>"),
        ("<i:include xmlns:i='http://www.w3.org/2001/XInclude' href='a.sch'/>".to_owned(), "<i:include> is not"),
        ("<pattern abstract='true' id='a' documents='@a'/><pattern is-a='a'/>".to_owned(), "documents of <pattern>"),
        ("<xsl:key name='k' match='a[current()/@b]' use='.'/>".to_owned(), "current() is not supported"),
        (rule("r", "<xsl:if test='a'><assert test='b'/></xsl:if>"), "<xsl:if> is not supported"),
        (rule("r", "<f:wrap><assert test='b'/></f:wrap>"), "<f:wrap> is not supported"),
        (rule("r", "<extends rule='none'/>"), "there is no abstract rule 'none'"),
        (rule("r\" visit-each=\"a", ""), "visit-each of <rule> is not supported"),
        ("<pattern><rule abstract='true' id='a'><extends rule='a'/></rule><rule context='r'><extends rule='a'/></rule></pattern>".into(), "extends itself"),
        ("<pattern is-a='none'/>".into(), "there is no abstract pattern 'none'"),
        ("<let name='a' value='$b'/><let name='b' value='$a'/>".into(), "is not declared"),
        ("<let name='a' value='1'/><let name='a' value='2'/>".into(), "with another value"),
        ("<xsl:strip-space elements='*'/>".into(), "<xsl:strip-space> is not supported"),
        ("<xsl:function name='f:a'><xsl:call-template name='t'/></xsl:function>".into(), "<xsl:call-template> is not supported"),
        ("<include href='none.sch'/>".into(), "`none.sch` does not exist"),
        ("<include href='rules.sch'/>".into(), "includes itself"),
        ("<include href='https://example.com/more.sch'/>".into(), "rules open no connection"),
    ] {
        let error = load(&site(&body), ValidatorOptions::default()).expect_err(&body).to_string();
        assert!(error.contains(cause) && error.contains("rules.sch:2:"), "{body}: {error}");
    }
}

#[test]
fn a_slip_is_a_warning_and_at_strict_an_error() {
    let report = "<report test='1'><value-of select='$p'/></report>";
    for (body, cause) in [
        (
            format!(
                "<pattern abstract='true' id='a'><rule context='r'>{report}</rule></pattern>\
                     <pattern is-a='a'><param name='p' value='1'/><param name='p' value='2'/></pattern>"
            ),
            "declared twice; the first counts",
        ),
        (
            format!(
                "<let name='p' value='1'/><pattern><rule abstract='true' id='a'>{report}</rule></pattern>"
            ) + &rule("r", "<extends rule='a'/>"),
            "rules of other patterns extend",
        ),
        (
            format!(
                "<let name='p' value='2'/><pattern><let name='p' value='1'/><rule context='r'>{report}</rule></pattern>"
            ),
            "is declared at",
        ),
    ] {
        let site = site(&body);
        let validator = validator(&site);
        assert_eq!(texts(&validator.validate("<r/>")), ["1"]);
        assert!(validator.schema().unwrap().warnings[0].text.contains(cause), "{body}");
        let strict = load(&site, ValidatorOptions { level: Level::Strict, ..Default::default() });
        assert!(strict.unwrap_err().to_string().contains(cause));
    }
}

#[test]
fn schema_check_takes_rule_sets_and_says_what_another_file_is() {
    let site = site(&rule("r", "<assert test='a'/>"));
    site.run("schema check qty.xsd rules.sch", 0).says("2 files");
    site.write("broken.sch", rule_set("xslt2", &rule("r", "<assert test='a['/>")));
    site.write("part.sch", format!("<pattern {NAMESPACE}/>"));
    site.run("schema check broken.sch", 2).says("broken.sch:2:");
    site.run("schema check --each .", 2).says("Checked 3 schemas: 2 loaded, 1 did not");
    site.run("validate part.sch --schematron qty.xsd", 2).says("this is an XSD; give it with --schema");
    site.write("made.xsl", "<stylesheet xmlns='http://www.w3.org/1999/XSL/Transform'/>");
    site.run("validate part.sch --schematron made.xsl", 2).says("use the .sch file that it was made from");
}

#[test]
fn rules_are_compiled_once_and_again_when_their_file_changes() {
    let site = site(&rule("r", "<report test='1'>old</report>"));
    let validator = validator(&site);
    (0..3).for_each(|_| assert_eq!(texts(&validator.validate("<r/>")), ["old"]));
    assert_eq!(validator.cache_stats().misses, 1);
    site.write("rules.sch", rule_set("xslt2", &rule("r", "<report test='1'>the new one</report>")));
    // Files are looked at only every few milliseconds.
    let is_new = |_| {
        std::thread::sleep(std::time::Duration::from_millis(20));
        texts(&validator.validate("<r/>")) == ["the new one"]
    };
    assert!((0..500).any(is_new));
}
