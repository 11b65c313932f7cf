//! A message as data: what a check found, and where.

use std::any::Any;
use std::borrow::Cow;
use std::fmt::{self, Write};

use serde::{Deserialize, Serialize};

/// How grave a check holds its finding to be. A stage maps each condition to a level.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Condition {
    /// A rule's remark on something that is in order.
    Info,
    /// Worth knowing; leaves the verdict alone.
    Warning,
    /// The document breaks its schema, or has none that loads.
    Error,
    /// The document is not well-formed, unreadable, or past a limit.
    Fatal,
}

/// The message IDs that steer the program. All others are only shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub enum Id {
    DuplicateId,
    DuplicateKey,
    IdRef,
    KeyRef,
    Namespace,
    NeedsFile,
    NoDocument,
    NoRecord,
    NoSchema,
    RecordSize,
    RowEncoding,
    RowMalformed,
    UndeclaredElement,
    UnexpectedElement,
    WrongRoot,
}

impl Id {
    pub const fn as_str(self) -> &'static str {
        match self {
            Id::DuplicateId => "xsd.duplicate-id",
            Id::DuplicateKey => "xsd.duplicate-key",
            Id::IdRef => "xsd.idref",
            Id::KeyRef => "xsd.keyref",
            Id::Namespace => "xsd.namespace",
            Id::NeedsFile => "record.needs-file",
            Id::NoDocument => "row.no-document",
            Id::NoRecord => "record.none",
            Id::NoSchema => "schema.none",
            Id::RecordSize => "limit.record-size",
            Id::RowEncoding => "row.encoding",
            Id::RowMalformed => "row.malformed",
            Id::UndeclaredElement => "xsd.undeclared-element",
            Id::UnexpectedElement => "xsd.unexpected-element",
            Id::WrongRoot => "xsd.wrong-root",
        }
    }
}

/// A place in a document. Both numbers start at 1, and columns count characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Position {
    pub line: u64,
    pub column: u64,
}

/// One finding about a document, a row or a schema.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Message {
    /// Stable name of the kind of finding, such as `xsd.pattern`.
    pub id: Cow<'static, str>,
    pub condition: Condition,
    /// The file that `position` is in, when that is not the row's document: a schema, say.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    #[serde(flatten)]
    pub position: Option<Position>,
    /// The element or attribute, such as `/Invoice/Line[3]/@currency`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// The W3C's name for the broken rule, such as `cvc-pattern-valid`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rule: Option<Cow<'static, str>>,
    /// What was found and what was expected, in a sentence that stands alone.
    pub text: String,
    /// The offending value or name, shortened, with invisible characters escaped.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub found: Option<String>,
    /// What would have been right.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expected: Option<String>,
    /// Where the schema says so, as `file:line`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub schema: Option<String>,
    /// For the finding of a Schematron rule.
    #[serde(flatten)]
    pub assertion: Option<Box<Assertion>>,
}

/// The Schematron `assert` or `report` that a message comes from, with abstract parameters filled in.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Assertion {
    pub test: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub flag: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub role: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub diagnostics: Vec<Note>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub properties: Vec<Note>,
    #[doc(hidden)]
    #[serde(skip)]
    pub provenance: Provenance,
}

/// A diagnostic or a property of an assertion, with its values filled in.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Note {
    pub id: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub language: Option<String>,
    pub text: String,
}

/// What the run needs to know of a rule's finding. It is not saved with the message.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[doc(hidden)]
pub struct Provenance {
    pub is_report: bool,
    pub pattern: Option<String>,
    /// The rule's context, as it is written.
    pub context: String,
    /// An XPath of the node at fault that needs no prefixes.
    pub location: String,
    /// The depth of the outermost element that the rule may have looked at. The root is at 1.
    pub outermost: usize,
}

impl Message {
    pub(crate) fn new(
        id: impl Into<Cow<'static, str>>,
        condition: Condition,
        text: impl Into<String>,
    ) -> Self {
        Message {
            id: id.into(),
            condition,
            file: None,
            position: None,
            path: None,
            rule: None,
            text: text.into(),
            found: None,
            expected: None,
            schema: None,
            assertion: None,
        }
    }

    pub(crate) fn warning(id: &'static str, text: impl Into<String>) -> Self {
        Self::new(id, Condition::Warning, text)
    }

    pub(crate) fn error(id: &'static str, text: impl Into<String>) -> Self {
        Self::new(id, Condition::Error, text)
    }

    pub(crate) fn fatal(id: &'static str, text: impl Into<String>) -> Self {
        Self::new(id, Condition::Fatal, text)
    }

    /// Why a document could not be read. A source that knows better than an I/O error can say, an
    /// archive past its limit for one, fails with `io::Error::other(message)`.
    pub(crate) fn from_io(error: std::io::Error) -> Self {
        error
            .downcast()
            .unwrap_or_else(|e| Self::fatal("row.unreadable", format!("the document cannot be read: {e}")))
    }

    /// The message for a panic with this payload.
    pub(crate) fn from_panic(payload: &(dyn Any + Send)) -> Self {
        let literal = payload.downcast_ref::<&str>().copied();
        let cause = literal.or_else(|| payload.downcast_ref::<String>().map(String::as_str));
        let cause = shown(cause.unwrap_or("a panic"));
        Self::fatal(
            "internal.panic",
            format!("xmlgate failed on this input, which is a bug to report: {cause}"),
        )
    }

    /// The text as people are shown it. After a rule's own words come its diagnostics in the first of
    /// their languages, and the two sides of its comparison.
    pub fn sentence(&self) -> Cow<'_, str> {
        let Some(assertion) = &self.assertion else { return Cow::Borrowed(&self.text) };
        let language = assertion.diagnostics.first().map(|first| &first.language);
        let notes = assertion
            .diagnostics
            .iter()
            .filter(|note| Some(&note.language) == language && !note.text.is_empty());
        let sides = self
            .found
            .as_ref()
            .zip(self.expected.as_ref())
            .map(|(found, expected)| format!("found {found}, expected {expected}"));
        let details: Vec<_> = notes.map(|note| &*note.text).chain(sides.as_deref()).collect();
        if details.is_empty() {
            Cow::Borrowed(&self.text)
        } else {
            format!("{} ({})", self.text, details.join("; ")).into()
        }
    }

    #[doc(hidden)]
    pub fn is(&self, id: Id) -> bool {
        self.id == id.as_str()
    }

    pub(crate) fn at(mut self, position: Position) -> Self {
        self.position = Some(position);
        self
    }

    pub(crate) fn in_file(mut self, file: impl Into<String>) -> Self {
        self.file = Some(file.into());
        self
    }

    pub(crate) fn path(mut self, path: impl Into<String>) -> Self {
        self.path = Some(path.into());
        self
    }

    pub(crate) fn rule(mut self, rule: &'static str) -> Self {
        self.rule = Some(rule.into());
        self
    }

    pub(crate) fn found(mut self, value: &str) -> Self {
        self.found = Some(shown(value));
        self
    }

    pub(crate) fn expected(mut self, expected: impl Into<String>) -> Self {
        self.expected = Some(expected.into());
        self
    }

    pub(crate) fn schema(mut self, place: impl Into<String>) -> Self {
        self.schema = Some(place.into());
        self
    }
}

impl fmt::Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(file) = &self.file {
            write!(f, "{file}:")?;
        }
        if let Some(Position { line, column }) = self.position {
            write!(f, "{line}:{column}:")?;
        }
        if self.file.is_some() || self.position.is_some() {
            f.write_char(' ')?;
        }
        if let Some(path) = &self.path {
            write!(f, "{path}: ")?;
        }
        write!(f, "{} [{}]", self.sentence(), self.id)
    }
}

impl std::error::Error for Message {}

const SHOWN_CHARS: usize = 80;

/// Someone else's text as a message may quote it: shortened, and with nothing invisible in it.
#[doc(hidden)]
pub fn shown(value: &str) -> String {
    match value.char_indices().nth(SHOWN_CHARS) {
        Some((cut, _)) => format!("{}…", visible(&value[..cut])),
        None => visible(value).into_owned(),
    }
}

/// `text` with escapes for the characters that cannot be seen or that a terminal would obey.
#[doc(hidden)]
pub fn visible(text: &str) -> Cow<'_, str> {
    if !text.chars().any(is_invisible) {
        return Cow::Borrowed(text);
    }
    let mut out = String::with_capacity(text.len() + 8);
    for c in text.chars() {
        if is_invisible(c) {
            out.extend(c.escape_default());
        } else {
            out.push(c);
        }
    }
    Cow::Owned(out)
}

fn is_invisible(c: char) -> bool {
    c.is_control()
        || (c.is_whitespace() && c != ' ')
        // Soft hyphen, zero-width characters, direction marks, and the byte order mark.
        || matches!(c, '\u{ad}' | '\u{61c}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}')
        || matches!(c, '\u{2060}'..='\u{206f}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

/// The candidate that `found` is most likely a slip for, if any is close.
#[doc(hidden)]
pub fn near_miss<'a>(found: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    if found.len() > SHOWN_CHARS {
        return None;
    }
    let found = found.trim().to_lowercase();
    let length = found.chars().count();
    let allowed = (length / 3).min(2);
    candidates
        .into_iter()
        .filter(|candidate| candidate.chars().count().abs_diff(length) <= allowed)
        .map(|candidate| (strsim::osa_distance(&found, &candidate.to_lowercase()), candidate))
        .filter(|&(distance, _)| distance <= allowed)
        .min_by_key(|&(distance, _)| distance)
        .map(|(_, candidate)| candidate)
}
