//! A job file as text: its parameters, and its tables of keys.

mod job_file;
pub(super) mod paramfile;
mod params;
mod secrets;
mod section;

pub(super) use job_file::{JobFile, faulty, stem};
pub(super) use params::{Params, escaped, is_quoted_in, is_reference};
pub(super) use secrets::Secrets;
pub(super) use section::Section;
