//! The XML conformance suite, as a namespace-aware processor that reads no external entity takes it.

use std::fs;
use std::path::Path;

use xmlgate::engine::{Document, Validator, ValidatorOptions, Verdict};
use xmlgate::xml::Node;

use super::{Judged, is_wanted, parse, settle, suite_folder};

#[test]
#[ignore = "needs the W3C's suite in XMLGATE_W3C_XML"]
fn xml_conformance_suite() {
    let suite = suite_folder("XMLGATE_W3C_XML");
    let validator =
        Validator::new(ValidatorOptions { well_formed_only: true, ..Default::default() }).unwrap();
    let mut results = Vec::new();
    for part in parts(&fs::read_to_string(suite.join("xmlconf.xml")).unwrap()) {
        let path = suite.join(part);
        let tree = parse(as_document(&String::from_utf8_lossy(&fs::read(&path).unwrap())).as_bytes());
        let mut pending = vec![tree.root()];
        while let Some(node) = pending.pop() {
            if node.local() != "TEST" {
                pending.extend(node.children());
            } else if applies(node) {
                results.push(judge(node, path.parent().unwrap(), &validator));
            }
        }
    }
    settle("W3C XML", &results, "");
}

/// The catalogue pulls in its parts as external entities, which xmlgate never opens.
fn parts(catalogue: &str) -> impl Iterator<Item = &str> {
    catalogue.split("<!ENTITY").skip(1).map(|declaration| declaration.split('"').nth(1).unwrap())
}

/// A part may have many top-level elements.
fn as_document(part: &str) -> String {
    let content =
        part.strip_prefix("<?xml").and_then(|rest| rest.split_once("?>")).map_or(part, |(_, rest)| rest);
    format!("<part>{content}</part>")
}

fn applies(test: Node) -> bool {
    let allows =
        |attribute, ours| test.attribute(attribute).is_none_or(|list| list.split(' ').any(|one| one == ours));
    allows("VERSION", "1.0")
        && allows("EDITION", "5")
        && allows("NAMESPACE", "yes")
        && allows("ENTITIES", "none")
        && !matches!(test.attribute("RECOMMENDATION"), Some("XML1.1" | "NS1.1"))
        // A processor may ignore an "error".
        && test.attribute("TYPE") != Some("error")
        && is_wanted(test.attribute("ID").unwrap())
}

fn judge(test: Node, folder: &Path, validator: &Validator) -> Judged {
    // An "invalid" document breaks only its DTD's validity constraints.
    let expected =
        if test.attribute("TYPE") == Some("not-wf") { Verdict::Malformed } else { Verdict::WellFormed };
    let outcome = validator.validate(Document::path(&folder.join(test.attribute("URI").unwrap())));
    let failure = (outcome.verdict != expected).then(|| format!("expected {expected}, got {outcome:?}"));
    Judged { id: test.attribute("ID").unwrap().to_owned(), failure }
}
