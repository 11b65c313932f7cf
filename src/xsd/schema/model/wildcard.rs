//! Wildcards, and the sets of names that they allow.

use super::{NameId, Names, NamespaceId, Place};

#[derive(Clone, Debug)]
pub struct Wildcard {
    pub namespaces: Namespaces,
    pub excluded: ExcludedNames,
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

/// A set of namespaces. The lists are sorted, and "no namespace" counts as a namespace.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Namespaces {
    Not(Vec<NamespaceId>),
    Only(Vec<NamespaceId>),
}

/// The names that `notQName` takes out of a wildcard's namespaces.
#[derive(Clone, Debug, Default)]
pub struct ExcludedNames {
    /// Sorted.
    pub names: Vec<NameId>,
    /// `##defined`: the names of all global declarations.
    pub defined: bool,
    /// `##definedSibling`: the names of the elements that the same content model declares.
    pub siblings: bool,
}

impl Wildcard {
    /// Whether names of the namespace can match. `None` stands for a namespace that the schema never mentions.
    pub fn allows(&self, namespace: Option<NamespaceId>) -> bool {
        match namespace {
            Some(namespace) => self.namespaces.contains(namespace),
            None => matches!(self.namespaces, Namespaces::Not(_)),
        }
    }

    /// Whether `notQName` lists the name, or says `##defined` of a name that has a global declaration.
    pub fn excludes(&self, name: NameId, is_defined: bool) -> bool {
        (self.excluded.defined && is_defined) || self.excluded.names.binary_search(&name).is_ok()
    }

    /// cvc-wildcard-name, which leaves the keywords of `notQName` aside.
    fn allows_name(&self, names: &Names, name: NameId) -> bool {
        self.namespaces.contains(names.namespace(name)) && !self.excludes(name, false)
    }

    /// cos-ns-subset
    pub(in crate::xsd::schema) fn is_subset_of(&self, other: &Wildcard, names: &Names) -> bool {
        self.namespaces.is_subset_of(&other.namespaces)
            && self.excluded.defined >= other.excluded.defined
            && self.excluded.siblings >= other.excluded.siblings
            && !other.excluded.names.iter().any(|&name| self.allows_name(names, name))
    }

    /// Why this wildcard is no restriction of `base`, if it is none.
    pub(in crate::xsd::schema) fn fails_to_restrict(
        &self,
        base: &Wildcard,
        names: &Names,
    ) -> Option<&'static str> {
        if !self.namespaces.is_subset_of(&base.namespaces) {
            Some("allows namespaces that the base's wildcard does not")
        } else if !self.is_subset_of(base, names) {
            Some("allows names that the notQName of the base's wildcard excludes")
        } else {
            self.is_weaker_than(base).then_some("has a weaker processContents than the base's wildcard")
        }
    }

    /// The wildcards of `xs:anyType` may be restricted to any way of processing.
    pub(in crate::xsd::schema) fn is_weaker_than(&self, base: &Wildcard) -> bool {
        self.process < base.process && base.place != Place::BUILT_IN
    }

    /// cos-aw-union. The result processes what it matches as `self` does.
    pub(in crate::xsd::schema) fn union(&self, other: &Wildcard, names: &Names) -> Wildcard {
        let listed = self.excluded.names.iter().chain(&other.excluded.names).copied();
        let excluded = ExcludedNames {
            names: sorted(
                listed.filter(|&name| !self.allows_name(names, name) && !other.allows_name(names, name)),
            ),
            defined: self.excluded.defined && other.excluded.defined,
            siblings: self.excluded.siblings && other.excluded.siblings,
        };
        let neither = self.namespaces.complement().intersection(&other.namespaces.complement());
        Wildcard { namespaces: neither.complement(), excluded, ..*self }
    }

    /// cos-aw-intersect. The result processes what it matches as `self` does.
    pub(in crate::xsd::schema) fn intersection(&self, other: &Wildcard) -> Wildcard {
        let excluded = ExcludedNames {
            names: sorted(self.excluded.names.iter().chain(&other.excluded.names).copied()),
            defined: self.excluded.defined || other.excluded.defined,
            siblings: self.excluded.siblings || other.excluded.siblings,
        };
        Wildcard { namespaces: self.namespaces.intersection(&other.namespaces), excluded, ..*self }
    }
}

impl Namespaces {
    pub const ANY: Self = Namespaces::Not(Vec::new());

    pub fn contains(&self, namespace: NamespaceId) -> bool {
        self.listed().binary_search(&namespace).is_ok() == matches!(self, Namespaces::Only(_))
    }

    /// The namespaces that it names, whether to allow or to exclude them.
    pub fn listed(&self) -> &[NamespaceId] {
        let (Namespaces::Not(listed) | Namespaces::Only(listed)) = self;
        listed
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

    /// Whether XSD 1.0 can express the set. It can exclude only what `##other` does.
    pub(in crate::xsd::schema) fn exists_in_1_0(&self) -> bool {
        matches!(self, Namespaces::Only(_))
            || matches!(self.listed(), [] | [NamespaceId::NONE] | [NamespaceId::NONE, _])
    }

    fn is_subset_of(&self, other: &Self) -> bool {
        !self.overlaps(&other.complement())
    }

    fn complement(&self) -> Self {
        match self.clone() {
            Namespaces::Not(listed) => Namespaces::Only(listed),
            Namespaces::Only(listed) => Namespaces::Not(listed),
        }
    }

    fn intersection(&self, other: &Self) -> Self {
        match (self, other) {
            (Namespaces::Only(listed), rest) | (rest, Namespaces::Only(listed)) => Namespaces::Only(
                listed.iter().copied().filter(|&namespace| rest.contains(namespace)).collect(),
            ),
            _ => Namespaces::Not(sorted(self.listed().iter().chain(other.listed()).copied())),
        }
    }
}

/// The items in order, each once.
pub(in crate::xsd::schema) fn sorted<T: Ord>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut sorted: Vec<_> = items.into_iter().collect();
    sorted.sort_unstable();
    sorted.dedup();
    sorted
}
