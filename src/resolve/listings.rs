//! Finding a file whose name is written in another letter case, without listing its folder each time.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use foldhash::HashMap;
use lru::LruCache;

use super::Stamps;

const MOST_FOLDERS: NonZeroUsize = NonZeroUsize::new(64).unwrap();
/// A listing is trusted for this many times as long as it took, so that a folder which keeps changing costs little.
const REST: u32 = 20;

struct Listing {
    /// By the name in lower case. `None` if several files share that.
    names: HashMap<String, Option<OsString>>,
    stamps: Stamps,
    trusted_until: Instant,
}

impl Listing {
    fn read(folder: &Path) -> Listing {
        let (start, mut stamps, mut names) = (Instant::now(), Stamps::default(), HashMap::default());
        stamps.note(folder);
        for name in folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.file_name()) {
            names
                .entry(name.to_string_lossy().to_lowercase())
                .and_modify(|it| *it = None)
                .or_insert(Some(name));
        }
        // A small folder is cheap to check, so a change in it is seen at once.
        let rest = if names.len() > 256 { start.elapsed() * REST } else { Default::default() };
        Listing { names, stamps, trusted_until: start + rest }
    }
}

pub(super) struct Listings(Mutex<LruCache<PathBuf, Listing>>);

impl Default for Listings {
    fn default() -> Self {
        Listings(Mutex::new(LruCache::new(MOST_FOLDERS)))
    }
}

impl Listings {
    /// The one existing path that differs from `path` only in letter case. Lists only `allowed` folders.
    pub fn in_other_case(&self, path: &Path, allowed: impl Fn(&Path) -> bool) -> Option<PathBuf> {
        let existing = path.ancestors().skip(1).find(|folder| folder.is_dir())?;
        let mut found = existing.to_owned();
        for wanted in path.strip_prefix(existing).ok()? {
            if found.join(wanted).exists() {
                found.push(wanted);
            } else {
                let folder = found.canonicalize().ok().filter(|folder| allowed(folder))?;
                found.push(self.name_in(&folder, &wanted.to_str()?.to_lowercase())?);
            }
        }
        Some(found)
    }

    fn name_in(&self, folder: &Path, lower_case: &str) -> Option<OsString> {
        let mut listings = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let holds = |it: &mut Listing| Instant::now() < it.trusted_until || it.stamps.still_hold();
        if !listings.get_mut(folder).is_some_and(holds) {
            listings.put(folder.to_owned(), Listing::read(folder));
        }
        listings.get(folder)?.names.get(lower_case)?.clone()
    }
}
