//! Functions on dates, times and durations.

use super::{Arguments, Function, ITEM, TEXT, function, optional};
use crate::xpath::Result;
use crate::xpath::compile::Needs;
use crate::xpath::error::fail;
use crate::xpath::value::AtomicType::{self, Date, DateTime, DayTimeDuration, Time};
use crate::xpath::value::{Atomic, Decimal, Duration, Moment, NANOS_PER_SECOND, Sequence};

const MINUTE: i128 = 60 * NANOS_PER_SECOND;

const fn component(name: &'static str, body: super::Body) -> Function {
    function(name, (1, 1), ITEM, body)
}

const fn clock(name: &'static str, body: super::Body) -> Function {
    function(name, (0, 0), TEXT, body).needing(Needs::EVALUATION)
}

pub const FUNCTIONS: &[Function] = &[
    component("year-from-dateTime", |call| of_moment(call, DateTime, year)),
    component("month-from-dateTime", |call| of_moment(call, DateTime, month)),
    component("day-from-dateTime", |call| of_moment(call, DateTime, day)),
    component("hours-from-dateTime", |call| of_moment(call, DateTime, hours)),
    component("minutes-from-dateTime", |call| of_moment(call, DateTime, minutes)),
    component("seconds-from-dateTime", |call| of_moment(call, DateTime, seconds)),
    component("timezone-from-dateTime", |call| timezone(call, DateTime)),
    component("year-from-date", |call| of_moment(call, Date, year)),
    component("month-from-date", |call| of_moment(call, Date, month)),
    component("day-from-date", |call| of_moment(call, Date, day)),
    component("timezone-from-date", |call| timezone(call, Date)),
    component("hours-from-time", |call| of_moment(call, Time, hours)),
    component("minutes-from-time", |call| of_moment(call, Time, minutes)),
    component("seconds-from-time", |call| of_moment(call, Time, seconds)),
    component("timezone-from-time", |call| timezone(call, Time)),
    component("years-from-duration", |call| of_duration(call, |it| it.months() / 12)),
    component("months-from-duration", |call| of_duration(call, |it| it.months() % 12)),
    component("days-from-duration", |call| of_duration(call, |it| it.nanos() / (24 * 60 * MINUTE))),
    component("hours-from-duration", |call| of_duration(call, |it| it.nanos() / (60 * MINUTE) % 24)),
    component("minutes-from-duration", |call| of_duration(call, |it| it.nanos() / MINUTE % 60)),
    component("seconds-from-duration", |call| {
        optional(call.duration(0, AtomicType::Duration)?.map(|it| Decimal::new(it.nanos() % MINUTE, 9)))
    }),
    function("adjust-dateTime-to-timezone", (1, 2), TEXT, |call| adjust(call, DateTime)),
    function("adjust-date-to-timezone", (1, 2), TEXT, |call| adjust(call, Date)),
    function("adjust-time-to-timezone", (1, 2), TEXT, |call| adjust(call, Time)),
    function("dateTime", (2, 2), TEXT, date_time),
    clock("current-dateTime", |call| Ok(as_type(call.evaluator.now()?, AtomicType::DateTimeStamp).into())),
    clock("current-date", |call| Ok(as_type(call.evaluator.now()?, Date).into())),
    clock("current-time", |call| Ok(as_type(call.evaluator.now()?, Time).into())),
    clock("implicit-timezone", |call| offset(Some(call.zone()))),
];

fn year(moment: Moment) -> Atomic<'static> {
    i64::from(moment.year).into()
}

fn month(moment: Moment) -> Atomic<'static> {
    i64::from(moment.month).into()
}

fn day(moment: Moment) -> Atomic<'static> {
    i64::from(moment.day).into()
}

fn hours(moment: Moment) -> Atomic<'static> {
    i64::from(moment.second_of_day / 3600).into()
}

fn minutes(moment: Moment) -> Atomic<'static> {
    i64::from(moment.second_of_day / 60 % 60).into()
}

fn seconds(moment: Moment) -> Atomic<'static> {
    Decimal::new(i128::from(moment.second_of_day % 60) * NANOS_PER_SECOND + i128::from(moment.nanos), 9)
        .into()
}

fn of_moment<'a>(
    call: &Arguments<'_, 'a>,
    ty: AtomicType,
    part: fn(Moment) -> Atomic<'static>,
) -> Result<Sequence<'a>> {
    optional(call.moment(0, ty)?.map(|moment| -> Atomic<'a> { part(moment) }))
}

fn of_duration<'a>(call: &Arguments<'_, 'a>, part: fn(Duration) -> i128) -> Result<Sequence<'a>> {
    optional(call.duration(0, AtomicType::Duration)?.map(|duration| part(duration) as i64))
}

fn timezone<'a>(call: &Arguments<'_, 'a>, ty: AtomicType) -> Result<Sequence<'a>> {
    offset(call.moment(0, ty)?.and_then(|moment| moment.zone_minutes))
}

fn offset<'a>(minutes: Option<i16>) -> Result<Sequence<'a>> {
    let duration = minutes.map(|minutes| Duration::new(0, i128::from(minutes) * MINUTE)).transpose()?;
    optional(duration.map(|duration| Atomic::Duration(DayTimeDuration, duration)))
}

fn as_type<'a>(moment: Moment, ty: AtomicType) -> Atomic<'a> {
    Atomic::Moment(ty, ty.calendar().map_or(moment, |calendar| moment.cut_to(calendar)))
}

fn adjust<'a>(call: &Arguments<'_, 'a>, ty: AtomicType) -> Result<Sequence<'a>> {
    let zone = match call.duration(1, DayTimeDuration)?.map(|zone| zone.nanos()) {
        Some(nanos) if nanos % MINUTE != 0 || nanos.abs() > 14 * 60 * MINUTE => {
            fail!("FODT0003", "a time zone is whole minutes, and at most 14 hours");
        }
        Some(nanos) => Some((nanos / MINUTE) as i16),
        None => (call.count() == 1).then(|| call.zone()),
    };
    optional(
        call.moment(0, ty)?.map(|moment| moment.in_zone(zone)).transpose()?.map(|moment| as_type(moment, ty)),
    )
}

fn date_time<'a>(call: &Arguments<'_, 'a>) -> Result<Sequence<'a>> {
    let Some((date, time)) = call.moment(0, Date)?.zip(call.moment(1, Time)?) else {
        return Ok(Sequence::Empty);
    };
    if date.zone_minutes.zip(time.zone_minutes).is_some_and(|(first, second)| first != second) {
        fail!("FORG0008", "the date and the time have different time zones");
    }
    let zone_minutes = date.zone_minutes.or(time.zone_minutes);
    Ok(as_type(
        Moment { second_of_day: time.second_of_day, nanos: time.nanos, zone_minutes, ..date },
        DateTime,
    )
    .into())
}
