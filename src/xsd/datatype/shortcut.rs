//! Quick ways to see that a value is valid. A shortcut never refuses: what it does not
//! recognise goes to the full check, so a missed shortcut costs time and changes no verdict.

use wide::u8x32;

use super::facet::{Facets, WhiteSpace};
use super::primitive::Form;
use super::{Shape, SimpleType};

#[derive(Clone, Copy, Debug)]
pub(super) enum Shortcut {
    None,
    Anything,
    /// A string whose size in bytes settles its length facets.
    Size {
        least: usize,
        most: usize,
    },
    /// A token that must not be empty, and whose size in bytes settles its greatest length.
    Filled {
        most: usize,
    },
    /// One of the enumerated values, spelt as in the schema.
    Literal,
    /// A list of numbers whose values no facet asks for.
    Numbers(Form),
}

impl Shortcut {
    pub(super) fn new(shape: &Shape, facets: &Facets) -> Self {
        if facets.enumeration.is_some() || !facets.patterns.is_empty() {
            return Shortcut::None;
        }
        match shape {
            Shape::Any => Shortcut::Anything,
            Shape::Atomic(Form::String) => Self::for_string(facets),
            Shape::List(item) => match item.shape {
                Shape::Atomic(form) if form.is_number() && item.facets.admit_every_number(form) => {
                    Shortcut::Numbers(form)
                }
                _ => Shortcut::None,
            },
            Shape::Union(union) if union.members.iter().any(|member| member.accepts_anything()) => {
                Shortcut::Anything
            }
            Shape::Atomic(_) | Shape::Union(_) => Shortcut::None,
        }
    }

    fn for_string(facets: &Facets) -> Self {
        let (least, most) = facets.length.bounds();
        match (least, facets.white_space) {
            (0, _) if most == usize::MAX => Shortcut::Anything,
            (0, _) => Shortcut::Size { least, most },
            (1, WhiteSpace::Collapse) => Shortcut::Filled { most },
            (_, WhiteSpace::Collapse) => Shortcut::None,
            // A character takes four bytes at most.
            _ => Shortcut::Size { least: (least - 1).saturating_mul(4).saturating_add(1), most },
        }
    }
}

impl SimpleType {
    #[inline(always)]
    pub(super) fn is_plainly_valid(&self, raw: &str) -> bool {
        match self.shortcut {
            Shortcut::None => false,
            Shortcut::Anything => true,
            Shortcut::Size { least, most } => (least..=most).contains(&raw.len()),
            Shortcut::Filled { most } => {
                raw.len() <= most && raw.bytes().next().is_some_and(|first| first > b' ')
            }
            Shortcut::Literal => {
                self.facets.enumeration.as_ref().is_some_and(|listed| listed.has_literal(raw))
            }
            Shortcut::Numbers(form) => count_numbers(raw.as_bytes(), form)
                .is_some_and(|count| self.facets.length.check(count).is_ok()),
        }
    }
}

const BLOCK: usize = 64;

/// How many numbers a list holds, if each is of the usual kind: `-?d+(.d+)?(e-?d+)?`.
#[inline(never)]
fn count_numbers(mut rest: &[u8], form: Form) -> Option<usize> {
    let mut count = 0;
    while let Some(block) = rest.first_chunk() {
        let (numbers, used) = Marks::new(block).whole_numbers(form)?;
        count += numbers;
        rest = &rest[used..];
    }
    let mut last = [b' '; BLOCK];
    last[..rest.len()].copy_from_slice(rest);
    Some(count + Marks::new(&last).whole_numbers(form)?.0)
}

/// For each kind of byte, a bit at each place in a block that holds one.
struct Marks {
    space: u64,
    digit: u64,
    sign: u64,
    point: u64,
    exponent: u64,
}

impl Marks {
    #[inline(always)]
    fn new(block: &[u8; BLOCK]) -> Self {
        let (halves, _) = block.as_chunks::<32>();
        let (low, high) = (u8x32::from_array(halves[0]), u8x32::from_array(halves[1]));
        let mark = |test: fn(u8x32) -> u8x32| {
            u64::from(test(low).to_bitmask()) | u64::from(test(high).to_bitmask()) << 32
        };
        fn is(bytes: u8x32, byte: u8) -> u8x32 {
            bytes.simd_eq(u8x32::splat(byte))
        }
        Marks {
            space: mark(|bytes| is(bytes, b' ') | is(bytes, b'\n') | is(bytes, b'\t') | is(bytes, b'\r')),
            digit: mark(|bytes| bytes.max(u8x32::splat(b'0')).min(u8x32::splat(b'9')).simd_eq(bytes)),
            sign: mark(|bytes| is(bytes, b'-') | is(bytes, b'+')),
            point: mark(|bytes| is(bytes, b'.')),
            exponent: mark(|bytes| is(bytes | u8x32::splat(0x20), b'e')),
        }
    }

    /// How many numbers stand before the block's last space, and how many bytes that covers.
    #[inline(always)]
    fn whole_numbers(self, form: Form) -> Option<(usize, usize)> {
        let Marks { space, digit, sign, mut point, mut exponent } = self;
        let covered = u64::MAX.checked_shr(space.leading_zeros())?;
        match form {
            Form::Integer => (point, exponent) = (0, 0),
            Form::Decimal => exponent = 0,
            _ => {}
        }
        let start = !space & (space << 1 | 1);
        // Adding a bit to a run of bits carries it to the first place after the run.
        let after = |marks: u64, run: u64| run.wrapping_add(marks << 1) & !run;
        let wrong = !(space | digit | sign | point | exponent)
            | sign & !(start | exponent << 1)
            | (sign | point) & !(digit >> 1)
            | (point | exponent) & !(digit << 1)
            | exponent & !((digit | sign) >> 1)
            | after(point, digit) & point
            | after(exponent, digit | sign) & (point | exponent);
        let used = BLOCK - space.leading_zeros() as usize;
        (wrong & covered == 0).then_some(((start & covered).count_ones() as usize, used))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::xsd::datatype::testing::*;

    #[test]
    fn a_shortcut_accepts_only_what_the_full_check_does() {
        let strings = ["string", "normalizedString", "token"].into_iter().flat_map(|base| {
            [&["maxLength=3"][..], &["minLength=1", "maxLength=6"], &["minLength=2"], &["length=1"]]
                .map(|facets| restrict(base, facets))
        });
        let mut random = fastrand::Rng::with_seed(6);
        for subject in strings {
            for _ in 0..500 {
                let text = random_text(&mut random, &["a", " ", "\n", "é", "😀"], 7);
                assert_eq!(
                    subject.accepts(&text, &Sample),
                    subject.check(&text, &Sample).is_ok(),
                    "{text:?}"
                );
            }
        }
    }

    #[test]
    fn counting_numbers_agrees_with_checking_each() {
        let mut random = fastrand::Rng::with_seed(7);
        for (item, form, usual) in [
            ("double", Form::Double, &["1 ", "-12.5 ", "3e7\n", "+0.25E-10  "][..]),
            ("decimal", Form::Decimal, &["1 ", "-12.5\t"]),
            ("integer", Form::Integer, &["1 ", "-125 "]),
        ] {
            let subject = list(xs(item));
            for _ in 0..4_000 {
                let mut text = random_text(&mut random, usual, 40);
                assert_eq!(count_numbers(text.as_bytes(), form), Some(text.split_whitespace().count()));
                let slip = random_text(&mut random, &["1", "1", ".", "e", "-", " ", ",", "é"], 4);
                text.insert_str(random.usize(..=text.len()), &slip);
                if let Some(count) = count_numbers(text.as_bytes(), form) {
                    assert_eq!(
                        (subject.check(&text, &Sample), text.split_whitespace().count()),
                        (Ok(()), count),
                        "{text}"
                    );
                }
            }
        }
    }
}
