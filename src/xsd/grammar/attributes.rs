//! The attributes of one type, found by name.

use std::hash::BuildHasher;
use std::sync::Arc;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use crate::datatype::SimpleType;
use crate::xml::ExpectedAttributes;
use crate::xml::chars::{same_name, sketch};
use crate::xsd::schema::{Attribute, Schema, TypeId};

/// An attribute that a type allows.
pub struct AttributeRule {
    pub namespace: Box<str>,
    pub local: Box<str>,
    pub datatype: Arc<SimpleType>,
    pub is_required: bool,
    /// Whether there is no more to a value than that the datatype accepts it.
    pub is_plain: bool,
    pub declaration: Attribute,
}

pub struct AttributeTable {
    pub rules: Vec<AttributeRule>,
    /// The rules' names, for the reader.
    pub expected: ExpectedAttributes,
    pub required: usize,
    pub has_defaults: bool,
    /// Whether an absent attribute's default value bears on validity: it holds IDs, names an entity or is inherited.
    pub has_active_defaults: bool,
    /// For each sketch of a name, a rule that has it. This finds most names without hashing them.
    by_sketch: [u16; 64],
    hasher: RandomState,
    by_name: HashTable<u32>,
}

impl AttributeTable {
    pub(super) fn new(schema: &Schema, ty: TypeId) -> Self {
        let rules: Vec<_> = (schema[ty].attributes.iter())
            .filter_map(|used| {
                let datatype = schema[used.attribute.ty].datatype()?.clone();
                let is_passed_on = used.attribute.is_inheritable && schema.alternative_program.is_some();
                let is_fixed = used.attribute.value.as_ref().is_some_and(|value| value.fixed);
                Some(AttributeRule {
                    namespace: schema.names.uri(schema.names.namespace(used.attribute.name)).into(),
                    local: schema.names.local(used.attribute.name).into(),
                    is_required: used.required,
                    is_plain: !is_fixed && !is_passed_on && !datatype.may_hold_ids(),
                    datatype,
                    declaration: used.attribute.clone(),
                })
            })
            .collect();
        let (hasher, mut by_name) = (RandomState::default(), HashTable::new());
        let hash = |&index: &u32| hasher.hash_one(&*rules[index as usize].local);
        let mut by_sketch = [0; 64];
        for (index, rule) in rules.iter().enumerate().rev() {
            by_name.insert_unique(hash(&(index as u32)), index as u32, hash);
            by_sketch[sketch(rule.local.as_bytes())] = index as u16;
        }
        AttributeTable {
            expected: ExpectedAttributes::new(
                rules.iter().map(|rule| rule.namespace.is_empty().then_some(&*rule.local)),
            ),
            required: rules.iter().filter(|rule| rule.is_required).count(),
            has_defaults: rules.iter().any(|rule| rule.declaration.value.is_some()),
            has_active_defaults: rules.iter().any(|rule| {
                let names_entities = schema.is_1_1() && rule.datatype.may_name_entities();
                rule.declaration.value.is_some()
                    && (rule.datatype.may_hold_ids() || names_entities || rule.declaration.is_inheritable)
            }),
            rules,
            by_sketch,
            hasher,
            by_name,
        }
    }

    #[inline(always)]
    pub fn find(&self, namespace: &str, local: &str) -> Option<&AttributeRule> {
        self.position(namespace, local).map(|index| &self.rules[index])
    }

    #[inline(always)]
    pub fn position(&self, namespace: &str, local: &str) -> Option<usize> {
        let likely = usize::from(self.by_sketch[sketch(local.as_bytes())]);
        if self.rules.get(likely)?.is_named(namespace, local) {
            Some(likely)
        } else {
            self.look_up(namespace, local)
        }
    }

    #[inline(never)]
    fn look_up(&self, namespace: &str, local: &str) -> Option<usize> {
        let is_it = |&index: &u32| self.rules[index as usize].is_named(namespace, local);
        self.by_name.find(self.hasher.hash_one(local), is_it).map(|&index| index as usize)
    }
}

impl AttributeRule {
    #[inline(always)]
    fn is_named(&self, namespace: &str, local: &str) -> bool {
        same_name(&self.local, local) && same_name(&self.namespace, namespace)
    }
}
