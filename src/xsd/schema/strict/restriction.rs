//! Particle Valid (Restriction), cos-particle-restrict: a restriction allows nothing that its base does not.
//!
//! XSD 1.0 decides this by comparing the two particles part by part, which refuses some true restrictions. For
//! XSD 1.1 that comparison is only the quick way, and `inclusion` has the rule.

use super::Checker;
use super::inclusion::Inclusion;
use super::parts::{Kind, Part, Range};
use crate::message::{Condition, Message};
use crate::xsd::schema::content::Model;
use crate::xsd::schema::{
    Compositor, Content, Derivations, ElementId, NameId, Particle, Place, TypeId, keeps_fixed,
};

/// Why one part does not restrict another. Most are dropped, since the next part of the base is then tried.
#[derive(Clone, Copy)]
struct Mismatch<'p> {
    part: &'p Part,
    base: &'p Part,
    rule: &'static str,
    reason: Reason,
}

#[derive(Clone, Copy)]
enum Reason {
    /// The two have nothing to do with each other.
    Unrelated,
    /// The base's part is required, and the restriction has nothing for it.
    LeftOut,
    Occurs(Range, Range),
    Other(&'static str),
}

type Finding = (Place, Message);

fn error(rule: &'static str, fault: impl Into<String>) -> Message {
    Message::error("schema.restriction", fault).rule(rule)
}

type Compared<'p> = Result<(), Mismatch<'p>>;

/// A part and the part of the base that it is held against.
#[derive(Clone, Copy)]
struct Pair<'p> {
    part: &'p Part,
    base: &'p Part,
}

impl<'p> Pair<'p> {
    fn fail(self, rule: &'static str, reason: Reason) -> Compared<'p> {
        Err(Mismatch { part: self.part, base: self.base, rule, reason })
    }

    fn check_range(self, rule: &'static str, own: Range, allowed: Range) -> Compared<'p> {
        if own.is_within(allowed) { Ok(()) } else { self.fail(rule, Reason::Occurs(own, allowed)) }
    }
}

impl Checker<'_> {
    /// derivation-ok-restriction.5
    pub(super) fn check_restricted_type(&mut self, ty: TypeId) {
        let schema = self.schema;
        let particle = |ty: TypeId| match &schema[ty].content {
            Content::Elements { particle, .. } => Some(particle),
            _ => None,
        };
        let base = schema[ty].base;
        if schema[ty].datatype().is_none() {
            let subject = || format!("the content is no restriction of {}", schema.describe_type(base));
            let models = || [ty, base].map(|ty| Model::of_type(schema, ty));
            self.check_restriction([particle(ty), particle(base)], models, schema[ty].place, subject);
        }
    }

    /// src-redefine.6.2.2
    pub(super) fn check_redefined_group(&mut self, name: NameId, new: &Particle, old: &Particle) {
        let (schema, names) = (self.schema, &self.schema.names);
        let subject = || {
            format!("the redefined group '{}' must refer to its original or restrict it", names.display(name))
        };
        let models = || [*new, *old].map(|particle| Model::of_particle(schema, particle));
        self.check_restriction([Some(new), Some(old)], models, new.place, subject);
    }

    /// The particles and the models are those of the restriction, and then those of its base.
    fn check_restriction(
        &mut self,
        particles: [Option<&Particle>; 2],
        models: impl FnOnce() -> [Model; 2],
        place: Place,
        subject: impl Fn() -> String,
    ) {
        let parts = particles.map(|particle| particle.and_then(|particle| self.part(particle)));
        self.repeats_as_group = true;
        let refusal = self.compare_parts(&parts, place);
        let found = if self.schema.is_1_1() {
            self.judge_by_inclusion(models(), refusal, place)
        } else {
            self.repeats_as_group = false;
            refusal.or_else(|| {
                let (place, message) = self.compare_parts(&parts, place)?;
                let text = format!(
                    "{}. That is how Xerces reads XSD 1.0, though the base allows this content; put the element \
                     in an xs:choice or xs:sequence like the base's, and repeat that",
                    message.text
                );
                Some((place, Message { text, condition: Condition::Warning, ..message }))
            })
        };
        if let Some((place, message)) = found {
            self.problems.add(place, Message { text: format!("{}: {}", subject(), message.text), ..message });
        }
    }

    /// `refusal` is what comparing the parts has found.
    fn judge_by_inclusion(
        &self,
        [own, base]: [Model; 2],
        refusal: Option<Finding>,
        place: Place,
    ) -> Option<Finding> {
        // The parts know nothing of open content, nor that a declaration wins over a wildcard.
        if refusal.is_none() && own.wildcards().chain(base.wildcards()).next().is_none() {
            return None;
        }
        match self.inclusion(&own, &base) {
            Inclusion::Holds => None,
            Inclusion::Fails(fault, blamed) => Some((blamed.unwrap_or(place), error("cos-content-act-restrict", fault))),
            Inclusion::Undecided => refusal.map(|(place, message)| {
                let text = format!(
                    "{}. The two have too many states to be compared in full, so they must agree part by part; \
                     --max-model-size raises that limit",
                    message.text
                );
                (place, Message { text, ..message })
            }),
        }
    }

    fn compare_parts(&self, parts: &[Option<Part>; 2], place: Place) -> Option<Finding> {
        match parts {
            [None, Some(base)] if !base.is_emptiable() => Some((
                place,
                error("derivation-ok-restriction.5.3.2", "it has no elements, and the base requires some"),
            )),
            [None, _] => None,
            [Some(_), None] => {
                Some((place, error("derivation-ok-restriction.5.4.2", "the base allows no elements")))
            }
            [Some(part), Some(base)] => {
                let mismatch = self.compare(Pair { part, base }).err()?;
                let message = error(mismatch.rule, self.explain(mismatch));
                Some((
                    mismatch.part.place,
                    Message { schema: self.schema.locate(mismatch.base.place), ..message },
                ))
            }
        }
    }

    fn compare<'p>(&self, pair: Pair<'p>) -> Compared<'p> {
        use Compositor::{All, Choice, Sequence};
        let Pair { part, base } = pair;
        match (&part.kind, &base.kind) {
            (Kind::Element(own), Kind::Element(other)) => self.name_and_type(pair, *own, *other),
            (_, Kind::Wildcard(_)) => self.within_wildcard(pair, base.range),
            (Kind::Element(_), Kind::Group(compositor, others)) => {
                self.as_if_group(pair, *compositor, others)
            }
            (Kind::Group(own, parts), Kind::Group(other, others)) => match (own, other) {
                (All, All) if self.schema.is_1_1() => self.recurse_unordered(pair, parts, others),
                _ if own == other => self.same_compositor(pair, *own, part.range, parts, others),
                (Sequence, All) => self.recurse_unordered(pair, parts, others),
                (Sequence, Choice) => self.map_and_sum(pair, parts, others),
                _ => pair.fail("cos-particle-restrict.2", Reason::Unrelated),
            },
            _ => pair.fail("cos-particle-restrict.2", Reason::Unrelated),
        }
    }

    /// rcase-RecurseAsIfGroup. The rule leaves open whether the repetitions of an element may be those of the group
    /// that it is put in, so that `a*` restricts `(a | b)*`. Xerces says no, so that reading earns a warning.
    fn as_if_group<'p>(&self, pair: Pair<'p>, compositor: Compositor, others: &'p [Part]) -> Compared<'p> {
        let part = pair.part;
        let compared =
            self.same_compositor(pair, compositor, Range::ONCE, std::slice::from_ref(part), others);
        let (Err(_), &Kind::Element(element), 2.., true) =
            (compared, &part.kind, part.range.max, self.repeats_as_group)
        else {
            return compared;
        };
        let once = [Part { range: Range::ONCE, kind: Kind::Element(element), ..*part }];
        let repeated = self.same_compositor(pair, compositor, part.range, &once, others);
        if repeated.is_ok() { Ok(()) } else { compared }
    }

    /// rcase-NameAndTypeOK
    fn name_and_type<'p>(&self, pair: Pair<'p>, own_id: ElementId, base_id: ElementId) -> Compared<'p> {
        const RULE: &str = "rcase-NameAndTypeOK";
        let (own, base) = (&self.schema[own_id], &self.schema[base_id]);
        if own.name != base.name {
            return pair.fail(RULE, Reason::Unrelated);
        }
        pair.check_range(RULE, pair.part.range, pair.base.range)?;
        self.declaration_fault(own_id, base_id).map_or(Ok(()), |fault| pair.fail(RULE, Reason::Other(fault)))
    }

    /// Why one declaration does not restrict another of the same name.
    pub(super) fn declaration_fault(&self, own_id: ElementId, base_id: ElementId) -> Option<&'static str> {
        let (schema, own, base) = (self.schema, &self.schema[own_id], &self.schema[base_id]);
        Some(if own_id == base_id || [own_id, base_id].iter().any(|id| self.outline.broken.contains(id)) {
            return None;
        } else if own.nillable && !base.nillable {
            "is nillable, and in the base it is not"
        } else if !keeps_fixed(&own.value, &base.value) {
            "must have the fixed value that it has in the base"
        } else if !schema.is_1_1() && !own.constraints.is_empty() {
            "has identity constraints that it lacks in the base"
        } else if schema.is_1_1() && !base.constraints.iter().all(|id| own.constraints.contains(id)) {
            "must refer to the identity constraints that it has in the base"
        } else if !own.block.contains(base.block) {
            "must block all that it blocks in the base"
        } else if !schema.derives_from(own.ty, base.ty, Derivations::EXTENSION) {
            "must have the type that it has in the base, or a restriction of that type"
        } else if !own.has_alternatives_of(base) {
            "must have the type alternatives that it has in the base"
        } else {
            return None;
        })
    }

    /// rcase-NSCompat, rcase-NSSubset and rcase-NSRecurseCheckCardinality
    fn within_wildcard<'p>(&self, pair: Pair<'p>, allowed: Range) -> Compared<'p> {
        let schema = self.schema;
        let Kind::Wildcard(wildcard) = pair.base.kind else { return Ok(()) };
        let rule = match &pair.part.kind {
            Kind::Element(element) => {
                let name = schema[*element].name;
                if !schema[wildcard].namespaces.contains(schema.names.namespace(name))
                    || schema[wildcard].excludes(name, schema.global_element(name).is_some())
                {
                    return pair.fail("rcase-NSCompat", Reason::Unrelated);
                }
                "rcase-NSCompat"
            }
            Kind::Wildcard(own) => {
                if let Some(fault) = schema[*own].fails_to_restrict(&schema[wildcard], &schema.names) {
                    return pair.fail("rcase-NSSubset", Reason::Other(fault));
                }
                "rcase-NSSubset"
            }
            Kind::Group(_, parts) => {
                parts.iter().try_for_each(|part| self.within_wildcard(Pair { part, ..pair }, Range::ANY))?;
                "rcase-NSRecurseCheckCardinality"
            }
        };
        if allowed == Range::ANY { Ok(()) } else { pair.check_range(rule, pair.part.total_range(), allowed) }
    }

    fn same_compositor<'p>(
        &self,
        pair: Pair<'p>,
        compositor: Compositor,
        range: Range,
        parts: &'p [Part],
        others: &'p [Part],
    ) -> Compared<'p> {
        if compositor == Compositor::Choice {
            self.recurse_lax(pair, parts, others)?;
            pair.check_range("rcase-RecurseLax", range, pair.base.range)
        } else {
            self.recurse(pair, parts, others)?;
            pair.check_range("rcase-Recurse", range, pair.base.range)
        }
    }

    /// rcase-Recurse: the parts restrict those of the base in order, and all that they pass over is optional.
    fn recurse<'p>(&self, pair: Pair<'p>, parts: &'p [Part], mut others: &'p [Part]) -> Compared<'p> {
        const RULE: &str = "rcase-Recurse";
        for part in parts {
            let mut may_pass = true;
            let reachable =
                others.iter().take_while(|other| std::mem::replace(&mut may_pass, other.is_emptiable()));
            match self.first_match(Pair { part, ..pair }, RULE, reachable.enumerate()) {
                Ok(index) => others = &others[index + 1..],
                Err(mismatch) => {
                    // If the part fits further on, the fault is what it would pass over.
                    if matches!(mismatch.reason, Reason::Unrelated) && self.matches_any(part, others) {
                        all_emptiable(Pair { part, ..pair }, RULE, others.iter())?;
                    }
                    return Err(mismatch);
                }
            }
        }
        all_emptiable(pair, RULE, others.iter())
    }

    fn matches_any(&self, part: &Part, others: &[Part]) -> bool {
        others.iter().any(|base| self.compare(Pair { part, base }).is_ok())
    }

    /// rcase-RecurseLax: the parts restrict some of the base's, in order.
    fn recurse_lax<'p>(&self, pair: Pair<'p>, parts: &'p [Part], mut others: &'p [Part]) -> Compared<'p> {
        for part in parts {
            let index =
                self.first_match(Pair { part, ..pair }, "rcase-RecurseLax", others.iter().enumerate())?;
            // The members of a substitution group have no order, and stand for one particle.
            let head = others[index].head;
            let group_start = match head {
                Some(_) => others.iter().position(|other| other.head == head),
                None => others[index].substitution_group().map(|_| index),
            };
            others = &others[group_start.unwrap_or(index + 1)..];
        }
        Ok(())
    }

    /// rcase-RecurseUnordered: a sequence takes each element of an `xs:all` at most once.
    fn recurse_unordered<'p>(&self, pair: Pair<'p>, parts: &'p [Part], others: &'p [Part]) -> Compared<'p> {
        const RULE: &str = "rcase-RecurseUnordered";
        let mut free: Vec<&Part> = others.iter().collect();
        for part in parts {
            free.remove(self.first_match(Pair { part, ..pair }, RULE, free.iter().copied().enumerate())?);
        }
        all_emptiable(pair, RULE, free.into_iter())?;
        pair.check_range(RULE, pair.part.range, pair.base.range)
    }

    /// rcase-MapAndSum: each part of a sequence is one round of a choice.
    fn map_and_sum<'p>(&self, pair: Pair<'p>, parts: &'p [Part], others: &'p [Part]) -> Compared<'p> {
        const RULE: &str = "rcase-MapAndSum";
        let find = |part| self.first_match(Pair { part, ..pair }, RULE, others.iter().enumerate()).map(drop);
        for part in parts {
            // The base's choice has taken in the members of its substitution groups one by one.
            find(part).or_else(|mismatch| match part.substitution_group() {
                Some((_, members)) if part.range == Range::ONCE => members.iter().try_for_each(find),
                _ => Err(mismatch),
            })?;
        }
        pair.check_range(RULE, pair.part.range.times(Range::exactly(parts.len() as u64)), pair.base.range)
    }

    /// The index of the first candidate that `pair.part` restricts, or else the most telling reason why there is none.
    fn first_match<'p>(
        &self,
        pair: Pair<'p>,
        rule: &'static str,
        candidates: impl Iterator<Item = (usize, &'p Part)>,
    ) -> Result<usize, Mismatch<'p>> {
        let mut best = Mismatch { part: pair.part, base: pair.base, rule, reason: Reason::Unrelated };
        for (index, base) in candidates {
            match self.compare(Pair { base, ..pair }) {
                Ok(()) => return Ok(index),
                Err(Mismatch { reason: Reason::Unrelated, .. }) => {}
                Err(mismatch) => best = mismatch,
            }
        }
        Err(best)
    }

    fn explain(&self, Mismatch { part, base, reason, .. }: Mismatch) -> String {
        let (own, other) = (self.describe(part), self.describe(base));
        match reason {
            Reason::Unrelated => {
                format!("{own} has no counterpart at this point of the base, which has {other}")
            }
            Reason::LeftOut => format!("it leaves out {other}, which the base requires"),
            Reason::Occurs(range, allowed) => {
                format!("{own} occurs {range}, and in the base {other} occurs {allowed}")
            }
            Reason::Other(fault) => format!("{own} {fault}"),
        }
    }

    fn describe(&self, part: &Part) -> String {
        let name = |element: ElementId| self.schema.names.display(self.schema[element].name);
        match &part.kind {
            Kind::Element(element) => format!("the element '{}'", name(*element)),
            Kind::Wildcard(_) => "the xs:any".into(),
            Kind::Group(Compositor::Sequence, _) => "the xs:sequence".into(),
            Kind::Group(Compositor::All, _) => "the xs:all".into(),
            Kind::Group(Compositor::Choice, _) => match part.substitution_group() {
                Some((head, _)) => format!("the substitution group of '{}'", name(head)),
                None => "the xs:choice".into(),
            },
        }
    }
}

fn all_emptiable<'p>(
    pair: Pair<'p>,
    rule: &'static str,
    mut others: impl Iterator<Item = &'p Part>,
) -> Compared<'p> {
    others
        .find(|other| !other.is_emptiable())
        .map_or(Ok(()), |base| Pair { base, ..pair }.fail(rule, Reason::LeftOut))
}
