//! A streaming XML validation stage for data pipelines.
//!
//! A [`Validator`] checks documents against XSD 1.0 in one pass, without building a tree. Build it once and share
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
//! Validation never opens a network connection, an external entity or an external DTD.
//!
//! # Cargo features
//!
//! | Feature | Default | Adds |
//! |---|---|---|
//! | `parquet` | yes | Parquet tables and data sets |
//! | `script` | yes | the JavaScript stage |
//! | `mail` | yes | alerts through SMTP |
//! | `fetch` | yes | the command `xmlgate schema fetch` |
//! | `libxml` | no | [`Engine::Libxml`](engine::Engine::Libxml); needs libclang and libxml2's headers |

// A module uses only those above it. What is hidden is there for the program, the Python package, the fuzz
// targets and the tests, and may change in any release.

pub mod message;

pub mod limits;

mod json;

#[doc(hidden)]
pub mod keys;

#[doc(hidden)]
pub mod xml;

#[doc(hidden)]
pub mod datatype;

#[doc(hidden)]
pub mod resolve;

#[doc(hidden)]
pub mod xsd;

pub mod engine;

#[doc(hidden)]
pub mod records;

pub mod log;

pub mod rows;

pub mod stage;

pub mod job;

#[doc(hidden)]
pub mod cli;

/// The channels that [`Stage::connect`] takes.
pub use crossbeam_channel;
#[doc(no_inline)]
pub use {
    engine::{Document, Outcome, SchemaError, Validator, ValidatorOptions, Verdict},
    job::{Job, JobOptions},
    limits::Limits,
    message::{Condition, Message},
    rows::Row,
    stage::Stage,
};

#[cfg(doctest)]
#[doc = include_str!("../docs/library.md")]
struct LibraryPage;
