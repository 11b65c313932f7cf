//! Simple types: XML Schema 1.0, part 2. So far the interface only: no value is checked yet.
#![allow(unused_variables)]

use std::sync::Arc;

use crate::limits::Limits;
use crate::message::Message;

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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IdRole {
    Id,
    IdRef,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FacetKind {
    Length,
    MinLength,
    MaxLength,
    Pattern,
    Enumeration,
    WhiteSpace,
    MinInclusive,
    MinExclusive,
    MaxInclusive,
    MaxExclusive,
    TotalDigits,
    FractionDigits,
}

impl FacetKind {
    pub fn from_name(local: &str) -> Option<Self> {
        None
    }
}

/// A facet as a schema writes it.
#[derive(Clone, Copy)]
pub struct Facet<'a> {
    pub kind: FacetKind,
    pub value: &'a str,
    pub fixed: bool,
    pub scope: &'a dyn Scope,
}

/// Why a simple type cannot be built.
#[derive(Debug)]
pub struct Fault {
    /// The index of the facet to blame, if it is one facet's fault.
    pub facet: Option<usize>,
    pub message: Message,
}

#[derive(Clone, Copy, Debug)]
pub enum Variety<'a> {
    /// `xs:anySimpleType`
    Any,
    Atomic,
    List(&'a Arc<SimpleType>),
    Union(&'a [Arc<SimpleType>]),
}

#[derive(Debug)]
pub struct SimpleType;

type Built = Result<Arc<SimpleType>, Vec<Fault>>;

impl SimpleType {
    /// Each built-in type's local name and its base's, bases first.
    pub fn builtins() -> impl Iterator<Item = (&'static str, &'static str)> {
        [("anySimpleType", "anyType")].into_iter()
    }

    pub fn builtin(local: &str) -> Option<Arc<Self>> {
        Some(Arc::new(SimpleType))
    }

    pub fn restrict(name: Option<&str>, base: &Self, facets: &[Facet], limits: &Limits) -> Built {
        Ok(Arc::new(SimpleType))
    }

    pub fn list(name: Option<&str>, item: Arc<Self>) -> Built {
        Ok(item)
    }

    pub fn union(name: Option<&str>, members: Vec<Arc<Self>>) -> Built {
        Ok(Arc::new(SimpleType))
    }

    pub fn name(&self) -> Option<&str> {
        None
    }

    pub fn variety(&self) -> Variety<'_> {
        Variety::Any
    }

    /// Whether this is `xs:ID` or a restriction of it.
    pub fn is_id(&self) -> bool {
        false
    }

    /// Whether this is `xs:NOTATION`, or a restriction of it without an enumeration.
    pub fn is_bare_notation(&self) -> bool {
        false
    }

    pub fn accepts(&self, raw: &str, scope: &dyn Scope) -> bool {
        true
    }

    pub fn explain(&self, raw: &str, scope: &dyn Scope) -> Message {
        Message::error("xsd.datatype", "the value is not valid").found(raw)
    }

    pub fn write_value(&self, raw: &str, scope: &dyn Scope, out: &mut Vec<u8>) {
        out.extend_from_slice(raw.as_bytes());
    }

    pub fn accepts_anything(&self) -> bool {
        true
    }

    pub fn may_hold_ids(&self) -> bool {
        false
    }

    pub fn visit_ids(&self, raw: &str, scope: &dyn Scope, visit: &mut dyn FnMut(IdRole, &str)) {}
}
