//! The files and namespaces that some schemas lead to, found without compiling them.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};

use super::{Outline, Resolver};
use crate::limits::Limits;

/// A walk along imports, includes and redefines, which goes only as far as the questions need.
pub struct Survey<'a> {
    resolver: &'a Resolver,
    limits: &'a Limits,
    /// Each with whether it is a starting point, which supplies its own target namespace.
    pending: VecDeque<(PathBuf, bool)>,
    pub files: HashSet<PathBuf>,
    /// The first file that supplies each namespace.
    pub namespaces: HashMap<String, PathBuf>,
}

impl<'a> Survey<'a> {
    pub fn new(resolver: &'a Resolver, limits: &'a Limits) -> Self {
        let (pending, files, namespaces) = Default::default();
        Survey { resolver, limits, pending, files, namespaces }
    }

    /// Adds a starting point that the resolver has found.
    pub fn add(&mut self, file: &Path) {
        self.files.insert(file.to_owned());
        self.pending.push_back((file.to_owned(), true));
    }

    pub fn covers(&mut self, namespace: &str) -> bool {
        while !self.namespaces.contains_key(namespace) {
            if !self.step() {
                return false;
            }
        }
        true
    }

    pub fn finish(mut self) -> Self {
        while self.step() {}
        self
    }

    fn step(&mut self) -> bool {
        let Some((file, is_start)) = self.pending.pop_front() else { return false };
        let Some(outline) = Outline::read(&file, self.limits) else { return true };
        if is_start {
            self.namespaces.entry(outline.namespace).or_insert_with(|| file.clone());
        }
        for reference in outline.references {
            let found =
                self.resolver.locate(reference.location.as_deref(), reference.namespace.as_deref(), &file);
            let Ok(target) = found else { continue };
            if let Some(namespace) = reference.namespace {
                self.namespaces.entry(namespace).or_insert_with(|| target.clone());
            }
            if self.files.insert(target.clone()) {
                self.pending.push_back((target, false));
            }
        }
        true
    }
}
