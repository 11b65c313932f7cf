//! A small number for each element name, and each element's place among its siblings of that name.

use foldhash::HashMap;

use crate::xml::{Binding, BindingId, Reader};
use crate::xsd::schema::{NameId, NamespaceId, Schema};

/// Bounds the memory for the names that the schema does not know. Further ones are not told apart.
const MOST_STRANGERS: usize = 4096;
const LONGEST_STRANGER: usize = 512;

/// An element's name: one of the schema's, or one that documents have brought.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Label(u32);

struct Stranger {
    namespace: Option<NamespaceId>,
    is_distinct: bool,
}

/// How many children of one name the open element at `depth` has had.
#[derive(Clone, Copy, Default)]
struct Tally {
    depth: u32,
    count: u32,
}

pub struct Labels {
    known: usize,
    /// The namespaces of bindings seen lately, since a namespace's name is long to hash.
    namespaces: Vec<Option<(BindingId, Option<NamespaceId>)>>,
    strangers: Vec<Stranger>,
    by_name: HashMap<(Option<NamespaceId>, String), Label>,
    /// The last key into that, kept for its buffer.
    asked: (Option<NamespaceId>, String),
    /// By label, for the innermost open element that has such a child.
    tallies: Vec<Tally>,
    /// The tallies that those of inner elements have replaced.
    replaced: Vec<(Label, Tally)>,
}

impl Labels {
    pub fn new(schema: &Schema) -> Self {
        let known = schema.names.count();
        let tallies = vec![Tally::default(); known];
        let namespaces = vec![None; BindingId::SLOTS];
        Labels {
            known,
            namespaces,
            strangers: Vec::new(),
            by_name: HashMap::default(),
            asked: Default::default(),
            tallies,
            replaced: Vec::new(),
        }
    }

    pub fn of_name(name: NameId) -> Label {
        Label(name.index() as u32)
    }

    #[inline]
    pub fn namespace_of(&mut self, schema: &Schema, binding: &Binding) -> Option<NamespaceId> {
        let seen = &mut self.namespaces[binding.id.slot()];
        seen.take_if(|(id, _)| *id != binding.id);
        seen.get_or_insert_with(|| (binding.id, schema.names.find_namespace(&binding.namespace))).1
    }

    /// The label of the reader's current element.
    pub fn label(&mut self, schema: &Schema, reader: &Reader<'_>) -> Label {
        let (binding, local) = (reader.binding(), reader.local());
        let namespace = self.namespace_of(schema, binding);
        if let Some(name) = namespace.and_then(|namespace| schema.names.find_in(namespace, local)) {
            return Self::of_name(name);
        }
        let key = &mut self.asked;
        key.0 = namespace;
        key.1.clear();
        key.1.extend([local, " ", &binding.namespace]);
        if let Some(&label) = self.by_name.get(key) {
            return label;
        }
        let is_distinct = self.strangers.len() < MOST_STRANGERS && key.1.len() <= LONGEST_STRANGER;
        if !is_distinct {
            key.1 = String::new();
        }
        *self.by_name.entry(key.clone()).or_insert_with(|| {
            self.strangers.push(Stranger { namespace, is_distinct });
            self.tallies.push(Tally::default());
            Label(self.tallies.len() as u32 - 1)
        })
    }

    #[inline]
    pub fn name(&self, label: Label) -> Option<NameId> {
        ((label.0 as usize) < self.known).then(|| NameId::new(label.0 as usize))
    }

    /// `None` for a namespace that the schema never mentions.
    pub fn namespace(&self, schema: &Schema, label: Label) -> Option<NamespaceId> {
        match self.name(label) {
            Some(name) => Some(schema.names.namespace(name)),
            None => self.strangers[label.0 as usize - self.known].namespace,
        }
    }

    /// Whether the label stands for one name only.
    pub fn is_distinct(&self, label: Label) -> bool {
        (label.0 as usize).checked_sub(self.known).is_none_or(|index| self.strangers[index].is_distinct)
    }

    /// Counts an element that lies `depth` deep, and returns its number among the siblings of its name.
    #[inline(always)]
    pub fn count(&mut self, label: Label, depth: usize) -> u32 {
        let tally = &mut self.tallies[label.0 as usize];
        if tally.depth != depth as u32 {
            self.replaced.push((label, *tally));
            *tally = Tally { depth: depth as u32, count: 0 };
        }
        tally.count = tally.count.saturating_add(1);
        tally.count
    }

    /// What [`Self::count`] would return.
    pub fn next_number(&self, label: Label, depth: usize) -> u32 {
        let tally = self.tallies[label.0 as usize];
        if tally.depth == depth as u32 { tally.count.saturating_add(1) } else { 1 }
    }

    /// What [`Self::leave`] takes to forget the children that are counted from now on.
    #[inline(always)]
    pub fn mark(&self) -> usize {
        self.replaced.len()
    }

    #[inline(always)]
    pub fn leave(&mut self, mark: usize) {
        while self.replaced.len() > mark
            && let Some((label, tally)) = self.replaced.pop()
        {
            self.tallies[label.0 as usize] = tally;
        }
    }
}
