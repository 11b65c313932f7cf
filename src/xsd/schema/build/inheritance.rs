//! The attributes that a complex type takes from its base, and what a restriction may change about them.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::Builder;
use super::attributes::AttributeSet;
use crate::xsd::schema::documents::Item;
use crate::xsd::schema::keeps_fixed;
use crate::xsd::schema::problems::{Built, Problems, Reported};
use crate::xsd::schema::{AttributeUse, Derivations, NameId, Place, Schema, TypeId, Wildcard, WildcardId};

type Attributes = (Arc<[AttributeUse]>, Option<WildcardId>);

impl Builder<'_, '_> {
    pub(super) fn extend_attributes(
        &mut self,
        item: Item,
        base: TypeId,
        own: AttributeSet,
    ) -> Built<Attributes> {
        let mut uses = self.schema[base].attributes.clone();
        if !own.uses.is_empty() {
            let mut all = uses.iter().cloned().chain(own.uses).collect();
            self.remove_repeats(&mut all)?;
            self.check_single_id(item, &all)?;
            uses = all.into();
        }
        let (Some(own), Some(inherited)) = (own.wildcard, self.schema[base].attribute_wildcard) else {
            return Ok((uses, own.wildcard.or(self.schema[base].attribute_wildcard)));
        };
        let union = self.schema[own].union(&self.schema[inherited], &self.schema.names);
        if !self.schema.is_1_1() && !union.namespaces.exists_in_1_0() {
            let text = "XSD 1.0 cannot express the union of this type's attribute wildcard and its base's";
            return Err(self.problems.error(item.place(), "schema.derivation", "cos-aw-union", text));
        }
        Ok((uses, Some(self.add_wildcard(union))))
    }

    pub(super) fn restrict_attributes(
        &mut self,
        item: Item,
        base: TypeId,
        own: AttributeSet,
    ) -> Built<Attributes> {
        let AttributeSet { mut uses, prohibited, wildcard, .. } = own;
        let inherited = &self.schema[base];
        if !inherited.attributes.is_empty() {
            let named: HashSet<NameId> =
                uses.iter().map(|usage| usage.attribute.name).chain(prohibited).collect();
            uses.extend(
                inherited.attributes.iter().filter(|usage| !named.contains(&usage.attribute.name)).cloned(),
            );
        }
        if base != TypeId::ANY_TYPE {
            let mut check =
                RestrictionCheck { schema: self.schema, problems: self.problems, place: item.place() };
            check.compare((&uses, wildcard), (&inherited.attributes, inherited.attribute_wildcard))?;
        }
        self.check_single_id(item, &uses)?;
        Ok((if uses.is_empty() { Arc::default() } else { uses.into() }, wildcard))
    }

    /// src-redefine.7.2.2
    pub(super) fn check_redefined_attribute_group(&mut self, item: Item, new: usize, old: usize) {
        let [new, old] = [new, old].map(|group| &self.attribute_groups[group]);
        let mut check =
            RestrictionCheck { schema: self.schema, problems: self.problems, place: item.place() };
        // Nothing is built after this.
        let _ = check.compare((&new.uses, new.wildcard), (&old.uses, old.wildcard));
    }
}

/// Clauses 2 to 4 of derivation-ok-restriction.
struct RestrictionCheck<'a> {
    schema: &'a Schema,
    problems: &'a mut Problems,
    /// Of the restricting type or group.
    place: Place,
}

type Side<'a> = (&'a [AttributeUse], Option<WildcardId>);

impl RestrictionCheck<'_> {
    fn compare(&mut self, (uses, wildcard): Side, (base_uses, base_wildcard): Side) -> Built<()> {
        let base_wildcard = base_wildcard.map(|wildcard| &self.schema[wildcard]);
        let mut unmatched: HashMap<_, _> =
            base_uses.iter().map(|usage| (usage.attribute.name, usage)).collect();
        let mut outcome = Ok(());
        for usage in uses {
            if let Some((rule, fault)) =
                self.fault(usage, unmatched.remove(&usage.attribute.name), base_wildcard)
            {
                outcome = Err(self.report(usage.attribute.name, rule, &fault));
            }
        }
        for usage in unmatched.into_values().filter(|usage| usage.required) {
            let fault = "is required in the base, so a restriction must keep it";
            outcome = Err(self.report(usage.attribute.name, "derivation-ok-restriction.3", fault));
        }
        let fault = wildcard.and_then(|wildcard| match base_wildcard {
            Some(base_wildcard) => self.schema[wildcard].fails_to_restrict(base_wildcard, &self.schema.names),
            None => Some("has none in the base to restrict"),
        });
        if let Some(fault) = fault {
            let text = format!("the attribute wildcard {fault}");
            outcome = Err(self.problems.error(
                self.place,
                "schema.derivation",
                "derivation-ok-restriction.4",
                text,
            ));
        }
        outcome
    }

    fn fault(
        &self,
        usage: &AttributeUse,
        base: Option<&AttributeUse>,
        base_wildcard: Option<&Wildcard>,
    ) -> Option<(&'static str, String)> {
        let (schema, attribute) = (self.schema, &usage.attribute);
        let Some(base) = base else {
            let namespace = schema.names.namespace(attribute.name);
            let is_defined = schema.global_attribute(attribute.name).is_some();
            let is_allowed = base_wildcard.is_some_and(|wildcard| {
                wildcard.namespaces.contains(namespace) && !wildcard.excludes(attribute.name, is_defined)
            });
            let fault = "is not allowed by the base, and a restriction cannot add attributes";
            return (!is_allowed).then(|| ("derivation-ok-restriction.2.2", fault.into()));
        };
        if base.required && !usage.required {
            Some((
                "derivation-ok-restriction.2.1.1",
                "is required in the base, so it must be required here".into(),
            ))
        } else if !schema.derives_from(attribute.ty, base.attribute.ty, Derivations::NONE) {
            let (own, base) = (schema.describe_type(attribute.ty), schema.describe_type(base.attribute.ty));
            let fault = format!("has {own}, which is not derived from {base} that it has in the base");
            Some(("derivation-ok-restriction.2.1.2", fault))
        } else if !keeps_fixed(&attribute.value, &base.attribute.value) {
            let fault = "has a fixed value in the base, so it must have the same here";
            Some(("derivation-ok-restriction.2.1.3", fault.into()))
        } else if attribute.is_inheritable != base.attribute.is_inheritable {
            Some(("derivation-ok-restriction.3", "must be as inheritable as it is in the base".into()))
        } else {
            None
        }
    }

    fn report(&mut self, name: NameId, rule: &'static str, fault: &str) -> Reported {
        let text = format!("the attribute '{}' {fault}", self.schema.names.display(name));
        self.problems.error(self.place, "schema.derivation", rule, text)
    }
}
