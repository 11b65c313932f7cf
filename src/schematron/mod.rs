//! ISO Schematron: rules as they are published, run on our own XPath engine.
//!
//! `load` reads the files and compiles all rule sets into one [`Rules`]. `run` applies it to a
//! document's tree, with `dispatch` to find the rules for each node, and `finding` words the results.

mod dispatch;
mod finding;
mod load;
mod run;

use std::path::PathBuf;

pub use finding::Finding;
pub use load::{EVERY_PHASE, Host, LoadOptions, Loaded, is_rules, load, read_document};
pub use run::{Judgement, RunOptions, Workspace};

use crate::message::Condition;
use crate::xml::dom::Symbol;
use crate::xpath::{Alternative, ExprId, Program};

/// Compiled rule sets. They do not change, and threads share them.
pub struct Rules {
    /// Tells this from every other `Rules` of the process.
    id: u64,
    program: Program,
    patterns: Vec<Pattern>,
    /// In the order of their patterns, and within one as they are written.
    rules: Vec<Rule>,
    contexts: dispatch::Contexts,
    /// Every file that was read, as canonical paths, the named ones first.
    pub files: Vec<PathBuf>,
    /// Whether some expression opens a document whose address it computes.
    pub reads_other_files: bool,
    /// Whether some expression may ask for the address of the document that is judged.
    pub needs_address: bool,
}

/// Of a pattern's rules, only the first that matches a node fires.
struct Pattern {
    id: Option<String>,
    /// The addresses of the documents that it applies to, in place of the one being judged.
    documents: Option<Documents>,
}

struct Documents {
    /// Gives their document nodes.
    roots: ExprId,
    written: String,
    place: String,
}

struct Rule {
    pattern: u32,
    /// Whether its pattern has `documents`.
    is_for_others: bool,
    context: String,
    alternatives: Vec<Alternative>,
    /// How many levels above a node its context may look.
    reach: u8,
    checks: Vec<Check>,
    /// For each of `checks`, what only its finding needs.
    wordings: Vec<Wording>,
    /// The names that `checks` refer to.
    names: Vec<Symbol>,
}

/// An `assert` or a `report`.
struct Check {
    test: ExprId,
    /// An `assert` wants its test to be true, and a `report` false.
    wanted: bool,
    /// How many levels above the context node it may look.
    reach: u8,
    /// A range of [`Rule::names`]. In a document that lacks any of them, it has no finding.
    needed: (u32, u32),
    /// One more such name, the likeliest to be lacking.
    rarest: Option<Symbol>,
}

struct Wording {
    id: Option<String>,
    test: String,
    flag: Option<String>,
    role: Option<String>,
    condition: Condition,
    /// As `file:line`.
    place: String,
    subject: Option<ExprId>,
    text: Template,
    diagnostics: Vec<Note>,
    properties: Vec<Note>,
}

/// A `diagnostic` or a `property`.
struct Note {
    id: String,
    language: Option<String>,
    text: Template,
}

type Template = Vec<Piece>;

enum Piece {
    Text(String),
    /// Gives a string.
    Value(ExprId),
}
