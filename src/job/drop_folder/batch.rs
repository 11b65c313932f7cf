//! The files that one run takes from its drop folders.
//!
//! Each is linked or copied into the run's folder for `done` before it is read, and is read from there. So the rows
//! and the archive always agree. The commit publishes that folder, and removes the original unless a newer file has
//! taken its name.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use crate::log::Level;
use crate::message::{Message, shown};
use crate::rows::{Action, Failure, Finding, Intake, Row, Staging, Stamp, open_regular, resolved};
use crate::stage::DropFolder;

/// The extensions under which programs upload a file.
const UNFINISHED: [&str; 5] = ["tmp", "part", "partial", "filepart", "crdownload"];
/// Without `min-age`, the run waits until a new file is this old, to see whether it is still being written.
const SETTLING: Duration = Duration::from_secs(1);
const NAMES_SHOWN: usize = 5;

pub(super) struct Batch {
    /// Each as the job names it, with its files' place in the run's folder.
    inboxes: Vec<(PathBuf, PathBuf)>,
    /// Resolved.
    done: PathBuf,
    /// The run's folder, as messages show it.
    shown: PathBuf,
    min_age: Option<Duration>,
    most_files: Option<u64>,
    /// The run never waits past this time for a file to settle.
    settled_at: SystemTime,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// For `done`. It is made for the first file.
    staging: Option<Staging>,
    /// In the order in which they are read.
    taken: Vec<Taken>,
    waiting: Vec<PathBuf>,
    findings: Vec<Finding>,
    is_over_limit: bool,
    /// The place in `taken` of the last file whose rows were handled, if a script stopped the reading.
    last: Option<usize>,
}

struct Taken {
    path: PathBuf,
    stamp: Stamp,
    copy: PathBuf,
    copy_stamp: Option<Stamp>,
}

impl Batch {
    pub fn new(
        inboxes: &[PathBuf],
        folder: &DropFolder,
        run: &str,
        most_files: Option<u64>,
    ) -> Result<Batch, Failure> {
        if folder.done.exists() && !folder.done.is_dir() {
            return Err(Failure::setup(
                "run.target-exists",
                format!("`done` is no folder: {}", folder.done.display()),
            ));
        }
        let names: Vec<_> =
            inboxes.iter().map(|it| PathBuf::from(resolved(it).file_name().unwrap_or_default())).collect();
        let place = |(at, name): (usize, &PathBuf)| match names[..at].iter().filter(|it| *it == name).count()
        {
            _ if names.len() == 1 => PathBuf::new(),
            0 => name.clone(),
            earlier => format!("{}~{}", name.display(), earlier + 1).into(),
        };
        Ok(Batch {
            inboxes: inboxes.iter().cloned().zip(names.iter().enumerate().map(place)).collect(),
            done: resolved(&folder.done),
            shown: folder.done.join(run),
            min_age: folder.min_age.map(Duration::from_secs),
            most_files,
            settled_at: SystemTime::now() + SETTLING,
            state: Mutex::default(),
        })
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The inbox that holds `path`, that inbox's place in the run's folder, and the path within the inbox.
    fn locate<'a>(&'a self, path: &'a Path) -> (&'a Path, &'a Path, &'a Path) {
        let within = |(inbox, place): &'a (PathBuf, PathBuf)| {
            Some((&**inbox, &**place, path.strip_prefix(inbox).ok()?))
        };
        self.inboxes.iter().find_map(within).expect("the walk starts at an inbox")
    }

    /// Whether the file has been left alone for long enough. A clock that is far ahead must not hold it for ever.
    fn is_settled(&self, path: &Path, stamp: Stamp) -> bool {
        let (modified, now) = (UNIX_EPOCH + Duration::from_nanos(stamp.modified), SystemTime::now());
        if let Some(min_age) = self.min_age {
            return now.duration_since(modified).unwrap_or_else(|ahead| ahead.duration()) >= min_age;
        }
        match (modified + SETTLING).duration_since(now) {
            Ok(rest) if rest <= SETTLING && modified + SETTLING > self.settled_at => false,
            Ok(rest) if rest <= SETTLING => {
                std::thread::sleep(rest);
                Stamp::of(path).is_ok_and(|now| now == Some(stamp))
            }
            _ => true,
        }
    }
}

fn run_folder(staging: &Staging) -> PathBuf {
    staging.path.join("run")
}

/// Links the file, or copies it if it is on another disk or belongs to another user. The copy of a symbolic link
/// holds only its path.
fn link_or_copy(path: &Path, to: &Path) -> io::Result<()> {
    fs::hard_link(path, to).or_else(|_| {
        if let Ok(link) = fs::read_link(path) {
            return fs::write(to, link.as_os_str().as_encoded_bytes());
        }
        let (mut file, _) = open_regular(path)?;
        let (found, mut copy) = (file.metadata()?, File::create_new(to)?);
        _ = copy.set_permissions(found.permissions());
        io::copy(&mut file, &mut copy).and_then(|_| copy.set_modified(found.modified()?))
    })
}

impl Intake for Batch {
    fn passes_over(&self, path: &Path) -> bool {
        let is_hidden = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
        let is_unfinished =
            UNFINISHED.iter().any(|it| path.extension().is_some_and(|own| own.eq_ignore_ascii_case(it)));
        if is_unfinished && !is_hidden {
            self.state().waiting.push(path.into());
        }
        is_hidden
            || is_unfinished
            || (path.file_name() == self.done.file_name() && resolved(path) == self.done)
    }

    fn take(&self, path: &Path) -> Result<Option<PathBuf>, Failure> {
        let (mut state, not_written) = (self.state(), |e| Failure::not_written(&self.shown, e));
        let broke_off = |e| Failure::broke_off(&path.to_string_lossy(), e);
        if self.most_files.is_some_and(|most| state.taken.len() as u64 >= most) {
            state.is_over_limit = true;
            return Ok(None);
        }
        let Some(stamp) = Stamp::of(path).map_err(broke_off)? else { return Ok(None) };
        if !self.is_settled(path, stamp) {
            state.waiting.push(path.into());
            return Ok(None);
        }
        let staging =
            state.staging.take().map_or_else(|| Staging::for_folder(&self.done), Ok).map_err(not_written)?;
        let (_, place, inner) = self.locate(path);
        let copy = run_folder(state.staging.insert(staging)).join(place).join(inner);
        fs::create_dir_all(copy.with_file_name("")).map_err(not_written)?;
        match link_or_copy(path, &copy) {
            Ok(()) if Stamp::of(path).map_err(broke_off)? == Some(stamp) => {
                let copy_stamp = Stamp::of(&copy).map_err(not_written)?;
                state.taken.push(Taken { path: path.into(), stamp, copy: copy.clone(), copy_stamp });
                return Ok(Some(copy));
            }
            Ok(()) => state.waiting.push(path.into()),
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            Err(error) if open_regular(path).is_ok() => return Err(not_written(error)),
            Err(error) => {
                let text = format!(
                    "{} stays where it is, since it cannot be opened: {error}",
                    shown(&path.to_string_lossy())
                );
                state.findings.push(Finding {
                    level: Level::Warning,
                    message: Message::warning("run.not-taken", text),
                });
            }
        }
        _ = fs::remove_file(copy);
        Ok(None)
    }

    fn stop_after(&self, row: &Row) -> Result<(), Failure> {
        let mut state = self.state();
        let is_whole_file = row.origin.row.or(row.origin.record).is_none();
        let last =
            state.taken.iter().position(|it| is_whole_file && it.path.to_string_lossy() == row.source());
        let Some(last) = last else {
            let text = format!(
                "a script stopped the reading within {}, but with `done` a file is taken whole or not at all",
                shown(row.source())
            );
            return Err(Failure::fatal("run.not-taken", text));
        };
        // The workers may be reading further files, so those go only once they have stopped.
        state.last = Some(last);
        Ok(())
    }

    fn prepare(&self) -> Result<(Vec<Staging>, Vec<Finding>), Failure> {
        let State { staging, mut taken, waiting, mut findings, is_over_limit, last } =
            std::mem::take(&mut *self.state());
        let mut tell =
            |level, id, text| findings.push(Finding { level, message: Message::warning(id, text) });
        if let Some(most) = self.most_files.filter(|_| is_over_limit) {
            tell(
                Level::Warning,
                "run.max-rows",
                format!("the run took {most} file(s), as max-rows says; more are waiting"),
            );
        }
        if !waiting.is_empty() {
            let names: Vec<_> =
                waiting.iter().take(NAMES_SHOWN).map(|it| shown(&it.to_string_lossy())).collect();
            let text = format!(
                "{} file(s) may still be arriving, and wait for a later run: {}",
                waiting.len(),
                names.join(", ")
            );
            tell(Level::Info, "run.waiting", text);
        }
        let not_written = |e| Failure::not_written(&self.shown, e);
        let mut unread = taken.split_off(last.map_or(taken.len(), |last| last + 1)).into_iter();
        unread.try_for_each(|it| fs::remove_file(it.copy)).map_err(not_written)?;
        let Some(mut archive) = staging.filter(|_| !taken.is_empty()) else {
            return Ok((Vec::new(), findings));
        };
        if let Some(changed) = taken.iter().find(|it| Stamp::of(&it.copy).ok() != Some(it.copy_stamp)) {
            let cause = "it was written to while it was read; raise min-age, or have it sent under a name that ends in .part";
            return Err(Failure::broke_off(&changed.path.to_string_lossy(), cause));
        }
        tell(Level::Info, "run.done", format!("{} file(s) go to {}", taken.len(), self.shown.display()));
        let to = self.done.join(self.shown.file_name().unwrap_or_default());
        archive.add_step(Action::Add, Some(&run_folder(&archive)), &to).map_err(not_written)?;
        let mut stagings = vec![archive];
        for files in taken.chunk_by(|a, b| self.locate(&a.path).0 == self.locate(&b.path).0) {
            let inbox = self.locate(&files[0].path).0;
            let remove_all = || {
                let real = resolved(inbox);
                let mut staging = Staging::for_folder(&real)?;
                for Taken { path, stamp, .. } in files {
                    staging.add_step(Action::Remove(*stamp, 0), None, &real.join(self.locate(path).2))?;
                }
                Ok::<_, io::Error>(staging)
            };
            stagings.push(remove_all().map_err(|e| Failure::not_written(inbox, e))?);
        }
        Ok((stagings, findings))
    }
}
