//! Unique Particle Attribution (cos-nonambig): no element may match two particles.
//!
//! In XSD 1.1 a declaration and a wildcard do not compete, since the declaration wins.
//!
//! Counters are never unrolled. Each particle is summed up by the leaves that can start it and the leaves that can
//! continue it once it could have ended, as in Kilpeläinen and Tuhkanen's test for expressions with counters.

use foldhash::HashMap;
use smallvec::SmallVec;

use super::Checker;
use crate::message::Message;
use crate::xsd::schema::{Compositor, Group, NameId, Particle, Place, Schema, Term, WildcardId};

/// An element or wildcard particle. A group that is used twice has different leaves each time.
#[derive(Clone, Copy)]
struct Leaf {
    number: usize,
    place: Place,
}

#[derive(Default)]
struct Leaves {
    /// Two leaves of a name are enough to find one that differs from any given leaf.
    elements: HashMap<NameId, SmallVec<[Leaf; 2]>>,
    wildcards: HashMap<usize, (WildcardId, Leaf)>,
}

/// Two leaves that match one element, with its name unless both are wildcards.
type Conflict = (Leaf, Leaf, Option<NameId>);

impl Leaves {
    fn add_element(&mut self, name: NameId, leaf: Leaf) {
        let leaves = self.elements.entry(name).or_default();
        if leaves.len() < 2 && leaves.iter().all(|other| other.number != leaf.number) {
            leaves.push(leaf);
        }
    }

    fn add(&mut self, other: &Leaves) {
        for (name, leaf) in other.element_leaves() {
            self.add_element(name, leaf);
        }
        self.wildcards.extend(&other.wildcards);
    }

    fn element_leaves(&self) -> impl Iterator<Item = (NameId, Leaf)> {
        self.elements.iter().flat_map(|(&name, leaves)| leaves.iter().map(move |&leaf| (name, leaf)))
    }

    /// The first conflict with `next` in the order of the schema. Takes time by the size of `next`, wildcards aside.
    fn conflict(&self, next: &Leaves, schema: &Schema) -> Option<Conflict> {
        let same_names = next.element_leaves().flat_map(|(name, leaf)| {
            self.elements.get(&name).into_iter().flatten().map(move |&other| (other, leaf, Some(name)))
        });
        let wildcards_on_names = [(self, next), (next, self)]
            .into_iter()
            .filter(|_| !schema.is_1_1())
            .flat_map(|(wild, named)| {
                wild.wildcards.values().flat_map(move |&(wildcard, leaf)| {
                    let matches = move |&(name, _): &_| {
                        schema[wildcard].namespaces.contains(schema.names.namespace(name))
                    };
                    named.element_leaves().filter(matches).map(move |(name, other)| (leaf, other, Some(name)))
                })
            });
        let wildcard_pairs = next.wildcards.values().flat_map(|&(wildcard, leaf)| {
            let overlaps =
                move |other: WildcardId| schema[other].namespaces.overlaps(&schema[wildcard].namespaces);
            self.wildcards
                .values()
                .filter(move |(other, _)| overlaps(*other))
                .map(move |&(_, other)| (other, leaf, None))
        });
        same_names
            .chain(wildcards_on_names)
            .chain(wildcard_pairs)
            .filter(|(a, b, _)| a.number != b.number)
            .map(|(a, b, name)| if a.number < b.number { (a, b, name) } else { (b, a, name) })
            .min_by_key(|&(a, b, name)| (b.number, a.number, name))
    }
}

struct Summary {
    first: Leaves,
    /// The leaves that can come next inside the particle, at a point where it could also end.
    continuing: Leaves,
    /// The largest ratio between two numbers of repetitions of the particle that can match the same elements.
    stretch: f64,
}

impl Default for Summary {
    fn default() -> Self {
        Summary { first: Leaves::default(), continuing: Leaves::default(), stretch: 1.0 }
    }
}

struct Walk<'c, 'a> {
    checker: &'c mut Checker<'a>,
    leaves: usize,
}

impl Checker<'_> {
    pub(super) fn check_attribution(&mut self, model: &Particle) {
        let mut walk = Walk { checker: self, leaves: 0 };
        walk.particle(model, 1.0);
    }
}

impl Walk<'_, '_> {
    /// `repeats` is how often the particles around can repeat this one with nothing in between.
    fn particle(&mut self, particle: &Particle, repeats: f64) -> Summary {
        let schema = self.checker.schema;
        let repeats = repeats * particle.max as f64;
        let mut summary = match particle.term {
            Term::Group(group) => self.group(&schema[group], repeats),
            _ => self.leaf(particle),
        };
        if particle.max > 1 {
            self.forbid(&summary.continuing, &summary.first);
            // Even with an exact count, it can be open whether one more repetition is due: (a{2,3}){3} after six.
            let is_open = particle.min < particle.max
                || schema.is_emptiable(particle)
                || (summary.stretch > 1.0 && summary.stretch >= 1.0 + 1.0 / (repeats - 1.0));
            if is_open {
                summary.continuing.add(&summary.first);
            }
        }
        summary.stretch *= particle.max as f64 / particle.min as f64;
        summary
    }

    fn leaf(&mut self, particle: &Particle) -> Summary {
        self.leaves += 1;
        let leaf = Leaf { number: self.leaves, place: particle.place };
        let mut summary = Summary::default();
        match particle.term {
            Term::Element(element) => {
                for &substitute in self.checker.with_substitutes(element).iter() {
                    let declaration = &self.checker.schema[substitute];
                    if substitute == element || !declaration.is_abstract || self.checker.schema.is_1_1() {
                        summary.first.add_element(declaration.name, leaf);
                    }
                }
            }
            Term::Wildcard(wildcard) => _ = summary.first.wildcards.insert(leaf.number, (wildcard, leaf)),
            Term::Group(_) => {}
        }
        summary
    }

    fn group(&mut self, group: &Group, repeats: f64) -> Summary {
        if group.compositor == Compositor::Sequence {
            return self.sequence(&group.particles, repeats);
        }
        // Nothing follows or repeats an xs:all, so only its own elements compete, as those of a choice do.
        let mut whole = Summary::default();
        for particle in &group.particles {
            let part = self.particle(particle, repeats);
            self.forbid(&whole.first, &part.first);
            whole.first.add(&part.first);
            whole.continuing.add(&part.continuing);
            whole.stretch = whole.stretch.max(part.stretch);
        }
        whole
    }

    fn sequence(&mut self, particles: &[Particle], repeats: f64) -> Summary {
        let schema = self.checker.schema;
        let required = particles.iter().filter(|particle| !schema.is_emptiable(particle)).count();
        let mut whole = Summary::default();
        let mut at_start = true;
        for particle in particles {
            let is_emptiable = schema.is_emptiable(particle);
            let can_be_alone = required == usize::from(!is_emptiable);
            let part = self.particle(particle, if can_be_alone { repeats } else { 1.0 });
            self.forbid(&whole.continuing, &part.first);
            if at_start {
                self.forbid(&whole.first, &part.first);
                whole.first.add(&part.first);
            }
            if can_be_alone {
                whole.stretch = whole.stretch.max(part.stretch);
            }
            if is_emptiable {
                whole.continuing.add(&part.first);
                whole.continuing.add(&part.continuing);
            } else {
                (whole.continuing, at_start) = (part.continuing, false);
            }
        }
        whole
    }

    /// Reports it if an element can match one of `these` and another of `next`.
    fn forbid(&mut self, these: &Leaves, next: &Leaves) {
        let schema = self.checker.schema;
        let Some((earlier, later, name)) = these.conflict(next, schema) else { return };
        let element =
            name.map_or("an element".into(), |name| format!("the element '{}'", schema.names.display(name)));
        let other = schema.locate(earlier.place);
        let rival = match &other {
            _ if earlier.place == later.place => "another use of the same group".into(),
            Some(other) => format!("the one at {other}"),
            None => "the wildcard of xs:anyType".into(),
        };
        let text =
            format!("the content model is ambiguous: {element} can match both this particle and {rival}");
        let message =
            Message { schema: other, ..Message::error("schema.ambiguous", text).rule("cos-nonambig") };
        self.checker.problems.add(later.place, message);
    }
}
