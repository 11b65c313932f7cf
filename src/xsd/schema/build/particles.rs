//! Particles and model groups.

use super::{Builder, collect_all};
use crate::limits::exceeded;
use crate::xsd::schema::definitions::Space;
use crate::xsd::schema::documents::{Item, lexical};
use crate::xsd::schema::problems::{Built, Reported};
use crate::xsd::schema::{Compositor, ElementId, Group, GroupId, Particle, Term};

/// How large a model group is with its inner groups written out.
#[derive(Clone, Copy, Default)]
pub(super) struct Extent {
    depth: usize,
    particles: usize,
}

impl<'d> Builder<'_, 'd> {
    /// `None` for a particle that cannot occur at all.
    pub(super) fn particle(&mut self, item: Item<'d>) -> Built<Option<Particle>> {
        let occurs = self.occurs(item);
        let term = match item.kind() {
            "element" => Term::Element(self.element_term(item)?),
            "any" => Term::Wildcard(self.wildcard(item)),
            "group" => Term::Group(GroupId::new(self.resolve_attribute(item, Space::Group, "ref")?)),
            _ => Term::Group(self.nested(item, |builder| builder.model_group(item))?),
        };
        let (min, max) = occurs?;
        let particle = Particle { min, max, term, place: item.place() };
        if self.is_all(&particle) && (max > 1 || (max == 0 && item.kind() == "all" && !self.schema.is_1_1()))
        {
            return Err(self.misused_all(item, "xs:all must have a maxOccurs of 1"));
        }
        Ok((max > 0).then_some(particle))
    }

    fn occurs(&mut self, item: Item) -> Built<(u64, u64)> {
        let min = item.token("minOccurs").map_or(Some(1), lexical::count).ok_or(Reported)?;
        let max = item.token("maxOccurs").map_or(Some(1), lexical::count_or_unbounded).ok_or(Reported)?;
        if min > max {
            let text =
                format!("minOccurs ({min}) is more than maxOccurs ({max}); each is 1 unless it is given");
            return Err(self.problems.error(item.place(), "schema.model-group", "p-props-correct.2.1", text));
        }
        Ok((min, max))
    }

    fn element_term(&mut self, item: Item<'d>) -> Built<ElementId> {
        if let Some(qname) = item.token("ref") {
            return self.resolve(item, Space::Element, qname).map(ElementId::new);
        }
        let name = self.local_name(item, item.host.qualifies_elements)?;
        Ok(self.declare_element(item, name, false))
    }

    /// The group that an `xs:sequence`, `xs:choice` or `xs:all` spells out.
    pub(super) fn model_group(&mut self, item: Item<'d>) -> Built<GroupId> {
        let compositor = match item.kind() {
            "sequence" => Compositor::Sequence,
            "choice" => Compositor::Choice,
            _ => Compositor::All,
        };
        let mut particles =
            collect_all(item.children().filter_map(|child| self.member(child, compositor).transpose()))?;
        if compositor == Compositor::All {
            particles = self.flattened(item, &particles)?;
        }
        self.add_group(item, compositor, particles)
    }

    fn member(&mut self, item: Item<'d>, of: Compositor) -> Built<Option<Particle>> {
        let Some(particle) = self.particle(item)? else { return Ok(None) };
        let fault = match (of, particle.term) {
            (Compositor::All, Term::Group(_)) if self.is_all(&particle) && particle.min == 1 => {
                return Ok(Some(particle));
            }
            (Compositor::All, Term::Group(_)) => {
                "a group in xs:all must be an xs:all too, and occur exactly once"
            }
            (Compositor::All, _) if particle.max > 1 && !self.schema.is_1_1() => {
                return Err(self.problems.needs_1_1(item.place(), "a maxOccurs above 1 in xs:all"));
            }
            _ if self.is_all(&particle) => {
                "this group is an xs:all, which cannot stand in xs:sequence or xs:choice"
            }
            _ => return Ok(Some(particle)),
        };
        Err(self.misused_all(item, fault))
    }

    /// The particles of an all group, with each all group among them replaced by its own.
    pub(super) fn flattened(&mut self, item: Item, particles: &[Particle]) -> Built<Vec<Particle>> {
        let mut flat = Vec::with_capacity(particles.len());
        for particle in particles {
            match particle.term {
                Term::Group(inner) => flat.extend(&self.schema[inner].particles),
                _ => flat.push(*particle),
            }
            self.check_size(item, flat.len())?;
        }
        Ok(flat)
    }

    fn check_size(&mut self, item: Item, particles: usize) -> Built<()> {
        let limit = self.limits.max_model_size;
        if particles > limit {
            let what = "the number of particles in a content model";
            let message = exceeded("limit.model-size", what, limit, "max-model-size");
            return Err(self.problems.past_limit(item.place(), message));
        }
        Ok(())
    }

    pub(super) fn is_all(&self, particle: &Particle) -> bool {
        matches!(particle.term, Term::Group(group) if self.schema[group].compositor == Compositor::All)
    }

    pub(super) fn misused_all(&mut self, item: Item, text: &str) -> Reported {
        self.problems.error(item.place(), "schema.model-group", "cos-all-limited", text)
    }

    pub(super) fn add_group(
        &mut self,
        item: Item,
        compositor: Compositor,
        particles: Vec<Particle>,
    ) -> Built<GroupId> {
        let mut extent = Extent { depth: 1, particles: particles.len() };
        for particle in &particles {
            if let Term::Group(inner) = particle.term {
                let inner = self.extents[inner.index()];
                extent.depth = extent.depth.max(inner.depth + 1);
                extent.particles = extent.particles.saturating_add(inner.particles);
            }
        }
        self.check_depth(item, extent.depth)?;
        self.check_size(item, extent.particles)?;
        let is_emptiable = |particle| self.schema.is_emptiable(particle);
        let emptiable = match compositor {
            Compositor::Choice => particles.iter().any(is_emptiable),
            Compositor::Sequence | Compositor::All => particles.iter().all(is_emptiable),
        };
        self.schema.groups.push(Group { compositor, particles, emptiable });
        self.extents.push(extent);
        Ok(GroupId::new(self.extents.len() - 1))
    }
}
