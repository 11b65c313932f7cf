//! Noticing that the files behind a cached result have changed, at a small and bounded cost.

use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use foldhash::HashMap;

/// A watch earns one look at one file in this time: about a hundredth of what a busy thread does.
const TIME_PER_LOOK: Duration = Duration::from_micros(200);
/// How far it may spend ahead. A caller that is not flat out thus sees each change at once.
const CREDIT: Duration = Duration::from_millis(20);
/// File times advance in ticks, so a file this young can change again and keep its time.
const YOUNG: Duration = Duration::from_millis(50);

/// What tells one state of a file from the next.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Stamp {
    size: u64,
    modified: Option<SystemTime>,
    /// Device, inode and change time: these move even when a copy keeps size and time.
    #[cfg(unix)]
    identity: (u64, u64, i64, i64),
}

impl Stamp {
    fn of(metadata: &Metadata) -> Stamp {
        #[cfg(unix)]
        use std::os::unix::fs::MetadataExt;
        Stamp {
            size: metadata.len(),
            modified: metadata.modified().ok(),
            #[cfg(unix)]
            identity: (metadata.dev(), metadata.ino(), metadata.ctime(), metadata.ctime_nsec()),
        }
    }

    fn is_young(&self) -> bool {
        self.modified.and_then(|time| time.elapsed().ok()).is_some_and(|age| age < YOUNG)
    }
}

struct State {
    /// `None` while nothing is there.
    stamp: Option<Stamp>,
    /// Of the content, while the stamp is young.
    checksum: Option<u32>,
}

impl State {
    fn still_holds(&mut self, path: &Path) -> bool {
        let young = self.checksum.is_some() && self.stamp.is_some_and(|stamp| stamp.is_young());
        let holds = path.metadata().ok().as_ref().map(Stamp::of) == self.stamp
            && (self.checksum.is_none() || self.checksum == checksum(path));
        self.checksum = self.checksum.filter(|_| young);
        holds
    }
}

fn checksum(path: &Path) -> Option<u32> {
    // Larger files take longer than a tick to write.
    const LARGEST: u64 = 4 << 20;
    let metadata = path.metadata().ok().filter(|metadata| metadata.len() <= LARGEST)?;
    if metadata.is_dir() {
        let names = path.read_dir().ok()?.flatten().map(|entry| entry.file_name());
        return Some(names.fold(0, |sum, name| sum ^ crc32fast::hash(name.as_encoded_bytes())));
    }
    metadata.is_file().then(|| std::fs::read(path).ok()).flatten().map(|bytes| crc32fast::hash(&bytes))
}

/// The paths that a result depends on, each as it was before it was read.
#[derive(Default)]
pub struct Stamps {
    states: HashMap<PathBuf, State>,
    aliases: Vec<(PathBuf, Option<PathBuf>)>,
}

impl Stamps {
    /// Notes a path that is about to be read.
    pub(super) fn note(&mut self, path: &Path) {
        self.note_as(path, path.metadata().ok().as_ref(), true);
    }

    pub(super) fn note_as(&mut self, path: &Path, metadata: Option<&Metadata>, may_read: bool) {
        let stamp = metadata.map(Stamp::of);
        let young = may_read && stamp.is_some_and(|stamp| stamp.is_young());
        let state = || State { stamp, checksum: young.then(|| checksum(path)).flatten() };
        self.states.entry(path.to_owned()).or_insert_with(state);
    }

    /// The canonical form of `folder`, which may change with a link or with the working folder.
    pub fn canonical(&mut self, folder: &Path) -> Option<PathBuf> {
        let canonical = folder.canonicalize().ok();
        self.aliases.push((folder.to_owned(), canonical.clone()));
        canonical
    }

    pub fn extend(&mut self, other: Stamps) {
        self.states.extend(other.states);
        self.aliases.extend(other.aliases);
    }

    pub(super) fn still_hold(&mut self) -> bool {
        self.states.iter_mut().all(|(path, state)| state.still_holds(path))
            && self.aliases.iter().all(|(folder, canonical)| folder.canonicalize().ok() == *canonical)
    }
}

/// Tells whether any of some paths has changed. Cheap enough to ask for every document.
pub struct Watch {
    stamps: Mutex<Stamps>,
    start: Instant,
    /// What one look at all the paths costs, in nanoseconds.
    price: u64,
    /// The time, in nanoseconds from `start`, at which the looks so far are paid for.
    paid: AtomicU64,
    changed: AtomicBool,
}

impl Watch {
    pub fn new(stamps: Stamps) -> Watch {
        let steps: usize = stamps.aliases.iter().flat_map(|(_, path)| path).map(|it| it.iter().count()).sum();
        let price = (stamps.states.len() + steps) as u64 * TIME_PER_LOOK.as_nanos() as u64;
        Watch {
            price,
            stamps: Mutex::new(stamps),
            start: Instant::now(),
            paid: AtomicU64::new(price),
            changed: AtomicBool::new(false),
        }
    }

    /// Charges the watch for other work, which puts off its next look.
    pub fn charge(&self, time: Duration) {
        self.paid.fetch_add(time.as_nanos() as u64, Relaxed);
    }

    /// Once true, always true.
    pub fn has_changed(&self, now: Instant) -> bool {
        if self.price > 0 && self.may_look(now) {
            let mut stamps = self.stamps.lock().unwrap_or_else(PoisonError::into_inner);
            if !stamps.still_hold() {
                self.changed.store(true, Relaxed);
            }
        }
        self.changed.load(Relaxed)
    }

    fn may_look(&self, now: Instant) -> bool {
        let now = now.saturating_duration_since(self.start).as_nanos() as u64;
        let paid = self.paid.load(Relaxed);
        paid <= now + CREDIT.as_nanos() as u64
            && self.paid.compare_exchange(paid, paid.max(now) + self.price, Relaxed, Relaxed).is_ok()
    }
}
