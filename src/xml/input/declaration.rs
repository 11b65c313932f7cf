//! `[23] XMLDecl`

use crate::xml::chars::is_space;
use crate::xml::syntax::{Cursor, SyntaxError};

pub struct Declaration<'t> {
    pub encoding: Option<&'t str>,
    pub standalone: bool,
    pub is_version_1_1: bool,
    /// The index just past its `?>`.
    pub end: usize,
}

pub fn starts(text: &[u8]) -> bool {
    text.strip_prefix(b"<?xml").and_then(<[u8]>::first).is_some_and(|&byte| is_space(byte))
}

/// The declaration that [`starts`] found at the start of `text`.
pub fn parse(text: &str) -> Result<Declaration<'_>, SyntaxError> {
    let mut cursor = Cursor { text, at: "<?xml".len() };
    let version = setting(&mut cursor, "version", "a version such as \"1.0\"", is_version)?;
    if version.is_none() {
        cursor.skip_space();
        return Err(cursor.error("version=\"1.0\" first"));
    }
    let encoding = setting(&mut cursor, "encoding", "an encoding's name, such as UTF-8", is_encoding_name)?;
    let standalone = setting(&mut cursor, "standalone", "yes or no", |value| matches!(value, "yes" | "no"))?;
    cursor.skip_space();
    cursor.expect("?>", "'?>' after version, encoding and standalone, in that order and in lower case")?;
    Ok(Declaration {
        encoding,
        standalone: standalone == Some("yes"),
        is_version_1_1: version == Some("1.1"),
        end: cursor.at,
    })
}

/// `S name Eq value`, if `name` comes next.
fn setting<'t>(
    cursor: &mut Cursor<'t>,
    name: &str,
    expected: &'static str,
    is_right: fn(&str) -> bool,
) -> Result<Option<&'t str>, SyntaxError> {
    let start = cursor.at;
    if !(cursor.skip_space() && cursor.eat(name)) {
        cursor.at = start;
        return Ok(None);
    }
    cursor.skip_space();
    cursor.expect("=", "'='")?;
    cursor.skip_space();
    let value_at = cursor.at + 1;
    let value = cursor.quoted()?;
    if is_right(value) { Ok(Some(value)) } else { Err(SyntaxError::new(value_at, expected)) }
}

/// `[26] VersionNum`
fn is_version(value: &str) -> bool {
    value
        .strip_prefix("1.")
        .is_some_and(|minor| !minor.is_empty() && minor.bytes().all(|b| b.is_ascii_digit()))
}

/// `[81] EncName`
fn is_encoding_name(value: &str) -> bool {
    value.starts_with(|c: char| c.is_ascii_alphabetic())
        && value.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte))
}

/// The encoding that `text` declares. A declaration that does not parse is the reader's to report.
pub fn encoding(text: &str) -> Option<&str> {
    // `[77] TextDecl`, with which a DTD starts, needs no version.
    let without_version =
        || setting(&mut Cursor { text, at: "<?xml".len() }, "encoding", "", is_encoding_name).ok()?;
    starts(text.as_bytes())
        .then(|| parse(text).map_or_else(|_| without_version(), |it| it.encoding))
        .flatten()
}
