//! Finding the rules that may fire at a node.
//!
//! Whether a context can match depends mostly on the names of the node and its ancestors. Nodes that
//! agree in those names share a state, and each state lists its candidates once. A thread keeps its
//! states from document to document, so most nodes cost one look-up.

use foldhash::HashMap;

use super::{Rule, Rules};
use crate::xml::dom::{Dom, Kind, Node, Symbol};
use crate::xpath::{Alternative, Evaluator, Result};

/// Past this many states or candidates, a thread starts afresh with its next document.
const MOST_KEPT: usize = 200_000;

/// One alternative of one rule's context. Candidates sort as their rules do.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Candidate {
    pub rule: u32,
    alternative: u32,
}

impl Candidate {
    pub fn of(self, rules: &Rules) -> &Alternative {
        &rules.rules[self.rule as usize].alternatives[self.alternative as usize]
    }
}

/// The contexts of all rules, by the name that they end in.
#[derive(Default)]
pub struct Contexts {
    named: HashMap<Symbol, Vec<Candidate>>,
    others: Vec<Candidate>,
    /// Whether some context can match an attribute, and a text node.
    pub has_attributes: bool,
    pub has_texts: bool,
}

impl Contexts {
    pub fn new(rules: &[Rule]) -> Contexts {
        let mut contexts = Contexts::default();
        for (rule, index) in rules.iter().zip(0..) {
            for (context, alternative) in rule.alternatives.iter().zip(0..) {
                let list = context
                    .symbol()
                    .map_or(&mut contexts.others, |name| contexts.named.entry(name).or_default());
                list.push(Candidate { rule: index, alternative });
                contexts.has_attributes |= context.node.admits(Kind::Attribute);
                contexts.has_texts |= context.node.admits(Kind::Text);
            }
        }
        contexts
    }
}

/// Stands for all the nodes that have the same names from the root down. 0 is above the document node.
#[derive(Clone, Copy, Default)]
pub struct State(u32);

/// The states that the nodes of one tree have reached, in all the documents that it has held.
#[derive(Default)]
pub struct States {
    /// By the parent's state, and the node's kind and name: its state, and a range of `candidates`.
    next: HashMap<u64, (State, u32, u32)>,
    candidates: Vec<Candidate>,
    name_generation: u64,
}

impl States {
    pub fn prepare_for(&mut self, dom: &Dom) {
        if self.name_generation != dom.name_generation()
            || self.next.len() + self.candidates.len() > MOST_KEPT
        {
            *self = States { name_generation: dom.name_generation(), ..States::default() };
        }
    }

    /// The state of a node, and the contexts that may match it.
    #[inline(always)]
    pub fn enter<'a>(
        &mut self,
        parent: State,
        node: Node<'a>,
        rules: &Rules,
        evaluator: &Evaluator<'a>,
    ) -> Result<(State, &[Candidate])> {
        let key = u64::from(parent.0) << 35 | u64::from(node.name_number()) << 3 | node.kind() as u64;
        let (state, start, end) = match self.next.get(&key) {
            Some(&known) => known,
            None => self.add(key, node, rules, evaluator)?,
        };
        Ok((state, &self.candidates[start as usize..end as usize]))
    }

    #[cold]
    fn add<'a>(
        &mut self,
        key: u64,
        node: Node<'a>,
        rules: &Rules,
        evaluator: &Evaluator<'a>,
    ) -> Result<(State, u32, u32)> {
        let Contexts { named, others, .. } = &rules.contexts;
        let start = self.candidates.len();
        for &candidate in named.get(&node.symbol()).into_iter().flatten().chain(others) {
            let context = candidate.of(rules);
            if context.node.admits(node.kind()) && matches(evaluator.holds(context.shape, Some(node.into())))?
            {
                evaluator.spend(4)?;
                self.candidates.push(candidate);
            }
        }
        self.candidates[start..].sort_unstable();
        let state = (State(self.next.len() as u32 + 1), start as u32, self.candidates.len() as u32);
        self.next.insert(key, state);
        Ok(state)
    }
}

/// As in XSLT, a context that raises an error does not match.
#[inline]
pub fn matches(tested: Result<bool>) -> Result<bool> {
    tested.or_else(|error| if error.is_mismatch() { Ok(false) } else { Err(error) })
}
