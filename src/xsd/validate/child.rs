//! What the schema says of an element before its own attributes are seen.

use super::automaton::{Automata, StateId};
use super::labels::{Label, Labels};
use crate::xsd::grammar::Grammar;
use crate::xsd::schema::{Content, ElementId, NameId, ProcessContents, TypeId};

/// What an element may hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Holds {
    Elements,
    Mixed,
    Value,
    /// A value of a type that takes any text, so that nobody need keep it.
    AnyValue,
    Nothing,
    /// Nothing, because of `xsi:nil`.
    Nil,
    /// Whatever it likes: it is not validated.
    Unchecked,
}

/// How an element comes by its declaration.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Declared {
    By(ElementId),
    /// It has none, and needs none.
    Lax,
    /// It has none, so it needs an `xsi:type`.
    Lacking,
    Skipped,
}

impl Declared {
    /// The declaration of an element that a wildcard takes, or that is the root.
    pub fn globally(grammar: &Grammar, name: Option<NameId>, process: ProcessContents) -> Self {
        match (process, name.and_then(|name| grammar.schema().global_element(name))) {
            (ProcessContents::Skip, _) => Declared::Skipped,
            (_, Some(element)) => Declared::By(element),
            (ProcessContents::Lax, None) => Declared::Lax,
            (ProcessContents::Strict, None) => Declared::Lacking,
        }
    }

    pub fn element(self) -> Option<ElementId> {
        if let Declared::By(element) = self { Some(element) } else { None }
    }
}

/// Worked out once for each transition of a content model, so that a predicted element needs no look-up.
#[derive(Clone, Copy)]
pub struct Child {
    pub label: Label,
    pub declared: Declared,
    pub ty: TypeId,
    pub holds: Holds,
    /// Where its own children start.
    pub start: StateId,
    /// Whether identity constraints have to look at it.
    pub is_watched: bool,
    /// Whether an ambiguous content model gives it other declarations too.
    pub is_contested: bool,
    /// Whether a wildcard has taken it, though its parent's type declares its name. XSD 1.1 then compares the types.
    pub has_local_namesake: bool,
    /// Whether there is no more to its start tag than its attributes, unless one of those is of `xsi:`.
    pub has_plain_type: bool,
    /// Whether a start tag without attributes is right as it is.
    pub has_plain_start: bool,
    pub has_default_attributes: bool,
    /// Whether there is no more to its text than that the type accepts it.
    pub has_plain_text: bool,
}

impl Child {
    pub fn new(
        grammar: &Grammar,
        automata: &mut Automata,
        labels: &Labels,
        label: Label,
        declared: Declared,
    ) -> Self {
        let schema = grammar.schema();
        let element = declared.element().map(|element| &schema[element]);
        let is_watched = declared != Declared::Skipped
            && (grammar.selectors().concern(labels.name(label))
                || element.is_some_and(|e| !e.constraints.is_empty()));
        let child = Child {
            label,
            declared,
            ty: TypeId::ANY_TYPE,
            holds: Holds::Unchecked,
            start: StateId::NOWHERE,
            is_watched,
            is_contested: false,
            has_local_namesake: false,
            has_plain_type: false,
            has_plain_start: true,
            has_default_attributes: false,
            has_plain_text: true,
        };
        match declared {
            Declared::Skipped => child,
            _ => child.of_type(grammar, automata, element.map_or(TypeId::ANY_TYPE, |element| element.ty)),
        }
    }

    /// The same element with the type `ty`.
    pub fn of_type(self, grammar: &Grammar, automata: &mut Automata, ty: TypeId) -> Self {
        let schema = grammar.schema();
        let element = self.declared.element().map(|element| &schema[element]);
        let attributes = grammar.attributes(ty);
        let has_plain_text = !self.is_watched
            && element.is_none_or(|element| element.value.is_none())
            && schema[ty].datatype().is_none_or(|datatype| !datatype.may_hold_ids());
        let (holds, start) = match &schema[ty].content {
            Content::Empty => (Holds::Nothing, StateId::NOWHERE),
            Content::Simple(datatype) if has_plain_text && datatype.accepts_anything() => {
                (Holds::AnyValue, StateId::NOWHERE)
            }
            Content::Simple(_) => (Holds::Value, StateId::NOWHERE),
            Content::Elements { mixed, .. } => {
                (if *mixed { Holds::Mixed } else { Holds::Elements }, automata.start(grammar, ty))
            }
        };
        let has_plain_type = !self.is_watched
            && !matches!(self.declared, Declared::Lacking | Declared::Lax)
            && !element.is_some_and(|element| element.is_abstract || !element.alternatives.is_empty())
            && schema[ty].assertions.is_empty()
            && !schema[ty].is_abstract;
        let has_plain_start = has_plain_type && attributes.required == 0 && !attributes.has_active_defaults;
        Child {
            ty,
            holds,
            start,
            has_plain_type,
            has_plain_start,
            has_plain_text,
            has_default_attributes: attributes.has_defaults,
            ..self
        }
    }
}
