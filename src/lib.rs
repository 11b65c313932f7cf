//! A streaming XML validation stage for data pipelines.
//!
//! A [`Validator`] checks documents against XSD 1.0 or 1.1 in one streaming pass. Build it once and share
//! it between threads. Whatever is wrong with a document is told in its [`Outcome`], as a [`Verdict`] and
//! [`Message`]s.
//!
//! ```
//! use xmlgate::{Validator, Verdict};
//!
//! let validator = Validator::from_schema("fixtures/library/qty.xsd")?;
//! assert!(validator.is_valid("<qty>3</qty>"));
//!
//! let outcome = validator.validate("<qty>three</qty>");
//! assert_eq!(outcome.verdict, Verdict::Invalid);
//! assert_eq!(outcome.messages[0].path.as_deref(), Some("/qty"));
//! # Ok::<(), xmlgate::SchemaError>(())
//! ```
//!
//! | To | Start at |
//! |---|---|
//! | judge bytes, text, a file or a stream | [`Validator`], [`ValidatorOptions`], [`Document`] |
//! | bound what one input may cost | [`Limits`] |
//! | route rows from one channel to two others, on all cores | [`Stage`] |
//! | run a job file, with its targets, log, report and alert | [`Job`] |
//!
//! Validation never opens a network connection or an external entity, nor a DTD that only a document names.
//!
//! # Cargo features
//!
//! With `default-features = false` the crate is the validator alone. Each default feature brings `pipeline` with it.
//!
//! | Feature | Default | Adds |
//! |---|---|---|
//! | `pipeline` | yes | stages, jobs, the job log, and the program `xmlgate` |
//! | `parquet` | yes | Parquet tables and data sets |
//! | `script` | yes | the JavaScript stage |
//! | `mail` | yes | alerts through SMTP |
//! | `fetch` | yes | the command `xmlgate schema fetch` |
//! | `p7m` | yes | the XML inside a signed `.p7m` file |
//! | `pdf` | yes | the XML inside a Factur-X or ZUGFeRD PDF |
//! | `libxml` | no | [`Engine::Libxml`](engine::Engine::Libxml); needs libclang and libxml2's headers |

// The pipeline uses parts of the validator that the validator itself does not.
#![cfg_attr(not(feature = "pipeline"), allow(dead_code, unused_imports))]

// A module uses only those above it. What is hidden is there for the program, the Python package, the fuzz
// targets and the tests, and may change in any release.

pub mod message;

pub mod limits;

#[doc(hidden)]
pub mod options;

#[doc(hidden)]
pub mod xml;

#[doc(hidden)]
pub mod datatype;

#[doc(hidden)]
pub mod xpath;

#[cfg(any(feature = "fetch", feature = "mail"))]
mod certificates;

#[cfg(feature = "pipeline")]
#[doc(hidden)]
pub mod unpack;

#[doc(hidden)]
pub mod resolve;

#[doc(hidden)]
pub mod xsd;

#[doc(hidden)]
pub mod schematron;

pub mod engine;

#[cfg(feature = "pipeline")]
mod json;

#[cfg(feature = "pipeline")]
#[doc(hidden)]
pub mod columns;

#[cfg(feature = "pipeline")]
#[doc(hidden)]
pub mod records;

#[cfg(feature = "pipeline")]
pub mod log;

#[cfg(feature = "pipeline")]
pub mod rows;

#[cfg(feature = "pipeline")]
pub mod stage;

#[cfg(feature = "pipeline")]
pub mod job;

#[cfg(feature = "pipeline")]
#[doc(hidden)]
pub mod cli;

/// The channels that [`Stage::connect`] takes.
#[cfg(feature = "pipeline")]
pub use crossbeam_channel;
#[doc(no_inline)]
pub use {
    engine::{Document, Outcome, SchemaError, Validator, ValidatorOptions, Verdict},
    limits::Limits,
    message::{Condition, Message},
};
#[cfg(feature = "pipeline")]
#[doc(no_inline)]
pub use {
    job::{Job, JobOptions},
    rows::Row,
    stage::Stage,
};

#[cfg(all(doctest, feature = "pipeline"))]
#[doc = include_str!("../docs/library.md")]
struct LibraryPage;
