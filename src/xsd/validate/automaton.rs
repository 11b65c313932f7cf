//! Content models as automata that grow with use: each step through a model is worked out once,
//! and then remembered along with the bytes of the tag that took it.

use std::rc::Rc;

use foldhash::HashMap;

use super::child::{Child, Declared};
use super::contest::differ;
use super::labels::{Label, Labels};
use super::predictions::{Prediction, Predictions};
use crate::xml::Reader;
use crate::xsd::grammar::{Grammar, Model, NodeId, Progress, Route};
use crate::xsd::schema::content::Match;
use crate::xsd::schema::{NameId, Particle, Term, TypeId};

/// Past this many states and steps all are forgotten, which bounds memory.
const MOST_REMEMBERED: usize = 50_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct StateId(u32);

impl StateId {
    /// Takes no child and does not end: the state of simple content, and during a recovery.
    pub const NOWHERE: Self = StateId(0);
}

/// Where an element's children have got to.
///
/// A count that may run high would make a state of each of its values, and an all group one of each
/// subset. So that count, or the first 64 bits of the subset, stay outside the state, in `register`.
/// The further bits of a larger all group are in [`Automata::further_bits`].
#[derive(Clone, Copy)]
pub struct Cursor {
    pub state: StateId,
    pub register: u64,
}

/// A transition. It holds for the registers that [`Self::from`] accepts.
#[derive(Clone, Copy)]
pub struct Step {
    pub child: Child,
    next: StateId,
    /// The new register is `(register & keep) + add`.
    keep: u64,
    add: u64,
    most: u64,
    /// Bits that the old register must not have.
    forbidden: u64,
}

impl Step {
    /// The step that leads to `to`, whatever the register is.
    fn constant(child: Child, to: Cursor) -> Step {
        Step { child, next: to.state, keep: 0, add: to.register, most: u64::MAX, forbidden: 0 }
    }
    #[inline(always)]
    pub fn from(&self, register: u64) -> Option<Cursor> {
        let next = (register & self.keep).wrapping_add(self.add);
        (register & self.forbidden == 0 && next <= self.most)
            .then_some(Cursor { state: self.next, register: next })
    }
}

/// A transition of an all group of more than 64 children that changes more than the register. It is never predicted.
#[derive(Clone, Copy)]
struct WideStep {
    step: Step,
    /// The index into the further bits, and the bit to set there.
    word: usize,
    bit: u64,
    may_repeat: bool,
    /// For a first child, how many words of further bits are to start at 0.
    fresh_words: Option<usize>,
}

/// A type, and the ways in which its children so far can be read. If there are none, their order is no longer checked.
type Key = Rc<(TypeId, Vec<Progress>)>;

struct State {
    predictions: Predictions,
    may_end: bool,
    /// Bits that the register must have at the end.
    needed: u64,
    key: Key,
}

pub struct Automata {
    states: Vec<State>,
    by_key: HashMap<Key, StateId>,
    steps: HashMap<(StateId, Label), Step>,
    wide_steps: HashMap<(StateId, Label), WideStep>,
    /// By the depth of an open element, which children of its all group have come, from the 65th on.
    further_bits: Vec<Vec<u64>>,
    /// By type; `NOWHERE` until it is asked for.
    starts: Vec<StateId>,
    /// Grows with the states' sizes.
    weight: usize,
}

impl Automata {
    pub fn new(grammar: &Grammar) -> Self {
        let key = Rc::new((TypeId::ANY_TYPE, Vec::new()));
        Automata {
            states: vec![State { predictions: Predictions::default(), may_end: false, needed: 0, key }],
            by_key: HashMap::default(),
            steps: HashMap::default(),
            wide_steps: HashMap::default(),
            further_bits: Vec::new(),
            starts: vec![StateId::NOWHERE; grammar.schema().types.len()],
            weight: 0,
        }
    }

    #[inline(always)]
    fn state(&self, id: StateId) -> &State {
        &self.states[id.0 as usize]
    }

    /// The step for the start tag ahead, if that tag has come in this state before.
    #[inline(always)]
    pub fn foresee(&self, id: StateId, reader: &Reader<'_>) -> Option<&Prediction> {
        self.state(id).predictions.find(reader)
    }

    #[inline(always)]
    pub fn may_end(&self, cursor: Cursor) -> bool {
        let state = self.state(cursor.state);
        state.may_end && cursor.register & state.needed == state.needed
    }

    pub fn start(&mut self, grammar: &Grammar, ty: TypeId) -> StateId {
        if self.starts[ty.index()] == StateId::NOWHERE {
            self.starts[ty.index()] = self.cursor(grammar, ty, vec![Progress::default()], 0).state;
        }
        self.starts[ty.index()]
    }

    /// The cursor that stands for `set`, for the open element that lies `depth` deep.
    pub fn cursor(&mut self, grammar: &Grammar, ty: TypeId, mut set: Vec<Progress>, depth: usize) -> Cursor {
        let model = grammar.model(ty);
        model.prune(&mut set);
        let mut register = 0;
        if let Some((index, least)) = in_register(model, &set) {
            register = std::mem::replace(&mut set[0].counts[index], least);
            if is_wide(model) {
                let words = &mut set[0].counts[1..model.bit_words()];
                *self.further_bits(depth) = words.to_vec();
                words.fill(0);
                // One state serves whichever child came last, or the steps would grow with the square of the size.
                set[0].leaf = Some(1);
            }
        }
        let key = Rc::new((ty, set));
        let state = self.by_key.get(&key).copied().unwrap_or_else(|| self.add_state(model, key));
        Cursor { state, register }
    }

    fn further_bits(&mut self, depth: usize) -> &mut Vec<u64> {
        if self.further_bits.len() <= depth {
            self.further_bits.resize_with(depth + 1, Vec::new);
        }
        &mut self.further_bits[depth]
    }

    fn add_state(&mut self, model: &Model, key: Key) -> StateId {
        let set = &key.1;
        let mut may_end = set.is_empty() || set.iter().any(|from| !model.routes(from, None).is_empty());
        let mut needed = 0;
        if model.is_all() && in_register(model, set).is_some() {
            let missing = model.detour(&set[0], None).map(|route| route.missing).unwrap_or_default();
            let bits = || missing.iter().map(|&leaf| model.bit_of(leaf));
            may_end = bits().all(|(word, bit)| word == 0 && bit != 0);
            needed = bits().fold(0, |all, (_, bit)| all | bit);
        }
        let id = StateId(self.states.len() as u32);
        self.weight += set.iter().map(|progress| 1 + progress.counts.len() / 8).sum::<usize>();
        self.by_key.insert(key.clone(), id);
        self.states.push(State { predictions: Predictions::default(), may_end, needed, key });
        id
    }

    /// In how many ways the children so far can be read.
    pub fn ambiguity(&self, cursor: Cursor) -> usize {
        self.state(cursor.state).key.1.len()
    }

    /// The set that `cursor` stands for.
    pub fn progress(&self, grammar: &Grammar, cursor: Cursor, depth: usize) -> Vec<Progress> {
        let (ty, set) = &*self.state(cursor.state).key;
        let mut set = set.clone();
        let model = grammar.model(*ty);
        if let Some((index, _)) = in_register(model, &set) {
            set[0].counts[index] = cursor.register;
            if is_wide(model) {
                set[0].counts[1..model.bit_words()].copy_from_slice(&self.further_bits[depth]);
            }
        }
        set
    }

    /// Takes the child `label`, if the model allows it here, and predicts the reader's tag from now on.
    pub fn step(
        &mut self,
        grammar: &Grammar,
        labels: &Labels,
        from: Cursor,
        label: Label,
        depth: usize,
        reader: &Reader<'_>,
    ) -> Option<(Cursor, Child)> {
        let known =
            self.steps.get(&(from.state, label)).and_then(|step| Some((step.from(from.register)?, *step)));
        let Some((to, step)) = known else {
            return self
                .wide_step(from, label, depth)
                .or_else(|| self.work_out(grammar, labels, from, label, depth));
        };
        // Only a step that has come twice is worth predicting.
        self.weight += self.states[from.state.0 as usize].predictions.add(reader, step);
        Some((to, step.child))
    }

    fn wide_step(&mut self, from: Cursor, label: Label, depth: usize) -> Option<(Cursor, Child)> {
        let WideStep { step, word, bit, may_repeat, fresh_words } =
            *self.wide_steps.get(&(from.state, label))?;
        let (to, words) = (step.from(from.register)?, self.further_bits(depth));
        if let Some(count) = fresh_words {
            words.clear();
            words.resize(count, 0);
        }
        if words[word] & bit != 0 && !may_repeat {
            return None;
        }
        words[word] |= bit;
        Some((to, step.child))
    }

    /// Where order is no longer checked, a child needs only a leaf that takes its name.
    fn work_out_unordered(
        &mut self,
        grammar: &Grammar,
        labels: &Labels,
        from: Cursor,
        label: Label,
    ) -> Option<(Cursor, Child)> {
        let ty = (from.state != StateId::NOWHERE).then(|| self.state(from.state).key.0)?;
        let (_, declared) = leaves(grammar, labels, ty, label).next()?;
        let child = Child::new(grammar, self, labels, label, declared);
        self.weight += 1;
        self.steps.insert((from.state, label), Step::constant(child, from));
        Some((from, child))
    }

    fn work_out(
        &mut self,
        grammar: &Grammar,
        labels: &Labels,
        from: Cursor,
        label: Label,
        depth: usize,
    ) -> Option<(Cursor, Child)> {
        let (ty, set) = (self.state(from.state).key.0, self.progress(grammar, from, depth));
        if set.is_empty() {
            return self.work_out_unordered(grammar, labels, from, label);
        }
        let model = grammar.model(ty);
        let (schema, name) = (grammar.schema(), labels.name(label));
        let (routes, (taker, element)) = model.follow(schema, &set, name, labels.namespace(schema, label))?;
        let declared = declaration(grammar, model, name, (taker, element));
        let is_reached =
            |leaf| !model.is_open(taker) && routes.iter().any(|route| route.to.leaf == Some(leaf));
        let is_contested = leaves(grammar, labels, ty, label)
            .any(|(leaf, other)| is_reached(leaf) && differ(schema, declared, other));
        let mut child = Child { is_contested, ..Child::new(grammar, self, labels, label, declared) };
        if schema.is_1_1() && element.is_none() && declared != Declared::Skipped {
            child.has_local_namesake =
                name.is_some_and(|name| grammar.locally_declared_type(ty, name).is_some());
            child.has_plain_type &= !child.has_local_namesake;
            child.has_plain_start &= !child.has_local_namesake;
        }
        let mut targets: Vec<_> = routes.iter().map(|route| route.to.clone()).collect();
        model.prune(&mut targets);
        let to = self.cursor(grammar, ty, targets.clone(), depth);
        let constant = Step::constant(child, to);
        let relative = || Step { keep: u64::MAX, add: to.register - from.register, ..constant };
        let step = match in_register(model, &set) {
            None => Some(constant),
            Some(_) if model.is_all() => {
                // Had the register been another, so might the routes: another leaf may take this name too, and
                // open content may follow only once all required children have come.
                let mut takers = leaves(grammar, labels, ty, label).map(|(leaf, _)| leaf);
                let outranks = |other| schema.is_1_1() && model.is_element(taker) && !model.is_element(other);
                let is_certain = takers.next() == Some(taker) && takers.all(outranks) && routes[0].kept > 0;
                let bit = if let (0, bit) = model.bit_of(taker) { bit } else { 0 };
                let forbidden = if model.particle(taker).max == Particle::UNBOUNDED { 0 } else { bit };
                is_certain.then_some(Step { keep: !bit, add: bit, forbidden, ..constant })
            }
            // Whether ways merge into a range depends on the count itself.
            Some(_) if !targets.iter().all(Progress::is_exact) => None,
            Some(_) => model.high_count(&set[0]).and_then(|high| {
                // Past the minimum, a route that another makes needless is so at any count.
                let mut needed = routes.iter().filter(|route| !high.has_least || targets.contains(&route.to));
                if needed.clone().all(|route| route.kept <= high.index) {
                    return Some(constant);
                }
                let goes_on = routes.iter().all(|route| route.kept > high.index);
                let (Some(only), None) = (needed.next(), needed.next()) else { return None };
                (goes_on && model.high_count(&only.to).as_ref() == Some(&high))
                    .then(|| Step { most: *high.alike.end(), ..relative() })
            }),
        };
        let Some(step) = step else { return Some((to, child)) };
        self.weight += 1;
        if !is_wide(model) || in_register(model, &targets).is_none() {
            self.steps.insert((from.state, label), step);
            return Some((to, child));
        }
        let fresh_words = set[0].counts.is_empty().then(|| model.bit_words() - 1);
        let may_repeat = model.particle(taker).max == Particle::UNBOUNDED;
        let wide = |word, bit| WideStep { step, word, bit, may_repeat, fresh_words };
        match model.bit_of(taker) {
            // Several ways have become one, whose further bits no step can restore.
            _ if set.len() > 1 => {}
            (0, _) if fresh_words.is_none() => _ = self.steps.insert((from.state, label), step),
            (0, _) => _ = self.wide_steps.insert((from.state, label), wide(0, 0)),
            (word, bit) => _ = self.wide_steps.insert((from.state, label), wide(word - 1, bit)),
        }
        Some((to, child))
    }

    /// Starts afresh if too much is remembered. `cursors` are those of the open elements, outermost first.
    pub fn make_room<'c>(
        &mut self,
        grammar: &Grammar,
        cursors: impl ExactSizeIterator<Item = &'c mut Cursor>,
    ) {
        if self.weight < MOST_REMEMBERED + 2 * cursors.len() {
            return;
        }
        let old = std::mem::replace(self, Automata::new(grammar));
        for (cursor, depth) in cursors.zip(1..).filter(|(cursor, _)| cursor.state != StateId::NOWHERE) {
            let (ty, set) = (old.state(cursor.state).key.0, old.progress(grammar, *cursor, depth));
            *cursor = self.cursor(grammar, ty, set, depth);
        }
        self.weight = 0;
    }
}

/// Whether the model is an all group with more children than the register has bits.
fn is_wide(model: &Model) -> bool {
    model.is_all() && model.bit_words() > 1
}

/// Which count of `set` belongs in the register, and the value that stands for it in the state.
fn in_register(model: &Model, set: &[Progress]) -> Option<(usize, u64)> {
    let [progress] = set else { return None };
    if model.is_all() {
        return (!progress.counts.is_empty()).then_some((0, 0));
    }
    model.high_count(progress).map(|high| (high.index, *high.alike.start()))
}

/// The declaration that a leaf gives the element `name`.
fn declaration(grammar: &Grammar, model: &Model, name: Option<NameId>, (leaf, element): Match) -> Declared {
    match (element, model.particle(leaf).term) {
        (None, Term::Wildcard(wildcard)) => {
            Declared::globally(grammar, name, grammar.schema()[wildcard].process)
        }
        _ => element.map_or(Declared::Skipped, Declared::By),
    }
}

/// The leaves of the type's model that take `label`, with the declaration that each gives it.
pub fn leaves<'g>(
    grammar: &'g Grammar,
    labels: &Labels,
    ty: TypeId,
    label: Label,
) -> impl Iterator<Item = (NodeId, Declared)> + use<'g> {
    let (schema, model, name) = (grammar.schema(), grammar.model(ty), labels.name(label));
    model
        .leaves_for(schema, name, labels.namespace(schema, label))
        .map(move |found| (found.0, declaration(grammar, model, name, found)))
}

/// The legal routes from `set` for a child `label`, and its declaration by the first of them.
pub fn follow(
    grammar: &Grammar,
    labels: &Labels,
    ty: TypeId,
    set: &[Progress],
    label: Label,
) -> Option<(Vec<Route>, Declared)> {
    let (schema, model, name) = (grammar.schema(), grammar.model(ty), labels.name(label));
    let (routes, first) = model.follow(schema, set, name, labels.namespace(schema, label))?;
    Some((routes, declaration(grammar, model, name, first)))
}
