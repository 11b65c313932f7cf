//! The general entities of an external DTD that the user has supplied, such as `&uuml;` in DBLP's or JATS's.
//!
//! Parameter entities, modules and conditional sections are followed. All other declarations are passed over.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use foldhash::HashMap;

use super::with_line_feeds;
use crate::limits::Limits;
use crate::message::shown;
use crate::xml::chars::name_chars;
use crate::xml::reference::{self, Reference};

const MOST_NESTED: usize = 64;

/// How a DOCTYPE or a parameter entity names a file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ExternalId {
    pub public: Option<String>,
    pub system: String,
}

/// Gives the path and the text of the module that the file at a path names, or says why it cannot.
pub type OpenModule<'a> = &'a dyn Fn(&ExternalId, &Path) -> Result<(PathBuf, String), String>;

#[derive(Debug, Default)]
pub struct ExternalDtd {
    /// The replacement text of each entity.
    pub(super) entities: HashMap<Box<str>, Box<str>>,
    /// The first reason why some may be missing.
    pub(super) problem: Option<String>,
}

#[derive(Clone)]
enum Parameter {
    Internal(Rc<str>),
    /// With the file that declares it.
    External(ExternalId, Rc<Path>),
}

struct Loader<'a> {
    dtd: ExternalDtd,
    parameters: HashMap<String, Parameter>,
    open: OpenModule<'a>,
    /// How many more bytes parameter entities may add.
    left: usize,
}

impl ExternalDtd {
    /// `file` is the DTD's path and text, or why it cannot be read.
    pub fn load(
        file: Result<(PathBuf, String), String>,
        open: OpenModule<'_>,
        limits: &Limits,
    ) -> ExternalDtd {
        let (dtd, parameters) = Default::default();
        let mut loader = Loader { dtd, parameters, open, left: limits.max_entity_expansion };
        let read =
            file.and_then(|(path, text)| loader.declarations(&with_line_feeds(&text), &path.into(), 0));
        ExternalDtd { problem: loader.dtd.problem.or(read.err()), entities: loader.dtd.entities }
    }
}

impl Loader<'_> {
    /// `[31] extSubsetDecl`
    fn declarations(&mut self, mut text: &str, file: &Rc<Path>, depth: usize) -> Result<(), String> {
        loop {
            text = text.trim_ascii_start();
            let wrong =
                move || format!("{} has '{}' where a declaration belongs", file.display(), shown(text));
            let after = |end| text.split_once(end).map(|(_, rest)| rest).ok_or_else(wrong);
            text = match text.as_bytes() {
                [] => return Ok(()),
                [b'<', b'!', b'-', b'-', ..] => after("-->")?,
                [b'<', b'?', ..] => after("?>")?,
                [b']', b']', b'>', ..] => &text[3..],
                [b'<', b'!', b'[', ..] => {
                    let (keyword, rest) = text[3..].split_once('[').ok_or_else(wrong)?;
                    let is_included = self.outside_literals(keyword, file, depth)?.trim_ascii() == "INCLUDE";
                    if is_included { rest } else { after_section(rest).ok_or_else(wrong)? }
                }
                [b'<', b'!', ..] => {
                    let end = unquoted(text, '>').ok_or_else(wrong)?;
                    if let Some(declaration) = text[..end].strip_prefix("<!ENTITY") {
                        let declaration = self.outside_literals(declaration, file, depth)?;
                        self.entity(&declaration, file, depth)?.ok_or_else(wrong)?;
                    }
                    &text[end + 1..]
                }
                _ => {
                    let (name, rest) = parameter_reference(text).ok_or_else(wrong)?;
                    let (module, file) = self.parameter(name, file, depth)?;
                    self.declarations(&module, &file, depth + 1)?;
                    rest
                }
            };
        }
    }

    /// `[70] EntityDecl`, without its keyword and its `>`. `None` if it is no such thing. The first one counts.
    fn entity(&mut self, declaration: &str, file: &Rc<Path>, depth: usize) -> Result<Option<()>, String> {
        let parameter = declaration.trim_ascii().strip_prefix('%');
        let named = parameter.unwrap_or(declaration).trim_ascii();
        let (name, definition) = named.split_at(name_chars(named));
        let entity = match (literal(definition), external_id(definition.trim_ascii())) {
            (Some((value, _)), _) => Parameter::Internal(self.replacement_text(value, file, depth)?.into()),
            (None, Some(id)) => Parameter::External(id, file.clone()),
            (None, None) => return Ok(None),
        };
        match (parameter, entity) {
            (Some(_), entity) => _ = self.parameters.entry(name.to_owned()).or_insert(entity),
            (None, Parameter::Internal(text)) => {
                _ = self.dtd.entities.entry(name.into()).or_insert((*text).into())
            }
            (None, Parameter::External(..)) => {}
        }
        Ok(Some(()))
    }

    /// The text of a parameter entity, and the file that it counts as a part of. One that is missing is empty.
    fn parameter(
        &mut self,
        name: &str,
        file: &Rc<Path>,
        depth: usize,
    ) -> Result<(Rc<str>, Rc<Path>), String> {
        let found = match self.parameters.get(name).cloned() {
            Some(Parameter::Internal(text)) => Ok((text, file.clone())),
            Some(Parameter::External(id, base)) => {
                (self.open)(&id, &base).map(|(path, text)| (with_line_feeds(&text).into(), path.into()))
            }
            None => Err(format!("{} uses %{}; without declaring it", file.display(), shown(name))),
        };
        let (text, file) = found.unwrap_or_else(|problem| {
            self.dtd.problem.get_or_insert(problem);
            ("".into(), file.clone())
        });
        match self.left.checked_sub(text.len() + 8).filter(|_| depth < MOST_NESTED) {
            Some(left) => self.left = left,
            None => {
                return Err(
                    "its parameter entities nest too deep, or go past --max-entity-expansion".to_owned()
                );
            }
        }
        Ok((text, file))
    }

    /// XML 4.4.8: `text` with the parameter entities replaced that stand outside quotes.
    fn outside_literals(&mut self, mut text: &str, file: &Rc<Path>, depth: usize) -> Result<String, String> {
        let mut out = String::new();
        while let Some(at) = unquoted(text, '%') {
            out.push_str(&text[..at]);
            let Some((name, rest)) = parameter_reference(&text[at..]) else {
                out.push('%');
                text = &text[at + 1..];
                continue;
            };
            let (inner, file) = self.parameter(name, file, depth)?;
            out.extend([" ", &self.outside_literals(&inner, &file, depth + 1)?, " "]);
            text = rest;
        }
        Ok(out + text)
    }

    /// XML 4.5: parameter entities and character references are replaced, and general entities stay.
    fn replacement_text(&mut self, mut value: &str, file: &Rc<Path>, depth: usize) -> Result<String, String> {
        let mut out = String::new();
        while let Some(at) = value.find(['%', '&']) {
            out.push_str(&value[..at]);
            value = &value[at..];
            if let Some((name, rest)) = parameter_reference(value) {
                let (inner, file) = self.parameter(name, file, depth)?;
                out.push_str(&self.replacement_text(&inner, &file, depth + 1)?);
                value = rest;
            } else if value.starts_with("&#")
                && let Ok((Reference::Number(c), length)) = reference::parse(value)
            {
                out.push(c);
                value = &value[length..];
            } else {
                out.push_str(&value[..1]);
                value = &value[1..];
            }
        }
        Ok(out + value)
    }
}

/// The name in the `%name;` that `text` starts with, and the text after it.
fn parameter_reference(text: &str) -> Option<(&str, &str)> {
    let named = text.strip_prefix('%')?;
    let (name, rest) = named.split_at(name_chars(named));
    Some((name, rest.strip_prefix(';').filter(|_| !name.is_empty())?))
}

/// The text between the quotes that come first in `text`, and the text after them.
fn literal(text: &str) -> Option<(&str, &str)> {
    let text = text.trim_ascii_start();
    let quote = text.chars().next().filter(|c| matches!(c, '"' | '\''))?;
    text[1..].split_once(quote)
}

/// `[75] ExternalID`, at the start of `text`.
pub(super) fn external_id(text: &str) -> Option<ExternalId> {
    let (public, rest) = match text.strip_prefix("PUBLIC") {
        Some(rest) => literal(rest).map(|(public, rest)| (Some(public), rest))?,
        None => (None, text.strip_prefix("SYSTEM")?),
    };
    let public = public.map(|id| id.split_ascii_whitespace().collect::<Vec<_>>().join(" "));
    Some(ExternalId { public, system: literal(rest)?.0.to_owned() })
}

/// Where `wanted` first stands outside quotes.
fn unquoted(text: &str, wanted: char) -> Option<usize> {
    let mut rest = text;
    loop {
        rest = &rest[rest.find([wanted, '"', '\''])?..];
        if rest.starts_with(wanted) {
            return Some(text.len() - rest.len());
        }
        rest = literal(rest)?.1;
    }
}

/// `[63] ignoreSect`: the text after the `]]>` that closes the section which has just been opened.
fn after_section(text: &str) -> Option<&str> {
    let (mut open, mut from) = (1, 0);
    text.match_indices("]]>").find_map(|(end, _)| {
        open += text[from..end].matches("<![").count();
        (open, from) = (open - 1, end + 3);
        (open == 0).then(|| &text[from..])
    })
}
