//! Which parameters would give away an alert's password.

use std::collections::{BTreeMap, BTreeSet};

use super::job_file::JobFile;
use super::params::names_in;

/// Gathered over all the files of a sequence, since it passes its parameters on to each of its jobs.
#[derive(Default)]
pub struct Secrets {
    /// The names in the passwords themselves.
    in_passwords: BTreeSet<String>,
    /// A parameter, and one that its default refers to.
    references: Vec<(String, String)>,
}

impl Secrets {
    pub fn add(&mut self, file: &JobFile) {
        let table: toml::Table = toml::from_str(&file.source.text).unwrap_or_default();
        let password = table.get("alert").and_then(|alert| alert.get("password")?.as_str());
        self.in_passwords.extend(password.into_iter().flat_map(names_in).map(String::from));
        for (name, default) in &file.params.defaults {
            self.references.extend(names_in(default).map(|part| (name.clone(), part.into())));
        }
    }

    /// The parameters that a password is made from.
    pub fn parts(&self) -> BTreeSet<&str> {
        let steps = self.references.iter().map(|(name, part)| (&**name, &**part));
        reached(self.in_passwords.iter().map(String::as_str), steps)
    }

    /// Those, and the parameters that are made from them.
    pub fn holders(&self) -> BTreeSet<&str> {
        reached(self.parts(), self.references.iter().map(|(name, part)| (&**part, &**name)))
    }
}

/// All that `steps` lead to from `start`, and `start` itself.
fn reached<'a>(
    start: impl IntoIterator<Item = &'a str>,
    steps: impl Iterator<Item = (&'a str, &'a str)>,
) -> BTreeSet<&'a str> {
    let mut next = BTreeMap::<_, Vec<_>>::new();
    steps.for_each(|(from, to)| next.entry(from).or_default().push(to));
    let (mut waiting, mut found) = (Vec::from_iter(start), BTreeSet::new());
    while let Some(name) = waiting.pop() {
        found.insert(name);
        waiting.extend(next.remove(name).unwrap_or_default());
    }
    found
}
