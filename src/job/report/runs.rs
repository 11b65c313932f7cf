//! The runs that a report is about.

use foldhash::HashSet;

use crate::log::{History, LogError, LoggedRun, Picked, Selection};

pub(super) struct Runs<'l> {
    pub logs: &'l [Picked],
    /// Each with its log, in the order they started. Never empty.
    pub all: Vec<(&'l History, &'l LoggedRun)>,
    /// Without the jobs of a sequence that is among them, as that has their counts and their targets too.
    pub outermost: Vec<(&'l History, &'l LoggedRun)>,
}

impl<'l> Runs<'l> {
    pub fn new(logs: &'l [Picked], selection: &Selection) -> Result<Self, LogError> {
        let mut all: Vec<_> = logs.iter().flat_map(|log| log.runs().map(|run| (&log.history, run))).collect();
        all.sort_by_key(|(_, run)| (&run.record.started, &run.record.run));
        // A log may have been copied.
        all.dedup_by_key(|(_, run)| &run.record.run);
        let inner: HashSet<_> = all.iter().flat_map(|(_, run)| &run.jobs).collect();
        let outermost: Vec<_> =
            all.iter().copied().filter(|(_, run)| !inner.contains(&run.record.run)).collect();
        if outermost.is_empty() {
            let since = selection.since.map(|since| format!(" since {since:.0}")).unwrap_or_default();
            return Err(LogError::Setup(format!(
                "there is no run{since}; `xmlgate log --runs` lists the runs"
            )));
        }
        Ok(Runs { logs, all, outermost })
    }

    /// Whether a reject has to say which run it is from.
    pub fn are_several(&self) -> bool {
        self.all.len() > 1 || !self.all[0].1.jobs.is_empty()
    }
}
