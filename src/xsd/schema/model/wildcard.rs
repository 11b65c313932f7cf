//! Wildcards, and their namespaces as sets.

use super::{NamespaceId, Place};

#[derive(Clone, Debug)]
pub struct Wildcard {
    pub namespaces: Namespaces,
    pub process: ProcessContents,
    pub place: Place,
}

/// From the weakest to the strongest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ProcessContents {
    Skip,
    Lax,
    Strict,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Namespaces {
    Any,
    /// Every namespace but this one. Names in no namespace are excluded too.
    Not(NamespaceId),
    /// These, sorted.
    Only(Vec<NamespaceId>),
}

impl Wildcard {
    /// Why this wildcard is no restriction of `base`, if it is none.
    pub(in crate::xsd::schema) fn fails_to_restrict(&self, base: &Wildcard) -> Option<&'static str> {
        if !self.namespaces.is_subset_of(&base.namespaces) {
            return Some("allows namespaces that the base's wildcard does not");
        }
        // The wildcards of xs:anyType may be restricted to any way of processing.
        (self.process < base.process && base.place != Place::BUILT_IN)
            .then_some("has a weaker processContents than the base's wildcard")
    }

    /// `None` stands for a namespace that the schema never mentions.
    pub fn allows(&self, namespace: Option<NamespaceId>) -> bool {
        match namespace {
            Some(namespace) => self.namespaces.contains(namespace),
            None => !matches!(self.namespaces, Namespaces::Only(_)),
        }
    }
}

impl Namespaces {
    pub fn contains(&self, namespace: NamespaceId) -> bool {
        match self {
            Namespaces::Any => true,
            Namespaces::Not(excluded) => namespace != *excluded && namespace != NamespaceId::NONE,
            Namespaces::Only(listed) => listed.binary_search(&namespace).is_ok(),
        }
    }

    pub(in crate::xsd::schema) fn only(namespaces: impl Iterator<Item = NamespaceId>) -> Self {
        let mut listed: Vec<_> = namespaces.collect();
        listed.sort_unstable();
        listed.dedup();
        Namespaces::Only(listed)
    }

    /// Whether some namespace is in both.
    pub fn overlaps(&self, other: &Self) -> bool {
        match (self, other) {
            (Namespaces::Only(listed), rest) | (rest, Namespaces::Only(listed)) => {
                listed.iter().any(|&namespace| rest.contains(namespace))
            }
            _ => true,
        }
    }

    /// cos-ns-subset
    pub(in crate::xsd::schema) fn is_subset_of(&self, other: &Self) -> bool {
        match (self, other) {
            (_, Namespaces::Any) => true,
            (Namespaces::Only(listed), _) => listed.iter().all(|&namespace| other.contains(namespace)),
            (Namespaces::Not(own), Namespaces::Not(others)) => own == others || *others == NamespaceId::NONE,
            _ => false,
        }
    }

    /// cos-aw-union; `None` if XSD 1.0 cannot express the result.
    pub(in crate::xsd::schema) fn union(&self, other: &Self) -> Option<Self> {
        use Namespaces::{Any, Not, Only};
        match (self, other) {
            (Any, _) | (_, Any) => Some(Any),
            (Only(first), Only(second)) => Some(Self::only(first.iter().chain(second).copied())),
            (Not(first), Not(second)) => Some(Not(if first == second { *first } else { NamespaceId::NONE })),
            (&Not(excluded), listed) | (listed, &Not(excluded)) => {
                match (listed.contains(excluded), listed.contains(NamespaceId::NONE)) {
                    (true, true) => Some(Any),
                    (true, false) => Some(Not(NamespaceId::NONE)),
                    (false, true) => None,
                    (false, false) => Some(Not(excluded)),
                }
            }
        }
    }

    /// cos-aw-intersect; `None` if XSD 1.0 cannot express the result.
    pub(in crate::xsd::schema) fn intersection(&self, other: &Self) -> Option<Self> {
        match (self, other) {
            (Namespaces::Only(listed), rest) | (rest, Namespaces::Only(listed)) => {
                Some(Self::only(listed.iter().copied().filter(|&namespace| rest.contains(namespace))))
            }
            _ if self.is_subset_of(other) => Some(self.clone()),
            _ => other.is_subset_of(self).then(|| other.clone()),
        }
    }
}
