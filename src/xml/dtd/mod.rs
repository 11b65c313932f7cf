//! What a document's internal DTD subset declares: entities, and the defaults of attributes.

mod content_model;
mod external;
mod parse;

use std::rc::Rc;
use std::sync::Arc;

use foldhash::HashMap;

pub use external::{ExternalDtd, ExternalId};
pub use parse::{Failure, parse};

use super::Fatal;
use super::reference::{self, Reference};
use crate::limits::{self, Limits};
use crate::message::{Message, shown};

/// Enough to say what is missing, and a bound on memory.
const MOST_NOT_EXPANDED: usize = 20;

#[derive(Clone)]
enum Entity {
    Internal(Rc<str>),
    External,
    Unparsed,
}

/// The attributes that `<!ATTLIST>` declares for one element.
#[derive(Default)]
pub struct AttributeList {
    pub types: HashMap<Box<str>, AttributeType>,
    pub defaults: Vec<(Box<str>, Box<str>)>,
}

/// `[54] AttType`. The spaces of all but CDATA collapse.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum AttributeType {
    Cdata,
    Id,
    IdRefs,
    OtherTokens,
}

#[derive(Default)]
pub struct Dtd {
    entities: HashMap<Box<str>, Entity>,
    pub attribute_lists: HashMap<Box<str>, Rc<AttributeList>>,
    /// The DOCTYPE's text.
    pub written: Option<Box<str>>,
    /// How the DOCTYPE names its external subset.
    pub external_id: Option<ExternalId>,
    /// That subset, if the user has supplied it.
    pub external: Option<Arc<ExternalDtd>>,
    /// Whether an entity may be declared where we do not read.
    is_partial: bool,
    /// How much text entities and defaults have added.
    added: u64,
    /// Warnings for the entities that XML allows, but whose text we do not have.
    pub not_expanded: Vec<Message>,
    /// The offset and the name of the last reference to such an entity.
    last_not_expanded: Option<(u64, Box<str>)>,
}

/// How much entities may add at a given place in the document.
#[derive(Clone, Copy)]
pub struct Allowance<'l> {
    pub limits: &'l Limits,
    pub offset: u64,
}

impl Dtd {
    pub fn is_unparsed_entity(&self, name: &str) -> bool {
        matches!(self.entities.get(name), Some(Entity::Unparsed))
    }

    pub fn has_declarations(&self) -> bool {
        !self.entities.is_empty() || !self.attribute_lists.is_empty() || self.external.is_some()
    }

    /// The warning for an entity that was not expanded at `offset` or later.
    #[inline]
    pub fn not_expanded_since(&self, offset: u64) -> Option<Message> {
        let (_, name) = self.last_not_expanded.as_ref().filter(|(at, _)| *at >= offset)?;
        Some(self.not_expanded_warning(name))
    }

    fn not_expanded_warning(&self, name: &str) -> Message {
        let supplied = self.external.as_ref().filter(|_| !self.entities.contains_key(name));
        let problem = supplied
            .map(|dtd| dtd.problem.as_deref().unwrap_or("it does not declare that entity with a text"));
        reference::not_expanded(name, problem)
    }

    /// Counts `length` more bytes of text that the document does not itself hold.
    pub fn add(&mut self, length: usize, allowance: Allowance<'_>) -> Result<(), Fatal> {
        // An empty entity takes time too.
        self.added += length as u64 + 8;
        let limit = allowance.limits.max_entity_expansion;
        if self.added > (limit as u64).saturating_add(10 * allowance.offset) {
            let what = "the text that entities and DTD defaults add";
            return Err(
                limits::exceeded("limit.entity-expansion", what, limit, "max-entity-expansion").into()
            );
        }
        Ok(())
    }

    /// The replacement text of the entity `name`, if we have it. `open` are those being expanded.
    pub fn expand<'o>(
        &mut self,
        name: &str,
        mut open: impl ExactSizeIterator<Item = &'o Rc<str>>,
        allowance: Allowance<'_>,
    ) -> Result<Option<Rc<str>>, Fatal> {
        if let Some(text) = self.external.as_ref().and_then(|dtd| dtd.entities.get(name))
            && !self.entities.contains_key(name)
        {
            self.entities.insert(name.into(), Entity::Internal((**text).into()));
        }
        match self.entities.get(name).cloned() {
            Some(Entity::Internal(text)) => {
                self.add(text.len() + open.len(), allowance)?;
                if open.any(|outer| Rc::ptr_eq(outer, &text)) {
                    return Err(misused(name, "refers to itself", "WFC: No Recursion"));
                }
                Ok(Some(text))
            }
            Some(Entity::Unparsed) => Err(misused(name, "is unparsed data, not text", "WFC: Parsed Entity")),
            None if !self.is_partial => Err(reference::undeclared(name).into()),
            Some(Entity::External) | None => {
                self.last_not_expanded = Some((allowance.offset, name.into()));
                if self.not_expanded.len() < MOST_NOT_EXPANDED {
                    let warning = self.not_expanded_warning(name);
                    if self.not_expanded.iter().all(|earlier| earlier.found != warning.found) {
                        self.not_expanded.push(warning);
                    }
                }
                Ok(None)
            }
        }
    }

    /// XML 3.3.3: appends the value of an attribute that is written as `literal`, whose line ends
    /// are already line feeds. A fault comes with its index in `literal`.
    pub fn normalize(
        &mut self,
        literal: &str,
        allowance: Allowance<'_>,
        out: &mut String,
    ) -> Result<(), (usize, Fatal)> {
        let mut at = 0;
        while at < literal.len() {
            let (length, entity) =
                self.normalize_piece(&literal[at..], &[], allowance, out).map_err(|f| (at, f))?;
            if let Some(entity) = entity {
                self.normalize_entity(entity, allowance, out).map_err(|fatal| (at, fatal))?;
            }
            at += length;
        }
        Ok(())
    }

    fn normalize_entity(
        &mut self,
        entity: Rc<str>,
        allowance: Allowance<'_>,
        out: &mut String,
    ) -> Result<(), Fatal> {
        let mut open = vec![(entity, 0)];
        while let Some((text, at)) = open.last().cloned() {
            if at == text.len() {
                open.pop();
                continue;
            }
            let (length, inner) = self.normalize_piece(&text[at..], &open, allowance, out)?;
            let last = open.len() - 1;
            open[last].1 += length;
            open.extend(inner.map(|inner| (inner, 0)));
        }
        Ok(())
    }

    /// Takes a run of plain text or one other thing from `text`. Returns its length, and the
    /// entity that must be expanded in its place, if it is a reference to one.
    fn normalize_piece(
        &mut self,
        text: &str,
        open: &[(Rc<str>, usize)],
        allowance: Allowance<'_>,
        out: &mut String,
    ) -> Result<(usize, Option<Rc<str>>), Fatal> {
        let plain = text.bytes().position(|byte| matches!(byte, ..b' ' | b'&' | b'<')).unwrap_or(text.len());
        match text.as_bytes()[0] {
            _ if plain > 0 => out.push_str(&text[..plain]),
            b'<' => {
                let text =
                    "'<' is not allowed in an attribute's value, from an entity either: write it as &lt;";
                return Err(Message::fatal("xml.attribute", text)
                    .rule("WFC: No < in Attribute Values")
                    .into());
            }
            b'&' => {
                let (reference, length) = reference::parse(text)?;
                let entity = match reference {
                    Reference::Number(c) | Reference::Predefined(c) => {
                        out.push(c);
                        None
                    }
                    Reference::Entity(name) if matches!(self.entities.get(name), Some(Entity::External)) => {
                        let why = "is external, so an attribute cannot use it";
                        return Err(misused(name, why, "WFC: No External Entity References"));
                    }
                    Reference::Entity(name) => {
                        self.expand(name, open.iter().map(|(text, _)| text), allowance)?
                    }
                };
                return Ok((length, entity));
            }
            _ => out.push(' '),
        }
        Ok((plain.max(1), None))
    }
}

/// The value of an attribute whose declared type is not CDATA.
pub fn collapse(value: &str) -> String {
    value.split(' ').filter(|token| !token.is_empty()).collect::<Vec<_>>().join(" ")
}

/// XML 2.11: `text` with each line end as one line feed.
pub fn with_line_feeds(text: &str) -> std::borrow::Cow<'_, str> {
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n").into() } else { text.into() }
}

fn misused(name: &str, why: &str, rule: &'static str) -> Fatal {
    Message::fatal("xml.entity", format!("the entity &{}; {why}", shown(name))).rule(rule).into()
}
