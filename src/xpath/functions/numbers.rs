//! Functions on numbers.

use super::{Arguments, Function, ITEM, Implicit, function, optional};
use crate::xpath::Result;
use crate::xpath::value::{Atomic, AtomicType, Decimal, Rounding, Sequence};

pub const FUNCTIONS: &[Function] = &[
    function("number", (0, 1), ITEM, |call| Ok(call.atomic(0)?.map_or(f64::NAN, |it| it.number()).into()))
        .with(Implicit::Context),
    function("abs", (1, 1), ITEM, |call| change(call, Decimal::abs, f64::abs)),
    function("ceiling", (1, 1), ITEM, |call| {
        change(call, |number| number.round(0, Rounding::Ceiling), f64::ceil)
    }),
    function("floor", (1, 1), ITEM, |call| {
        change(call, |number| number.round(0, Rounding::Floor), f64::floor)
    }),
    function("round", (1, 2), ITEM, |call| round(call, Rounding::HalfUp)),
    function("round-half-to-even", (1, 2), ITEM, |call| round(call, Rounding::HalfEven)),
];

/// The result has the argument's type.
#[inline]
fn change<'a>(
    call: &Arguments<'_, 'a>,
    exact: impl FnOnce(&Decimal) -> Decimal,
    float: impl FnOnce(f64) -> f64,
) -> Result<Sequence<'a>> {
    optional(call.numeric(0)?.map(|number| match number {
        Atomic::Decimal(AtomicType::Decimal, number) => exact(&number).into(),
        Atomic::Decimal(_, number) => Atomic::Decimal(AtomicType::Integer, exact(&number)),
        Atomic::Float(number) => Atomic::Float(float(number.into()) as f32),
        _ => float(number.number()).into(),
    }))
}

fn round<'a>(call: &Arguments<'_, 'a>, rounding: Rounding) -> Result<Sequence<'a>> {
    let places = if call.count() > 1 { call.integer(1)? } else { 0 };
    change(
        call,
        |number| number.round(places, rounding),
        |number| {
            let rounded = match (places, rounding) {
                (0, Rounding::HalfUp) => number.floor() + f64::from(number - number.floor() >= 0.5),
                _ => Decimal::from_f64(number).map_or(number, |exact| exact.round(places, rounding).to_f64()),
            };
            rounded.copysign(number)
        },
    )
}
