//! Long lists of numbers, such as coordinates, checked 64 bytes at a time.

use wide::u8x32;

use crate::datatype::primitive::Form;

const BLOCK: usize = 64;

/// How many numbers a list holds, if each is of the usual kind: `-?d+(.d+)?(e-?d+)?`.
#[inline(never)]
pub fn count_numbers(mut rest: &[u8], form: Form) -> Option<usize> {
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
    use crate::datatype::testing::*;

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
