//! Looking up the namespaces that wildcards meet.

use xmlgate::engine::Verdict::*;

use super::*;

fn boxed(namespace: &str, content: &str) -> String {
    format!("<box xmlns='{namespace}'>{content}</box>")
}

fn library(process: &str) -> Site {
    let site = Site::new();
    site.write("lib/outer.xsd", box_xsd("urn:outer", process))
        .write("lib/inner.xsd", box_xsd("urn:inner", process));
    site.write("lib/a.xsd", value_xsd("urn:a", "int")).write("lib/b.xsd", value_xsd("urn:b", "date"));
    site
}

#[test]
fn a_payload_is_checked_wherever_the_user_keeps_its_schema() {
    for process in ["lax", "strict"] {
        let site = library(process);
        let entries =
            ["outer", "inner", "a", "b"].map(|it| format!("<uri name='urn:{it}' uri='lib/{it}.xsd'/>"));
        site.write("catalog.xml", catalog(&entries.concat()));
        for options in
            ["schema-dir = 'lib'", "catalog = 'catalog.xml'", "schema = 'lib/outer.xsd'\nschema-dir = 'lib'"]
        {
            let validator = site.validator(options);
            for (date, ids) in [("2026-01-01", &[][..]), ("soon", &["xsd.datatype"])] {
                let inner = boxed("urn:inner", &format!("<v xmlns='urn:b'>{date}</v>"));
                let document = boxed("urn:outer", &format!("<v xmlns='urn:a'>1</v>{inner}"));
                let outcome = validator.validate(Document::stream(&mut document.as_bytes()));
                expect(&outcome, if ids.is_empty() { Valid } else { Invalid }, ids);
                assert!(outcome.unchecked.is_empty());
            }
        }
    }
}

#[test]
fn a_namespace_without_a_schema_is_listed_or_is_an_error() {
    let document = boxed("urn:outer", "<x xmlns='urn:x'><y/></x><v xmlns='urn:a'>1</v><x xmlns='urn:x'/>");
    let site = library("lax");
    assert_eq!(site.judge(&site.validator("schema-dir = 'lib'"), &document).unchecked, ["urn:x"]);
    assert_eq!(
        site.judge(&site.validator("schema = 'lib/outer.xsd'"), &document).unchecked,
        ["urn:x", "urn:a"]
    );
    let site = library("strict");
    let outcome =
        site.judge(&site.validator("schema-dir = 'lib'"), boxed("urn:outer", "<box xmlns='urn:x'/>"));
    expect(&outcome, Invalid, &["xsd.undeclared-element"]);
    assert!(outcome.messages[0].text.contains("no schema for the namespace 'urn:x'"));
    let site = library("skip");
    let outcome = site.judge(&site.validator("schema-dir = 'lib'"), document.replace(">1<", ">x<"));
    assert!(outcome.is_ok() && outcome.unchecked.is_empty());
}

#[test]
fn a_schema_that_one_document_has_added_is_not_in_force_for_the_next() {
    let site = library("lax");
    site.write("lib/t.xsd", xsd("urn:t", "<xs:element name='t'/><xs:complexType name='T'/>"));
    let validator = site.validator("schema-dir = 'lib'");
    let typed = boxed("urn:outer", &format!("<x xmlns='urn:x' {XSI} xmlns:t='urn:t' xsi:type='t:T'/>"));
    let before = site.judge(&validator, &typed);
    expect(&site.judge(&validator, boxed("urn:outer", "<t xmlns='urn:t'/>")), Valid, &[]);
    assert_eq!(site.judge(&validator, &typed), before);
}

#[test]
fn attributes_and_each_file_of_a_namespace_are_looked_up() {
    let site = library("lax");
    site.write("lib/n.xsd", xsd("urn:n", "<xs:attribute name='n' type='xs:int'/>"));
    site.write("lib/v.xsd", value_xsd("", "int"))
        .write("lib/w.xsd", xsd("", "<xs:element name='w' type='xs:int'/>"));
    let validator = site.validator("schema-dir = 'lib'");
    let judge = |content| site.judge(&validator, boxed("urn:outer", content));
    expect(&judge("<x xmlns='urn:x' xmlns:n='urn:n' n:n='x'/>"), Invalid, &["xsd.datatype"]);
    let unqualified = "<x xmlns='urn:x'><v xmlns=''>1</v><w xmlns=''>x</w></x>";
    expect(&judge(unqualified), Invalid, &["xsd.datatype"]);
}

#[test]
fn a_payload_that_several_schemas_fit_is_refused() {
    let site = library("lax");
    site.write("lib/a2.xsd", value_xsd("urn:a", "date"));
    let outcome =
        site.judge(&site.validator("schema-dir = 'lib'"), boxed("urn:outer", "<v xmlns='urn:a'>1</v>"));
    expect_refusal(&outcome, "schema.several-fit", &["urn:a", "a2.xsd"]);
}

#[test]
fn a_run_names_each_unchecked_namespace_once() {
    let site = library("lax");
    for name in ["in/1.xml", "in/2.xml"] {
        site.write(name, boxed("urn:outer", "<x xmlns='urn:x'/><y xmlns='urn:x'/>"));
    }
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_xmlgate"));
    let run = command
        .current_dir(&site.root)
        .args("validate in --schema-dir lib --log log.jsonl".split(' '))
        .output()
        .unwrap();
    for text in [String::from_utf8(run.stderr).unwrap(), fs::read_to_string(site.path("log.jsonl")).unwrap()]
    {
        assert_eq!(text.matches("the namespace `urn:x` went unchecked in 2 documents").count(), 1, "{text}");
    }
}
