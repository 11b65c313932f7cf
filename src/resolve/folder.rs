//! `--schema-dir`: a folder or an archive of schemas, searched by file name and by namespace.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::location::{paths, plain, segments_backwards};
use super::unresolved::Cause;
use super::{Outline, Stamps, embedded};
use crate::limits::Limits;

pub(super) fn is_schema_name(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("xsd"))
}

/// The `.xsd` files in `folder` and below it, as canonical paths, each with the path that it was found under.
/// An archive counts as a folder.
pub fn schemas_under(
    folder: &Path,
    limits: &Limits,
    stamps: &mut Stamps,
) -> io::Result<Vec<(PathBuf, PathBuf)>> {
    if folder.is_file() {
        let schemas = embedded::schemas_in(&folder.canonicalize()?, limits).map_err(io::Error::other)?;
        return Ok(schemas.keys().map(|path| (path.clone(), path.clone())).collect());
    }
    let mut found = Vec::new();
    let walk = walkdir::WalkDir::new(folder).follow_links(true).into_iter();
    let hidden = |name: &std::ffi::OsStr| name.as_encoded_bytes().starts_with(b".");
    for entry in walk.filter_entry(|entry| entry.depth() == 0 || !hidden(entry.file_name())) {
        let entry = match entry {
            Ok(entry) => entry,
            Err(e) if e.depth() == 0 => return Err(e.into()),
            // A dangling link or someone else's folder holds no schema for us.
            Err(_) => continue,
        };
        let path = entry.path();
        if entry.file_type().is_dir() {
            stamps.note(path);
        } else if entry.file_type().is_file() && is_schema_name(path) {
            stamps.note(path);
            found.push((path.canonicalize()?, path.to_owned()));
        }
    }
    found.sort();
    Ok(found)
}

struct Member {
    /// Canonical.
    path: PathBuf,
    /// The path that it was found under, in lower case, with forward slashes.
    name: String,
    /// Read when first needed.
    outline: OnceLock<Option<Outline>>,
    /// The places of the members that it includes or redefines.
    includes: OnceLock<Vec<usize>>,
}

pub struct SchemaFolder {
    /// Canonical.
    pub path: PathBuf,
    members: Vec<Member>,
    limits: Limits,
}

impl SchemaFolder {
    pub(super) fn open(path: &Path, limits: &Limits, stamps: &mut Stamps) -> io::Result<SchemaFolder> {
        stamps.note(&std::path::absolute(path)?);
        let path = path.canonicalize()?;
        if !path.is_dir() && !path.is_file() {
            return Err(io::ErrorKind::NotADirectory.into());
        }
        let members = schemas_under(&path, limits, stamps)?.into_iter().map(|(path, found_as)| Member {
            path,
            name: plain(&found_as.to_string_lossy()).to_lowercase(),
            outline: OnceLock::new(),
            includes: OnceLock::new(),
        });
        Ok(SchemaFolder { members: members.collect(), path, limits: *limits })
    }

    /// Whether each question that this has answered would get the same answer from `newer`.
    pub(super) fn agrees_with(&self, newer: &SchemaFolder) -> bool {
        let same = |(old, new): (&Member, &Member)| {
            (&old.path, &old.name) == (&new.path, &new.name)
                && old.outline.get().is_none_or(|outline| outline.as_ref() == newer.outline(new))
        };
        self.members.len() == newer.members.len() && self.members.iter().zip(&newer.members).all(same)
    }

    /// The schema for `location`, or else for `namespace` and the root `element`. Never `asker` itself.
    pub(super) fn find(
        &self,
        location: Option<&str>,
        namespace: Option<&str>,
        element: Option<&str>,
        asker: Option<&Path>,
    ) -> Result<PathBuf, Cause> {
        let others = || self.members.iter().filter(|member| Some(member.path.as_path()) != asker);
        let in_namespace = |member: &&Member| {
            namespace.is_none_or(|wanted| self.outline(member).is_some_and(|it| it.namespace == wanted))
        };
        let location = plain(location.unwrap_or_default()).to_lowercase();
        let named: Vec<_> = others().filter(|member| shared_segments(&location, member) > 0).collect();
        let mut found = closest(&location, named.iter().copied().filter(in_namespace).collect());
        if found.is_empty() && (element.is_some() || namespace.is_some_and(|it| !it.is_empty())) {
            let members: Vec<_> = others().filter(in_namespace).collect();
            found = element.map(|element| self.declaring(element, &members)).unwrap_or_default();
            if found.is_empty() && namespace != Some("") {
                found = self.outermost(&members);
            }
        }
        if found.is_empty() && element.is_some() {
            // Validating against it tells the sender what is wrong with the namespace.
            found = closest(&location, named);
        }
        match found.as_slice() {
            [] => Err(Cause::NotInFolder(self.path.clone())),
            [first, rest @ ..] if rest.iter().all(|other| self.are_copies(first, other)) => {
                Ok(first.path.clone())
            }
            _ => Err(Cause::Ambiguous(found.iter().map(|member| member.path.clone()).collect())),
        }
    }

    /// Equal files that refer to others may still mean different things.
    fn are_copies(&self, a: &Member, b: &Member) -> bool {
        let stands_alone = || self.outline(a).is_some_and(|outline| outline.references.is_empty());
        let read = |member: &Member| embedded::read(&member.path, &self.limits);
        let same_bytes = || matches!((read(a), read(b)), (Ok(a), Ok(b)) if a == b);
        a.path == b.path || ((a.path.parent() == b.path.parent() || stands_alone()) && same_bytes())
    }

    fn outline<'a>(&self, member: &'a Member) -> Option<&'a Outline> {
        member.outline.get_or_init(|| Outline::read(&member.path, &self.limits)).as_ref()
    }

    /// The schemas among `members` to validate the root `element` with.
    fn declaring<'a>(&self, element: &str, members: &[&'a Member]) -> Vec<&'a Member> {
        let declares =
            |member: &Member| self.outline(member).is_some_and(|it| it.elements.iter().any(|e| e == element));
        let holds = |member: &&Member| self.included_by(member).iter().any(|&at| declares(&self.members[at]));
        let holders: Vec<_> = members.iter().copied().filter(holds).collect();
        let direct: Vec<_> = members.iter().copied().filter(|member| declares(member)).collect();
        // A file that declares the element may be only a part, which needs the file that includes it.
        let outermost = self.outermost(&holders);
        if outermost.len() > 1 && direct.len() == 1 { direct } else { outermost }
    }

    /// Those of `members` that no other includes. Of files that include each other, the first.
    fn outermost<'a>(&self, members: &[&'a Member]) -> Vec<&'a Member> {
        let included: Vec<_> = members.iter().map(|member| self.included_by(member)).collect();
        let places: Vec<_> = members.iter().filter_map(|member| self.place(&member.path)).collect();
        let includes = |a: usize, b: usize| included[a].contains(&places[b]);
        let is_inner = |a| (0..members.len()).any(|b| b != a && includes(b, a) && (b < a || !includes(a, b)));
        (0..members.len()).filter(|&a| !is_inner(a)).map(|a| members[a]).collect()
    }

    /// The places of `member` and of all that it includes or redefines, at any remove.
    fn included_by(&self, member: &Member) -> BTreeSet<usize> {
        let mut included = BTreeSet::new();
        let mut pending = Vec::from_iter(self.place(&member.path));
        while let Some(at) = pending.pop() {
            if included.insert(at) {
                pending.extend(self.includes(&self.members[at]));
            }
        }
        included
    }

    fn includes<'a>(&self, member: &'a Member) -> &'a [usize] {
        member.includes.get_or_init(|| {
            let folder = member.path.parent().unwrap_or(&self.path);
            let references = self.outline(member).into_iter().flat_map(|outline| &outline.references);
            let locations =
                references.filter(|it| it.namespace.is_none()).filter_map(|it| it.location.as_ref());
            locations
                .filter_map(|it| paths(it, folder).ok()?.iter().find_map(|path| self.place(path)))
                .collect()
        })
    }

    fn place(&self, path: &Path) -> Option<usize> {
        self.members.binary_search_by(|member| member.path.as_path().cmp(path)).ok()
    }
}

fn shared_segments(location: &str, member: &Member) -> usize {
    segments_backwards(location).zip(member.name.rsplit('/')).take_while(|(a, b)| a == b).count()
}

/// Those of `members` whose paths end most like `location`.
fn closest<'a>(location: &str, mut members: Vec<&'a Member>) -> Vec<&'a Member> {
    let best = members.iter().map(|member| shared_segments(location, member)).max();
    members.retain(|member| Some(shared_segments(location, member)) == best);
    members
}
