//! The regular expressions of XML Schema (part 2, appendix F), matched in linear time.
//!
//! A pattern is parsed when its schema loads, and compiled when the first value meets it: to
//! `runs` if it is a row of counted classes, as most are, and otherwise to an `automaton`.

mod alphabet;
mod automaton;
mod blocks;
mod classes;
mod counting;
mod parse;
mod runs;
mod xpath;

use std::sync::OnceLock;

use regex_syntax::hir::Hir;

use super::{Version, quoted};
use crate::limits::{Limits, exceeded};
use crate::message::Message;
use automaton::Automaton;
#[cfg(feature = "script")]
pub use blocks::BLOCKS;
use parse::{Refusal, Slip};
use runs::Runs;
pub use xpath::{Match, Regex, RegexError};

/// The pattern facets of one restriction. A value must match one of them.
#[derive(Debug, Default)]
pub struct Pattern {
    sources: Vec<Box<str>>,
    branches: Vec<Hir>,
    /// The faults that leave the meaning clear, each with the index of its source.
    tolerated: Vec<(usize, Message)>,
    /// The estimated size of the automaton, in bytes.
    size: usize,
    matcher: OnceLock<Matcher>,
}

#[derive(Debug)]
struct Matcher {
    runs: Vec<Runs>,
    /// For all the other branches together.
    automaton: Option<Box<Automaton>>,
}

impl Pattern {
    pub fn add_branch(
        &mut self,
        source: &str,
        version: Version,
        limits: &Limits,
    ) -> Result<(), Box<Message>> {
        let too_large = || {
            let what = format!("the size of the pattern {}", quoted(source));
            exceeded("limit.pattern-size", &what, limits.max_pattern_size, "max-pattern-size")
        };
        let wrong = |Slip { column, reason }| {
            let text = format!("the pattern {} is wrong at its character {column}: {reason}", quoted(source));
            Message::error("schema.pattern", text).rule("st-props-correct.1").found(source)
        };
        let (branch, slip) =
            parse::parse(source, limits.max_pattern_size, version).map_err(|refusal| match refusal {
                Refusal::TooLarge => too_large(),
                Refusal::Syntax(slip) => wrong(slip),
            })?;
        self.tolerated.extend(slip.map(|slip| (self.sources.len(), wrong(slip))));
        if !Runs::suit(&branch) {
            self.size = self.size.saturating_add(Automaton::estimate(&branch));
        }
        if self.size > limits.max_pattern_size {
            return Err(too_large().into());
        }
        self.sources.push(source.into());
        self.branches.push(branch);
        Ok(())
    }

    pub fn tolerated(&self) -> &[(usize, Message)] {
        &self.tolerated
    }

    pub fn sources(&self) -> &[Box<str>] {
        &self.sources
    }

    /// Whether the whole of `text` matches.
    #[inline]
    pub fn matches(&self, text: &str) -> bool {
        let Matcher { runs, automaton } = self.matcher.get_or_init(|| self.compile());
        runs.iter().any(|runs| runs.matches(text))
            || automaton.as_ref().is_some_and(|rest| rest.matches(text))
    }

    #[cold]
    fn compile(&self) -> Matcher {
        let (plain, others): (Vec<_>, Vec<_>) = self.branches.iter().partition(|branch| Runs::suit(branch));
        let others = (!others.is_empty()).then(|| Hir::alternation(others.into_iter().cloned().collect()));
        Matcher {
            runs: plain.into_iter().map(Runs::new).collect(),
            automaton: others.as_ref().and_then(Automaton::new).map(Box::new),
        }
    }
}

#[cfg(test)]
mod tests;
