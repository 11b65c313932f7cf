//! The forms of a document, observers, and the options that need no schema.

use std::io::{self, Read, Seek, Write};

use xmlgate::engine::Verdict::*;
use xmlgate::message::Message;
use xmlgate::xml::Reader;
use xmlgate::xsd::schema::ValueConstraint;
use xmlgate::xsd::validate::Observer;

use super::*;

/// A site, and a document whose inner hint comes after `padding` bytes.
fn late_hint(padding: usize, value: &str) -> (Site, String) {
    let site = Site::new();
    site.write("in/box.xsd", box_xsd("urn:box", "strict")).write("in/a.xsd", value_xsd("urn:a", "int"));
    let content = " ".repeat(padding) + &hinted("v", "urn:a", "a.xsd", value) + &" ".repeat(100_000);
    (site, hinted("box", "urn:box", "box.xsd", &content))
}

#[test]
fn every_form_can_be_read_again_for_an_inner_hint() {
    // The longer one outgrows the copy in memory.
    for (padding, value, verdict) in [(0, "1", Valid), (0, "x", Invalid), (4_300_000, "1", Valid)] {
        let (site, document) = late_hint(padding, value);
        site.write("in/doc.xml", &document);
        for validator in site.validators("") {
            let mut file = tempfile::tempfile().unwrap();
            write!(file, "skip{document}").unwrap();
            file.seek(io::SeekFrom::Start(4)).unwrap();
            let (path, mut stream) = (site.path("in/doc.xml"), document.as_bytes());
            for form in [
                Document::text(&document),
                Document::path(&path),
                Document::file(&file),
                Document::stream(&mut stream),
            ] {
                expect_verdict(&validator.validate(form), verdict);
            }
        }
    }
}

#[test]
fn a_path_that_the_caller_gives_may_reach_its_own_folder_only() {
    let site = Site::new();
    site.write("a/s.xsd", value_xsd("", "int")).write("a/doc.xml", hinted("v", "", "s.xsd", "1"));
    site.write("b/doc.xml", hinted("v", "", "../a/s.xsd", "1"));
    let validator = site.validator("");
    expect(&validator.validate(&site.path("a/doc.xml")), Valid, &[]);
    expect(&validator.validate(&site.path("b/doc.xml")), Refused, &["schema.outside"]);
    expect(&validator.validate(&site.path("gone.xml")), Refused, &["row.unreadable"]);
    expect(&validator.validate(&site.path("a")), Refused, &["row.unreadable"]);
}

#[test]
fn text_is_not_decoded_again() {
    let site = Site::new();
    let facet = "<xs:simpleType><xs:restriction base='xs:string'><xs:enumeration value='é'/></xs:restriction></xs:simpleType>";
    site.write("s.xsd", xsd("", &format!("<xs:element name='v'>{facet}</xs:element>")));
    for validator in site.validators("schema = 's.xsd'") {
        for encoding in ["ISO-8859-1", "UTF-16"] {
            let document = format!("<?xml version='1.0' encoding='{encoding}'?><v>é</v>");
            expect(&validator.validate(&document), Valid, &[]);
            assert!(!validator.is_valid(document.as_bytes()));
        }
    }
}

#[test]
fn root_insists_on_one_element() {
    let site = Site::new();
    site.write("s.xsd", xsd("urn:a", "<xs:element name='order'/><xs:element name='line'/>"));
    for options in [
        "schema = 's.xsd'\nroot = 'order'",
        "schema = 's.xsd'\nroot = '{urn:a}order'",
        "well-formed-only = true\nroot = 'order'",
    ] {
        for validator in site.validators(options) {
            assert!(validator.is_valid("<p:order xmlns:p='urn:a'/>"));
            expect(&validator.validate("<line xmlns='urn:a'/>"), Invalid, &["xsd.wrong-root"]);
        }
    }
    expect(&site.validator("root = '{urn:a}order'").validate("<order/>"), Invalid, &["xsd.wrong-root"]);
}

#[test]
fn messages_past_the_most_are_counted() {
    let site = Site::new();
    site.write("s.xsd", xsd("", "<xs:element name='r'/><xs:element name='v' type='xs:int'/>"));
    for validator in site.validators("schema = 's.xsd'\nmax-messages = 3") {
        let outcome = validator.validate(&format!("<r>{}</r>", "<v>x</v>".repeat(10)));
        assert_eq!((outcome.verdict, outcome.messages.len(), outcome.omitted), (Invalid, 3, 7));
    }
}

#[test]
fn options_that_make_no_sense_are_refused_at_the_start() {
    let site = Site::new();
    for (options, words) in [
        ("schema = 'gone.xsd'", "gone.xsd` does not exist"),
        ("schema = 'in'", "not a regular file"),
        ("schema-dir = 'gone'", "--schema-dir"),
        ("allow = 'gone'", "cannot allow"),
        ("root = 'p:order'", "without a prefix"),
        ("max-messages = 0", "--max-messages"),
        ("schema = 's.xsd'\nwell-formed-only = true", "--well-formed-only"),
    ] {
        let error = site.try_validator(options, Engine::Native).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
    #[cfg(not(feature = "libxml"))]
    assert!(site.try_validator("", Engine::Libxml).unwrap_err().to_string().contains("--features libxml"));
}

#[test]
fn a_panic_refuses_one_document_and_spares_the_next() {
    struct Failing;
    impl Read for Failing {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            panic!("on purpose")
        }
    }
    let (site, document) = late_hint(100_000, "1");
    let validator = site.validator("");
    let mut stream = document.as_bytes()[..90_000].chain(Failing);
    expect_refusal(&validator.validate(Document::stream(&mut stream)), "internal.panic", &["on purpose"]);
    expect(&validator.validate(&document), Valid, &[]);
}

#[derive(Default)]
struct Transcript(String);

impl Observer for Transcript {
    fn restart(&mut self) {
        self.0 = "again ".into();
    }
    fn start(&mut self, reader: &Reader<'_>) -> bool {
        self.0 += &format!("{}(", reader.local());
        true
    }
    fn text(&mut self, text: &str) {
        self.0 += text.trim();
    }
    fn end(&mut self, _: &Reader<'_>) {
        self.0.push(')');
    }
    fn default_attribute(&mut self, _: &Reader, _: &str, _: &str, _: &ValueConstraint) {}
    fn default_text(&mut self, _: &Reader, _: &ValueConstraint) {}
    fn message(&mut self, _: &Message, _: u64, _: usize) {}
}

#[test]
fn an_observer_sees_the_document_and_hears_of_a_restart() {
    let (site, document) = late_hint(0, "7");
    for (options, expected) in [("", "again box(v(7))"), ("well-formed-only = true", "box(v(7))")] {
        for validator in site.validators(options) {
            let mut transcript = Transcript::default();
            assert!(validator.validate_observed(&document, &mut transcript).is_ok());
            assert_eq!(transcript.0, expected);
        }
    }
}
