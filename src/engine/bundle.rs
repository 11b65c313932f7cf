//! A validator's schemas and catalogs, packed to work elsewhere.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use serde::{Deserialize, Serialize};

use super::ValidatorOptions;
use crate::limits::Limits;
use crate::resolve::catalog::{self, Entry, Kind};
use crate::resolve::{Link, Resolver, Sources, Stamps, Survey, display_path, embedded, schemas_under};

/// Copies of all that a validator's options name, and options that need only those copies.
///
/// Schemas that only documents' hints name belong to the documents, and are not in it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Bundle {
    /// Contents, by relative path.
    pub files: BTreeMap<PathBuf, Vec<u8>>,
    /// With paths like those of `files`. Only `allow` still names the original folders.
    pub options: ValidatorOptions,
}

impl Bundle {
    /// `rule_files` are the canonical paths of all that the rules may read.
    pub(super) fn new(
        options: &ValidatorOptions,
        sources: &Arc<Sources>,
        rule_files: &[PathBuf],
    ) -> io::Result<Bundle> {
        let resolver = Resolver::new(sources.clone(), Arc::default(), None);
        let named = options.schema.iter().map(|path| resolver.start_at(path, false).map(|found| found.path));
        let named = named.collect::<Result<Vec<_>, _>>().map_err(io::Error::other)?;
        let mut packer = Packer::new(sources, &named, &options.limits)?;
        let mut survey = Survey::new(&resolver, &options.limits);
        for original in packer.copies.values() {
            resolver.start_at_all(original).into_iter().flatten().for_each(|found| survey.add(&found.path));
            if original.extension().is_some_and(|it| it.eq_ignore_ascii_case("dtd")) {
                resolver.load_dtd(original, &options.limits);
            }
        }
        survey.finish();
        let links = resolver.into_trail().links;
        let copied: BTreeSet<_> = packer.copies.values().cloned().collect();
        let reached = links.iter().map(|link| &link.target).filter(|it| !copied.contains(*it));
        packer.copies.extend(reached.map(|it| (it.clone(), it.clone())));
        packer.copies.extend(rule_files.iter().map(|it| (it.clone(), it.clone())));
        packer.pack(options, sources, &named, links)
    }

    /// Writes the files under `folder`, and returns the options that use them there.
    ///
    /// Folders in `allow` that do not exist on this machine are dropped.
    pub fn unpack(&self, folder: &Path) -> io::Result<ValidatorOptions> {
        let mut options = self.options.clone();
        options.rebase(folder);
        options.allow.retain(|allowed| allowed.is_dir());
        for (name, content) in &self.files {
            if !name.components().all(|part| matches!(part, Component::Normal(_))) {
                return Err(io::Error::other(format!(
                    "the bundle's file {} leaves its folder",
                    name.display()
                )));
            }
            let path = folder.join(name);
            fs::create_dir_all(path.parent().unwrap_or(folder))?;
            fs::write(path, content)?;
        }
        options.schema_dir.iter().try_for_each(fs::create_dir_all)?;
        Ok(options)
    }
}

/// Keeps the files' places relative to one another, so that most references need no help.
struct Packer {
    /// The canonical original of each path to pack. The two differ where a folder was searched through a link.
    copies: BTreeMap<PathBuf, PathBuf>,
    /// The deepest folder that holds all.
    top: PathBuf,
}

impl Packer {
    fn new(sources: &Sources, named: &[PathBuf], limits: &Limits) -> io::Result<Packer> {
        let mut found: Vec<_> = named.iter().map(|path| (path.clone(), path.clone())).collect();
        let mut stamps = Stamps::default();
        if let Some(folder) = &sources.folder {
            found.extend(schemas_under(&folder.path, limits, &mut stamps)?);
        }
        for entry in sources.catalog.files.values().flatten() {
            let Some(path) = entry.path() else { continue };
            match entry.kind {
                Kind::Exact | Kind::Suffix if path.is_file() => found.push((path.canonicalize()?, path)),
                Kind::Rewrite => {
                    let folder = if path.is_dir() { &path } else { path.parent().unwrap_or(&path) };
                    let prefix = path.as_os_str().as_encoded_bytes();
                    let under = schemas_under(folder, limits, &mut stamps).unwrap_or_default().into_iter();
                    found.extend(
                        under.filter(|(_, it)| it.as_os_str().as_encoded_bytes().starts_with(prefix)),
                    );
                }
                _ => {}
            }
        }
        Ok(Packer {
            copies: found.into_iter().map(|(original, path)| (path, original)).collect(),
            top: PathBuf::new(),
        })
    }

    fn pack(
        mut self,
        options: &ValidatorOptions,
        sources: &Sources,
        named: &[PathBuf],
        links: Vec<Link>,
    ) -> io::Result<Bundle> {
        let schema_dir = sources.folder.as_ref().map(|folder| folder.path.as_path());
        let rewrites: Vec<_> = sources
            .catalog
            .files
            .values()
            .flatten()
            .filter(|it| it.kind == Kind::Rewrite)
            .filter_map(Entry::path)
            .collect();
        let folders = self.copies.keys().chain(&rewrites).filter_map(|path| path.parent()).chain(schema_dir);
        self.top = folders
            .reduce(|a, b| a.ancestors().find(|it| b.starts_with(it)).unwrap_or(a))
            .unwrap_or(Path::new(""))
            .into();

        let mut bundle = Bundle { files: BTreeMap::new(), options: options.clone() };
        for (path, original) in &self.copies {
            let content = embedded::read(original, &options.limits)
                .map_err(|e| io::Error::other(format!("{}: {e}", display_path(original))))?;
            bundle.files.insert(self.place(path), content);
        }
        bundle.options.schema = named.iter().map(|path| self.place(path)).collect();
        let rule_set = |path: &PathBuf| path.canonicalize().map(|path| self.place(&path));
        bundle.options.schematron = options.schematron.iter().map(rule_set).collect::<io::Result<_>>()?;
        bundle.options.schema_dir = schema_dir.map(|path| self.place(path));
        let catalogs: Vec<_> = sources.catalog.files.keys().collect();
        let name_of =
            |path: &PathBuf| Some(format!("catalog-{}.xml", catalogs.binary_search(&path).ok()? + 1));
        bundle.options.catalog =
            sources.catalog.named.iter().filter_map(name_of).map(PathBuf::from).collect();
        for (path, entries) in &sources.catalog.files {
            let target = |entry: &Entry| match entry.kind {
                Kind::Delegate | Kind::Next => name_of(&entry.path()?),
                _ => self.reference(&entry.path()?),
            };
            let entries =
                entries.iter().filter_map(|entry| Some((entry.kind, entry.key.as_str(), target(entry)?)));
            bundle.files.insert(name_of(path).unwrap_or_default().into(), catalog::write(entries)?);
        }
        let detours = self.detours(&links)?;
        if !detours.is_empty() {
            let entries = detours.into_iter().map(|(location, target)| (Kind::Exact, location, target));
            bundle.files.insert("catalog.xml".into(), catalog::write(entries)?);
            bundle.options.catalog.insert(0, "catalog.xml".into());
        }
        Ok(bundle)
    }

    /// Catalog entries for the locations that will not lead to the copy by themselves: absolute paths, links.
    fn detours<'a>(&self, links: &'a [Link]) -> io::Result<BTreeMap<&'a str, String>> {
        let mut detours = BTreeMap::new();
        for link in links.iter().filter(|link| !link.survives_move(&self.top)) {
            let (Some(location), Some(target)) = (link.location.as_deref(), self.reference(&link.target))
            else {
                continue;
            };
            if links.iter().any(|other| other.location == link.location && other.target != link.target) {
                let text = format!(
                    "`{location}` in {} goes through a link, and means another file elsewhere; replace the link with a copy",
                    display_path(&link.base)
                );
                return Err(io::Error::other(text));
            }
            detours.insert(location, target);
        }
        Ok(detours)
    }

    fn place(&self, path: &Path) -> PathBuf {
        let inside = path.strip_prefix(&self.top).unwrap_or(path).components();
        std::iter::once("xsd".as_ref())
            .chain(inside.filter(|part| matches!(part, Component::Normal(_))).map(Component::as_os_str))
            .collect()
    }

    /// The URI by which the bundle's catalogs reach the copy of `path`.
    fn reference(&self, path: &Path) -> Option<String> {
        let is_folder = path.to_string_lossy().ends_with(std::path::is_separator);
        path.starts_with(&self.top)
            .then(|| catalog::reference(&self.place(path)) + if is_folder { "/" } else { "" })
    }
}
