//! The scripts' own thread, and the watch that is kept on it.
//!
//! QuickJS asks whether to stop only every 10,000 steps, and one step can be a long search in a large
//! string. So the time limit is kept from outside, and a thread that does not obey is left behind.

use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender, bounded};

use super::interpreter::{Interpreter, STACK, with_interpreter};
use super::program::Program;
use super::shared::{Batch, Effects, Shared, Status};
use crate::message::Message;
use crate::rows::{Failure, FailureKind, Reading, Row};

const TICK: Duration = Duration::from_millis(10);
/// Compiling is not held to a limit that is meant for a row, however short that is.
const COMPILE_TIME: Duration = Duration::from_secs(60);

pub struct Runner {
    shared: Arc<Shared>,
    tasks: Sender<Task>,
    replies: Receiver<Effects>,
}

enum Task {
    Start,
    Rows,
    End,
}

impl Runner {
    /// Compiles the scripts, and runs none of them.
    pub fn new(program: Arc<Program>, reading: Reading) -> Result<Runner, Failure> {
        let shared = Arc::new(Shared::new(program, reading));
        let ((tasks, inbox), (outbox, replies)) = (bounded(1), bounded(1));
        let theirs = shared.clone();
        let serve = move || {
            with_interpreter(theirs.clone(), |compiled| match compiled {
                Ok(interpreter) => _ = serve(interpreter, &theirs, &inbox, &outbox),
                Err(message) => _ = outbox.send(Effects::failed(message)),
            });
        };
        let spawned = thread::Builder::new().name("script".into()).stack_size(4 * STACK).spawn(serve);
        spawned
            .map_err(|e| Failure::setup("script.memory", format!("cannot start the script's thread: {e}")))?;
        let runner = Runner { shared, tasks, replies };
        match runner.wait(COMPILE_TIME).status {
            Status::Fail(message) => Err(Failure::new(FailureKind::Setup, *message)),
            _ => Ok(runner),
        }
    }

    /// Runs the start script, which may look at the columns of the first of `rows`.
    pub fn start(&self, rows: &mut Vec<Row>) -> Effects {
        self.ask(Task::Start, rows).0
    }

    /// The effects of one row after another. They end early with a row after which no other may run.
    pub fn rows(&self, rows: &mut Vec<Row>) -> Vec<Effects> {
        let (reply, mut effects) = self.ask(Task::Rows, rows);
        if reply.is_last() && !effects.last().is_some_and(Effects::is_last) {
            effects.truncate(rows.len().saturating_sub(1));
            effects.push(reply);
        }
        effects
    }

    pub fn end(&self) -> Effects {
        self.ask(Task::End, &mut Vec::new()).0
    }

    fn ask(&self, task: Task, rows: &mut Vec<Row>) -> (Effects, Vec<Effects>) {
        *self.shared.batch() = Batch { effects: Vec::with_capacity(rows.len()), rows: std::mem::take(rows) };
        // If the thread is gone, waiting says so.
        _ = self.tasks.try_send(task);
        let reply = self.wait(self.shared.program.max_time);
        let batch = std::mem::take(&mut *self.shared.batch());
        *rows = batch.rows;
        (reply, batch.effects)
    }

    /// Waits for the thread's reply for as long as it finishes a row within each `limit`.
    fn wait(&self, limit: Duration) -> Effects {
        let (mut done, mut since) = (0, Instant::now());
        loop {
            match self.replies.recv_timeout(TICK) {
                Ok(reply) => return reply,
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => {
                    return Effects::failed(Message::fatal(
                        "internal.panic",
                        "the script's thread has failed",
                    ));
                }
            }
            if self.shared.reading.stop.is_requested() {
                self.shared.halt.get_or_init(|| Message::fatal("run.interrupted", "the run was interrupted"));
            }
            let now_done = self.shared.batch().effects.len();
            if now_done != done {
                (done, since) = (now_done, Instant::now());
            } else if since.elapsed() > limit {
                self.shared.halt.get_or_init(|| self.shared.program.out_of_time());
            }
            if let Some(halt) = self.shared.halt.get() {
                return Effects::failed(halt.clone());
            }
        }
    }
}

/// Does one task after another, until the runner is dropped.
fn serve(
    mut interpreter: Interpreter,
    shared: &Shared,
    inbox: &Receiver<Task>,
    outbox: &Sender<Effects>,
) -> Option<()> {
    outbox.send(Effects::default()).ok()?;
    loop {
        let reply = match inbox.recv().ok()? {
            Task::Start => shared.program.start.as_ref().map(|script| interpreter.run_once(script)),
            Task::End => shared.program.end.as_ref().map(|script| interpreter.run_once(script)),
            Task::Rows => {
                run_rows(&mut interpreter, shared);
                None
            }
        };
        outbox.send(reply.unwrap_or_default()).ok()?;
    }
}

fn run_rows(interpreter: &mut Interpreter, shared: &Shared) {
    while shared.batch().current().is_some() {
        let effects = interpreter.run_row();
        let is_last = effects.is_last();
        shared.batch().effects.push(effects);
        if is_last {
            break;
        }
    }
}
