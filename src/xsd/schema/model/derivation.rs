//! When one type or element may stand for another.

use foldhash::HashSet;

use super::{Derivations, ElementId, Schema, TypeId};

impl Schema {
    /// Whether `derived` is `base`, or derives from it by no method in `blocked`
    /// (cos-ct-derived-ok, cos-st-derived-ok).
    pub fn derives_from(&self, derived: TypeId, base: TypeId, blocked: Derivations) -> bool {
        self.derivation(derived, base).is_some_and(|(methods, _)| !methods.intersects(blocked))
    }

    /// The type, its base, that one's base and so on, without `xs:anyType`.
    pub fn with_bases(&self, ty: TypeId) -> impl Iterator<Item = TypeId> {
        std::iter::successors(Some(ty), |&ty| Some(self[ty].base)).take_while(|&ty| ty != TypeId::ANY_TYPE)
    }

    /// The other elements that may appear in the place of `head`, abstract ones included.
    pub fn substitutes(&self, head: ElementId) -> Vec<ElementId> {
        let members_of = |element| self.members.get(&element).map_or(&[][..], Vec::as_slice);
        let mut found = members_of(head).to_vec();
        // An element with several heads can be reached by several ways.
        let mut seen: HashSet<_> =
            if self.is_1_1() { found.iter().copied().collect() } else { HashSet::default() };
        let mut next = 0;
        while let Some(&member) = found.get(next) {
            found.extend(members_of(member).iter().filter(|&&inner| !self.is_1_1() || seen.insert(inner)));
            next += 1;
        }
        found.retain(|&member| !self.blocks(head, member));
        found
    }

    fn blocks(&self, head: ElementId, member: ElementId) -> bool {
        let head = &self[head];
        head.block.contains(Derivations::SUBSTITUTION)
            || self
                .derivation(self[member].ty, head.ty)
                .is_none_or(|(methods, prohibited)| methods.intersects(head.block | prohibited))
    }

    /// The methods on the way from `base` down to `derived`, and those that the types above `derived` prohibit.
    fn derivation(&self, derived: TypeId, base: TypeId) -> Option<(Derivations, Derivations)> {
        if let Some(way) = self.descent(derived, base) {
            return Some(way);
        }
        // A member of a union counts as a restriction of it.
        let mut members = self[base].members.clone();
        let mut seen = HashSet::default();
        while let Some(member) = members.pop() {
            if let Some((methods, prohibited)) = self.descent(derived, member) {
                return Some((methods | Derivations::RESTRICTION, prohibited));
            }
            if seen.insert(member) {
                members.extend_from_slice(&self[member].members);
            }
        }
        None
    }

    fn descent(&self, mut derived: TypeId, base: TypeId) -> Option<(Derivations, Derivations)> {
        let (mut methods, mut prohibited) = (Derivations::NONE, Derivations::NONE);
        while derived != base {
            if derived == TypeId::ANY_TYPE {
                return None;
            }
            methods = methods | self[derived].method;
            derived = self[derived].base;
            prohibited = prohibited | self[derived].block;
        }
        Some((methods, prohibited))
    }
}
