//! The targets of a run, and its end: one commit for all of them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::chain::Keep;
use super::{Receipt, Reporter};
use crate::log::{Counts, Halt, Level};
use crate::message::Message;
use crate::rows::{
    Column, Commit, Failure, FailureKind, IfExists, Intake, Lock, Rejection, Row, Staging, Target,
    TargetOptions, create_target, is_special, lock_targets,
};

#[derive(Default)]
pub(super) struct Targets {
    pub output: Option<Box<dyn Target>>,
    /// Stages that name the same place share one.
    pub rejects: Vec<RejectTarget>,
    pub receipt: Option<Receipt>,
    /// For a drop folder, whose files the commit moves.
    pub intake: Option<Arc<dyn Intake>>,
    /// A replay locks its targets from the start, or it would lose what another run adds to the rejects meanwhile.
    replay_locks: Option<Vec<Lock>>,
}

pub(super) struct RejectTarget {
    pub stages: Vec<usize>,
    /// Gone if a write failed: what it has may end in half a row.
    pub target: Option<Box<dyn Target>>,
    pub has_rows: bool,
    /// Its path, if it is appended to. The rerun of a failed run would add the same rejects to it again.
    appended: Option<PathBuf>,
    is_replayed: bool,
}

impl RejectTarget {
    fn write(&mut self, row: &Row, rejection: Option<&Rejection>) -> Result<(), Failure> {
        self.has_rows = true;
        let written = self.target.as_mut().map_or(Ok(()), |target| target.write(row, rejection));
        self.target.take_if(|_| written.as_ref().is_err_and(|failure| failure.kind == FailureKind::Io));
        written
    }
}

impl Targets {
    /// Each reject target comes with the stages that send their rejects to it.
    pub fn create(list: Vec<(TargetOptions, Vec<usize>)>) -> Result<Targets, Failure> {
        let (mut targets, is_replay) = (Targets::default(), list.iter().any(|(it, _)| it.replaces.is_some()));
        for (options @ TargetOptions { path, if_exists, .. }, stages) in list {
            let target = Some(create_target(options)?);
            let appended = (if_exists == IfExists::Append && !is_special(path)).then(|| path.into());
            let is_replayed = options.replaces.is_some();
            match options.rejects {
                None => targets.output = target,
                Some(_) => targets.rejects.push(RejectTarget {
                    stages,
                    target,
                    has_rows: false,
                    appended,
                    is_replayed,
                }),
            }
        }
        targets.replay_locks = is_replay.then(|| lock_targets(&targets.anchors())).transpose()?;
        Ok(targets)
    }

    pub fn is_replay(&self) -> bool {
        self.replay_locks.is_some()
    }

    /// See [`Staging::anchor`]. The output's is the first.
    pub fn anchors(&mut self) -> Vec<PathBuf> {
        self.all().map(|target| target.staging().anchor.clone()).collect()
    }

    pub fn keep(&self, output_has_documents: bool) -> Keep {
        match (self.output.as_ref().filter(|_| output_has_documents), &self.rejects[..]) {
            (Some(_), _) => Keep::All,
            (None, []) => Keep::None,
            (None, _) => Keep::Rejected,
        }
    }

    pub fn scratch(&mut self) -> Option<PathBuf> {
        self.all().next().map(|target| target.staging().path.clone())
    }

    pub fn expect(&mut self, row: &Row, added: &[Column]) -> Result<(), Failure> {
        self.all().try_for_each(|target| target.expect(row, added))
    }

    pub fn pass(&mut self, row: &Row) -> Result<(), Failure> {
        self.output.as_mut().map_or(Ok(()), |output| output.write(row, None))
    }

    pub fn reject(&mut self, stage: usize, row: &Row, rejection: &Rejection) -> Result<(), Failure> {
        let target = self.rejects.iter_mut().find(|it| it.stages.contains(&stage));
        target.map_or(Ok(()), |target| target.write(row, Some(rejection)))
    }

    /// Writes a row to the target that is being replayed. Without a `rejection` it keeps the one that it had.
    pub fn send_back(&mut self, row: &Row, rejection: Option<&Rejection>) -> Result<(), Failure> {
        self.rejects
            .iter_mut()
            .find(|it| it.is_replayed)
            .map_or(Ok(()), |target| target.write(row, rejection))
    }

    /// Publishes all the targets or, after a `failure`, only the rejects so far. Then it ends the log.
    pub fn publish(mut self, failure: &mut Option<Failure>, counts: Counts, reporter: &mut Reporter) {
        let (log, is_replay) = (reporter.log, self.is_replay());
        let moves =
            self.intake.take().filter(|_| failure.is_none()).map(|it| self.prepare_moves(&*it, reporter));
        let moves = moves
            .transpose()
            .map_err(|it| self.fail(failure, it, reporter))
            .ok()
            .flatten()
            .unwrap_or_default();
        let anchors: Vec<_> =
            self.anchors().into_iter().chain(moves.iter().map(|it| it.anchor.clone())).collect();
        let locks = self.replay_locks.take().map_or_else(|| lock_targets(&anchors), Ok);
        let locks = locks.map_err(|it| self.fail(failure, it, reporter));
        let output = self.output.take().filter(|_| failure.is_none()).map(|output| output.prepare(None));
        let output = output.transpose().map_err(|it| self.fail(failure, it, reporter)).ok().flatten();
        let commit = match failure {
            None => {
                self.commit(output.into_iter().flatten().chain(moves).collect(), log.id(), counts).map(Some)
            }
            Some(_) if is_replay || locks.is_err() => Ok(None),
            Some(_) => self.commit_rejects(reporter).map(|()| None),
        };
        let commit = commit.map_err(|it| self.fail(failure, it, reporter)).ok().flatten();
        // The exit code of a fault in the setup promises that no row was read.
        if let Some(late) = failure.as_mut().filter(|it| it.kind == FailureKind::Setup && counts.read > 0) {
            late.kind = FailureKind::Io;
        }
        log.end(counts);
        // A run that cannot log its end has failed, and a failed run publishes no output.
        match (commit, log.halt()) {
            (Some(commit), Some(halt @ Halt::NotWritten(_))) => {
                self.fail(failure, commit.undo(halt.into()), reporter);
                log.end(counts);
            }
            (commit, _) => commit.into_iter().for_each(Commit::finish),
        }
        self.receipt.into_iter().for_each(|receipt| reporter.watcher.keep(receipt));
    }

    /// The steps that empty a drop folder. A run that has taken no file publishes nothing.
    fn prepare_moves(
        &mut self,
        intake: &dyn Intake,
        reporter: &mut Reporter,
    ) -> Result<Vec<Staging>, Failure> {
        let (moves, findings) = intake.prepare()?;
        findings.iter().for_each(|it| reporter.tell(None, None, it.level, &it.message));
        if moves.is_empty() {
            *self = Targets::default();
        }
        Ok(moves)
    }

    fn fail(&mut self, failure: &mut Option<Failure>, new: Failure, reporter: &mut Reporter) {
        if new.messages[0].id == Commit::PENDING {
            self.receipt.take().into_iter().for_each(Receipt::leave);
        }
        reporter.tell_failure(None, &new);
        failure.get_or_insert(new);
    }

    fn commit(&mut self, output: Vec<Staging>, run: &str, counts: Counts) -> Result<Commit, Failure> {
        let mut stagings = Vec::new();
        for target in self.rejects.drain(..).filter_map(|rejects| rejects.target) {
            stagings.extend(target.prepare(None)?);
        }
        // Readers take the output as the sign that the run is complete, so it appears after the rejects.
        stagings.extend(output);
        if let Some(receipt) = &mut self.receipt {
            receipt.stage(run, counts, &mut stagings)?;
        }
        Commit::apply(stagings)
    }

    fn commit_rejects(&mut self, reporter: &mut Reporter) -> Result<(), Failure> {
        let (run, mut stagings, mut moved) = (reporter.log.id(), Vec::new(), Vec::new());
        for RejectTarget { target, appended, .. } in self.rejects.drain(..).filter(|it| it.has_rows) {
            let Some(target) = target else { continue };
            let mut aside = appended.as_deref().map(|path| aside(path, &target.staging().anchor, run));
            stagings.extend(target.prepare(aside.as_mut())?);
            moved.extend(appended.zip(aside));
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

    fn all(&mut self) -> impl Iterator<Item = &mut Box<dyn Target>> {
        self.output.iter_mut().chain(self.rejects.iter_mut().filter_map(|rejects| rejects.target.as_mut()))
    }
}

/// `rejects.failed-RUN.csv` for `rejects.csv`, next to the file that this leads to.
fn aside(path: &Path, anchor: &Path, run: &str) -> PathBuf {
    let place = if path.is_symlink() || path.file_name().is_none() { anchor } else { path };
    place.with_extension(format!("failed-{run}")).with_added_extension(path.extension().unwrap_or_default())
}
