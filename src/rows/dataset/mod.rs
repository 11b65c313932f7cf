//! Data sets: a small descriptor, `name.ds`, and Parquet segment files on the disks of a configuration.
//!
//! Segment files never change, and the run's commit replaces the descriptor in one step. So whatever
//! happens to a writer, the descriptor names a whole data set: the old one or the new.

mod configuration;
mod copy;
mod descriptor;
mod destination;
mod dump;
mod manage;
mod orphans;
mod partition;
mod reader;
mod segment_file;
mod table;
mod writer;

use std::path::{Path, PathBuf};

pub use configuration::Configuration;
use descriptor::{Column, Descriptor, Segment, SegmentFile};
pub(super) use destination::Destination;
pub use dump::DumpOptions;
pub use manage::Dataset;
pub(crate) use manage::Removal;
pub(super) use manage::remove_replaced;
pub(crate) use orphans::orphans;
use reader::Batches;
pub(super) use table::{RowWriter, reader};
use writer::Writer;

use super::{DatasetOptions, Failure, FailureKind};
use crate::message::Message;

/// What goes wrong with a data set is told as a message.
pub type Result<T> = std::result::Result<T, Box<Message>>;

/// Whether a file is named like a descriptor.
pub(crate) fn is_descriptor(path: &Path) -> bool {
    super::Format::of(path) == super::Format::Dataset
}

/// A fault in the data is told from one in what was asked for, as the exit codes do.
pub(crate) fn failure(fault: Box<Message>) -> Failure {
    let is_io = matches!(&*fault.id, "dataset.segment" | "dataset.not-written");
    Failure::new(if is_io { FailureKind::Io } else { FailureKind::Setup }, *fault)
}

/// Where a segment keeps the documents that fit in no cell. Each has its own folder, so that a new
/// one can be put in place before its descriptor, and harms no other.
fn documents_folder(descriptor: &Path, segment_id: &str) -> PathBuf {
    super::target::sidecar_path(descriptor).join(segment_id)
}

fn column_index(schema: &arrow_schema::Schema, name: &str) -> Result<usize> {
    schema.index_of(name).map_err(|_| {
        let names: Vec<_> = schema.fields().iter().map(|field| field.name().as_str()).collect();
        fault(
            "dataset.columns",
            format!("there is no column {name} (case counts), only {}", names.join(", ")),
        )
    })
}

fn fault(id: &'static str, text: String) -> Box<Message> {
    Box::new(Message::fatal(id, crate::message::visible(&text)))
}

/// A failure of the commit, as a fault of the data set.
fn not_committed(failure: Failure) -> Box<Message> {
    fault("dataset.not-written", failure.messages[0].text.clone())
}

fn not_written(path: &Path, cause: impl std::fmt::Display) -> Box<Message> {
    fault("dataset.not-written", format!("cannot write {}: {cause}", path.display()))
}
