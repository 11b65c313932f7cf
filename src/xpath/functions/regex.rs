//! Functions that take a regular expression.

use std::sync::{Arc, PoisonError};

use super::{Arguments, BOOLEAN, Function, TEXT, TEXTS, function};
use crate::datatype::pattern::{Match, Regex, RegexError};
use crate::message::shown;
use crate::xpath::error::fail;
use crate::xpath::value::{Sequence, Text};
use crate::xpath::{Error, Program, Result};

pub const FUNCTIONS: &[Function] = &[
    function("matches", (2, 3), BOOLEAN, |call| Ok(regex(call)?.is_match(&call.text(0)?)?.into()))
        .with_flags_at(2),
    function("replace", (3, 4), TEXT, replace).with_flags_at(3),
    function("tokenize", (1, 3), TEXTS, tokenize).with_flags_at(2),
    function("#analyze", (3, 3), TEXTS, analyze).with_flags_at(2),
    function("#group", (2, 2), TEXT, group),
];

/// So many computed regular expressions are kept, of up to so many bytes.
const MOST_KEPT: usize = 2_000;
const LARGEST_KEPT: usize = 128 << 10;
/// The steps that it costs to compile one of those, beyond one for each of its bytes.
const STEPS_TO_COMPILE: usize = 5_000;

impl From<RegexError> for Error {
    fn from(error: RegexError) -> Error {
        match error {
            RegexError::Flags(text) => Error::new("FORX0001", text),
            RegexError::Pattern(text) => Error::new("FORX0002", text),
            RegexError::Limit(message) => (*message).into(),
        }
    }
}

pub fn parse_regex(pattern: &str, flags: &str) -> Result<Regex> {
    Ok(Regex::new(pattern, flags)?)
}

enum Held<'a> {
    Constant(&'a Regex),
    Computed(Arc<Regex>),
}

impl std::ops::Deref for Held<'_> {
    type Target = Regex;

    fn deref(&self) -> &Regex {
        match self {
            Held::Constant(regex) => regex,
            Held::Computed(regex) => regex,
        }
    }
}

fn regex<'a>(call: &Arguments<'_, 'a>) -> Result<Held<'a>> {
    let program = call.evaluator.program;
    let constant = call.call.regex.map(|index| &program.regexes[index as usize]);
    if let Some(regex) = constant.and_then(|kept| kept.get()) {
        return Ok(Held::Constant(regex));
    }
    let flags = call.call.function.flags_at.filter(|at| *at < call.count()).map(|at| call.required_text(at));
    let key = (call.required_text(1)?, flags.transpose()?.unwrap_or_default());
    if let Some(kept) = constant {
        let regex = Arc::new(parse_regex(&key.0, &key.1)?);
        return Ok(Held::Constant(kept.get_or_init(|| regex)));
    }
    if let Some(regex) = call.evaluator.regexes.borrow().get(&key) {
        return Ok(Held::Computed(regex.clone()));
    }
    // Each document pays, whatever earlier ones have left, so that its verdict does not depend on them.
    let regex = shared(program, &key.0, &key.1)?;
    call.evaluator.spend(STEPS_TO_COMPILE + regex.size()?)?;
    call.evaluator.regexes.borrow_mut().insert(key, regex.clone());
    Ok(Held::Computed(regex))
}

/// One that is computed, from those that all threads have compiled so far.
fn shared(program: &Program, pattern: &str, flags: &str) -> Result<Arc<Regex>> {
    let known = || program.other_regexes.lock().unwrap_or_else(PoisonError::into_inner);
    let key = (pattern.to_owned(), flags.to_owned());
    if let Some(regex) = known().get(&key) {
        return Ok(regex.clone());
    }
    let regex = Arc::new(parse_regex(pattern, flags)?);
    if regex.size()? <= LARGEST_KEPT {
        let mut known = known();
        if known.len() == MOST_KEPT {
            known.clear();
        }
        known.insert(key, regex.clone());
    }
    Ok(regex)
}

/// One that cuts a text into pieces must not match nothing.
fn cutting_regex<'a>(call: &Arguments<'_, 'a>) -> Result<Held<'a>> {
    let regex = regex(call)?;
    if regex.matches_empty()? {
        fail!("FORX0003", "the pattern '{}' matches the empty string", shown(&call.text(1)?));
    }
    Ok(regex)
}

/// A piece of a replacement: a text, or the number of a group.
enum Piece<'t> {
    Text(&'t str),
    Group(usize),
}

fn pieces(mut rest: &str, groups: usize) -> Result<Vec<Piece<'_>>> {
    let (whole, mut pieces) = (rest, Vec::new());
    while let Some(at) = rest.find(['\\', '$']) {
        pieces.push(Piece::Text(&rest[..at]));
        let after = &rest[at + 1..];
        let (piece, length) = match rest.as_bytes()[at..] {
            [b'\\', b'\\' | b'$', ..] => (Piece::Text(&after[..1]), 1),
            // It takes as many digits as still name a group, and at least one.
            [b'$', b'0'..=b'9', ..] => {
                let numbers = (1..=after.len().min(9))
                    .map_while(|length| Some((after.get(..length)?.parse().ok()?, length)));
                let (number, length) = numbers
                    .take_while(|&(number, length)| length == 1 || number <= groups)
                    .last()
                    .unwrap_or((0, 1));
                (Piece::Group(number), length)
            }
            _ => fail!(
                "FORX0004",
                "in the replacement '{}', write \\\\ for a backslash and \\$ for a dollar sign",
                shown(whole)
            ),
        };
        pieces.push(piece);
        rest = &after[length..];
    }
    pieces.push(Piece::Text(rest));
    Ok(pieces)
}

fn replace<'a>(call: &Arguments<'_, 'a>) -> Result<Sequence<'a>> {
    let (text, regex, replacement) = (call.text(0)?, cutting_regex(call)?, call.required_text(2)?);
    let pieces = if regex.is_literal() {
        vec![Piece::Text(&replacement)]
    } else {
        pieces(&replacement, regex.group_count())?
    };
    let with_groups = pieces.iter().any(|piece| matches!(piece, Piece::Group(1..)));
    let (mut replaced, mut done) = (String::new(), 0);
    while let Some(found) = regex.find(&text, done, with_groups)? {
        let before = replaced.len();
        replaced.push_str(&text[done..found.span().start]);
        replaced.extend(pieces.iter().map(|piece| match piece {
            Piece::Text(piece) => *piece,
            Piece::Group(number) => found.group(&text, *number),
        }));
        call.spend_on_text(replaced.len() - before)?;
        done = found.span().end;
    }
    Ok(if done == 0 { text.into() } else { (replaced + &text[done..]).into() })
}

/// Visits the pieces between the matches, each with the match after it.
fn cut<'a>(
    text: &Text<'a>,
    regex: &Regex,
    with_groups: bool,
    mut visit: impl FnMut(Text<'a>, Option<Match>) -> Result<()>,
) -> Result<()> {
    let mut done = 0;
    while let Some(found) = regex.find(text, done, with_groups)? {
        let span = found.span();
        visit(text.part(|text| &text[done..span.start]), Some(found))?;
        done = span.end;
    }
    visit(text.part(|text| &text[done..]), None)
}

fn tokenize<'a>(call: &Arguments<'_, 'a>) -> Result<Sequence<'a>> {
    let text = call.text(0)?;
    if call.count() == 1 {
        return call.collect(text.split_ascii_whitespace().map(str::to_owned));
    }
    let (regex, mut tokens) = (cutting_regex(call)?, Sequence::Empty);
    if !text.is_empty() {
        cut(&text, &regex, false, |token, _| call.collect([token]).map(|token| tokens.append(token)))?;
    }
    Ok(tokens)
}

/// The segments of `xsl:analyze-string`. XML has no NUL, so that is what ends each group of a match.
/// A segment without one lies between matches.
fn analyze<'a>(call: &Arguments<'_, 'a>) -> Result<Sequence<'a>> {
    let (text, regex, mut segments) = (call.text(0)?, cutting_regex(call)?, Vec::new());
    cut(&text, &regex, true, |between, found| {
        segments.extend(Some(between).filter(|between| !between.is_empty()));
        let groups = |found: Match| {
            (0..=regex.group_count())
                .flat_map(|number| [found.group(&text, number), "\0"])
                .collect::<String>()
        };
        segments.extend(found.map(groups).map(Text::from));
        Ok(())
    })?;
    call.collect(segments)
}

/// `regex-group`, of such a segment.
fn group<'a>(call: &Arguments<'_, 'a>) -> Result<Sequence<'a>> {
    let number = usize::try_from(call.integer(1)?).unwrap_or(usize::MAX);
    Ok(call.text(0)?.part(|groups| groups.split('\0').nth(number).unwrap_or("")).into())
}
