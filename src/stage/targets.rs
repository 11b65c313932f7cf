//! The targets of a run, and its end: one commit for all of them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Receipt, Reporter};
use crate::log::{Counts, Halt, Level};
use crate::message::Message;
use crate::rows::{
    Column, Commit, Failure, FailureKind, IfExists, Intake, Lock, Rejection, Row, Staging, Target,
    TargetOptions, create_target, is_special, lock_targets, resolved,
};

#[derive(Default)]
pub(super) struct Targets {
    all: Vec<OpenTarget>,
    /// The places in `all` of the output, of each stage's rejects, and of the rejects that a replay reads.
    pub output: Option<usize>,
    pub rejects: Vec<Option<usize>>,
    pub replayed: Option<usize>,
    pub receipt: Option<Receipt>,
    /// For a drop folder, whose files the commit moves.
    pub intake: Option<Arc<dyn Intake>>,
    /// A replay locks its targets from the start, or it would lose what another run adds to the rejects meanwhile.
    early_locks: Option<Vec<Lock>>,
}

struct OpenTarget {
    path: PathBuf,
    /// Gone if a write failed, since what it has may end in half a row.
    target: Option<Box<dyn Target>>,
    is_output: bool,
    is_appended: bool,
    has_rows: bool,
}

impl Targets {
    pub fn create(list: &[TargetOptions]) -> Result<Targets, Failure> {
        let open = |&options: &TargetOptions| {
            Ok(OpenTarget {
                path: options.path.into(),
                target: Some(create_target(options)?),
                is_output: options.rejects.is_none(),
                is_appended: options.if_exists == IfExists::Append && !is_special(options.path),
                has_rows: false,
            })
        };
        let all = list.iter().map(open).collect::<Result<_, Failure>>()?;
        let replayed = list.iter().position(|options| options.replaces.is_some());
        let mut targets = Targets { all, replayed, ..Targets::default() };
        targets.early_locks = replayed.map(|_| lock_targets(&targets.anchors())).transpose()?;
        Ok(targets)
    }

    /// Says where the rows go from now on. In a replay, a stage without a target sends its rejects back.
    pub fn direct<'p>(&mut self, output: Option<&Path>, rejects: impl Iterator<Item = Option<&'p Path>>) {
        let place = |path: &Path| self.all.iter().position(|it| resolved(&it.path) == resolved(path));
        self.output = output.and_then(place);
        self.rejects = rejects.map(|path| path.and_then(place).or(self.replayed)).collect();
    }

    /// See [`Staging::anchor`]. They are in the order in which the targets were created.
    pub fn anchors(&self) -> Vec<PathBuf> {
        self.stagings().map(|staging| staging.anchor.clone()).collect()
    }

    pub fn stagings(&self) -> impl Iterator<Item = &Staging> {
        self.all.iter().filter_map(|it| Some(it.target.as_ref()?.staging()))
    }

    pub fn expect(&mut self, row: &Row, added: &[Column]) -> Result<(), Failure> {
        let is_used = |at: usize| self.output == Some(at) || self.rejects.contains(&Some(at));
        let used =
            self.all.iter_mut().enumerate().filter(|(at, _)| is_used(*at) || self.replayed == Some(*at));
        used.filter_map(|(_, it)| it.target.as_mut()).try_for_each(|target| target.expect(row, added))
    }

    /// Writes a row to the target at `place`, if there is one. A reject without a `why` keeps the one that it had.
    pub fn write(&mut self, place: Option<usize>, row: &Row, why: Option<&Rejection>) -> Result<(), Failure> {
        let Some(open) = place.map(|place| &mut self.all[place]) else { return Ok(()) };
        open.has_rows = true;
        let written = open.target.as_mut().map_or(Ok(()), |target| target.write(row, why));
        open.target.take_if(|_| written.as_ref().is_err_and(|failure| failure.kind == FailureKind::Io));
        written
    }

    /// Publishes all the targets or, after a `failure`, only the rejects so far. Then it ends the log.
    pub fn publish(mut self, failure: &mut Option<Failure>, counts: Counts, reporter: &mut Reporter) {
        let mut locks = self.early_locks.take();
        let commit = failure.is_none().then(|| self.commit(&mut locks, counts, reporter)).transpose();
        let commit = commit.map_err(|it| self.fail(failure, it, reporter)).ok().flatten();
        if failure.is_some() && self.replayed.is_none() {
            _ = self.commit_rejects(&mut locks, reporter).map_err(|it| self.fail(failure, it, reporter));
        }
        reporter.log.end(counts);
        // A run that cannot log its end has failed, and a failed run publishes no output.
        match (commit, reporter.log.halt()) {
            (Some(commit), Some(halt @ Halt::NotWritten(_))) => {
                self.fail(failure, commit.undo(halt.into()), reporter);
                reporter.log.end(counts);
            }
            (commit, _) => commit.into_iter().for_each(Commit::finish),
        }
        self.receipt.into_iter().for_each(|receipt| reporter.watcher.keep(receipt));
    }

    fn fail(&mut self, failure: &mut Option<Failure>, new: Failure, reporter: &mut Reporter) {
        if new.messages[0].id == Commit::PENDING {
            self.receipt.take().into_iter().for_each(Receipt::leave);
        }
        reporter.tell_failure(None, &new);
        failure.get_or_insert(new);
    }

    fn commit(
        &mut self,
        locks: &mut Option<Vec<Lock>>,
        counts: Counts,
        reporter: &mut Reporter,
    ) -> Result<Commit, Failure> {
        let (moves, findings) = self.intake.as_ref().map(|it| it.prepare()).transpose()?.unwrap_or_default();
        findings.iter().for_each(|it| reporter.tell(None, None, it.level, &it.message));
        // A run that has taken no file from its drop folder publishes nothing.
        if self.intake.is_some() && moves.is_empty() {
            self.all.clear();
        }
        if locks.is_none() {
            let anchors = self.stagings().chain(&moves).map(|staging| staging.anchor.clone());
            *locks = Some(lock_targets(&anchors.collect::<Vec<_>>())?);
        }
        let prepare = |targets: Vec<OpenTarget>| {
            let prepared = targets.into_iter().filter_map(|it| Some(it.target?.prepare(None)));
            Ok::<_, Failure>(prepared.collect::<Result<Vec<_>, _>>()?.into_iter().flatten())
        };
        // If an output cannot be completed, the rejects are still there to be published alone.
        let outputs = prepare(self.all.extract_if(.., |it| it.is_output).collect())?;
        // Readers take the output as the sign that the run is complete, so it appears after the rejects.
        let mut stagings: Vec<_> =
            prepare(std::mem::take(&mut self.all))?.chain(outputs).chain(moves).collect();
        if let Some(receipt) = &mut self.receipt {
            receipt.stage(reporter.log.id(), counts, &mut stagings)?;
        }
        Commit::apply(stagings)
    }

    /// Rejects that were to be appended go beside their target, since a rerun would add them to it again.
    fn commit_rejects(
        &mut self,
        locks: &mut Option<Vec<Lock>>,
        reporter: &mut Reporter,
    ) -> Result<(), Failure> {
        self.all.retain(|it| !it.is_output && it.has_rows);
        if locks.is_none() {
            *locks = Some(lock_targets(&self.anchors())?);
        }
        let (run, mut stagings, mut moved) = (reporter.log.id(), Vec::new(), Vec::new());
        for OpenTarget { path, target, is_appended, .. } in self.all.drain(..) {
            let Some(target) = target else { continue };
            let mut aside = is_appended.then(|| aside(&path, &target.staging().anchor, run));
            stagings.extend(target.prepare(aside.as_mut())?);
            moved.extend(aside.map(|aside| (path, aside)));
        }
        Commit::apply(stagings)?.finish();
        for (from, to) in moved {
            reporter.log.target_moved(&from, &to);
            let text =
                format!("the run failed, so its rejects are in {}, not in {}", to.display(), from.display());
            reporter.tell(None, None, Level::Warning, &Message::warning("run.rejects-aside", text));
        }
        Ok(())
    }
}

/// `rejects.failed-RUN.csv` for `rejects.csv`, next to the file that this leads to.
fn aside(path: &Path, anchor: &Path, run: &str) -> PathBuf {
    let place = if path.is_symlink() || path.file_name().is_none() { anchor } else { path };
    place.with_extension(format!("failed-{run}")).with_added_extension(path.extension().unwrap_or_default())
}
