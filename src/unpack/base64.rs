//! Base64 as people write it: in lines, with or without padding, in PEM's armour or in a `data:` URL.

use std::io;

use base64::Engine;
use base64::alphabet::STANDARD;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};

use crate::message::{Message, shown};

const LENIENT: GeneralPurposeConfig = GeneralPurposeConfig::new()
    .with_decode_padding_mode(DecodePaddingMode::Indifferent)
    .with_decode_allow_trailing_bits(true);
const ENGINE: GeneralPurpose = GeneralPurpose::new(&STANDARD, LENIENT);

pub fn decode(text: &[u8]) -> io::Result<Vec<u8>> {
    ENGINE.decode(digits(text).collect::<Vec<_>>()).map_err(|cause| {
        let why = match cause {
            base64::DecodeError::InvalidByte(_, byte) => {
                format!("it has the character '{}'", shown(&char::from(byte).to_string()))
            }
            _ => "its length is wrong, so it may have been cut off".to_owned(),
        };
        io::Error::other(Message::fatal("row.not-base64", format!("the text is not base64: {why}")))
    })
}

/// The first few bytes that `text` stands for, or none if it is no base64.
pub(super) fn decode_start(text: &[u8]) -> Vec<u8> {
    ENGINE.decode(digits(text).take(32).collect::<Vec<_>>()).unwrap_or_default()
}

/// Without what surrounds them, and with the URL-safe alphabet turned into the standard one.
fn digits(text: &[u8]) -> impl Iterator<Item = u8> {
    let mut text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text).trim_ascii();
    let after = |text: &'_ [u8], byte| memchr::memchr(byte, text).map_or(0, |at| at + 1);
    if text.starts_with(b"-----BEGIN") {
        text = &text[after(text, b'\n')
            ..memchr::memmem::rfind(text, b"\n-----END").map_or(text.len(), |end| end + 1)];
    } else if text.starts_with(b"data:") {
        text = &text[after(text, b',')..];
    }
    text.iter().filter(|byte| !byte.is_ascii_whitespace()).map(|&byte| match byte {
        b'-' => b'+',
        b'_' => b'/',
        _ => byte,
    })
}
