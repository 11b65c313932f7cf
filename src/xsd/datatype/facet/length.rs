//! `length`, `minLength` and `maxLength`: of characters, octets or a list's items.

use super::FacetKind::{self, MaxLength, MinLength};
use super::Step;
use crate::xsd::datatype::check::{Checked, Flaw, require};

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
        // Beside `length`, the other two may only be inherited.
        let others = [(MinLength, self.min, base.min), (MaxLength, self.max, base.max)];
        for (kind, value, inherited) in others {
            let Some(value) = value else { continue };
            let text = if Some(value) != inherited {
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
