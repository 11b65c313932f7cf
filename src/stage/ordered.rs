//! The stages from the first that needs order. They get the rows in batches, one stage after another.

use std::mem::take;
use std::ops::ControlFlow;

use super::Trip;
use super::chain::{Chain, Emit, Link, advance};
use super::ledger::Ledger;
use crate::rows::{Failure, Finding};

const BATCH_WEIGHT: usize = 512 << 10;

pub(super) struct Ordered<'a> {
    chain: Chain<'a>,
    waiting: Waiting,
    /// The ledger wants no more rows.
    is_over: bool,
}

/// Rows in the input's order, those that have come to their end too.
#[derive(Default)]
struct Waiting {
    trips: Vec<Result<Trip, Failure>>,
    weight: usize,
}

impl<'a> Ordered<'a> {
    pub fn new(chain: Chain<'a>) -> Self {
        Ordered { chain, waiting: Waiting::default(), is_over: false }
    }

    /// Takes a row from the stages before. It may wait for [`Self::flush`].
    pub fn push(&mut self, trip: Result<Trip, Failure>, ledger: &mut Ledger) -> ControlFlow<()> {
        if self.is_over {
            return ControlFlow::Break(());
        }
        if self.chain.links.is_empty() {
            return ledger.enter(trip);
        }
        if trip.as_ref().is_ok_and(Trip::goes_on) {
            ledger.admit()?;
        }
        let is_due = self.waiting.push(trip) || self.waiting.trips.len() as u64 >= ledger.room();
        if is_due { self.flush(ledger) } else { ControlFlow::Continue(()) }
    }

    pub fn flush(&mut self, ledger: &mut Ledger) -> ControlFlow<()> {
        let flow =
            advance_all(&mut self.chain.links, take(&mut self.waiting), &mut |trip| ledger.enter(trip));
        self.is_over |= flow.is_break();
        flow
    }

    /// Tells each stage that the last row has been.
    pub fn finish(&mut self, ledger: &mut Ledger) -> ControlFlow<()> {
        self.chain.links.iter_mut().try_for_each(|link| {
            for Finding { level, message } in link.worker.finish() {
                ledger.tell(Some(link.index), None, level, &message);
            }
            ledger.check_halt()
        })
    }
}

impl Waiting {
    /// Returns whether the batch must go on now: it is full, or no row may follow this one.
    fn push(&mut self, trip: Result<Trip, Failure>) -> bool {
        let is_last = trip.as_ref().map_or(true, Trip::is_last);
        self.weight += trip.as_ref().map_or(0, Trip::weight);
        self.trips.push(trip);
        is_last || self.weight >= BATCH_WEIGHT
    }
}

fn advance_all(links: &mut [Link], mut batch: Waiting, emit: &mut Emit) -> ControlFlow<()> {
    let Some((link, rest)) = links.split_first_mut() else {
        return batch.trips.into_iter().try_for_each(emit);
    };
    let to_judge = batch.trips.iter_mut().flatten().filter(|trip| trip.goes_on() && trip.row.fault.is_none());
    link.worker.preview(to_judge.map(|trip| &mut trip.row).collect());

    let mut next = Waiting::default();
    let mut pass_on = |trip| {
        if rest.is_empty() {
            emit(trip)
        } else if next.push(trip) {
            advance_all(rest, take(&mut next), emit)
        } else {
            ControlFlow::Continue(())
        }
    };
    for trip in batch.trips {
        match trip {
            Ok(trip) => advance(std::slice::from_mut(link), trip, &mut pass_on)?,
            failure => pass_on(failure)?,
        }
    }
    advance_all(rest, next, emit)
}
