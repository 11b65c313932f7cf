//! `--schema-dir`.

use xmlgate::engine::Verdict::*;

use super::*;

const OPTIONS: &str = "schema-dir = 'lib'";

#[test]
fn the_hints_file_name_is_looked_up_there_and_nowhere_else() {
    let site = Site::new();
    site.write("lib/deep/Order.xsd", value_xsd("", "int")).write("in/order.xsd", value_xsd("", "string"));
    site.write("lib/other.xsd", value_xsd("", "string"));
    let validator = site.validator(OPTIONS);
    for location in
        ["order.xsd", "https://example.com/v1/Order.xsd?x=1", r"C:\My schemas\ORDER.XSD", "../../order.xsd"]
    {
        expect(&site.judge(&validator, hinted("v", "", location, "1")), Valid, &[]);
        expect_verdict(&site.judge(&validator, hinted("v", "", location, "x")), Invalid);
    }
    site.write("in/w.xsd", xsd("", "<xs:element name='w'/>"));
    expect_refusal(
        &site.judge(&validator, hinted("w", "", "w.xsd", "")),
        "schema.not-found",
        &["lib", "w.xsd"],
    );
}

#[test]
fn files_of_one_name_are_told_apart_by_namespace_and_then_by_path() {
    let site = Site::new();
    site.write("lib/3/m.xsd", value_xsd("urn:3", "date"));
    site.write("lib/4.0/m.xsd", value_xsd("urn:4", "int"))
        .write("lib/4.1/m.xsd", value_xsd("urn:4", "boolean"));
    let validator = site.validator(OPTIONS);
    let judge = |namespace, location, value| site.judge(&validator, hinted("v", namespace, location, value));
    expect(&judge("urn:3", "m.xsd", "2026-01-01"), Valid, &[]);
    expect(&judge("urn:4", "http://example.com/4.0/m.xsd", "7"), Valid, &[]);
    expect(&judge("urn:4", "http://example.com/4.1/m.xsd", "true"), Valid, &[]);
    expect_refusal(&judge("urn:4", "m.xsd", "1"), "schema.several-fit", &["4.0", "4.1", "--schema"]);
}

#[test]
fn without_a_fitting_name_the_roots_namespace_and_name_decide() {
    let site = Site::new();
    site.write(
        "lib/main.xsd",
        xsd("urn:a", "<xs:include schemaLocation='elements.xsd'/><xs:include schemaLocation='types.xsd'/>"),
    );
    site.write("lib/elements.xsd", xsd("urn:a", "<xs:element name='v' type='T'/>"));
    site.write(
        "lib/types.xsd",
        xsd("urn:a", "<xs:simpleType name='T'><xs:restriction base='xs:int'/></xs:simpleType>"),
    );
    site.write("lib/w.xsd", xsd("urn:a", "<xs:element name='w'/>"))
        .write("lib/copy of w.xsd", xsd("urn:a", "<xs:element name='w'/>"));
    site.write("lib/broken.xsd", "<xs:sch").write("lib/plain.xsd", value_xsd("", "int"));
    let validator = site.validator(OPTIONS);
    for document in [
        "<v xmlns='urn:a'>1</v>",
        "<w xmlns='urn:a'/>",
        "<v>1</v>",
        &hinted("v", "urn:a", "renamed.xsd", "1"),
    ] {
        expect(&site.judge(&validator, document), Valid, &[]);
    }
    expect_verdict(&site.judge(&validator, "<v xmlns='urn:a'>x</v>"), Invalid);
    expect_refusal(&site.judge(&validator, "<v xmlns='urn:z'/>"), "schema.none", &["urn:z"]);
}

#[test]
fn schema_optional_passes_an_unknown_root_but_not_an_undecided_one() {
    let site = Site::new();
    site.write("lib/1.xsd", value_xsd("urn:a", "int")).write("lib/2.xsd", value_xsd("urn:a", "date"));
    let validator = site.validator("schema-dir = 'lib'\nschema-optional = true");
    expect(&site.judge(&validator, "<note/>"), WellFormed, &[]);
    expect_refusal(&site.judge(&validator, "<v xmlns='urn:a'/>"), "schema.several-fit", &[]);
}

#[test]
fn it_supplies_the_imports_that_name_a_url() {
    let site = Site::new();
    let body =
        "<xs:import namespace='urn:a' schemaLocation='http://example.com/a.xsd'/><xs:element name='r'/>";
    site.write("r.xsd", xsd("urn:r", body)).write("lib/a.xsd", value_xsd("urn:a", "int"));
    for validator in site.validators("schema = 'r.xsd'\nschema-dir = 'lib'") {
        expect_verdict(&site.judge(&validator, "<r xmlns='urn:r'><v xmlns='urn:a'>x</v></r>"), Invalid);
    }
}
