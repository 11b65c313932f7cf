//! `minInclusive`, `minExclusive`, `maxInclusive` and `maxExclusive`.

use std::cmp::Ordering;
use std::sync::Arc;

use super::FacetKind::{self, MaxExclusive, MaxInclusive, MinExclusive, MinInclusive};
use super::{Step, trim};
use crate::datatype::check::{Checked, Flaw};
use crate::datatype::primitive::{Decimal, Duration, Form, Instant, Moment, float};
use crate::datatype::{Shape, Version};
use crate::message::shown;

/// A value of a type that has an order.
#[derive(Debug)]
pub enum Ordered<'a> {
    Decimal(Decimal<'a>),
    Float(f64),
    Duration(Duration<'a>),
    Instant(Instant<'a>),
}

impl Ordered<'_> {
    pub fn parse(text: &str, form: Form, version: Version) -> Option<Ordered<'static>> {
        Some(match form {
            Form::Float | Form::Double => {
                Ordered::Float(float::is_float_in(text, version).then(|| float::value(text, form))?)
            }
            _ if form.is_duration() => Ordered::Duration(Duration::parse_as(text, form)?.into_owned()),
            Form::Moment(calendar) => {
                Ordered::Instant(Moment::parse_in(text, calendar, version)?.instant().into_owned())
            }
            _ => Ordered::Decimal(Decimal::parse(text, form)?.into_owned()),
        })
    }

    #[inline(always)]
    pub fn compare(&self, other: &Ordered) -> Option<Ordering> {
        match (self, other) {
            (Ordered::Decimal(first), Ordered::Decimal(second)) => Some(first.compare(second)),
            (Ordered::Float(first), Ordered::Float(second)) => float::compare(*first, *second),
            (Ordered::Duration(first), Ordered::Duration(second)) => first.compare(second),
            (Ordered::Instant(first), Ordered::Instant(second)) => first.compare(second),
            _ => None,
        }
    }
}

#[derive(Debug)]
pub struct Bound {
    pub kind: FacetKind,
    pub value: Ordered<'static>,
    /// The value as a message shows it.
    pub text: String,
}

impl Bound {
    fn new(kind: FacetKind, text: &str, form: Form, version: Version) -> Option<Arc<Self>> {
        Some(Arc::new(Bound { kind, value: Ordered::parse(text, form, version)?, text: shown(text) }))
    }

    /// Whether `value` is on the side `inward` of this bound, or on it if that is allowed.
    #[inline(always)]
    fn check(&self, value: &Ordered, inward: Ordering) -> Checked {
        match value.compare(&self.value) {
            Some(order) if order == inward => Ok(()),
            Some(Ordering::Equal) if self.is_inclusive() => Ok(()),
            _ => Err(Flaw::Facet(self.kind)),
        }
    }

    fn is_inclusive(&self) -> bool {
        matches!(self.kind, MinInclusive | MaxInclusive)
    }
}

/// A restriction's bound lies within its base's range, so the latest on each side is all that counts.
#[derive(Clone, Debug, Default)]
pub struct Range {
    pub lower: Option<Arc<Bound>>,
    pub upper: Option<Arc<Bound>>,
}

impl Range {
    /// An empty text stands for no bound.
    pub fn of_integers(least: &str, greatest: &str) -> Self {
        Range {
            lower: Bound::new(MinInclusive, least, Form::Integer, Version::V1_0),
            upper: Bound::new(MaxInclusive, greatest, Form::Integer, Version::V1_0),
        }
    }

    #[inline(always)]
    pub fn is_free(&self) -> bool {
        self.lower.is_none() && self.upper.is_none()
    }

    /// Works out the value only if there is a bound.
    #[inline(always)]
    pub fn check<'a>(&self, value: impl FnOnce() -> Ordered<'a>) -> Checked {
        if self.is_free() {
            return Ok(());
        }
        let value = value();
        if let Some(lower) = &self.lower {
            lower.check(&value, Ordering::Greater)?;
        }
        match &self.upper {
            Some(upper) => upper.check(&value, Ordering::Less),
            None => Ok(()),
        }
    }

    pub(super) fn restrict(&mut self, step: &mut Step) {
        narrow(&mut self.lower, [MinInclusive, MinExclusive], "minInclusive-minExclusive", step);
        narrow(&mut self.upper, [MaxInclusive, MaxExclusive], "maxInclusive-maxExclusive", step);
        let (Some(lower), Some(upper)) = (&self.lower, &self.upper) else { return };
        let (rule, may_be_equal) = match (lower.is_inclusive(), upper.is_inclusive()) {
            (true, true) => ("minInclusive-less-than-equal-to-maxInclusive", true),
            (true, false) => ("minInclusive-less-than-maxExclusive", false),
            (false, true) => ("minExclusive-less-than-maxInclusive", false),
            (false, false) => ("minExclusive-less-than-equal-to-maxExclusive", true),
        };
        if lower
            .value
            .compare(&upper.value)
            .is_some_and(|order| order.is_gt() || (order.is_eq() && !may_be_equal))
        {
            let (low, high) = (lower.kind.name(), upper.kind.name());
            let text = format!("{low} {} and {high} {} leave no value between them", lower.text, upper.text);
            step.conflict([lower.kind, upper.kind], rule, text);
        }
    }
}

/// Replaces the bound on one side with the one that the restriction gives, if it gives one.
fn narrow(bound: &mut Option<Arc<Bound>>, kinds: [FacetKind; 2], rule: &'static str, step: &mut Step) {
    let Shape::Atomic(form) = step.base.shape else { return };
    let (index, facet) = match kinds.map(|kind| step.all(kind).next()) {
        [None, None] => return,
        [Some(given), None] | [None, Some(given)] => given,
        [Some(_), Some(_)] => {
            let text =
                format!("one restriction cannot have both {} and {}", kinds[0].name(), kinds[1].name());
            return step.conflict(kinds, rule, text);
        }
    };
    let Some(new) = Bound::new(facet.kind, trim(facet.value), form, step.base.version) else {
        return step.not_in_base(index);
    };
    match bound.as_deref().filter(|old| old.kind == new.kind) {
        // An exclusive bound may be repeated, though it is not a value of the base.
        Some(old) if old.value.compare(&new.value) == Some(Ordering::Equal) => {}
        Some(old) if step.is_fixed(old.kind) => step.not_a_restriction(old.kind, &old.text),
        _ if step.base.check_value(facet.value, facet.scope).is_err() => step.not_in_base(index),
        _ => *bound = Some(new),
    }
}

#[cfg(test)]
mod tests {
    use crate::datatype::testing::*;

    #[test]
    fn bounds_are_exact() {
        let share = restrict("decimal", &["minExclusive=0", "maxInclusive=1"]);
        assert_values(
            &share,
            "1.000|0.00000000000000000000000000000001",
            "0|-0.0|1.00000000000000000000000000000001",
        );
    }

    #[test]
    fn constraints() {
        let base = restrict("int", &["minInclusive!=0", "maxExclusive=10"]);
        assert_values(&try_restrict(&base, &["minInclusive=00", "maxExclusive=10"]).unwrap(), "0|9", "-1|10");
        assert_fault(&base, &["maxInclusive=10"], 0, "maxInclusive-valid-restriction");
        assert_fault(&base, &["minInclusive=1"], 0, "minInclusive-valid-restriction");
        assert_fault(&base, &["maxExclusive=0"], 0, "minInclusive-less-than-maxExclusive");
        assert_fault(&base, &["maxInclusive=1.5"], 0, "maxInclusive-valid-restriction");
        assert_fault(&base, &["maxInclusive=5", "maxExclusive=6"], 1, "maxInclusive-maxExclusive");
        assert_fault(
            &xs("gYear"),
            &["maxInclusive=2000", "minInclusive=2001"],
            1,
            "minInclusive-less-than-equal-to-maxInclusive",
        );
    }
}
