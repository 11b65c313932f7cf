//! [`Validator`]: a document in, a verdict and messages out.

mod bundle;
mod cache;
mod choice;
mod compiled;
mod document;
mod finder;
mod hints;
#[cfg(feature = "libxml")]
mod libxml;
mod options;
mod outcome;
mod pass;
mod plain;
mod rules;
mod source;
mod validator;
mod wildcards;

pub use bundle::Bundle;
pub use document::Document;
pub use options::{Engine, ValidatorOptions};
pub use outcome::{CacheStats, Outcome, SchemaError, SchemaInfo, Verdict};
pub(crate) use source::Rewind;
pub use validator::Validator;

pub use crate::xsd::schema::{Level, XsdVersion};
