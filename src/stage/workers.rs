//! Judging rows on several threads, and handing them on in the input's order.
//!
//! A worker takes a batch from the source, and queues a channel for the batch's results. The caller's
//! thread empties those channels in turn. Every channel is bounded and every batch has a weight
//! limit, so a slow consumer stops the reading, and memory does not grow with the input.

use std::mem::take;
use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;
use std::thread;

use crossbeam_channel::{Receiver, Sender, bounded};

use super::chain::Chain;
use super::operator::Emit;
use super::processed::Item;
use crate::message::Message;
use crate::rows::{Failure, Reading, Row, Source, Stop};

const BATCH_WEIGHT: usize = 512 << 10;
/// How many batches each worker may be ahead of the caller.
const BATCHES_AHEAD: usize = 4;
/// The same as a main thread's: a worker may have to compile a schema.
const STACK: usize = 8 << 20;

type Results = Vec<Item>;
pub(super) type NewChain<'a, 'c> = dyn Fn() -> Result<Chain<'c>, Failure> + Sync + 'a;

/// Takes every row of `source` through a chain, until `emit` breaks. `idle` is called before a long wait.
pub(super) fn run(
    source: &mut dyn Source,
    threads: usize,
    reading: &Reading,
    new_chain: &NewChain,
    emit: &mut Emit,
    idle: &dyn Fn(),
) {
    if threads == 1 {
        _ = alone(source, reading, new_chain, emit, idle).map_err(|failure| emit(Err(failure)));
        return;
    }
    let (queue, queued) = bounded(threads * BATCHES_AHEAD);
    let feed = Mutex::new(Feed { source, queue: Some(queue), taken: 0, threads });
    thread::scope(|scope| {
        let spawn = |_| {
            thread::Builder::new().stack_size(STACK).spawn_scoped(scope, || work(&feed, reading, new_chain))
        };
        let started: Vec<_> = (0..threads).map(spawn).collect();
        if let Some(Err(e)) = started.first().filter(|_| started.iter().all(Result::is_err)) {
            _ = emit(Err(Failure::setup(
                "run.options",
                format!("cannot start a thread: {e}; pass --threads 1"),
            )));
        } else {
            _ = collect(queued, emit, idle);
        }
        reading.stop.request();
    });
}

fn alone(
    source: &mut dyn Source,
    reading: &Reading,
    new_chain: &NewChain,
    emit: &mut Emit,
    idle: &dyn Fn(),
) -> Result<(), Failure> {
    let mut chain = new_chain()?;
    while let Some(row) = next_row(source, reading)? {
        if chain.start(row, emit).is_break() {
            break;
        }
        if !source.is_ready() {
            idle();
        }
    }
    Ok(())
}

/// A panic leaves the source in no state to go on, so it ends the run as a table that broke off does.
fn next_row(source: &mut dyn Source, reading: &Reading) -> Result<Option<Row>, Failure> {
    catch_unwind(AssertUnwindSafe(|| source.next(reading)))
        .unwrap_or_else(|panic| Err(Failure::broke_off("the input", Message::from_panic(&*panic).text)))
}

fn collect(queued: Receiver<Receiver<Results>>, emit: &mut Emit, idle: &dyn Fn()) -> ControlFlow<()> {
    while let Some(batch) = receive(&queued, idle) {
        while let Some(piece) = receive(&batch, idle) {
            piece.into_iter().try_for_each(&mut *emit)?;
        }
    }
    ControlFlow::Continue(())
}

fn receive<T>(channel: &Receiver<T>, idle: &dyn Fn()) -> Option<T> {
    match channel.recv_timeout(Stop::PATIENCE) {
        Err(error) if error.is_timeout() => {
            idle();
            channel.recv().ok()
        }
        received => received.ok(),
    }
}

struct Feed<'a> {
    source: &'a mut dyn Source,
    /// Gone once the source has ended.
    queue: Option<Sender<Receiver<Results>>>,
    taken: usize,
    threads: usize,
}

struct Batch {
    rows: Vec<Row>,
    /// What came after the rows, if the source failed.
    failure: Option<Failure>,
    results: Sender<Results>,
}

impl Feed<'_> {
    fn next(&mut self, reading: &Reading) -> Option<Batch> {
        let queue = self.queue.take()?;
        // The first batches are small, since a few rows may be huge files that should not share a worker.
        let most = 1 + self.taken / (8 * self.threads);
        let (mut rows, mut weight) = (Vec::new(), 0);
        let more = loop {
            match next_row(self.source, reading) {
                Ok(Some(row)) => {
                    weight += row.weight();
                    rows.push(row);
                }
                Ok(None) => break Ok(false),
                Err(failure) => break Err(failure),
            }
            if rows.len() == most || weight >= BATCH_WEIGHT || !self.source.is_ready() {
                break Ok(true);
            }
        };
        self.taken += rows.len();
        let (results, receiver) = bounded(2);
        queue.send(receiver).ok()?;
        self.queue = (more == Ok(true)).then_some(queue);
        Some(Batch { rows, failure: more.err(), results })
    }
}

fn work(feed: &Mutex<Feed>, reading: &Reading, new_chain: &NewChain) {
    let _closing = Closing(feed);
    let mut chain = new_chain();
    while let Some(Batch { rows, failure, results }) =
        feed.lock().ok().and_then(|mut feed| feed.next(reading))
    {
        let mut outbox = Outbox { results, waiting: Vec::with_capacity(rows.len()), weight: 0, reading };
        let emit = &mut |result| outbox.push(result);
        let flow = match &mut chain {
            Ok(chain) => rows.into_iter().try_for_each(|row| chain.start(row, emit)),
            Err(failure) => emit(Err(failure.clone())),
        };
        outbox.waiting.extend(failure.map(Err));
        if outbox.send().is_break() || flow.is_break() {
            return;
        }
    }
}

/// Ends the feeding when a worker ends, even by a panic, so that the caller does not wait for more.
struct Closing<'a, 'b>(&'a Mutex<Feed<'b>>);

impl Drop for Closing<'_, '_> {
    fn drop(&mut self) {
        self.0.lock().unwrap_or_else(std::sync::PoisonError::into_inner).queue = None;
    }
}

/// Sends a batch's results in pieces, since one row may turn into millions.
struct Outbox<'a> {
    results: Sender<Results>,
    waiting: Results,
    weight: usize,
    reading: &'a Reading,
}

impl Outbox<'_> {
    fn push(&mut self, result: Item) -> ControlFlow<()> {
        self.weight += result.as_ref().map_or(0, |it| it.weight());
        self.waiting.push(result);
        let is_full = self.weight >= 2 * BATCH_WEIGHT;
        if is_full || self.reading.stop.is_requested() { self.send() } else { ControlFlow::Continue(()) }
    }

    fn send(&mut self) -> ControlFlow<()> {
        self.weight = 0;
        let mut piece = take(&mut self.waiting);
        while !self.reading.stop.is_requested() {
            match self.results.send_timeout(piece, Stop::PATIENCE) {
                Ok(()) => return ControlFlow::Continue(()),
                Err(error) if error.is_timeout() => piece = error.into_inner(),
                Err(_) => break,
            }
        }
        ControlFlow::Break(())
    }
}
