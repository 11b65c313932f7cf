//! Element declarations and substitution groups.

use std::iter::successors;

use foldhash::HashSet;

use super::Builder;
use crate::xsd::schema::definitions::Space;
use crate::xsd::schema::documents::Item;
use crate::xsd::schema::problems::Built;
use crate::xsd::schema::{Derivations, Element, ElementId, NameId, TypeId};

impl<'d> Builder<'_, 'd> {
    /// Makes the element, with `xs:anyType` until [`Self::finish_elements`] gives it its own type.
    pub(super) fn declare_element(&mut self, item: Item<'d>, name: NameId, is_global: bool) -> ElementId {
        let methods = Derivations::EXTENSION | Derivations::RESTRICTION | Derivations::SUBSTITUTION;
        self.schema.elements.push(Element {
            name,
            ty: TypeId::ANY_TYPE,
            is_global,
            nillable: item.flag("nillable").unwrap_or(false),
            is_abstract: item.flag("abstract").unwrap_or(false),
            block: item.block() & methods,
            head: None,
            value: None,
            constraints: Vec::new(),
            place: item.place(),
        });
        self.element_items.push(item);
        ElementId::new(self.element_items.len() - 1)
    }

    pub(super) fn finish_elements(&mut self) {
        let mut members = Vec::new();
        let mut untyped = HashSet::default();
        // Anonymous types add their own elements as the loop goes.
        let mut next = 0;
        while let Some(&item) = self.element_items.get(next) {
            let element = ElementId::new(next);
            let (ty, head) = (self.element_type(item), self.head(item, element));
            if let Ok(head @ Some(_)) = head {
                self.schema.elements[next].head = head;
                members.push(element);
            }
            match (ty, head) {
                (Ok(Some(ty)), _) => self.schema.elements[next].ty = ty,
                (Ok(None), Ok(head)) => untyped.extend(head.map(|_| element)),
                _ => self.outline.broken.extend([element]),
            }
            self.schema.elements[next].constraints = self.identity_constraints(item);
            next += 1;
        }
        self.link_members(&members, &untyped);
        for element in (0..next).map(ElementId::new) {
            self.add_value(element);
        }
    }

    fn element_type(&mut self, item: Item<'d>) -> Built<Option<TypeId>> {
        let ty = self.type_of(item, "type", "src-element.3")?;
        Ok(ty.inspect(|&ty| self.check_notation_use(item, ty)))
    }

    fn head(&mut self, item: Item<'d>, element: ElementId) -> Built<Option<ElementId>> {
        let qname = item.token("substitutionGroup").filter(|_| self.schema[element].is_global);
        qname.map(|qname| self.resolve(item, Space::Element, qname).map(ElementId::new)).transpose()
    }

    fn add_value(&mut self, element: ElementId) {
        if self.outline.broken.contains(&element) {
            return;
        }
        match self.value_constraint(self.element_items[element.index()], self.schema[element].ty) {
            Ok(value) => self.schema.elements[element.index()].value = value,
            Err(_) => self.outline.broken.extend([element]),
        }
    }

    /// The element's head, that one's head, and so on, up to one past the limit.
    fn heads(&self, element: ElementId) -> impl Iterator<Item = ElementId> {
        successors(self.schema[element].head, |&head| self.schema[head].head)
            .take(self.limits.max_schema_depth.min(self.element_items.len()) + 1)
    }

    /// `untyped` are the members that take the type of their head.
    fn link_members(&mut self, members: &[ElementId], untyped: &HashSet<ElementId>) {
        for &member in members {
            if self.heads(member).any(|head| head == member) {
                let Element { name, place, .. } = self.schema[member];
                let text = format!(
                    "the element '{}' is in its own substitution group",
                    self.schema.names.display(name)
                );
                self.problems.error(place, "schema.circular", "e-props-correct.6", text);
                self.cut_from_head(member);
            }
        }
        for &member in members {
            if self.check_depth(self.element_items[member.index()], self.heads(member).count()).is_err() {
                self.cut_from_head(member);
            }
        }
        for &member in members.iter().filter(|member| untyped.contains(member)) {
            let typed = self.heads(member).find(|head| !untyped.contains(head));
            match typed.filter(|head| !self.outline.broken.contains(head)) {
                Some(head) => self.schema.elements[member.index()].ty = self.schema[head].ty,
                None => self.outline.broken.extend([member]),
            }
        }
        for &member in members {
            if let Some(head) = self.schema[member].head {
                self.check_member(member, head);
                self.schema.members.entry(head).or_default().push(member);
            }
        }
    }

    fn cut_from_head(&mut self, member: ElementId) {
        self.schema.elements[member.index()].head = None;
        self.outline.broken.insert(member);
    }

    /// e-props-correct.4
    fn check_member(&mut self, member: ElementId, head: ElementId) {
        let schema = &*self.schema;
        let (own, required) = (schema[member].ty, schema[head].ty);
        let is_broken = self.outline.broken.contains(&member) || self.outline.broken.contains(&head);
        if is_broken || schema.derives_from(own, required, self.element_items[head.index()].finals()) {
            return;
        }
        let fault = if schema.derives_from(own, required, Derivations::NONE) {
            "the head's 'final' forbids the way in which its type is derived".to_string()
        } else {
            format!(
                "it has {}, which is not derived from {}",
                schema.describe_type(own),
                schema.describe_type(required)
            )
        };
        let [member_name, head_name] =
            [member, head].map(|element| schema.names.display(schema[element].name));
        let text = format!("'{member_name}' cannot be in the substitution group of '{head_name}': {fault}");
        self.problems.error(schema[member].place, "schema.derivation", "e-props-correct.4", text);
    }
}
