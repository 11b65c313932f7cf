//! `explicitTimezone`: whether a date or a time must have a time zone, or must not.

use super::FacetKind::ExplicitTimezone;
use super::{Step, trim};
use crate::datatype::check::{Checked, Flaw, require};
use crate::datatype::primitive::Moment;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Timezone {
    Optional,
    Required,
    Prohibited,
}

const NAMES: [(Timezone, &str); 3] = [
    (Timezone::Optional, "optional"),
    (Timezone::Required, "required"),
    (Timezone::Prohibited, "prohibited"),
];

impl Timezone {
    #[inline(always)]
    pub fn check(self, moment: &Moment) -> Checked {
        let fits = self == Timezone::Optional || moment.has_zone() == (self == Timezone::Required);
        require(fits, Flaw::Facet(ExplicitTimezone))
    }

    pub(super) fn restrict(&mut self, step: &mut Step) {
        let Some(facet) = step.single(ExplicitTimezone) else { return };
        let is_settled = *self != Timezone::Optional || step.is_fixed(ExplicitTimezone);
        match NAMES.into_iter().find(|&(_, name)| name == trim(facet.value)) {
            None => step.bad_value(ExplicitTimezone, "optional, required or prohibited"),
            Some((new, _)) if new != *self && is_settled => {
                step.not_a_restriction(ExplicitTimezone, NAMES[*self as usize].1);
            }
            Some((new, _)) => *self = new,
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::datatype::testing::*;

    #[test]
    fn a_zone_is_required_or_prohibited() {
        assert_values(&xs_1_1("dateTimeStamp"), "2026-01-01T10:00:00Z", "2026-01-01T10:00:00");
        let local = try_restrict(&xs_1_1("date"), &["explicitTimezone=prohibited"]).unwrap();
        assert_values(&local, "2026-01-01", "2026-01-01Z|2026-01-01+01:00");
        assert_fault(&local, &["explicitTimezone=optional"], 0, "explicitTimezone-valid-restriction");
        assert_fault(&xs_1_1("duration"), &["explicitTimezone=required"], 0, "cos-applicable-facets");
    }
}
