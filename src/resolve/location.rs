//! Locations as people write them, turned into paths.

use std::borrow::Cow;
use std::path::{Component, Path, PathBuf};

use percent_encoding::percent_decode_str;

use super::unresolved::Cause;

/// No file system takes a longer path, and the work below grows with the length.
const LONGEST: usize = 4096;

/// `location` with forward slashes and without %-escapes: the form in which two are compared.
pub(super) fn plain(location: &str) -> String {
    let location = location.trim();
    percent_decode_str(location).decode_utf8().unwrap_or(Cow::Borrowed(location)).replace('\\', "/")
}

/// The segments of a location's path, the file name first.
pub(super) fn segments_backwards(plain: &str) -> impl Iterator<Item = &str> {
    plain.split(['?', '#']).next().unwrap_or_default().rsplit('/')
}

/// The paths that `location` may mean when a file in `folder` says it, the likelier first.
pub(super) fn paths(location: &str, folder: &Path) -> Result<Vec<PathBuf>, Cause> {
    if location.len() > LONGEST {
        return Err(Cause::Unreadable("the name is too long".into()));
    }
    let mut spellings = vec![plain(location)];
    if location.contains('%') {
        // Browsers save files under names with the escapes left in.
        spellings.push(location.trim().replace('\\', "/"));
    }
    spellings.extend(location.split_once('#').map(|(file, _)| plain(file)));
    spellings.iter().map(|spelling| Ok(normalized(&folder.join(local_part(spelling)?)))).collect()
}

fn local_part(location: &str) -> Result<&str, Cause> {
    let path = match location.split_once(':') {
        Some((scheme, rest)) if scheme.eq_ignore_ascii_case("file") => {
            let rest = rest.strip_prefix("//localhost").unwrap_or(rest);
            let rest = rest.strip_prefix("//").filter(|path| path.starts_with('/')).unwrap_or(rest);
            rest.strip_prefix('/').filter(|path| has_drive(path)).unwrap_or(rest)
        }
        Some((scheme, _)) if is_scheme(scheme) => return Err(Cause::Url),
        _ => location,
    };
    // Windows would open a connection for a share.
    if path.starts_with("//") || (has_drive(path) && !cfg!(windows)) {
        return Err(Cause::OtherMachine);
    }
    Ok(path)
}

/// RFC 3986's `scheme`, but for a single letter, which is a drive.
fn is_scheme(text: &str) -> bool {
    text.len() > 1
        && text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c))
}

fn has_drive(path: &str) -> bool {
    matches!(path.as_bytes(), [letter, b':', ..] if letter.is_ascii_alphabetic())
}

/// The absolute `path` without `.` and `..`, removed as in a URI: by the letter.
pub(super) fn normalized(path: &Path) -> PathBuf {
    let mut result = PathBuf::with_capacity(path.as_os_str().len());
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => drop(result.pop()),
            other => result.push(other),
        }
    }
    result
}
