//! Printing a data set's rows.

use std::io::{self, ErrorKind, Write};
use std::path::Path;

use arrow_array::RecordBatch;

use super::{Dataset, Result, column_index, fault, not_written};
use crate::rows::table::{arrow, formula, json_lines};

#[derive(Clone, Copy, Debug, Default, clap::ValueEnum)]
pub enum DumpFormat {
    #[default]
    #[value(alias = "json")]
    Jsonl,
    Csv,
}

/// Which rows and columns to print, and how.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct DumpOptions {
    /// Only these columns
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    pub columns: Vec<String>,
    /// Only the rows of this partition, from 0
    #[arg(long, value_name = "N")]
    pub partition: Option<usize>,
    /// Leave out the first N rows
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub skip: usize,
    /// Stop after N rows
    #[arg(long, value_name = "N")]
    pub limit: Option<usize>,
    /// JSON Lines, or CSV in which no cell runs as a formula
    #[arg(long, value_enum, default_value_t)]
    pub format: DumpFormat,
}

impl Dataset {
    pub fn dump(&self, options: &DumpOptions, out: &mut impl Write) -> Result<()> {
        let partitions = self.descriptor.segments.iter().map(|segment| segment.partitions).max();
        if let Some((asked, count)) =
            options.partition.zip(partitions).filter(|(asked, count)| asked >= count)
        {
            return Err(fault(
                "dataset.columns",
                format!("there is no partition {asked}, only 0 to {}", count - 1),
            ));
        }
        let batches = self.batches(options.partition)?;
        let schema = batches.schema();
        let mut picked =
            options.columns.iter().map(|name| column_index(&schema, name)).collect::<Result<Vec<_>>>()?;
        if picked.is_empty() {
            picked.extend(0..schema.fields().len());
        }
        let (mut skip, mut room) = (options.skip, options.limit.unwrap_or(usize::MAX));
        let mut printed = match options.format {
            DumpFormat::Jsonl => Ok(()),
            DumpFormat::Csv => {
                csv_line(out, picked.iter().map(|&at| schema.field(at).name().as_str().into()))
            }
        };
        for batch in batches {
            let batch = batch?;
            let rows = skip.min(batch.num_rows())..batch.num_rows().min(skip.saturating_add(room));
            (skip, room) = (skip - rows.start, room - rows.len());
            printed = printed.and_then(|()| {
                rows.into_iter().try_for_each(|row| print(out, &batch, row, &picked, options.format))
            });
            if room == 0 || printed.is_err() {
                break;
            }
        }
        match printed.and_then(|()| out.flush()) {
            Err(error) if error.kind() != ErrorKind::BrokenPipe => {
                Err(not_written(Path::new("the rows"), error))
            }
            _ => Ok(()),
        }
    }
}

fn print(
    out: &mut impl Write,
    batch: &RecordBatch,
    row: usize,
    picked: &[usize],
    format: DumpFormat,
) -> io::Result<()> {
    let value = |at: usize| arrow::plain(batch.column(at), row);
    match format {
        DumpFormat::Jsonl => {
            let name = |at: usize| batch.schema_ref().field(at).name().as_str();
            json_lines::write_object(
                out,
                picked.iter().map(|&at| (name(at), std::borrow::Cow::Owned(value(at)))),
            )?;
            writeln!(out)
        }
        DumpFormat::Csv => {
            csv_line(out, picked.iter().map(|&at| value(at).to_text().unwrap_or_default().into_owned()))
        }
    }
}

fn csv_line(out: &mut impl Write, cells: impl Iterator<Item = String>) -> io::Result<()> {
    let mut line = csv::WriterBuilder::new().buffer_capacity(512).from_writer(Vec::new());
    line.write_record(cells.map(|cell| formula::escaped(cell.into()).into_owned()))?;
    out.write_all(&line.into_inner().map_err(|e| e.into_error())?)
}
