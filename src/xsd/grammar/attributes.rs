//! The attributes of one type, found by name.

use std::hash::BuildHasher;
use std::sync::Arc;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use crate::xsd::datatype::SimpleType;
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
    pub required: usize,
    /// Whether an absent attribute's default value refers to an ID.
    pub has_default_ids: bool,
    hasher: RandomState,
    by_name: HashTable<u32>,
}

impl AttributeTable {
    /// Up to this many, comparing names is quicker than hashing one.
    const FEW: usize = 8;

    pub(super) fn new(schema: &Schema, ty: TypeId) -> Self {
        let rules: Vec<_> = (schema[ty].attributes.iter())
            .filter_map(|used| {
                let datatype = schema[used.attribute.ty].datatype()?.clone();
                let is_fixed = used.attribute.value.as_ref().is_some_and(|value| value.fixed);
                Some(AttributeRule {
                    namespace: schema.names.uri(schema.names.namespace(used.attribute.name)).into(),
                    local: schema.names.local(used.attribute.name).into(),
                    is_required: used.required,
                    is_plain: !is_fixed && !datatype.may_hold_ids(),
                    datatype,
                    declaration: used.attribute.clone(),
                })
            })
            .collect();
        let (hasher, mut by_name) = (RandomState::default(), HashTable::new());
        if rules.len() > Self::FEW {
            let hash = |&index: &u32| hasher.hash_one(&*rules[index as usize].local);
            (0..rules.len() as u32).for_each(|index| _ = by_name.insert_unique(hash(&index), index, hash));
        }
        AttributeTable {
            required: rules.iter().filter(|rule| rule.is_required).count(),
            has_default_ids: rules
                .iter()
                .any(|rule| rule.declaration.value.is_some() && rule.datatype.may_hold_ids()),
            rules,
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
        let is_it = |rule: &AttributeRule| same(&rule.local, local) && same(&rule.namespace, namespace);
        if self.rules.len() <= Self::FEW {
            return self.rules.iter().position(is_it);
        }
        let index =
            self.by_name.find(self.hasher.hash_one(local), |&index| is_it(&self.rules[index as usize]))?;
        Some(*index as usize)
    }
}

/// Equality without a call to `memcmp`, which costs more than it saves on short names.
#[inline(always)]
fn same(first: &str, second: &str) -> bool {
    fn same_ends<const N: usize>(first: &[u8], second: &[u8]) -> bool {
        first.first_chunk::<N>() == second.first_chunk() && first.last_chunk::<N>() == second.last_chunk()
    }
    let (first, second) = (first.as_bytes(), second.as_bytes());
    first.len() == second.len()
        && match first.len() {
            0 => true,
            1 => first[0] == second[0],
            2..4 => same_ends::<2>(first, second),
            4..8 => same_ends::<4>(first, second),
            8..=16 => same_ends::<8>(first, second),
            _ => first == second,
        }
}
