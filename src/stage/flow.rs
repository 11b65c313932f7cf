//! The one flow that every run is: a source, stages in order, targets.

use std::cell::RefCell;
use std::mem::take;
use std::num::NonZeroUsize;
use std::ops::ControlFlow;
use std::time::Instant;

use super::chain::{Chain, Keep};
use super::ledger::Ledger;
use super::ordered::Ordered;
use super::targets::Targets;
use super::{Stage, Summary, Voice, Watcher, workers};
use crate::limits::Limits;
use crate::log::{Counts, JobLog, Level};
use crate::message::Message;
use crate::rows::{Failure, Reading, Source, Stop};

const MOST_THREADS: u64 = 256;

/// Stages that are ready to run, for a caller with a source of its own. A [`Plan`](super::Plan) adds files.
pub struct Flow<'a> {
    pub stages: &'a [Stage],
    /// By default, as many as there are cores.
    pub threads: Option<NonZeroUsize>,
    pub max_rows: Option<u64>,
    /// Makes it a failure if every row is rejected, unless a stage has a threshold.
    pub fail_if_all_rejected: bool,
    /// An empty table is often a transfer that failed.
    pub warn_if_empty: bool,
    pub limits: Limits,
}

impl<'a> Flow<'a> {
    pub fn new(stages: &'a [Stage]) -> Flow<'a> {
        Flow {
            stages,
            threads: None,
            max_rows: None,
            fail_if_all_rejected: false,
            warn_if_empty: false,
            limits: Limits::default(),
        }
    }

    /// Takes the rows of `source` through the stages to `watcher`, and ends `log`.
    pub fn run(
        &self,
        source: &mut dyn Source,
        log: &JobLog,
        watcher: &mut dyn Watcher,
        stop: &Stop,
    ) -> Summary {
        self.run_into(source, Targets::default(), log, watcher, stop)
    }

    pub(super) fn run_into(
        &self,
        source: &mut dyn Source,
        mut targets: Targets,
        log: &JobLog,
        watcher: &mut dyn Watcher,
        stop: &Stop,
    ) -> Summary {
        let started = Instant::now();
        let counts_each_row =
            self.max_rows.is_some() || self.stages.iter().any(|stage| stage.thresholds.min_rows.is_some());
        let reading = Reading {
            limits: self.limits,
            stop: stop.child(),
            scratch: targets.scratch(),
            merges_records: !counts_each_row && !watcher.needs_each_record(),
        };
        let mut ledger = Ledger::new(self, targets, Voice { log, watcher }, stop);
        if self.read(source, &reading, &mut ledger).is_continue() {
            _ = self.judge_whole(&mut ledger);
        }
        let (unchecked, stages) = (ledger.unchecked(), ledger.stages());
        publish(&mut ledger);
        let (counts, failure, left_alone) = (ledger.counts, ledger.failure, source.left_alone());
        let mut summary = Summary {
            counts,
            stages,
            left_alone,
            unchecked,
            time: started.elapsed(),
            failure,
            ..Summary::default()
        };
        self.stages.iter().for_each(|stage| summary.cache += stage.check.cache_stats());
        summary
    }

    /// The stages up to the first that needs order run on the workers, and the rest on this thread.
    fn read(&self, source: &mut dyn Source, reading: &Reading, ledger: &mut Ledger) -> ControlFlow<()> {
        let stages = self.stages;
        let parallel = stages.iter().take_while(|stage| !stage.check.needs_order()).count();
        let rereads = stages.len() > 1 || stages.iter().any(|stage| stage.check.rereads());
        let keep =
            if rereads || ledger.voice.watcher.needs_documents() { Keep::All } else { ledger.targets.keep() };
        // The workers' stop is also requested when they are done, and these stages have more to do then.
        let lasting = Reading { stop: ledger.stop.clone(), ..reading.clone() };
        let chain = ledger.attempt(None, Chain::new(stages, parallel..stages.len(), &lasting, keep))?;
        let total = source.total();
        ledger.voice.watcher.start(total);
        let threads = if parallel == 0 { 1 } else { self.threads_for(total) };
        let new_chain = || Chain::new(stages, 0..parallel, reading, keep);
        let shared = RefCell::new((Ordered::new(chain), ledger));
        let mut emit = |trip| {
            let (ordered, ledger) = &mut *shared.borrow_mut();
            ordered.push(trip, ledger)
        };
        let idle = || {
            let (ordered, ledger) = &mut *shared.borrow_mut();
            if ordered.flush(ledger).is_break() {
                reading.stop.request();
            }
            // A failure to write shows again at the next write, or at the end.
            _ = (ledger.voice.log.flush(), ledger.voice.watcher.flush());
        };
        workers::run(source, threads, reading, &new_chain, &mut emit, &idle);
        let (mut ordered, ledger) = shared.into_inner();
        _ = ordered.flush(ledger);
        ledger.check_halt()?;
        if self.warn_if_empty && ledger.is_empty() {
            ledger.tell(
                None,
                None,
                Level::Warning,
                &Message::warning("run.no-rows", "the input has no rows"),
            );
        }
        source.blank().map_or(ControlFlow::Continue(()), |row| ledger.expect(&row))?;
        ordered.finish(ledger)
    }

    fn threads_for(&self, total: Option<u64>) -> usize {
        let most = total.unwrap_or(u64::MAX).clamp(1, MOST_THREADS) as usize;
        let cores = || std::thread::available_parallelism().ok();
        if most == 1 { 1 } else { self.threads.or_else(cores).map_or(1, NonZeroUsize::get).min(most) }
    }

    /// The limits that are judged at the end of the input.
    fn judge_whole(&self, ledger: &mut Ledger) -> ControlFlow<()> {
        ledger.check_thresholds(0..self.stages.len(), true)?;
        let Counts { read, rejected, .. } = ledger.counts;
        let has_limit = self.stages.iter().any(|stage| stage.thresholds.is_set());
        if self.fail_if_all_rejected && !has_limit && read > 0 && rejected == read {
            let text = format!(
                "every row was rejected ({read}); to let that be, set max-rejects or max-reject-percent"
            );
            return ledger.attempt(None, Err(Failure::fatal("run.all-rejected", text)));
        }
        ControlFlow::Continue(())
    }
}

fn publish(ledger: &mut Ledger) {
    ledger.voice.log.flush();
    let flushed = ledger.voice.watcher.flush();
    if ledger.failure.is_none() {
        _ = ledger.attempt(None, flushed);
    }
    _ = ledger.check_halt();
    take(&mut ledger.targets).publish(&mut ledger.failure, ledger.counts, &mut ledger.voice);
}
