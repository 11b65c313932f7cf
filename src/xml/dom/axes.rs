//! From a node to its neighbours.

use std::iter::successors;
use std::ops::Range;

use super::{ATTRIBUTE, HEAD_TEXT, Kind, NAMESPACE, Node, Symbol, TAIL_TEXT};

impl<'a> Node<'a> {
    #[inline]
    pub fn parent(self) -> Option<Node<'a>> {
        match self.id.part() {
            0 | TAIL_TEXT => (self.id.entry() != self.dom.root).then(|| self.dom.at(self.entry().parent)),
            _ => Some(self.with_part(0)),
        }
    }

    pub fn ancestors_or_self(self) -> impl Iterator<Item = Node<'a>> {
        successors(Some(self), |node| node.parent())
    }

    /// The indexes of the entries within this node.
    #[inline(always)]
    pub(super) fn descendant_range(self) -> Range<u32> {
        let first = self.id.entry() + 1;
        first..if self.id.part() == 0 { self.entry().after } else { first }
    }

    /// The text node at `part` of this entry, unless that gap is empty.
    #[inline]
    fn text_at(self, part: u32) -> Option<Node<'a>> {
        let (start, end) = self.with_part(part).text_range();
        (start < end).then(|| self.with_part(part))
    }

    #[inline]
    fn first_child_entry(self) -> Option<Node<'a>> {
        self.descendant_range().next().map(|at| self.dom.at(at))
    }

    /// The next sibling that is not text.
    #[inline]
    fn next_entry(self) -> Option<Node<'a>> {
        match self.id.part() {
            HEAD_TEXT => self.with_part(0).first_child_entry(),
            0 | TAIL_TEXT => {
                let next = self.entry().after;
                (next < self.parent()?.entry().after).then(|| self.dom.at(next))
            }
            _ => None,
        }
    }

    /// The previous sibling that is not text.
    fn previous_entry(self) -> Option<Node<'a>> {
        match self.id.part() {
            TAIL_TEXT => Some(self.with_part(0)),
            0 => {
                // The entry before this one is its parent, or lies within the sibling.
                let parent = self.parent()?.id.entry();
                let before = self.dom.at(self.id.entry() - 1).ancestors_or_self();
                before.take_while(|node| node.id.entry() != parent).last()
            }
            _ => None,
        }
    }

    pub fn first_child(self) -> Option<Node<'a>> {
        (self.id.part() == 0).then(|| self.text_at(HEAD_TEXT).or_else(|| self.first_child_entry()))?
    }

    pub fn next_sibling(self) -> Option<Node<'a>> {
        let has_tail = self.id.part() == 0 && self.id.entry() != self.dom.root;
        has_tail.then(|| self.text_at(TAIL_TEXT)).flatten().or_else(|| self.next_entry())
    }

    pub fn previous_sibling(self) -> Option<Node<'a>> {
        match (self.id.part(), self.previous_entry()) {
            (0, Some(previous)) => previous.text_at(TAIL_TEXT).or(Some(previous)),
            (0, None) => self.parent()?.text_at(HEAD_TEXT),
            (_, previous) => previous,
        }
    }

    pub fn children(self) -> impl Iterator<Item = Node<'a>> + Clone {
        successors(self.first_child(), |child| child.next_sibling())
    }

    /// The children that are not text.
    #[inline]
    pub fn child_entries(self) -> impl Iterator<Item = Node<'a>> + Clone {
        let (dom, range) = (self.dom, self.descendant_range());
        let within = move |at: u32| (at < range.end).then(|| dom.at(at));
        successors(within(range.start), move |child| within(child.entry().after))
    }

    pub fn child_elements(self) -> impl Iterator<Item = Node<'a>> + Clone {
        self.child_entries().filter(|child| child.entry().symbol != Symbol::NONE)
    }

    /// Without text nodes, unless `with_text`. So it is for the axes below.
    pub fn following_siblings(self, with_text: bool) -> impl Iterator<Item = Node<'a>> {
        let next = move |node: &Node<'a>| if with_text { node.next_sibling() } else { node.next_entry() };
        successors(next(&self), next)
    }

    /// The nearest first.
    pub fn preceding_siblings(self, with_text: bool) -> impl Iterator<Item = Node<'a>> {
        let next =
            move |node: &Node<'a>| if with_text { node.previous_sibling() } else { node.previous_entry() };
        successors(next(&self), next)
    }

    pub fn descendants(self, with_text: bool) -> impl Iterator<Item = Node<'a>> {
        let range = self.descendant_range();
        let next = move |node: &Node<'a>| match with_text {
            true => node.first_child().or_else(|| node.next_outside(self)),
            false => Some(node.id.entry() + 1).filter(|&at| at < range.end).map(|at| self.dom.at(at)),
        };
        successors(next(&self), next)
    }

    /// The descendants that are not text, each with the [index](super::NodeId::element_index) of its parent.
    #[inline]
    pub fn descendant_entries(self) -> impl Iterator<Item = (Node<'a>, usize)> {
        self.descendant_range().map(move |at| (self.dom.at(at), self.dom.entry(at).parent as usize))
    }

    /// The first node after this one and its descendants, within `top`.
    fn next_outside(self, top: Node<'a>) -> Option<Node<'a>> {
        self.ancestors_or_self().take_while(|&node| node != top).find_map(Node::next_sibling)
    }

    pub fn following(self, with_text: bool) -> impl Iterator<Item = Node<'a>> {
        let top = self.dom.root();
        let inside = move |node: &Node<'a>| node.first_child().or_else(|| node.next_outside(top));
        let first = match self.id.part() {
            NAMESPACE..HEAD_TEXT => inside(&self.with_part(0)),
            _ => self.next_outside(top),
        };
        successors(first, inside).filter(move |node| with_text || node.id.part() == 0)
    }

    /// The nearest first.
    pub fn preceding(self, with_text: bool) -> impl Iterator<Item = Node<'a>> {
        let last_child = |node: &Node<'a>| match node.descendant_range().next_back() {
            Some(last) => {
                let child = node.dom.at(last).ancestors_or_self().take_while(|it| it != node).last()?;
                child.text_at(TAIL_TEXT).or(Some(child))
            }
            None => node.first_child(),
        };
        let back = move |node: &Node<'a>| match node.previous_sibling() {
            Some(sibling) => successors(Some(sibling), last_child).last(),
            None => node.parent(),
        };
        successors(back(&self), back)
            .filter(move |node| (with_text || node.id.part() == 0) && !node.contains(self))
    }

    /// Whether `other` is this node or lies within it.
    pub fn contains(self, other: Node<'a>) -> bool {
        let holder = if other.id.part() == TAIL_TEXT { other.entry().parent } else { other.id.entry() };
        let holds = self.id.part() == 0 && (self.id.entry()..self.entry().after).contains(&holder);
        self == other || (holds && std::ptr::eq(self.dom, other.dom))
    }

    #[inline(always)]
    fn value_range(self) -> Range<u32> {
        if self.id.part() != 0 || self.entry().symbol == Symbol::NONE {
            return 0..0;
        }
        let next = self.dom.entries.get(self.id.entry() as usize + 1);
        self.entry().first_value..next.map_or(self.dom.values.len() as u32, |next| next.first_value)
    }

    #[inline]
    pub fn attributes(self) -> impl Iterator<Item = Node<'a>> {
        self.value_range().map(move |index| self.with_part(ATTRIBUTE + index))
    }

    #[inline]
    pub fn attribute_named(self, symbol: Symbol) -> Option<Node<'a>> {
        let index = self.value_range().find(|&index| self.dom.values[index as usize].symbol == symbol)?;
        Some(self.with_part(ATTRIBUTE + index))
    }

    /// The `part` of each declaration here and around, innermost first, hidden ones too. A confined
    /// tree keeps the namespaces of what lies above its root.
    pub(super) fn bindings(self) -> impl Iterator<Item = u32> {
        let declarations = &self.dom.declarations;
        let elements =
            successors(Some(self.id.entry()), move |&at| (at > 0).then(|| self.dom.entry(at).parent));
        let declared = elements.flat_map(move |element| {
            let start = declarations.partition_point(|it| it.element < element);
            (start..declarations.partition_point(|it| it.element <= element)).rev()
        });
        declared.map(|index| NAMESPACE + 1 + index as u32).chain([NAMESPACE])
    }

    /// The namespace nodes of an element.
    pub fn namespaces(self) -> Vec<Node<'a>> {
        let mut prefixes = foldhash::HashSet::default();
        let parts = self.bindings().take_while(|_| self.kind() == Kind::Element).filter(|&part| {
            let (prefix, namespace) = self.dom.binding(part);
            prefixes.insert(prefix) && !namespace.is_empty()
        });
        let mut nodes: Vec<_> = parts.map(|part| self.with_part(part)).collect();
        nodes.sort();
        nodes
    }
}
