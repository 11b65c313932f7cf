//! `length`, `minLength` and `maxLength`: of characters, octets or a list's items.

use super::FacetKind::{self, MaxLength, MinLength};
use super::Step;
use crate::datatype::check::{Checked, Flaw, require};

#[derive(Clone, Copy, Debug, Default)]
pub struct Length {
    pub exact: Option<usize>,
    pub min: Option<usize>,
    pub max: Option<usize>,
}

impl Length {
    pub fn is_free(&self) -> bool {
        self.exact.is_none() && self.min.is_none() && self.max.is_none()
    }

    /// The least and the greatest length allowed.
    pub fn bounds(&self) -> (usize, usize) {
        (self.exact.or(self.min).unwrap_or(0), self.exact.or(self.max).unwrap_or(usize::MAX))
    }

    #[inline]
    pub fn check(&self, length: usize) -> Checked {
        require(self.exact.is_none_or(|exact| length == exact), Flaw::Facet(FacetKind::Length))?;
        require(self.min.is_none_or(|min| length >= min), Flaw::Facet(MinLength))?;
        require(self.max.is_none_or(|max| length <= max), Flaw::Facet(MaxLength))
    }

    pub(super) fn restrict(&mut self, step: &mut Step) {
        let base = *self;
        step.narrow_count(FacetKind::Length, &mut self.exact, usize::eq);
        step.narrow_count(MinLength, &mut self.min, usize::ge);
        step.narrow_count(MaxLength, &mut self.max, usize::le);
        if let (Some(min), Some(max)) = (self.min, self.max)
            && min > max
        {
            let text = format!("minLength {min} is greater than maxLength {max}");
            step.conflict([MinLength, MaxLength], "minLength-less-than-equal-to-maxLength", text);
        }
        let Some(exact) = self.exact else { return };
        // Erratum E2-35: `length` goes with the other two only if they come from different steps.
        let others = [(MinLength, self.min, base.min), (MaxLength, self.max, base.max)];
        for (kind, value, inherited) in others {
            let Some(value) = value else { continue };
            let text = if Some(value) != inherited && base.exact.is_none() {
                format!("{} cannot be combined with length; keep one of the two", kind.name())
            } else if self.check(exact) == Err(Flaw::Facet(kind)) {
                format!("length {exact} contradicts {} {value}", kind.name())
            } else {
                continue;
            };
            step.conflict([FacetKind::Length, kind], "length-minLength-maxLength", text);
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::datatype::testing::*;

    #[test]
    fn the_unit_depends_on_the_type() {
        assert_values(&restrict("string", &["minLength=2", "maxLength=3"]), "ab|äöü|😀😀|   ", "|a|😀|abcd");
        assert_values(&restrict("token", &["length=3"]), " a \n b |abc", "ab|   |a b c");
        assert_values(&restrict("hexBinary", &["length=2"]), "0102", "01");
        assert_values(&restrict("base64Binary", &["length=2"]), "QUI=", "QUJD");
        assert_values(&restrict("NMTOKENS", &["length=2"]), "abc def", "ab|a b c");
        assert_values(&restrict("QName", &["length=1"]), "p:name", "z:a");
    }

    #[test]
    fn constraints() {
        let base = restrict("string", &["minLength=2", "maxLength!=5"]);
        assert_fault(&base, &["minLength=1"], 0, "minLength-valid-restriction");
        assert_fault(&base, &["minLength=3", "maxLength=4"], 1, "maxLength-valid-restriction");
        assert_fault(&base, &["minLength=6"], 0, "minLength-less-than-equal-to-maxLength");
        assert_fault(&base, &["length=6"], 0, "length-minLength-maxLength");
        assert_fault(&xs("string"), &["length=2", "maxLength=2"], 1, "length-minLength-maxLength");
        assert_fault(&restrict("string", &["length=2"]), &["length=1"], 0, "length-valid-restriction");
        assert_fault(&xs("string"), &["length=-1"], 0, "cvc-datatype-valid.1.2.1");
        assert_fault(&xs("string"), &["length=1", "length=1"], 1, "src-single-facet-value");
        assert_fault(&xs("int"), &["pattern=1", "length=1"], 1, "cos-applicable-facets");
        assert_fault(&restrict("string", &["length=2"]), &["maxLength=1"], 0, "length-minLength-maxLength");
        assert_values(
            &try_restrict(&restrict("string", &["length=2"]), &["maxLength=3"]).unwrap(),
            "ab",
            "abc",
        );
        assert_values(&try_restrict(&base, &["length=3", "maxLength=5"]).unwrap(), "abc", "ab");
    }
}
