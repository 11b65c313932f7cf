//! Attribute declarations, uses and groups.

use foldhash::HashMap;

use super::{Builder, State, collect_all};
use crate::xsd::schema::definitions::{DefinitionId, Space};
use crate::xsd::schema::documents::Item;
use crate::xsd::schema::keeps_fixed;
use crate::xsd::schema::problems::{Built, Reported};
use crate::xsd::schema::{
    Attribute, AttributeId, AttributeUse, NameId, NamespaceId, Place, TypeId, WildcardId,
};

/// What an attribute group, or a complex type itself, says about attributes.
#[derive(Default)]
pub(super) struct AttributeSet {
    pub uses: Vec<AttributeUse>,
    /// Only a type's own count, and not those in its attribute groups.
    pub prohibited: Vec<NameId>,
    pub wildcard: Option<WildcardId>,
    /// XSD 1.1 lets attribute groups refer to each other in a circle. These are the groups that were still being
    /// built when this one referred to them. Whoever uses this group adds them.
    unfinished: Vec<DefinitionId>,
}

impl<'d> Builder<'_, 'd> {
    pub(super) fn global_attribute(&mut self, item: Item<'d>, name: NameId) -> Built<AttributeId> {
        let attribute = self.declare_attribute(item, name)?;
        self.schema.attributes.push(attribute);
        Ok(AttributeId::new(self.schema.attributes.len() - 1))
    }

    fn declare_attribute(&mut self, item: Item<'d>, name: NameId) -> Built<Attribute> {
        let names = &self.schema.names;
        if names.local(name) == "xmlns" {
            let text = "'xmlns' declares a namespace, and cannot be declared as an attribute";
            self.problems.error(item.place(), "schema.declaration", "no-xmlns", text);
        } else if names.namespace(name) == NamespaceId::XSI && !item.source.is_built_in() {
            let text = "the xsi: attributes are built in, and no more can be declared";
            self.problems.error(item.place(), "schema.declaration", "no-xsi", text);
        }
        let ty = self.type_of(item, "type", "src-attribute.4")?.unwrap_or(TypeId::ANY_SIMPLE_TYPE);
        let ty = self.simple(item, ty)?;
        self.check_notation_use(item, ty);
        let is_inheritable = item.flag("inheritable").unwrap_or(false);
        Ok(Attribute {
            name,
            ty,
            value: self.value_constraint(item, ty)?,
            is_inheritable,
            place: item.place(),
        })
    }

    fn refer_to_attribute(&mut self, item: Item<'d>, qname: &str) -> Built<Attribute> {
        let declared = AttributeId::new(self.resolve(item, Space::Attribute, qname)?);
        let Attribute { name, ty, value: declared_value, is_inheritable, .. } = self.schema[declared].clone();
        let own_value = self.value_constraint(item, ty)?;
        if own_value.is_some() && !keeps_fixed(&own_value, &declared_value) {
            let text = format!(
                "the attribute '{}' is declared with a fixed value, so here it can only be fixed to the same",
                self.schema.names.display(name)
            );
            return Err(self.problems.error(
                item.place(),
                "schema.value-constraint",
                "au-props-correct.2",
                text,
            ));
        }
        let is_inheritable = item.flag("inheritable").unwrap_or(is_inheritable);
        Ok(Attribute { name, ty, value: own_value.or(declared_value), is_inheritable, place: item.place() })
    }

    fn add_attribute_use(&mut self, item: Item<'d>, set: &mut AttributeSet) -> Built<()> {
        let usage = item.token("use");
        if matches!(usage, Some("required" | "prohibited")) && item.token("default").is_some() {
            let text = "an attribute with a default value must be optional";
            self.problems.error(item.place(), "schema.value-constraint", "src-attribute.2", text);
        }
        if usage == Some("prohibited") && item.token("fixed").is_some() {
            let text = "a prohibited attribute cannot have a fixed value";
            self.tolerate_in_1_1(item, "schema.value-constraint", "src-attribute.5", text);
        }
        let attribute = match item.token("ref") {
            Some(qname) => self.refer_to_attribute(item, qname)?,
            None => {
                let name = self.local_name(item, item.host.qualifies_attributes)?;
                self.declare_attribute(item, name)?
            }
        };
        match usage {
            Some("prohibited") => set.prohibited.push(attribute.name),
            _ => set.uses.push(AttributeUse { attribute, required: usage == Some("required") }),
        }
        Ok(())
    }

    /// Gives the group's index in `attribute_groups`.
    pub(super) fn attribute_group(&mut self, item: Item<'d>) -> Built<usize> {
        let set = self.attribute_set(item, None)?;
        self.check_single_id(item, &set.uses)?;
        self.attribute_groups.push(set);
        Ok(self.attribute_groups.len() - 1)
    }

    /// The attributes among the children of `parent`, with their complete wildcard.
    /// `defaults` is the `xs:schema` whose `defaultAttributes` count as one more group.
    pub(super) fn attribute_set(
        &mut self,
        parent: Item<'d>,
        defaults: Option<Item<'d>>,
    ) -> Built<AttributeSet> {
        let mut set = AttributeSet::default();
        // The first says how to process, and the parent's own wildcard goes first.
        let mut wildcards = Vec::new();
        collect_all(parent.children().chain(defaults).map(|item| {
            match item.kind() {
                "attribute" => self.add_attribute_use(item, &mut set)?,
                "anyAttribute" => wildcards.insert(0, self.wildcard(item)),
                "attributeGroup" => self.add_group_reference(item, "ref", &mut set, &mut wildcards)?,
                "schema" => self.add_group_reference(item, "defaultAttributes", &mut set, &mut wildcards)?,
                _ => {}
            }
            Ok(())
        }))?;
        self.remove_repeats(&mut set.uses)?;
        set.wildcard = self.intersect(parent, &wildcards)?;
        Ok(set)
    }

    fn add_group_reference(
        &mut self,
        item: Item<'d>,
        attribute: &str,
        set: &mut AttributeSet,
        wildcards: &mut Vec<WildcardId>,
    ) -> Built<()> {
        let (definitions, space) = (self.definitions, Space::AttributeGroup);
        let reference = (item, space, item.token(attribute).ok_or(Reported)?);
        let first = definitions
            .resolve(reference, self.schema, self.problems, |name| definitions.find(item, space, name))??;
        let (mut groups, mut next) = (vec![first], 0);
        while let Some(&id) = groups.get(next) {
            next += 1;
            if self.schema.is_1_1() && matches!(self.states[id], State::Building) {
                set.unfinished.extend((!set.unfinished.contains(&id)).then_some(id));
                continue;
            }
            let index = self.define(id, item)?;
            let group = &self.attribute_groups[index];
            set.uses.extend_from_slice(&group.uses);
            wildcards.extend(group.wildcard);
            for &more in &group.unfinished {
                groups.extend((!groups.contains(&more)).then_some(more));
            }
        }
        Ok(())
    }

    fn intersect(&mut self, item: Item, wildcards: &[WildcardId]) -> Built<Option<WildcardId>> {
        let [first, others @ ..] = wildcards else { return Ok(None) };
        if others.is_empty() {
            return Ok(Some(*first));
        }
        let common = others
            .iter()
            .fold(self.schema[*first].clone(), |common, &other| common.intersection(&self.schema[other]));
        if !self.schema.is_1_1() && !common.namespaces.exists_in_1_0() {
            let text =
                "the attribute wildcards here exclude different namespaces, which only XSD 1.1 can combine";
            return Err(self.problems.error(item.place(), "schema.declaration", "cos-aw-intersect", text));
        }
        Ok(Some(self.add_wildcard(common)))
    }

    /// One use may arrive by several ways, but two uses cannot share a name (ct-props-correct.4, ag-props-correct.2).
    pub(super) fn remove_repeats(&mut self, uses: &mut Vec<AttributeUse>) -> Built<()> {
        if uses.len() < 2 {
            return Ok(());
        }
        let mut seen: HashMap<NameId, Place> =
            HashMap::with_capacity_and_hasher(uses.len(), Default::default());
        let mut outcome = Ok(());
        uses.retain(|&AttributeUse { attribute: Attribute { name, place, .. }, .. }| {
            let Some(&first) = seen.get(&name) else { return seen.insert(name, place).is_none() };
            if first != place {
                let also = self.schema.locate(first).map_or(String::new(), |first| format!(", at {first}"));
                let text =
                    format!("there is an attribute '{}' already{also}", self.schema.names.display(name));
                outcome = Err(self.problems.error(place, "schema.declaration", "ct-props-correct.4", text));
            }
            false
        });
        outcome
    }

    /// ct-props-correct.5 and ag-props-correct.3 of XSD 1.0
    pub(super) fn check_single_id(&mut self, item: Item, uses: &[AttributeUse]) -> Built<()> {
        if self.schema.is_1_1() {
            return Ok(());
        }
        let is_id =
            |attribute: &&Attribute| self.schema[attribute.ty].datatype().is_some_and(|ty| ty.is_id());
        let mut ids = uses.iter().map(|usage| &usage.attribute).filter(is_id);
        let (Some(first), Some(second)) = (ids.next(), ids.next()) else { return Ok(()) };
        let [first, second] = [first, second].map(|attribute| self.schema.names.display(attribute.name));
        let text = format!(
            "both '{first}' and '{second}' are of type xs:ID, and in XSD 1.0 an element can have only one such attribute"
        );
        Err(self.problems.error(item.place(), "schema.declaration", "ct-props-correct.5", text))
    }
}
