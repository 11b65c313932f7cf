//! Stages, and the run that takes rows through them.
//!
//! A [`Stage`] judges each row, maps the messages to levels, and so routes the row. [`Stage::connect`] puts
//! one between channels.

// A `Plan` names a source, stages and targets, and runs them as a `Flow`. There, `workers` judge rows in
// parallel, and the `ledger` counts, logs and writes them one by one, in the input's order.

mod chain;
mod channel;
mod check;
mod flow;
mod ledger;
mod mapping;
mod options;
mod ordered;
mod plan;
mod replay;
mod rerun;
mod script;
mod summary;
mod targets;
mod thresholds;
mod trip;
mod unchecked;
mod validate;
mod watcher;
mod workers;

pub use check::Stage;
pub use mapping::Mapping;
pub use summary::Summary;
pub use thresholds::{Percent, Thresholds};
pub use trip::{Route, Trip};
pub use unchecked::UncheckedNamespace;
pub use watcher::Watcher;
pub(crate) use {
    check::Action,
    validate::{PassedRecords, Validate, ValidateOptions},
    watcher::Voice,
};
#[doc(hidden)]
pub use {
    check::{Check, Judgement, Parts, Worker},
    flow::Flow,
    options::{RunOptions, StageOptions},
    plan::{Kind, Plan, StagePlan},
    rerun::Receipt,
    script::ScriptOptions,
    trip::Step,
};
