//! What a record needs from the elements around it, to be read and judged without them.

use std::io::Read;
use std::sync::Arc;

use foldhash::HashSet;

use super::path::{Progress, RecordPath};
use crate::columns::{push_attribute, push_declaration};
use crate::engine::{Outcome, Verdict};
use crate::limits::Limits;
use crate::message::{Condition, Id, Message, Position};
use crate::xml::{Decoded, Event, Fatal, Input, Reader};

/// The open elements outside any record.
pub struct Envelope<'p> {
    path: &'p RecordPath,
    /// Their start tags, with the attributes that the schema adds.
    tags: String,
    /// For each, where its tag starts in `tags`, and how far the path has come.
    open: Vec<(usize, Progress)>,
    /// Whether the last record's [`Context`] holds for the next.
    is_told: bool,
}

/// What the records that follow have around them.
#[derive(Default)]
pub struct Context {
    /// The start tags of the open elements, which [`rewrap`] puts a record back into.
    pub tags: Arc<str>,
    /// The namespace declarations that a record inherits, as attributes.
    pub declarations: String,
}

impl<'p> Envelope<'p> {
    pub fn new(path: &'p RecordPath) -> Self {
        Envelope { path, tags: String::new(), open: Vec::new(), is_told: false }
    }

    /// Takes a start tag outside any record, and returns whether it starts one.
    pub fn start(&mut self, reader: &Reader<'_>) -> bool {
        let Some(reached) = self.path.advance(self.open.last().map(|(_, reached)| reached), reader) else {
            return true;
        };
        self.open.push((self.tags.len(), reached));
        self.tags.extend(["<", reader.name()]);
        reader
            .declarations(reader.depth() - 1)
            .for_each(|(prefix, uri)| push_declaration(&mut self.tags, prefix, uri));
        for attribute in reader.attributes() {
            push_attribute(&mut self.tags, attribute.name, attribute.value);
        }
        self.tags.push('>');
        self.is_told = false;
        false
    }

    /// Adds `attributes`, as they are written, to the last start tag.
    pub fn add(&mut self, attributes: &str) {
        self.tags.insert_str(self.tags.len() - ">".len(), attributes);
    }

    pub fn end(&mut self) {
        self.tags.truncate(self.open.pop().map_or(0, |(start, _)| start));
        self.is_told = false;
    }

    /// The context of the record that starts here, unless it is that of the last one.
    pub fn context(&mut self, reader: &Reader<'_>) -> Option<Context> {
        let mut own = reader.declarations(reader.depth() - 1).peekable();
        let declares = own.peek().is_some();
        if std::mem::replace(&mut self.is_told, !declares) && !declares {
            return None;
        }
        let mut is_settled: HashSet<&str> = own.map(|(prefix, _)| prefix).collect();
        let mut declarations = String::new();
        for (prefix, _) in reader.declarations(0).filter(|&(prefix, _)| is_settled.insert(prefix)) {
            if let Some(namespace) = reader.resolve_prefix(prefix).filter(|namespace| !namespace.is_empty()) {
                push_declaration(&mut declarations, prefix, namespace);
            }
        }
        Some(Context { tags: self.tags.as_str().into(), declarations })
    }
}

/// Text without line ends that was put into a document, and that the places in messages must not count.
pub struct Insertion {
    pub(super) at: Position,
    width: u64,
}

impl Insertion {
    /// `inserted` stands after `before`, with which the document starts.
    pub(super) fn new(before: &str, inserted: &str) -> Insertion {
        let line_ends = before.matches(['\n', '\r']).count() - before.matches("\r\n").count();
        let last_line = before.rsplit(['\n', '\r']).next().unwrap_or_default();
        let at = Position { line: line_ends as u64 + 1, column: last_line.chars().count() as u64 + 1 };
        Insertion { at, width: inserted.chars().count() as u64 }
    }

    pub fn undo(&self, messages: &mut [Message]) {
        for at in messages.iter_mut().filter(|it| it.file.is_none()).filter_map(|it| it.position.as_mut()) {
            if at.line == self.at.line && *at > self.at {
                at.column = at.column.saturating_sub(self.width).max(self.at.column);
            }
        }
    }
}

/// A record put back into the start tags that it stood in.
pub struct Rewrapped {
    pub text: String,
    /// How many elements are around it.
    pub depth: usize,
    pub start_tags: Insertion,
    /// The record without the tags.
    pub bare: String,
}

/// Puts a well-formed record inside `tags`, leaving its lines as they are.
pub fn rewrap(record: Input<'_>, tags: &str, limits: &Limits) -> Result<Rewrapped, Fatal> {
    let mut bare = String::new();
    Decoded::new(record).read_to_string(&mut bare).map_err(Message::from_io)?;
    let (before, after) = {
        let mut bytes = bare.as_bytes();
        let mut reader = Reader::new(Input::Text(&mut bytes), limits);
        reader.next_tag()?;
        let start = reader.span().start as usize;
        reader.finish()?;
        bare.split_at(start)
    };
    let names = open_names(tags, limits).ok_or_else(|| {
        Message::fatal(
            "record.envelope",
            "the record's envelope has been edited; it must hold only start tags",
        )
    })?;
    let mut text = [before, tags, after].concat();
    names.iter().rev().for_each(|name| text.extend(["</", name, ">"]));
    Ok(Rewrapped { text, depth: names.len(), start_tags: Insertion::new(before, tags), bare })
}

/// The namespace and the local name of a document's root element.
pub fn root_name(document: Input<'_>) -> Option<(String, String)> {
    let mut reader = Reader::new(document, &Limits::default());
    reader.next_tag().ok().map(|_| (reader.namespace().to_owned(), reader.local().to_owned()))
}

/// Whether `outcome` says that no schema knows the root element. One for single records may know those.
pub fn has_unknown_root(outcome: &Outcome) -> bool {
    let is_about_root = |it: &Message| {
        let is_of_root = it.path.as_ref().is_some_and(|path| path.rfind('/') == Some(0));
        let is_unknown =
            [Id::UndeclaredElement, Id::Namespace, Id::WrongRoot].into_iter().any(|id| it.is(id));
        it.is(Id::NoSchema) || (is_unknown && is_of_root)
    };
    matches!(outcome.verdict, Verdict::Invalid | Verdict::Refused)
        && outcome.messages.iter().any(is_about_root)
        && outcome.messages.iter().all(|it| it.condition < Condition::Fatal)
}

/// The names of the elements that `tags` start, if that is all that they do.
fn open_names(tags: &str, limits: &Limits) -> Option<Vec<String>> {
    let (mut bytes, mut names) = (tags.as_bytes(), Vec::new());
    let mut reader = Reader::new(Input::Text(&mut bytes), limits);
    let mut end = 0;
    while end < tags.len() as u64 {
        let is_start =
            reader.next().ok()? == Event::Start && !reader.is_empty_element() && reader.span().start == end;
        names.push(is_start.then(|| reader.name().to_owned())?);
        end = reader.span().end;
    }
    Some(names)
}
