//! Element declarations and substitution groups.

use foldhash::{HashMap, HashSet};

use super::{Builder, collect_all};
use crate::xsd::schema::definitions::Space;
use crate::xsd::schema::documents::{Item, lexical};
use crate::xsd::schema::problems::Built;
use crate::xsd::schema::{Derivations, Element, ElementId, NameId, TypeId, sorted};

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
            heads: Vec::new(),
            value: None,
            constraints: Vec::new(),
            alternatives: Vec::new(),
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
            let (ty, heads) = (self.element_type(item), self.heads(item, element));
            let is_member = heads.map(|heads| {
                self.schema.elements[next].heads = heads;
                !self.schema[element].heads.is_empty()
            });
            members.extend(matches!(is_member, Ok(true)).then_some(element));
            match (ty, is_member) {
                (Ok(Some(ty)), _) => self.schema.elements[next].ty = ty,
                (Ok(None), Ok(is_member)) => untyped.extend(is_member.then_some(element)),
                _ => self.outline.broken.extend([element]),
            }
            self.schema.elements[next].constraints = self.identity_constraints(item);
            if self.schema.is_1_1() {
                self.schema.elements[next].alternatives = self.alternatives(item);
            }
            next += 1;
        }
        self.link_members(&members, &untyped);
        for element in (0..next).map(ElementId::new) {
            self.add_value(element);
            if self.schema.is_1_1() {
                self.check_alternatives(element);
                let referred = self.referred_constraints(self.element_items[element.index()]);
                let own = &mut self.schema.elements[element.index()].constraints;
                *own = sorted(own.drain(..).chain(referred));
            }
        }
    }

    fn element_type(&mut self, item: Item<'d>) -> Built<Option<TypeId>> {
        let ty = self.type_of(item, "type", "src-element.3")?;
        Ok(ty.inspect(|&ty| self.check_notation_use(item, ty)))
    }

    fn heads(&mut self, item: Item<'d>, element: ElementId) -> Built<Vec<ElementId>> {
        let Some(list) = item.token("substitutionGroup").filter(|_| self.schema[element].is_global) else {
            return Ok(Vec::new());
        };
        let qnames = match lexical::words(list).count() {
            _ if self.schema.is_1_1() => lexical::words(list).collect(),
            0 | 1 => vec![list],
            _ => return Err(self.problems.needs_1_1(item.place(), "a list of heads in 'substitutionGroup'")),
        };
        let mut heads = collect_all(
            qnames.into_iter().map(|qname| self.resolve(item, Space::Element, qname).map(ElementId::new)),
        )?;
        let mut seen = HashSet::default();
        heads.retain(|&head| seen.insert(head));
        Ok(heads)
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

    /// `untyped` are the members that take the type of their first head.
    fn link_members(&mut self, members: &[ElementId], untyped: &HashSet<ElementId>) {
        for member in self.heads_first(members).into_iter().filter(|member| untyped.contains(member)) {
            match self.schema[member].heads.first().filter(|head| !self.outline.broken.contains(head)) {
                Some(&head) => self.schema.elements[member.index()].ty = self.schema[head].ty,
                None => self.outline.broken.extend([member]),
            }
        }
        for &member in members {
            for head in self.schema[member].heads.clone() {
                self.check_member(member, head);
                let [hides_member, hides_head] =
                    [member, head].map(|it| self.element_items[it.index()].is_shadowed);
                if hides_head || !hides_member {
                    self.schema.members.entry(head).or_default().push(member);
                }
            }
        }
    }

    /// The members, each after its heads. One that closes a circle, or lies too deep, loses its heads.
    fn heads_first(&mut self, members: &[ElementId]) -> Vec<ElementId> {
        // How many heads lie above each element; `None` while those are being visited.
        let mut depths: HashMap<ElementId, Option<usize>> = HashMap::default();
        let mut ordered = Vec::with_capacity(members.len());
        let mut steps: Vec<_> = members.iter().rev().map(|&member| (member, false)).collect();
        while let Some((element, is_leaving)) = steps.pop() {
            let Element { name, place, ref heads, .. } = self.schema[element];
            match depths.get(&element) {
                _ if is_leaving => {
                    let mut depth = heads.iter().map(|head| depths[head].unwrap_or(0) + 1).max().unwrap_or(0);
                    if self.check_depth(self.element_items[element.index()], depth).is_err() {
                        self.cut_from_heads(element);
                        depth = 0;
                    }
                    depths.insert(element, Some(depth));
                    ordered.push(element);
                }
                None => {
                    depths.insert(element, None);
                    steps.push((element, true));
                    steps.extend(heads.iter().map(|&head| (head, false)));
                }
                Some(None) => {
                    let name = self.schema.names.display(name).to_string();
                    let text = format!("the element '{name}' is in its own substitution group");
                    self.problems.error(place, "schema.circular", "e-props-correct.6", text);
                    self.cut_from_heads(element);
                }
                Some(Some(_)) => {}
            }
        }
        ordered
    }

    fn cut_from_heads(&mut self, member: ElementId) {
        self.schema.elements[member.index()].heads.clear();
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
