//! Finding the schema from a document's own hints.

use xmlgate::engine::Verdict::*;

use super::*;

#[test]
fn a_hint_is_followed_however_it_is_spelled() {
    let site = Site::new();
    site.write("in/Vendor files/Stock v2.xsd", value_xsd("urn:a", "int"));
    site.write("in/Vendor files/Plain.xsd", value_xsd("", "int"))
        .write("in/a%20b.xsd", value_xsd("urn:a", "int"));
    let absolute = site.path("in/Vendor files").display().to_string().replace(' ', "%20");
    for validator in site.validators("") {
        for (namespace, location) in [
            ("urn:a", "Vendor%20files/Stock%20v2.xsd"),
            ("urn:a", "Vendor files/Stock v2.xsd"),
            ("urn:a", r".\Vendor%20files\Stock%20v2.xsd"),
            ("urn:a", "vendor%20FILES/stock%20V2.XSD"),
            ("urn:a", "../in/nowhere/../Vendor%20files//Stock%20v2.xsd"),
            ("urn:a", "a%20b.xsd"),
            ("urn:a", &format!("{absolute}/Stock%20v2.xsd")),
            ("urn:a", &format!("file://{absolute}/Stock%20v2.xsd")),
            ("urn:a", &format!("FILE://localhost{absolute}/Stock%20v2.xsd")),
            ("", "  Vendor files/Plain.xsd "),
            ("", "file:Vendor%20files/Plain.xsd"),
        ] {
            expect(&site.judge(&validator, hinted("v", namespace, location, "1")), Valid, &[]);
            expect_verdict(&site.judge(&validator, hinted("v", namespace, location, "x")), Invalid);
        }
        assert_eq!(validator.cache_stats().misses, 3, "one compilation for each file");
    }
}

#[test]
fn a_refusal_says_what_to_pass() {
    let site = Site::new();
    let validator = site.validator("");
    let judge = |location| site.judge(&validator, hinted("v", "urn:a", location, "1"));
    expect_refusal(
        &judge("https://example.com/a.xsd"),
        "schema.not-found",
        &["URL", "--catalog", "schema fetch", "--schema "],
    );
    expect_refusal(&judge("gone.xsd"), "schema.not-found", &["gone.xsd", "does not exist", "--schema-dir"]);
    expect_refusal(&judge(r"\\server\share\a.xsd"), "schema.not-found", &["another machine", "--schema-dir"]);
    #[cfg(unix)]
    expect_refusal(&judge(r"C:\Users\me\a.xsd"), "schema.not-found", &["another machine", "--schema-dir"]);
    expect_refusal(&site.judge(&validator, "<v/>"), "schema.none", &["--schema FILE", "--schema-optional"]);
}

#[test]
fn being_malformed_comes_before_having_no_schema() {
    let site = Site::new();
    expect_verdict(&site.judge(&site.validator(""), "<a><b></a>"), Malformed);
}

#[test]
fn schema_optional_excuses_only_a_document_that_names_none() {
    let site = Site::new();
    site.write("in/a.xsd", value_xsd("", "int"));
    let validator = site.validator("schema-optional = true");
    expect(&site.judge(&validator, "<v>x</v>"), WellFormed, &[]);
    expect_verdict(&site.judge(&validator, "<v>x"), Malformed);
    expect_verdict(&site.judge(&validator, hinted("v", "", "a.xsd", "x")), Invalid);
    expect_verdict(&site.judge(&validator, hinted("v", "", "gone.xsd", "x")), Refused);
    expect_verdict(
        &site.judge(&validator, format!("<v {XSI} xsi:schemaLocation='urn:b gone.xsd'/>")),
        Refused,
    );
}

#[test]
fn a_named_schema_overrides_hints_and_well_formed_only_ignores_them() {
    let site = Site::new();
    site.write("strict.xsd", value_xsd("urn:a", "int")).write("in/loose.xsd", value_xsd("urn:a", "string"));
    let document = hinted("v", "urn:a", "loose.xsd", "x");
    for options in ["schema = 'strict.xsd'", "schema = 'strict.xsd'\nfollow-hints = true"] {
        expect_verdict(&site.judge(&site.validator(options), &document), Invalid);
    }
    let validator = site.validator("well-formed-only = true");
    expect(&site.judge(&validator, hinted("v", "", "../gone.xsd", "x")), WellFormed, &[]);
}

#[test]
fn a_lone_location_is_used_with_a_warning() {
    let site = Site::new();
    site.write("in/a.xsd", value_xsd("urn:a", "int")).write("in/none.xsd", value_xsd("", "int"));
    let validator = site.validator("");
    let judge = |namespace: &str, hint: &str, value: &str| {
        site.judge(
            &validator,
            format!("<v xmlns='{namespace}' {XSI} xsi:schemaLocation='{hint}'>{value}</v>"),
        )
    };
    expect(&judge("urn:a", "a.xsd", "1"), Valid, &["schema.lone-location"]);
    expect(&judge("", "none.xsd", "1"), Valid, &["schema.lone-location"]);
    expect(&judge("urn:a", "urn:a a.xsd stray.xsd", "1"), Valid, &[]);
    expect_verdict(&judge("urn:a", "a.xsd", "x"), Invalid);
    expect_refusal(&judge("urn:a", "urn:a", "1"), "schema.none", &[]);
}

#[test]
fn a_hint_for_another_version_of_the_namespace_makes_the_root_invalid() {
    let site = Site::new();
    site.write("in/a.xsd", value_xsd("urn:a:1", "int"));
    for hint in ["urn:a:1 a.xsd", "urn:a:2 a.xsd"] {
        let document = format!("<v xmlns='urn:a:2' {XSI} xsi:schemaLocation='{hint}'>1</v>");
        expect_verdict(&site.judge(&site.validator(""), document), Invalid);
    }
}

#[test]
fn further_hints_on_the_root_add_their_namespaces() {
    let site = Site::new();
    site.write("in/box.xsd", box_xsd("urn:box", "lax"));
    site.write("in/a.xsd", value_xsd("urn:a", "int")).write("in/b.xsd", value_xsd("urn:b", "int"));
    for validator in site.validators("") {
        let judge = |hints: &str| {
            let content = "<v xmlns='urn:a'>x</v>";
            site.judge(
                &validator,
                format!("<box xmlns='urn:box' {XSI} xsi:schemaLocation='{hints}'>{content}</box>"),
            )
        };
        expect_verdict(&judge("urn:a a.xsd\n urn:b b.xsd urn:box box.xsd"), Invalid);
        expect_verdict(&judge("urn:box box.xsd urn:b b.xsd urn:a a.xsd"), Invalid);
        assert_eq!(validator.cache_stats().misses, 1, "the order makes no second grammar");
        expect(&judge("urn:box box.xsd urn:a http://example.com/a.xsd"), Valid, &["schema.hint-unused"]);
    }
}

#[test]
fn a_hint_for_a_namespace_that_the_schema_imports_is_ignored() {
    let site = Site::new();
    let body = r#"<xs:import namespace="urn:a" schemaLocation="a.xsd"/><xs:element name="r"/>"#;
    site.write("in/r.xsd", xsd("urn:r", body)).write("in/a.xsd", value_xsd("urn:a", "int"));
    site.write("in/copy/a.xsd", value_xsd("urn:a", "int"));
    for location in ["copy/a.xsd", "http://example.com/a.xsd", "../../a.xsd"] {
        let document =
            hinted("r", "urn:r", &format!("r.xsd urn:a {location}"), &hinted("v", "urn:a", location, "1"));
        expect(&site.judge(&site.validator("level = 'strict'"), document), Valid, &[]);
    }
}

#[test]
fn inner_hints_start_validation_again_once_however_many_there_are() {
    let site = Site::new();
    site.write("in/box.xsd", box_xsd("urn:box", "strict"));
    let mut parts = String::new();
    for n in 0..30 {
        site.write(&format!("in/{n}.xsd"), value_xsd(&format!("urn:{n}"), "int"));
        parts += &hinted("v", &format!("urn:{n}"), &format!("{n}.xsd"), "1");
    }
    for validator in site.validators("") {
        expect(&site.judge(&validator, hinted("box", "urn:box", "box.xsd", &parts)), Valid, &[]);
        assert_eq!(validator.cache_stats().misses, 2);
        let faulty = format!("{parts}\n<v xmlns='urn:7'>x</v>");
        let outcome = site.judge(&validator, hinted("box", "urn:box", "box.xsd", &faulty));
        expect_verdict(&outcome, Invalid);
        assert_eq!(outcome.messages.iter().map(|it| it.position.unwrap().line).collect::<Vec<_>>(), [2]);
        // What one document's hints added is not there for the next.
        expect_verdict(
            &site.judge(&validator, hinted("box", "urn:box", "box.xsd", "<v xmlns='urn:7'>1</v>")),
            Invalid,
        );
    }
}

#[test]
fn an_inner_hint_may_bring_a_member_of_a_substitution_group() {
    let site = Site::new();
    let model = "<xs:complexType><xs:sequence><xs:element ref='head'/></xs:sequence></xs:complexType>";
    site.write(
        "in/r.xsd",
        xsd("urn:r", &format!("<xs:element name='head'/><xs:element name='r'>{model}</xs:element>")),
    );
    let member = "<xs:element name='v' substitutionGroup='r:head' xmlns:r='urn:r'/>";
    site.write(
        "in/a.xsd",
        xsd("urn:a", &format!("<xs:import namespace='urn:r' schemaLocation='r.xsd'/>{member}")),
    );
    for validator in site.validators("") {
        expect(
            &site.judge(&validator, hinted("r", "urn:r", "r.xsd", &hinted("v", "urn:a", "a.xsd", ""))),
            Valid,
            &[],
        );
    }
}

#[test]
fn an_inner_hint_that_leads_nowhere_is_one_warning_at_its_place() {
    let site = Site::new();
    site.write("in/box.xsd", box_xsd("urn:box", "lax")).write("in/b.xsd", value_xsd("urn:b", "int"));
    let remote = format!("\n{}", hinted("v", "urn:a", "http://example.com/a.xsd", "x")).repeat(50);
    for more in [String::new(), hinted("v", "urn:b", "b.xsd", "1")] {
        let outcome =
            site.judge(&site.validator(""), hinted("box", "urn:box", "box.xsd", &format!("{remote}{more}")));
        expect(&outcome, Valid, &["schema.hint-unused"]);
        assert_eq!(outcome.messages[0].position.unwrap().line, 2);
    }
}

#[test]
fn follow_hints_adds_namespaces_and_never_touches_the_named_ones() {
    let site = Site::new();
    site.write("box.xsd", box_xsd("urn:box", "strict")).write("in/a.xsd", value_xsd("urn:a", "int"));
    site.write("in/extra.xsd", value_xsd("urn:box", "string"));
    site.write(
        "in/via.xsd",
        xsd("urn:via", r#"<xs:import namespace="urn:box" schemaLocation="extra.xsd"/>"#),
    );
    let document = format!("<box xmlns='urn:box'>{}</box>", hinted("v", "urn:a", "a.xsd", "1"));
    expect_verdict(&site.judge(&site.validator("schema = 'box.xsd'"), &document), Invalid);
    for validator in site.validators("schema = 'box.xsd'\nfollow-hints = true") {
        expect(&site.judge(&validator, &document), Valid, &[]);
        for hint in ["urn:box extra.xsd", "urn:other extra.xsd", "urn:via via.xsd"] {
            let document = format!("<v xmlns='urn:box' {XSI} xsi:schemaLocation='{hint}'/>");
            expect_verdict(&site.judge(&validator, document), Invalid);
        }
    }
}

#[test]
fn too_many_hints_are_refused() {
    let site = Site::new();
    site.write("in/box.xsd", box_xsd("urn:box", "lax"));
    let validator = site.validator("max-hints = 5");
    let inner: String = (0..6).map(|n| hinted("v", &format!("urn:{n}"), "gone.xsd", "")).collect();
    let on_root = format!("box.xsd{}", " urn:a a.xsd".repeat(5));
    for document in [hinted("box", "urn:box", "box.xsd", &inner), hinted("box", "urn:box", &on_root, "")] {
        expect_refusal(&site.judge(&validator, document), "limit.hints", &["--max-hints"]);
    }
}

#[test]
fn a_hinted_schema_that_does_not_load_refuses_the_document_with_errors_only() {
    let site = Site::new();
    site.write("in/typo.xsd", value_xsd("", "integr")).write("in/cut.xsd", &value_xsd("", "int")[..80]);
    for validator in site.validators("") {
        for name in ["typo.xsd", "cut.xsd"] {
            let outcome = site.judge(&validator, hinted("v", "", name, "1"));
            expect_refusal(&outcome, "schema.does-not-load", &[name]);
            assert!(outcome.messages[1].file.as_ref().unwrap().ends_with(name), "{outcome:#?}");
            assert!(outcome.messages.iter().all(|it| it.condition == xmlgate::message::Condition::Error));
        }
    }
}
