//! The regular expressions of XPath (Functions and Operators, 7.6.1), which search within a text.
//!
//! They are matched in linear time. Only one with a back reference needs a matcher that backtracks,
//! and that gives up after a bounded number of attempts.

use std::ops::Range;
use std::sync::OnceLock;

use regex_automata::{Input, meta};
use regex_syntax::hir::Hir;
use smallvec::SmallVec;

use super::parse::{BACK_REFERENCE, Flags, Refusal, Slip, parse_xpath};
use crate::datatype::quoted;
use crate::message::Message;

/// The most memory that one may take.
const LARGEST: usize = 64 << 20;

#[derive(Clone, Debug)]
pub enum RegexError {
    Flags(String),
    Pattern(String),
    Limit(Box<Message>),
}

/// It is checked at once, and compiled when the first text meets it.
#[derive(Debug)]
pub struct Regex {
    source: Box<str>,
    hir: Hir,
    flags: Flags,
    is_literal: bool,
    groups: usize,
    matcher: OnceLock<Result<(Matcher, bool), RegexError>>,
}

#[derive(Debug)]
enum Matcher {
    Linear(meta::Regex),
    Backtracking(fancy_regex::Regex),
}

/// Where a match and its groups lie in the text.
pub struct Match(SmallVec<[Range<usize>; 2]>);

impl Match {
    pub fn span(&self) -> Range<usize> {
        self.0[0].clone()
    }

    /// Empty if the group took no part in the match, or if there is no such group.
    pub fn group<'t>(&self, text: &'t str, number: usize) -> &'t str {
        self.0.get(number).map_or("", |span| &text[span.clone()])
    }
}

/// The flag `x` drops white space, but not within a class.
fn without_spaces(pattern: &str) -> String {
    let (mut depth, mut is_escaped) = (0, false);
    let keeps = |c: &char| {
        let is_kept = depth > 0 || !c.is_ascii_whitespace();
        if is_kept {
            depth += if is_escaped { 0 } else { i32::from(*c == '[') - i32::from(*c == ']') };
            is_escaped = *c == '\\' && !is_escaped;
        }
        is_kept
    };
    pattern.chars().filter(keeps).collect()
}

impl Regex {
    pub fn new(source: &str, letters: &str) -> Result<Regex, RegexError> {
        if let Some(unknown) = letters.chars().find(|letter| !"smixq".contains(*letter)) {
            return Err(RegexError::Flags(format!(
                "'{unknown}' is no flag of a pattern; there are s, m, i, x and q"
            )));
        }
        let has = |letter: char| letters.contains(letter);
        let flags = Flags { dot_matches_all: has('s'), is_multiline: has('m'), ignores_case: has('i') };
        let escape = |c: char| r"\|.?*+(){}-[]^$".contains(c).then_some('\\').into_iter().chain([c]);
        let pattern = match (has('q'), has('x')) {
            (true, _) => source.chars().flat_map(escape).collect(),
            (false, true) => without_spaces(source),
            (false, false) => source.to_owned(),
        };
        let (hir, groups) = parse_xpath(&pattern, LARGEST, flags).map_err(|refusal| match refusal {
            Refusal::TooLarge => too_costly(source, "is too large"),
            Refusal::Syntax(Slip { column, reason }) => RegexError::Pattern(format!(
                "the pattern {} is wrong at its character {column}: {reason}",
                quoted(source)
            )),
        })?;
        Ok(Regex {
            source: source.into(),
            hir,
            flags,
            is_literal: has('q'),
            groups,
            matcher: OnceLock::new(),
        })
    }

    /// Whether it has the flag `q`.
    pub fn is_literal(&self) -> bool {
        self.is_literal
    }

    pub fn group_count(&self) -> usize {
        self.groups
    }

    /// About how many bytes it takes once it is compiled.
    pub fn size(&self) -> Result<usize, RegexError> {
        Ok(match &self.compiled()?.0 {
            Matcher::Linear(regex) => regex.memory_usage(),
            Matcher::Backtracking(regex) => 100 * regex.as_str().len(),
        })
    }

    pub fn matches_empty(&self) -> Result<bool, RegexError> {
        Ok(self.compiled()?.1)
    }

    #[inline]
    pub fn is_match(&self, text: &str) -> Result<bool, RegexError> {
        self.compiled()?.0.is_match(text).ok_or_else(|| self.gave_up())
    }

    /// The first match at or after `from`.
    pub fn find(&self, text: &str, from: usize, with_groups: bool) -> Result<Option<Match>, RegexError> {
        let input = Input::new(text).range(from..);
        let spans = match &self.compiled()?.0 {
            Matcher::Linear(regex) if !with_groups => {
                regex.search(&input).map(|found| [found.range()].into_iter().collect())
            }
            Matcher::Linear(regex) => {
                let mut groups = regex.create_captures();
                regex.search_captures(&input, &mut groups);
                groups
                    .is_match()
                    .then(|| groups.iter().map(|span| span.map_or(0..0, |it| it.range())).collect())
            }
            Matcher::Backtracking(regex) => {
                let groups = regex.captures_from_pos(text, from).map_err(|_| self.gave_up())?;
                groups.map(|groups| groups.iter().map(|span| span.map_or(0..0, |it| it.range())).collect())
            }
        };
        Ok(spans.map(Match))
    }

    /// The matcher, and whether it matches the empty string.
    #[inline]
    fn compiled(&self) -> Result<&(Matcher, bool), RegexError> {
        let compile = || {
            let matcher = self.compile().ok_or_else(|| too_costly(&self.source, "is too large"))?;
            let matches_empty = matcher.is_match("") == Some(true);
            Ok((matcher, matches_empty))
        };
        self.matcher.get_or_init(compile).as_ref().map_err(RegexError::clone)
    }

    #[cold]
    fn compile(&self) -> Option<Matcher> {
        if self.hir.properties().explicit_captures_len() <= self.groups {
            let config = meta::Config::new().dfa(false).nfa_size_limit(Some(LARGEST));
            return meta::Builder::new()
                .configure(config)
                .build_from_hir(&self.hir)
                .ok()
                .map(Matcher::Linear);
        }
        // A reference to a group that took no part in the match stands for the empty string.
        let case = if self.flags.ignores_case { "i" } else { "" };
        let with_reference = |text: String, number: usize| {
            let reference = format!("(?:(?({number})(?{case}:\\k<{number}>)|))");
            text.replace(&format!("(?P<{BACK_REFERENCE}{number}>(?:))"), &reference)
        };
        let text = (1..=self.groups).fold(self.hir.to_string(), with_reference);
        fancy_regex::Regex::new(&text).ok().map(Matcher::Backtracking)
    }

    fn gave_up(&self) -> RegexError {
        too_costly(&self.source, "needs too many attempts on this text")
    }
}

impl Matcher {
    #[inline]
    fn is_match(&self, text: &str) -> Option<bool> {
        match self {
            Matcher::Linear(regex) => Some(regex.is_match(text)),
            Matcher::Backtracking(regex) => regex.is_match(text).ok(),
        }
    }
}

fn too_costly(source: &str, why: &str) -> RegexError {
    RegexError::Limit(Box::new(Message::fatal(
        "limit.pattern-size",
        format!("the pattern {} {why}", quoted(source)),
    )))
}
