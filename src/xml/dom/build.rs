//! Filling a tree, in document order.

use std::sync::Arc;

use super::names::NameId;
use super::{ATTRIBUTE, Declaration, Dom, Entry, Kind, Node, NodeId, Symbol, Value, Vocabulary};
use crate::limits::{Limits, exceeded};
use crate::message::{Condition, Message};
use crate::xml::dtd::AttributeType;
use crate::xml::{BindingId, Fatal, Input, Reader, XML_NAMESPACE};

/// Offsets are 32 bits wide.
const LARGEST: usize = 3 << 30;

impl Dom {
    /// Reads a whole document. An entity whose text is not known is fatal.
    pub fn parse(vocabulary: Arc<Vocabulary>, input: Input<'_>, limits: &Limits) -> Result<Dom, Fatal> {
        let mut reader = Reader::new(input, limits);
        reader.record(Box::new(Dom::new(vocabulary)));
        if let Some(lacking) = reader.finish()?.into_iter().next() {
            return Err(Box::new(Message { condition: Condition::Fatal, ..lacking }));
        }
        Ok(*reader.take_recording().expect("the reader records"))
    }

    /// Leaves an empty document node, open for its children.
    pub fn clear(&mut self) {
        self.entries.clear();
        self.text.clear();
        self.values.clear();
        self.strings.clear();
        self.declarations.clear();
        self.declared.clear();
        self.ids.clear();
        self.idrefs.clear();
        self.present.fill(0);
        self.places.clear();
        self.names.trim();
        self.open = 0;
        self.push(NameId::DOCUMENT, Symbol::NONE);
        self.confine(NodeId::new(0, 0));
    }

    /// Makes an element that has ended the root: nothing around it can be reached. The tree may
    /// grow afterwards, and be confined again.
    pub fn confine(&mut self, root: NodeId) {
        self.root = root.entry();
        self.by_name.take();
        self.by_parent.take();
    }

    /// Fails once the tree is past `--max-tree-size`.
    #[inline]
    pub fn check_size(&self, limits: &Limits) -> Result<(), Fatal> {
        let limit = limits.max_tree_size.min(LARGEST);
        if self.size_of_content() > limit {
            return Err(exceeded(
                "limit.tree-size",
                "the size of the document's tree",
                limit,
                "max-tree-size",
            )
            .into());
        }
        Ok(())
    }

    #[inline]
    fn push(&mut self, name: NameId, symbol: Symbol) -> u32 {
        let (index, text) = (self.entries.len() as u32, self.text.len() as u32);
        self.entries.push(Entry {
            symbol,
            name,
            parent: self.open,
            after: index + 1,
            text_start: text,
            text_end: text,
            first_value: self.values.len() as u32,
        });
        index
    }

    #[inline]
    fn push_value(&mut self, name: NameId, symbol: Symbol, value: &str) {
        self.strings.push_str(value);
        self.values.push(Value { symbol, name, end: self.strings.len() as u32 });
    }

    #[inline]
    fn mark_present(&mut self, symbol: Symbol) {
        if let Some(bits) = self.present.get_mut(symbol.index() / 64) {
            *bits |= 1 << (symbol.index() % 64);
        }
    }

    /// Opens the reader's current element, with its attributes. An outermost one also
    /// gets the namespaces that it inherits.
    #[inline]
    pub fn start(&mut self, reader: &Reader<'_>) -> NodeId {
        let (name, symbol) = self.names.of_element(reader);
        let level = if self.open == 0 { 0 } else { reader.depth() - 1 };
        let id = self.open_element(name, symbol);
        for (prefix, namespace) in reader.declarations(level) {
            self.declare(prefix, namespace);
        }
        for attribute in reader.attributes() {
            let index = self.values.len() as u32;
            self.attribute(attribute.namespace, attribute.name, attribute.value);
            match reader.declared_type(attribute.name) {
                Some(AttributeType::Id) => self.ids.push(index),
                Some(AttributeType::IdRefs) => self.idrefs.push(index),
                _ if attribute.local == "id" && attribute.namespace == XML_NAMESPACE => self.ids.push(index),
                _ => {}
            }
        }
        id
    }

    /// The name that comes next, if the tree has met it and its prefix is bound as it was then: how many
    /// bytes its prefix takes, with the colon.
    #[inline]
    pub(in crate::xml) fn foresee(
        &mut self,
        written: &[u8],
        is_in_force: impl Fn(BindingId) -> bool,
    ) -> Option<usize> {
        self.names.foresee(written, is_in_force)
    }

    /// Opens an element that is in no document.
    pub fn start_named(&mut self, namespace: &str, written: &str) -> NodeId {
        let (name, symbol) = self.names.intern(namespace, written);
        self.open_element(name, symbol)
    }

    #[inline]
    fn open_element(&mut self, name: NameId, symbol: Symbol) -> NodeId {
        self.mark_present(symbol);
        self.open = self.push(name, symbol);
        NodeId::new(self.open, 0)
    }

    /// Declares a prefix on the element that was just opened.
    pub fn declare(&mut self, prefix: &str, namespace: &str) {
        let start = self.declared.len() as u32;
        self.declared.extend([prefix, namespace]);
        let (prefix_end, end) = (start + prefix.len() as u32, self.declared.len() as u32);
        self.declarations.push(Declaration { element: self.open, start, prefix_end, end });
    }

    /// Whether the open element has no content yet, so that it can still take attributes.
    pub fn takes_attributes(&self) -> bool {
        let is_empty = self.entry(self.open).text_start as usize == self.text.len();
        self.open > 0 && self.open as usize + 1 == self.entries.len() && is_empty
    }

    /// Adds an attribute to the element that was just opened.
    #[inline]
    pub fn attribute(&mut self, namespace: &str, written: &str, value: &str) -> NodeId {
        let (name, symbol) = self.names.intern(namespace, written);
        self.mark_present(symbol);
        self.push_value(name, symbol, value);
        NodeId::new(self.open, ATTRIBUTE + self.values.len() as u32 - 1)
    }

    #[inline]
    pub fn text(&mut self, text: &str) {
        self.text.push_str(text);
    }

    pub fn comment(&mut self, content: &str) {
        self.push(NameId::COMMENT, Symbol::NONE);
        self.push_value(NameId::COMMENT, Symbol::NONE, content);
    }

    pub fn instruction(&mut self, target: &str, content: &str) {
        let (name, _) = self.names.intern("", target);
        self.push(name, Symbol::NONE);
        self.push_value(name, Symbol::NONE, content);
    }

    /// Closes the open element, or at last the document node.
    #[inline]
    pub fn end(&mut self) -> NodeId {
        let (id, after, text) = (NodeId::new(self.open, 0), self.entries.len(), self.text.len());
        let entry = &mut self.entries[self.open as usize];
        (entry.after, entry.text_end, self.open) = (after as u32, text as u32, entry.parent);
        id
    }

    /// Adds a copy of a node of another tree; of a document node, its children.
    pub fn copy(&mut self, top: Node<'_>) {
        let mut open = Vec::new();
        for node in [top].into_iter().chain(top.descendants(true)) {
            while open.pop_if(|element| Some(*element) != node.parent()).is_some() {
                self.end();
            }
            let name = node.name();
            match node.kind() {
                Kind::Element => {
                    self.start_named(name.namespace, name.written);
                    node.namespaces().iter().for_each(|it| self.declare(it.name().local, it.string()));
                    node.attributes().for_each(|attribute| self.copy(attribute));
                    open.push(node);
                }
                Kind::Attribute => _ = self.attribute(name.namespace, name.written, node.string()),
                Kind::Text => self.text(node.string()),
                Kind::Comment => self.comment(node.string()),
                Kind::Instruction => self.instruction(name.local, node.string()),
                Kind::Document | Kind::Namespace => {}
            }
        }
        open.iter().for_each(|_| _ = self.end());
    }
}
