//! Publishing all the targets of a run together, or none of them.
//!
//! With the targets locked, each gets a journal: a folder `.xmlgate-commit-NAME` next to it, with its staged files,
//! its steps, and the places of all the other journals. The run is committed once the last journal stands. The steps
//! are then applied, and the journals removed. So whoever finds a killed run's journal has one rule: if all the
//! journals are there, apply all the steps again; otherwise none was applied, or all were, and the rest is litter.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, BufReader, BufWriter, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::disk::{self, exists, resolved};
use super::lock::Lock;
use super::staging::{PREFIX, Staging, new_name, own_file};
use super::step::Step;
use crate::log::relative_to;
use crate::rows::Failure;

const JOURNAL: &str = "journal";

#[derive(Serialize, Deserialize)]
struct Journal {
    #[serde(skip)]
    folder: PathBuf,
    id: u64,
    /// Those of all the commit's targets, from this journal's parent, so that they can be moved together.
    anchors: Vec<OsString>,
    steps: Vec<Step>,
}

/// Steps that have been applied, and can still be undone. The caller holds the [locks](lock_targets).
pub struct Commit {
    journals: Vec<Journal>,
    stagings: Vec<Staging>,
}

impl Commit {
    /// The ID of the failure that leaves a commit to the next run, because it can be neither applied nor undone.
    pub const PENDING: &str = "run.commit-pending";

    /// Applies the steps of all `stagings`. After an error, the targets are as they were.
    pub fn apply(mut stagings: Vec<Staging>) -> Result<Commit, Failure> {
        // What goes into a pipe cannot be taken back, so it waits until all else has been written.
        for (table, pipe) in stagings.iter().filter_map(|staging| staging.stream.as_ref()) {
            let copy = || io::copy(&mut File::open(table)?, &mut File::options().write(true).open(pipe)?);
            copy().map_err(|e| Failure::not_written(pipe, e))?;
        }
        stagings.retain(|staging| !staging.steps.is_empty());
        let mut commit = Commit { journals: Vec::new(), stagings };
        match commit.write_journals().and_then(|()| apply_all(&commit.journals)) {
            Ok(()) => Ok(commit),
            Err(failure) => Err(commit.undo(failure)),
        }
    }

    fn write_journals(&mut self) -> Result<(), Failure> {
        let anchors: Vec<_> = self.stagings.iter().map(|staging| staging.anchor.clone()).collect();
        let id = fastrand::u64(..);
        self.stagings.iter_mut().try_for_each(|staging| {
            let (home, folder) = (staging.anchor.with_file_name(""), own_file(&staging.anchor, "commit"));
            let anchors =
                anchors.iter().map(|it| relative_to(&home, it).unwrap_or(it.clone()).into()).collect();
            let journal = Journal { folder, id, anchors, steps: std::mem::take(&mut staging.steps) };
            let write = || {
                let mut out = BufWriter::new(File::create(staging.change().join(JOURNAL))?);
                serde_json::to_writer(&mut out, &journal)?;
                out.into_inner()?.flush()?;
                disk::sync_tree(&staging.change())?;
                fs::rename(staging.change(), &journal.folder)?;
                self.journals.push(journal);
                disk::sync(&home)
            };
            write().map_err(|e| Failure::not_written(&staging.anchor, e))
        })
    }

    /// Takes the commit back because of `failure`, and returns the failure that the run ends with.
    pub fn undo(self, failure: Failure) -> Failure {
        let undo = |journal: &Journal| {
            journal.steps.iter().rev().try_for_each(|step| step.undo(&journal.folder))?;
            journal.sync()
        };
        let is_committed = self.journals.len() == self.stagings.len();
        let undone = self.journals.iter().rev().try_for_each(undo).and_then(|()| discard(&self.journals));
        if let Err(cause) = undone
            && is_committed
            && self.journals.iter().all(|journal| exists(&journal.folder))
        {
            self.stagings.into_iter().for_each(keep);
            let text = "the next run that uses one of the targets will publish this run's rows";
            let text =
                format!("{}; and the commit cannot be undone: {cause}; {text}", failure.messages[0].text);
            return Failure::fatal(Commit::PENDING, text);
        }
        _ = self.journals.iter().try_for_each(|journal| disk::sync(&journal.folder.with_file_name("")));
        failure
    }

    /// Makes the commit final. What fails here is left to the next run: the targets are complete.
    pub fn finish(self) {
        self.stagings.into_iter().for_each(keep);
        _ = finish_all(&self.journals);
    }
}

fn keep(mut staging: Staging) {
    staging.on_commit.take().into_iter().for_each(|keep| keep());
}

fn apply_all(journals: &[Journal]) -> Result<(), Failure> {
    for journal @ Journal { folder, steps, .. } in journals {
        steps
            .iter()
            .try_for_each(|it| it.apply(folder).map_err(|e| Failure::not_written(&it.target(folder), e)))?;
        journal.sync().map_err(|e| Failure::not_written(&folder.with_file_name(""), e))?;
    }
    Ok(())
}

fn finish_all(journals: &[Journal]) -> io::Result<()> {
    journals.iter().try_for_each(|it| it.steps.iter().try_for_each(|step| step.finish(&it.folder)))?;
    discard(journals)
}

/// Each journal goes in one step. A sidecar folder's goes before its table's, by which it is found.
fn discard(journals: &[Journal]) -> io::Result<()> {
    journals.iter().rev().try_for_each(|Journal { folder, .. }| {
        let litter = folder.with_file_name(new_name());
        fs::rename(folder, &litter).map(|()| _ = fs::remove_dir_all(litter))
    })
}

impl Journal {
    fn read(anchor: &Path) -> io::Result<Option<Journal>> {
        let folder = own_file(anchor, "commit");
        let file = match crate::rows::guarded::open_regular(&folder.join(JOURNAL)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            opened => opened?.0,
        };
        let journal = Journal { folder, ..serde_json::from_reader(BufReader::new(file))? };
        // Whoever can write to a folder can leave a journal there, but must not reach further with it.
        let is_inside = |path: PathBuf| resolved(&path).starts_with(anchor.with_file_name(""));
        if !journal.steps.iter().all(|step| is_inside(step.target(&journal.folder)))
            || journal.folder.is_symlink()
        {
            return Err(io::Error::other("it leads out of its folder"));
        }
        Ok(Some(journal))
    }

    /// Syncs the folders in which the steps change names.
    fn sync(&self) -> io::Result<()> {
        let parents = self.steps.iter().flat_map(|step| Path::new(&step.path).ancestors().skip(1));
        parents
            .collect::<BTreeSet<_>>()
            .into_iter()
            .try_for_each(|it| disk::sync(&self.folder.with_file_name(it)))
    }
}

/// Keeps other runs from publishing these targets, once no killed run's commit is pending on them.
pub fn lock_targets(anchors: &[PathBuf]) -> Result<Vec<Lock>, Failure> {
    loop {
        let locks = lock_in_order(anchors)?;
        let Some(pending) = anchors.iter().find(|it| exists(&own_file(it, "commit").join(JOURNAL))) else {
            return Ok(locks);
        };
        drop(locks);
        recover_at(pending)?;
    }
}

/// All runs take their locks in the same order, so that no two wait for each other.
fn lock_in_order(anchors: &[PathBuf]) -> Result<Vec<Lock>, Failure> {
    let sorted: BTreeSet<_> = anchors.iter().filter(|it| it.with_file_name("").is_dir()).collect();
    sorted
        .iter()
        .map(|it| Lock::take(own_file(it, "lock")).map_err(|e| Failure::not_written(it, e)))
        .collect()
}

/// Settles a commit that a killed run has left on the table or folder at `path`. True if it was completed.
pub fn recover(path: &Path) -> Result<bool, Failure> {
    let path = resolved(path);
    Ok(recover_at(&path)? | recover_at(&path.join(path.file_name().unwrap_or_default()))?)
}

/// As [`recover`], for a hidden file that was found in a folder, and that may be a journal's.
pub fn recover_journal(path: &Path) -> Result<bool, Failure> {
    let target =
        path.file_name().and_then(|name| name.to_str()?.strip_prefix(PREFIX)?.strip_prefix("commit-"));
    target.map_or(Ok(false), |name| recover_at(&resolved(&path.with_file_name("")).join(name)))
}

fn recover_at(anchor: &Path) -> Result<bool, Failure> {
    let folder = own_file(anchor, "commit");
    if !exists(&folder) {
        return Ok(false);
    }
    let stuck = |e| Failure::not_written(anchor, format!("the commit in {} is stuck: {e}", folder.display()));
    let Some(found) = Journal::read(anchor).map_err(stuck)? else { return Ok(false) };
    let mut anchors: Vec<_> = found.anchors.iter().map(|it| resolved(&anchor.with_file_name(it))).collect();
    let count = anchors.len();
    anchors.extend((!anchors.iter().any(|it| it == anchor)).then(|| anchor.into()));
    // If the run is alive, this waits for its end, and its journals are then gone.
    let _locks = lock_in_order(&anchors)?;
    let journals = anchors.iter().filter_map(|it| Journal::read(it).transpose());
    let mut journals = journals.collect::<io::Result<Vec<_>>>().map_err(stuck)?;
    journals.retain(|journal| journal.id == found.id);
    if journals.len() < count {
        return discard(&journals).map(|()| false).map_err(stuck);
    }
    apply_all(&journals).map_err(|failure| stuck(io::Error::other(failure.messages[0].text.clone())))?;
    finish_all(&journals).map(|()| true).map_err(stuck)
}
