//! Which elements and attributes the selectors and fields pick.

use super::{Field, FieldRef, Identity, Scope, Target};
use crate::xml::chars::same_name;
use crate::xsd::grammar::Selector;
use crate::xsd::schema::{ConstraintId, ConstraintKind, NameTest, Path, Schema};
use crate::xsd::validate::Pass;
use crate::xsd::validate::element::Frame;
use crate::xsd::validate::labels::Labels;
use crate::xsd::validate::value::Value;

/// The open elements, for matching a path from its end.
struct Ancestry<'a> {
    schema: &'a Schema,
    labels: &'a Labels,
    frames: &'a [Frame],
}

impl Ancestry<'_> {
    /// Whether the innermost elements have the names of the path's steps.
    #[inline]
    fn ends_with(&self, path: &Path) -> bool {
        let passes = |(test, frame): (&NameTest, &Frame)| match *test {
            NameTest::Any => true,
            NameTest::Name(name) => frame.child.label == Labels::of_name(name),
            NameTest::Namespace(namespace) => {
                self.labels.namespace(self.schema, frame.child.label) == Some(namespace)
            }
        };
        path.steps.len() < self.frames.len()
            && path.steps.iter().rev().zip(self.frames.iter().rev()).all(passes)
    }

    /// Whether the path has the right length to lead here from the element that lies `depth` deep.
    #[inline]
    fn spans(&self, path: &Path, depth: usize) -> bool {
        let end = depth + path.steps.len();
        end == self.frames.len() || (path.descendant && end < self.frames.len())
    }
}

impl Pass<'_, '_, '_> {
    /// Looks at the innermost element, which has just started.
    pub(in crate::xsd::validate) fn watch_start(&mut self) {
        let (schema, work) = (self.grammar.schema(), &mut *self.work);
        let (identity, depth) = (&mut work.identity, work.frames.len());
        let child = work.frames[depth - 1].child;
        if let Some(element) =
            child.declared.element().filter(|&element| !schema[element].constraints.is_empty())
        {
            let scope = identity.scopes.push(|| Scope {
                depth,
                element,
                tables: Default::default(),
                waiting: Vec::new(),
            });
            (scope.depth, scope.element) = (depth, element);
        }
        if identity.scopes.length == 0 {
            return;
        }
        let ancestry = Ancestry { schema, labels: &work.labels, frames: &work.frames };
        for selector in self.grammar.selectors().ending_at(work.labels.name(child.label)) {
            identity.select(&ancestry, selector, self.faults);
        }
        identity.match_fields(&ancestry);
    }

    /// Offers a valid attribute of the current start tag to the fields that may want it.
    pub(in crate::xsd::validate) fn offer_attribute(
        &mut self,
        namespace: &str,
        local: &str,
        value: Value<'_>,
    ) {
        let (names, identity) = (&self.grammar.schema().names, &mut self.work.identity);
        let mut last = None;
        for &(test, at) in &identity.attributes {
            let passes = match test {
                NameTest::Any => true,
                NameTest::Namespace(id) => same_name(names.uri(id), namespace),
                NameTest::Name(name) => {
                    same_name(names.local(name), local)
                        && same_name(names.uri(names.namespace(name)), namespace)
                }
            };
            // Two alternatives of one field may pick the same attribute.
            if passes && last.replace(at) != Some(at) {
                let field = &mut identity.targets.items[at.target].fields[at.field];
                field.matches += 1;
                field.set(value);
            }
        }
    }
}

impl Identity {
    fn select(
        &mut self,
        ancestry: &Ancestry<'_>,
        Selector { constraint, owner, path }: Selector,
        faults: u64,
    ) {
        let (definition, depth) = (&ancestry.schema[constraint], ancestry.frames.len());
        let path = &definition.selector.paths[path];
        if !ancestry.ends_with(path) {
            return;
        }
        for (scope, open) in self.scopes.open().iter().enumerate() {
            // Two alternatives of one selector may pick the same element.
            let is_new = || {
                let mut here = self.targets.open().iter().rev().take_while(|target| target.depth == depth);
                !here.any(|target| target.scope == scope && target.constraint == constraint)
            };
            if open.element == owner && ancestry.spans(path, open.depth) && is_new() {
                let target =
                    self.targets.push(|| Target { depth, scope, constraint, fields: Vec::new(), faults });
                (target.depth, target.scope, target.constraint, target.faults) =
                    (depth, scope, constraint, faults);
                if target.fields.len() < definition.fields.len() {
                    target.fields.resize_with(definition.fields.len(), Field::default);
                }
                for field in &mut target.fields {
                    (field.matches, field.has_value, field.flaw) = (0, false, None);
                }
            }
        }
    }

    fn match_fields(&mut self, ancestry: &Ancestry<'_>) {
        let (schema, depth) = (ancestry.schema, ancestry.frames.len());
        for (index, target) in self.targets.items[..self.targets.length].iter_mut().enumerate() {
            for (number, definition) in schema[target.constraint].fields.iter().enumerate() {
                let (at, mut is_text) = (FieldRef { target: index, field: number }, false);
                for path in definition
                    .paths
                    .iter()
                    .filter(|path| ancestry.spans(path, target.depth) && ancestry.ends_with(path))
                {
                    match path.attribute {
                        Some(test) => self.attributes.push((test, at)),
                        None => is_text = true,
                    }
                }
                if is_text {
                    let field = &mut target.fields[number];
                    field.matches += 1;
                    field.flaw = flaw(schema, target.constraint, &ancestry.frames[depth - 1]);
                    self.texts.push((depth, at));
                }
            }
        }
    }
}

/// cvc-identity-constraint.3 and 4.2.3: why an element cannot be a field of the constraint.
fn flaw(schema: &Schema, constraint: ConstraintId, frame: &Frame) -> Option<&'static str> {
    let is_key = schema[constraint].kind == ConstraintKind::Key;
    if schema[frame.child.ty].datatype().is_none() {
        Some("is an element without a simple type")
    } else if is_key && frame.child.declared.element().is_some_and(|element| schema[element].nillable) {
        Some("is a nillable element, which no key may use")
    } else {
        None
    }
}
