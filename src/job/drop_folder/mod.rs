//! A job that empties its input folders: each run takes the files that have arrived, and moves them to `done`.

mod batch;

use std::collections::BTreeSet;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use batch::Batch;
use serde::Deserialize;

use super::file::{JobFile, Section};
use crate::log::{Counts, Level};
use crate::message::Message;
use crate::options;
use crate::rows::{Failure, IfExists, Lock, Stop, is_special, own_file, resolved};
use crate::stage::{DropFolder, Plan, Reporter, Summary};

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Keys {
    #[serde(default, deserialize_with = "options::path")]
    done: Option<PathBuf>,
    min_age: Option<u64>,
}

/// Takes the keys of a drop folder from the top of a job file.
pub(super) fn take_keys(file: &JobFile, top: &mut Section) -> Result<Option<DropFolder>, String> {
    match top.take(&file.params)? {
        Keys { done: Some(done), min_age } => Ok(Some(DropFolder { done, min_age })),
        Keys { min_age: None, .. } => Ok(None),
        _ => Err(top.fault("`min-age` is for a drop folder, and needs the key `done`")),
    }
}

/// Why the job could lose rows, or take its own files for inputs.
pub(super) fn check(plan: &Plan, run: &str, log: &Path) -> Result<(), String> {
    let Some(DropFolder { done, .. }) = &plan.drop_folder else { return Ok(()) };
    let rejects = plan.stages.iter().filter_map(|stage| stage.options.rejects.as_deref());
    let targets: Vec<_> =
        plan.options.output.as_deref().into_iter().chain(rejects).filter(|it| !is_special(it)).collect();
    let is_in =
        |path: &Path, folder: &Path| resolved(&Path::new(".").join(path)).starts_with(resolved(folder));
    for target in &targets {
        if plan.options.if_exists == IfExists::Overwrite && !target.to_string_lossy().contains(run) {
            return Err(format!(
                "with `done`, a file is read only once, so overwriting {} would lose the rows of earlier runs; \
                 set if-exists = \"append\", or put ${{run}} in its name",
                target.display()
            ));
        }
        if is_in(target, done) || is_in(done, target) {
            return Err(format!(
                "`done` and the target {} overlap; give each its own place",
                target.display()
            ));
        }
    }
    let inboxes = &plan.options.input.input;
    for (number, inbox) in inboxes.iter().enumerate() {
        let mut own = targets.iter().copied().chain([log, &plan.home]);
        let problem = if inbox.as_os_str() == "-" || (inbox.exists() && !inbox.is_dir()) {
            "is no folder, and `done` is for the files that arrive in one"
        } else if is_in(inbox, done) {
            "lies in `done`; give each its own place"
        } else if inboxes[..number].iter().any(|other| is_in(inbox, other) || is_in(other, inbox)) {
            "overlaps another input, so a file would be read twice"
        } else if plan.options.input.pattern.is_empty() && own.any(|path| is_in(path, inbox)) {
            "holds the job file, its log or a target, and the job takes every file in it; move those, or set a `pattern`"
        } else {
            continue;
        };
        return Err(format!("the input {} {problem}", inbox.display()));
    }
    Ok(())
}

/// Runs the plan on the files that have arrived, unless an earlier run of the job is still going. Ends the log.
pub(super) fn run(mut plan: Plan, folder: &DropFolder, reporter: &mut Reporter, stop: &Stop) -> Summary {
    let _locks = match lock(&plan.options.input.input, reporter.log.job()) {
        Ok(Some(locks)) => locks,
        Ok(None) => {
            let text = "an earlier run of this job is still going, so this one does nothing";
            reporter.tell(None, None, Level::Info, &Message::warning("run.still-running", text));
            reporter.log.end(Counts::default());
            return Summary::default();
        }
        Err(failure) => return reporter.fail(failure),
    };
    // To stop within a file would publish some of its rows, and leave all of them for the next run.
    let most_files = plan.options.max_rows.take();
    match Batch::new(&plan.options.input.input, folder, reporter.log.id(), most_files) {
        Ok(batch) => plan.run_with(Some(Arc::new(batch)), reporter.log, reporter.watcher, stop),
        Err(failure) => reporter.fail(failure),
    }
}

/// `None` if another run of `job` has one of the folders. Other jobs that share a folder are waited for.
fn lock(inboxes: &[PathBuf], job: &str) -> Result<Option<Vec<Lock>>, Failure> {
    let mut locks = Vec::new();
    // A folder that is missing is left for the plan to complain of.
    for inbox in inboxes.iter().filter(|it| it.is_dir()).map(|it| resolved(it)).collect::<BTreeSet<_>>() {
        let not_written = |e| Failure::not_written(&inbox, e);
        match Lock::try_take(own_file(&inbox.join(super::stages::plain(job)), "running")) {
            Err(error) if error.kind() == ErrorKind::WouldBlock => return Ok(None),
            taken => locks.push(taken.map_err(not_written)?),
        }
        locks.push(Lock::take(own_file(&inbox.join("any"), "turn")).map_err(not_written)?);
    }
    Ok(Some(locks))
}
