//! OASIS XML Catalogs 1.1.
//!
//! Schema tools disagree on whether a location is a system identifier or a URI, and on whether a namespace
//! is a URI or a public identifier. So every kind of entry answers every question.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use super::location::{normalized, plain};
pub use super::uri::{Uri, reference};
use super::{Stamps, display_path};
use crate::limits::Limits;
use crate::message::{Message, shown};
use crate::xml::{Input, Node, Tree};

const NAMESPACE: &str = "urn:oasis:names:tc:entity:xmlns:xml:catalog";

/// How an entry matches, in the order in which entries are tried.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Exact,
    Rewrite,
    Suffix,
    Delegate,
    Next,
}

/// Each entry's element, with the attributes of its key and its target. The first of a kind is the one written.
const ELEMENTS: [(&str, Kind, &str, &str); 11] = [
    ("uri", Kind::Exact, "name", "uri"),
    ("system", Kind::Exact, "systemId", "uri"),
    ("public", Kind::Exact, "publicId", "uri"),
    ("rewriteURI", Kind::Rewrite, "uriStartString", "rewritePrefix"),
    ("rewriteSystem", Kind::Rewrite, "systemIdStartString", "rewritePrefix"),
    ("uriSuffix", Kind::Suffix, "uriSuffix", "uri"),
    ("systemSuffix", Kind::Suffix, "systemIdSuffix", "uri"),
    ("delegateURI", Kind::Delegate, "uriStartString", "catalog"),
    ("delegateSystem", Kind::Delegate, "systemIdStartString", "catalog"),
    ("delegatePublic", Kind::Delegate, "publicIdStartString", "catalog"),
    ("nextCatalog", Kind::Next, "", "catalog"),
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub kind: Kind,
    /// As written.
    pub key: String,
    plain_key: String,
    pub target: Uri,
}

impl Entry {
    fn matches(&self, plain: &str) -> bool {
        match self.kind {
            Kind::Exact => plain == self.plain_key,
            // What follows the prefix is the sender's, and must not climb out of the target.
            Kind::Rewrite => plain.strip_prefix(&self.plain_key).is_some_and(|rest| !climbs(rest)),
            Kind::Suffix => plain.ends_with(&self.plain_key),
            Kind::Delegate => plain.starts_with(&self.plain_key),
            Kind::Next => true,
        }
    }

    /// The target, if it is local. That of a rewrite keeps its final slash.
    pub fn path(&self) -> Option<PathBuf> {
        self.target.path()
    }
}

fn climbs(path: &str) -> bool {
    path.split('/').any(|segment| !segment.is_empty() && segment.bytes().all(|byte| byte == b'.'))
}

/// The user's catalog files, with those that they lead to.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Catalog {
    /// The files that the user named, in order.
    pub named: Vec<PathBuf>,
    /// The entries of each file, in the order in which they are tried.
    pub files: BTreeMap<PathBuf, Vec<Entry>>,
    /// What is wrong with the further catalogs that count as empty.
    pub skipped: Vec<String>,
}

impl Catalog {
    pub(super) fn load(
        named: &[PathBuf],
        limits: &Limits,
        stamps: &mut Stamps,
    ) -> Result<Self, Box<Message>> {
        let mut catalog = Catalog::default();
        for path in named {
            stamps.note(&std::path::absolute(path).unwrap_or_default());
            catalog.named.push(base_of(path).map_err(|e| fault(path, format!("cannot be read: {e}")))?);
        }
        let mut pending = catalog.named.clone();
        while let Some(path) = pending.pop() {
            if catalog.files.contains_key(&path) {
                continue;
            }
            let entries = match read(&path, limits) {
                Ok(entries) => entries,
                Err(fault) if catalog.named.contains(&path) => return Err(fault),
                // Section 8 of the standard: a further catalog that is missing or does not load counts as empty.
                Err(fault) => {
                    catalog.skipped.push(format!("{}: {}", display_path(&path), fault.text));
                    Vec::new()
                }
            };
            for next in entries.iter().filter(|entry| entry.kind >= Kind::Delegate).filter_map(Entry::path) {
                stamps.note(&next);
                pending.extend(next.is_file().then_some(next));
            }
            catalog.files.insert(path, entries);
        }
        Ok(catalog)
    }

    /// Where `identifier` is mapped to: a local path, or else the URL.
    pub(super) fn lookup(&self, identifier: &str) -> Option<Result<PathBuf, String>> {
        let identifier = plain(identifier);
        let mut pending: Vec<PathBuf> = self.named.iter().rev().cloned().collect();
        let mut seen = Vec::new();
        while let Some(file) = pending.pop() {
            let Some(entries) = self.files.get(&file).filter(|_| !seen.contains(&file)) else { continue };
            seen.push(file);
            let mut matching = entries.iter().filter(|entry| entry.matches(&identifier)).peekable();
            let Some(&first) = matching.peek() else { continue };
            match first.kind {
                Kind::Delegate => pending.clear(),
                Kind::Next => {}
                _ => return Some(target_of(first, &identifier)),
            }
            let further: Vec<_> =
                matching.filter(|entry| entry.kind == first.kind).filter_map(Entry::path).collect();
            pending.extend(further.into_iter().rev());
        }
        None
    }

    /// The URL of which `file` is the local copy.
    pub(super) fn origin(&self, file: &Path) -> Option<Uri> {
        let is_file = |path: PathBuf| {
            path == file
                || (path.file_name() == file.file_name() && path.canonicalize().is_ok_and(|it| it == file))
        };
        let copies = self.files.values().flatten().filter(|entry| entry.kind == Kind::Exact);
        copies.filter(|entry| entry.path().is_some_and(is_file)).find_map(|entry| Uri::parse(&entry.key))
    }
}

/// The path that a catalog's relative entries start from: the one that it was named by, even if that is a link.
fn base_of(path: &Path) -> io::Result<PathBuf> {
    let (real, spelled) = (path.canonicalize()?, normalized(&std::path::absolute(path)?));
    // After a link to a folder, `..` does not lead where it seems to.
    Ok(if spelled.canonicalize().is_ok_and(|it| it == real) { spelled } else { real })
}

fn target_of(entry: &Entry, identifier: &str) -> Result<PathBuf, String> {
    let mut path = entry.path().ok_or_else(|| entry.target.to_string())?.into_os_string();
    if entry.kind == Kind::Rewrite {
        path.push(&identifier[entry.plain_key.len()..]);
    }
    Ok(normalized(Path::new(&path)))
}

fn fault(path: &Path, text: String) -> Box<Message> {
    Box::new(Message::error("schema.catalog", format!("the catalog {text}")).in_file(display_path(path)))
}

fn read(path: &Path, limits: &Limits) -> Result<Vec<Entry>, Box<Message>> {
    let base = Uri::of_file(path).filter(|_| path.is_file());
    let base = base.ok_or_else(|| fault(path, "is not a regular file".into()))?;
    let mut file = File::open(path).map_err(|e| fault(path, format!("cannot be read: {e}")))?;
    let tree = Tree::parse(Input::Bytes(&mut file), limits, |_, _| false).map_err(|cause| Message {
        position: cause.position,
        ..*fault(path, format!("is not well-formed: {}", cause.text))
    })?;
    let ours = |node: &Node| matches!(node.namespace(), NAMESPACE | "");
    if !ours(&tree.root()) || tree.root().local() != "catalog" {
        return Err(fault(path, format!("must have the root `catalog` in the namespace {NAMESPACE}")));
    }
    let mut entries = Vec::new();
    let mut pending = vec![(tree.root(), base)];
    while let Some((node, base)) = pending.pop() {
        let placed = |text| fault(path, text).at(node.position());
        let base = match node.attributes().find(|attribute| attribute.name == "xml:base") {
            Some(attribute) => join(&base, attribute.value).map_err(placed)?,
            None => base,
        };
        if matches!(node.local(), "catalog" | "group") {
            let children: Vec<_> = node.children().filter(ours).map(|child| (child, base.clone())).collect();
            pending.extend(children.into_iter().rev());
        } else {
            entries.push(entry(node, &base).map_err(placed)?);
        }
    }
    entries.sort_by_key(|entry| (entry.kind, std::cmp::Reverse(entry.plain_key.len())));
    Ok(entries)
}

fn join(base: &Uri, reference: &str) -> Result<Uri, String> {
    base.join(reference).ok_or_else(|| format!("has the location `{}`, which is no URI", shown(reference)))
}

fn entry(node: Node, base: &Uri) -> Result<Entry, String> {
    let Some(&(element, kind, key, target)) = ELEMENTS.iter().find(|(name, ..)| *name == node.local()) else {
        let known = ELEMENTS.map(|(name, ..)| name).join(", ");
        return Err(format!("has the unknown entry `{}`; the entries are {known}", shown(node.local())));
    };
    let attribute =
        |name| node.attribute(name).ok_or_else(|| format!("has a `{element}` entry without `{name}`"));
    let key = if kind == Kind::Next { "" } else { attribute(key)? };
    Ok(Entry { kind, key: key.to_owned(), plain_key: plain(key), target: join(base, attribute(target)?)? })
}

/// The text of a catalog file with these entries: each a kind, a key, and a target as a URI reference.
pub fn write<'a>(entries: impl IntoIterator<Item = (Kind, &'a str, String)>) -> io::Result<Vec<u8>> {
    let mut writer = quick_xml::Writer::new_with_indent(Vec::new(), ' ', 2);
    writer.create_element("catalog").with_attribute(("xmlns", NAMESPACE)).write_inner_content(|writer| {
        for (kind, key, target) in entries {
            // As a URI and as a system identifier, so that other tools find it whichever they ask for.
            for &(element, _, key_name, target_name) in ELEMENTS.iter().filter(|row| row.1 == kind).take(2) {
                let attributes = [(key_name, key), (target_name, &target)];
                let attributes = attributes.into_iter().filter(|(name, _)| !name.is_empty());
                writer.create_element(element).with_attributes(attributes).write_empty()?;
            }
        }
        Ok(())
    })?;
    let mut text = writer.into_inner();
    text.push(b'\n');
    Ok(text)
}
