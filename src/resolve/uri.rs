//! Absolute URIs, for catalogs.
//!
//! The `url` crate would add 27 crates to the validator, nearly all for host names, which catalogs only compare.

use std::fmt;
use std::path::{Component, Path, PathBuf, Prefix};

use iri_string::types::{UriAbsoluteString, UriReferenceStr};
use percent_encoding::{AsciiSet, CONTROLS, NON_ALPHANUMERIC, percent_decode_str, percent_encode};

/// What people write in a location though RFC 3986 wants it escaped.
const NOT_IN_A_URI: &AsciiSet = &CONTROLS
    .add(b' ')
    .add(b'"')
    .add(b'<')
    .add(b'>')
    .add(b'[')
    .add(b']')
    .add(b'^')
    .add(b'`')
    .add(b'{')
    .add(b'|')
    .add(b'}');

/// Normalized, and without a fragment.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Uri(UriAbsoluteString);

impl Uri {
    /// `None` if `text` is relative.
    pub fn parse(text: &str) -> Option<Uri> {
        escaped(text).parse().ok().map(Uri)
    }

    /// `None` if `path` is relative.
    pub fn of_file(path: &Path) -> Option<Uri> {
        let mut text = String::from("file://");
        for component in path.is_absolute().then(|| path.components())? {
            text += &match component {
                Component::RootDir => continue,
                Component::Prefix(prefix) => match prefix.kind() {
                    Prefix::Disk(letter) | Prefix::VerbatimDisk(letter) => format!("/{}:", letter as char),
                    Prefix::UNC(host, share) | Prefix::VerbatimUNC(host, share) => {
                        reference(&Path::new(host).join(share))
                    }
                    _ => return None,
                },
                segment => format!("/{}", reference(segment.as_ref())),
            };
        }
        text.parse().ok().map(Uri)
    }

    /// As [`Self::of_file`], with the final slash that makes a reference start inside the folder.
    pub fn of_folder(path: &Path) -> Option<Uri> {
        format!("{}/", Uri::of_file(path)?).parse().ok().map(Uri)
    }

    /// Where `reference` leads from here.
    pub fn join(&self, reference: &str) -> Option<Uri> {
        let reference = escaped(reference);
        // RFC 3986, 5.2.2, lets `file:a.xsd` be relative to a file, and Java's tools read it so.
        let reference = match reference.split_once(':') {
            Some((scheme, path)) if scheme.eq_ignore_ascii_case(self.0.scheme_str()) => path,
            _ => &reference,
        };
        let joined = UriReferenceStr::new(reference).ok()?.resolve_against(&self.0).and_normalize();
        joined.to_string().parse().ok().map(Uri)
    }

    /// The local path that it names, if it names one. A final slash is kept.
    pub fn path(&self) -> Option<PathBuf> {
        let path =
            Some(self.0.path_str()).filter(|path| self.0.scheme_str() == "file" && path.starts_with('/'))?;
        let decoded = percent_decode_str(path);
        match self.0.authority_str().unwrap_or_default() {
            #[cfg(unix)]
            "" | "localhost" => Some(
                <std::ffi::OsString as std::os::unix::ffi::OsStringExt>::from_vec(decoded.collect()).into(),
            ),
            #[cfg(not(unix))]
            "" | "localhost" => Some(decoded.decode_utf8().ok()?[1..].replace('/', "\\").into()),
            #[cfg(windows)]
            host => Some(format!("//{host}{}", decoded.decode_utf8().ok()?).replace('/', "\\").into()),
            #[cfg(not(windows))]
            _ => None,
        }
    }
}

impl fmt::Display for Uri {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// The relative `path` as a URI reference.
pub fn reference(path: &Path) -> String {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'-').remove(b'_');
    let segments = path.iter().map(|segment| percent_encode(segment.as_encoded_bytes(), ESCAPED).to_string());
    segments.collect::<Vec<_>>().join("/")
}

/// A location as RFC 3986 wants it written, without its fragment.
fn escaped(location: &str) -> String {
    let location = location.trim().split('#').next().unwrap_or_default().replace('\\', "/");
    if UriReferenceStr::new(&location).is_ok() {
        return location;
    }
    let escape = |text: &str| percent_encode(text.as_bytes(), NOT_IN_A_URI).to_string();
    let mut parts = location.split('%');
    let first = escape(parts.next().unwrap_or_default());
    parts.fold(first, |text, part| {
        let is_escape =
            part.as_bytes().get(..2).is_some_and(|digits| digits.iter().all(u8::is_ascii_hexdigit));
        text + if is_escape { "%" } else { "%25" } + &escape(part)
    })
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_location_leads_where_the_url_crate_says() {
        let catalog = Path::new("/my schemas/gepr\u{fc}ft/100%/catalog.xml");
        let locations = [
            "a.xsd",
            " ./sub dir/\u{e4}.xsd ",
            "..\\up\\a.xsd",
            "../../../../../a.xsd",
            "folder/",
            "",
            "a%20b.xsd",
            "50% [new].xsd",
            "a.xsd?v=1#top",
            "/etc/a.xsd",
            "file:a.xsd",
            "file:/etc/a.xsd",
            "FILE:///etc/a.xsd",
            "file://localhost/etc/a.xsd",
            "file://server/share/a.xsd",
            "https://example.com/a.xsd",
            "http://[::1]:8080/a.xsd",
            "urn:example:a",
        ];
        for location in locations {
            let theirs = url::Url::from_file_path(catalog).unwrap().join(location).unwrap();
            let theirs = theirs.to_file_path().ok().filter(|_| theirs.scheme() == "file");
            let ours = Uri::of_file(catalog).unwrap().join(location).unwrap().path();
            assert_eq!(ours.map(PathBuf::into_os_string), theirs.map(PathBuf::into_os_string), "{location}");
        }
    }
}
