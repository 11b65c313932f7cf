//! Simple types: XML Schema 1.0 and 1.1, part 2.
//!
//! `primitive` reads the lexical forms, `pattern` is the regular expression dialect, and `facet`
//! holds each family of facets with its schema constraints and its check. `derive` flattens a
//! type's whole derivation into one [`SimpleType`], `check` judges a value against it, and
//! `explain` turns the reason for a refusal into a message.

mod builtin;
mod check;
mod derive;
mod explain;
mod facet;
pub(crate) mod pattern;
pub(crate) mod primitive;
mod shortcut;
mod summary;
#[cfg(test)]
mod testing;
mod value;

use std::sync::Arc;

use facet::Facets;
pub use facet::{Assertion, Facet, FacetKind, Fault};
pub(crate) use facet::{WhiteSpace, trim};
#[cfg(feature = "script")]
pub(crate) use pattern::BLOCKS;
use primitive::Form;
use shortcut::Shortcut;
pub(crate) use summary::{Digits, Summary};
pub use value::IdRole;

/// A version of XML Schema. The two differ in their built-in types and in a few spellings, such as the year 0000.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Version {
    V1_0,
    V1_1,
}

/// What a value's meaning may depend on, beyond its text.
pub trait Scope {
    /// The namespace bound to `prefix`; the empty prefix asks for the default namespace.
    fn resolve_prefix(&self, prefix: &str) -> Option<&str>;

    /// Whether the document's DTD declares an unparsed entity of this name. A schema cannot know.
    fn is_unparsed_entity(&self, _name: &str) -> bool {
        true
    }

    /// Whether the schema declares this notation. Only enumerations need ask.
    fn is_notation(&self, _namespace: &str, _local: &str) -> bool {
        true
    }
}

/// The scope in which no prefix is bound.
pub struct NoScope;

impl Scope for NoScope {
    fn resolve_prefix(&self, _: &str) -> Option<&str> {
        None
    }
}

/// A simple type with all that it inherits. It does not know which type it was derived from.
#[derive(Debug)]
pub struct SimpleType {
    shortcut: Shortcut,
    shape: Shape,
    facets: Facets,
    name: Option<Box<str>>,
    /// The nearest built-in type among its ancestors, itself included.
    builtin: &'static str,
    version: Version,
}

#[derive(Clone, Debug)]
enum Shape {
    Any,
    Atomic(Form),
    List(Arc<SimpleType>),
    Union(Arc<Union>),
}

#[derive(Debug, Default)]
struct Union {
    members: Vec<Arc<SimpleType>>,
    /// The forms of all the atomic types inside, each once.
    forms: Vec<Form>,
    holds_list: bool,
    /// How deep unions nest in this one, and how many checks one value may take.
    depth: usize,
    weight: usize,
}

impl SimpleType {
    fn new(
        name: Option<&str>,
        builtin: &'static str,
        shape: Shape,
        facets: Facets,
        version: Version,
    ) -> Self {
        SimpleType {
            shortcut: Shortcut::new(&shape, &facets),
            shape,
            facets,
            name: name.map(Box::from),
            builtin,
            version,
        }
    }

    /// Whether this is `xs:anySimpleType` or `xs:anyAtomicType`, from which no type can be made.
    pub fn is_special(&self) -> bool {
        matches!(self.shape, Shape::Any)
    }

    /// Whether this is `xs:error`, which has no values.
    pub fn is_error(&self) -> bool {
        self.builtin == "error"
    }

    /// Whether this is `xs:ID` or a restriction of it.
    pub fn is_id(&self) -> bool {
        matches!(self.shape, Shape::Atomic(Form::Id))
    }

    /// Whether this is `xs:NOTATION`, or a restriction of it without an enumeration.
    pub fn is_bare_notation(&self) -> bool {
        matches!(self.shape, Shape::Atomic(Form::Notation)) && self.facets.enumeration.is_none()
    }

    /// Whether no text at all is refused, so that a value need not be read.
    pub fn accepts_anything(&self) -> bool {
        matches!(self.shortcut, Shortcut::Anything)
    }

    /// Whether [`visit_ids`](Self::visit_ids) can find anything.
    pub fn may_hold_ids(&self) -> bool {
        self.forms().iter().any(|form| matches!(form, Form::Id | Form::IdRef))
    }

    /// Whether a value may be the name of an unparsed entity, which only a document can declare.
    pub fn may_name_entities(&self) -> bool {
        self.forms().contains(&Form::Entity)
    }

    fn depends_on_scope(&self) -> bool {
        self.forms().iter().any(|form| matches!(form, Form::QName | Form::Notation | Form::Entity))
    }

    /// The forms that its atomic values can take.
    fn forms(&self) -> &[Form] {
        match &self.shape {
            Shape::Any => &[],
            Shape::Atomic(form) => std::slice::from_ref(form),
            Shape::List(item) => item.forms(),
            Shape::Union(union) => &union.forms,
        }
    }

    /// How a sentence refers to it.
    fn label(&self) -> String {
        match (&self.name, &self.shape) {
            (Some(name), _) => crate::message::shown(name),
            (None, Shape::List(item)) => format!("a list of {}", item.label()),
            (None, Shape::Union(_)) => "a union".to_owned(),
            (None, _) => format!("a restriction of xs:{}", self.builtin),
        }
    }
}

/// Someone else's text, as a sentence quotes it.
fn quoted(text: &str) -> String {
    format!("'{}'", crate::message::shown(text))
}
