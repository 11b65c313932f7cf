//! Functions on sequences, on the focus, and on errors.

use foldhash::HashMap;
use smallvec::SmallVec;

use super::strings::selected;
use super::{Arguments, BOOLEAN, Function, ITEM, ITEMS, Implicit, function, optional};
use crate::message::shown;
use crate::xml::dom::{Kind, Node};
use crate::xpath::compile::Needs;
use crate::xpath::error::fail;
use crate::xpath::value::{Atomic, AtomicType, HashKey, Item, Sequence, same_value};
use crate::xpath::{Error, Result};

pub const FUNCTIONS: &[Function] = &[
    function("position", (0, 0), ITEM, |call| {
        call.focus.item().map(|_| i64::from(call.focus.position()).into())
    })
    .needing(Needs::POSITION),
    function("last", (0, 0), ITEM, |call| call.focus.item().map(|_| i64::from(call.focus.size()).into()))
        .needing(Needs::SIZE),
    function("data", (0, 1), ITEMS, |call| call.evaluator.atomize(call.items(0)?)).with(Implicit::Context),
    function("head", (1, 1), ITEM, |call| optional(call.items(0)?.first().cloned())),
    function("tail", (1, 1), ITEMS, |call| call.collect(call.items(0)?.iter().skip(1).cloned())),
    function("reverse", (1, 1), ITEMS, |call| call.collect(call.items(0)?.iter().rev().cloned())),
    function("unordered", (1, 1), ITEMS, |call| call.items(0)),
    function("trace", (1, 2), ITEMS, |call| call.items(0)),
    function("subsequence", (2, 3), ITEMS, |call| {
        let range = selected(call)?;
        call.collect(call.items(0)?.iter().take(range.end).skip(range.start).cloned())
    }),
    function("remove", (2, 2), ITEMS, |call| {
        let position = call.integer(1)?;
        call.collect(
            call.items(0)?.iter().zip(1..).filter(|(_, at)| *at != position).map(|(item, _)| item.clone()),
        )
    }),
    function("insert-before", (3, 3), ITEMS, |call| {
        let (items, position) = (call.items(0)?, call.integer(1)?);
        let (before, after) = items.split_at((position.max(1) as usize - 1).min(items.len()));
        call.collect([before, &call.items(2)?, after].into_iter().flatten().cloned())
    }),
    function("index-of", (2, 3), ITEMS, index_of),
    function("distinct-values", (1, 2), ITEMS, distinct_values),
    function("sort", (1, 1), ITEMS, sort),
    function("deep-equal", (2, 3), BOOLEAN, deep_equal),
    function("zero-or-one", (1, 1), ITEM, |call| counted(call, 0..=1, "FORG0003")),
    function("one-or-more", (1, 1), ITEMS, |call| counted(call, 1..=usize::MAX, "FORG0004")),
    function("exactly-one", (1, 1), ITEM, |call| counted(call, 1..=1, "FORG0005")),
    function("error", (0, 3), ITEMS, error),
    // A pattern's predicate. An error at one node must not keep the others from matching.
    function("#attempt", (1, 1), ITEMS, |call| {
        call.items(0).or_else(|error| if error.is_mismatch() { Ok(false.into()) } else { Err(error) })
    }),
    function("#share-value", (2, 2), BOOLEAN, |call| {
        let (first, second) = (call.atomics(0)?, call.atomics(1)?);
        Ok(first.iter().any(|value| second.iter().any(|other| same_value(value, other, call.zone()))).into())
    }),
];

fn index_of<'a>(call: &Arguments<'_, 'a>) -> Result<Sequence<'a>> {
    call.check_collation(2)?;
    let wanted = call.required(1, call.atomic(1)?)?;
    let is_it = |value: &Atomic| !value.is_nan() && same_value(value, &wanted, call.zone());
    call.collect(
        call.atomics(0)?.iter().zip(1_i64..).filter(|(value, _)| is_it(value)).map(|(_, position)| position),
    )
}

fn distinct_values<'a>(call: &Arguments<'_, 'a>) -> Result<Sequence<'a>> {
    call.check_collation(1)?;
    let mut seen: HashMap<HashKey, SmallVec<[Atomic; 1]>> = HashMap::default();
    let mut distinct = Vec::new();
    for value in call.atomics(0)? {
        let alike = seen.entry(HashKey::of(&value, call.zone())).or_default();
        call.evaluator.spend(alike.len())?;
        if !alike.iter().any(|other| same_value(&value, other, call.zone())) {
            alike.push(value.clone());
            distinct.push(value);
        }
    }
    call.collect(distinct)
}

/// 3.1's, by the items' own values.
fn sort<'a>(call: &Arguments<'_, 'a>) -> Result<Sequence<'a>> {
    let order =
        |first: &Atomic, second: &Atomic| crate::xpath::value::order(first, second, true, call.zone());
    let (items, keys) = (call.items(0)?, call.atomics(0)?);
    keys.iter().try_for_each(|key| order(key, &keys[0]).map(drop))?;
    let mut keyed: Vec<_> = keys.iter().zip(items.iter()).collect();
    // NaN comes first.
    keyed.sort_by(|(first, _), (second, _)| {
        order(first, second).ok().flatten().unwrap_or(second.is_nan().cmp(&first.is_nan()))
    });
    call.collect(keyed.into_iter().map(|(_, item)| item.clone()))
}

fn deep_equal<'a>(call: &Arguments<'_, 'a>) -> Result<Sequence<'a>> {
    call.check_collation(2)?;
    let (first, second) = (call.items(0)?, call.items(1)?);
    let mut pending = Vec::new();
    let is_alike = |pair: (&Item<'a>, &Item<'a>)| match pair {
        (Item::Atomic(first), Item::Atomic(second)) => same_value(first, second, call.zone()),
        (Item::Node(first), Item::Node(second)) => {
            pending.push((*first, *second));
            true
        }
        _ => false,
    };
    let mut is_equal = first.len() == second.len() && first.iter().zip(second.iter()).all(is_alike);
    while is_equal && let Some((first, second)) = pending.pop() {
        call.evaluator.spend(8)?;
        let children =
            |node: Node<'a>| node.children().filter(|it| matches!(it.kind(), Kind::Element | Kind::Text));
        is_equal = are_alike(first, second) && children(first).count() == children(second).count();
        pending.extend(children(first).zip(children(second)));
    }
    Ok(is_equal.into())
}

/// Whether two nodes are equal, their children aside.
fn are_alike(first: Node, second: Node) -> bool {
    let is_in_second = |it: Node| second.attribute(it.name().namespace, it.name().local) == Some(it.string());
    first.kind() == second.kind()
        && first.name().is(second.name().namespace, second.name().local)
        && (matches!(first.kind(), Kind::Element | Kind::Document) || first.string() == second.string())
        && first.attributes().count() == second.attributes().count()
        && first.attributes().all(is_in_second)
}

fn counted<'a>(
    call: &Arguments<'_, 'a>,
    allowed: std::ops::RangeInclusive<usize>,
    code: &str,
) -> Result<Sequence<'a>> {
    let items = call.items(0)?;
    if !allowed.contains(&items.len()) {
        fail!(code, "{}() was given {} items", call.call.function.name, items.len());
    }
    Ok(items)
}

fn error<'a>(call: &Arguments<'_, 'a>) -> Result<Sequence<'a>> {
    let code = match call.typed(0, AtomicType::QName)? {
        Some(Atomic::QName(_, name)) => shown(&name.local),
        _ if call.count() == 1 => return Err(call.wrong(0, "a name", "nothing")),
        _ => "FOER0000".to_owned(),
    };
    Err(Error::new(
        &code,
        call.optional_text(1)?.map_or_else(|| "error() was called".to_owned(), |text| text.to_string()),
    ))
}
