//! A whole document in flat arrays, as XPath sees it.
//!
//! Elements, comments and processing instructions are entries of one array, in document order. All
//! character data lies in one string, also in document order, so the string value of any element is a
//! slice of it. Text nodes take no entry: they are the gaps in that string between neighbouring entries.

mod axes;
mod build;
mod index;
mod names;
mod path;
mod places;

use std::cmp::Ordering;
use std::sync::{Arc, OnceLock};

use index::{ByName, ByParent};
pub use names::{Name, Symbol, Vocabulary};
use names::{NameId, Names};
pub use path::Paths;
pub use places::Place;
use places::Places;

/// The seven kinds of node in XPath's data model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Document,
    Element,
    Attribute,
    Text,
    Comment,
    Instruction,
    Namespace,
}

/// The document node, an element, a comment or a processing instruction.
#[derive(Clone, Copy)]
struct Entry {
    /// [`Symbol::NONE`] for all but elements.
    symbol: Symbol,
    name: NameId,
    parent: u32,
    /// The index after that of its last descendant.
    after: u32,
    text_start: u32,
    text_end: u32,
    /// Its values run up to the next entry's first.
    first_value: u32,
}

/// An attribute, or the content of a comment or a processing instruction.
#[derive(Clone, Copy)]
struct Value {
    symbol: Symbol,
    name: NameId,
    /// In `Dom::strings`. It starts where the value before it ends.
    end: u32,
}

/// `xmlns:prefix="namespace"`, as ranges of `Dom::declared`.
#[derive(Clone, Copy)]
struct Declaration {
    element: u32,
    start: u32,
    prefix_end: u32,
    end: u32,
}

/// A tree. Clear it and build it again to reuse its memory and its table of names.
pub struct Dom {
    entries: Vec<Entry>,
    text: String,
    values: Vec<Value>,
    strings: String,
    declarations: Vec<Declaration>,
    declared: String,
    /// The indexes of the values that a DTD declares as IDs, and as references to IDs.
    ids: Vec<u32>,
    idrefs: Vec<u32>,
    names: Names,
    /// One bit for each symbol of the vocabulary that an element or an attribute has.
    present: Vec<u64>,
    pub(super) places: Places,
    /// The entry that is being filled.
    open: u32,
    /// The entry that counts as having no parent. See [`Dom::confine`].
    root: u32,
    by_name: OnceLock<ByName>,
    by_parent: OnceLock<ByParent>,
    /// Orders the nodes of different trees, and tells the trees apart.
    pub serial: u32,
    /// The document's address, if it has one.
    pub uri: Option<String>,
}

/// A node, without its tree: the index of an entry, and a part of that entry. The two share one number,
/// so that a [`Node`] is passed in two registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct NodeId(u64);

// The part 0 is the entry itself. The others follow.

/// Plus 0 for the prefix `xml`, or else one more than the index of the declaration.
const NAMESPACE: u32 = 1;
/// Plus the index of the value.
const ATTRIBUTE: u32 = 1 << 30;
/// The text after the entry's start tag, and that after its end tag.
const HEAD_TEXT: u32 = u32::MAX - 1;
const TAIL_TEXT: u32 = u32::MAX;

impl NodeId {
    #[inline(always)]
    fn new(entry: u32, part: u32) -> NodeId {
        NodeId(u64::from(entry) << 32 | u64::from(part))
    }

    #[inline(always)]
    fn entry(self) -> u32 {
        (self.0 >> 32) as u32
    }

    #[inline(always)]
    fn part(self) -> u32 {
        self.0 as u32
    }

    /// A number for an element that counts up from 0 in document order. Any other node has that of an
    /// element or a comment next to it.
    pub fn element_index(self) -> usize {
        self.entry() as usize
    }

    /// For an attribute, a number that counts up from 0 in document order.
    pub fn attribute_index(self) -> Option<usize> {
        (ATTRIBUTE..HEAD_TEXT).contains(&self.part()).then(|| (self.part() - ATTRIBUTE) as usize)
    }

    /// A number that no other node of the tree has.
    pub fn number(self) -> u64 {
        self.0
    }
}

/// A node, with the tree that holds it. Nodes are ordered in document order.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    pub dom: &'a Dom,
    pub id: NodeId,
}

impl Dom {
    pub fn new(vocabulary: Arc<Vocabulary>) -> Dom {
        let mut dom = Dom {
            entries: Vec::new(),
            text: String::new(),
            values: Vec::new(),
            strings: String::new(),
            declarations: Vec::new(),
            declared: String::new(),
            ids: Vec::new(),
            idrefs: Vec::new(),
            present: vec![0; vocabulary.len().div_ceil(64)],
            names: Names::new(vocabulary),
            places: Places::default(),
            open: 0,
            root: 0,
            by_name: OnceLock::new(),
            by_parent: OnceLock::new(),
            serial: 0,
            uri: None,
        };
        dom.clear();
        dom
    }

    pub fn vocabulary(&self) -> &Arc<Vocabulary> {
        &self.names.vocabulary
    }

    /// The document node, unless the tree is [confined](Self::confine).
    #[inline]
    pub fn root(&self) -> Node<'_> {
        self.at(self.root)
    }

    #[inline]
    pub fn node(&self, id: NodeId) -> Node<'_> {
        Node { dom: self, id }
    }

    /// False if no element and no attribute has this name.
    #[inline]
    pub fn may_have(&self, symbol: Symbol) -> bool {
        self.present.get(symbol.index() / 64).is_some_and(|bits| bits >> (symbol.index() % 64) & 1 == 1)
    }

    /// How many elements, attributes, comments and processing instructions it has.
    pub fn node_count(&self) -> usize {
        self.entries.len() + self.values.len()
    }

    /// How many bytes the tree takes, with its index.
    pub fn size(&self) -> usize {
        self.size_of_content() + size_of_val(&*self.declarations) + self.places.size()
    }

    /// All of that but for a few percent.
    #[inline]
    fn size_of_content(&self) -> usize {
        self.entries.len() * (size_of::<Entry>() + size_of::<u32>())
            + size_of_val(&*self.values)
            + (self.text.len() + self.strings.len() + self.declared.len() + self.names.size())
    }

    /// Changes when [`Node::name_number`]s lose their meaning, which only [`Dom::clear`] can cause.
    pub fn name_generation(&self) -> u64 {
        self.names.generation
    }

    /// The attributes that are IDs: those that the DTD declares so, and `xml:id`.
    pub fn ids(&self) -> impl Iterator<Item = Node<'_>> {
        self.ids.iter().map(|&value| self.attribute_at(value))
    }

    /// The attributes that the DTD declares as IDREF or IDREFS.
    pub fn idrefs(&self) -> impl Iterator<Item = Node<'_>> {
        self.idrefs.iter().map(|&value| self.attribute_at(value))
    }

    fn attribute_at(&self, value: u32) -> Node<'_> {
        let entry = self.entries.partition_point(|entry| entry.first_value <= value) - 1;
        self.node(NodeId::new(entry as u32, ATTRIBUTE + value))
    }

    #[inline]
    fn at(&self, entry: u32) -> Node<'_> {
        self.node(NodeId::new(entry, 0))
    }

    #[inline]
    fn entry(&self, index: u32) -> &Entry {
        &self.entries[index as usize]
    }

    #[inline]
    fn value(&self, index: u32) -> &str {
        let start = index.checked_sub(1).map_or(0, |before| self.values[before as usize].end);
        &self.strings[start as usize..self.values[index as usize].end as usize]
    }

    /// The prefix and the namespace of the namespace node with this `part`.
    fn binding(&self, part: u32) -> (&str, &str) {
        match (part - NAMESPACE).checked_sub(1).map(|index| self.declarations[index as usize]) {
            None => ("xml", super::XML_NAMESPACE),
            Some(Declaration { start, prefix_end, end, .. }) => {
                self.declared[start as usize..end as usize].split_at((prefix_end - start) as usize)
            }
        }
    }
}

impl<'a> Node<'a> {
    #[inline]
    fn entry(self) -> &'a Entry {
        self.dom.entry(self.id.entry())
    }

    #[inline]
    fn with_part(self, part: u32) -> Node<'a> {
        self.dom.node(NodeId::new(self.id.entry(), part))
    }

    #[inline]
    pub fn kind(self) -> Kind {
        match self.id.part() {
            0 if self.entry().symbol != Symbol::NONE => Kind::Element,
            0 => match self.entry().name {
                NameId::DOCUMENT => Kind::Document,
                NameId::COMMENT => Kind::Comment,
                _ => Kind::Instruction,
            },
            HEAD_TEXT.. => Kind::Text,
            ATTRIBUTE.. => Kind::Attribute,
            _ => Kind::Namespace,
        }
    }

    /// The expanded name of an element or an attribute; [`Symbol::NONE`] for other nodes.
    #[inline]
    pub fn symbol(self) -> Symbol {
        match self.id.attribute_index() {
            Some(index) => self.dom.values[index].symbol,
            None if self.id.part() == 0 => self.entry().symbol,
            None => Symbol::NONE,
        }
    }

    #[inline]
    fn name_id(self) -> NameId {
        match self.id.attribute_index() {
            Some(index) => self.dom.values[index].name,
            None if self.id.part() == 0 => self.entry().name,
            None => NameId::TEXT,
        }
    }

    /// A small number that stands for the node's name as it is written, or for its kind if it has none.
    #[inline]
    pub fn name_number(self) -> u32 {
        self.name_id().0
    }

    /// All parts are empty if the node has no name.
    #[inline]
    pub fn name(self) -> Name<'a> {
        if (NAMESPACE..ATTRIBUTE).contains(&self.id.part()) {
            let prefix = self.dom.binding(self.id.part()).0;
            return Name { namespace: "", local: prefix, written: prefix };
        }
        self.dom.names.get(self.name_id())
    }

    /// The string value.
    #[inline(always)]
    pub fn string(self) -> &'a str {
        let entry = self.entry();
        match self.id.part() {
            0 if entry.symbol != Symbol::NONE => {
                &self.dom.text[entry.text_start as usize..entry.text_end as usize]
            }
            _ => self.string_of_other(),
        }
    }

    fn string_of_other(self) -> &'a str {
        let (start, end) = match self.id.part() {
            ATTRIBUTE..HEAD_TEXT => return self.dom.value(self.id.part() - ATTRIBUTE),
            HEAD_TEXT.. => self.text_range(),
            0 if self.id.entry() == 0 => (self.entry().text_start, self.entry().text_end),
            0 => return self.dom.value(self.entry().first_value),
            part => return self.dom.binding(part).1,
        };
        &self.dom.text[start as usize..end as usize]
    }

    /// For a text node, or for the gap where one could be.
    #[inline]
    fn text_range(self) -> (u32, u32) {
        let entry = self.entry();
        let (start, next, parent) = match self.id.part() {
            HEAD_TEXT => (entry.text_start, self.id.entry() + 1, entry),
            _ => (entry.text_end, entry.after, self.dom.entry(entry.parent)),
        };
        (start, if next < parent.after { self.dom.entry(next).text_start } else { parent.text_end })
    }

    /// The value of the attribute with this namespace and local name.
    pub fn attribute(self, namespace: &str, local: &str) -> Option<&'a str> {
        self.attributes().find(|attribute| attribute.name().is(namespace, local)).map(Node::string)
    }

    /// The namespace of `prefix` at this element. The empty prefix asks for the default namespace.
    pub fn resolve_prefix(self, prefix: &str) -> Option<&'a str> {
        let part = self.bindings().find(|&part| self.dom.binding(part).0 == prefix)?;
        Some(self.dom.binding(part).1).filter(|namespace| !namespace.is_empty())
    }

    /// Where the start tag of this element, or of the element that holds this node, stands in its document.
    pub fn place(self) -> Option<Place> {
        let element = self.ancestors_or_self().find(|node| node.kind() == Kind::Element);
        let element = element.or_else(|| self.dom.root().child_elements().next())?;
        self.dom.places.get(element.id.entry() as usize)
    }

    /// Text nodes are placed by their offset in the text, since one that follows an end tag belongs to
    /// an earlier entry than the nodes before it.
    fn order_with_text(self) -> (u32, bool, u64) {
        match self.id.part() {
            HEAD_TEXT.. => (self.text_range().0, true, 0),
            _ => (self.entry().text_start, false, self.id.number()),
        }
    }
}

impl PartialEq for Node<'_> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id && std::ptr::eq(self.dom, other.dom)
    }
}

impl Eq for Node<'_> {}

impl Ord for Node<'_> {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        if !std::ptr::eq(self.dom, other.dom) {
            self.dom.serial.cmp(&other.dom.serial)
        } else if self.id.part().max(other.id.part()) < HEAD_TEXT {
            self.id.number().cmp(&other.id.number())
        } else {
            self.order_with_text().cmp(&other.order_with_text())
        }
    }
}

impl PartialOrd for Node<'_> {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl std::fmt::Debug for Node<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:?}({})", self.kind(), self.name().written)
    }
}
