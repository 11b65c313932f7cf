//! Stages, and the run that takes rows through them.
//!
//! A [`Stage`] judges each row, maps the messages to levels, and so routes the row. [`Stage::connect`] puts
//! one between channels.

// A `Plan` names a source, stages and targets, and runs them as a `Flow`. There, `workers` judge rows in
// parallel, and the `ledger` counts, logs and writes them one by one, in the input's order.

mod chain;
mod channel;
mod check;
mod extract;
mod flow;
mod ledger;
mod lone_record;
mod mapping;
mod ordered;
mod plan;
mod replay;
mod script;
mod summary;
mod targets;
mod thresholds;
mod trip;
mod validate;
mod workers;

pub use check::Stage;
pub use flow::Watcher;
pub use mapping::Mapping;
pub use summary::Summary;
pub use thresholds::{Percent, Thresholds};
pub use trip::{Route, Trip};
pub(crate) use {
    check::Action,
    extract::PassedRecords,
    script::script,
    validate::{Validate, ValidateOptions},
};
#[doc(hidden)]
pub use {
    check::{Check, Judgement, Parts, Worker},
    flow::Flow,
    plan::{Kind, Plan, RunOptions, StageOptions, StagePlan},
    script::ScriptOptions,
    trip::Step,
};
