//! Loading schemas, and their faults.

mod attribution;
mod composition;
mod faults;
mod limits;
mod strict;
mod xsd_1_1;

use xmlgate::engine::Engine;
use xmlgate::message::Message;

use crate::engine::{Site, xsd};

const STRICT: &str = "level = 'strict'";
const XSD_1_0: &str = "xsd-version = '1.0'";
const XSD_1_1: &str = "xsd-version = '1.1'";

/// A folder whose `main.xsd` has no namespace. The body starts on line 2.
fn site(body: &str) -> Site {
    let site = Site::new();
    site.write("main.xsd", xsd("", body));
    site
}

/// The errors and warnings of `main.xsd`, with further options in a job file's syntax.
fn messages(site: &Site, options: &str) -> Vec<Message> {
    match site.try_validator(&format!("schema = 'main.xsd'\n{options}"), Engine::Native) {
        Ok(validator) => validator.schema().unwrap().warnings.clone(),
        Err(error) => error.messages,
    }
}

/// Asserts the ID and line of every message.
#[track_caller]
fn expect(site: &Site, options: &str, expected: &[(&str, u64)]) -> Vec<Message> {
    let messages = messages(site, options);
    let found: Vec<_> = messages.iter().map(|it| (&*it.id, it.position.map_or(0, |at| at.line))).collect();
    assert_eq!(found, expected, "{messages:#?}");
    messages
}

/// Asserts what `main.xsd` makes of documents at Default.
#[track_caller]
fn expect_verdicts(site: &Site, valid: &[&str], invalid: &[&str]) {
    expect_verdicts_with(site, "", valid, invalid);
}

#[track_caller]
fn expect_verdicts_with(site: &Site, options: &str, valid: &[&str], invalid: &[&str]) {
    let validator = site.validator(&format!("schema = 'main.xsd'\n{options}"));
    for document in valid.iter().chain(invalid) {
        let outcome = site.judge(&validator, document);
        assert_eq!(outcome.is_ok(), valid.contains(document), "{document}: {:#?}", outcome.messages);
    }
}

fn complex(name: &str, content: &str) -> String {
    format!("<xs:complexType name='{name}'>{content}</xs:complexType>")
}

fn derived(name: &str, method: &str, base: &str, content: &str) -> String {
    let derivation = format!("<xs:{method} base='{base}'>{content}</xs:{method}>");
    complex(name, &format!("<xs:complexContent>{derivation}</xs:complexContent>"))
}

/// The element `r`, with this content.
fn root(content: &str) -> String {
    format!("<xs:element name='r'><xs:complexType>{content}</xs:complexType></xs:element>")
}

fn sequence(particles: &str) -> String {
    format!("<xs:sequence>{particles}</xs:sequence>")
}
