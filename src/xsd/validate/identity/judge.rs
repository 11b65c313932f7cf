//! What the values that were picked must satisfy.

use std::mem;
use std::rc::Rc;

use super::{Identity, KeyRef, Scope, Target};
use crate::message::{Id, Message, shown};
use crate::xml::Reader;
use crate::xsd::schema::{ConstraintId, ConstraintKind, ElementId, IdentityConstraint, Schema};
use crate::xsd::validate::keys::Keys;
use crate::xsd::validate::report::Site;
use crate::xsd::validate::{Pass, wording};

impl Pass<'_, '_, '_> {
    /// Looks at the innermost element, which is about to end.
    pub(in crate::xsd::validate) fn watch_end(&mut self, reader: &Reader<'_>) {
        let depth = self.work.frames.len();
        while self.work.identity.texts.pop_if(|(of, _)| *of == depth).is_some() {}
        let targets = self.work.identity.targets.open();
        let outer = targets.iter().rposition(|target| target.depth < depth).map_or(0, |index| index + 1);
        let (ending, faults) = (outer..targets.len(), self.faults);
        for index in ending {
            if depth > self.unchecked_depth && self.has_all_fields(reader, index, faults) {
                self.enter(reader, index);
            }
        }
        self.work.identity.targets.length = outer;
        while self.work.identity.far_targets.pop_if(|far| *far >= outer).is_some() {}
        if self.work.identity.scopes.open().last().is_some_and(|scope| scope.depth == depth) {
            self.close_scope(depth > self.unchecked_depth);
        }
    }

    /// cvc-identity-constraint.3 and 4.2.1. `faults` is how many the document has had so far.
    fn has_all_fields(&mut self, reader: &Reader<'_>, index: usize, faults: u64) -> bool {
        let (schema, target) = (self.grammar.schema(), &self.work.identity.targets.items[index]);
        let constraint = &schema[target.constraint];
        let mut is_whole = true;
        for (field, definition) in target.fields.iter().zip(&constraint.fields) {
            is_whole &= field.has_value;
            let (why, rule) = match field.flaw {
                _ if field.matches > 1 => ("matches more than once; keep one", "cvc-identity-constraint.3"),
                Some(flaw) => (flaw, "cvc-identity-constraint.3"),
                // A fault within the element has most likely told of the field already.
                None if !field.has_value
                    && constraint.kind == ConstraintKind::Key
                    && faults == target.faults =>
                {
                    ("is missing, but a key needs all of its fields", "cvc-identity-constraint.4.2.1")
                }
                None => continue,
            };
            self.report(reader, Site::Element, |_| {
                let text =
                    format!("the field {} of {} {why}", shown(&definition.text), title(schema, constraint));
                let message = Message::error("xsd.key-field", text)
                    .rule(rule)
                    .expected(format!("one {}", shown(&definition.text)));
                wording::placed(schema, message, constraint.place)
            });
            return false;
        }
        is_whole
    }

    /// Adds the target's values to its table, or looks them up if it is a keyref.
    fn enter(&mut self, reader: &Reader<'_>, index: usize) {
        let (schema, identity) = (self.grammar.schema(), &mut self.work.identity);
        let Target { ref scopes, constraint: id, ref fields, depth, .. } = identity.targets.items[index];
        let constraint = &schema[id];
        identity.key.clear();
        for field in &fields[..constraint.fields.len()] {
            identity.key.extend((field.value.len() as u32).to_le_bytes());
            identity.key.extend(&field.value);
        }
        if let ConstraintKind::KeyRef(key) = constraint.kind {
            let has_key = |scope: &Scope| scope.tables.get(&key).is_some_and(|keys| keys.owns(&identity.key));
            let mut lacking = scopes.clone();
            lacking.retain(|scope| !has_key(&identity.scopes.items[*scope]));
            if !lacking.is_empty() {
                let (value, shown) = (identity.key[..].into(), identity.quoted(schema, index));
                let spot = self.spot(reader, Site::Element);
                let reference = Rc::new(KeyRef { value, shown, spot, is_told: false.into() });
                for scope in lacking {
                    self.work.identity.scopes.items[scope].waiting.push((id, reference.clone()));
                }
            }
            return;
        }
        let (line, mut first) = (reader.position_at(depth - 1).line, None);
        for &scope in scopes {
            let table = identity.scopes.items[scope].tables.entry(id);
            let keys = table.or_insert_with(|| identity.spare_tables.pop().unwrap_or_default());
            first = keys.insert(&identity.key, line).or(first);
        }
        if let Some(first) = first {
            self.report(reader, Site::Element, |pass| {
                let found = pass.work.identity.quoted(schema, index);
                let (fields, title) = (field_names(constraint), title(schema, constraint));
                let text = format!(
                    "{fields} '{found}' is already used on line {first}, but {title} allows each value once"
                );
                let is_key = constraint.kind == ConstraintKind::Key;
                let rule =
                    if is_key { "cvc-identity-constraint.4.2.2" } else { "cvc-identity-constraint.4.1" };
                let message = Message::error(Id::DuplicateKey.as_str(), text).rule(rule).found(&found);
                wording::placed(schema, message.expected("a value that is not used yet"), constraint.place)
            });
        }
    }

    /// cvc-identity-constraint.4.3, and then the tables go up to the elements whose keyrefs need them.
    fn close_scope(&mut self, has_all_keys: bool) {
        let (grammar, schema) = (self.grammar, self.grammar.schema());
        let last = self.work.identity.scopes.length - 1;
        for (id, reference) in mem::take(&mut self.work.identity.scopes.items[last].waiting) {
            let ConstraintKind::KeyRef(key) = schema[id].kind else { continue };
            let keys = self.work.identity.scopes.items[last].tables.get(&key);
            if has_all_keys && !keys.is_some_and(|keys| keys.identifies(&reference.value)) {
                let is_ambiguous = keys.is_some_and(|keys| keys.is_ambiguous(&reference.value));
                // A reference that dangles in several nested scopes is told of once.
                if reference.is_told.replace(true) {
                    continue;
                }
                let skipped = self.work.identity.scopes.items[last].skipped;
                let message = || dangling(schema, id, key, &reference.shown, is_ambiguous);
                self.report_dangling(reference.spot.clone(), skipped, message);
            }
        }
        let identity = &mut self.work.identity;
        identity.scopes.length = last;
        identity.scopes_of[identity.scopes.items[last].element.index()].pop();
        let is_open =
            |element: &ElementId| identity.scopes_of.get(element.index()).is_some_and(|it| !it.is_empty());
        let (outer, closed) = identity.scopes.items.split_at_mut(last);
        for (key, mut keys) in closed[0].tables.drain() {
            if grammar.selectors().referrers(key).iter().any(is_open) {
                outer[last - 1].tables.entry(key).or_insert_with(Keys::default).inherit(&mut keys);
            }
            keys.clear();
            identity.spare_tables.push(keys);
        }
        // Tables that only inherit come without taking a spare one.
        identity.spare_tables.truncate(64);
    }
}

impl Identity {
    fn quoted(&self, schema: &Schema, index: usize) -> String {
        let target = &self.targets.items[index];
        match &target.fields[..schema[target.constraint].fields.len()] {
            [only] => shown(only.text.trim_ascii()),
            fields => {
                fields.iter().map(|field| shown(field.text.trim_ascii())).collect::<Vec<_>>().join("', '")
            }
        }
    }
}

fn title(schema: &Schema, constraint: &IdentityConstraint) -> String {
    let kind = match constraint.kind {
        ConstraintKind::Unique => "unique constraint",
        ConstraintKind::Key => "key",
        ConstraintKind::KeyRef(_) => "keyref",
    };
    format!("the {kind} {}", shown(schema.names.local(constraint.name)))
}

fn field_names(constraint: &IdentityConstraint) -> String {
    let name = |text: &str| if text.trim() == "." { "the value".to_owned() } else { shown(text) };
    constraint.fields.iter().map(|field| name(&field.text)).collect::<Vec<_>>().join(", ")
}

fn dangling(
    schema: &Schema,
    keyref: ConstraintId,
    key: ConstraintId,
    found: &str,
    is_ambiguous: bool,
) -> Message {
    let (keyref, key) = (&schema[keyref], &schema[key]);
    let expected = format!("{} of one {}", field_names(key), shown(&key.selector.text));
    let how_many = if is_ambiguous { "more than one element" } else { "nothing" };
    let text = format!(
        "{} '{found}' refers to {how_many}; {} expects {expected}",
        field_names(keyref),
        title(schema, keyref)
    );
    let message = Message::error(Id::KeyRef.as_str(), text)
        .rule("cvc-identity-constraint.4.3")
        .found(found)
        .expected(expected);
    wording::placed(schema, message, keyref.place)
}
