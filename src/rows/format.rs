//! What a file's name says about its content.

use std::path::Path;

use serde::Deserialize;

/// The kinds of file that hold rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    /// One document
    Xml,
    /// Values between commas, or between another delimiter
    Csv,
    /// Values between tabs
    Tsv,
    /// One JSON object a line
    Jsonl,
    Parquet,
    /// The descriptor of a data set
    #[value(name = "ds")]
    #[serde(rename = "ds")]
    Dataset,
}

impl Format {
    /// The format of a file of this name. What is no table is a document.
    pub fn of(path: &Path) -> Format {
        const TABLES: [(&str, Format); 6] = [
            ("csv", Format::Csv),
            ("tsv", Format::Tsv),
            ("jsonl", Format::Jsonl),
            ("ndjson", Format::Jsonl),
            ("parquet", Format::Parquet),
            ("ds", Format::Dataset),
        ];
        let own = path.extension().unwrap_or_default();
        TABLES
            .iter()
            .find(|(extension, _)| own.eq_ignore_ascii_case(extension))
            .map_or(Format::Xml, |it| it.1)
    }
}
