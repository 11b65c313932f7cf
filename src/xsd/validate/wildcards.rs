//! Elements and attributes that a wildcard takes, and that the schema does not declare. The caller may
//! know another schema for them.

use foldhash::HashSet;

use super::automaton::leaves;
use super::child::Declared;
use super::labels::{Label, Labels};
use super::{Pass, Stop, wording};
use crate::message::{Id, Message, shown};
use crate::xml::{Attribute, BindingId, Reader};

/// A name that a lax or strict wildcard has matched, and that has no declaration.
#[derive(Clone, Copy)]
pub struct Undeclared<'a> {
    pub namespace: &'a str,
    /// The local name of an element; `None` for an attribute.
    pub element: Option<&'a str>,
    /// Whether it passes unchecked if no schema is found. Otherwise it is an error.
    pub is_lax: bool,
}

/// What the caller has found for an [`Undeclared`] name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lookup {
    NoSchema,
    /// It has a schema, and the pass is to stop here.
    RestartNow,
    /// It has a schema, but the pass is to go on, so that the next one has all the schemas that are needed.
    RestartLater,
}

pub type WildcardCheck<'a> = &'a mut dyn FnMut(&Reader<'_>, Undeclared<'_>) -> Lookup;

/// The names of this document for which the caller has no schema, so that it is asked only once. Each comes with
/// whether its wildcard was lax.
#[derive(Default)]
pub struct WithoutSchema {
    elements: HashSet<(Label, bool)>,
    /// The first few namespaces of attributes.
    attributes: Vec<(BindingId, bool)>,
}

impl WithoutSchema {
    pub fn clear(&mut self) {
        self.elements.clear();
        self.attributes.clear();
    }
}

impl Pass<'_, '_, '_> {
    /// Returns whether the innermost element is to be skipped, because a later pass has its schema.
    pub(super) fn look_up_element(&mut self, reader: &Reader<'_>, has_type: bool) -> Result<bool, Stop> {
        let child = self.frame().child;
        let is_undeclared = matches!(child.declared, Declared::Lax | Declared::Lacking) && reader.depth() > 1;
        let is_lax = child.declared == Declared::Lax && !has_type;
        let Some(check) = self.settings.on_wildcard.as_mut().filter(|_| is_undeclared) else {
            return Ok(false);
        };
        if self.work.without_schema.elements.contains(&(child.label, is_lax)) {
            return Ok(false);
        }
        match check(
            reader,
            Undeclared { namespace: reader.namespace(), element: Some(reader.local()), is_lax },
        ) {
            Lookup::RestartNow => Err(Stop::NeedsSchema),
            Lookup::RestartLater => Ok(true),
            Lookup::NoSchema => {
                if self.work.labels.is_distinct(child.label) {
                    self.work.without_schema.elements.insert((child.label, is_lax));
                }
                Ok(false)
            }
        }
    }

    /// The pass goes on whatever the answer is, since an attribute has no content that could mislead it.
    pub(super) fn look_up_attribute(&mut self, reader: &Reader<'_>, attribute: Attribute<'_>, is_lax: bool) {
        const MOST_REMEMBERED: usize = 32;
        // An attribute without a prefix belongs to its element, and has no schema of its own.
        let prefix = attribute.name[..attribute.name.len() - attribute.local.len()].strip_suffix(':');
        let Some(binding) = prefix.and_then(|prefix| reader.binding_of(prefix)) else { return };
        let known = &mut self.work.without_schema.attributes;
        if let Some(check) =
            self.settings.on_wildcard.as_mut().filter(|_| !known.contains(&(binding.id, is_lax)))
            && check(reader, Undeclared { namespace: attribute.namespace, element: None, is_lax })
                == Lookup::NoSchema
            && known.len() < MOST_REMEMBERED
        {
            known.push((binding.id, is_lax));
        }
    }

    /// The message for a root, or an element under a strict wildcard, that has no declaration.
    pub(super) fn undeclared_element(&self, reader: &Reader<'_>) -> Message {
        let (schema, labels) = (self.grammar.schema(), &self.work.labels);
        let namespace = labels.namespace(schema, self.frame().child.label);
        let is_covered = namespace.is_some_and(|it| schema.target_namespaces().contains(&it));
        // An element of the same local name is worth suggesting only if it could stand here.
        let has_namesake = |parent| {
            let names = schema.global_elements().map(|element| schema[element].name);
            let mut namesakes = names.filter(|&name| schema.names.local(name) == reader.local());
            namesakes.any(|name| leaves(self.grammar, labels, parent, Labels::of_name(name)).next().is_some())
        };
        match &self.work.frames[..] {
            [.., parent, _] if !is_covered && !has_namesake(parent.child.ty) => {
                let expected = format!("a schema for {}", wording::namespace(reader.namespace()));
                let text = format!(
                    "the element {} must be declared, but there is no schema for {}; add one with --schema \
                     or --schema-dir, or correct the namespace",
                    shown(reader.name()),
                    wording::namespace(reader.namespace())
                );
                let message =
                    Message::error(Id::UndeclaredElement.as_str(), text).rule("cvc-complex-type.2.4.c");
                message.found(reader.name()).expected(expected)
            }
            _ => wording::undeclared_element(self.grammar, reader),
        }
    }
}
