//! What the stage and the scripts' thread both see.

use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use super::program::Program;
use crate::message::Message;
use crate::rows::{Finding, Reading, Row, Value};

pub struct Shared {
    pub program: Arc<Program>,
    pub reading: Reading,
    /// Why no script may go on. It is set once, where no `catch` can reach it.
    pub halt: OnceLock<Message>,
    batch: Mutex<Batch>,
}

/// The rows in hand. The lock is never held while a script runs, so they can be taken back from one
/// that does not stop.
#[derive(Default)]
pub struct Batch {
    pub rows: Vec<Row>,
    /// Of the rows that are done.
    pub effects: Vec<Effects>,
}

/// What one run of a script did.
#[derive(Default)]
pub struct Effects {
    /// From `putError`, and from an exception.
    pub errors: Vec<Message>,
    pub error_count: u64,
    pub logged: Vec<Finding>,
    pub status: Status,
    pub outputs: Vec<Value>,
}

/// Kettle's `trans_Status`.
#[derive(Default)]
pub enum Status {
    #[default]
    Continue,
    Skip,
    Abort,
    /// `ERROR_TRANSFORMATION`, or a limit.
    Fail(Box<Message>),
}

impl Shared {
    pub fn new(program: Arc<Program>, reading: Reading) -> Shared {
        Shared { program, reading, halt: OnceLock::new(), batch: Mutex::default() }
    }

    pub fn batch(&self) -> MutexGuard<'_, Batch> {
        self.batch.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Batch {
    pub fn current(&self) -> Option<&Row> {
        self.rows.get(self.effects.len())
    }
}

impl Effects {
    pub fn failed(message: Message) -> Effects {
        Effects { status: Status::Fail(message.into()), ..Effects::default() }
    }

    pub fn is_last(&self) -> bool {
        matches!(self.status, Status::Abort | Status::Fail(_))
    }
}
