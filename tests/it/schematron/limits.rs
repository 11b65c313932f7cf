//! Documents that ask too much of the rules, or that reach for other files.

use xmlgate::xml::Input;
use xmlgate::xml::dom::Dom;
use xmlgate::{Limits, ValidatorOptions, Verdict};

use super::{judge, load, rule, site, texts, validator};

#[test]
fn past_a_limit_the_document_is_refused_with_the_option_s_name_and_the_batch_goes_on() {
    let recursion = "<xsl:function name='f:down'><xsl:param name='n'/><xsl:sequence select='$n = 0 or f:down($n - 1)'/></xsl:function>";
    let checks = "<assert test='f:down(number((@depth, 0)[1]))'/><assert test='every $i in 1 to xs:integer((@steps, 0)[1]) satisfies $i > 0'/>";
    let site = site(&(recursion.to_owned() + &rule("/r", checks)));
    site.write("batch/1.xml", "<r depth='1000000'/>");
    site.write("batch/2.xml", "<r steps='1000000000000'/>");
    site.write("batch/3.xml", format!("<r>{}</r>", "<a>text</a>".repeat(5_000)));
    site.write("batch/4.xml", "<r depth='1500' steps='1000'/>");
    let ran =
        site.run("validate batch --schematron rules.sch --max-rule-steps 500000 --max-tree-size 50000", 1);
    ran.says("--max-rule-depth")
        .says("--max-rule-steps")
        .says("--max-tree-size")
        .says("4 read, 1 passed, 3 rejected");
}

#[test]
fn a_text_that_doubles_runs_into_the_limit_on_steps_before_it_fills_the_memory() {
    let doubling = "<xsl:function name='f:grow'><xsl:param name='s'/><xsl:sequence select='f:grow($s || $s)'/></xsl:function>";
    let site = site(&(doubling.to_owned() + &rule("r", "<assert test='f:grow(.)'/>")));
    let limits = Limits { max_rule_steps: 1_000_000, ..Limits::default() };
    let outcome =
        load(&site, ValidatorOptions { limits, ..Default::default() }).unwrap().validate("<r>a</r>");
    assert_eq!((outcome.verdict, &*outcome.messages[0].id), (Verdict::Refused, "limit.rule-steps"));
}

#[test]
fn deep_expressions_and_deep_documents_need_no_deep_stack() {
    let sum = format!("{}0 = 3000 * count(.)", "count(.) + ".repeat(3_000));
    let nested = format!("{}@a{}", "not((".repeat(900), "))".repeat(900));
    let document = format!("{}{}", "<r a=''>".repeat(9_000), "</r>".repeat(9_000));
    let checks = format!(
        "<assert test='{sum}'/><assert test='{nested}'/><assert test='deep-equal(., /r) and count(//r) = 9000'/>"
    );
    assert_eq!(judge(&rule("/r", &checks), &document).verdict, Verdict::Valid);
}

#[test]
fn an_address_from_the_document_reaches_only_the_rules_folder_and_allow() {
    let (site, outside) = (
        site(&rule("r", "<report test='doc(@href)'><value-of select='doc(@href)'/></report>")),
        crate::support::Site::new(""),
    );
    site.write("codes/a.xml", "<a>inside</a>");
    outside.write("secret.xml", "<a>outside</a>");
    let (rules, secret) = (validator(&site), format!("<r href='{}'/>", outside.path("secret.xml").display()));
    assert_eq!(texts(&rules.validate("<r href='codes/a.xml'/>")), ["inside"]);
    assert!(texts(&rules.validate(&secret))[0].contains("outside the allowed folders"));
    assert!(
        texts(&rules.validate(&secret.replace("secret", "missing")))[0]
            .contains("outside the allowed folders")
    );

    let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    server.set_nonblocking(true).unwrap();
    let outcome = rules.validate(&format!("<r href='http://{}/a.xml'/>", server.local_addr().unwrap()));
    assert!(texts(&outcome)[0].contains("rules open no connection") && server.accept().is_err());

    let allowed =
        load(&site, ValidatorOptions { allow: vec![outside.path("")], ..Default::default() }).unwrap();
    assert_eq!(texts(&allowed.validate(&secret)), ["outside"]);
    let (bundle, elsewhere) = (rules.bundle().unwrap(), tempfile::tempdir().unwrap());
    let moved = xmlgate::Validator::from_bundle(&bundle, elsewhere.path()).unwrap();
    assert!(texts(&moved.validate("<r href='codes/a.xml'/>")) == ["inside"] && !moved.is_self_contained());
}

#[test]
fn a_pattern_can_judge_the_documents_that_this_one_names() {
    let site = site(
        "<pattern documents='/r/@part'><rule context='b'><assert test='@n'>no n</assert></rule></pattern>",
    );
    site.write("data/a.xml", "<r part='b.xml'><b/></r>");
    site.write("data/b.xml", "<part>\n<b/></part>");
    site.run("validate data/a.xml --schematron rules.sch", 1)
        .says("data/a.xml: data/b.xml:2:1: reject: /part/b: no n");
}

#[test]
fn the_tree_takes_less_than_twice_the_document() {
    let order = std::fs::read_to_string("fixtures/incoming/po-1001.xml").unwrap();
    let order = &order[order.find("<Order").unwrap()..];
    for order in
        [order.to_owned(), order.lines().map(str::trim).collect::<Vec<_>>().join(" ").replace("> <", "><")]
    {
        let text = format!("<all>{}</all>", order.repeat(500));
        let dom =
            Dom::parse(Default::default(), Input::Bytes(&mut text.as_bytes()), &Limits::default()).unwrap();
        assert!(dom.size() < 2 * text.len(), "{} for {}", dom.size(), text.len());
    }
}

#[test]
fn keys_that_are_numbers_are_indexed_and_still_compared_exactly() {
    let key = "<xsl:key name='k' match='l' use='xs:decimal(@n)'/>";
    let site = site(
        &(key.to_owned()
            + &rule("l", "<report test=\"key('k', xs:decimal(@n))[2]\"><value-of select='@n'/></report>")),
    );
    let lines: String = (1..4_000).map(|n| format!("<l n='{n}'/>")).collect();
    let limits = Limits { max_rule_steps: 2_000_000, ..Limits::default() };
    let validator = load(&site, ValidatorOptions { limits, ..Default::default() }).unwrap();
    let outcome = validator.validate(&*format!("<r>{lines}<l n='7.0'/><l n='8.00000000000000000001'/></r>"));
    assert_eq!(texts(&outcome), ["7", "7.0"]);
}

#[test]
fn a_long_text_counts_as_steps_however_it_is_passed_on() {
    let limits = Limits { max_rule_steps: 1_000, ..Limits::default() };
    let document = format!("<r>{}</r>", "<l>some  more text</l>".repeat(4_000));
    for test in ["normalize-space(..) != .", "normalize-space(string(..)) != ."] {
        let site = site(&rule("l", &format!("<assert test='{test}'/>")));
        let validator = load(&site, ValidatorOptions { limits, ..Default::default() }).unwrap();
        assert_eq!(validator.validate(&*document).verdict, Verdict::Refused, "{test}");
    }
}
