//! The one flow that every run is: a source, stages in order, targets.

use std::cell::RefCell;
use std::mem::take;
use std::num::NonZeroUsize;
use std::ops::ControlFlow;
use std::time::Instant;

use super::chain::{Keep, Layout};
use super::collector::Collector;
use super::ordered::Ordered;
use super::targets::Targets;
use super::{PassedRecords, Reporter, Stage, Summary, Watcher, workers};
use crate::limits::Limits;
use crate::log::{Counts, JobLog, Level};
use crate::message::Message;
use crate::rows::{Failure, Reading, Recipe, Row, Source, Stop};

const MOST_THREADS: u64 = 256;

/// Stages that are ready to run, for a caller with a source of its own. A [`Plan`](super::Plan) adds files.
pub struct Flow<'a> {
    pub stages: &'a [Stage],
    /// By default, as many as there are cores.
    pub threads: Option<NonZeroUsize>,
    pub max_rows: Option<u64>,
    /// Makes it a failure if every row is rejected, unless a stage has a threshold.
    pub fail_if_all_rejected: bool,
    /// Whether an input without rows gives a warning. It is often a transfer that failed.
    pub warn_if_empty: bool,
    pub passed: PassedRecords,
    /// What the rejects say about the run.
    pub recipe: Recipe,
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
            passed: PassedRecords::Apart,
            recipe: Recipe::default(),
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
        let reading = Reading {
            limits: self.limits,
            stop: stop.child(),
            scratch: targets.scratch(),
            ..Reading::default()
        };
        let mut collector = Collector::new(self, targets, Reporter { log, watcher }, stop);
        if self.read(source, &reading, &mut collector).is_continue() {
            _ = self.judge_whole(&mut collector);
        }
        let (left_alone, without_records) = (source.left_alone(), collector.without_records);
        log.left_out(&left_alone, without_records);
        let (unchecked, stages) = (collector.unchecked(), collector.stages());
        publish(&mut collector);
        let (counts, failure) = (collector.counts, collector.failure);
        let mut summary = Summary {
            counts,
            stages,
            left_alone: left_alone.count,
            without_records,
            unchecked,
            time: started.elapsed(),
            failure,
            ..Summary::default()
        };
        self.stages.iter().for_each(|stage| summary.cache += stage.check.cache_stats());
        summary
    }

    /// The stages up to the first that needs order run on the workers, and the rest on this thread.
    fn read(&self, source: &mut dyn Source, reading: &Reading, collector: &mut Collector) -> ControlFlow<()> {
        let stages = self.stages;
        let rereads = stages.len() > 1 || stages.iter().any(|stage| stage.check.rereads());
        let keep = if rereads || collector.reporter.watcher.needs_documents() {
            Keep::All
        } else {
            collector.targets.keep(self.passed != PassedRecords::AsValues)
        };
        // The workers' stop is also requested when they are done, and these stages have more to do then.
        let lasting = Reading { stop: collector.stop.clone(), ..reading.clone() };
        let counts_each_row =
            self.max_rows.is_some() || stages.iter().any(|it| it.thresholds.min_rows.is_some());
        let merges_records = !counts_each_row && !collector.reporter.watcher.needs_each_record();
        let unpacker = source.unpacker();
        let layout = Layout { flow: self, keep, unpacker: unpacker.as_deref(), merges_records };
        let operators = collector.attempt(None, layout.operators(false, &lasting))?;
        let total = source.total();
        let passes = 1 + u64::from(layout.pins());
        if let Some(packed_bytes) = source.packed_bytes(passes) {
            reading.decompressed.expect(packed_bytes, passes);
            collector.reporter.watcher.follow(reading.decompressed.clone());
        }
        collector.reporter.watcher.start(total);
        let threads = if layout.parallel_stages() == 0 { 1 } else { self.threads_for(total) };
        let new_chain = || layout.chain(reading);
        let shared = RefCell::new((Ordered::new(operators), collector));
        let mut emit = |processed| {
            let (ordered, collector) = &mut *shared.borrow_mut();
            ordered.push(processed, collector)
        };
        let idle = || {
            let (ordered, collector) = &mut *shared.borrow_mut();
            if ordered.flush(collector).is_break() {
                reading.stop.request();
            }
            // A failure to write shows again at the next write, or at the end.
            _ = (collector.reporter.log.flush(), collector.reporter.watcher.flush());
        };
        workers::run(source, threads, reading, &new_chain, &mut emit, &idle);
        let (mut ordered, collector) = shared.into_inner();
        _ = ordered.flush(collector);
        reading
            .decompressed
            .take_warnings()
            .for_each(|warning| collector.tell(None, None, Level::Warning, &warning));
        collector.check_halt()?;
        // With --max-rows, how far the source has read ahead is a matter of chance.
        let warns = self.warn_if_empty && collector.room() > 0;
        for input in source.empty_inputs().iter().filter(|_| warns) {
            let text = format!("the input {} has no rows", input.display());
            collector.tell(None, None, Level::Warning, &Message::warning("run.no-rows", text));
        }
        // A table of values has its columns even if there was no document at all.
        let stand_in = || (self.passed == PassedRecords::AsValues).then(|| Row::bytes("", ""));
        source.blank().or_else(stand_in).map_or(ControlFlow::Continue(()), |row| collector.expect(&row))?;
        ordered.finish(collector)
    }

    fn threads_for(&self, total: Option<u64>) -> usize {
        let most = total.unwrap_or(u64::MAX).clamp(1, MOST_THREADS) as usize;
        let cores = || std::thread::available_parallelism().ok();
        if most == 1 { 1 } else { self.threads.or_else(cores).map_or(1, NonZeroUsize::get).min(most) }
    }

    /// The limits that are judged at the end of the input.
    fn judge_whole(&self, collector: &mut Collector) -> ControlFlow<()> {
        collector.check_thresholds(0..self.stages.len(), true)?;
        let Counts { read, rejected, .. } = collector.counts;
        let has_limit = self.stages.iter().any(|stage| stage.thresholds.is_set());
        if self.fail_if_all_rejected && !has_limit && read > 0 && rejected == read {
            let text = format!(
                "every row was rejected ({read}); to let that be, set max-rejects or max-reject-percent"
            );
            return collector.attempt(None, Err(Failure::fatal("run.all-rejected", text)));
        }
        ControlFlow::Continue(())
    }
}

fn publish(collector: &mut Collector) {
    collector.reporter.log.flush();
    let flushed = collector.reporter.watcher.flush();
    if collector.failure.is_none() {
        _ = collector.attempt(None, flushed);
    }
    _ = collector.check_halt();
    take(&mut collector.targets).publish(&mut collector.failure, collector.counts, &mut collector.reporter);
}
