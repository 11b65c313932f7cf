//! `xmlgate schema columns`.

use std::path::PathBuf;

use serde::Serialize;

use super::findings::{BAD_SCHEMA, line};
use crate::cli::print::{Format, tell};
use crate::columns::{Column, Scalar, Type};
use crate::stage::ValidateOptions;

#[derive(clap::Args)]
pub struct Columns {
    /// The XSD files, as with --schema
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// List only these columns, in this order
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    output_columns: Vec<String>,
    /// How to print them
    #[arg(long, value_enum, ignore_case = true, default_value = "text")]
    format: Format,
    #[command(flatten)]
    options: ValidateOptions,
}

/// A column, or a member of one.
#[derive(Serialize)]
struct Line {
    name: String,
    #[serde(rename = "type")]
    ty: String,
}

impl Columns {
    pub fn run(mut self) -> u8 {
        self.options.validator.schema.extend(self.files);
        let records = &mut self.options.records;
        records.types.all_fields |= records.field.is_empty() && !records.types.typed;
        let plain = |name: &str, ty| (name.to_owned(), Type::Scalar(ty));
        let mut columns = vec![plain("source", Scalar::TEXT)];
        columns.extend(records.record.is_some().then(|| plain("record", Scalar::Int64)));
        let has_document = !records.types.is_typed() || self.output_columns.iter().any(|it| it == "document");
        match self.options.columns() {
            Ok(own) => columns.extend(own.into_iter().map(|Column { name, ty, .. }| (name, ty))),
            Err(failure) => {
                failure.messages.iter().for_each(|message| tell(&line(message)));
                return BAD_SCHEMA;
            }
        }
        if has_document {
            columns
                .extend(["document", "document_file", "document_name"].map(|name| plain(name, Scalar::TEXT)));
        }
        if let Some(lacking) = self.output_columns.iter().find(|name| columns.iter().all(|it| it.0 != **name))
        {
            tell(&format!(
                "error: --output-columns: there is no column `{}`",
                crate::message::shown(lacking)
            ));
            return BAD_SCHEMA;
        }
        if !self.output_columns.is_empty() {
            let place = |name: &str| self.output_columns.iter().position(|it| it == name);
            columns
                .retain(|(name, _)| place(name).is_some() || (has_document && name.starts_with("document_")));
            columns.sort_by_key(|(name, _)| place(name).unwrap_or(usize::MAX));
        }
        let mut lines = Vec::new();
        for (name, ty) in &mut columns {
            ty.visit(name, &mut |name, ty| lines.push(Line { name: name.into(), ty: ty.to_string() }));
        }
        let width = lines.iter().map(|it| it.name.chars().count()).max().unwrap_or(0).min(48);
        self.format.print(&lines, |it| format!("{:width$}  {}", it.name, it.ty));
        0
    }
}
