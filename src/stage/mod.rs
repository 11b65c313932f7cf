//! Stages, and the run that takes rows through them.
//!
//! A [`Stage`] judges each row, maps the messages to levels, and so routes the row. [`Stage::connect`] puts
//! one between channels.

// A `Plan` names a source, stages and targets, and runs them as a `Flow`. There, `workers` take rows through a
// `chain` of operators in parallel, and the `collector` counts, logs and writes them in the input's order.

#[cfg(feature = "parquet")]
mod arrays;
mod chain;
mod channel;
mod check;
mod collector;
mod flow;
mod kind;
mod mapping;
mod operator;
mod options;
mod ordered;
mod plan;
mod processed;
mod replay;
mod rerun;
mod script;
mod summary;
mod targets;
mod thresholds;
mod unchecked;
mod validate;
mod watcher;
mod workers;

#[cfg(feature = "parquet")]
#[doc(hidden)]
pub use arrays::FieldArrays;
pub use check::Stage;
pub use mapping::Mapping;
pub use processed::{ProcessedRow, Route};
pub use summary::Summary;
pub use thresholds::{Percent, Thresholds};
pub use unchecked::UncheckedNamespace;
pub use watcher::Watcher;
pub(crate) use {
    check::Action,
    kind::{StageTable, Type},
    replay::{Replay, not_rejects},
    validate::{CaseOptions, PassedRecords, Validate, ValidateOptions},
    watcher::Reporter,
};
#[doc(hidden)]
pub use {
    check::{Check, Judgement, Worker},
    flow::Flow,
    kind::Kind,
    options::{RunOptions, StageOptions},
    plan::{DropFolder, JobNote, Plan, StagePlan},
    processed::Step,
    rerun::Receipt,
    script::ScriptOptions,
};
