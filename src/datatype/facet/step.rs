//! One restriction under way: the facets that it gives, and what has been found wrong with them.

use super::{Facet, FacetKind, Fault, trim};
use crate::datatype::primitive::{Decimal, Form};
use crate::datatype::{SimpleType, quoted};
use crate::message::Message;

pub struct Step<'a> {
    pub base: &'a SimpleType,
    given: &'a [Facet<'a>],
    /// For each kind, the index of the first applicable facet of that kind.
    first: [Option<usize>; FacetKind::Assertion as usize + 1],
    faults: Vec<Fault>,
}

impl<'a> Step<'a> {
    pub fn new(base: &'a SimpleType, given: &'a [Facet<'a>]) -> Self {
        let mut step = Step { base, given, first: [None; _], faults: Vec::new() };
        for (index, &Facet { kind, .. }) in given.iter().enumerate() {
            if !kind.applies_to(&base.shape) {
                let text = format!("the facet {} does not apply to {}", kind.name(), base.label());
                step.report(
                    index,
                    Message::error("schema.facet-not-applicable", text).rule("cos-applicable-facets"),
                );
            } else if step.first[kind as usize].is_none() {
                step.first[kind as usize] = Some(index);
            } else if !matches!(kind, FacetKind::Pattern | FacetKind::Enumeration) {
                let text = format!("the facet {} is given twice in one restriction", kind.name());
                step.report(
                    index,
                    Message::error("schema.facet-conflict", text).rule("src-single-facet-value"),
                );
            }
        }
        step
    }

    /// The facet of a kind that a restriction has at most one of.
    pub fn single(&self, kind: FacetKind) -> Option<&'a Facet<'a>> {
        self.first[kind as usize].map(|index| &self.given[index])
    }

    pub fn all(&self, kind: FacetKind) -> impl Iterator<Item = (usize, &'a Facet<'a>)> + use<'a> {
        let first = self.first[kind as usize].unwrap_or(self.given.len());
        self.given.iter().enumerate().skip(first).filter(move |(_, facet)| facet.kind == kind)
    }

    /// Replaces `count` with the value of a length or digits facet, if one is given. `narrows`
    /// says whether the new value may replace the old.
    pub fn narrow_count(
        &mut self,
        kind: FacetKind,
        count: &mut Option<usize>,
        narrows: fn(&usize, &usize) -> bool,
    ) {
        let Some(facet) = self.single(kind) else { return };
        let least = usize::from(kind == FacetKind::TotalDigits);
        let parsed = Decimal::parse(trim(facet.value), Form::Integer).and_then(|number| number.to_count());
        match (parsed.filter(|&new| new >= least), *count) {
            (None, _) => self.bad_value(kind, &format!("a whole number of {least} or more")),
            (Some(new), Some(old)) if new != old && (self.is_fixed(kind) || !narrows(&new, &old)) => {
                self.not_a_restriction(kind, &old.to_string());
            }
            (new, _) => *count = new,
        }
    }

    pub fn is_fixed(&self, kind: FacetKind) -> bool {
        self.base.facets.fixed & kind.bit() != 0
    }

    pub fn bad_value(&mut self, kind: FacetKind, expected: &str) {
        let value = self.single(kind).map_or("", |facet| facet.value);
        let text = format!("the value of {} must be {expected}, not {}", kind.name(), quoted(value));
        let message = Message::error("schema.facet-value", text).rule("cvc-datatype-valid.1.2.1");
        self.blame(&[kind], message.found(value).expected(expected));
    }

    /// The facet of this kind changes a fixed value, or allows more than the base's value `old`.
    pub fn not_a_restriction(&mut self, kind: FacetKind, old: &str) {
        let (name, base) = (kind.name(), self.base.label());
        let new = quoted(self.single(kind).map_or("", |facet| facet.value));
        let text = if self.is_fixed(kind) {
            format!("{name} cannot be {new}: its base, {base}, fixes it at {old}")
        } else {
            format!(
                "{name} cannot be {new}: its base, {base}, has {old}, and a restriction may only allow less"
            )
        };
        self.blame(&[kind], Message::error("schema.facet-restriction", text).rule(kind.restriction_rule()));
    }

    /// The facet at `index` gives a value that the base type refuses.
    pub fn not_in_base(&mut self, index: usize) {
        let Facet { kind, value, scope, .. } = self.given[index];
        let reason = self.base.explain(value, scope);
        let text = format!(
            "this {} is not a value of its base, {}: {}",
            kind.name(),
            self.base.label(),
            reason.text
        );
        let message = Message::error("schema.facet-value", text).rule(kind.restriction_rule());
        self.report(index, Message { found: reason.found, expected: reason.expected, ..message });
    }

    /// Two facets, of which one may be inherited, contradict each other.
    pub fn conflict(&mut self, kinds: [FacetKind; 2], rule: &'static str, text: String) {
        self.blame(&kinds, Message::error("schema.facet-conflict", text).rule(rule));
    }

    /// Blames the last of the facets of these kinds that the restriction gives.
    fn blame(&mut self, kinds: &[FacetKind], message: Message) {
        let facet = kinds.iter().filter_map(|&kind| self.first[kind as usize]).max();
        self.faults.push(Fault { facet, message });
    }

    pub fn report(&mut self, index: usize, message: Message) {
        self.faults.push(Fault { facet: Some(index), message });
    }

    pub fn finish(mut self) -> Result<(), Vec<Fault>> {
        self.faults.sort_by_key(|fault| fault.facet);
        if self.faults.is_empty() { Ok(()) } else { Err(self.faults) }
    }
}
