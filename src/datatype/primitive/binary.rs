//! `xs:hexBinary` and `xs:base64Binary`, checked and measured without being decoded.

use super::Form;
use crate::xml::chars::is_space;

/// How many octets `text` encodes, if it is well-formed.
pub fn octets(text: &str, form: Form) -> Option<usize> {
    if form == Form::Hex {
        let digits = count(text.as_bytes(), is_hex_digit, |_| false)?;
        return (digits % 2 == 0).then_some(digits / 2);
    }
    let mut body = text.as_bytes();
    let mut padding = 0;
    while let [rest @ .., b'='] = body {
        body = rest.trim_ascii_end();
        padding += 1;
    }
    // The bits of the last digit that no octet uses must be zero.
    let is_padded_well = match (padding, body.last()) {
        (0, _) => true,
        (1, Some(last)) => b"AEIMQUYcgkosw048".contains(last),
        (2, Some(last)) => b"AQgw".contains(last),
        _ => false,
    };
    let digits = count(body, is_base64_digit, is_space)?;
    (is_padded_well && (digits + padding) % 4 == 0).then(|| (digits + padding) / 4 * 3 - padding)
}

/// The first character that has no place in a value of this form.
pub fn stray_character(text: &str, form: Form) -> Option<(usize, char)> {
    let belongs = |byte| match form {
        Form::Hex => is_hex_digit(byte),
        _ => is_base64_digit(byte) || is_space(byte) || byte == b'=',
    };
    let at = text.bytes().position(|byte| !belongs(byte))?;
    Some((at, text[at..].chars().next()?))
}

/// Without its spaces, a base64 text is the only one for its value.
pub fn write_base64(text: &str, out: &mut Vec<u8>) {
    out.extend(text.bytes().filter(|&byte| !is_space(byte)));
}

#[inline(always)]
fn is_hex_digit(byte: u8) -> bool {
    (byte.wrapping_sub(b'0') < 10) | ((byte | 0x20).wrapping_sub(b'a') < 6)
}

#[inline(always)]
fn is_base64_digit(byte: u8) -> bool {
    // The slash comes just before the digits.
    ((byte | 0x20).wrapping_sub(b'a') < 26) | (byte.wrapping_sub(b'/') < 11) | (byte == b'+')
}

/// How many of `bytes` are digits, if all the others are fillers.
#[inline(always)]
fn count(bytes: &[u8], is_digit: impl Fn(u8) -> bool, is_filler: impl Fn(u8) -> bool) -> Option<usize> {
    // Sums that fit a byte and loops without an exit let the compiler use vector instructions.
    bytes.chunks(224).try_fold(0, |total, chunk| {
        let digits = usize::from(chunk.iter().map(|&byte| u8::from(is_digit(byte))).sum::<u8>());
        let fillers = || usize::from(chunk.iter().map(|&byte| u8::from(is_filler(byte))).sum::<u8>());
        (digits == chunk.len() || digits + fillers() == chunk.len()).then_some(total + digits)
    })
}

#[cfg(test)]
mod tests {
    use base64::Engine;
    use base64::engine::general_purpose::STANDARD;

    use super::*;
    use crate::datatype::testing::*;

    #[test]
    fn spellings() {
        assert_values(&xs("hexBinary"), "|0fB7| 00 ", "0|0g|00 00");
        assert_values(
            &xs("base64Binary"),
            "|QQ==|Q Q = =|QUI=|QU\nJD",
            "Q|QQ|QQ=|QR==|QUJ=|====|QQ==QQ==|QU-D",
        );
    }

    #[test]
    fn base64_agrees_with_a_decoder() {
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..2_000 {
            let mut text =
                STANDARD.encode((0..random.usize(..400)).map(|_| random.u8(..)).collect::<Vec<_>>());
            for _ in 0..random.usize(..4) {
                text.insert(
                    random.usize(..=text.len()),
                    char::from(*random.choice(b" \n \nA=-.:@[`{").unwrap()),
                );
            }
            let decoded = STANDARD.decode(text.replace([' ', '\n'], "")).ok();
            assert_eq!(octets(text.trim(), Form::Base64), decoded.map(|bytes| bytes.len()), "{text}");
        }
    }
}
