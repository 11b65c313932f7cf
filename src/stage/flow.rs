//! The one flow that every run is: a source, stages in order, targets.

use std::cell::RefCell;

use std::num::NonZeroUsize;
use std::ops::ControlFlow;

use super::chain::{Keep, Layout};
use super::collector::Collector;
use super::ordered::Ordered;
use super::targets::Targets;
use super::{PassedRecords, Reporter, Stage, Summary, Watcher, workers};
use crate::limits::Limits;
use crate::log::{JobLog, Level};
use crate::message::Message;
use crate::rows::{Reading, Row, Source, Stop};

const MOST_THREADS: u64 = 256;

/// Stages that are ready to run, for a caller with a source of its own. A [`Plan`](super::Plan) adds files.
pub struct Flow<'a> {
    pub stages: &'a [Stage],
    /// By default, as many as there are cores.
    pub threads: Option<NonZeroUsize>,
    /// Whether an input without rows gives a warning. It is often a transfer that failed.
    pub warn_if_empty: bool,
    pub passed: PassedRecords,

    pub limits: Limits,
}

impl<'a> Flow<'a> {
    pub fn new(stages: &'a [Stage]) -> Flow<'a> {
        Flow {
            stages,
            threads: None,

            warn_if_empty: false,
            passed: PassedRecords::Apart,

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
        let mut collector = Collector::new(Targets::default(), Reporter { log, watcher }, stop);
        _ = self.feed(source, &mut collector);
        collector.finish(false)
    }

    /// Takes the rows of `source` through the stages to `collector`. It breaks if the run has failed.
    pub(super) fn feed(&self, source: &mut dyn Source, collector: &mut Collector) -> ControlFlow<()> {
        let scratch = collector.targets.stagings().next().map(|staging| staging.path.clone());
        let reading =
            Reading { limits: self.limits, stop: collector.stop.child(), scratch, ..Reading::default() };
        collector.begin(self.stages);
        let flow = self.read(source, &reading, collector);
        collector.left_alone = source.left_alone();
        self.stages.iter().for_each(|stage| collector.summary.cache += stage.check.cache_stats());
        flow
    }

    /// The stages up to the first that needs order run on the workers, and the rest on this thread.
    fn read(&self, source: &mut dyn Source, reading: &Reading, collector: &mut Collector) -> ControlFlow<()> {
        let stages = self.stages;
        let rereads = stages.len() > 1 || stages.iter().any(|stage| stage.check.rereads());
        let is_written = collector.targets.output.is_some() && self.passed != PassedRecords::AsValues;
        let is_replay = collector.targets.replayed.is_some();
        let keep = if rereads || is_written || is_replay || collector.reporter.watcher.needs_documents() {
            Keep::All
        } else if collector.targets.rejects.iter().any(Option::is_some) {
            Keep::Rejected
        } else {
            Keep::None
        };
        // The workers' stop is also requested when they are done, and these stages have more to do then.
        let lasting = Reading { stop: collector.stop.clone(), ..reading.clone() };
        let counts_each_row =
            collector.max_rows.is_some() || stages.iter().any(|it| it.thresholds.min_rows.is_some());
        let merges_records = !counts_each_row && !collector.reporter.watcher.needs_each_record();
        let unpacker = source.unpacker();
        let layout =
            Layout { stages, passed: self.passed, keep, unpacker: unpacker.as_deref(), merges_records };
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
}
