//! The matcher for any pattern: a table of states where that is small, else one that grows as texts need it.

use regex_automata::dfa::{Automaton as _, StartKind, dense};
use regex_automata::nfa::thompson::{self, WhichCaptures};
use regex_automata::util::primitives::StateID;
use regex_automata::util::start;
use regex_automata::{Anchored, MatchKind, meta};
use regex_syntax::hir::{Hir, HirKind, Look};

use super::alphabet::{Alphabet, foreign_classes};
use super::counting::Counting;

/// Building a larger table would take longer than it is likely to save.
const LARGEST_TABLE: usize = 512 << 10;
/// A pattern with more classes than this, once its counts are written out, keeps them as numbers.
const MOST_WRITTEN_OUT: usize = 160;
/// About what one class takes in the general engine, and what each kind of character adds to that.
const CLASS_SIZE: usize = 128;
const KIND_SIZE: usize = 8;

#[derive(Debug)]
pub struct Automaton {
    alphabet: Alphabet,
    engine: Engine,
}

#[derive(Debug)]
enum Engine {
    Table {
        table: Box<dense::DFA<Vec<u32>>>,
        start: StateID,
    },
    /// Works out states as a text reaches them, in scratch space that it keeps for each thread.
    General(meta::Regex),
    Counting(Box<Counting>),
}

impl Automaton {
    /// About how many bytes the automaton would take. Counts are written out in it.
    pub fn estimate(hir: &Hir) -> usize {
        positions(hir).saturating_mul(CLASS_SIZE + KIND_SIZE * foreign_classes(hir).len())
    }

    /// None only past 2^31 states, which is far beyond any size limit that memory allows.
    pub fn new(hir: &Hir) -> Option<Self> {
        let alphabet = Alphabet::new(hir);
        let hir = alphabet.narrow(hir);
        let engine = match positions(&hir) {
            ..=MOST_WRITTEN_OUT => table(&hir).or_else(|| general(hir))?,
            _ => Engine::Counting(Counting::new(&hir, alphabet.stand_ins().to_vec()).into()),
        };
        Some(Automaton { alphabet, engine })
    }

    #[inline]
    pub fn matches(&self, text: &str) -> bool {
        let Engine::Table { table, start } = &self.engine else { return self.matches_slowly(text) };
        let mut state = *start;
        for &byte in text.as_bytes() {
            if !byte.is_ascii() {
                return self.matches_slowly(text);
            }
            state = table.next_state(state, byte);
        }
        table.is_match_state(table.next_eoi_state(state))
    }

    #[inline(never)]
    fn matches_slowly(&self, text: &str) -> bool {
        let stand_ins = text.chars().map(|c| self.alphabet.stand_in(c));
        match &self.engine {
            Engine::Table { table, start } => {
                let step = |state, c: char| {
                    c.encode_utf8(&mut [0; 4])
                        .bytes()
                        .fold(state, |state, byte| table.next_state(state, byte))
                };
                table.is_match_state(table.next_eoi_state(stand_ins.fold(*start, step)))
            }
            Engine::Counting(counting) => counting.matches(stand_ins),
            Engine::General(regex) if text.is_ascii() => regex.is_match(text),
            Engine::General(regex) => regex.is_match(&stand_ins.collect::<String>()),
        }
    }
}

/// How many characters and classes the pattern has once its counts are written out.
fn positions(hir: &Hir) -> usize {
    match hir.kind() {
        HirKind::Literal(literal) => literal.0.len(),
        HirKind::Repetition(counted) => {
            positions(&counted.sub).saturating_mul(counted.max.unwrap_or(counted.min).max(1) as usize)
        }
        kind => kind.subs().iter().map(positions).fold(0, usize::saturating_add).max(1),
    }
}

fn table(hir: &Hir) -> Option<Engine> {
    let config =
        thompson::Config::new().which_captures(WhichCaptures::None).nfa_size_limit(Some(LARGEST_TABLE));
    let nfa = thompson::Compiler::new().configure(config).build_from_hir(hir).ok()?;
    let config = dense::Config::new()
        .start_kind(StartKind::Anchored)
        .match_kind(MatchKind::All)
        .accelerate(false)
        .dfa_size_limit(Some(LARGEST_TABLE))
        .determinize_size_limit(Some(LARGEST_TABLE));
    let table = dense::Builder::new().configure(config).build_from_nfa(&nfa).ok()?;
    let start = table.start_state(&start::Config::new().anchored(Anchored::Yes)).ok()?;
    Some(Engine::Table { table: Box::new(table), start })
}

fn general(hir: Hir) -> Option<Engine> {
    let whole = Hir::concat(vec![Hir::look(Look::Start), hir, Hir::look(Look::End)]);
    let config = meta::Config::new().nfa_size_limit(None).dfa(false).auto_prefilter(false);
    meta::Builder::new().configure(config).build_from_hir(&whole).ok().map(Engine::General)
}
