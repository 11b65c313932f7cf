//! How tables are read, as the options and a replay say.

use std::collections::HashMap;
use std::sync::Arc;

use encoding_rs::Encoding;

use super::options::{InputOptions, bad};
use crate::resolve::Roots;
use crate::rows::table::{ReadOptions, Spellings};
use crate::rows::{Failure, Reading, Recipe, RejectColumns};

/// The rejects that one part of a replay reads. Each row is read by exactly one part.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Selection {
    /// The number of the part that judges the rows of each recipe. Part 0 also reads the others, to write them back.
    pub judges: Arc<HashMap<Recipe, usize>>,
    pub part: usize,
}

pub(super) struct Settings {
    pub column: Option<String>,
    pub holds_paths: bool,
    pub needs_document: bool,
    /// Present in a replay, which writes the table anew.
    pub replayed: Option<Selection>,
    delimiter: Option<u8>,
    escape: Option<u8>,
    encoding: Option<&'static Encoding>,
    pub roots: Roots,
    pub rejects: RejectColumns,
    /// The names of the columns that the tables so far have had.
    pub spellings: Spellings,
}

impl Settings {
    pub fn new(options: &InputOptions, roots: Roots, rejects: &RejectColumns) -> Result<Settings, Failure> {
        Ok(Settings {
            column: options.named_column().map(String::from),
            holds_paths: options.path_column.is_some(),
            needs_document: false,
            replayed: None,
            delimiter: options.delimiter.as_deref().map(delimiter).transpose()?,
            escape: options.escape.as_deref().filter(|it| *it != "\"").map(escape).transpose()?,
            // A decoder of UTF-8 would replace bad bytes, where a row with them has to be rejected.
            encoding: options
                .encoding
                .as_deref()
                .map(encoding)
                .transpose()?
                .filter(|it| *it != encoding_rs::UTF_8),
            roots,
            rejects: rejects.clone(),
            spellings: Spellings::default(),
        })
    }

    pub fn for_reader(&self, reading: &Reading) -> ReadOptions<'_> {
        ReadOptions {
            column: self.column.as_deref(),
            error_columns: self.rejects.names(),
            holds_rejects: self.replayed.is_some(),
            spellings: Some(&self.spellings),
            delimiter: self.delimiter,
            escape: self.escape,
            encoding: self.encoding,
            max_row_size: reading.limits.max_record_size,
        }
    }
}

fn delimiter(text: &str) -> Result<u8, Failure> {
    match text.as_bytes() {
        b"\\t" | b"tab" => Ok(b'\t'),
        &[byte] if !b"\"\r\n".contains(&byte) => Ok(byte),
        _ => Err(bad("--delimiter takes one ASCII character other than a quote, or `tab`")),
    }
}

fn escape(text: &str) -> Result<u8, Failure> {
    match text.as_bytes() {
        &[byte] if byte.is_ascii_punctuation() => Ok(byte),
        _ => Err(bad("--escape takes one ASCII punctuation mark, such as '\\'")),
    }
}

fn encoding(label: &str) -> Result<&'static Encoding, Failure> {
    Encoding::for_label_no_replacement(label.as_bytes())
        .ok_or_else(|| bad(format!("--encoding {label} is not known; try windows-1252, utf-16le or utf-8")))
}
