//! An element of a schema document, as the later steps read it.

use super::{Source, lexical, place};
use crate::xml::Node;
use crate::xsd::schema::{Derivations, Names, NamespaceId, Place};

/// The syntax check has reported the values that are invalid, so the accessors take those as absent.
#[derive(Clone, Copy)]
pub struct Item<'d> {
    pub source: &'d Source,
    pub node: Node<'d>,
    /// The file whose defaults apply. That is `source`, except within `xs:override`, whose children count as
    /// written in the file that they override.
    pub host: &'d Source,
    /// Whether it is part of a definition that an earlier one of the same name hides.
    pub is_shadowed: bool,
    /// The target namespace in force, which a file without one takes from the file that includes it.
    pub target: NamespaceId,
}

impl<'d> Item<'d> {
    /// The local name, such as `element`.
    pub fn kind(self) -> &'d str {
        self.node.local()
    }

    pub fn place(self) -> Place {
        if self.source.is_built_in() { Place::BUILT_IN } else { place(self.source.file, self.node) }
    }

    /// The children, without annotations and without what is excluded or has no place.
    pub fn children(self) -> impl Iterator<Item = Item<'d>> {
        self.node
            .children()
            .filter(move |child| child.local() != "annotation" && !self.source.ignored.contains(&child.id()))
            .map(move |node| Item { node, ..self })
    }

    pub fn child(self, kinds: &[&str]) -> Option<Item<'d>> {
        self.children().find(|child| kinds.contains(&child.kind()))
    }

    /// An attribute's value without the white space around it.
    pub fn token(self, name: &str) -> Option<&'d str> {
        self.node.attribute(name).map(str::trim_ascii)
    }

    pub fn flag(self, name: &str) -> Option<bool> {
        self.token(name).and_then(lexical::boolean)
    }

    pub fn block(self) -> Derivations {
        self.token("block").and_then(lexical::methods).unwrap_or(self.host.block_default)
    }

    pub fn finals(self) -> Derivations {
        self.token("final").and_then(lexical::methods).unwrap_or(self.host.final_default)
    }

    /// The `xs:schema` whose defaults apply.
    pub fn host_schema(self) -> Item<'d> {
        Item { source: self.host, node: self.host.tree.root(), ..self }
    }

    pub fn default_open_content(self) -> Option<Item<'d>> {
        Some(Item { source: self.host, node: self.host.tree.node(self.host.default_open_content?), ..self })
    }

    /// The namespace of element and type names without a prefix in the item's XPath expression.
    pub fn xpath_default_namespace<'a>(self, names: &'a Names) -> &'a str
    where
        'd: 'a,
    {
        const NAME: &str = "xpathDefaultNamespace";
        match self.token(NAME).or_else(|| self.host_schema().token(NAME)) {
            None | Some("##local") => "",
            Some("##defaultNamespace") => self.node.resolve_prefix("").unwrap_or_default(),
            Some("##targetNamespace") => names.uri(self.target),
            Some(uri) => uri,
        }
    }
}
