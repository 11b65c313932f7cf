//! Identity constraints: `xs:unique`, `xs:key` and `xs:keyref`.

use std::mem::discriminant;

use super::{Builder, collect_all, xpath};
use crate::message::{Message, shown};
use crate::xsd::schema::definitions::Space;
use crate::xsd::schema::documents::Item;
use crate::xsd::schema::problems::{Built, Reported};
use crate::xsd::schema::{ConstraintId, ConstraintKind, IdentityConstraint, NameId, XPath};

fn constraint_items(element: Item<'_>) -> impl Iterator<Item = Item<'_>> {
    element.children().filter(|item| matches!(item.kind(), "unique" | "key" | "keyref"))
}

/// A keyref refers to itself, `id`, until `link_key_references` has found its key.
fn kind_of(item: Item, id: ConstraintId) -> ConstraintKind {
    match item.kind() {
        "unique" => ConstraintKind::Unique,
        "key" => ConstraintKind::Key,
        _ => ConstraintKind::KeyRef(id),
    }
}

impl<'d> Builder<'_, 'd> {
    pub(super) fn identity_constraints(&mut self, element: Item<'d>) -> Vec<ConstraintId> {
        let items = constraint_items(element).filter(|item| item.token("ref").is_none());
        items.filter_map(|item| self.declare_constraint(item).ok()).collect()
    }

    /// The constraints that an element takes from others with `ref` (src-identity-constraint.5).
    pub(super) fn referred_constraints(&mut self, element: Item<'d>) -> Vec<ConstraintId> {
        let references = constraint_items(element).filter_map(|item| Some((item, item.token("ref")?)));
        let mut refer = |item: Item, qname| {
            let id = self.find_constraint(item, qname)?;
            if discriminant(&self.schema[id].kind) != discriminant(&kind_of(item, id)) {
                let text = format!("'{}' is not an xs:{}", shown(qname), item.kind());
                return Err(self.problems.error(
                    item.place(),
                    "schema.identity-constraint",
                    "src-identity-constraint.5",
                    text,
                ));
            }
            Ok(id)
        };
        references.filter_map(|(item, qname)| refer(item, qname).ok()).collect()
    }

    /// A shadowed definition prefers the constraints of its own file, and only it sees shadowed ones.
    fn find_constraint(&mut self, item: Item, qname: &str) -> Built<ConstraintId> {
        let own = item.is_shadowed.then_some(item.source.file);
        let find = |name| {
            let visible =
                self.constraints.get(&name)?.iter().filter(|(file, ..)| file.is_none() || own.is_some());
            visible.min_by_key(|(file, ..)| *file != own).map(|&(_, built, _)| built)
        };
        self.definitions.resolve((item, Space::Constraint, qname), self.schema, self.problems, find)?
    }

    fn declare_constraint(&mut self, item: Item<'d>) -> Built<ConstraintId> {
        let name = self.schema.names.intern(item.target, item.token("name").ok_or(Reported)?);
        let built = self.constraint(item, name);
        let (file, namesakes) =
            (item.is_shadowed.then_some(item.source.file), self.constraints.entry(name).or_default());
        match namesakes.iter().find(|(other, ..)| *other == file) {
            None => namesakes.push((file, built, item)),
            Some((.., first)) => {
                let message = self.definitions.duplicate(Space::Constraint, name, first.place(), self.schema);
                self.problems.add(item.place(), message);
            }
        }
        built
    }

    fn constraint(&mut self, item: Item<'d>, name: NameId) -> Built<ConstraintId> {
        let selector = item.child(&["selector"]).ok_or(Reported).and_then(|selector| self.xpath(selector));
        let fields = item.children().filter(|child| child.kind() == "field");
        let fields = collect_all(fields.map(|field| self.xpath(field)))?;
        if fields.is_empty() {
            return Err(Reported);
        }
        let id = ConstraintId::new(self.schema.constraints.len());
        let kind = kind_of(item, id);
        self.schema.constraints.push(IdentityConstraint {
            name,
            kind,
            selector: selector?,
            fields,
            place: item.place(),
        });
        if kind == ConstraintKind::KeyRef(id) {
            self.key_references.push((id, item));
        }
        Ok(id)
    }

    fn xpath(&mut self, item: Item) -> Built<XPath> {
        let text = item.token("xpath").ok_or(Reported)?;
        let paths = xpath::parse(text, item, &mut self.schema.names).map_err(|fault| {
            let rule = if item.kind() == "field" { "c-fields-xpaths" } else { "c-selector-xpath" };
            let sentence = format!("'{}' is not a valid {} path: {fault}", shown(text), item.kind());
            self.problems.add(
                item.place(),
                Message::error("schema.identity-constraint", sentence).rule(rule).found(text),
            )
        })?;
        Ok(XPath { text: text.into(), paths })
    }

    pub(super) fn link_key_references(&mut self) {
        for (reference, item) in std::mem::take(&mut self.key_references) {
            if let Ok(key) = self.referred_key(reference, item) {
                self.schema.constraints[reference.index()].kind = ConstraintKind::KeyRef(key);
            }
        }
    }

    /// c-props-correct
    fn referred_key(&mut self, reference: ConstraintId, item: Item) -> Built<ConstraintId> {
        let qname = item.token("refer").ok_or(Reported)?;
        let key = self.find_constraint(item, qname)?;
        let (own, wanted) = (self.schema[reference].fields.len(), self.schema[key].fields.len());
        let text = if matches!(self.schema[key].kind, ConstraintKind::KeyRef(_)) {
            format!("'{}' is an xs:keyref itself; refer to an xs:key or xs:unique", shown(qname))
        } else if own != wanted {
            format!(
                "this xs:keyref needs as many fields as '{}': it has {own}, and that has {wanted}",
                shown(qname)
            )
        } else {
            return Ok(key);
        };
        Err(self.problems.error(item.place(), "schema.identity-constraint", "c-props-correct", text))
    }
}
