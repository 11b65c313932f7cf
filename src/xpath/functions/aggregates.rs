//! Functions that make one value of many.

use std::cmp::Ordering;

use super::{Arguments, Function, ITEM, function, optional};
use crate::xpath::value::{Arithmetic, Atomic, AtomicType, Item, Sequence, order};
use crate::xpath::{Error, Result};

pub const FUNCTIONS: &[Function] = &[
    function("sum", (1, 2), ITEM, |call| match total(call)? {
        Some((sum, _)) => Ok(sum.into()),
        None if call.count() > 1 => optional(call.atomic(1)?),
        None => Ok(0_i64.into()),
    }),
    function("avg", (1, 1), ITEM, |call| {
        optional(
            total(call)?
                .map(|(sum, count)| Arithmetic::Divide.apply(sum, count.into(), call.zone()))
                .transpose()?,
        )
    }),
    function("min", (1, 2), ITEM, |call| extreme(call, Ordering::Less)),
    function("max", (1, 2), ITEM, |call| extreme(call, Ordering::Greater)),
];

fn unfit(call: &Arguments, value: &Atomic) -> Error {
    Error::new("FORG0006", format!("{}() cannot take {} here", call.call.function.name, value.describe()))
}

/// An untyped value counts as a double.
fn operand<'a>(call: &Arguments, value: Atomic<'a>) -> Result<Atomic<'a>> {
    match value.is_untyped() {
        true if call.call.is_1_0 => Ok(value.number().into()),
        true => value.cast(AtomicType::Double),
        false => Ok(value),
    }
}

/// The sum and the count, unless there is no value.
fn total<'a>(call: &Arguments<'_, 'a>) -> Result<Option<(Atomic<'a>, usize)>> {
    let values = call.evaluator.atomize(call.items(0)?)?;
    let mut sum: Option<Atomic> = None;
    for item in values.iter() {
        let Item::Atomic(value) = item else { continue };
        let value = operand(call, value.clone())?;
        let is_duration = matches!(value.ty(), AtomicType::YearMonthDuration | AtomicType::DayTimeDuration);
        let fits = |sum: &Atomic| if is_duration { sum.ty() == value.ty() } else { sum.is_numeric() };
        if !(is_duration || value.is_numeric()) || !sum.as_ref().is_none_or(fits) {
            return Err(unfit(call, &value));
        }
        sum = Some(match sum {
            Some(sum) => Arithmetic::Add.apply(sum, value, call.zone())?,
            None => value,
        });
    }
    Ok(sum.map(|sum| (sum, values.len())))
}

fn extreme<'a>(call: &Arguments<'_, 'a>, wanted: Ordering) -> Result<Sequence<'a>> {
    use AtomicType as T;
    call.check_collation(1)?;
    let values =
        call.atomics(0)?.into_iter().map(|value| operand(call, value)).collect::<Result<Vec<_>>>()?;
    let Some(mut best) = values.first() else { return Ok(Sequence::Empty) };
    for value in &values {
        let order = order(value, best, true, call.zone()).map_err(|_| unfit(call, value))?;
        if order == Some(wanted) || value.is_nan() {
            best = value;
        }
    }
    // The result has the type that all values are promoted to.
    let is_promoted_to =
        |ty: &T| values.iter().any(|value| value.ty().is(*ty)) && (*ty != T::String || best.ty() == T::Uri);
    let promoted = [T::Double, T::Float, T::String].into_iter().find(is_promoted_to);
    Ok(best.clone().cast(promoted.unwrap_or(best.ty()))?.into())
}
