//! What a validator answers.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::message::{Condition, Message};
use crate::xml;

/// What a document is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    /// It conforms to its schema.
    Valid,
    /// No schema was applied, as the options asked.
    WellFormed,
    /// It breaks its schema, or its root is not declared there.
    Invalid,
    /// It is not well-formed.
    Malformed,
    /// It was not judged: it has no schema that loads, cannot be read, or is past a limit.
    Refused,
}

impl Verdict {
    pub fn as_str(self) -> &'static str {
        match self {
            Verdict::Valid => "valid",
            Verdict::WellFormed => "well-formed",
            Verdict::Invalid => "invalid",
            Verdict::Malformed => "malformed",
            Verdict::Refused => "refused",
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

/// A document's verdict, with the reasons.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct Outcome {
    pub verdict: Verdict,
    /// The findings about the document. Those about its schema are in [`Self::schema`].
    pub messages: Vec<Message>,
    /// How many more findings there were than `max_messages` keeps.
    pub omitted: u64,
    /// The schema that was applied: one allocation for all the documents that share a compilation.
    pub schema: Option<Arc<SchemaInfo>>,
    /// The namespaces that a lax wildcard let through because no schema was found for them; 32 at most.
    pub unchecked: Vec<String>,
}

impl Outcome {
    pub(super) fn new(verdict: Verdict, messages: Vec<Message>) -> Outcome {
        Outcome { verdict, messages, omitted: 0, schema: None, unchecked: Vec::new() }
    }

    /// The outcome of a document that was not judged, for this reason.
    pub(crate) fn refused(reason: Message) -> Outcome {
        Outcome::new(Verdict::Refused, vec![reason])
    }

    pub(crate) fn stopped(fatal: Message) -> Outcome {
        Outcome::new(Verdict::Malformed, Vec::new()).ended_by(fatal)
    }

    /// This outcome, overtaken by what ended the reading.
    pub(super) fn ended_by(mut self, fatal: Message) -> Outcome {
        self.verdict = if xml::is_refusal(&fatal) { Verdict::Refused } else { Verdict::Malformed };
        self.messages.push(fatal);
        self
    }

    /// Whether the document passed all that was asked of it: it is valid, or well-formed where that is enough.
    pub fn is_ok(&self) -> bool {
        matches!(self.verdict, Verdict::Valid | Verdict::WellFormed)
    }

    /// The document's messages, and then its schema's warnings.
    pub fn all_messages(&self) -> impl Iterator<Item = &Message> {
        self.messages.iter().chain(self.schema.iter().flat_map(|schema| &schema.warnings))
    }
}

/// A compiled schema, as far as it concerns the user.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SchemaInfo {
    /// Every file that was read, as canonical paths, the main one first.
    pub files: Vec<PathBuf>,
    pub warnings: Vec<Message>,
}

/// Why a validator could not be built: bad options, a bad catalog, or a schema that does not load.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SchemaError {
    /// Every problem, warnings too.
    pub messages: Vec<Message>,
}

impl From<Message> for SchemaError {
    fn from(message: Message) -> Self {
        SchemaError { messages: vec![message] }
    }
}

/// One line for each problem that is more than a warning.
impl fmt::Display for SchemaError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let errors = self.messages.iter().filter(|message| message.condition > Condition::Warning);
        f.write_str(&errors.map(Message::to_string).collect::<Vec<_>>().join("\n"))
    }
}

impl std::error::Error for SchemaError {}

/// How the cache of compiled schemas has done.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct CacheStats {
    pub hits: u64,
    /// As many as there were compilations.
    pub misses: u64,
    pub evictions: u64,
}

impl std::ops::AddAssign for CacheStats {
    fn add_assign(&mut self, other: CacheStats) {
        self.hits += other.hits;
        self.misses += other.misses;
        self.evictions += other.evictions;
    }
}
