//! Functions for `#[serde(deserialize_with)]`. They work with any serde format.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use serde::de::{Deserialize, Deserializer, Error, SeqAccess, Visitor};

/// The newtype names by which the reader knows a field for a path, or for a list of paths.
pub(super) const PATH: &str = "Path";
pub(super) const PATHS: &str = "Paths";

/// A path. In a job file it starts from the file's folder.
pub fn path<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<PathBuf>, D::Error> {
    Ok(Option::<OnePath>::deserialize(deserializer)?.map(|path| path.0))
}

/// One path or a list of them.
pub fn paths<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<PathBuf>, D::Error> {
    deserializer.deserialize_newtype_struct(PATHS, PathsVisitor)
}

/// A list in which each value may hold several, with commas between them.
pub fn comma_separated<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    let values = Vec::<String>::deserialize(deserializer)?;
    Ok(values.iter().flat_map(|value| value.split(',')).map(String::from).collect())
}

/// A value that its `FromStr` makes of text.
pub fn parsed<'de, D, T>(deserializer: D) -> Result<T, D::Error>
where
    D: Deserializer<'de>,
    T: FromStr<Err: fmt::Display>,
{
    String::deserialize(deserializer)?.parse().map_err(D::Error::custom)
}

/// Unlike a `PathBuf` in serde, it need not be UTF-8.
struct OnePath(PathBuf);

impl<'de> Deserialize<'de> for OnePath {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let paths = deserializer.deserialize_newtype_struct(PATH, PathsVisitor)?;
        let [path] = paths.try_into().map_err(|_| D::Error::custom("expected one path"))?;
        Ok(OnePath(path))
    }
}

struct PathsVisitor;

impl<'de> Visitor<'de> for PathsVisitor {
    type Value = Vec<PathBuf>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a path or a list of paths")
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, inner: D) -> Result<Self::Value, D::Error> {
        inner.deserialize_any(self)
    }

    fn visit_str<E: Error>(self, path: &str) -> Result<Self::Value, E> {
        Ok(vec![path.into()])
    }

    #[cfg(unix)]
    fn visit_bytes<E: Error>(self, path: &[u8]) -> Result<Self::Value, E> {
        Ok(vec![<std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(path).into()])
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| list.next_element().transpose())
            .map(|it| it.map(|OnePath(path)| path))
            .collect()
    }
}
