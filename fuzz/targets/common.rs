//! What the fuzz targets share.

use std::io::Read;
use std::path::PathBuf;

use xmlgate::limits::Limits;
use xmlgate::resolve::Resolver;
use xmlgate::xml::{Input, Reader};
use xmlgate::xsd::grammar::Grammar;
use xmlgate::xsd::schema::{Level, XsdVersion, load};
use xmlgate::xsd::validate::{Findings, Settings, Stop, validate};

/// Low limits, so that no one input takes long.
pub fn limits() -> Limits {
    Limits {
        max_entity_expansion: 1 << 16,
        max_model_size: 5_000,
        max_pattern_size: 1 << 20,
        ..Limits::default()
    }
}

/// A file with these bytes, for the parsers that take a path. It is alone in its folder.
pub fn file(name: &str, bytes: &[u8]) -> PathBuf {
    thread_local!(static FOLDER: tempfile::TempDir = tempfile::tempdir().unwrap());
    let path = FOLDER.with(|folder| folder.path().canonicalize().unwrap().join(name));
    std::fs::write(&path, bytes).unwrap();
    path
}

/// An input's two parts, with a NUL between them.
pub fn halves(input: &[u8]) -> (&[u8], &[u8]) {
    let mut parts = input.splitn(2, |&byte| byte == 0);
    (parts.next().unwrap_or_default(), parts.next().unwrap_or_default())
}

pub fn grammar(schema: PathBuf, level: Level) -> Option<Grammar> {
    load(&[schema], &Resolver::default(), level, XsdVersion::Auto, &limits()).schema.map(Grammar::new)
}

struct Pieces<'a>(&'a [u8], usize);

impl Read for Pieces<'_> {
    fn read(&mut self, out: &mut [u8]) -> std::io::Result<usize> {
        let length = self.1.min(out.len());
        self.0.read(&mut out[..length])
    }
}

/// Neither prediction nor where the input is cut may change the findings.
pub fn assert_same_both_ways(grammar: &Grammar, document: &[u8]) {
    let findings = |piece, without_prediction| {
        let mut input = Pieces(document, piece);
        let mut reader = Reader::new(Input::Bytes(&mut input), &limits());
        match reader.next() {
            Ok(_) => validate(
                &mut reader,
                grammar,
                Settings { max_messages: 20, without_prediction, ..Default::default() },
            ),
            Err(fatal) => Findings { stop: Some(Stop::Fatal(fatal)), ..Default::default() },
        }
    };
    let plain = findings(usize::MAX, true);
    assert_eq!(findings(usize::MAX, false), plain);
    assert_eq!(findings(1 + document.len() % 61, false), plain);
}
