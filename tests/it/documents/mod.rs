//! The verdict and the messages for one document, through the library.

mod assertions;
mod content_models;
mod identity;
mod limits;
mod prediction;
mod structure;
mod well_formed;

use std::io::Read;

use tempfile::TempDir;
use xmlgate::engine::{Outcome, Validator, ValidatorOptions};

use crate::support::seeded;

const XSI: &str = r#"xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance""#;

/// A schema on disk, and its validator.
struct Gate {
    validator: Validator,
    _folder: TempDir,
}

impl Gate {
    fn new(components: &str) -> Gate {
        Gate::with("", components, ValidatorOptions::default())
    }

    /// A schema whose root `r` has this complex content.
    fn of_root(content: &str) -> Gate {
        Gate::new(&format!(r#"<xs:element name="r"><xs:complexType>{content}</xs:complexType></xs:element>"#))
    }

    fn with(attributes: &str, components: &str, options: ValidatorOptions) -> Gate {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("test.xsd");
        let xs = r#"xmlns:xs="http://www.w3.org/2001/XMLSchema""#;
        std::fs::write(&path, format!("<xs:schema {xs} {attributes}>\n{components}</xs:schema>")).unwrap();
        let validator = Validator::new(ValidatorOptions { schema: vec![path], ..options }).unwrap();
        Gate { validator, _folder: folder }
    }

    fn judge(&self, document: &str) -> Outcome {
        self.validator.validate(document.as_bytes())
    }

    /// Each message as `id line path`.
    fn faults(&self, document: &str) -> Vec<String> {
        let outcome = self.judge(document);
        assert_eq!(outcome.is_ok(), outcome.messages.is_empty(), "{outcome:?}");
        let brief = |m: &xmlgate::message::Message| {
            format!("{} {} {}", m.id, m.position.unwrap().line, m.path.as_deref().unwrap_or("-"))
        };
        outcome.messages.iter().map(brief).collect()
    }

    #[track_caller]
    fn accepts(&self, document: &str) {
        assert_eq!(self.judge(document).messages, [], "{document}");
    }

    /// The text of the document's one message.
    #[track_caller]
    fn says(&self, document: &str) -> String {
        let mut messages = self.judge(document).messages;
        assert_eq!(messages.len(), 1, "{messages:#?}");
        messages.remove(0).text
    }
}

fn well_formedness(options: ValidatorOptions) -> Validator {
    Validator::new(ValidatorOptions { well_formed_only: true, ..options }).unwrap()
}

/// Hands its bytes over a few at a time.
struct Trickle<'a>(&'a [u8], usize);

impl Read for Trickle<'_> {
    fn read(&mut self, out: &mut [u8]) -> std::io::Result<usize> {
        let length = self.1.min(out.len());
        self.0.read(&mut out[..length])
    }
}
