//! Attribute declarations, uses and groups.

use foldhash::HashMap;

use super::{Builder, collect_all};
use crate::xsd::schema::definitions::Space;
use crate::xsd::schema::documents::Item;
use crate::xsd::schema::keeps_fixed;
use crate::xsd::schema::problems::{Built, Reported};
use crate::xsd::schema::{
    Attribute, AttributeId, AttributeUse, NameId, NamespaceId, Place, TypeId, Wildcard, WildcardId,
};

/// What an attribute group, or a complex type itself, says about attributes.
#[derive(Default)]
pub(super) struct AttributeSet {
    pub uses: Vec<AttributeUse>,
    /// Only a type's own count, and not those in its attribute groups.
    pub prohibited: Vec<NameId>,
    pub wildcard: Option<WildcardId>,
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
        Ok(Attribute { name, ty, value: self.value_constraint(item, ty)?, place: item.place() })
    }

    fn refer_to_attribute(&mut self, item: Item<'d>, qname: &str) -> Built<Attribute> {
        let declared = AttributeId::new(self.resolve(item, Space::Attribute, qname)?);
        let Attribute { name, ty, value: declared_value, .. } = self.schema[declared].clone();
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
        Ok(Attribute { name, ty, value: own_value.or(declared_value), place: item.place() })
    }

    fn add_attribute_use(&mut self, item: Item<'d>, set: &mut AttributeSet) -> Built<()> {
        let usage = item.token("use");
        if matches!(usage, Some("required" | "prohibited")) && item.token("default").is_some() {
            let text = "an attribute with a default value must be optional";
            self.problems.error(item.place(), "schema.value-constraint", "src-attribute.2", text);
        }
        let attribute = match item.token("ref") {
            Some(qname) => self.refer_to_attribute(item, qname)?,
            None => {
                let namespace = item.local_namespace(item.source.qualifies_attributes);
                let name = self.schema.names.intern(namespace, item.token("name").ok_or(Reported)?);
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
        let set = self.attribute_set(item)?;
        self.check_single_id(item, &set.uses)?;
        self.attribute_groups.push(set);
        Ok(self.attribute_groups.len() - 1)
    }

    /// The attributes among the children of `parent`, with their complete wildcard.
    pub(super) fn attribute_set(&mut self, parent: Item<'d>) -> Built<AttributeSet> {
        let mut set = AttributeSet::default();
        // The first says how to process, and the parent's own wildcard goes first.
        let mut wildcards = Vec::new();
        collect_all(parent.children().map(|item| {
            match item.kind() {
                "attribute" => self.add_attribute_use(item, &mut set)?,
                "anyAttribute" => wildcards.insert(0, self.wildcard(item)),
                "attributeGroup" => {
                    let group = self.resolve_attribute(item, Space::AttributeGroup, "ref")?;
                    set.uses.extend_from_slice(&self.attribute_groups[group].uses);
                    wildcards.extend(self.attribute_groups[group].wildcard);
                }
                _ => {}
            }
            Ok(())
        }))?;
        self.remove_repeats(&mut set.uses)?;
        set.wildcard = self.intersect(parent, &wildcards)?;
        Ok(set)
    }

    fn intersect(&mut self, item: Item, wildcards: &[WildcardId]) -> Built<Option<WildcardId>> {
        let [first, others @ ..] = wildcards else { return Ok(None) };
        if others.is_empty() {
            return Ok(Some(*first));
        }
        let first = self.schema[*first].clone();
        let mut others = others.iter().map(|&other| &self.schema[other].namespaces);
        match others.try_fold(first.namespaces, |common, other| common.intersection(other)) {
            Some(namespaces) => Ok(Some(self.add_wildcard(Wildcard { namespaces, ..first }))),
            None => {
                let text =
                    "the attribute wildcards here exclude different namespaces, which XSD 1.0 cannot combine";
                Err(self.problems.error(item.place(), "schema.declaration", "cos-aw-intersect", text))
            }
        }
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

    /// ct-props-correct.5, ag-props-correct.3
    pub(super) fn check_single_id(&mut self, item: Item, uses: &[AttributeUse]) -> Built<()> {
        let is_id =
            |attribute: &&Attribute| self.schema[attribute.ty].datatype().is_some_and(|ty| ty.is_id());
        let mut ids = uses.iter().map(|usage| &usage.attribute).filter(is_id);
        let (Some(first), Some(second)) = (ids.next(), ids.next()) else { return Ok(()) };
        let [first, second] = [first, second].map(|attribute| self.schema.names.display(attribute.name));
        let text = format!(
            "both '{first}' and '{second}' are of type xs:ID, and an element can have only one such attribute"
        );
        Err(self.problems.error(item.place(), "schema.declaration", "ct-props-correct.5", text))
    }
}
