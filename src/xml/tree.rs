//! A whole small document in memory, without its text: for schemas and catalogs.

use std::iter;

use super::chars::is_space;
use super::{Attribute, Event, Fatal, Input, Reader, XML_NAMESPACE};
use crate::limits::{self, Limits};
use crate::message::{Condition, Position};

/// An element of a [`Tree`]. Ids follow the document's order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(u32);

/// A range of the tree's strings, or of its attributes.
#[derive(Clone, Copy, Default)]
struct Span {
    start: u32,
    end: u32,
}

#[derive(Clone, Copy)]
struct Name {
    namespace: Span,
    written: Span,
    local: u32,
}

struct Element {
    name: Name,
    attributes: Span,
    parent: Option<NodeId>,
    /// The id after that of its last descendant.
    after: u32,
    /// The innermost binding in scope.
    scope: u32,
    has_text: bool,
    position: Position,
}

struct Binding {
    prefix: Span,
    namespace: Span,
    outer: Option<u32>,
}

/// The elements and attributes of one document.
#[derive(Default)]
pub struct Tree {
    strings: String,
    elements: Vec<Element>,
    attributes: Vec<(Name, Span)>,
    bindings: Vec<Binding>,
}

/// An element, with the tree that holds it.
#[derive(Clone, Copy)]
pub struct Node<'t> {
    tree: &'t Tree,
    id: NodeId,
}

impl Tree {
    /// Reads a document. The content of the elements for which `opaque(namespace, local)` holds is
    /// checked and not kept.
    pub fn parse(input: Input<'_>, limits: &Limits, opaque: fn(&str, &str) -> bool) -> Result<Tree, Fatal> {
        let mut reader = Reader::new(input, limits);
        let mut tree = Tree::default();
        tree.bind("", "", None);
        tree.bind("xml", XML_NAMESPACE, Some(0));
        let (mut current, mut harmless) = (None, 0);
        loop {
            let mut event = reader.next()?;
            if let Some(lacking) = reader.not_expanded().get(harmless) {
                return Err(Box::new(crate::message::Message {
                    condition: Condition::Fatal,
                    ..lacking.clone()
                }));
            }
            if event == Event::Start {
                let node = tree.push(&reader, current)?;
                current = Some(node.id);
                if opaque(node.namespace(), node.local()) {
                    reader.skip_element()?;
                    (event, harmless) = (Event::End, reader.not_expanded().len());
                }
            }
            let count = tree.elements.len() as u32;
            match (event, current.map(|id: NodeId| &mut tree.elements[id.0 as usize])) {
                (Event::Text, Some(element)) => element.has_text |= !reader.text().bytes().all(is_space),
                (Event::End, Some(element)) => (element.after, current) = (count, element.parent),
                (Event::Done, _) => return Ok(tree),
                _ => {}
            }
        }
    }

    pub fn root(&self) -> Node<'_> {
        self.node(NodeId(0))
    }

    pub fn node(&self, id: NodeId) -> Node<'_> {
        Node { tree: self, id }
    }

    fn push(&mut self, reader: &Reader<'_>, parent: Option<NodeId>) -> Result<Node<'_>, Fatal> {
        let mut scope = parent.map_or(1, |parent| self.node(parent).element().scope);
        for (prefix, namespace) in reader.declarations(reader.depth() - 1) {
            scope = self.bind(prefix, namespace, Some(scope));
        }
        let first = self.attributes.len() as u32;
        for attribute in reader.attributes() {
            let mut name = self.keep_name(attribute.name, attribute.local);
            if !attribute.namespace.is_empty() {
                name.namespace = self.keep(attribute.namespace);
            }
            let value = self.keep(attribute.value);
            self.attributes.push((name, value));
        }
        let mut name = self.keep_name(reader.name(), reader.local());
        // Mostly the parent's namespace, which need not be kept again.
        let namespace = reader.namespace();
        let inherited = parent.map(|parent| self.node(parent).element().name.namespace);
        name.namespace =
            inherited.filter(|&span| self.get(span) == namespace).unwrap_or_else(|| self.keep(namespace));
        // Spans are 32 bits wide.
        let limit = reader.limits().max_record_size.min(1 << 30);
        if self.strings.len() > limit {
            let fatal =
                limits::exceeded("limit.record-size", "a schema or catalog file", limit, "max-record-size");
            return Err(fatal.at(reader.position()).into());
        }
        let attributes = Span { start: first, end: self.attributes.len() as u32 };
        let id = NodeId(self.elements.len() as u32);
        let position = reader.position();
        self.elements.push(Element { name, attributes, parent, after: 0, scope, has_text: false, position });
        Ok(self.node(id))
    }

    fn bind(&mut self, prefix: &str, namespace: &str, outer: Option<u32>) -> u32 {
        let binding = Binding { prefix: self.keep(prefix), namespace: self.keep(namespace), outer };
        self.bindings.push(binding);
        self.bindings.len() as u32 - 1
    }

    fn keep_name(&mut self, written: &str, local: &str) -> Name {
        let written = self.keep(written);
        Name { namespace: Span::default(), written, local: written.end.wrapping_sub(local.len() as u32) }
    }

    fn keep(&mut self, text: &str) -> Span {
        let start = self.strings.len() as u32;
        self.strings.push_str(text);
        Span { start, end: self.strings.len() as u32 }
    }

    #[inline]
    fn get(&self, span: Span) -> &str {
        &self.strings[span.start as usize..span.end as usize]
    }

    #[inline]
    fn local(&self, name: Name) -> &str {
        self.get(Span { start: name.local, end: name.written.end })
    }
}

impl<'t> Node<'t> {
    #[inline]
    fn element(self) -> &'t Element {
        &self.tree.elements[self.id.0 as usize]
    }

    pub fn id(self) -> NodeId {
        self.id
    }

    /// Empty if the element has none.
    #[inline]
    pub fn namespace(self) -> &'t str {
        self.tree.get(self.element().name.namespace)
    }

    #[inline]
    pub fn local(self) -> &'t str {
        self.tree.local(self.element().name)
    }

    /// The name as it is written.
    pub fn name(self) -> &'t str {
        self.tree.get(self.element().name.written)
    }

    #[inline]
    fn stored_attributes(self) -> impl Iterator<Item = (Name, Span)> + 't {
        let Span { start, end } = self.element().attributes;
        self.tree.attributes[start as usize..end as usize].iter().copied()
    }

    /// The value of the attribute `local` that has no namespace.
    #[inline]
    pub fn attribute(self, local: &str) -> Option<&'t str> {
        let is_it = |Span { start, end }| {
            (end - start) as usize == local.len() && self.tree.get(Span { start, end }) == local
        };
        self.stored_attributes().find(|(name, _)| is_it(name.written)).map(|(_, value)| self.tree.get(value))
    }

    pub fn attributes(self) -> impl Iterator<Item = Attribute<'t>> {
        let tree = self.tree;
        self.stored_attributes().map(move |(name, value)| Attribute {
            namespace: tree.get(name.namespace),
            local: tree.local(name),
            name: tree.get(name.written),
            value: tree.get(value),
        })
    }

    pub fn children(self) -> impl Iterator<Item = Node<'t>> + Clone {
        let within = move |id: u32| (id < self.element().after).then(|| self.tree.node(NodeId(id)));
        iter::successors(within(self.id.0 + 1), move |child| within(child.element().after))
    }

    /// Whether text other than white space stands directly in the element.
    pub fn has_text(self) -> bool {
        self.element().has_text
    }

    pub fn position(self) -> Position {
        self.element().position
    }

    /// The namespace of `prefix` here. The empty prefix always has one, if only the empty one.
    pub fn resolve_prefix(self, prefix: &str) -> Option<&'t str> {
        self.bindings().find(|&(bound, _)| bound == prefix).map(|(_, namespace)| namespace)
    }

    /// The prefixes and namespaces declared here and around, innermost first, hidden ones too.
    pub fn bindings(self) -> impl Iterator<Item = (&'t str, &'t str)> {
        let tree = self.tree;
        let binding = move |index: u32| &tree.bindings[index as usize];
        iter::successors(Some(binding(self.element().scope)), move |inner| inner.outer.map(binding))
            .map(move |found| (tree.get(found.prefix), tree.get(found.namespace)))
    }
}
