//! Why a location leads to no file, and what the user can do about it.

use std::fmt;
use std::path::{Path, PathBuf};

use super::display_path;
use crate::message::visible;

const LOCATION_CHARS: usize = 300;
const CANDIDATES_SHOWN: usize = 5;

/// A location or a namespace that leads to no usable file. Displays as a clause that says what to pass.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unresolved {
    /// The location as written, or else the namespace.
    wanted: String,
    pub(super) cause: Cause,
    /// Why a catalog that might have known it was passed over.
    skipped_catalog: Option<Box<str>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Cause {
    /// Only a namespace was given, and nothing maps it.
    NoLocation,
    Url,
    /// A drive letter or a network share.
    OtherMachine,
    Missing(PathBuf),
    Unreadable(String),
    NotRegular,
    /// Says nothing of whether the file exists.
    Outside,
    /// A catalog maps the location to this, which is no local file.
    BadTarget(String),
    NotInFolder(PathBuf),
    Ambiguous(Vec<PathBuf>),
}

impl Unresolved {
    pub(super) fn new(wanted: &str, cause: Cause) -> Self {
        let mut wanted = visible(wanted).into_owned();
        if let Some((cut, _)) = wanted.char_indices().nth(LOCATION_CHARS) {
            wanted.replace_range(cut.., "…");
        }
        Unresolved { wanted, cause, skipped_catalog: None }
    }

    /// As it is told of a file that Schematron rules refer to.
    pub fn for_rules(&self) -> String {
        match self.cause {
            Cause::Url | Cause::OtherMachine => {
                format!(
                    "`{}` is not a local file, and rules open no connection; refer to a copy",
                    self.wanted
                )
            }
            _ => self.to_string(),
        }
    }

    pub(super) fn despite(self, skipped_catalog: Option<&String>) -> Self {
        Unresolved { skipped_catalog: skipped_catalog.map(|it| it.as_str().into()), ..self }
    }

    /// Whether the location lies outside the allowed folders, as opposed to leading nowhere.
    pub fn is_forbidden(&self) -> bool {
        self.cause == Cause::Outside
    }

    /// Whether only a namespace was asked for, and nobody knows it.
    pub fn is_absent(&self) -> bool {
        matches!(self.cause, Cause::NoLocation | Cause::NotInFolder(_))
    }

    /// Whether the text ends by saying which option to pass.
    pub fn has_advice(&self) -> bool {
        matches!(self.cause, Cause::NoLocation | Cause::Url | Cause::OtherMachine | Cause::Outside)
    }

    /// Whether several files fit and none fits best.
    pub fn is_ambiguous(&self) -> bool {
        matches!(self.cause, Cause::Ambiguous(_))
    }
}

impl fmt::Display for Unresolved {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const LOCAL_COPY: &str = "pass --schema-dir with the folder of a local copy, or --catalog";
        let wanted = &self.wanted;
        let shown = |path: &Path| visible(&display_path(path)).into_owned();
        if let Some(skipped) = &self.skipped_catalog {
            write!(f, "a catalog was passed over ({skipped}), and ")?;
        }
        match &self.cause {
            Cause::NoLocation if wanted.is_empty() => write!(f, "no location is given; {LOCAL_COPY}"),
            Cause::NoLocation => write!(f, "no location is given for the namespace `{wanted}`; {LOCAL_COPY}"),
            Cause::Url => write!(
                f,
                "`{wanted}` is a URL, and validation never opens one; {LOCAL_COPY} \
                 (`xmlgate schema fetch URL --into DIR` makes a copy and DIR/catalog.xml)"
            ),
            Cause::OtherMachine => write!(f, "`{wanted}` is a path on another machine; {LOCAL_COPY}"),
            Cause::Missing(path) if shown(path) == *wanted || wanted.ends_with('…') => {
                write!(f, "`{wanted}` does not exist")
            }
            Cause::Missing(path) => write!(f, "`{wanted}` does not exist (looked for {})", shown(path)),
            Cause::Unreadable(why) => write!(f, "`{wanted}` cannot be read: {why}"),
            Cause::NotRegular => write!(f, "`{wanted}` is not a regular file"),
            Cause::Outside => {
                write!(f, "`{wanted}` lies outside the allowed folders; pass --allow with its folder")
            }
            Cause::BadTarget(target) => {
                write!(f, "the catalog maps `{wanted}` to {}, which is not a local file", visible(target))
            }
            Cause::NotInFolder(folder) if wanted.is_empty() => {
                write!(f, "no schema in {} declares that element", shown(folder))
            }
            Cause::NotInFolder(folder) => write!(f, "no schema in {} fits `{wanted}`", shown(folder)),
            Cause::Ambiguous(files) => {
                let names: Vec<_> = files.iter().take(CANDIDATES_SHOWN).map(|file| shown(file)).collect();
                let more = if files.len() > names.len() { ", …" } else { "" };
                write!(f, "{} schemas fit equally well ({}{more})", files.len(), names.join(", "))
            }
        }
    }
}

impl std::error::Error for Unresolved {}
