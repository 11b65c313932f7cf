//! The validator through its library interface, and the `schema` commands.

mod bundle;
mod cache;
mod catalogs;
#[cfg(unix)]
mod containment;
#[cfg(feature = "libxml")]
mod differential;
mod documents;
#[cfg(feature = "fetch")]
mod fetch;
mod hints;
#[cfg(feature = "libxml")]
mod libxml;
mod published;
mod reports;
mod schema_dir;
mod wildcards;

use std::fs;
use std::path::{Path, PathBuf};

use xmlgate::engine::{Document, Engine, Outcome, SchemaError, Validator, ValidatorOptions, Verdict};

const XSI: &str = r#"xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance""#;

/// The engines of this build.
fn engines() -> Vec<Engine> {
    [Engine::Native].into_iter().chain(cfg!(feature = "libxml").then_some(Engine::Libxml)).collect()
}

/// A schema document for `namespace`, which may be empty.
pub fn xsd(namespace: &str, body: &str) -> String {
    let target = match namespace {
        "" => String::new(),
        _ => format!(r#" targetNamespace="{namespace}" xmlns="{namespace}" elementFormDefault="qualified""#),
    };
    format!("<xs:schema xmlns:xs=\"http://www.w3.org/2001/XMLSchema\"{target}>\n{body}\n</xs:schema>")
}

/// A schema whose one element, `v`, has a built-in type.
fn value_xsd(namespace: &str, builtin: &str) -> String {
    xsd(namespace, &format!(r#"<xs:element name="v" type="xs:{builtin}"/>"#))
}

/// A schema whose element `box` holds any elements of other namespaces.
fn box_xsd(namespace: &str, process: &str) -> String {
    let any = format!(
        r###"<xs:any namespace="##other" processContents="{process}" minOccurs="0" maxOccurs="unbounded"/>"###
    );
    xsd(
        namespace,
        &format!(
            r#"<xs:element name="box"><xs:complexType><xs:sequence>{any}</xs:sequence></xs:complexType></xs:element>"#
        ),
    )
}

/// An element whose hint gives `location` for its own namespace.
fn hinted(name: &str, namespace: &str, location: &str, content: &str) -> String {
    let hint = match namespace {
        "" => format!(r#"xsi:noNamespaceSchemaLocation="{location}""#),
        _ => format!(r#"xsi:schemaLocation="{namespace} {location}""#),
    };
    format!(r#"<{name} xmlns="{namespace}" {XSI} {hint}>{content}</{name}>"#)
}

fn catalog(entries: &str) -> String {
    format!("<catalog xmlns=\"urn:oasis:names:tc:entity:xmlns:xml:catalog\">\n{entries}\n</catalog>")
}

/// A temporary folder. Documents lie in its `in/`, which is all that their hints may reach.
pub struct Site {
    _folder: tempfile::TempDir,
    root: PathBuf,
}

impl Site {
    pub fn new() -> Site {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        fs::create_dir(root.join("in")).unwrap();
        Site { _folder: folder, root }
    }

    fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.root.join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Site {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    /// A validator from options in a job file's syntax.
    pub fn try_validator(&self, options: &str, engine: Engine) -> Result<Validator, SchemaError> {
        let mut table: toml::Table = toml::from_str(options).unwrap();
        let limits = xmlgate::options::keys::<xmlgate::Limits>().into_iter();
        let limits: toml::Table = limits.filter_map(|key| table.remove_entry(key.name)).collect();
        table.insert("limits".into(), limits.into());
        let mut options = ValidatorOptions { engine, ..table.try_into().unwrap() };
        options.rebase(&self.root);
        Validator::with_reach(options, &[self.path("in")])
    }

    pub fn validator(&self, options: &str) -> Validator {
        self.try_validator(options, Engine::Native).unwrap()
    }

    /// One validator for each engine.
    fn validators(&self, options: &str) -> Vec<Validator> {
        engines().into_iter().map(|engine| self.try_validator(options, engine).unwrap()).collect()
    }

    /// Judges `document` as if it were the file `in/doc.xml`.
    pub fn judge(&self, validator: &Validator, document: impl AsRef<[u8]>) -> Outcome {
        validator.validate(Document::bytes(document.as_ref()).base(&self.path("in/doc.xml")))
    }
}

/// Asserts the verdict, and the IDs of all the messages.
#[track_caller]
fn expect(outcome: &Outcome, verdict: Verdict, ids: &[&str]) {
    let found: Vec<_> = outcome.all_messages().map(|message| &*message.id).collect();
    assert_eq!((outcome.verdict, &found[..]), (verdict, ids), "{outcome:#?}");
}

#[track_caller]
fn expect_verdict(outcome: &Outcome, verdict: Verdict) {
    assert_eq!(outcome.verdict, verdict, "{outcome:#?}");
}

/// Asserts a refusal whose first message has this ID and says each of `words`.
#[track_caller]
fn expect_refusal(outcome: &Outcome, id: &str, words: &[&str]) {
    expect_verdict(outcome, Verdict::Refused);
    let message = &outcome.messages[0];
    assert!(message.id == id && words.iter().all(|word| message.text.contains(word)), "{outcome:#?}");
}
