//! A validator's files, packed to work without the originals.

use xmlgate::engine::Bundle;
use xmlgate::engine::Verdict::*;

use super::*;

/// Checks that `urn:a`'s schema is still reached from `r` after the site is gone.
fn moves(site: Site, options: &str, root: &str) {
    let packed = serde_json::to_string(&site.validator(options).bundle().unwrap()).unwrap();
    drop(site);
    let elsewhere = Site::new();
    let bundle: Bundle = serde_json::from_str(&packed).unwrap();
    let validator = Validator::new(bundle.unpack(&elsewhere.path("new place")).unwrap()).unwrap();
    let judge =
        |value: &str| validator.validate(&root.replace("@", &format!("<v xmlns='urn:a'>{value}</v>")));
    expect(&judge("1"), Valid, &[]);
    expect_verdict(&judge("x"), Invalid);
}

fn importing(location: &str) -> Site {
    let site = Site::new();
    let body = format!("<xs:import namespace='urn:a' schemaLocation='{location}'/><xs:element name='r'/>");
    site.write("lib/main/r.xsd", xsd("urn:r", &body.replace("SITE", site.root.to_str().unwrap())));
    site.write("lib/my common/a.xsd", xsd("urn:a", "<xs:include schemaLocation='../../far/v.xsd'/>"));
    site.write("far/v.xsd", value_xsd("", "int"));
    site
}

const PLAIN: &str = "<r xmlns='urn:r'>@</r>";

#[test]
fn a_named_schema_moves_with_all_that_it_reaches() {
    for location in [
        "../my%20common/a.xsd",
        r"..\MY COMMON\a.xsd",
        "SITE/lib/my common/a.xsd",
        "file://SITE/lib/my%20common/a.xsd",
    ] {
        moves(importing(location), "schema = 'lib/main/r.xsd'\nallow = 'far'", PLAIN);
    }
}

#[cfg(unix)]
#[test]
fn links_need_not_move() {
    let site = importing("door/a.xsd");
    std::os::unix::fs::symlink("../my common", site.path("lib/main/door")).unwrap();
    moves(site, "schema = 'lib/main/r.xsd'", PLAIN);
}

#[test]
fn catalogs_and_the_schema_folder_move() {
    let site = importing("http://example.com/c/a.xsd");
    site.write(
        "etc/c.xml",
        catalog(
            "<uri name='http://example.com/r.xsd' uri='../lib/main/r.xsd'/><nextCatalog catalog='d.xml'/>",
        ),
    );
    site.write(
        "etc/d.xml",
        catalog("<rewriteURI uriStartString='http://example.com/c/' rewritePrefix='../lib/my common/'/>"),
    );
    moves(site, "catalog = 'etc/c.xml'", &hinted("r", "urn:r", "http://example.com/r.xsd", "@"));
    moves(importing("http://example.com/c/a.xsd"), "schema-dir = 'lib'", PLAIN);
}

#[test]
fn a_bundle_writes_only_inside_its_folder() {
    let site = Site::new();
    let bundle =
        Bundle { files: [("../out.xsd".into(), Vec::new())].into(), options: ValidatorOptions::default() };
    assert!(bundle.unpack(&site.path("in")).is_err());
    assert!(!site.path("out.xsd").exists());
}
