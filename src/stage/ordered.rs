//! The stages from the first that needs order. They get the rows in batches, one stage after another.

use std::mem::take;
use std::ops::ControlFlow;

use super::collector::Collector;
use super::operator::{Emit, Operator, Operators};
use super::processed::Item;
use crate::rows::Finding;

const BATCH_WEIGHT: usize = 512 << 10;

pub(super) struct Ordered<'a> {
    operators: Operators<'a>,
    waiting: Waiting,
    /// The collector wants no more rows.
    is_over: bool,
}

/// Rows in the input's order, those that have come to their end too.
#[derive(Default)]
struct Waiting {
    rows: Vec<Item>,
    weight: usize,
}

impl<'a> Ordered<'a> {
    pub fn new(operators: Operators<'a>) -> Self {
        Ordered { operators, waiting: Waiting::default(), is_over: false }
    }

    /// Takes a row from the stages before. It may wait for [`Self::flush`].
    pub fn push(&mut self, processed: Item, collector: &mut Collector) -> ControlFlow<()> {
        if self.is_over {
            return ControlFlow::Break(());
        }
        if self.operators.is_empty() {
            return collector.enter(processed);
        }
        if processed.as_ref().is_ok_and(|it| it.goes_on()) {
            collector.admit()?;
        }
        let is_due = self.waiting.push(processed) || self.waiting.rows.len() as u64 >= collector.room();
        if is_due { self.flush(collector) } else { ControlFlow::Continue(()) }
    }

    pub fn flush(&mut self, collector: &mut Collector) -> ControlFlow<()> {
        let flow = advance_all(&mut self.operators, take(&mut self.waiting), &mut |processed| {
            collector.enter(processed)
        });
        self.is_over |= flow.is_break();
        flow
    }

    /// Tells each stage that the last row has been.
    pub fn finish(&mut self, collector: &mut Collector) -> ControlFlow<()> {
        self.operators.iter_mut().filter_map(|operator| operator.finish()).try_for_each(
            |(stage, findings)| {
                for Finding { level, message } in findings {
                    collector.tell(Some(stage), None, level, &message);
                }
                collector.check_halt()
            },
        )
    }
}

impl Waiting {
    /// Returns whether the batch must go on now: it is full, or no row may follow this one.
    fn push(&mut self, processed: Item) -> bool {
        let is_last = processed.as_ref().map_or(true, |it| it.is_last());
        self.weight += processed.as_ref().map_or(0, |it| it.weight());
        self.rows.push(processed);
        is_last || self.weight >= BATCH_WEIGHT
    }
}

fn advance_all(
    operators: &mut [Box<dyn Operator + '_>],
    mut batch: Waiting,
    emit: &mut Emit,
) -> ControlFlow<()> {
    let Some((first, rest)) = operators.split_first_mut() else {
        return batch.rows.into_iter().try_for_each(emit);
    };
    first.preview(&mut batch.rows);

    let mut next = Waiting::default();
    let mut pass_on = |processed| {
        if rest.is_empty() {
            emit(processed)
        } else if next.push(processed) {
            advance_all(rest, take(&mut next), emit)
        } else {
            ControlFlow::Continue(())
        }
    };
    for processed in batch.rows {
        match processed {
            Ok(processed) => first.take(processed, &mut pass_on)?,
            failure => pass_on(failure)?,
        }
    }
    advance_all(rest, next, emit)
}
