//! Default and fixed values.

use std::sync::Arc;

use super::Builder;
use crate::datatype::Scope;
use crate::message::Message;
use crate::xsd::schema::documents::{Item, lexical};
use crate::xsd::schema::problems::{Built, Reported};
use crate::xsd::schema::{TypeId, ValueConstraint};

impl Scope for ValueConstraint {
    fn resolve_prefix(&self, prefix: &str) -> Option<&str> {
        let found = self.prefixes.binary_search_by(|(bound, _)| (**bound).cmp(prefix));
        found.ok().map(|index| &*self.prefixes[index].1)
    }
}

/// Binds every prefix to what no schema can, which changes a value only if it holds a QName.
struct Elsewhere;

impl Scope for Elsewhere {
    fn resolve_prefix(&self, _: &str) -> Option<&str> {
        Some("\u{1}")
    }
}

impl Builder<'_, '_> {
    /// The `default` or `fixed` of an element or attribute of the type `ty`
    /// (e-props-correct.2 and 5, a-props-correct.2 and 3).
    pub(super) fn value_constraint(&mut self, item: Item, ty: TypeId) -> Built<Option<Arc<ValueConstraint>>> {
        let (fixed, lexical) = match (item.node.attribute("default"), item.node.attribute("fixed")) {
            (None, None) => return Ok(None),
            (Some(default), None) => (false, default),
            (None, Some(fixed)) => (true, fixed),
            (Some(_), Some(_)) => {
                let text = "'default' and 'fixed' cannot both be given";
                return Err(self.bad_value(item, ["src-element.1", "src-attribute.1"], text.into()));
            }
        };
        let mut constraint = ValueConstraint {
            fixed,
            lexical: lexical.into(),
            value: Box::default(),
            prefixes: prefixes(item, lexical),
            holds_qnames: false,
        };
        constraint.value = self.evaluate(item, ty, &constraint)?;
        constraint.holds_qnames = self.schema[ty].datatype().is_some_and(|datatype| {
            let mut elsewhere = Vec::new();
            datatype.write_value(lexical, &Elsewhere, &mut elsewhere);
            *elsewhere != *constraint.value
        });
        Ok(Some(Arc::new(constraint)))
    }

    fn evaluate(&mut self, item: Item, ty: TypeId, constraint: &ValueConstraint) -> Built<Box<[u8]>> {
        const VALID: [&str; 2] = ["e-props-correct.2", "a-props-correct.2"];
        let (lexical, kind) = (&*constraint.lexical, if constraint.fixed { "fixed" } else { "default" });
        let (rules, text) = match self.schema[ty].datatype() {
            None if self.is_mixed_and_emptiable(ty) => return Ok(lexical.as_bytes().into()),
            None => (VALID, format!("a {kind} value needs a type that allows text alone")),
            Some(datatype) if datatype.is_id() && !self.schema.is_1_1() => (
                ["e-props-correct.5", "a-props-correct.3"],
                format!("in XSD 1.0 an xs:ID cannot have a {kind} value"),
            ),
            Some(datatype) if !datatype.accepts(lexical, constraint) => (
                VALID,
                format!("the {kind} value is not valid: {}", datatype.explain(lexical, constraint).text),
            ),
            Some(datatype) => {
                let mut value = Vec::new();
                datatype.write_value(lexical, constraint, &mut value);
                return Ok(value.into());
            }
        };
        Err(self.bad_value(item, rules, text))
    }

    fn bad_value(
        &mut self,
        item: Item,
        [for_element, for_attribute]: [&'static str; 2],
        text: String,
    ) -> Reported {
        let rule = if item.kind() == "element" { for_element } else { for_attribute };
        self.problems.add(item.place(), Message::error("schema.value-constraint", text).rule(rule))
    }
}

/// Sorted, each once.
fn prefixes(item: Item, value: &str) -> Vec<(Box<str>, Box<str>)> {
    let mut used: Vec<_> = lexical::words(value).map(|word| lexical::split_qname(word).0).collect();
    used.sort_unstable();
    used.dedup();
    used.into_iter()
        .filter_map(|prefix| Some((prefix.into(), item.node.resolve_prefix(prefix)?.into())))
        .collect()
}
