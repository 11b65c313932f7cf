//! Which encoding a document is in (XML 1.0, 4.3.3 and appendix F), and its bytes as UTF-8.

use encoding_rs::{DecoderResult, Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

use super::code_page::CodePage;
use super::variant::Variant;
use super::{declaration, label};
use crate::message::{Message, shown};
use crate::xml::Fatal;

pub enum Codec {
    Utf8,
    // encoding_rs reads the labels of these two as windows-1252; XML does not.
    Ascii,
    Latin1,
    Page(CodePage),
    Utf32 { is_big_endian: bool },
    Other(Box<encoding_rs::Decoder>, Variant),
}

/// How far a run of bytes was decoded.
pub struct Progress {
    pub read: usize,
    /// Whether the byte at `read` is wrong, rather than the start of a character that is cut off.
    pub is_stuck: bool,
}

impl Codec {
    /// The codec of the document that starts with `head`, and the length of its byte order mark.
    pub fn detect(head: &[u8]) -> Result<(Codec, usize), Fatal> {
        let (marked, mark) = match head {
            [0, 0, 0xfe, 0xff, rest @ ..] | [0xff, 0xfe, 0, 0, rest @ ..] => {
                return Ok((Codec::utf32(rest, head[0] == 0)?, 4));
            }
            [0, 0, 0, b'<', ..] | [b'<', 0, 0, 0, ..] => return Ok((Codec::utf32(head, head[0] == 0)?, 0)),
            [0x4c, 0x6f, 0xa7, 0x94, ..] => return Ok((Codec::ebcdic(head)?, 0)),
            [b'<', 0, _, 0, ..] => (Some(UTF_16LE), 0),
            [0, b'<', 0, ..] => (Some(UTF_16BE), 0),
            _ => Encoding::for_bom(head).map_or((None, 0), |(encoding, mark)| (Some(encoding), mark)),
        };
        let head = &head[mark..];
        // Enough for the declaration, in any of these encodings.
        let head = &head[..memchr::memchr(b'>', head).map_or(0, |end| head.len().min(end + 2))];
        let (text, _) = marked.unwrap_or(UTF_8).decode_without_bom_handling(head);
        let codec = match declaration::encoding(&text) {
            Some(label) => Codec::declared(label, marked)?,
            None => Codec::of(marked.unwrap_or(UTF_8)),
        };
        Ok((codec, mark))
    }

    #[cold]
    fn utf32(head: &[u8], is_big_endian: bool) -> Result<Codec, Fatal> {
        const NAMES: [&str; 5] = ["utf32", "utf32be", "utf32le", "ucs4", "iso10646ucs4"];
        let (mut codec, mut text) = (Codec::Utf32 { is_big_endian }, String::new());
        codec.decode(head, false, &mut text);
        match declaration::encoding(&text) {
            Some(label) if !NAMES.contains(&&*label::bare(label)) => Err(mislabelled(label, "UTF-32")),
            _ => Ok(codec),
        }
    }

    /// The pages agree on the characters of a declaration, so any of them can read it.
    #[cold]
    fn ebcdic(head: &[u8]) -> Result<Codec, Fatal> {
        let mut text = String::new();
        CodePage::ebcdic(37).inspect(|page| page.decode(head, &mut text));
        let label = declaration::encoding(&text).unwrap_or("none");
        label::page_number(label).and_then(CodePage::ebcdic).map(Codec::Page).ok_or_else(|| {
            let text = format!(
                "the file is in EBCDIC, so its XML declaration must name a supported code page, such as \
                 encoding=\"IBM037\" or \"IBM1047\"; it names {}",
                shown(label)
            );
            wrong_encoding(text).into()
        })
    }

    fn of(encoding: &'static Encoding) -> Codec {
        if encoding == UTF_8 { Codec::Utf8 } else { Codec::other(encoding, Variant::default()) }
    }

    fn other(encoding: &'static Encoding, variant: Variant) -> Codec {
        Codec::Other(Box::new(encoding.new_decoder_without_bom_handling()), variant)
    }

    fn declared(label: &str, marked: Option<&'static Encoding>) -> Result<Codec, Fatal> {
        let is_utf16 = |encoding| encoding == UTF_16LE || encoding == UTF_16BE;
        let known = |label: &str| Encoding::for_label_no_replacement(label.as_bytes());
        let named = match label {
            "UTF-8" | "utf-8" => Some(UTF_8),
            _ => known(label).or_else(|| known(&label::respelt(label))),
        };
        let Some(named) = named else { return Codec::declared_page(label, marked) };
        match marked {
            Some(marked) if marked == named || (is_utf16(marked) && is_utf16(named)) => Ok(Codec::of(marked)),
            Some(marked) => Err(mislabelled(label, if marked == UTF_8 { "UTF-8" } else { "UTF-16" })),
            None if is_utf16(named) => Err(mislabelled(label, "UTF-8")),
            None if named == UTF_8 => Ok(Codec::Utf8),
            None if named != WINDOWS_1252 || label.ends_with("1252") => {
                Ok(Codec::other(named, Variant::new(named, label)))
            }
            None if label.starts_with(['a', 'A', 'u', 'U']) => Ok(Codec::Ascii),
            None => Ok(Codec::Latin1),
        }
    }

    #[cold]
    fn declared_page(label: &str, marked: Option<&'static Encoding>) -> Result<Codec, Fatal> {
        let number = label::page_number(label);
        match (number.and_then(CodePage::dos), marked) {
            (Some(page), None) => Ok(Codec::Page(page)),
            (None, _) if number.and_then(CodePage::ebcdic).is_none() => Err(unsupported(label)),
            _ => {
                Err(mislabelled(label, if marked.is_none_or(|it| it == UTF_8) { "UTF-8" } else { "UTF-16" }))
            }
        }
    }

    /// Appends what `bytes` say to `out`. `last` tells that no more bytes will come.
    pub fn decode(&mut self, bytes: &[u8], last: bool, out: &mut String) -> Progress {
        match self {
            Codec::Utf8 => utf8(bytes, last, out),
            Codec::Ascii => {
                let read = Encoding::ascii_valid_up_to(bytes);
                utf8(&bytes[..read], last, out);
                Progress { read, is_stuck: read < bytes.len() }
            }
            Codec::Latin1 => {
                out.push_str(&encoding_rs::mem::decode_latin1(bytes));
                Progress { read: bytes.len(), is_stuck: false }
            }
            Codec::Page(page) => {
                page.decode(bytes, out);
                Progress { read: bytes.len(), is_stuck: false }
            }
            Codec::Utf32 { is_big_endian } => {
                let number = if *is_big_endian { u32::from_be_bytes } else { u32::from_le_bytes };
                let (units, mut read) = (bytes.as_chunks().0, 0);
                out.extend(
                    units.iter().map_while(|&unit| char::from_u32(number(unit))).inspect(|_| read += 4),
                );
                Progress { read, is_stuck: read < if last { bytes.len() } else { 4 * units.len() } }
            }
            Codec::Other(decoder, variant) => {
                let start = out.len();
                out.reserve(decoder.max_utf8_buffer_length_without_replacement(bytes.len()).unwrap_or(0));
                let (result, read) = decoder.decode_to_string_without_replacement(bytes, out, last);
                variant.correct(out, start);
                Progress { read, is_stuck: matches!(result, DecoderResult::Malformed(..)) }
            }
        }
    }

    /// The same encoding, at the start of a text.
    pub fn afresh(&self) -> Codec {
        match self {
            Codec::Utf8 => Codec::Utf8,
            Codec::Ascii => Codec::Ascii,
            Codec::Latin1 => Codec::Latin1,
            Codec::Page(page) => Codec::Page(page.clone()),
            &Codec::Utf32 { is_big_endian } => Codec::Utf32 { is_big_endian },
            Codec::Other(decoder, variant) => Codec::other(decoder.encoding(), variant.clone()),
        }
    }

    /// `text` in this encoding, with a character reference for each character that it lacks.
    pub fn encode(&self, text: &str) -> Vec<u8> {
        match self {
            Codec::Utf8 => text.into(),
            Codec::Ascii => single_bytes(text, |c| u8::try_from(c).ok().filter(u8::is_ascii)),
            Codec::Latin1 => single_bytes(text, |c| u8::try_from(c).ok()),
            Codec::Page(page) => single_bytes(text, |c| page.byte_of(c)),
            Codec::Utf32 { is_big_endian } => {
                let bytes = if *is_big_endian { u32::to_be_bytes } else { u32::to_le_bytes };
                text.chars().map(u32::from).flat_map(bytes).collect()
            }
            Codec::Other(decoder, variant) => match decoder.encoding() {
                // encoding_rs reads these two, but does not write them.
                encoding if encoding == UTF_16LE => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
                encoding if encoding == UTF_16BE => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
                encoding => encoding.encode(&variant.for_encoder(text)).0.into_owned(),
            },
        }
    }

    /// The message for getting stuck before `rest`.
    pub fn stuck(&self, rest: &[u8]) -> Message {
        let byte = rest.first().copied().unwrap_or_default();
        let western = WINDOWS_1252.decode_without_bom_handling(&[byte]).0.into_owned();
        let text = match self {
            Codec::Other(decoder, _) => {
                let name = decoder.encoding().name();
                format!("the bytes here are not {name}: correct the encoding in the XML declaration")
            }
            Codec::Ascii => format!(
                "byte 0x{byte:02X} is not US-ASCII, which the XML declaration names: declare the encoding that \
                 the file is in, such as UTF-8"
            ),
            Codec::Utf32 { .. } => "the bytes here are not UTF-32, which the file starts in".to_owned(),
            Codec::Utf8 | Codec::Latin1 | Codec::Page(_) => format!(
                "byte 0x{byte:02X} is not UTF-8; in windows-1252 it would be '{}'. Save the file as UTF-8, or \
                 declare its real encoding, as in <?xml version=\"1.0\" encoding=\"windows-1252\"?>",
                shown(&western)
            ),
        };
        wrong_encoding(text)
    }
}

fn single_bytes(text: &str, byte_of: impl Fn(char) -> Option<u8>) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(text.len());
    for c in text.chars() {
        match byte_of(c) {
            Some(byte) => bytes.push(byte),
            None => bytes.extend(format!("&#{};", u32::from(c)).chars().filter_map(&byte_of)),
        }
    }
    bytes
}

fn utf8(bytes: &[u8], last: bool, out: &mut String) -> Progress {
    // Leave the last character for the next time if it may be cut off, so that one pass suffices.
    let lead = bytes.iter().rev().take(3).position(|&byte| byte >= 0xc0).filter(|_| !last);
    let bytes = &bytes[..bytes.len() - lead.map_or(0, |lead| lead + 1)];
    let good = simdutf8::basic::from_utf8(bytes)
        .unwrap_or_else(|_| bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid()));
    out.push_str(good);
    Progress { read: good.len(), is_stuck: good.len() < bytes.len() }
}

fn wrong_encoding(text: String) -> Message {
    Message::fatal("xml.encoding", text).rule("XML 4.3.3")
}

fn unsupported(label: &str) -> Fatal {
    let label = shown(label);
    wrong_encoding(format!(
        "the encoding {label} is not supported: use UTF-8, UTF-16, or a name such as ISO-8859-1 or windows-1252"
    ))
    .found(&label).into()
}

fn mislabelled(label: &str, actual: &str) -> Fatal {
    wrong_encoding(format!(
        "the XML declaration says encoding=\"{label}\", but the file starts as {actual} does: declare \
         encoding=\"{actual}\", or save the file as {label}"
    ))
    .found(label)
    .expected(actual)
    .into()
}
