//! Shorthands for the tests of this module.

use std::sync::Arc;

use super::{Facet, FacetKind, Fault, Scope, SimpleType, Version};
use crate::limits::Limits;

pub type Type = Arc<SimpleType>;

/// Binds `p` and `q` to one namespace and `r` to another, and declares `logo` and `p:png`.
pub struct Sample;

impl Scope for Sample {
    fn resolve_prefix(&self, prefix: &str) -> Option<&str> {
        match prefix {
            "p" | "q" => Some("urn:one"),
            "r" => Some("urn:two"),
            _ => None,
        }
    }

    fn is_unparsed_entity(&self, name: &str) -> bool {
        name == "logo"
    }

    fn is_notation(&self, namespace: &str, local: &str) -> bool {
        (namespace, local) == ("urn:one", "png")
    }
}

pub fn xs(local: &str) -> Type {
    SimpleType::builtin(local).unwrap()
}

pub fn xs_1_1(local: &str) -> Type {
    SimpleType::builtin_in(local, Version::V1_1).unwrap()
}

/// Each facet is written `name=value`, or `name!=value` if it is fixed.
pub fn try_restrict(base: &SimpleType, facets: &[&str]) -> Result<Type, Vec<Fault>> {
    let facets = facets.iter().map(|facet| {
        let (name, value) = facet.split_once('=').unwrap();
        let kind = FacetKind::from_name(name.trim_end_matches('!')).unwrap();
        Facet { kind, value, fixed: name.ends_with('!'), scope: &Sample }
    });
    SimpleType::restrict(None, base, &facets.collect::<Vec<_>>(), &Limits::default())
}

#[track_caller]
pub fn restrict(base: &str, facets: &[&str]) -> Type {
    try_restrict(&xs(base), facets).unwrap()
}

pub fn list(item: Type) -> Type {
    SimpleType::list(None, item).unwrap()
}

pub fn union(members: &[Type]) -> Type {
    SimpleType::union(None, members.to_vec(), &Limits::default()).unwrap()
}

/// The values are separated by `|`.
#[track_caller]
pub fn assert_values(subject: &SimpleType, valid: &str, invalid: &str) {
    for text in valid.split('|') {
        assert!(subject.accepts(text, &Sample), "{}", subject.explain(text, &Sample));
        assert_eq!(subject.check(text, &Sample), Ok(()), "a shortcut accepts {text:?}");
    }
    for text in invalid.split('|') {
        assert!(!subject.accepts(text, &Sample), "{text:?} is accepted");
        assert!(subject.explain(text, &Sample).expected.is_some());
    }
}

/// Asserts that the restriction has one fault, with this rule, at the facet of this index.
#[track_caller]
pub fn assert_fault(base: &SimpleType, facets: &[&str], index: usize, rule: &str) {
    let faults = try_restrict(base, facets).unwrap_err();
    let found: Vec<_> = faults.iter().map(|fault| (fault.facet, fault.message.rule.as_deref())).collect();
    assert_eq!(found, [(Some(index), Some(rule))], "{faults:?}");
}

#[track_caller]
pub fn value(subject: &SimpleType, text: &str) -> Vec<u8> {
    assert!(subject.accepts(text, &Sample), "{text:?} is refused");
    let mut out = Vec::new();
    subject.write_value(text, &Sample, &mut out);
    out
}

/// Up to `most` of `pieces`, picked at random and joined.
pub fn random_text(random: &mut fastrand::Rng, pieces: &[&str], most: usize) -> String {
    (0..random.usize(..=most)).map(|_| pieces[random.usize(..pieces.len())]).collect()
}
