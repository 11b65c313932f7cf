//! What a file is, by its first bytes.

use std::path::Path;

use super::{Compression, base64};

/// How many of a file's first bytes are enough to tell what it is.
pub const HEAD: usize = 8 << 10;

/// How the object identifier of a CMS content type starts (RFC 5652), with its tag and length.
const CONTENT_TYPE: &[u8] = b"\x06\x09\x2a\x86\x48\x86\xf7\x0d\x01\x07";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// XML, or anything else that is left to the XML reader to explain.
    Text,
    Compressed(Compression),
    Zip,
    Tar,
    Wrapped(Wrapper),
    /// A binary format that holds no XML for us, with its usual extension and its media type.
    Other(&'static str, &'static str),
}

/// A file that holds one document, and that matters in its own right.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wrapper {
    /// A CMS envelope.
    Signed,
    /// A PDF, which may have a Factur-X or ZUGFeRD invoice attached.
    Pdf,
}

impl Wrapper {
    pub fn extension(self) -> &'static str {
        match self {
            Wrapper::Signed => "p7m",
            Wrapper::Pdf => "pdf",
        }
    }
}

impl Format {
    /// The format of the file `name` that starts with `bytes`.
    #[inline]
    pub fn of(bytes: &[u8], name: &Path) -> Format {
        if Format::starts_as_xml(bytes) {
            Format::Text
        } else {
            Format::of_other(&bytes[..bytes.len().min(HEAD)], name)
        }
    }

    /// Whether `bytes` start with a tag in UTF-8 or the like, as nearly all documents do.
    pub fn starts_as_xml(bytes: &[u8]) -> bool {
        bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).trim_ascii_start().starts_with(b"<")
    }

    #[cold]
    fn of_other(head: &[u8], name: &Path) -> Format {
        // A tar starts with a file's name, which may look like any other format's mark.
        if infer::archive::is_tar(head) && head[..100].contains(&0) || head.get(257..263) == Some(b"ustar\0")
        {
            return Format::Tar;
        }
        if is_signed(head) || is_signed(&base64::decode_start(head)) {
            return Format::Wrapped(Wrapper::Signed);
        }
        // Text may start with the few letters that mark a binary format, or mention `%PDF`.
        let is_binary = head.iter().any(|byte| matches!(byte, 0..=8 | 0x0e..0x20));
        let is_utf16 = matches!(
            head,
            [0xff, 0xfe, ..]
                | [0xfe, 0xff, ..]
                | [0, 0, 0xfe, 0xff, ..]
                | [0, b'<', ..]
                | [0, 0, 0, b'<', ..]
        );
        if head.trim_ascii_start().starts_with(b"%PDF-") {
            return Format::Wrapped(Wrapper::Pdf);
        }
        // A zip may have a program in front, an office file is a zip too, and the oldest tars have no mark.
        let by_name = [("zip", Format::Zip), ("tar", Format::Tar)]
            .into_iter()
            .find(|(it, _)| has_extension(name, it) && !is_utf16)
            .map(|(_, format)| format);
        let Some(kind) = infer::get(head).filter(|_| is_binary && !is_utf16) else {
            return by_name.unwrap_or(Format::Text);
        };
        match kind.extension() {
            "gz" => Format::Compressed(Compression::Gzip),
            "bz2" => Format::Compressed(Compression::Bzip2),
            "xz" => Format::Compressed(Compression::Xz),
            "zst" => Format::Compressed(Compression::Zstd),
            "zip" => Format::Zip,
            "pdf" => Format::Wrapped(Wrapper::Pdf),
            extension => by_name.unwrap_or(Format::Other(extension, kind.mime_type())),
        }
    }

    /// Whether a file's name says that it holds several others.
    pub fn is_archive_name(name: &Path) -> bool {
        match Compression::unpacked_name(name) {
            Some(inner) => Format::is_archive_name(&inner),
            None => has_extension(name, "zip") || has_extension(name, "tar"),
        }
    }
}

fn is_signed(head: &[u8]) -> bool {
    // A SEQUENCE, whose length takes one to five bytes.
    head.first() == Some(&0x30)
        && (2..=6).any(|start| head.get(start..).is_some_and(|it| it.starts_with(CONTENT_TYPE)))
}

/// Each file's name is asked this many times, and `Path::extension` would parse the whole path for each.
#[inline]
pub fn has_extension(path: &Path, extension: &str) -> bool {
    let bytes = path.as_os_str().as_encoded_bytes();
    let (stem, end) = bytes.split_at(bytes.len().saturating_sub(extension.len()));
    matches!(stem, [.., last, b'.'] if !std::path::is_separator(char::from(*last)))
        && end.eq_ignore_ascii_case(extension.as_bytes())
}

/// Whether this relative path is one of those in which macOS keeps a file's attributes, under that file's name.
pub fn is_metadata(path: &Path) -> bool {
    let mut steps = path.as_os_str().as_encoded_bytes().rsplit(|&byte| std::path::is_separator(byte.into()));
    steps.next().is_some_and(|name| name.starts_with(b"._")) || steps.any(|folder| folder == b"__MACOSX")
}
