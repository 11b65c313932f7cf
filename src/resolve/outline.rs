//! What a schema file says of itself, read without compiling it.

use std::path::Path;

use crate::limits::Limits;
use crate::xml::{Input, Tree};

pub const XSD_NAMESPACE: &str = "http://www.w3.org/2001/XMLSchema";

/// The top level of one schema document.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Outline {
    /// The target namespace; empty for none.
    pub namespace: String,
    /// The names of the global elements.
    pub elements: Vec<String>,
    pub references: Vec<Reference>,
}

/// An import, include, redefine or override.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reference {
    pub location: Option<String>,
    /// `Some` for an import, and then empty for no namespace.
    pub namespace: Option<String>,
}

impl Outline {
    /// `None` if the regular file at `path` is not a well-formed schema document.
    pub fn read(path: &Path, limits: &Limits) -> Option<Outline> {
        Self::parse(&mut super::embedded::open(path, limits).ok()?, limits)
    }

    pub fn parse(bytes: &mut dyn std::io::Read, limits: &Limits) -> Option<Outline> {
        let tree = Tree::parse(Input::Bytes(bytes), limits, |namespace, local| {
            (namespace, local) != (XSD_NAMESPACE, "schema")
        })
        .ok()?;
        let root = tree.root();
        if (root.namespace(), root.local()) != (XSD_NAMESPACE, "schema") {
            return None;
        }
        let namespace = root.attribute("targetNamespace").unwrap_or_default().trim().to_owned();
        let mut outline = Outline { namespace, elements: Vec::new(), references: Vec::new() };
        for child in root.children().filter(|child| child.namespace() == XSD_NAMESPACE) {
            let attribute = |name| child.attribute(name).map(|value| value.trim().to_owned());
            let namespace = match child.local() {
                "import" => Some(attribute("namespace").unwrap_or_default()),
                "include" | "redefine" | "override" => None,
                "element" => {
                    outline.elements.extend(attribute("name"));
                    continue;
                }
                _ => continue,
            };
            outline.references.push(Reference { location: attribute("schemaLocation"), namespace });
        }
        Some(outline)
    }
}
