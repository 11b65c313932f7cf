//! Schemas as they are published: in a WSDL, in an archive, and with a DTD for their entities.

use std::io::{Cursor, Write};

use xmlgate::engine::Verdict::*;

use super::*;

/// The validator, and another from its bundle that has none of the site's files.
fn with_bundled(site: &Site, options: &str) -> ([Validator; 2], tempfile::TempDir) {
    let (validator, folder) = (site.validator(options), tempfile::tempdir().unwrap());
    let bundled = Validator::from_bundle(&validator.bundle().unwrap(), folder.path()).unwrap();
    ([validator, bundled], folder)
}

fn wsdl(content: &str) -> String {
    let prefixes = "xmlns:xs='http://www.w3.org/2001/XMLSchema' xmlns:t='urn:t'";
    format!(
        "<w:definitions xmlns:w='http://schemas.xmlsoap.org/wsdl/' {prefixes}>\n{content}</w:definitions>"
    )
}

#[test]
fn a_wsdl_gives_its_schemas_and_those_of_the_files_that_it_imports() {
    let site = Site::new();
    let types = "<w:import location='more/b.wsdl'/><w:types>\n\
        <xs:schema targetNamespace='urn:a'><xs:import namespace='urn:t'/>\n<xs:element name='v' type='t:T'/></xs:schema>\n\
        <xs:schema targetNamespace='urn:t'><xs:include schemaLocation='t.xsd'/></xs:schema></w:types><w:message/>";
    site.write("a.wsdl", wsdl(types));
    site.write(
        "t.xsd",
        xsd("urn:t", "<xs:simpleType name='T'><xs:restriction base='xs:int'/></xs:simpleType>"),
    );
    let more = format!("<w:import location='../a.wsdl'/><w:types>{}</w:types>", value_xsd("urn:b", "date"));
    site.write("more/b.wsdl", wsdl(&more));
    let (validators, _folder) = with_bundled(&site, "schema = 'a.wsdl'");
    for validator in validators.iter().chain(&site.validators("schema = 'a.wsdl'")) {
        expect(&site.judge(validator, "<v xmlns='urn:a'>1</v>"), Valid, &[]);
        expect(&site.judge(validator, "<v xmlns='urn:b'>2027-01-01</v>"), Valid, &[]);
        expect_verdict(&site.judge(validator, "<v xmlns='urn:a'>x</v>"), Invalid);
    }
    let place = site.judge(&validators[0], "<v xmlns='urn:a'>x</v>").messages.remove(0).schema.unwrap();
    assert!(place.ends_with("a.wsdl#1:4"), "{place}");
    site.write("empty.wsdl", wsdl(""));
    let error = site.try_validator("schema = 'empty.wsdl'", Engine::Native).unwrap_err();
    assert!(error.to_string().contains("no schema in its types"), "{error}");
}

#[test]
fn an_archive_serves_as_the_schema_folder_and_a_new_one_is_noticed() {
    let site = Site::new();
    let publish = |builtin| {
        let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
        let main = xsd("urn:a", "<xs:include schemaLocation='../common/v.xsd'/>");
        for (name, text) in [("std/main/a.xsd", main), ("std/common/v.xsd", value_xsd("urn:a", builtin))] {
            zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
            zip.write_all(text.as_bytes()).unwrap();
        }
        site.write("std.zip", zip.finish().unwrap().into_inner());
    };
    publish("int");
    for options in ["schema-dir = 'std.zip'", "schema = 'std.zip/std/main/a.xsd'"] {
        for validator in &with_bundled(&site, options).0 {
            expect(&site.judge(validator, "<v xmlns='urn:a'>1</v>"), Valid, &[]);
            expect(&site.judge(validator, "<v xmlns='urn:a'>x</v>"), Invalid, &["xsd.datatype"]);
        }
    }
    let validator = site.validator("schema-dir = 'std.zip'");
    expect_verdict(&site.judge(&validator, "<v xmlns='urn:a'>x</v>"), Invalid);
    publish("string");
    expect(&site.judge(&validator, "<v xmlns='urn:a'>x</v>"), Valid, &[]);
    // The archive lies outside the folders that a document's hint may reach.
    let hinting = hinted("v", "urn:a", "../std.zip/std/main/a.xsd", "1");
    expect_refusal(&site.judge(&site.validator(""), hinting), "schema.outside", &[]);
}

#[test]
fn entities_come_from_a_dtd_only_if_a_catalog_maps_it() {
    let site = Site::new();
    site.write("v.xsd", xsd("", "<xs:element name='v' type='xs:string' fixed='ü𝔄é own'/>"));
    let main = "<?xml encoding='ISO-8859-1'?><!ELEMENT v (#PCDATA)><!ATTLIST v a CDATA '>'>\n\
        <!ENTITY % on 'INCLUDE'><!ENTITY % off 'IGNORE'><![%off;[ <![ INCLUDE [ ]]> <!ENTITY uuml 'no'> ]]>\n\
        <![ %on; [ <!ENTITY % latin PUBLIC '-//Latin' 'ent/latin.ent'> %latin; ]]><!ENTITY mine 'other'>\n\
        <!ENTITY % plane '&#38;#38;#x1D'><!ENTITY Afr '%plane;504;'><!ENTITY file SYSTEM '../v.xsd'>";
    site.write("dtd/main.dtd", [main.as_bytes(), b"<!ENTITY eacute '\xe9'>"].concat());
    site.write("dtd/ent/latin.ent", "<!-- ' --><!ENTITY uuml \"&#252;\">")
        .write("in/own.dtd", "<!ENTITY uuml 'ü'>");
    site.write("c.xml", catalog("<public publicId='-//Main DTD' uri='dtd/main.dtd'/>"));
    let (validators, _folder) = with_bundled(&site, "schema = 'v.xsd'\ncatalog = 'c.xml'");
    for validator in &validators {
        let judge = |id, text| {
            site.judge(validator, format!("<!DOCTYPE v {id} [<!ENTITY mine 'own'>]><v>{text}</v>"))
        };
        let mapped = "PUBLIC '-//Main  DTD' 'own.dtd'";
        expect(&judge(mapped, "&uuml;&Afr;&eacute; &mine;"), Valid, &[]);
        expect_refusal(&judge(mapped, "&file;"), "xml.entity-not-expanded", &["catalog's DTD"]);
        expect_refusal(&judge("SYSTEM 'own.dtd'", "&uuml;"), "xml.entity-not-expanded", &["--catalog"]);
    }
}
