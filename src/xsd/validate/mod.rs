//! One streaming pass over a document.
//!
//! `drive` reads the events and predicts them. `element`, `attributes` and `value` check them,
//! `automaton` and `recovery` the order of children, `identity` and `ids` what spans the document.
//! `alternatives` and `assertions` run the XPath tests of XSD 1.1, on the types in `annotations`.

mod alternatives;
mod annotations;
mod assertions;
mod attributes;
mod automaton;
mod child;
mod contest;
mod drive;
mod element;
mod identity;
mod ids;
mod keys;
mod labels;
mod observer;
mod predictions;
mod recovery;
mod report;
mod runs;
mod unexpected;
mod value;
mod wildcards;
mod wording;

use std::cell::RefCell;

pub use observer::Observer;
pub use wildcards::{Lookup, Undeclared, WildcardCheck};

use super::grammar::Grammar;
use crate::message::{Condition, Message};
use crate::xml::{Fatal, Reader};
use alternatives::Alternatives;
use assertions::Buffer;
use automaton::Automata;
use element::Frame;
use identity::Identity;
use ids::Ids;
use labels::Labels;
use recovery::Recovery;
use report::{Held, Rank};
use wildcards::WithoutSchema;

/// Says of a start tag with a location hint whether it calls for another schema.
pub type HintCheck<'a> = &'a mut dyn FnMut(&Reader<'_>) -> bool;

/// How to validate one document.
#[derive(Default)]
pub struct Settings<'a, 'o> {
    /// How many messages to keep. The rest are counted.
    pub max_messages: usize,
    /// Asked at each inner element that has a location hint.
    pub on_hints: Option<HintCheck<'a>>,
    /// Asked about each name that a wildcard takes and the schema does not declare.
    pub on_wildcard: Option<WildcardCheck<'a>>,
    pub observer: Option<&'a mut (dyn Observer + 'o)>,
    /// Read every tag the plain way. The findings are the same; tests compare the two.
    pub without_prediction: bool,
}

/// What a pass found. The document is valid if it found nothing and did not stop.
#[derive(Debug, Default, PartialEq)]
pub struct Findings {
    /// In the document's order, except that dangling references come last: the others may be their cause.
    pub messages: Vec<Message>,
    pub omitted: u64,
    pub stop: Option<Stop>,
}

/// Why a pass could not judge the whole document.
#[derive(Debug, PartialEq)]
pub enum Stop {
    Fatal(Fatal),
    /// `on_hints` or `on_wildcard` said so.
    NeedsSchema,
}

impl From<Fatal> for Stop {
    fn from(fatal: Fatal) -> Self {
        Stop::Fatal(fatal)
    }
}

/// Validates the document whose root's `Start` is the reader's current event, and reads it to its end.
pub fn validate(reader: &mut Reader<'_>, grammar: &Grammar, settings: Settings<'_, '_>) -> Findings {
    let mut pass = Pass::new(grammar, settings);
    let mut stop = pass.drive(reader).and_then(|()| Ok(reader.finish().map(drop)?)).err();
    if let Some(Stop::Fatal(fatal)) = &mut stop
        && reader.depth() > 0
    {
        // The reader's own path has no numbers.
        fatal.path = Some(pass.path(reader, reader.depth()));
    }
    let stop_of_assertion = pass.work.buffer.as_mut().and_then(|buffer| buffer.limit.take());
    stop = stop.or(stop_of_assertion.map(Stop::Fatal));
    let mut findings = pass.finish(reader);
    if let (None, Some(lacking)) = (&stop, reader.not_expanded().first()) {
        // Without the entity's text, neither a fault nor the lack of one means anything.
        findings = Findings::default();
        stop = Some(Stop::Fatal(Box::new(Message { condition: Condition::Fatal, ..lacking.clone() })));
    }
    Findings { stop, ..findings }
}

/// The state of one validation.
struct Pass<'g, 'a, 'o> {
    grammar: &'g Grammar,
    settings: Settings<'a, 'o>,
    work: Box<Workspace>,
    findings: Findings,
    /// Where each of its messages is to be listed.
    ranks: Vec<Rank>,
    /// How many faults there have been, kept or not.
    faults: u64,
    /// How many elements were left unchecked because of a fault. They may hold keys and IDs.
    skipped: u64,
    /// See [`Observer::unchecked_depth`].
    unchecked_depth: usize,
    /// The depth down to which the observer wants the elements. 0 if there is none.
    observer_depth: usize,
    /// The same, but without a bound while an element is being buffered for its assertions.
    observed_depth: usize,
    /// During a contest, the faults that stand only if no rival declaration does better.
    held: Option<Held>,
}

/// What a thread keeps from one document of a grammar to the next: what it has learnt, and its buffers.
struct Workspace {
    grammar: u64,
    automata: Automata,
    labels: Labels,
    frames: Vec<Frame>,
    /// The text of the innermost element, if it has come in pieces.
    text: String,
    /// A value as it is compared.
    value: Vec<u8>,
    recoveries: Vec<Recovery>,
    identity: Identity,
    ids: Ids,
    alternatives: Alternatives,
    /// Made for the first element that has assertions.
    buffer: Option<Box<Buffer>>,
    without_schema: WithoutSchema,
}

thread_local! {
    /// The most recently used comes last.
    #[allow(clippy::vec_box, reason = "a workspace is large, and moves in and out for each document")]
    static WORKSPACES: RefCell<Vec<Box<Workspace>>> = const { RefCell::new(Vec::new()) };
}

impl<'g, 'a, 'o> Pass<'g, 'a, 'o> {
    fn new(grammar: &'g Grammar, settings: Settings<'a, 'o>) -> Self {
        let used = WORKSPACES.with_borrow_mut(|kept| {
            kept.iter().rposition(|work| work.grammar == grammar.id()).map(|index| kept.remove(index))
        });
        let work = used.unwrap_or_else(|| {
            Box::new(Workspace {
                grammar: grammar.id(),
                automata: Automata::new(grammar),
                labels: Labels::new(grammar.schema()),
                frames: Vec::new(),
                text: String::new(),
                value: Vec::new(),
                recoveries: Vec::new(),
                identity: Identity::default(),
                ids: Ids::default(),
                alternatives: Alternatives::default(),
                buffer: None,
                without_schema: WithoutSchema::default(),
            })
        });
        let unchecked_depth = settings.observer.as_ref().map_or(0, |observer| observer.unchecked_depth());
        let observer_depth = if settings.observer.is_some() { usize::MAX } else { 0 };
        Pass {
            grammar,
            observer_depth,
            observed_depth: observer_depth,
            settings,
            work,
            unchecked_depth,
            findings: Findings::default(),
            ranks: Vec::new(),
            faults: 0,
            skipped: 0,
            held: None,
        }
    }

    /// Leaves the workspace to the next document.
    fn finish(mut self, reader: &Reader<'_>) -> Findings {
        const MOST_WORKSPACES: usize = 32;
        const MOST_TEXT: usize = 1 << 20;
        self.release_held();
        self.abandon_recoveries(reader);
        self.sort_messages();
        let mut work = self.work;
        work.frames.clear();
        work.labels.leave(0);
        work.text.clear();
        work.text.shrink_to(MOST_TEXT);
        work.value.clear();
        work.value.shrink_to(MOST_TEXT);
        work.identity.clear();
        work.ids.clear();
        work.alternatives.clear();
        work.buffer.take_if(|buffer| !buffer.is_worth_keeping());
        work.without_schema.clear();
        WORKSPACES.with_borrow_mut(|kept| {
            if kept.len() == MOST_WORKSPACES {
                kept.remove(0);
            }
            kept.push(work);
        });
        self.findings
    }
}
