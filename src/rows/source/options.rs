//! Every option that says what to read.

use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use serde::Deserialize;

use crate::options;
use crate::records::RecordPath;
use crate::rows::unpacking::Wrapping;
use crate::rows::{Failure, Format, Unpacker};
use crate::unpack::{self, Compression, has_extension, is_metadata};

/// What a run reads. Each field is also a flag and a job-file key.
#[derive(Clone, Debug, Default, PartialEq, Eq, clap::Args, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[command(next_help_heading = "Input", about = None, long_about = None)]
pub struct InputOptions {
    /// Files, folders, archives, tables, or - for standard input
    #[arg(value_name = "INPUT", required = true)]
    #[serde(deserialize_with = "options::paths")]
    pub input: Vec<PathBuf>,
    /// Which files to take from folders and archives, in any case; repeatable [default: *.xml and *.p7m, packed or not; or tables with --column]
    #[arg(long, value_name = "GLOB")]
    pub pattern: Vec<String>,
    /// The column of a table that holds the document
    #[arg(long, value_name = "NAME")]
    pub column: Option<String>,
    /// The column of a table that holds the document's path
    #[arg(long, value_name = "NAME")]
    pub path_column: Option<String>,
    /// What stands between the values of a CSV table [default: as its header shows]
    #[arg(long, value_name = "CHAR")]
    pub delimiter: Option<String>,
    /// What stands before a quote within a quoted CSV value, such as Spark's backslash [default: another quote]
    #[arg(long, value_name = "CHAR")]
    pub escape: Option<String>,
    /// The encoding of CSV and JSON Lines tables without a byte order mark [default: UTF-8]
    #[arg(long, value_name = "NAME")]
    pub encoding: Option<String>,
    /// The format of the inputs, where their names do not tell it
    #[arg(long, value_enum, ignore_case = true, value_name = "FORMAT")]
    pub input_format: Option<Format>,
    /// Judge each element at this path as a document: itself, or its text if it has no child elements
    #[arg(long, value_name = "PATH")]
    pub payload: Option<RecordPath>,
    /// The cell, the file or the payload's text is base64
    #[arg(long)]
    pub base64: bool,
    /// A file holds several documents, one after another
    #[arg(long)]
    pub joined: bool,
}

impl InputOptions {
    /// The column that the user named, for the document or for its path.
    pub(super) fn named_column(&self) -> Option<&str> {
        self.column.as_deref().or(self.path_column.as_deref())
    }

    pub(super) fn unpacker(&self) -> Result<Unpacker, Failure> {
        // With a column, the pattern is for the tables, and not for an archive that a cell leads to.
        let pattern = if self.named_column().is_some() { Pattern::Documents } else { Pattern::new(self)? };
        Ok(Unpacker {
            wrapping: Wrapping {
                payload: self.payload.clone().map(Into::into),
                base64: self.base64,
                joined: self.joined,
            },
            is_wanted: Box::new(move |path| pattern.takes(path)),
            left_alone: 0.into(),
        })
    }
}

pub(super) fn bad(text: impl Into<String>) -> Failure {
    Failure::setup("run.options", text)
}

/// Which files of a folder or an archive are inputs.
pub(super) enum Pattern {
    Documents,
    Tables,
    /// What a drop folder takes without `pattern`, so that nothing in it goes unnoticed.
    Everything,
    /// One set for names, and one for the patterns with a `/`, which match the whole relative path.
    Globs(GlobSet, GlobSet),
}

impl Pattern {
    pub fn new(options: &InputOptions) -> Result<Pattern, Failure> {
        if options.pattern.is_empty() {
            return Ok(if options.named_column().is_some() { Pattern::Tables } else { Pattern::Documents });
        }
        let set = |has_slash: bool| {
            let mut set = GlobSetBuilder::new();
            for glob in options.pattern.iter().filter(|glob| glob.contains('/') == has_slash) {
                set.add(GlobBuilder::new(glob).case_insensitive(true).literal_separator(true).build()?);
            }
            set.build()
        };
        let sets = set(false).and_then(|names| Ok(Pattern::Globs(names, set(true)?)));
        sets.map_err(|e| bad(format!("--pattern: {e}")))
    }

    /// Whether the file at this relative path is an input. A compressed file counts as what it holds, too.
    pub fn matches(&self, path: &Path) -> bool {
        let is_match = match self {
            Pattern::Documents => has_extension(path, "xml") || has_extension(path, "p7m"),
            Pattern::Tables => Format::of(path) != Format::Xml,
            // A hidden file such as `.DS_Store` is the sender's system's, unless it is named as a document or table.
            Pattern::Everything => {
                !path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
                    || Pattern::Documents.matches(path)
                    || Pattern::Tables.matches(path)
            }
            Pattern::Globs(names, paths) => {
                names.is_match(path.file_name().unwrap_or_default()) || paths.is_match(path)
            }
        };
        is_match || Compression::unpacked_name(path).is_some_and(|inner| self.matches(&inner))
    }

    /// Whether the file at this relative path is an input, or is an archive that may hold some.
    pub fn takes(&self, path: &Path) -> bool {
        // `report.gz` and `report-2027.01.gz` do not say what they hold, and mostly hold XML.
        let names_a_format = |inner: &Path| {
            let extension = inner.extension().unwrap_or_default().as_encoded_bytes();
            (1..=7).contains(&extension.len())
                && extension.iter().all(u8::is_ascii_alphanumeric)
                && !extension.iter().all(u8::is_ascii_digit)
        };
        let is_unnamed = matches!(self, Pattern::Documents)
            && Compression::unpacked_name(path).is_some_and(|it| !names_a_format(&it));
        !is_metadata(path) && (self.matches(path) || is_unnamed || unpack::Format::is_archive_name(path))
    }
}
