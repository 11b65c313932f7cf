//! `totalDigits` and `fractionDigits`. They constrain the value, so padding zeros do not count.

use super::FacetKind::{FractionDigits, TotalDigits};
use super::Step;
use crate::datatype::check::{Checked, Flaw, require};
use crate::datatype::primitive::Decimal;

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

#[cfg(test)]
mod tests {
    use crate::datatype::testing::*;

    #[test]
    fn padding_zeros_do_not_count() {
        let amount = restrict("decimal", &["totalDigits=4", "fractionDigits=2"]);
        assert_values(&amount, "12.34|0012.3400|1234|-0.01", "123.45|0.123|10000");
    }

    #[test]
    fn constraints() {
        assert_fault(&xs("decimal"), &["totalDigits=0"], 0, "cvc-datatype-valid.1.2.1");
        assert_fault(&xs("decimal"), &["totalDigits=2", "fractionDigits=3"], 1, "fractionDigits-totalDigits");
        assert_fault(&xs("int"), &["fractionDigits=1"], 0, "fractionDigits-valid-restriction");
        assert_fault(&xs("double"), &["totalDigits=1"], 0, "cos-applicable-facets");
    }
}
