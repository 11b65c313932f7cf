//! Identity constraints by the name of the element that their paths end at, so that an element
//! costs nothing for the constraints that cannot concern it.

use foldhash::{HashMap, HashSet};

use crate::xsd::schema::{ConstraintId, ConstraintKind, ElementId, NameId, NameTest, Path, Schema};

/// One alternative of one constraint's selector.
#[derive(Clone, Copy)]
pub struct Selector {
    pub constraint: ConstraintId,
    /// The element that declares the constraint.
    pub owner: ElementId,
    pub path: usize,
}

#[derive(Default)]
pub struct Selectors {
    by_name: HashMap<NameId, Vec<Selector>>,
    /// Those that end at `*`, at `prefix:*` or at `.`.
    unnamed: Vec<Selector>,
    /// The names at which a field's path ends, or has its attribute.
    field_names: HashSet<NameId>,
    /// Whether a path can end at an element of any name below where it starts.
    has_wildcard: bool,
    /// For each key, the elements that declare a keyref to it.
    referrers: HashMap<ConstraintId, Vec<ElementId>>,
}

impl Selectors {
    pub(super) fn new(schema: &Schema) -> Self {
        let mut all = Selectors::default();
        for (owner, element) in schema.elements.iter().enumerate() {
            element
                .constraints
                .iter()
                .for_each(|&constraint| all.add(schema, ElementId::new(owner), constraint));
        }
        all
    }

    fn add(&mut self, schema: &Schema, owner: ElementId, constraint: ConstraintId) {
        for (index, path) in schema[constraint].selector.paths.iter().enumerate() {
            let selector = Selector { constraint, owner, path: index };
            match self.last_name(path) {
                Some(name) => self.by_name.entry(name).or_default().push(selector),
                None => self.unnamed.push(selector),
            }
        }
        for path in schema[constraint].fields.iter().flat_map(|field| &field.paths) {
            let name = self.last_name(path);
            self.field_names.extend(name);
        }
        if let ConstraintKind::KeyRef(key) = schema[constraint].kind {
            self.referrers.entry(key).or_default().push(owner);
        }
    }

    fn last_name(&mut self, path: &Path) -> Option<NameId> {
        match path.steps.last() {
            Some(&NameTest::Name(name)) => return Some(name),
            Some(_) => self.has_wildcard = true,
            None => self.has_wildcard |= path.descendant,
        }
        None
    }

    /// Whether a path may end at an element of this name, other than where it starts.
    pub fn concern(&self, name: Option<NameId>) -> bool {
        self.has_wildcard
            || name.is_some_and(|name| self.by_name.contains_key(&name) || self.field_names.contains(&name))
    }

    /// The selectors that may select an element of this name.
    pub fn ending_at(&self, name: Option<NameId>) -> impl Iterator<Item = Selector> {
        name.and_then(|name| self.by_name.get(&name)).into_iter().flatten().chain(&self.unnamed).copied()
    }

    pub fn referrers(&self, key: ConstraintId) -> &[ElementId] {
        self.referrers.get(&key).map_or(&[], Vec::as_slice)
    }
}
