//! One schema file, parsed.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};

use super::{documentation, lexical, versioning};
use crate::datatype::Version;
use crate::limits::Limits;
use crate::message::{Message, Position, visible};
use crate::resolve::XSD_NAMESPACE;
use crate::resolve::embedded::{self, SchemaFile};
use crate::xml::{Input, Node, NodeId, Reader, Tree};
use crate::xsd::schema::{Derivations, FileId, Names, NamespaceId};

pub struct Source {
    pub file: FileId,
    /// The path as messages spell it; empty for a built-in document.
    pub name: String,
    /// Canonical; empty for a built-in document.
    pub path: PathBuf,
    pub tree: Tree,
    /// The `targetNamespace` that the file declares.
    pub target: NamespaceId,
    pub qualifies_elements: bool,
    pub qualifies_attributes: bool,
    pub block_default: Derivations,
    pub final_default: Derivations,
    /// Whether `vc:` attributes exclude the whole file from the version that it is read as.
    pub is_for_other_version: bool,
    /// Elements to pass over, with all that is in them.
    pub ignored: HashSet<NodeId>,
    /// The namespaces that the file imports.
    pub imports: Vec<NamespaceId>,
    /// The files that it includes, redefines or overrides, with the element that says so.
    pub parts: Vec<(NodeId, FileId)>,
    /// The files that it imports by their location.
    pub imported_files: Vec<FileId>,
    /// Its `xs:defaultOpenContent`.
    pub default_open_content: Option<NodeId>,
    documentation: OnceCell<HashMap<Position, String>>,
}

impl Source {
    pub(super) fn new(
        file: FileId,
        name: String,
        path: PathBuf,
        tree: Tree,
        version: Version,
        names: &mut Names,
    ) -> Self {
        let root = tree.root();
        let value = |name| root.attribute(name).unwrap_or_default().trim_ascii();
        Source {
            file,
            name,
            path,
            documentation: OnceCell::new(),
            target: names.intern_namespace(value("targetNamespace")),
            qualifies_elements: value("elementFormDefault") == "qualified",
            qualifies_attributes: value("attributeFormDefault") == "qualified",
            block_default: lexical::methods(value("blockDefault")).unwrap_or_default(),
            final_default: lexical::methods(value("finalDefault")).unwrap_or_default(),
            is_for_other_version: versioning::is_excluded(root, version),
            ignored: HashSet::default(),
            imports: Vec::new(),
            parts: Vec::new(),
            imported_files: Vec::new(),
            default_open_content: None,
            tree,
        }
    }

    /// The text of an assertion's `xs:documentation`.
    pub fn documentation_of(&self, assertion: Node, limits: &Limits) -> Option<&str> {
        assertion.children().next()?;
        let all = self.documentation.get_or_init(|| documentation::of_assertions(&self.path, limits));
        all.get(&assertion.position()).map(String::as_str)
    }

    pub fn is_built_in(&self) -> bool {
        self.name.is_empty()
    }
}

pub(super) fn parse(input: Input, limits: &Limits) -> Result<Tree, Box<Message>> {
    Tree::parse(input, limits, |namespace, local| {
        matches!(local, "documentation" | "appinfo") && namespace == XSD_NAMESPACE
    })
}

/// Reads the file at `path`, which messages call `name`.
pub(super) fn read(path: &Path, name: &str, limits: &Limits) -> Result<Tree, Box<Message>> {
    let unreadable = |error: std::io::Error| {
        Box::new(Message::error(
            "schema.unreadable",
            format!("cannot read the schema {}: {error}", visible(name)),
        ))
    };
    let mut file = embedded::open(path, limits).map_err(unreadable)?;
    match parse(Input::Bytes(&mut file), limits) {
        Ok(tree) if is_schema(tree.root().namespace(), tree.root().local()) => Ok(tree),
        Err(fault) if starts_as_schema(&mut *file, limits) => Err(Box::new(malformed(*fault).in_file(name))),
        // Whoever named this file may have no right to see it, so the message tells nothing of its content.
        _ => {
            let text = format!(
                "{} is not a schema: it must be XML that starts with the element 'schema' of {XSD_NAMESPACE}",
                visible(name)
            );
            Err(Box::new(Message::error("schema.not-a-schema", text)))
        }
    }
}

fn is_schema(namespace: &str, local: &str) -> bool {
    namespace == XSD_NAMESPACE && local == "schema"
}

fn starts_as_schema(mut file: &mut dyn SchemaFile, limits: &Limits) -> bool {
    file.rewind().is_ok() && {
        let mut reader = Reader::new(Input::Bytes(&mut file), limits);
        reader.next().is_ok() && is_schema(reader.namespace(), reader.local())
    }
}

fn malformed(fault: Message) -> Message {
    if !fault.id.starts_with("xml.") {
        return fault;
    }
    let text = format!("the schema is not well-formed: {}", fault.text);
    Message { position: fault.position, rule: fault.rule, ..Message::error("schema.malformed", text) }
}
