//! Headers that differ only in case name the same columns.

use foldhash::{HashMap, HashSet};

/// Whether two names of columns differ at most in case and in the spaces around them.
pub fn is_alike(a: &str, b: &str) -> bool {
    folded(a) == folded(b)
}

fn folded(name: &str) -> String {
    name.trim().to_lowercase()
}

/// The names that earlier headers have had.
#[derive(Default)]
pub struct Spellings {
    names: HashSet<String>,
    first: HashMap<String, String>,
}

impl Spellings {
    pub fn learn<'a>(&mut self, names: impl IntoIterator<Item = &'a String>) {
        for name in names {
            self.names.insert(name.clone());
            self.first.entry(folded(name)).or_insert_with(|| name.clone());
        }
    }

    /// Gives each new name the earlier spelling, unless that would make two of `names` the same.
    pub fn respell(&self, names: &mut [String]) {
        let mut taken: HashSet<String> = names.iter().cloned().collect();
        for name in names.iter_mut().filter(|name| !self.names.contains(*name)) {
            if let Some(first) = self.first.get(&folded(name)).filter(|&first| taken.insert(first.clone())) {
                name.clone_from(first);
            }
        }
    }
}
