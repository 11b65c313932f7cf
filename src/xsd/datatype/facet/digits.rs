//! `totalDigits` and `fractionDigits`. They constrain the value, so padding zeros do not count.

use super::FacetKind::{FractionDigits, TotalDigits};
use super::Step;
use crate::xsd::datatype::check::{Checked, Flaw, require};
use crate::xsd::datatype::primitive::Decimal;

#[derive(Clone, Copy, Debug, Default)]
pub struct Digits {
    pub total: Option<usize>,
    pub fraction: Option<usize>,
}

impl Digits {
    #[inline(always)]
    pub fn check(&self, value: &Decimal) -> Checked {
        require(
            self.fraction.is_none_or(|most| value.fraction_digits() <= most),
            Flaw::Facet(FractionDigits),
        )?;
        require(self.total.is_none_or(|most| value.total_digits() <= most), Flaw::Facet(TotalDigits))
    }

    pub(super) fn restrict(&mut self, step: &mut Step) {
        step.narrow_count(TotalDigits, &mut self.total, usize::le);
        step.narrow_count(FractionDigits, &mut self.fraction, usize::le);
        if let (Some(total), Some(fraction)) = (self.total, self.fraction)
            && fraction > total
        {
            let text = format!("fractionDigits {fraction} is greater than totalDigits {total}");
            step.conflict([TotalDigits, FractionDigits], "fractionDigits-totalDigits", text);
        }
    }
}
