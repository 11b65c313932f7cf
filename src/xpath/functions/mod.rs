//! The function library.
//!
//! Each file has one family: a table of its functions, and their bodies. To add a function, add a row
//! and a body there. A body asks [`Arguments`] for each argument in the type that it needs. A name
//! that starts with `#` cannot be written in an expression; the compiler calls those.

mod aggregates;
mod arguments;
mod dates;
mod format_date;
mod format_number;
mod names;
mod nodes;
mod numbers;
mod regex;
mod sequences;
mod strings;
mod uris;

use std::hash::{Hash, Hasher};
use std::sync::LazyLock;

use arguments::Arguments;
use foldhash::HashMap;
pub(super) use regex::parse_regex;
pub(super) use uris::absolute_address;

use super::Result;
use super::compile::{Class, Needs};
use super::eval::{Evaluator, Focus};
use super::expr::Call;
use super::value::{Sequence, Text};

const FAMILIES: [&[Function]; 11] = [
    aggregates::FUNCTIONS,
    dates::FUNCTIONS,
    format_date::FUNCTIONS,
    format_number::FUNCTIONS,
    names::FUNCTIONS,
    nodes::FUNCTIONS,
    numbers::FUNCTIONS,
    regex::FUNCTIONS,
    sequences::FUNCTIONS,
    strings::FUNCTIONS,
    uris::FUNCTIONS,
];

type Body = for<'a> fn(&Arguments<'_, 'a>) -> Result<Sequence<'a>>;

/// That of a function whose value is always one string. Its callers are spared a sequence.
type TextBody = for<'a> fn(&Arguments<'_, 'a>) -> Result<Text<'a>>;

#[derive(Clone, Copy)]
enum AnyBody {
    Items(Body),
    Text(TextBody),
}

pub struct Function {
    pub name: &'static str,
    least: usize,
    pub most: usize,
    body: AnyBody,
    pub class: Class,
    /// Whether its value never has more than one item.
    pub is_single: bool,
    /// What it depends on besides its arguments.
    pub needs: Needs,
    pub implicit: Implicit,
    /// If its second argument is a regular expression, the index of the argument with the flags.
    pub flags_at: Option<usize>,
    pub is_xslt: bool,
}

/// An argument that the compiler supplies.
#[derive(Clone, Copy)]
pub enum Implicit {
    Nothing,
    /// `.`, if the last argument is left out.
    Context,
    /// `string(.)`, if the only argument is left out.
    String,
    /// The static base URI, before the written arguments.
    BaseUri,
}

/// What a function's value is: its class, and whether it has at most one item.
type Returns = (Class, bool);

const BOOLEAN: Returns = (Class::Boolean, true);
/// At most one atomic value that is neither a number nor a boolean.
const TEXT: Returns = (Class::Texts, true);
const TEXTS: Returns = (Class::Texts, false);
const ITEM: Returns = (Class::Unknown, true);
const ITEMS: Returns = (Class::Unknown, false);
const NODE: Returns = (Class::Nodes, true);
const NODES: Returns = (Class::Nodes, false);

/// A function that takes from `least` to `most` arguments.
const fn function(
    name: &'static str,
    (least, most): (usize, usize),
    returns: Returns,
    body: Body,
) -> Function {
    let (class, is_single) = returns;
    Function {
        name,
        least,
        most,
        body: AnyBody::Items(body),
        class,
        is_single,
        needs: Needs::NOTHING,
        implicit: Implicit::Nothing,
        flags_at: None,
        is_xslt: false,
    }
}

const fn text_function(name: &'static str, arity: (usize, usize), body: TextBody) -> Function {
    Function { body: AnyBody::Text(body), ..function(name, arity, TEXT, |_| Ok(Sequence::Empty)) }
}

impl Function {
    const fn with(self, implicit: Implicit) -> Function {
        Function { implicit, ..self }
    }

    const fn needing(self, needs: Needs) -> Function {
        Function { needs, ..self }
    }

    const fn with_flags_at(self, index: usize) -> Function {
        Function { flags_at: Some(index), ..self }
    }

    const fn of_xslt(self) -> Function {
        Function { is_xslt: true, ..self }
    }

    pub fn takes(&self, arity: usize) -> bool {
        (self.least..=self.most).contains(&arity)
    }

    pub fn reads_only_name(&self) -> bool {
        matches!(self.name, "name" | "local-name" | "namespace-uri" | "node-name")
    }
}

impl PartialEq for Function {
    fn eq(&self, other: &Function) -> bool {
        self.name == other.name
    }
}

impl Eq for Function {}

impl Hash for Function {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}

impl std::fmt::Debug for Function {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name)
    }
}

pub fn find(name: &str) -> Option<&'static Function> {
    static BY_NAME: LazyLock<HashMap<&str, &Function>> =
        LazyLock::new(|| FAMILIES.into_iter().flatten().map(|function| (function.name, function)).collect());
    BY_NAME.get(name).copied()
}

pub fn names() -> impl Iterator<Item = &'static str> {
    FAMILIES.into_iter().flatten().map(|function| function.name).filter(|name| !name.starts_with('#'))
}

#[inline]
pub(super) fn call<'a>(
    evaluator: &Evaluator<'a>,
    call: &'a Call,
    focus: Focus<'_, 'a>,
) -> Result<Sequence<'a>> {
    match call.function.body {
        AnyBody::Items(body) => body(&Arguments { evaluator, call, focus }),
        AnyBody::Text(body) => Ok(body(&Arguments { evaluator, call, focus })?.into()),
    }
}

/// `None` unless the function always gives one string.
#[inline(always)]
pub(super) fn call_for_text<'a>(
    evaluator: &Evaluator<'a>,
    call: &'a Call,
    focus: Focus<'_, 'a>,
) -> Option<Result<Text<'a>>> {
    let AnyBody::Text(body) = call.function.body else { return None };
    Some(body(&Arguments { evaluator, call, focus }))
}

/// The sequence of one item, or of none.
#[inline]
fn optional<'a>(item: Option<impl Into<super::Item<'a>>>) -> Result<Sequence<'a>> {
    Ok(item.map_or(Sequence::Empty, |item| Sequence::One(item.into())))
}
