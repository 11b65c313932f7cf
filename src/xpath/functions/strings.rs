//! Functions on strings. Lengths and positions count code points.

use unicode_normalization::UnicodeNormalization;

use super::arguments::CODEPOINT_COLLATION;
use super::{
    Arguments, BOOLEAN, Function, ITEM, ITEMS, Implicit, TEXT, TEXTS, function, optional, text_function,
};
use crate::datatype::WhiteSpace;
use crate::message::shown;
use crate::xml::chars::is_char;
use crate::xml::dom::Kind;
use crate::xpath::Result;
use crate::xpath::error::fail;
use crate::xpath::value::{Atomic, AtomicType, Item, Sequence, Text};

pub const FUNCTIONS: &[Function] = &[
    text_function("string", (0, 1), string).with(Implicit::Context),
    text_function("concat", (2, usize::MAX), concat),
    text_function("string-join", (1, 2), string_join),
    function("string-length", (0, 1), ITEM, |call| Ok(call.text(0)?.chars().count().into()))
        .with(Implicit::String),
    text_function("normalize-space", (0, 1), |call| {
        Ok(call.text(0)?.map(|text| WhiteSpace::Collapse.apply(text)))
    })
    .with(Implicit::String),
    function("normalize-unicode", (1, 2), TEXT, normalize_unicode),
    text_function("upper-case", (1, 1), |call| recase(call, u8::is_ascii_lowercase, str::to_uppercase)),
    text_function("lower-case", (1, 1), |call| recase(call, u8::is_ascii_uppercase, str::to_lowercase)),
    text_function("translate", (3, 3), translate),
    text_function("substring", (2, 3), substring),
    function("contains", (2, 3), BOOLEAN, |call| {
        search(call, |text, part| find(&text, part).is_some()).map(Sequence::from)
    }),
    function("starts-with", (2, 3), BOOLEAN, |call| {
        search(call, |text, part| text.starts_with(part)).map(Sequence::from)
    }),
    function("ends-with", (2, 3), BOOLEAN, |call| {
        search(call, |text, part| text.ends_with(part)).map(Sequence::from)
    }),
    function("contains-token", (2, 3), BOOLEAN, contains_token),
    text_function("substring-before", (2, 3), |call| {
        search(call, |text, part| text.part(|text| find(text, part).map_or("", |at| &text[..at])))
    }),
    text_function("substring-after", (2, 3), |call| {
        search(call, |text, part| {
            text.part(|text| find(text, part).map_or("", |at| &text[at + part.len()..]))
        })
    }),
    function("compare", (2, 3), ITEM, |call| compare(call, |order| i64::from(order as i8).into())),
    function("codepoint-equal", (2, 2), ITEM, |call| compare(call, |order| order.is_eq().into())),
    function("string-to-codepoints", (1, 1), ITEMS, |call| {
        call.collect(call.text(0)?.chars().map(|c| c as usize))
    }),
    function("codepoints-to-string", (1, 1), TEXT, codepoints_to_string),
    function("default-collation", (0, 0), TEXT, |_| Ok(CODEPOINT_COLLATION.into())),
    function("#strings", (1, 1), TEXTS, |call| {
        call.collect(call.atomics(0)?.iter().map(|it| call.string_of(it)))
    }),
    text_function("#value-of", (2, 2), value_of),
];

fn string<'a>(call: &Arguments<'_, 'a>) -> Result<Text<'a>> {
    if let Some(node) = call.evaluator.only_untyped_node(call.call.arguments[0], call.focus)? {
        return Ok(node.map_or("", |node| node.string()).into());
    }
    Ok(match call.item(0)? {
        Some(Item::Atomic(value)) => call.string_of(&value),
        node => node.as_ref().map(Item::string).unwrap_or_default(),
    })
}

/// Makes one text of pieces, and counts the work as it grows.
fn join<'a>(
    call: &Arguments<'_, 'a>,
    pieces: impl Iterator<Item = Result<Text<'a>>>,
    separator: &str,
) -> Result<Text<'a>> {
    let mut whole = String::new();
    for (index, piece) in pieces.enumerate() {
        let piece = piece?;
        call.spend_on_text(piece.len() + separator.len())?;
        whole.extend([if index > 0 { separator } else { "" }, &piece]);
    }
    Ok(whole.into())
}

fn concat<'a>(call: &Arguments<'_, 'a>) -> Result<Text<'a>> {
    join(
        call,
        (0..call.count())
            .map(|index| Ok(call.atomic(index)?.map(|it| call.string_of(&it)).unwrap_or_default())),
        "",
    )
}

/// As in 3.1, the values need not be strings.
fn string_join<'a>(call: &Arguments<'_, 'a>) -> Result<Text<'a>> {
    let separator = if call.count() > 1 { call.required_text(1)? } else { Text::default() };
    join(call, call.atomics(0)?.iter().map(|value| Ok(call.string_of(value))), &separator)
}

/// The text of `xsl:value-of` (XSLT 2.0, 5.7.2). XSLT 1.0 takes only the first item.
fn value_of<'a>(call: &Arguments<'_, 'a>) -> Result<Text<'a>> {
    let items = call.items(0)?;
    if call.call.is_1_0 || items.len() < 2 {
        return Ok(match items.first() {
            Some(Item::Atomic(value)) => call.string_of(value),
            node => node.map(Item::string).unwrap_or_default(),
        });
    }
    // Text nodes next to each other are joined without the separator.
    let is_text = |item: &Item| item.as_node().is_some_and(|node| node.kind() == Kind::Text);
    let runs = items.chunk_by(|first, second| is_text(first) && is_text(second));
    join(
        call,
        runs.map(|run| Ok(run.iter().map(|item| item.string().to_string()).collect::<String>().into())),
        &call.text(1)?,
    )
}

fn normalize_unicode<'a>(call: &Arguments<'_, 'a>) -> Result<Sequence<'a>> {
    let (text, form) = (call.text(0)?, if call.count() > 1 { call.required_text(1)? } else { "NFC".into() });
    Ok(match &*form.trim_ascii().to_ascii_uppercase() {
        "" => text.into(),
        "NFC" => text.nfc().collect::<String>().into(),
        "NFD" => text.nfd().collect::<String>().into(),
        "NFKC" => text.nfkc().collect::<String>().into(),
        "NFKD" => text.nfkd().collect::<String>().into(),
        _ => fail!("FOCH0003", "the normalization form '{}' is not supported", shown(&form)),
    })
}

#[inline]
fn recase<'a>(
    call: &Arguments<'_, 'a>,
    changes: fn(&u8) -> bool,
    change: fn(&str) -> String,
) -> Result<Text<'a>> {
    let text = call.text(0)?;
    Ok(if text.bytes().all(|byte| byte.is_ascii() && !changes(&byte)) { text } else { change(&text).into() })
}

fn translate<'a>(call: &Arguments<'_, 'a>) -> Result<Text<'a>> {
    let (text, from, to) = (call.text(0)?, call.required_text(1)?, call.required_text(2)?);
    call.spend_on_text(text.len().saturating_mul(from.len() / 16))?;
    let translated = |c: char| match from.find(c) {
        Some(at) if from.is_ascii() && to.is_ascii() => to.as_bytes().get(at).map(|byte| char::from(*byte)),
        Some(at) => to.chars().nth(from[..at].chars().count()),
        None => Some(c),
    };
    Ok(text.chars().filter_map(translated).collect::<String>().into())
}

/// The indexes, from 0, of the positions that the second and the third argument select.
pub(super) fn selected(call: &Arguments<'_, '_>) -> Result<std::ops::Range<usize>> {
    let round = |number: f64| (number + 0.5).floor();
    let first = round(call.double(1)?);
    let end = if call.count() > 2 { first + round(call.double(2)?) } else { f64::INFINITY };
    Ok(if first < end { (first - 1.0) as usize..(end - 1.0) as usize } else { 0..0 })
}

fn substring<'a>(call: &Arguments<'_, 'a>) -> Result<Text<'a>> {
    let (text, range) = (call.text(0)?, selected(call)?);
    let offset = |text: &str, chars: usize| text.char_indices().nth(chars).map_or(text.len(), |(at, _)| at);
    let part = text.part(|text| {
        let from = &text[offset(text, range.start)..];
        if range.len() >= from.len() { from } else { &from[..offset(from, range.len())] }
    });
    Ok(part)
}

#[inline]
fn find(text: &str, part: &str) -> Option<usize> {
    match part.as_bytes() {
        [byte] => memchr::memchr(*byte, text.as_bytes()),
        _ => memchr::memmem::find(text.as_bytes(), part.as_bytes()),
    }
}

#[inline]
fn search<'a, T>(call: &Arguments<'_, 'a>, answer: impl FnOnce(Text<'a>, &str) -> T) -> Result<T> {
    call.check_collation(2)?;
    Ok(answer(call.text(0)?, &call.text(1)?))
}

fn contains_token<'a>(call: &Arguments<'_, 'a>) -> Result<Sequence<'a>> {
    call.check_collation(2)?;
    let token = call.required_text(1)?;
    let has_it =
        |value: &Atomic| value.string().split_ascii_whitespace().any(|word| word == token.trim_ascii());
    Ok(call.atomics(0)?.iter().any(has_it).into())
}

fn compare<'a>(
    call: &Arguments<'_, 'a>,
    answer: fn(std::cmp::Ordering) -> Atomic<'a>,
) -> Result<Sequence<'a>> {
    call.check_collation(2)?;
    optional(
        call.optional_text(0)?
            .zip(call.optional_text(1)?)
            .map(|(first, second)| answer(str::cmp(&first, &second))),
    )
}

fn codepoints_to_string<'a>(call: &Arguments<'_, 'a>) -> Result<Sequence<'a>> {
    let character = |value: Atomic<'a>| {
        let number = call.evaluator.convert_atomic(value, AtomicType::Integer)?.number();
        match char::from_u32(number as u32).filter(|c| is_char(*c)) {
            Some(c) => Ok(c),
            None => fail!("FOCH0001", "{number} is not the code of an XML character"),
        }
    };
    Ok(call.atomics(0)?.into_iter().map(character).collect::<Result<String>>()?.into())
}
