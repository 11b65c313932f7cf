//! `xmlgate schema check --each`: many schemas, one at a time.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::findings::Findings;
use super::{Check, load};
use crate::cli::print::{count, tell};
use crate::engine::ValidatorOptions;
use crate::limits::Limits;
use crate::resolve::{Outline, Resolver, Stamps, display_path, schemas_under};
use crate::xml::{Input, Reader};

impl Check {
    pub(super) fn run_each(self) -> u8 {
        let mut findings = Findings::new(self.print);
        let schemas = match files_in(self.options.schema.iter().chain(&self.files), &self.options.limits) {
            Ok(files) => main_files(&files, &self.options.limits),
            Err(fault) => return findings.refuse(fault),
        };
        let (mut broken, mut told) = (0, BTreeSet::new());
        for file in &schemas {
            let (validator, mut messages) =
                load(ValidatorOptions { schema: vec![file.clone()], ..self.options.clone() });
            // Several schemas may import one file, whose faults are worth telling once.
            messages.retain(|message| told.insert(message.to_string()));
            findings.schema(&display_path(file), validator.is_some(), &messages);
            if validator.is_none() {
                broken += 1;
                tell(&format!("{} does not load.", display_path(file)));
            }
        }
        let (checked, loaded) = (count(schemas.len(), "schema"), schemas.len() - broken);
        findings.finish(&format!("Checked {checked}: {loaded} loaded, {broken} did not."), broken == 0)
    }
}

/// The files among `paths`, and the schemas and rule sets in the folders among them, as canonical paths.
fn files_in<'a>(
    paths: impl Iterator<Item = &'a PathBuf>,
    limits: &Limits,
) -> Result<BTreeSet<PathBuf>, String> {
    let mut files = BTreeSet::new();
    for path in paths {
        let unreadable = |error| format!("cannot read {}: {error}", path.display());
        if path.is_dir() {
            let found = schemas_under(path, limits, &mut Stamps::default()).map_err(unreadable)?;
            let rule_sets = rule_sets_under(path, limits);
            if found.is_empty() && rule_sets.is_empty() {
                return Err(format!("there is no .xsd or .sch file in {}", path.display()));
            }
            files.extend(found.into_iter().map(|(file, _)| file).chain(rule_sets));
        } else {
            // A file that is missing fails to load, and the others are still checked.
            files.insert(path.canonicalize().unwrap_or_else(|_| path.clone()));
        }
    }
    Ok(files)
}

/// The `.sch` files in `folder`, but for those that are only parts for others to include.
fn rule_sets_under(folder: &Path, limits: &Limits) -> Vec<PathBuf> {
    let is_part = |path: &Path| {
        let Ok(mut file) = std::fs::File::open(path) else { return false };
        let mut reader = Reader::new(Input::Bytes(&mut file), limits);
        reader.next_tag().is_ok() && reader.local() != "schema"
    };
    let entries = walkdir::WalkDir::new(folder).follow_links(true).into_iter();
    let visible =
        entries.filter_entry(|it| it.depth() == 0 || !it.file_name().as_encoded_bytes().starts_with(b"."));
    let files =
        visible.flatten().filter(|it| it.path().extension().is_some_and(|it| it.eq_ignore_ascii_case("sch")));
    files.filter_map(|it| it.path().canonicalize().ok()).filter(|path| !is_part(path)).collect()
}

/// The files to start from. One that another includes need not load on its own, and is checked with that other.
fn main_files(files: &BTreeSet<PathBuf>, limits: &Limits) -> Vec<PathBuf> {
    let parts: BTreeMap<_, _> = files.iter().map(|file| (file, parts_of(file, limits))).collect();
    let included: BTreeSet<_> = parts.values().flatten().collect();
    // Files that include each other in a circle have no outermost one, so the first of them serves.
    let (inner, outer): (Vec<_>, Vec<_>) = files.iter().partition(|file| included.contains(file));
    let (mut main, mut reached) = (Vec::new(), BTreeSet::new());
    for file in outer.into_iter().chain(inner) {
        main.extend((!reached.contains(file)).then(|| file.clone()));
        let mut pending = vec![file];
        while let Some(file) = pending.pop() {
            if reached.insert(file) {
                pending.extend(parts.get(file).into_iter().flatten());
            }
        }
    }
    main
}

/// The files that `file` itself includes, redefines or overrides.
fn parts_of(file: &Path, limits: &Limits) -> Vec<PathBuf> {
    let references = Outline::read(file, limits).map(|outline| outline.references).unwrap_or_default();
    let (parts, resolver) = (references.iter().filter(|it| it.namespace.is_none()), Resolver::default());
    parts.filter_map(|part| resolver.locate(part.location.as_deref(), None, file).ok()).collect()
}
