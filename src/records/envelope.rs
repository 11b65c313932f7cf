//! What a record needs from the elements around it, to be read and judged without them.

use std::io::Read;

use foldhash::HashSet;

use super::defaults::{push_attribute, push_declaration};
use super::path::RecordPath;
use crate::engine::Outcome;
use crate::limits::Limits;
use crate::message::{Message, Position};
use crate::xml::{Decoded, Event, Fatal, Input, Reader};

/// The open elements outside any record.
pub struct Envelope<'p> {
    path: &'p RecordPath,
    /// Their start tags, with the attributes that the schema adds.
    tags: String,
    /// For each, where its tag starts in `tags`, and the numbers of the path's steps that end at it.
    open: Vec<(usize, Vec<usize>)>,
    /// Whether the last record's [`Context`] holds for the next.
    is_told: bool,
}

/// What the records that follow have around them.
#[derive(Default)]
pub struct Context {
    pub tags: String,
    /// The namespace declarations that a record inherits, as attributes.
    pub declarations: String,
}

impl<'p> Envelope<'p> {
    pub fn new(path: &'p RecordPath) -> Self {
        Envelope { path, tags: String::new(), open: Vec::new(), is_told: false }
    }

    /// Takes a start tag outside any record, and returns whether it starts one.
    pub fn start(&mut self, reader: &Reader<'_>) -> bool {
        let path = &self.path.0;
        let from_here = (!path.is_absolute || self.open.is_empty()).then_some(0);
        let reached =
            self.open.last().into_iter().flat_map(|(_, reached)| reached.iter().copied()).chain(from_here);
        let next = reached.filter(|&step| path.steps[step].takes_element(reader)).map(|step| step + 1);
        if next.clone().any(|steps| steps == path.steps.len()) {
            return true;
        }
        let reached = next.collect();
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
        Some(Context { tags: self.tags.clone(), declarations })
    }
}

/// A record put back into the start tags that it stood in.
pub struct Rewrapped {
    pub text: String,
    /// How many elements are around it.
    pub depth: usize,
    /// Where the tags were put in, and how many columns they take.
    shift: (Position, u64),
    /// Where the start tags are in `text`, and where the end tags start.
    #[cfg(feature = "script")]
    tags: (std::ops::Range<usize>, usize),
}

impl Rewrapped {
    /// The record without the tags.
    #[cfg(feature = "script")]
    pub(super) fn bare(&self) -> String {
        let (start_tags, end_tags) = &self.tags;
        [&self.text[..start_tags.start], &self.text[start_tags.end..*end_tags]].concat()
    }

    /// Makes the messages' places those in the record alone.
    pub fn restore_columns(&self, messages: &mut [Message]) {
        let (start, width) = self.shift;
        for at in messages.iter_mut().filter(|it| it.file.is_none()).filter_map(|it| it.position.as_mut()) {
            if at.line == start.line && *at > start {
                at.column = at.column.saturating_sub(width).max(start.column);
            }
        }
    }
}

/// Puts a well-formed record inside `tags`, leaving its lines as they are.
pub fn rewrap(record: Input<'_>, tags: &str, limits: &Limits) -> Result<Rewrapped, Fatal> {
    let mut text = String::new();
    Decoded::new(record).read_to_string(&mut text).map_err(Message::from_io)?;
    let (start, position) = {
        let mut bytes = text.as_bytes();
        let mut reader = Reader::new(Input::Text(&mut bytes), limits);
        reader.next_tag()?;
        let root = (reader.span().start as usize, reader.position());
        reader.finish()?;
        root
    };
    let names = open_names(tags, limits).ok_or_else(|| {
        Message::fatal(
            "record.envelope",
            "the column document_envelope has been changed; it must hold only start tags",
        )
    })?;
    text.insert_str(start, tags);
    let mut wrapped = Rewrapped {
        #[cfg(feature = "script")]
        tags: (start..start + tags.len(), text.len()),
        text,
        depth: names.len(),
        shift: (position, tags.chars().count() as u64),
    };
    names.iter().rev().for_each(|name| wrapped.text.extend(["</", name, ">"]));
    Ok(wrapped)
}

/// Whether `outcome` is that of a schema for single records, which knows nothing of their envelope.
pub fn has_unknown_root(outcome: &Outcome) -> bool {
    const UNKNOWN_ROOT: [&str; 3] = ["xsd.undeclared-element", "xsd.namespace", "xsd.wrong-root"];
    let is_of_root = |it: &Message| it.path.as_ref().is_some_and(|path| path.rfind('/') == Some(0));
    outcome.messages.iter().any(|it| UNKNOWN_ROOT.contains(&&*it.id) && is_of_root(it))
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
