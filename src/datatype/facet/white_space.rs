//! `whiteSpace`: what happens to spaces, tabs and line ends before a text is judged.

use std::borrow::Cow;

use super::{FacetKind, Step};
use crate::xml::chars::is_space;

/// In the order in which a restriction may go.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum WhiteSpace {
    Preserve,
    Replace,
    Collapse,
}

const NAMES: [(WhiteSpace, &str); 3] = [
    (WhiteSpace::Preserve, "preserve"),
    (WhiteSpace::Replace, "replace"),
    (WhiteSpace::Collapse, "collapse"),
];

impl WhiteSpace {
    /// Copies only a text that changes other than at its ends.
    #[inline]
    pub fn apply(self, raw: &str) -> Cow<'_, str> {
        if self.plainly_keeps(raw) { raw.into() } else { self.apply_to_spaces(raw) }
    }

    #[inline(always)]
    pub fn plainly_keeps(self, raw: &str) -> bool {
        self == WhiteSpace::Preserve || raw.bytes().all(|byte| byte > b' ')
    }

    fn apply_to_spaces(self, raw: &str) -> Cow<'_, str> {
        let has_other_spaces = |text: &str| memchr::memchr3(b'\t', b'\n', b'\r', text.as_bytes()).is_some();
        if self == WhiteSpace::Replace {
            return if has_other_spaces(raw) {
                raw.replace(['\t', '\n', '\r'], " ").into()
            } else {
                raw.into()
            };
        }
        let text = trim(raw);
        if !has_other_spaces(text) && !text.contains("  ") {
            return text.into();
        }
        let mut collapsed = String::with_capacity(text.len() + 1);
        collapsed.extend(items(text).flat_map(|word| [word, " "]));
        collapsed.pop();
        collapsed.into()
    }

    /// How many characters [`apply`](Self::apply) would leave.
    #[inline]
    pub fn length(self, raw: &str) -> usize {
        if self != WhiteSpace::Collapse {
            return raw.chars().count();
        }
        let text = trim(raw);
        let repeated =
            text.as_bytes().windows(2).filter(|pair| is_space(pair[0]) & is_space(pair[1])).count();
        text.chars().count() - repeated
    }

    pub(super) fn restrict(&mut self, step: &mut Step) {
        let kind = FacetKind::WhiteSpace;
        let Some(facet) = step.single(kind) else { return };
        match NAMES.into_iter().find(|&(_, name)| name == trim(facet.value)) {
            None => step.bad_value(kind, "preserve, replace or collapse"),
            Some((new, _)) if new < *self || (new != *self && step.is_fixed(kind)) => {
                step.not_a_restriction(kind, NAMES[*self as usize].1);
            }
            Some((new, _)) => *self = new,
        }
    }
}

// The standard library's ASCII white space adds only the form feed, which XML forbids.

#[inline(always)]
pub fn trim(raw: &str) -> &str {
    match raw.as_bytes() {
        [first, .., last] if *first > b' ' && *last > b' ' => raw,
        _ => raw.trim_ascii(),
    }
}

/// The items of a list.
#[inline]
pub fn items(raw: &str) -> impl Iterator<Item = &str> {
    raw.split_ascii_whitespace()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::datatype::testing::*;

    #[test]
    fn agrees_with_the_definition() {
        let mut random = fastrand::Rng::with_seed(4);
        for _ in 0..2_000 {
            let raw = random_text(&mut random, &[" ", "\t", "\n", "\r", "a", "é", "\u{a0}"], 8);
            let replaced = raw.replace(['\t', '\n', '\r'], " ");
            let collapsed = replaced.split(' ').filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
            for ((mode, _), expected) in NAMES.into_iter().zip([&raw, &replaced, &collapsed]) {
                assert_eq!(&mode.apply(&raw), expected);
                assert_eq!(mode.length(&raw), expected.chars().count());
            }
        }
    }

    #[test]
    fn constraints() {
        assert_fault(&xs("token"), &["whiteSpace=replace"], 0, "whiteSpace-valid-restriction");
        assert_fault(&xs("string"), &["whiteSpace=trim"], 0, "cvc-datatype-valid.1.2.1");
        assert_fault(
            &restrict("string", &["whiteSpace!=replace"]),
            &["whiteSpace=collapse"],
            0,
            "whiteSpace-valid-restriction",
        );
    }
}
