//! Particles in the form in which restriction compares them (cos-particle-restrict.2).

use super::Checker;
use crate::xsd::schema::{Compositor, ElementId, Particle, Place, Term, WildcardId};

/// A particle without pointless groups, and with a choice in the place of each head of a substitution group.
pub(super) struct Part {
    pub range: Range,
    pub kind: Kind,
    pub place: Place,
    /// The head for whose substitution group this element stands.
    pub head: Option<ElementId>,
}

pub(super) enum Kind {
    Element(ElementId),
    Wildcard(WildcardId),
    Group(Compositor, Vec<Part>),
}

/// How often something occurs. Arithmetic saturates at [`Particle::UNBOUNDED`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Range {
    pub min: u64,
    pub max: u64,
}

impl Range {
    pub const ONCE: Range = Range::exactly(1);
    pub const ANY: Range = Range { min: 0, max: Particle::UNBOUNDED };

    pub const fn exactly(count: u64) -> Range {
        Range { min: count, max: count }
    }

    /// range-ok
    pub fn is_within(self, base: Range) -> bool {
        self.min >= base.min && self.max <= base.max
    }

    pub fn times(self, other: Range) -> Range {
        Range { min: self.min.saturating_mul(other.min), max: self.max.saturating_mul(other.max) }
    }
}

impl std::fmt::Display for Range {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match *self {
            Range::ONCE => f.write_str("once"),
            Range { min, max: Particle::UNBOUNDED } => write!(f, "{min} or more times"),
            Range { min, max } if min == max => write!(f, "{min} times"),
            Range { min, max } => write!(f, "{min} to {max} times"),
        }
    }
}

impl Part {
    /// How many elements the part matches (cos-seq-range, cos-choice-range).
    pub fn total_range(&self) -> Range {
        let Kind::Group(compositor, parts) = &self.kind else { return self.range };
        let inner = parts.iter().map(Part::total_range).reduce(|a, b| match compositor {
            Compositor::Choice => Range { min: a.min.min(b.min), max: a.max.max(b.max) },
            _ => Range { min: a.min.saturating_add(b.min), max: a.max.saturating_add(b.max) },
        });
        self.range.times(inner.unwrap_or(Range::exactly(0)))
    }

    /// The head and the members, if the part is the choice that stands for a substitution group.
    pub fn substitution_group(&self) -> Option<(ElementId, &[Part])> {
        let Kind::Group(Compositor::Choice, parts) = &self.kind else { return None };
        let head = parts.first()?.head?;
        parts.iter().all(|member| member.head == Some(head)).then_some((head, parts))
    }

    pub fn is_emptiable(&self) -> bool {
        self.range.min == 0 || self.total_range().min == 0
    }
}

impl Checker<'_> {
    /// `None` if nothing is left of the particle.
    pub(super) fn part(&mut self, particle: &Particle) -> Option<Part> {
        let (range, place) = (Range { min: particle.min, max: particle.max }, particle.place);
        let kind = match particle.term {
            Term::Wildcard(wildcard) => Kind::Wildcard(wildcard),
            Term::Element(element) => self.element_or_choice(element, place),
            Term::Group(group) => {
                let group = &self.schema[group];
                let mut parts = Vec::with_capacity(group.particles.len());
                for part in group.particles.iter().filter_map(|particle| self.part(particle)) {
                    match part.kind {
                        Kind::Group(inner, more)
                            if inner == group.compositor && part.range == Range::ONCE =>
                        {
                            parts.extend(more);
                        }
                        _ => parts.push(part),
                    }
                }
                let is_void = parts.is_empty() && self.schema.is_emptiable(particle);
                if is_void || (parts.len() == 1 && range == Range::ONCE) {
                    return parts.pop();
                }
                Kind::Group(group.compositor, parts)
            }
        };
        Some(Part { range, kind, place, head: None })
    }

    fn element_or_choice(&mut self, head: ElementId, place: Place) -> Kind {
        let elements = self.with_substitutes(head);
        if elements.len() == 1 {
            return Kind::Element(head);
        }
        let member =
            |&element| Part { range: Range::ONCE, kind: Kind::Element(element), place, head: Some(head) };
        Kind::Group(Compositor::Choice, elements.iter().map(member).collect())
    }
}
