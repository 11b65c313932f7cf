//! The usual reasons for a wrong value. A cause is named only if undoing it mends the value.

mod dates;
mod numbers;

use crate::datatype::check::Flaw;
use crate::datatype::facet::Enumeration;
use crate::datatype::primitive::{Form, binary, uri};
use crate::datatype::{Scope, Shape, SimpleType, quoted};
use crate::message::{near_miss, visible};

/// A longer value was not typed wrongly by someone, and is not worth trying repairs on.
const LONGEST_REPAIRED: usize = 400;
/// In a longer code list, only the codes one slip away are weighed as near misses.
const MOST_CANDIDATES: usize = 64;

/// A refused text, and the test of whether another would do.
struct Case<'a> {
    text: &'a str,
    fits: &'a dyn Fn(&str) -> bool,
}

impl Case<'_> {
    /// Names `cause` if `mended` would do.
    fn repair(&self, cause: &str, mended: &str) -> Option<String> {
        self.is_mended_by(mended).then(|| format!("{cause}: write {}", quoted(mended)))
    }

    fn is_mended_by(&self, mended: &str) -> bool {
        mended != self.text && !mended.is_empty() && (self.fits)(mended)
    }
}

pub fn find(owner: &SimpleType, flaw: Flaw, text: &str, scope: &dyn Scope) -> Option<String> {
    if text.is_empty() {
        return Some("give a value, or leave the element or attribute out if it is optional".to_owned());
    }
    // A cause of a wrong spelling is worth naming even if the value has a second fault.
    let fits =
        |mended: &str| owner.check(mended, scope).err().is_none_or(|left| flaw == Flaw::Form && left != flaw);
    let case = Case { text, fits: &fits };
    let repaired = || {
        stray_characters(&case)
            .or_else(|| owner.forms().iter().find_map(|&form| misspelling(&case, form)))
            .or_else(|| letter_case(&case))
            .or_else(|| owner.code_lists().into_iter().find_map(|listed| near_code(&case, listed)))
    };
    (text.len() <= LONGEST_REPAIRED).then(repaired).flatten().or_else(|| match owner.shape {
        Shape::Atomic(form) if flaw == Flaw::Form => defect(text, form),
        _ => None,
    })
}

/// Whether a list would do with spaces for its commas and semicolons.
pub fn is_separated_wrongly(list: &SimpleType, raw: &str, scope: &dyn Scope) -> bool {
    raw.len() <= LONGEST_REPAIRED && list.accepts(&raw.replace([',', ';'], " "), scope)
}

fn stray_characters(case: &Case) -> Option<String> {
    let is_visible = |c: &char| visible(c.encode_utf8(&mut [0; 4])).len() == c.len_utf8();
    let text = case.text;
    case.repair("it has white space around it, which counts here", text.trim_ascii())
        .or_else(|| {
            case.repair(
                "it has an invisible character",
                text.chars().filter(is_visible).collect::<String>().trim(),
            )
        })
        .or_else(|| case.repair("it is in quotes", text.trim_matches(['"', '\''])))
}

fn misspelling(case: &Case, form: Form) -> Option<String> {
    match form {
        Form::Boolean => {
            let word = match case.text.to_lowercase().as_str() {
                "true" | "t" | "yes" | "y" | "on" => "true",
                "false" | "f" | "no" | "n" | "off" => "false",
                _ => return None,
            };
            case.repair("a boolean has no other spelling, and no capitals", word)
        }
        Form::Language => case.repair("its parts are joined by a hyphen", &case.text.replace('_', "-")),
        Form::Moment(_) => dates::find(case),
        _ if form.is_duration() => dates::find_for_duration(case),
        Form::String => case.repair("it has spaces in it", &case.text.replace(' ', "")),
        _ if form.is_number() => numbers::find(case),
        _ => None,
    }
}

fn letter_case(case: &Case) -> Option<String> {
    [case.text.to_uppercase(), case.text.to_lowercase()]
        .iter()
        .find_map(|mended| case.repair(LETTER_CASE, mended))
}

const LETTER_CASE: &str = "letter case matters";

fn near_code(case: &Case, listed: &Enumeration) -> Option<String> {
    let is_short = listed.literals().len() <= MOST_CANDIDATES;
    let candidates =
        listed.literal_bytes().filter(|code| is_short || is_one_slip_away(case.text.as_bytes(), code));
    let candidates = candidates.take(MOST_CANDIDATES).filter_map(|code| str::from_utf8(code).ok());
    let code = near_miss(case.text, candidates).filter(|code| case.is_mended_by(code))?;
    if code.to_lowercase() == case.text.to_lowercase() {
        return case.repair(LETTER_CASE, code);
    }
    // The only code is named already, as what is expected.
    (listed.literals().len() > 1).then(|| format!("did you mean {}?", quoted(code)))
}

/// Whether the two differ only in letter case, and in one byte or one swapped pair.
fn is_one_slip_away(text: &[u8], code: &[u8]) -> bool {
    if text.len().abs_diff(code.len()) > 1 {
        return false;
    }
    let same = |(first, second): &(&u8, &u8)| first.eq_ignore_ascii_case(second);
    let head = text.iter().zip(code).take_while(same).count();
    let (text, code) = (&text[head..], &code[head..]);
    let tail = text.iter().rev().zip(code.iter().rev()).take_while(same).count();
    match (&text[..text.len() - tail], &code[..code.len() - tail]) {
        ([] | [_], [] | [_]) => true,
        (&[first, second], pair) => pair.eq_ignore_ascii_case(&[second, first]),
        _ => false,
    }
}

/// What is wrong with a spelling that no repair mends.
fn defect(text: &str, form: Form) -> Option<String> {
    match form {
        Form::Uri => uri::defect(text).map(str::to_owned),
        Form::Moment(calendar) => dates::defect(text, calendar).map(str::to_owned),
        Form::Base64 if text.starts_with("data:") => {
            Some("it is a data: URI; leave out all up to the comma".to_owned())
        }
        Form::Hex | Form::Base64 => Some(match binary::stray_character(text, form) {
            Some((at, c @ ('-' | '_'))) if form == Form::Base64 => {
                format!(
                    "its character {}, '{c}', is of the alphabet for URLs; write + for - and / for _",
                    at + 1
                )
            }
            Some((at, c)) => {
                format!("its character {}, {}, has no place in it", at + 1, quoted(&c.to_string()))
            }
            None if form == Form::Hex => "it has an odd number of digits".to_owned(),
            None => "it is cut short, or its = padding is wrong".to_owned(),
        }),
        _ => None,
    }
}
