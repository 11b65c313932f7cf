//! The targets of a run.

use std::path::PathBuf;

use super::chain::Keep;
use crate::rows::{Failure, FailureKind, Rejection, Row, Target};

#[derive(Default)]
pub(super) struct Targets {
    pub output: Option<Box<dyn Target>>,
    /// Stages that name the same place share one.
    pub rejects: Vec<RejectTarget>,
    /// The rejects take the place of the run's input, so they are published only after the output was.
    pub rejects_replace_input: bool,
}

pub(super) struct RejectTarget {
    pub stages: Vec<usize>,
    /// Gone if a write failed: what it has may end in half a row.
    pub target: Option<Box<dyn Target>>,
    pub has_rows: bool,
}

impl Targets {
    pub fn keep(&self) -> Keep {
        match (&self.output, &self.rejects[..]) {
            (Some(_), _) => Keep::All,
            (None, []) => Keep::None,
            (None, _) => Keep::Rejected,
        }
    }

    pub fn scratch(&mut self) -> Option<PathBuf> {
        self.all().next().map(|target| target.scratch().into())
    }

    pub fn expect(&mut self, row: &Row) -> Result<(), Failure> {
        self.all().try_for_each(|target| target.expect(row))
    }

    pub fn pass(&mut self, row: &Row) -> Result<(), Failure> {
        self.output.as_mut().map_or(Ok(()), |output| output.write(row, None))
    }

    pub fn reject(&mut self, stage: usize, row: &Row, rejection: &Rejection) -> Result<(), Failure> {
        let Some(rejects) = self.rejects.iter_mut().find(|it| it.stages.contains(&stage)) else {
            return Ok(());
        };
        rejects.has_rows = true;
        let written = rejects.target.as_mut().map_or(Ok(()), |target| target.write(row, Some(rejection)));
        rejects.target.take_if(|_| written.as_ref().is_err_and(|failure| failure.kind == FailureKind::Io));
        written
    }

    pub fn publish(self) -> Result<(), Failure> {
        let rejects = self.rejects.into_iter().filter_map(|rejects| rejects.target);
        if self.rejects_replace_input {
            self.output.into_iter().chain(rejects).try_for_each(Target::publish)
        } else {
            rejects.chain(self.output).try_for_each(Target::publish)
        }
    }

    /// After a failure: the output is dropped, and the rejects so far are kept.
    pub fn publish_rejects(self) -> Result<(), Failure> {
        // First, since a full disk may be the failure.
        drop(self.output);
        let kept = self.rejects.into_iter().filter(|rejects| rejects.has_rows && !self.rejects_replace_input);
        kept.filter_map(|rejects| rejects.target).try_for_each(Target::publish)
    }

    fn all(&mut self) -> impl Iterator<Item = &mut Box<dyn Target>> {
        self.output.iter_mut().chain(self.rejects.iter_mut().filter_map(|rejects| rejects.target.as_mut()))
    }
}
