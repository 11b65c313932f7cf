//! Full constraint checking: the rules for schemas on which no verdict depends.

mod attribution;
mod consistency;
mod inclusion;
mod parts;
mod restriction;

use std::rc::Rc;

use foldhash::HashMap;

use super::build::Outline;
use super::problems::Problems;
use super::{Content, Derivations, ElementId, Schema, TypeId};
use crate::limits::Limits;

pub fn check(schema: &Schema, outline: &Outline, limits: &Limits, problems: &mut Problems) {
    let mut checker = Checker {
        schema,
        outline,
        limits,
        repeats_as_group: false,
        problems,
        substitutes: HashMap::default(),
    };
    for (index, ty) in schema.types.iter().enumerate().filter(|(_, ty)| ty.is_complex) {
        if let Content::Elements { particle, .. } = &ty.content {
            checker.check_consistency(ty, particle);
            checker.check_attribution(particle);
        }
        if ty.method == Derivations::RESTRICTION && ty.base != TypeId::ANY_TYPE {
            checker.check_restricted_type(TypeId::new(index));
        }
    }
    for (name, new, old) in &outline.redefined_groups {
        checker.check_redefined_group(*name, new, old);
    }
}

struct Checker<'a> {
    schema: &'a Schema,
    outline: &'a Outline,
    limits: &'a Limits,
    /// Whether, in a restriction, the repetitions of an element may count as those of a group in the base.
    repeats_as_group: bool,
    problems: &'a mut Problems,
    substitutes: HashMap<ElementId, Rc<[ElementId]>>,
}

impl Checker<'_> {
    /// The element, and then those that can appear in its place.
    fn with_substitutes(&mut self, element: ElementId) -> Rc<[ElementId]> {
        let schema = self.schema;
        let find = || {
            let substitutes = schema.substitutes(element).into_iter();
            [element].into_iter().chain(substitutes).collect()
        };
        self.substitutes.entry(element).or_insert_with(find).clone()
    }
}
