//! Finding elements by name without visiting the others. Each index is built when it is first needed.

use super::{Dom, Node, Symbol, TAIL_TEXT};

/// An element with fewer descendants is searched directly.
const FEW: u32 = 24;
/// The elements of a name that has no more are simply all looked at.
const RARE: usize = 6;
/// The children of an element with more descendants are indexed.
const MANY: u32 = 512;

/// The elements of the tree, sorted by symbol and then in document order.
pub(super) struct ByName {
    /// Where each symbol's run starts, and one more for the end of the last.
    starts: Vec<u32>,
    elements: Vec<u32>,
}

/// The children of large elements, sorted by parent and symbol, and then in document order.
pub(super) struct ByParent(Vec<u32>);

impl Dom {
    fn named(&self, symbol: Symbol) -> &[u32] {
        let ByName { starts, elements } = self.by_name.get_or_init(|| self.index_names());
        &elements[starts[symbol.index()] as usize..starts[symbol.index() + 1] as usize]
    }

    /// A counting sort.
    #[cold]
    fn index_names(&self) -> ByName {
        let (symbols, all) = (self.vocabulary().len(), self.root..self.entry(self.root).after);
        let known = || all.clone().map(|at| (at, self.entry(at).symbol.index())).filter(|it| it.1 < symbols);
        let mut starts = vec![0; symbols + 1];
        known().for_each(|(_, symbol)| starts[symbol] += 1);
        let mut total = 0;
        for start in &mut starts {
            total += *start;
            *start = total;
        }
        let mut elements = vec![0; total as usize];
        for (at, symbol) in known().rev() {
            starts[symbol] -= 1;
            elements[starts[symbol] as usize] = at;
        }
        ByName { starts, elements }
    }

    /// Elements of this name, among which are all the children of `parent` that have it. `None` if it
    /// is quicker to look at each child.
    #[inline(never)]
    fn likely_children(&self, parent: u32, symbol: Symbol) -> Option<&[u32]> {
        match self.named(symbol) {
            rare if rare.len() <= RARE => Some(rare),
            _ => (self.entry(parent).after - parent > MANY).then(|| self.children_of_large(parent, symbol)),
        }
    }

    #[inline(never)]
    fn children_of_large(&self, parent: u32, symbol: Symbol) -> &[u32] {
        let key = |&child: &u32| (self.entry(child).parent, self.entry(child).symbol);
        let ByParent(children) = self.by_parent.get_or_init(|| {
            let is_in_large = |&child: &u32| self.entry(key(&child).0).after - key(&child).0 > MANY;
            let all = self.root + 1..self.entry(self.root).after;
            let mut children: Vec<_> = all.filter(is_in_large).collect();
            children.sort_by_key(key);
            ByParent(children)
        });
        let from = &children[children.partition_point(|child| key(child) < (parent, symbol))..];
        &from[..from.partition_point(|child| key(child) == (parent, symbol))]
    }
}

impl<'a> Node<'a> {
    /// Calls `visit` with each child element of this name, until it fails.
    #[inline(always)]
    pub fn try_children_named<E>(
        self,
        symbol: Symbol,
        mut visit: impl FnMut(Node<'a>) -> Result<(), E>,
    ) -> Result<(), E> {
        let (dom, range) = (self.dom, self.descendant_range());
        if range.end - range.start >= FEW
            && let Some(likely) = dom.likely_children(self.id.entry(), symbol)
        {
            let mut children = likely.iter().filter(|&&at| dom.entry(at).parent == self.id.entry());
            return children.try_for_each(|&at| visit(dom.at(at)));
        }
        let mut at = range.start;
        while at < range.end {
            let entry = dom.entry(at);
            if entry.symbol == symbol {
                visit(dom.at(at))?;
            }
            at = entry.after;
        }
        Ok(())
    }

    /// Calls `visit` with each descendant element of this name, until it fails.
    #[inline]
    pub fn try_descendants_named<E>(
        self,
        symbol: Symbol,
        mut visit: impl FnMut(Node<'a>) -> Result<(), E>,
    ) -> Result<(), E> {
        let (dom, range) = (self.dom, self.descendant_range());
        if range.end - range.start < FEW {
            return range.filter(|&at| dom.entry(at).symbol == symbol).try_for_each(|at| visit(dom.at(at)));
        }
        let named = dom.named(symbol);
        let from = &named[named.partition_point(|&at| at < range.start)..];
        from.iter().take_while(|&&at| at < range.end).try_for_each(|&at| visit(dom.at(at)))
    }

    /// How many attributes this node and its descendants have, and those of this name.
    pub fn attributes_within(self, symbol: Symbol) -> (usize, impl Iterator<Item = Node<'a>>) {
        let dom = self.dom;
        let first_of =
            |entry: u32| dom.entries.get(entry as usize).map_or(dom.values.len() as u32, |it| it.first_value);
        let values =
            if self.id.part() == 0 { first_of(self.id.entry())..first_of(self.entry().after) } else { 0..0 };
        (
            values.len(),
            values.filter(move |&at| dom.values[at as usize].symbol == symbol).map(|at| dom.attribute_at(at)),
        )
    }

    /// The index of the first entry that starts after this node has started.
    fn next_start(self) -> u32 {
        if self.id.part() == TAIL_TEXT { self.entry().after } else { self.id.entry() + 1 }
    }

    pub fn following_named(self, symbol: Symbol) -> impl Iterator<Item = Node<'a>> {
        let (named, end) = (self.dom.named(symbol), self.next_start().max(self.descendant_range().end));
        named[named.partition_point(|&at| at < end)..].iter().map(move |&at| self.dom.at(at))
    }

    /// The nearest first.
    pub fn preceding_named(self, symbol: Symbol) -> impl Iterator<Item = Node<'a>> {
        let named = self.dom.named(symbol);
        let before = named[..named.partition_point(|&at| at < self.next_start())].iter().rev();
        before.map(move |&at| self.dom.at(at)).filter(move |node| !node.contains(self))
    }
}
