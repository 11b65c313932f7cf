//! The search for one schema's files, and the record of where it went.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use foldhash::HashMap;

use super::location::paths;
use super::roots::judge;
use super::unresolved::{Cause, Unresolved};
use super::uri::Uri;
use super::wsdl::Wsdl;
use super::{Roots, Sources, Stamps, embedded};

/// A schema file, and on whose word we read it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Found {
    /// Canonical.
    pub path: PathBuf,
    /// A document chose it, not the user: what it refers to must lie in the allowed folders too.
    pub confined: bool,
}

/// An import, include or redefine that led to a file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Link {
    pub base: PathBuf,
    pub location: Option<String>,
    pub target: PathBuf,
}

impl Link {
    /// Whether it still leads to its target when the files under `top`, but no links, are copied elsewhere.
    pub fn survives_move(&self, top: &Path) -> bool {
        let Some((location, folder)) = self.location.as_deref().zip(self.base.parent()) else { return true };
        let moved = |path: &Path| top.join("elsewhere").join(path.strip_prefix(top).unwrap_or(path));
        let same = |path: &PathBuf| path.as_os_str().eq_ignore_ascii_case(moved(&self.target));
        // What is no path was found through a catalog or the schema folder, which move too.
        paths(location, &moved(folder)).map_or(true, |paths| paths.iter().any(same))
    }
}

/// Where a resolver has been.
#[derive(Default)]
pub struct Trail {
    pub links: Vec<Link>,
    pub stamps: Stamps,
    /// Whether each file found so far is confined.
    confined: HashMap<PathBuf, bool>,
    /// The canonical forms of the folders and regular files seen so far, by their spelling.
    folders: HashMap<PathBuf, PathBuf>,
    files: HashMap<PathBuf, PathBuf>,
}

/// Finds the files of one schema. The default one has no catalog, and takes any local file.
#[derive(Default)]
pub struct Resolver {
    sources: Arc<Sources>,
    roots: Arc<Roots>,
    /// One more allowed folder: that of the document.
    own_folder: Option<PathBuf>,
    /// The user's file for each namespace that a confined schema may not supply itself.
    reserved: HashMap<String, PathBuf>,
    trail: Mutex<Trail>,
}

/// What is asked for, and by whom.
struct Query<'a> {
    location: Option<&'a str>,
    namespace: Option<&'a str>,
    /// The local name of the document's root, when its schema is wanted.
    element: Option<&'a str>,
    /// The schema that asks; `None` for a document.
    asker: Option<&'a Path>,
    folder: &'a Path,
    confined: bool,
}

impl Resolver {
    /// Hints, and the schemas that they name, may reach `roots` and the canonical `own_folder`.
    pub fn new(sources: Arc<Sources>, roots: Arc<Roots>, own_folder: Option<PathBuf>) -> Resolver {
        Resolver { sources, roots, own_folder, ..Resolver::default() }
    }

    /// Makes a confined schema that imports one of these namespaces get the file given here.
    pub fn reserve(&mut self, namespaces: HashMap<String, PathBuf>) {
        self.reserved = namespaces;
    }

    /// The canonical path of the file that the schema `base` refers to.
    ///
    /// `namespace` is `None` for an include or a redefine, and empty for an import of no namespace.
    pub fn locate(
        &self,
        location: Option<&str>,
        namespace: Option<&str>,
        base: &Path,
    ) -> Result<PathBuf, Unresolved> {
        let confined = self.trail().confined.get(base).is_some_and(|&confined| confined);
        let folder = base.parent().unwrap_or(base);
        let query = Query { location, namespace, element: None, asker: Some(base), folder, confined };
        let target = match namespace.and_then(|it| self.reserved.get(it)).filter(|_| confined) {
            Some(file) => file.clone(),
            None => self.search(&query)?.path,
        };
        let location = location.map(str::to_owned);
        self.trail().links.push(Link { base: base.to_owned(), location, target: target.clone() });
        Ok(target)
    }

    /// The schema that a document in the canonical `folder` asks for. `element` is given for its root.
    pub fn locate_hint(
        &self,
        location: Option<&str>,
        namespace: &str,
        element: Option<&str>,
        folder: &Path,
    ) -> Result<Found, Unresolved> {
        self.search(&Query {
            location,
            namespace: Some(namespace),
            element,
            asker: None,
            folder,
            confined: true,
        })
    }

    /// A file that the user named by its absolute path, or that an earlier search found.
    pub fn start_at(&self, path: &Path, confined: bool) -> Result<Found, Unresolved> {
        let found = self.look_at(path, confined).map(|path| self.keep(Found { path, confined }));
        found.map_err(|cause| Unresolved::new(&super::display_path(path), cause))
    }

    /// The schemas that the user means by `path`: that file, or those of a WSDL and of all that it imports.
    pub fn start_at_all(&self, path: &Path) -> Result<Vec<Found>, Unresolved> {
        let (mut files, mut schemas) = (vec![self.start_at(path, false)?.path], Vec::new());
        let unreadable =
            |file: &Path, why| Unresolved::new(&super::display_path(file), Cause::Unreadable(why));
        for index in 0.. {
            let Some(file) = files.get(index).cloned() else { break };
            let wsdl = if file.is_file() { Wsdl::read(&file, &self.sources.limits) } else { Ok(None) };
            let Some(wsdl) = wsdl.map_err(|cause| unreadable(&file, cause.to_string()))? else {
                schemas.push(file);
                continue;
            };
            schemas.extend(wsdl.schemas.into_iter().map(|(path, _)| path));
            for location in wsdl.imports {
                let imported = self.locate(Some(&location), None, &file)?;
                if !files.contains(&imported) {
                    files.push(imported);
                }
            }
        }
        if schemas.is_empty() {
            return Err(unreadable(path, "the WSDL has no schema in its types".to_owned()));
        }
        schemas.iter().map(|path| self.start_at(path, false)).collect()
    }

    pub fn into_trail(self) -> Trail {
        self.trail.into_inner().unwrap_or_else(PoisonError::into_inner)
    }

    fn trail(&self) -> MutexGuard<'_, Trail> {
        self.trail.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn keep(&self, found: Found) -> Found {
        *self.trail().confined.entry(found.path.clone()).or_insert(true) &= found.confined;
        found
    }

    fn search(&self, query: &Query) -> Result<Found, Unresolved> {
        let mut cause = match self.by_location(query) {
            Ok(found) => return Ok(self.keep(found)),
            Err(cause) => cause,
        };
        let mapped = query.namespace.filter(|it| !it.is_empty()).and_then(|it| self.in_catalog(it));
        match mapped {
            Some(Ok(found)) => return Ok(self.keep(found)),
            Some(Err(bad_target)) if cause == Cause::NoLocation => cause = bad_target,
            _ => {}
        }
        if let Some(folder) = &self.sources.folder {
            let found = folder.find(query.location, query.namespace, query.element, query.asker);
            match found.and_then(|path| self.look_at(&path, false)) {
                Ok(path) => return Ok(self.keep(Found { path, confined: false })),
                Err(other) if matches!(cause, Cause::NoLocation | Cause::Url | Cause::OtherMachine) => {
                    cause = other
                }
                Err(_) => {}
            }
        }
        let unresolved = Unresolved::new(query.location.or(query.namespace).unwrap_or_default(), cause);
        Err(unresolved.despite(self.sources.catalog.skipped.first()))
    }

    fn by_location(&self, query: &Query) -> Result<Found, Cause> {
        let location = query.location.ok_or(Cause::NoLocation)?;
        let relative_to = |base: Option<Uri>| self.in_catalog(&base?.join(location)?.to_string());
        let has_catalog = !self.sources.catalog.files.is_empty();
        let mapped = has_catalog
            .then(|| self.in_catalog(location).or_else(|| relative_to(Uri::of_folder(query.folder))))
            .flatten();
        if let Some(Ok(found)) = mapped {
            return Ok(found);
        }
        let local = if query.asker.is_none() && self.sources.folder.is_some() {
            Err(Cause::NoLocation)
        } else {
            self.on_disk(location, query)
        };
        local.or_else(|cause| {
            // The copy of a schema from the web refers to its neighbours there.
            let beside_origin = || relative_to(self.sources.catalog.origin(query.asker?));
            mapped.or_else(beside_origin).unwrap_or(Err(cause))
        })
    }

    fn in_catalog(&self, identifier: &str) -> Option<Result<Found, Cause>> {
        let path = self
            .sources
            .catalog
            .lookup(identifier)?
            .and_then(|path| self.look_in_any_case(&path, false).map_err(|_| super::display_path(&path)));
        Some(path.map(|path| Found { path, confined: false }).map_err(Cause::BadTarget))
    }

    fn on_disk(&self, location: &str, query: &Query) -> Result<Found, Cause> {
        let mut first_cause = None;
        for path in paths(location, query.folder)? {
            match self.look_in_any_case(&path, query.confined) {
                Ok(path) => return Ok(Found { path, confined: query.confined }),
                Err(cause) => first_cause = first_cause.or(Some(cause)),
            }
        }
        // The hint of an archive's entry may also mean a file beside the archive.
        let archive =
            query.asker.is_none().then(|| embedded::container_of(&query.folder.join("entry"))).flatten();
        let beside =
            |archive: PathBuf| self.on_disk(location, &Query { folder: archive.parent()?, ..*query }).ok();
        archive.and_then(beside).ok_or(first_cause.unwrap_or(Cause::NoLocation))
    }

    fn allows(&self, path: &Path, confined: bool) -> bool {
        !confined
            || self.roots.contains(path)
            || self.own_folder.as_ref().is_some_and(|it| path.starts_with(it))
    }

    fn look_in_any_case(&self, path: &Path, confined: bool) -> Result<PathBuf, Cause> {
        self.look_at(path, confined).or_else(|cause| match cause {
            Cause::Missing(_) => {
                let other = self.sources.listings.in_other_case(path, |it| self.allows(it, confined));
                self.look_at(&other.ok_or(cause)?, confined)
            }
            _ => Err(cause),
        })
    }

    /// The canonical form of `path`, if that is a regular file that may be read. Opens nothing.
    fn look_at(&self, path: &Path, confined: bool) -> Result<PathBuf, Cause> {
        let allowed = |path: &Path| self.allows(path, confined);
        let mut trail = self.trail();
        if let Some(file) = trail.files.get(path) {
            return judge(path, Ok((true, file.clone())), allowed);
        }
        let found = trail.canonical(path);
        if found.is_err()
            && let Some(container) = embedded::container_of(path)
        {
            drop(trail);
            return self.look_inside(&container, path, confined);
        }
        let metadata = found.as_ref().ok().map(|(metadata, _)| metadata.clone());
        let result = judge(path, found.map(|(metadata, file)| (metadata.is_file(), file)), allowed);
        trail.stamps.note_as(path, metadata.as_ref(), result.is_ok());
        if let Ok(file) = &result {
            trail.files.insert(path.to_owned(), file.clone());
        }
        result
    }

    /// As [`Self::look_at`], for a path that leads into the file `container`.
    fn look_inside(&self, container: &Path, path: &Path, confined: bool) -> Result<PathBuf, Cause> {
        let file = self.look_at(container, confined)?;
        let schemas = embedded::schemas_in(&file, &self.sources.limits).map_err(Cause::Unreadable)?;
        let wanted = path.strip_prefix(container).map_or_else(|_| path.to_owned(), |inner| file.join(inner));
        if schemas.contains_key(&wanted) {
            return Ok(wanted);
        }
        let mut alike = schemas.keys().filter(|it| it.as_os_str().eq_ignore_ascii_case(&wanted));
        alike
            .next()
            .filter(|_| alike.next().is_none())
            .cloned()
            .ok_or_else(|| Cause::Missing(path.to_owned()))
    }
}

impl Trail {
    /// As `Path::canonicalize`, but with one system call for a file in a known folder.
    fn canonical(&mut self, path: &Path) -> std::io::Result<(std::fs::Metadata, PathBuf)> {
        let metadata = path.symlink_metadata()?;
        let (Some(folder), Some(name), false) = (path.parent(), path.file_name(), metadata.is_symlink())
        else {
            return Ok((path.metadata()?, path.canonicalize()?));
        };
        if !self.folders.contains_key(folder) {
            self.folders.insert(folder.to_owned(), folder.canonicalize()?);
        }
        Ok((metadata, self.folders[folder].join(name)))
    }
}
