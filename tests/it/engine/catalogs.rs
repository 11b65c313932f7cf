//! OASIS catalogs.

use xmlgate::engine::Verdict::*;

use super::*;

const URL: &str = "http://example.com/std/1.0/a.xsd";

fn site() -> Site {
    let site = Site::new();
    site.write("lib/my schemas/1.0/a.xsd", value_xsd("urn:a", "int"))
        .write("lib/wrong.xsd", value_xsd("urn:a", "date"));
    site.write("lib/more.xml", catalog(&format!("<uri name='{URL}' uri='my%20schemas/1.0/a.xsd'/>")));
    site.write("lib/empty.xml", catalog("<nextCatalog catalog='catalog.xml'/>"));
    site
}

fn judge_with(site: &Site, entries: &str, location: &str) -> Outcome {
    site.write("lib/catalog.xml", catalog(entries));
    site.judge(&site.validator("catalog = 'lib/catalog.xml'"), hinted("v", "urn:a", location, "1"))
}

#[test]
fn every_kind_of_entry_maps() {
    let site = site();
    for entries in [
        "<system systemId='URL' uri='my schemas/1.0/a.xsd'/>",
        r"<uri name='URL' uri='my%20schemas\1.0\A.xsd'/>",
        "<uri name='urn:a' uri='my schemas/1.0/a.xsd'/>",
        "<public publicId='urn:a' uri='my schemas/1.0/a.xsd'/>",
        "<rewriteSystem systemIdStartString='http://example.com/std/' rewritePrefix='my schemas/'/>",
        "<rewriteURI uriStartString='http://example.com/std' rewritePrefix='./my schemas'/>",
        "<systemSuffix systemIdSuffix='/a.xsd' uri='my schemas/1.0/a.xsd'/>",
        "<uriSuffix uriSuffix='1.0/a.xsd' uri='my schemas/1.0/a.xsd'/>",
        "<delegateSystem systemIdStartString='http://example.com/' catalog='more.xml'/>",
        "<delegateURI uriStartString='http://example.com/' catalog='more.xml'/>",
        "<nextCatalog catalog='gone.xml'/><nextCatalog catalog='empty.xml'/><nextCatalog catalog='more.xml'/>",
        "<group xml:base='my schemas/'><uri xml:base='1.0/' name='URL' uri='a.xsd'/></group><x:note xmlns:x='urn:x'/>",
    ] {
        let outcome = judge_with(&site, &entries.replace("URL", URL), URL);
        assert_eq!(outcome.verdict, Valid, "{entries}: {outcome:#?}");
    }
}

#[test]
fn entries_are_tried_in_the_standards_order() {
    let site = site();
    let right = "my schemas/1.0/a.xsd";
    for entries in [
        format!("<uri name='urn:a' uri='wrong.xsd'/><uri name='{URL}' uri='{right}'/>"),
        format!("<uri name='{URL}' uri='{right}'/><uri name='{URL}' uri='wrong.xsd'/>"),
        format!("<uriSuffix uriSuffix='a.xsd' uri='wrong.xsd'/><uri name='{URL}' uri='{right}'/>"),
        format!("<uriSuffix uriSuffix='.xsd' uri='wrong.xsd'/><uriSuffix uriSuffix='a.xsd' uri='{right}'/>"),
    ] {
        expect(&judge_with(&site, &entries, URL), Valid, &[]);
    }
    // Delegation is final.
    let entries = "<delegateURI uriStartString='http:' catalog='gone.xml'/><nextCatalog catalog='more.xml'/>";
    expect_verdict(&judge_with(&site, entries, URL), Refused);
}

#[test]
fn a_namespace_entry_serves_a_document_without_hints_and_an_import_without_a_location() {
    let site = site();
    site.write(
        "c.xml",
        catalog("<uri name='urn:a' uri='lib/my schemas/1.0/a.xsd'/><uri name='urn:r' uri='r.xsd'/>"),
    );
    site.write("r.xsd", xsd("urn:r", r#"<xs:import namespace="urn:a"/><xs:element name="r"/>"#));
    for validator in site.validators("catalog = 'c.xml'") {
        expect(&site.judge(&validator, "<r xmlns='urn:r'><v xmlns='urn:a'>1</v></r>"), Valid, &[]);
        expect_verdict(&site.judge(&validator, "<r xmlns='urn:r'><v xmlns='urn:a'>x</v></r>"), Invalid);
        expect_refusal(&site.judge(&validator, "<r xmlns='urn:z'/>"), "schema.none", &["urn:z"]);
    }
}

#[test]
fn a_rewrite_does_not_lead_out_of_its_target() {
    let site = site();
    let entries = "<rewriteURI uriStartString='http://example.com/std/' rewritePrefix='my schemas/'/>";
    for rest in
        ["../wrong.xsd", "%2e%2e/wrong.xsd", "..%2Fwrong.xsd", r"1.0\..\..\wrong.xsd", "%252e%252e/wrong.xsd"]
    {
        expect_verdict(&judge_with(&site, entries, &format!("http://example.com/std/{rest}")), Refused);
    }
    expect(&judge_with(&site, entries, "http://example.com/std/2.0/../1.0/a.xsd"), Valid, &[]);
}

#[test]
fn a_target_that_is_missing_or_remote_is_named() {
    let site = site();
    for target in ["gone.xsd", "https://mirror.example.com/a.xsd"] {
        let outcome = judge_with(&site, &format!("<uri name='{URL}' uri='{target}'/>"), URL);
        expect_refusal(&outcome, "schema.not-found", &["catalog maps", target]);
    }
}

#[test]
fn a_faulty_catalog_is_an_error_at_the_start_with_its_place() {
    let site = Site::new();
    for (content, words, line) in [
        (catalog("<uri name='a'/>"), "without `uri`", Some(2)),
        (catalog("\n<rewriteUri/>"), "unknown entry `rewriteUri`", Some(3)),
        (catalog("<uri>"), "not well-formed", Some(3)),
        (value_xsd("", "int"), "must have the root `catalog`", None),
    ] {
        site.write("c.xml", content);
        let error = site.try_validator("catalog = 'c.xml'", Engine::Native).unwrap_err();
        assert!(error.to_string().contains(words) && error.to_string().contains("c.xml"), "{error}");
        assert_eq!(error.messages[0].position.map(|position| position.line), line);
    }
    assert!(site.try_validator("catalog = 'gone.xml'", Engine::Native).is_err());
}

#[test]
fn a_further_catalog_that_does_not_load_counts_as_empty() {
    let site = site();
    site.write("lib/old.cat", r#"PUBLIC "a" "b""#);
    let old = "<nextCatalog catalog='old.cat'/>";
    expect(&judge_with(&site, &format!("{old}<nextCatalog catalog='more.xml'/>"), URL), Valid, &[]);
    expect_refusal(&judge_with(&site, old, URL), "schema.not-found", &["old.cat", "not well-formed"]);
}

#[cfg(unix)]
#[test]
fn the_entries_of_a_linked_catalog_start_from_the_link() {
    let site = site();
    site.write("elsewhere/c.xml", catalog(&format!("<uri name='{URL}' uri='my schemas/1.0/a.xsd'/>")));
    std::os::unix::fs::symlink(site.path("elsewhere/c.xml"), site.path("lib/link.xml")).unwrap();
    expect(
        &site.judge(&site.validator("catalog = 'lib/link.xml'"), hinted("v", "urn:a", URL, "1")),
        Valid,
        &[],
    );
}
