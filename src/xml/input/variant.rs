//! Where the web's table for an encoding, which encoding_rs has, is not that of the standard which the label names.
//!
//! Browsers read `Shift_JIS` as Microsoft's Windows-31J, for example. Other XML processors do not.

use encoding_rs::{EUC_JP, Encoding, GBK, ISO_2022_JP, KOI8_U, SHIFT_JIS, WINDOWS_874, WINDOWS_1254};

use super::label;

/// Pairs of the web's character and the standard's, for the same bytes.
#[derive(Clone, Default)]
pub struct Variant(Vec<(char, char)>);

const JIS_X_0208: [(char, char); 6] = [
    ('\u{ff5e}', '\u{301c}'),
    ('\u{2225}', '\u{2016}'),
    ('\u{ff0d}', '\u{2212}'),
    ('\u{ffe0}', '\u{a2}'),
    ('\u{ffe1}', '\u{a3}'),
    ('\u{ffe2}', '\u{ac}'),
];

impl Variant {
    /// For a document that says `label`, which the web takes to mean `encoding`.
    pub fn new(encoding: &'static Encoding, label: &str) -> Variant {
        let bare = label::bare(label);
        if label::page_number(label).is_some() || bare.contains("windows") || bare.starts_with("xcp") {
            return Variant::default();
        }
        Variant(match encoding {
            _ if [SHIFT_JIS, EUC_JP, ISO_2022_JP].contains(&encoding) => JIS_X_0208.into(),
            _ if encoding == GBK && bare.contains("2312") => {
                vec![('\u{b7}', '\u{30fb}'), ('\u{2014}', '\u{2015}')]
            }
            _ if encoding == KOI8_U && bare == "koi8u" => {
                vec![('\u{45e}', '\u{255d}'), ('\u{40e}', '\u{256c}')]
            }
            // ISO-8859-9 and -11 have control characters where Windows has punctuation.
            _ if encoding == WINDOWS_1254 || (encoding == WINDOWS_874 && bare.contains("8859")) => {
                let controls: Vec<u8> = (0x80..0xa0).collect();
                let (web, _) = encoding.decode_without_bom_handling(&controls);
                web.chars().zip('\u{80}'..).filter(|(web, standard)| web != standard).collect()
            }
            _ => Vec::new(),
        })
    }

    /// Corrects what the web's decoder has appended to `text` from `start` on.
    pub fn correct(&self, text: &mut String, start: usize) {
        if self.0.iter().any(|&(web, _)| text[start..].contains(web)) {
            let standard = |c| self.0.iter().find(|pair| pair.0 == c).map_or(c, |pair| pair.1);
            let decoded = text.split_off(start);
            text.extend(decoded.chars().map(standard));
        }
    }

    /// What to give the web's encoder, so that its bytes read as `text` again.
    pub fn for_encoder(&self, text: &str) -> String {
        let mut out = String::with_capacity(text.len());
        for c in text.chars() {
            match self.0.iter().find(|&&(web, standard)| c == web || c == standard) {
                Some(&(web, _)) if c == web => out.push_str(&format!("&#{};", u32::from(c))),
                Some(&(web, _)) => out.push(web),
                None => out.push(c),
            }
        }
        out
    }
}

#[cfg(test)]
mod tests {
    use std::io::{Read, Write};

    use crate::xml::{Decoded, Input};

    #[test]
    fn a_label_means_its_standard_when_reading_and_writing() {
        let cases: [(&str, &[u8], &str); 7] = [
            ("Shift_JIS", b"\x81\x60\x81\x7c\x81\xca", "\u{301c}\u{2212}\u{ac}"),
            ("Windows-31J", b"\x81\x60\x81\x7c", "\u{ff5e}\u{ff0d}"),
            ("MS932", b"\x81\x60", "\u{ff5e}"),
            ("EUC-JP", b"\xa1\xc1\xa1\xf1", "\u{301c}\u{a2}"),
            ("GB2312", b"\xa1\xa4", "\u{30fb}"),
            ("ISO-8859-9", b"\x80\xf0", "\u{80}ğ"),
            ("windows-1254", b"\x80\xf0", "€ğ"),
        ];
        for (label, bytes, expected) in cases {
            let head = format!("<?xml version='1.0' encoding='{label}'?><a>");
            let document = [head.as_bytes(), bytes].concat();
            let (mut text, mut again) = (String::new(), Vec::new());
            Decoded::new(Input::Bytes(&mut &document[..])).read_to_string(&mut text).unwrap();
            assert_eq!(text, head + expected);
            let mut original = &document[..];
            let mut encoder = Decoded::new(Input::Bytes(&mut original)).encoder(&mut again).unwrap();
            encoder.write_all(text.as_bytes()).unwrap();
            drop(encoder);
            assert_eq!(again, document, "{label}");
        }
    }
}
