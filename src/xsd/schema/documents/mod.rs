//! Reads the schema documents: the roots, and all that they include, import, redefine and override.

mod documentation;
mod item;
pub mod lexical;
mod shapes;
mod source;
mod syntax;
pub mod versioning;

use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};

use super::problems::Problems;
use super::{FileId, Level, Names, NamespaceId, Place, Schema};
use crate::datatype::Version;
use crate::limits::Limits;
use crate::message::{Message, shown, visible};
use crate::resolve::{Resolver, display_path};
use crate::xml::{Input, Node, NodeId, Tree};
pub use item::Item;
pub use source::Source;

const BUILT_IN_DOCUMENTS: [&str; 2] = [include_str!("xml.xsd"), include_str!("xsi.xsd")];

/// A file with the target namespace that it takes. A file that declares none can be several documents.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Document {
    pub file: FileId,
    pub target: NamespaceId,
}

/// A directive that brought in no document, so that components of its namespace may be missing.
pub struct Gap {
    pub namespace: NamespaceId,
    pub place: Place,
    pub cause: Cause,
}

pub enum Cause {
    /// An error says so already.
    Reported,
    /// With the reason, as a clause. Worth a warning even if no component is missed.
    NotFound(String),
    /// With the reason, as a clause. The schema's author meant it so.
    Intended(String),
}

#[derive(Default)]
pub struct Documents {
    sources: Vec<Source>,
    /// Each document before those that it brings in.
    pub outermost_first: Vec<Document>,
    /// Each document after those that it brings in.
    pub innermost_first: Vec<Document>,
    /// Those that are read for their own sake, and not as a part of another: the roots, and what is imported.
    pub entries: Vec<Document>,
    /// The definitions of `xml:` and `xsi:` names, unless the schema has its own for that namespace.
    pub built_in: Vec<Document>,
    pub gaps: Vec<Gap>,
    pub files: Vec<PathBuf>,
}

impl Documents {
    /// If it `may_give_up`, it stops as soon as a file calls for XSD 1.1.
    pub fn read(
        roots: &[PathBuf],
        resolver: &Resolver,
        level: Level,
        limits: &Limits,
        may_give_up: bool,
        schema: &mut Schema,
        problems: &mut Problems,
    ) -> Self {
        let mut reader = SetReader {
            resolver,
            level,
            limits,
            may_give_up,
            version: schema.version,
            names: &mut schema.names,
            problems,
            documents: Documents::default(),

            by_path: HashMap::default(),
            links: HashMap::default(),
            visited: HashSet::default(),
            imports_without_location: Vec::new(),
        };
        for root in roots {
            let first = reader.documents.outermost_first.len();
            reader.read_root(root);
            schema.named_namespaces.extend(reader.documents.outermost_first.get(first).map(|it| it.target));
        }
        reader.read_imports_without_location();
        reader.add_built_in_documents();
        reader.documents
    }

    pub fn source(&self, file: FileId) -> &Source {
        &self.sources[file.index()]
    }

    /// The document's `xs:schema`.
    pub fn root(&self, document: Document) -> Item<'_> {
        let source = self.source(document.file);
        Item { source, node: source.tree.root(), host: source, is_shadowed: false, target: document.target }
    }

    pub fn file_names(&self) -> Vec<String> {
        self.sources.iter().map(|source| source.name.clone()).collect()
    }

    pub fn target_namespaces(&self) -> Vec<NamespaceId> {
        let mut seen = HashSet::default();
        self.outermost_first
            .iter()
            .map(|document| document.target)
            .filter(|&target| seen.insert(target))
            .collect()
    }

    /// Whether any file imports the namespace.
    pub fn imports(&self, namespace: NamespaceId) -> bool {
        self.sources.iter().any(|source| source.imports.contains(&namespace))
    }

    /// `file`, with all that it includes, redefines and overrides, directly or not.
    pub fn with_parts(&self, file: FileId) -> HashSet<FileId> {
        self.reachable(file, false)
    }

    /// `file` with its parts, and with what they import if `with_imports`.
    pub fn reachable(&self, file: FileId, with_imports: bool) -> HashSet<FileId> {
        let mut found = HashSet::from_iter([file]);
        let mut pending = vec![file];
        while let Some(file) = pending.pop() {
            let source = self.source(file);
            let imported = source.imported_files.iter().copied().filter(|_| with_imports);
            let parts = source.parts.iter().map(|&(_, part)| part).chain(imported);
            pending.extend(parts.filter(|&part| found.insert(part)));
        }
        found
    }
}

fn place(file: FileId, node: Node) -> Place {
    let position = node.position();
    let narrow = |number: u64| number.try_into().unwrap_or(u32::MAX);
    Place { file, line: narrow(position.line), column: narrow(position.column) }
}

/// An `xs:include`, `xs:import`, `xs:redefine` or `xs:override`.
struct Directive {
    node: NodeId,
    place: Place,
    location: Option<String>,
    /// The namespace, for an import.
    import: Option<NamespaceId>,
}

/// Where a directive has led.
#[derive(Clone, Copy)]
struct Link {
    file: FileId,
    import: Option<NamespaceId>,
}

enum Step {
    Enter(Document),
    Leave(Document),
}

struct SetReader<'a> {
    resolver: &'a Resolver,
    level: Level,
    limits: &'a Limits,
    may_give_up: bool,
    version: Version,
    names: &'a mut Names,
    problems: &'a mut Problems,
    documents: Documents,

    /// `None` for a file that is no schema.
    by_path: HashMap<PathBuf, Option<FileId>>,
    /// Of the files that have been checked.
    links: HashMap<FileId, Vec<Link>>,
    visited: HashSet<Document>,
    imports_without_location: Vec<Directive>,
}

impl SetReader<'_> {
    fn read_root(&mut self, path: &Path) {
        if let Some(file) = self.open(path, Place::BUILT_IN) {
            self.walk(Document { file, target: self.documents.source(file).target });
        }
    }

    /// These come last, since most name a namespace that another directive supplies.
    fn read_imports_without_location(&mut self) {
        while !self.imports_without_location.is_empty() {
            for directive in std::mem::take(&mut self.imports_without_location) {
                let documents = &self.documents.outermost_first;
                let Some(target) = directive.import.filter(|&ns| documents.iter().all(|d| d.target != ns))
                else {
                    continue;
                };
                if let Some(file) = self.follow(&directive, target) {
                    self.walk(Document { file, target });
                }
            }
        }
    }

    fn add_built_in_documents(&mut self) {
        let trees = BUILT_IN_DOCUMENTS
            .map(|text| source::parse(Input::Text(&mut text.as_bytes()), &Limits::default()));
        for tree in trees.into_iter().flatten() {
            let file = self.add_source(String::new(), PathBuf::new(), tree);
            let target = self.documents.source(file).target;
            let is_supplied = self.documents.outermost_first.iter().any(|own| own.target == target);
            // The xsi: attributes cannot be declared, so a schema for their namespace replaces nothing.
            if !is_supplied || target == NamespaceId::XSI {
                self.documents.built_in.push(Document { file, target });
            }
        }
    }

    fn add_source(&mut self, name: String, path: PathBuf, tree: Tree) -> FileId {
        let file = FileId::new(self.documents.sources.len());
        self.problems.calls_for_1_1 |=
            self.version == Version::V1_0 && versioning::is_marked_for_1_1(tree.root());
        self.documents.sources.push(Source::new(file, name, path, tree, self.version, self.names));
        file
    }

    fn open(&mut self, path: &Path, named_at: Place) -> Option<FileId> {
        if let Some(&known) = self.by_path.get(path) {
            return known;
        }
        self.documents.files.push(path.into());
        let name = display_path(path);
        let file = match source::read(path, &name, self.limits) {
            Ok(tree) => Some(self.add_source(name, path.into(), tree)),
            Err(message) => {
                let place = if message.file.is_some() { Place::BUILT_IN } else { named_at };
                self.problems.add(place, *message);
                None
            }
        };
        self.by_path.insert(path.into(), file);
        file
    }

    /// Goes depth first through all that `start` brings in.
    fn walk(&mut self, start: Document) {
        let mut steps = vec![Step::Enter(start)];
        self.documents.entries.push(start);
        while let Some(step) = steps.pop().filter(|_| !(self.may_give_up && self.problems.calls_for_1_1)) {
            match step {
                Step::Enter(document) if self.visited.insert(document) => {
                    self.documents.outermost_first.push(document);
                    steps.push(Step::Leave(document));
                    if !self.links.contains_key(&document.file) {
                        let links = self.check_and_link(document);
                        self.links.insert(document.file, links);
                    }
                    steps.extend(self.links[&document.file].iter().rev().map(|link| {
                        Step::Enter(Document {
                            file: link.file,
                            target: link.import.unwrap_or(document.target),
                        })
                    }));
                }
                Step::Enter(_) => {}
                Step::Leave(document) => self.documents.innermost_first.push(document),
            }
        }
    }

    fn check_and_link(&mut self, document: Document) -> Vec<Link> {
        let index = document.file.index();
        let source = &mut self.documents.sources[index];
        source.ignored = syntax::check(
            source.tree.root(),
            document.file,
            self.level,
            self.version,
            self.limits,
            self.problems,
        );
        let open_content =
            self.documents.root(document).child(&["defaultOpenContent"]).map(|item| item.node.id());
        self.documents.sources[index].default_open_content = open_content;
        let mut links = Vec::new();
        for directive in self.directives(document) {
            self.documents.sources[index].imports.extend(directive.import);
            if directive.location.is_none() {
                self.imports_without_location.push(directive);
            } else if let Some(file) = self.follow(&directive, directive.import.unwrap_or(document.target)) {
                links.push(Link { file, import: directive.import });
                match directive.import {
                    None => self.documents.sources[index].parts.push((directive.node, file)),
                    Some(target) => {
                        self.documents.sources[index].imported_files.push(file);
                        self.documents.entries.push(Document { file, target });
                    }
                }
            }
        }
        links
    }

    fn directives(&mut self, document: Document) -> Vec<Directive> {
        let root = self.documents.root(document);
        let mut directives = Vec::new();
        for item in root
            .children()
            .filter(|item| matches!(item.kind(), "include" | "import" | "redefine" | "override"))
        {
            let import = (item.kind() == "import")
                .then(|| self.names.intern_namespace(item.token("namespace").unwrap_or_default()));
            if import == Some(root.source.target) {
                let text = "a schema cannot import its own target namespace; use xs:include";
                self.problems.error(item.place(), "schema.namespace", "src-import.1", text);
            }
            let location = item.token("schemaLocation").map(String::from);
            directives.push(Directive { node: item.node.id(), place: item.place(), location, import });
        }
        directives
    }

    /// The file that a directive names, if it can supply components for `namespace`.
    fn follow(&mut self, directive: &Directive, namespace: NamespaceId) -> Option<FileId> {
        let found = self.locate(directive).and_then(|path| {
            let file = self.open(&path, directive.place).ok_or(Cause::Reported)?;
            self.check_fit(directive, file, namespace).map(|()| file)
        });
        found.map_err(|cause| self.documents.gaps.push(Gap { namespace, place: directive.place, cause })).ok()
    }

    fn locate(&mut self, directive: &Directive) -> Result<PathBuf, Cause> {
        let location = directive.location.as_deref();
        let namespace = directive.import.map(|namespace| self.names.uri(namespace));
        let base = &self.documents.source(directive.place.file).path;
        let unresolved = match self.resolver.locate(location, namespace, base) {
            Ok(path) => return Ok(path),
            Err(unresolved) => unresolved,
        };
        let reason = unresolved.to_string();
        Err(if location.is_none() || directive.import == Some(NamespaceId::XML) {
            Cause::Intended(reason)
        } else if unresolved.is_forbidden() {
            self.problems.add(directive.place, Message::error("schema.outside", reason));
            Cause::Reported
        } else {
            Cause::NotFound(reason)
        })
    }

    fn check_fit(
        &mut self,
        directive: &Directive,
        file: FileId,
        namespace: NamespaceId,
    ) -> Result<(), Cause> {
        let (source, referrer) = (self.documents.source(file), self.documents.source(directive.place.file));
        // Editors mark every new file with vc:minVersion="1.1", so the mark counts only against an unmarked file.
        if source.is_for_other_version && !referrer.is_for_other_version {
            let name = visible(&source.name);
            return Err(Cause::Intended(format!(
                "the vc: attributes of {name} exclude it from this version of XSD"
            )));
        }
        let (rule, fits) = match directive.import {
            Some(_) => ("src-import.3", source.target == namespace),
            None => ("src-include.2", source.target == referrer.target || source.target == NamespaceId::NONE),
        };
        if fits {
            return Ok(());
        }
        let describe = |namespace| match self.names.uri(namespace) {
            "" => "no target namespace".to_string(),
            uri => format!("the target namespace '{}'", shown(uri)),
        };
        let (name, found) = (visible(&source.name), describe(source.target));
        let text = match directive.import {
            Some(_) => format!("{name} has {found}, but the import asks for {}", describe(namespace)),
            None => {
                format!("{name} has {found}, and this file has {}; use xs:import", describe(referrer.target))
            }
        };
        self.problems.error(directive.place, "schema.namespace", rule, text);
        Err(Cause::Reported)
    }
}
