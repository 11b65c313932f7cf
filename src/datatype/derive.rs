//! Derivation by restriction, list and union.

use std::sync::Arc;

use super::facet::{Facet, FacetKind, Facets, Fault, WhiteSpace};
use super::shortcut::Shortcut;
use super::{Assertion, NoScope, Shape, SimpleType, Union, Version};
use crate::limits::{Limits, exceeded};
use crate::message::Message;

type Built = Result<Arc<SimpleType>, Vec<Fault>>;

impl SimpleType {
    /// The harmless faults in the patterns of the latest restriction that has any, each with its pattern's number.
    pub fn tolerated_in_patterns(&self) -> &[(usize, Message)] {
        self.facets.patterns.last().map_or(&[], |pattern| pattern.tolerated())
    }

    /// The restriction of `base` by the facets of one `xs:restriction`, or all that is wrong with them.
    pub fn restrict(name: Option<&str>, base: &Self, facets: &[Facet], limits: &Limits) -> Built {
        if let Shape::Any = base.shape {
            let text = format!(
                "xs:{} cannot be restricted; restrict xs:string or another built-in type",
                base.builtin
            );
            return Err(wrong_variety("cos-st-restricts.1.1", text));
        }
        let narrowed = Facets::restrict(base, facets, limits)?;
        let mut derived = Self::new(name, base.builtin, base.shape.clone(), narrowed, base.version);
        if derived.accepts_all_literals(base, facets) {
            derived.shortcut = Shortcut::Literal;
        }
        Ok(Arc::new(derived))
    }

    /// This type, with the further condition that its values satisfy `assertions`.
    pub fn with_assertions(&self, assertions: Vec<Arc<dyn Assertion>>) -> Arc<Self> {
        let mut facets = self.facets.clone();
        facets.assertions.extend(assertions);
        Arc::new(Self::new(self.name.as_deref(), self.builtin, self.shape.clone(), facets, self.version))
    }

    /// Whether each enumerated value, as the schema spells it, is sure to pass the other facets too.
    fn accepts_all_literals(&self, base: &Self, facets: &[Facet]) -> bool {
        let is_constant = |_: &_| !self.depends_on_scope() && self.facets.assertions.is_empty();
        let Some(enumeration) = self.facets.enumeration.as_ref().filter(is_constant) else {
            return false;
        };
        if facets.iter().all(|facet| facet.kind == FacetKind::Enumeration) {
            return !facets.is_empty() || matches!(base.shortcut, Shortcut::Literal);
        }
        // Patterns are not compiled for the sake of a shortcut.
        self.facets.patterns.is_empty()
            && enumeration.literals().all(|text| self.check(text, &NoScope).is_ok())
    }

    /// The lists of `item`.
    pub fn list(name: Option<&str>, item: Arc<Self>) -> Built {
        if matches!(item.shape, Shape::Any) || item.holds_list() {
            let text =
                format!("the items of a list must be atomic, and those of {} may not be", item.label());
            return Err(wrong_variety("cos-list-of-atomic", text));
        }
        let (facets, version) = (Facets::new(WhiteSpace::Collapse), item.version);
        Ok(Arc::new(Self::new(name, "anySimpleType", Shape::List(item), facets, version)))
    }

    /// The union of `members`, which are tried in this order.
    pub fn union(name: Option<&str>, members: Vec<Arc<Self>>, limits: &Limits) -> Built {
        let version = members.first().map_or(Version::V1_0, |member| member.version);
        if let Some(special) = members.iter().find(|member| version == Version::V1_1 && member.is_special()) {
            let text = format!("{} cannot be a member of a union; use xs:string", special.label());
            return Err(wrong_variety("cos-st-restricts.3.1", text));
        }
        let mut union = Union { depth: 1, weight: 1, ..Union::default() };
        for member in members {
            union.add(member);
        }
        let message = if union.depth > limits.max_schema_depth {
            exceeded(
                "limit.schema-depth",
                "the nesting of unions",
                limits.max_schema_depth,
                "max-schema-depth",
            )
        } else if union.weight > limits.max_model_size {
            exceeded(
                "limit.model-size",
                "the number of a union's members",
                limits.max_model_size,
                "max-model-size",
            )
        } else {
            let shape = Shape::Union(Arc::new(union));
            return Ok(Arc::new(Self::new(
                name,
                "anySimpleType",
                shape,
                Facets::new(WhiteSpace::Preserve),
                version,
            )));
        };
        Err(vec![Fault { facet: None, message }])
    }

    fn holds_list(&self) -> bool {
        match &self.shape {
            Shape::List(_) => true,
            Shape::Union(union) => union.holds_list,
            Shape::Any | Shape::Atomic(_) => false,
        }
    }

    /// How deep unions nest in this type, and how many checks one atomic value may take.
    fn nesting(&self) -> (usize, usize) {
        let (depth, weight) = match &self.shape {
            Shape::List(item) => item.nesting(),
            Shape::Union(union) => (union.depth, union.weight),
            Shape::Any | Shape::Atomic(_) => return (0, 1),
        };
        // These facets have to find the member again.
        let passes = 1
            + usize::from(self.facets.enumeration.is_some())
            + usize::from(!self.facets.patterns.is_empty())
            + usize::from(!self.facets.assertions.is_empty());
        (depth, weight.saturating_mul(passes))
    }
}

impl Union {
    fn add(&mut self, member: Arc<SimpleType>) {
        for form in member.forms() {
            if !self.forms.contains(form) {
                self.forms.push(*form);
            }
        }
        let (depth, weight) = member.nesting();
        self.depth = self.depth.max(depth + 1);
        self.weight = self.weight.saturating_add(weight);
        self.holds_list |= member.holds_list();
        self.members.push(member);
    }
}

fn wrong_variety(rule: &'static str, text: String) -> Vec<Fault> {
    vec![Fault { facet: None, message: Message::error("schema.variety", text).rule(rule) }]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::datatype::testing::*;

    #[test]
    fn a_union_takes_its_first_member_that_fits() {
        let subject = union(&[xs("int"), restrict("token", &["enumeration=none"])]);
        assert_values(&subject, "1| none ", "|1.5|all");
        assert_values(&try_restrict(&subject, &[r"pattern=\d"]).unwrap(), " 1 ", "12|none");
        assert_values(&try_restrict(&subject, &["enumeration=1"]).unwrap(), "01", "2|none");
    }

    #[test]
    fn lists_do_not_nest() {
        for item in [xs("NMTOKENS"), union(&[xs("int"), xs("IDREFS")]), xs("anySimpleType")] {
            assert_eq!(SimpleType::list(None, item).unwrap_err()[0].message.id, "schema.variety");
        }
    }

    #[test]
    fn unions_cannot_grow_without_bound() {
        for (copies, id) in [(1, "limit.schema-depth"), (2, "limit.model-size")] {
            let grow = |inner, _| SimpleType::union(None, vec![inner; copies], &Limits::default());
            assert_eq!((0..1_000).try_fold(xs("int"), grow).unwrap_err()[0].message.id, id);
        }
    }
}
