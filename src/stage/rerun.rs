//! Running after a run that was killed: completing its commit, and not appending its rows a second time.
//!
//! A run that appends publishes a receipt with its rows, and removes it once it has reported its result. So a
//! receipt without a living run means that the rows are there, and that the caller never learnt of it.

use std::fs::{self, File, Metadata};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use sha2::{Digest, Sha256};
use walkdir::{DirEntry, WalkDir};

use super::targets::Targets;
use super::{Plan, Reporter, Summary};
use crate::log::{Counts, Level};
use crate::message::Message;
use crate::rows::{
    Action, Failure, Format, IfExists, Staging, Stamp, is_special, is_temporary, own_file, recover, resolved,
};

impl Plan {
    /// Completes the commits that killed runs have left on the inputs and the targets.
    pub(super) fn recover(&self, reporter: &mut Reporter) -> Result<(), Failure> {
        let mut places: Vec<_> = self.targets().iter().map(|target| target.path).collect();
        for input in &self.options.input.input {
            // A document is no target, and a shell's wildcard may name very many. Its folder may be one.
            places.extend(input.parent().filter(|&folder| places.last() != Some(&folder)));
            let is_document = Format::of(input) == Format::Xml && input.is_file();
            places.extend((!is_document).then_some(&**input));
        }
        for place in places {
            if recover(&Path::new(".").join(place))? {
                let text =
                    format!("a run was killed while it published {}; that is now complete", place.display());
                reporter.tell(None, None, Level::Info, &Message::warning("run.recovered", text));
            }
        }
        Ok(())
    }

    /// Gives `targets` a receipt. If a killed run has done this very work, ends the run with that one's counts.
    pub(super) fn as_repeat(&self, targets: &mut Targets, reporter: &mut Reporter) -> Option<Summary> {
        let mut written: Vec<_> = self.targets().iter().map(|target| target.path).collect();
        let first = written.iter().position(|path| !is_special(path))?;
        // Other runs are harmless to repeat: they replace their rows, refuse a filled target, or use up their input.
        if self.options.if_exists != IfExists::Append || self.replayed.is_some() || targets.intake.is_some() {
            return None;
        }
        let is_there = written[first].exists();
        written.extend(reporter.log.path());
        targets.receipt = Receipt::new(self, &targets.anchors()[first]);
        let (run, counts) =
            targets.receipt.as_mut()?.claim(&self.options.input.input, &written).filter(|_| is_there)?;
        let text =
            format!("run {run} was killed after it had appended these very inputs, so nothing is added");
        reporter.tell(None, None, Level::Warning, &Message::warning("run.repeated", text));
        reporter.log.end(counts);
        reporter.watcher.keep(targets.receipt.take()?);
        Some(Summary { counts, ..Summary::default() })
    }
}

/// The proof that a run's rows are published. Dropping it says that the caller knows.
#[derive(Debug)]
pub struct Receipt {
    anchor: PathBuf,
    /// Named after a hash of what the run reads, does and writes.
    path: PathBuf,
    started: SystemTime,
    /// Locked, from the moment that the receipt is this run's.
    file: Option<File>,
}

impl Receipt {
    /// The receipt goes next to the target with this `anchor`. There is none for a pipe, which cannot be read twice.
    fn new(plan: &Plan, anchor: &Path) -> Option<Receipt> {
        let mut hash =
            Sha256::new_with_prefix(format!("{:?}{:?}", plan.options.input, plan.options.max_rows));
        plan.stages.iter().for_each(|stage| hash.update(format!("{:?}", stage.kind)));
        for input in &plan.options.input.input {
            let found = fs::metadata(input).ok().filter(|it| it.is_file() || it.is_dir())?;
            hash.update(Stamp::from(&found).inode.to_le_bytes());
        }
        let name: String = hash.finalize()[..8].iter().map(|byte| format!("{byte:02x}")).collect();
        let path = own_file(anchor, &format!("receipt-{name}"));
        Some(Receipt { anchor: anchor.into(), path, started: SystemTime::now(), file: None })
    }

    /// The ID and the counts of a killed run that this one repeats. `written` is the log and the targets.
    fn claim(&mut self, inputs: &[PathBuf], written: &[&Path]) -> Option<(String, Counts)> {
        let file = File::options().read(true).write(true).open(&self.path).ok()?;
        file.try_lock().ok()?;
        let (run, counts, started): (String, Counts, SystemTime) = serde_json::from_reader(&file).ok()?;
        let written: Vec<_> = written.iter().map(|path| resolved(path)).collect();
        let is_input = |entry: &DirEntry| {
            let is_own =
                |own: &PathBuf| entry.path() == own || entry.path() == crate::rows::sidecar_path(own);
            !written.iter().any(is_own) && !is_temporary(&entry.file_name().to_string_lossy())
        };
        let is_unchanged = |entry: DirEntry| {
            written.iter().any(|own| own.starts_with(entry.path()))
                || entry.path().metadata().is_ok_and(|found| changed_at(&found) <= started)
        };
        let mut entries =
            inputs.iter().flat_map(|it| WalkDir::new(resolved(it)).into_iter().filter_entry(is_input));
        self.file = Some(file);
        entries.all(|entry| entry.is_ok_and(is_unchanged)).then_some((run, counts))
    }

    /// Makes the receipt a step of the commit.
    pub(super) fn stage(
        &mut self,
        run: &str,
        counts: Counts,
        stagings: &mut [Staging],
    ) -> Result<(), Failure> {
        let Some(staging) = stagings.iter_mut().find(|it| it.anchor == self.anchor) else { return Ok(()) };
        let staged = staging.path.join("receipt");
        let mut write = || {
            fs::write(&staged, serde_json::to_vec(&(run, counts, self.started))?)?;
            _ = self.file.insert(File::options().write(true).open(&staged)?).try_lock();
            staging.add_step(Action::Replace, Some(&staged), &self.path)
        };
        write().map_err(|e| Failure::not_written(&self.anchor, e))
    }

    /// Leaves the receipt to the next run, as a kill would.
    pub(super) fn leave(mut self) {
        self.file = None;
    }
}

impl Drop for Receipt {
    fn drop(&mut self) {
        if self.file.is_some() {
            _ = fs::remove_file(&self.path);
        }
    }
}

/// On Unix this includes renames, and copies that keep the time of modification.
fn changed_at(found: &Metadata) -> SystemTime {
    #[cfg(unix)]
    let since = {
        use std::os::unix::fs::MetadataExt;
        Duration::new(found.ctime().unsigned_abs(), found.ctime_nsec() as u32)
    };
    #[cfg(not(unix))]
    let since = Duration::from_nanos(Stamp::from(found).modified);
    UNIX_EPOCH + since
}
