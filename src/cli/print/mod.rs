//! What a command shows. Findings go to standard output. The summary, and what concerns the whole run, go to
//! standard error.

mod ci;
mod json;
mod lines;
mod options;
mod printer;
mod summary;
mod svrl;
mod text;

pub(super) use ci::{Annotation, Case, CiWriter};
pub(super) use lines::{Format, count, tell};
pub(super) use options::{MessageFormat, PrintOptions};
pub(super) use printer::Printer;
