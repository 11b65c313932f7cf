//! Stages, and the run that takes rows through them.
//!
//! A [`Check`] judges a row. A [`Stage`] maps the messages to levels, and so routes the row. A [`Plan`]
//! names a source, stages and targets, and runs them. Inside a run, `workers` judge rows in parallel,
//! and the `ledger` counts, logs and writes them one by one, in the input's order.
//!
//! # A stage between two channels
//!
//! ```
//! use xmlgate::engine::Validator;
//! use xmlgate::rows::Row;
//! use xmlgate::stage::{Mapping, Stage, Validate};
//!
//! let validator = Validator::from_schema("fixtures/library/qty.xsd")?;
//! let stage = Stage::new("check", Validate::from(validator), Mapping::default());
//! let (documents, input) = crossbeam_channel::bounded(16);
//! let (passed_sender, passed) = crossbeam_channel::bounded(16);
//! let (rejected_sender, rejected) = crossbeam_channel::bounded(16);
//! let running = std::thread::spawn(move || stage.connect(input, passed_sender, rejected_sender));
//!
//! documents.send(Row::bytes("good.xml", "<qty>3</qty>")).unwrap();
//! documents.send(Row::bytes("bad.xml", "<qty>three</qty>")).unwrap();
//! drop(documents);
//!
//! assert_eq!(passed.recv()?.origin.source, "good.xml");
//! let reject = rejected.recv()?;
//! assert_eq!(reject.row.origin.source, "bad.xml");
//! assert_eq!(reject.findings().count(), 1);
//! assert_eq!(running.join().unwrap().counts.read, 2);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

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

pub use check::{Action, Check, Judgement, Parts, Stage, Worker};
pub use extract::PassedRecords;
pub use flow::{Flow, Watcher};
pub use mapping::Mapping;
pub use plan::{Kind, Plan, RunOptions, StageOptions, StagePlan};
pub use script::{ScriptOptions, script};
pub use summary::{StageSummary, Summary};
pub use thresholds::{Percent, Thresholds};
pub use trip::{Route, Step, Trip};
pub use validate::{Validate, ValidateOptions};
