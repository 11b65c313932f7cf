//! `xsi:schemaLocation` and `xsi:noNamespaceSchemaLocation`, as people write them.

use std::borrow::Cow;

use smallvec::SmallVec;

use crate::xml::{Reader, XML_NAMESPACE};
use crate::xsd::schema::XSI_NAMESPACE;

/// A document's word on where the schema of one namespace is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Hint<'a> {
    /// Empty for no namespace.
    pub namespace: Cow<'a, str>,
    pub location: Cow<'a, str>,
    /// It came without a namespace, and was given its element's.
    pub is_lone: bool,
}

pub(super) type Hints<'a> = SmallVec<[Hint<'a>; 2]>;

impl Hint<'_> {
    pub fn to_static(&self) -> Hint<'static> {
        let (namespace, location) = (self.namespace.to_string().into(), self.location.to_string().into());
        Hint { namespace, location, is_lone: self.is_lone }
    }

    /// Whether its namespace needs no schema.
    pub fn is_built_in(&self) -> bool {
        matches!(&*self.namespace, XSI_NAMESPACE | XML_NAMESPACE)
    }
}

/// The hints on the reader's current start tag: at most one more than the limit.
pub(super) fn hints_of<'r>(reader: &'r Reader) -> Hints<'r> {
    let mut hints = Hints::new();
    let mut add = |namespace: &'r str, location: &'r str, is_lone| {
        hints.push(Hint { namespace: namespace.into(), location: location.into(), is_lone });
        hints.len() <= reader.limits().max_hints
    };
    for attribute in reader.attributes().filter(|attribute| attribute.namespace == XSI_NAMESPACE) {
        let mut rest = attribute.value.trim_ascii();
        if attribute.local == "noNamespaceSchemaLocation" && !rest.is_empty() {
            add("", rest, false);
        }
        while attribute.local == "schemaLocation" && !rest.is_empty() {
            let (first, after) = split_word(rest);
            let (location, after) = split_location(after);
            rest = after;
            let has_room = if !location.is_empty() {
                add(first, location, false)
            } else {
                // A namespace without its location says nothing.
                first == reader.namespace() || add(reader.namespace(), first, true)
            };
            if !has_room {
                break;
            }
        }
    }
    hints
}

fn split_word(text: &str) -> (&str, &str) {
    let bytes = text.as_bytes();
    // Other white space gets into an attribute only as a character reference.
    let end = memchr::memchr3(b' ', b'\n', b'\t', bytes).unwrap_or(bytes.len());
    (text[..end].trim_ascii_end(), text[end..].trim_ascii_start())
}

/// Takes one word, or the few that make up a path with spaces such as `vendor files/stock v2.xsd`.
fn split_location(text: &str) -> (&str, &str) {
    const MOST_WORDS: usize = 16;
    let plain = split_word(text);
    let has_extension = |word: &str| {
        word.rsplit_once('.').is_some_and(|(_, end)| {
            matches!(end.len(), 2..=4) && end.bytes().all(|b| b.is_ascii_alphabetic())
        })
    };
    let mut rest = plain.1;
    for _ in 0..MOST_WORDS {
        let (word, after) = split_word(rest);
        // A colon marks the next namespace.
        if word.is_empty() || word.contains(':') || has_extension(plain.0) {
            break;
        }
        if word.rsplit_once('.').is_some_and(|(_, end)| end.eq_ignore_ascii_case("xsd")) {
            return (text[..text.len() - after.len()].trim_ascii_end(), after);
        }
        rest = after;
    }
    plain
}
