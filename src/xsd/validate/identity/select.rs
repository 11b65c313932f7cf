//! Which elements and attributes the selectors and fields pick.

use smallvec::SmallVec;

use super::{Field, FieldRef, Identity, MOST_NESTED, Scope, Target};
use crate::message::{Message, shown};
use crate::xml::Reader;
use crate::xml::chars::same_name;
use crate::xsd::grammar::{Grammar, Selector};
use crate::xsd::schema::{ConstraintId, ConstraintKind, ElementId, NameTest, Path, Schema};
use crate::xsd::validate::element::Frame;
use crate::xsd::validate::labels::Labels;
use crate::xsd::validate::value::Value;
use crate::xsd::validate::{Pass, Stop};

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
    pub(in crate::xsd::validate) fn watch_start(&mut self, reader: &Reader<'_>) -> Result<(), Stop> {
        let (schema, work) = (self.grammar.schema(), &mut *self.work);
        let (identity, depth) = (&mut work.identity, work.frames.len());
        let child = work.frames[depth - 1].child;
        if let Some(element) =
            child.declared.element().filter(|&element| !schema[element].constraints.is_empty())
        {
            if identity.scopes_of.len() <= element.index() {
                identity.scopes_of.resize_with(element.index() + 1, Vec::new);
            }
            identity.scopes_of[element.index()].push(identity.scopes.length);
            let scope = identity.scopes.push(|| Scope {
                depth,
                element,
                tables: Default::default(),
                waiting: Vec::new(),
                skipped: 0,
            });
            (scope.depth, scope.element, scope.skipped) = (depth, element, self.skipped);
        }
        if identity.scopes.length == 0 {
            return Ok(());
        }
        let ancestry = Ancestry { schema, labels: &work.labels, frames: &work.frames };
        for selector in self.grammar.selectors().ending_at(work.labels.name(child.label)) {
            if !identity.select(self.grammar, &ancestry, selector, self.faults) {
                let name = shown(schema.names.local(schema[selector.constraint].name));
                let text = format!(
                    "the identity constraint {name} applies within itself more than {MOST_NESTED} levels deep, \
                     which is past the limit for a constraint with such paths"
                );
                return Err(Stop::Fatal(
                    Message::fatal("limit.constraint-depth", text).at(reader.position()).into(),
                ));
            }
        }
        identity.match_fields(&ancestry);
        Ok(())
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
    /// Makes the innermost element a target if the selector picks it. Returns false past [`MOST_NESTED`].
    fn select(
        &mut self,
        grammar: &Grammar,
        ancestry: &Ancestry<'_>,
        selector: Selector,
        faults: u64,
    ) -> bool {
        let Selector { constraint, owner, path } = selector;
        let (definition, depth) = (&ancestry.schema[constraint], ancestry.frames.len());
        // Two alternatives of one selector may pick the same element. The first finds the scopes of both.
        let (earlier, paths) = definition.selector.paths.split_at(path);
        if !ancestry.ends_with(&paths[0]) {
            return true;
        }
        let mut here = self.targets.open().iter().rev().take_while(|target| target.depth == depth);
        if !earlier.is_empty() && here.any(|target| target.constraint == constraint) {
            return true;
        }
        let Some(scopes) = self.scopes_for(grammar, ancestry, owner, constraint) else { return false };
        if scopes.is_empty() {
            return true;
        }
        let field_paths = || definition.fields.iter().flat_map(|field| &field.paths);
        self.longest_field = field_paths().fold(self.longest_field, |most, path| most.max(path.steps.len()));
        if field_paths().any(|path| path.descendant) {
            let alike =
                self.far_targets.iter().filter(|&&far| self.targets.items[far].constraint == constraint);
            if alike.count() >= MOST_NESTED {
                return false;
            }
            self.far_targets.push(self.targets.length);
        }
        let new = || Target { depth, scopes: SmallVec::new(), constraint, fields: Vec::new(), faults };
        let target = self.targets.push(new);
        (target.depth, target.scopes, target.constraint, target.faults) = (depth, scopes, constraint, faults);
        if target.fields.len() < definition.fields.len() {
            target.fields.resize_with(definition.fields.len(), Field::default);
        }
        for field in &mut target.fields {
            (field.matches, field.has_value, field.flaw) = (0, false, None);
        }
        true
    }

    /// The scopes in which the innermost element has to be checked, or `None` if they are too many.
    fn scopes_for(
        &self,
        grammar: &Grammar,
        ancestry: &Ancestry<'_>,
        owner: ElementId,
        constraint: ConstraintId,
    ) -> Option<SmallVec<[usize; 2]>> {
        let (schema, open, depth) = (ancestry.schema, self.scopes_of(owner), ancestry.frames.len());
        let (mut scopes, mut outer) = (SmallVec::new(), &open[..0]);
        for path in schema[constraint].selector.paths.iter().filter(|path| ancestry.ends_with(path)) {
            let start = depth - path.steps.len();
            let reached = &open[..open.partition_point(|&scope| self.scopes.items[scope].depth <= start)];
            if !path.descendant {
                scopes
                    .extend(reached.last().copied().filter(|&scope| self.scopes.items[scope].depth == start));
            } else if reached.len() > outer.len() {
                outer = reached;
            }
        }
        // With only `.//` paths, a scope picks all that the scopes within it pick.
        let is_nested = |id: ConstraintId| schema[id].selector.paths.iter().all(|path| path.descendant);
        match (outer, schema[constraint].kind) {
            ([] | [_], _) => scopes.extend_from_slice(outer),
            // A reference that the innermost scope resolves is then resolved in all.
            ([.., innermost], ConstraintKind::KeyRef(key))
                if is_nested(constraint) && is_nested(key) && schema[owner].constraints.contains(&key) =>
            {
                scopes.push(*innermost);
            }
            // Every duplicate shows in the outermost scope. Keyrefs find the value as the tables go up.
            ([outermost, .., innermost], ConstraintKind::Key | ConstraintKind::Unique)
                if is_nested(constraint) =>
            {
                scopes.push(*outermost);
                scopes.extend((!grammar.selectors().referrers(constraint).is_empty()).then_some(*innermost));
            }
            _ if outer.len() > MOST_NESTED => return None,
            _ => scopes.extend_from_slice(outer),
        }
        if scopes.len() > 1 {
            scopes.sort_unstable();
            scopes.dedup();
        }
        Some(scopes)
    }

    fn match_fields(&mut self, ancestry: &Ancestry<'_>) {
        let (schema, depth) = (ancestry.schema, ancestry.frames.len());
        let near = self.targets.open().partition_point(|target| target.depth + self.longest_field < depth);
        let far = self.far_targets.iter().copied().take_while(|&index| index < near);
        for index in far.chain(near..self.targets.length) {
            let target = &mut self.targets.items[index];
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
