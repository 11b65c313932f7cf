//! The XML Schema test suite, for each version of XSD, as a processor of XML 1.0 takes it.

use std::io::Read;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::{fs, thread};

use tempfile::TempDir;
use xmlgate::engine::{Document, Level, Validator, ValidatorOptions, XsdVersion};
use xmlgate::message::Message;
use xmlgate::xml::Node;

use super::{Judged, is_wanted, parse, settle, suite_folder};

/// The cases that share their schema documents.
struct Group {
    schemas: Vec<PathBuf>,
    cases: Vec<Case>,
}

struct Case {
    id: String,
    /// None if the schema itself is on trial.
    instance: Option<PathBuf>,
    is_valid: bool,
}

/// The words of the catalogue's `version` attributes that describe a processor.
type Features = &'static [&'static str];

#[test]
#[ignore = "needs the W3C's suite in XMLGATE_W3C_XSD"]
fn xsd_1_0() {
    settle("W3C XSD 1.0", &run(XsdVersion::V1_0, &["1.0"]), include_str!("xsd-1.0-known-failures.tsv"));
}

#[test]
#[ignore = "needs the W3C's suite in XMLGATE_W3C_XSD"]
fn xsd_1_1() {
    let results = run(XsdVersion::V1_1, &["1.1", "full-xpath-in-CTA", "Unicode_6.0.0"]);
    settle("W3C XSD 1.1", &results, include_str!("xsd-1.1-known-failures.tsv"));
}

fn run(version: XsdVersion, features: Features) -> Vec<Judged> {
    let suite = suite_folder("XMLGATE_W3C_XSD");
    let catalogue = parse(&fs::read(suite.join("suite.xml")).unwrap());
    let groups: Vec<_> = children(catalogue.root(), "testSetRef")
        .flat_map(|set| read_test_set(&link(set, &suite), features))
        .collect();
    let bench = &Bench::new(suite, version);
    let threads = thread::available_parallelism().map_or(1, NonZero::get);
    let mut results: Vec<_> = thread::scope(|scope| {
        let share = |first| groups.iter().skip(first).step_by(threads).flat_map(|group| bench.judge(group));
        let workers: Vec<_> =
            (0..threads).map(share).map(|share| scope.spawn(|| share.collect::<Vec<_>>())).collect();
        workers.into_iter().flat_map(|worker| worker.join().unwrap()).collect()
    });
    results.sort_by(|first, second| first.id.cmp(&second.id));
    results
}

fn read_test_set(path: &Path, features: Features) -> Vec<Group> {
    let tree = parse(&fs::read(path).unwrap());
    let (set, folder) = (tree.root(), path.parent().unwrap());
    // Such as `ms.Regex` for msMeta/Regex_w3c.xml.
    let contributor = folder.file_name().unwrap().to_string_lossy().replace("Meta", "");
    let set_name = path.file_stem().unwrap().to_string_lossy().replace("_w3c", "");
    let groups = children(set, "testGroup")
        .filter(|&group| applies(set, features) && applies(group, features))
        .map(|group| {
            let documents = children(group, "schemaTest").flat_map(|test| children(test, "schemaDocument"));
            let cases = group.children().filter_map(|test| {
                let id = format!(
                    "{contributor}.{set_name}/{}/{}",
                    group.attribute("name")?,
                    test.attribute("name")?
                );
                let instance =
                    children(test, "instanceDocument").next().map(|document| link(document, folder));
                Some(Case { is_valid: expectation(test, features)?, id, instance })
                    .filter(|case| is_wanted(&case.id))
            });
            Group {
                schemas: documents.map(|document| link(document, folder)).collect(),
                cases: cases.collect(),
            }
        });
    groups
        .filter(|group| !group.cases.is_empty() && !group.schemas.iter().any(|path| is_xml_1_1(path)))
        .collect()
}

/// Whether the test expects "valid", if it applies and the W3C has not questioned it.
fn expectation(test: Node, features: Features) -> Option<bool> {
    let status = children(test, "current").next().and_then(|current| current.attribute("status"));
    if !applies(test, features) || !matches!(status, None | Some("submitted" | "accepted" | "stable")) {
        return None;
    }
    let expected = children(test, "expected").filter(|&expected| applies(expected, features));
    match expected.min_by_key(|expected| expected.attribute("version").is_none())?.attribute("validity")? {
        "valid" => Some(true),
        "invalid" => Some(false),
        _ => None,
    }
}

fn applies(node: Node, features: Features) -> bool {
    node.attribute("version").is_none_or(|words| words.split(' ').any(|word| features.contains(&word)))
}

/// The catalogue does not mark these.
fn is_xml_1_1(path: &Path) -> bool {
    const DECLARATION: &[u8] = b"<?xml version=\"1.1\"";
    let mut start = [0; DECLARATION.len()];
    fs::File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok() && start == DECLARATION
}

fn children<'t>(node: Node<'t>, local: &'static str) -> impl Iterator<Item = Node<'t>> {
    node.children().filter(move |child| child.local() == local)
}

fn link(node: Node, folder: &Path) -> PathBuf {
    folder.join(node.attributes().find(|attribute| attribute.local == "href").unwrap().value)
}

/// The suite, and two files that it takes for granted.
struct Bench {
    suite: PathBuf,
    scratch: TempDir,
    version: XsdVersion,
}

impl Bench {
    const CATALOG: &str = "catalog.xml";
    /// Stands in where a case names no schema, so that the instance's hints are all there is.
    const EMPTY_SCHEMA: &str = "empty.xsd";

    fn new(suite: PathBuf, version: XsdVersion) -> Self {
        let scratch = TempDir::new().unwrap();
        let xlink = url::Url::from_file_path(suite.join("common/xlink.xsd")).unwrap();
        let catalog = format!(
            r#"<catalog xmlns="urn:oasis:names:tc:entity:xmlns:xml:catalog">
                 <uri name="http://www.w3.org/XML/2008/06/xlink.xsd" uri="{xlink}"/>
               </catalog>"#
        );
        fs::write(scratch.path().join(Self::CATALOG), catalog).unwrap();
        let empty = r#"<schema xmlns="http://www.w3.org/2001/XMLSchema" targetNamespace="urn:empty"/>"#;
        fs::write(scratch.path().join(Self::EMPTY_SCHEMA), empty).unwrap();
        Bench { suite, scratch, version }
    }

    fn judge(&self, group: &Group) -> Vec<Judged> {
        let mut options = ValidatorOptions {
            schema: group.schemas.clone(),
            catalog: vec![self.scratch.path().join(Self::CATALOG)],
            allow: vec![self.suite.clone()],
            follow_hints: true,
            level: Level::Strict,
            xsd_version: self.version,
            ..Default::default()
        };
        if options.schema.is_empty() {
            options.schema.push(self.scratch.path().join(Self::EMPTY_SCHEMA));
        }
        let validator = Validator::new(options);
        let judge = |case: &Case| match (&validator, &case.instance) {
            (Ok(_), None) => mismatch(case, true, &[]),
            (Err(error), None) => mismatch(case, false, &error.messages),
            (Err(error), Some(_)) => Some(format!("its schema does not load: {error}")),
            (Ok(validator), Some(instance)) => {
                let outcome = validator.validate(Document::path(instance));
                mismatch(case, outcome.is_ok(), &outcome.messages)
            }
        };
        group.cases.iter().map(|case| Judged { id: case.id.clone(), failure: judge(case) }).collect()
    }
}

fn mismatch(case: &Case, is_valid: bool, messages: &[Message]) -> Option<String> {
    let first = messages.first().map(Message::to_string).unwrap_or_default();
    match (case.is_valid, is_valid) {
        (true, false) => Some(format!("expected valid, got {first}")),
        (false, true) => Some("expected invalid, got valid".to_owned()),
        // A crash is not a verdict.
        _ => messages.iter().find(|message| message.id.starts_with("internal.")).map(Message::to_string),
    }
}
