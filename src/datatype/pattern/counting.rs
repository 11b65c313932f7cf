//! The matcher for patterns with large counts, such as `(.{0,35}\n?){0,100}`.
//!
//! With its counts written out, such a pattern can be in thousands of places at once. Here a place is a class
//! of the pattern with the range of repetitions that each count around it has left, and a place that allows
//! no more than another is dropped. Few remain. Each set of them is worked out once, when a text first
//! reaches it, and becomes a row of a table.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use regex_automata::util::pool::Pool;
use regex_syntax::hir::{ClassUnicode, Hir, HirKind};
use smallvec::SmallVec;

use super::classes;

/// A table that grows past this many bytes starts again.
const LARGEST_TABLE: usize = 8 << 20;
/// A place is compared with at most this many others, so that a step takes time in proportion to their number.
const MOST_COMPARED: usize = 8;
const UNBOUNDED: u32 = u32::MAX;
const UNKNOWN: u32 = u32::MAX;

type NodeId = usize;

#[derive(Debug)]
enum Term {
    Class(ClassUnicode),
    Sequence(Vec<NodeId>),
    Choice(Vec<NodeId>),
    Repeat { body: NodeId, count: Count },
}

#[derive(Debug)]
struct Node {
    term: Term,
    may_be_empty: bool,
    /// Its parent, and its index among the parent's children.
    parent: Option<(NodeId, usize)>,
}

/// How many repetitions must still come, and how many may.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Count {
    min: u32,
    max: u32,
}

/// One for each repetition around a node, the outermost first.
type Counts = SmallVec<[Count; 3]>;

/// A class that the next character may match.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Place {
    node: NodeId,
    counts: Counts,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
struct State {
    places: Vec<Place>,
    may_end: bool,
}

/// The states that one thread's texts have reached. The first is the start.
#[derive(Debug, Default)]
struct Table {
    states: Vec<Arc<State>>,
    numbers: HashMap<Arc<State>, u32>,
    /// For each state, the next one for each kind of character.
    next: Vec<u32>,
    size: usize,
}

#[derive(Debug)]
pub struct Counting {
    /// The root comes last.
    nodes: Vec<Node>,
    /// The characters beyond ASCII that a text may hold, in order. Their kinds follow those of ASCII.
    foreign: Vec<char>,
    ascii_kinds: [u8; 128],
    ascii_width: usize,
    tables: Pool<Table>,
}

impl Counting {
    /// `foreign` are the only characters beyond ASCII that it will be asked about.
    pub fn new(hir: &Hir, mut foreign: Vec<char>) -> Counting {
        let mut nodes = Vec::new();
        add(&mut nodes, hir);
        foreign.sort_unstable();
        foreign.dedup();
        let mut kinds = HashMap::default();
        let ascii_kinds = std::array::from_fn(|code| {
            let takes = |node: &Node| node.takes(char::from(code as u8));
            let fresh = kinds.len() as u8;
            *kinds.entry(nodes.iter().map(takes).collect::<Vec<_>>()).or_insert(fresh)
        });
        Counting { nodes, foreign, ascii_kinds, ascii_width: kinds.len(), tables: Pool::new(Table::default) }
    }

    pub fn matches(&self, text: impl Iterator<Item = char>) -> bool {
        let (table, width) = (&mut *self.tables.get(), self.width());
        if table.states.is_empty() {
            self.restart(table);
        }
        let mut state = 0;
        for c in text {
            let cell = state * width + self.kind(c);
            state = match table.next[cell] {
                UNKNOWN => self.learn(table, state, c, cell),
                next => next as usize,
            };
        }
        table.states[state].may_end
    }

    fn width(&self) -> usize {
        self.ascii_width + self.foreign.len()
    }

    #[inline]
    fn kind(&self, c: char) -> usize {
        match self.ascii_kinds.get(c as usize) {
            Some(&kind) => kind.into(),
            None => self.ascii_width + self.foreign.partition_point(|&other| other < c),
        }
    }

    #[cold]
    fn learn(&self, table: &mut Table, from: usize, c: char, cell: usize) -> usize {
        let mut step = Step::new(&self.nodes);
        for place in table.states[from].places.iter().filter(|place| self.nodes[place.node].takes(c)) {
            step.leave(place.node, place.counts.clone());
        }
        if table.size > LARGEST_TABLE {
            self.restart(table);
            return self.number(table, step.finish()) as usize;
        }
        table.next[cell] = self.number(table, step.finish());
        table.next[cell] as usize
    }

    fn restart(&self, table: &mut Table) {
        let (root, mut step) = (self.nodes.len() - 1, Step::new(&self.nodes));
        step.enter(root, &Counts::new());
        step.state.may_end = self.nodes[root].may_be_empty;
        *table = Table::default();
        self.number(table, step.finish());
    }

    fn number(&self, table: &mut Table, state: State) -> u32 {
        let width = self.width();
        *table.numbers.entry(Arc::new(state)).or_insert_with_key(|state| {
            table.states.push(state.clone());
            table.next.resize(table.next.len() + width, UNKNOWN);
            table.size += 4 * width + (2 + state.places.len()) * size_of::<Place>();
            table.states.len() as u32 - 1
        })
    }
}

impl Node {
    fn takes(&self, c: char) -> bool {
        matches!(&self.term, Term::Class(class) if classes::contains(class, c))
    }
}

fn add(nodes: &mut Vec<Node>, hir: &Hir) -> NodeId {
    let term = match hir.kind() {
        HirKind::Literal(literal) => {
            let class = |c| push(nodes, Term::Class(classes::of_ranges(&[(c, c)])));
            Term::Sequence(String::from_utf8_lossy(&literal.0).chars().map(class).collect())
        }
        HirKind::Class(_) => Term::Class(classes::of_hir(hir).unwrap_or_else(ClassUnicode::empty)),
        HirKind::Alternation(parts) => Term::Choice(parts.iter().map(|part| add(nodes, part)).collect()),
        HirKind::Repetition(counted) => {
            let body = add(nodes, &counted.sub);
            // Empty repetitions make up for any that are lacking, so none ever has to be counted.
            let min = if nodes[body].may_be_empty { 0 } else { counted.min };
            Term::Repeat { body, count: Count { min, max: counted.max.unwrap_or(UNBOUNDED) } }
        }
        kind => Term::Sequence(kind.subs().iter().map(|part| add(nodes, part)).collect()),
    };
    push(nodes, term)
}

fn push(nodes: &mut Vec<Node>, term: Term) -> NodeId {
    let id = nodes.len();
    let (children, may_be_empty) = match &term {
        Term::Class(_) => (&[][..], false),
        Term::Sequence(parts) => (&parts[..], parts.iter().all(|&part| nodes[part].may_be_empty)),
        Term::Choice(parts) => (&parts[..], parts.iter().any(|&part| nodes[part].may_be_empty)),
        Term::Repeat { body, count } => (std::slice::from_ref(body), count.min == 0),
    };
    children.iter().enumerate().for_each(|(index, &child)| nodes[child].parent = Some((id, index)));
    nodes.push(Node { term, may_be_empty, parent: None });
    id
}

/// Works out the state after one character.
struct Step<'a> {
    nodes: &'a [Node],
    state: State,
    /// The parts of sequences that have been entered, so that each is entered once.
    entered: HashSet<Place>,
}

impl<'a> Step<'a> {
    fn new(nodes: &'a [Node]) -> Self {
        Step { nodes, state: State::default(), entered: HashSet::default() }
    }

    /// Adds the places at which `node` can start.
    fn enter(&mut self, node: NodeId, counts: &Counts) {
        match &self.nodes[node].term {
            Term::Class(_) => self.state.places.push(Place { node, counts: counts.clone() }),
            Term::Sequence(parts) => _ = self.enter_parts(parts, counts),
            Term::Choice(parts) => parts.iter().for_each(|&part| self.enter(part, counts)),
            &Term::Repeat { body, count } => self.repeat(body, counts, count),
        }
    }

    /// Returns whether the end of `parts` can be reached without a character.
    fn enter_parts(&mut self, parts: &[NodeId], counts: &Counts) -> bool {
        for &node in parts {
            if self.entered.insert(Place { node, counts: counts.clone() }) {
                self.enter(node, counts);
            }
            if !self.nodes[node].may_be_empty {
                return false;
            }
        }
        true
    }

    fn repeat(&mut self, body: NodeId, outer: &Counts, Count { min, max }: Count) {
        if max > 0 {
            let mut counts = outer.clone();
            counts.push(Count { min: min.saturating_sub(1), max: max - u32::from(max != UNBOUNDED) });
            self.enter(body, &counts);
        }
    }

    /// Adds the places that can follow `node`.
    fn leave(&mut self, mut node: NodeId, mut counts: Counts) {
        while let Some((parent, index)) = self.nodes[node].parent {
            let may_go_on = match &self.nodes[parent].term {
                Term::Sequence(parts) => self.enter_parts(&parts[index + 1..], &counts),
                Term::Repeat { .. } if let Some(count) = counts.pop() => {
                    self.repeat(node, &counts, count);
                    count.min == 0
                }
                _ => true,
            };
            if !may_go_on {
                return;
            }
            node = parent;
        }
        self.state.may_end = true;
    }

    fn finish(mut self) -> State {
        let places = &mut self.state.places;
        let depth = places.iter().map(|place| place.counts.len()).max().unwrap_or(0);
        for level in (0..depth).rev() {
            places.sort_unstable_by(|a, b| {
                a.apart_from(level).cmp(&b.apart_from(level)).then_with(|| a.cmp(b))
            });
            places.dedup_by(|later, earlier| earlier.absorb(later, level));
        }
        // The places that allow the most come first, and the others are compared with those.
        places.sort_unstable_by(|a, b| a.node.cmp(&b.node).then_with(|| a.breadth().cmp(b.breadth())));
        let mut kept: Vec<Place> = Vec::with_capacity(places.len());
        for place in places.drain(..) {
            let first = kept.partition_point(|other| other.node < place.node);
            if !kept[first..].iter().take(MOST_COMPARED).chain(kept.last()).any(|other| other.covers(&place))
            {
                kept.push(place);
            }
        }
        kept.shrink_to_fit();
        State { places: kept, ..self.state }
    }
}

impl Place {
    fn apart_from(&self, level: usize) -> (NodeId, &[Count], &[Count]) {
        let (outer, rest) = self.counts.split_at(level.min(self.counts.len()));
        (self.node, outer, rest.get(1..).unwrap_or_default())
    }

    /// Takes in `later` if the two differ only at `level`, and their ranges there touch.
    fn absorb(&mut self, later: &Place, level: usize) -> bool {
        if self.apart_from(level) != later.apart_from(level) {
            return false;
        }
        let Some((own, other)) = self.counts.get_mut(level).zip(later.counts.get(level)) else { return true };
        let touches = other.min <= own.max.saturating_add(1);
        if touches {
            own.max = own.max.max(other.max);
        }
        touches
    }

    fn breadth(&self) -> impl Iterator<Item = (u32, u32)> {
        self.counts.iter().map(|count| (count.min, UNBOUNDED - count.max))
    }

    /// Whether all that can follow `other` can follow this too.
    fn covers(&self, other: &Place) -> bool {
        self.node == other.node
            && self
                .counts
                .iter()
                .zip(&other.counts)
                .all(|(own, other)| own.min <= other.min && own.max >= other.max)
    }
}
