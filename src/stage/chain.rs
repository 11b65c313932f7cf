//! Consecutive stages on one thread, and the way of a row through them.

use std::ops::{ControlFlow, Range};
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::{Judgement, Parts, Route, Stage, Step, Trip, Worker};
use crate::engine::Outcome;
use crate::message::Message;
use crate::rows::{Content, Failure, FailureKind, Reading, Row};

/// Takes each row that has come to the end of a chain. An error ends the run.
pub(super) type Emit<'a> = dyn FnMut(Result<Trip, Failure>) -> ControlFlow<()> + 'a;

/// Which documents are needed after they were judged.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Keep {
    None,
    Rejected,
    All,
}

pub(super) struct Chain<'a> {
    pub links: Vec<Link<'a>>,
    reading: &'a Reading,
    keep: Keep,
}

pub(super) struct Link<'a> {
    pub index: usize,
    stage: &'a Stage,
    pub worker: Box<dyn Worker + 'a>,
}

impl<'a> Chain<'a> {
    pub fn new(
        stages: &'a [Stage],
        range: Range<usize>,
        reading: &'a Reading,
        keep: Keep,
    ) -> Result<Self, Failure> {
        let link = |index: usize| {
            Ok(Link { index, stage: &stages[index], worker: stages[index].check.worker(reading)? })
        };
        Ok(Chain { links: range.map(link).collect::<Result<_, Failure>>()?, reading, keep })
    }

    /// Takes a row that is fresh from the source through the chain.
    pub fn start(&mut self, mut row: Row, emit: &mut Emit) -> ControlFlow<()> {
        let (reading, keep) = (self.reading, self.keep);
        row.load_small();
        // What passes must be what was validated. A rejected file can be read again, but a pipe cannot.
        let is_held =
            keep == Keep::All || (keep == Keep::Rejected && matches!(row.content, Content::Pipe(_)));
        let is_left_to_stage = self.links.first().is_some_and(|link| link.worker.holds(&row));
        if is_held
            && !is_left_to_stage
            && let Err(failure) = row.hold(reading)
        {
            return emit(Err(failure));
        }
        advance(&mut self.links, Trip::new(row), &mut |trip| {
            emit(trip.and_then(|trip| packed(trip, keep, reading)))
        })
    }
}

/// Holds the document if it is needed, and frees it if nobody will look at it again.
fn packed(mut trip: Trip, keep: Keep, reading: &Reading) -> Result<Trip, Failure> {
    if keep == Keep::Rejected && trip.route() == Route::Rejected {
        trip.row.hold(reading)?;
    } else if keep != Keep::All
        && matches!(trip.row.content, Content::Bytes(_) | Content::Spool(_))
        && trip.steps.iter().all(|step| step.own_findings.is_empty())
    {
        trip.row.content = Content::Missing;
    }
    Ok(trip)
}

pub(super) fn advance(links: &mut [Link], mut trip: Trip, emit: &mut Emit) -> ControlFlow<()> {
    let Some((link, rest)) = links.split_first_mut().filter(|_| trip.goes_on()) else {
        return emit(Ok(trip));
    };
    let (index, mapping) = (link.index, &link.stage.mapping);
    let mut pass_on = |mut trip: Trip, judgement, emit: &mut Emit| {
        trip.steps.push(Step::new(index, mapping, judgement));
        advance(rest, trip, emit)
    };
    let mut flow = ControlFlow::Continue(());
    let judged = judge(&mut *link.worker, &mut trip.row, &mut |part, judgement| {
        flow?;
        flow = pass_on(Trip::new(part), judgement, emit);
        flow
    });
    flow?;
    match judged {
        Ok(judgement) => pass_on(trip, judgement, emit),
        Err(failure) => emit(Err(failure)),
    }
}

fn judge(worker: &mut dyn Worker, row: &mut Row, parts: &mut Parts) -> Result<Judgement, Failure> {
    if let Some(fault) = &row.fault {
        return Ok(Outcome::refused((**fault).clone()).into());
    }
    let mut has_parts = false;
    let mut noted = |part, judgement| {
        has_parts = true;
        parts(part, judgement)
    };
    // All that a panic can leave half changed is this row, which is refused for it, and the worker's own state.
    catch_unwind(AssertUnwindSafe(|| worker.judge(row, &mut noted))).unwrap_or_else(|panic| {
        let message = Message::from_panic(&*panic);
        // Some of its records have gone on, and a reject of the whole would hold them a second time.
        if has_parts {
            Err(Failure::new(FailureKind::Fatal, message))
        } else {
            Ok(Outcome::refused(message).into())
        }
    })
}
