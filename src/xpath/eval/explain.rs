//! Why a test came out as it did, where one comparison is the cause.
//!
//! Real rules guard their comparisons: `(A and total = x) or (not(A) and total = y)`. The cause is the
//! comparison whose guards all held.

use super::{Evaluator, Focus, with_more_stack};
use crate::message::shown;
use crate::xpath::compile::Class;
use crate::xpath::expr::{ExprId, Op};
use crate::xpath::value::{Atomic, AtomicType, Comparison, Decimal, Item, Sequence};

/// So many values of a side are quoted.
const MOST_VALUES: usize = 8;

/// The two sides of a comparison that failed, ready to be shown.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mismatch {
    pub found: String,
    pub expected: String,
}

impl<'a> Evaluator<'a> {
    /// The comparison that kept `test` from being `wanted` at `item`, if there is one.
    pub fn mismatch(&self, test: ExprId, item: Option<Item<'a>>, wanted: bool) -> Option<Mismatch> {
        self.current.replace(item.clone());
        self.cause(test, Focus::on(item.as_ref()), wanted)
    }

    /// The expression without what only makes it faster.
    fn plain(&self, mut expr: ExprId) -> &'a Op {
        loop {
            match self.program.op(expr) {
                Op::Cached { plain, .. } | Op::Deep(plain) | Op::Among { plain, .. } | Op::Truth(plain) => {
                    expr = *plain
                }
                op => return op,
            }
        }
    }

    fn cause(&self, test: ExprId, focus: Focus<'_, 'a>, wanted: bool) -> Option<Mismatch> {
        let fails = |test: &ExprId| self.test(*test, focus).is_ok_and(|result| result != wanted);
        with_more_stack(|| match (self.plain(test), wanted) {
            (Op::Not(inner), _) => self.cause(*inner, focus, !wanted),
            (Op::And(tests), true) | (Op::Or(tests), false) => {
                self.cause(*tests.iter().find(|it| fails(it))?, focus, wanted)
            }
            (Op::Or(branches), true) => self.cause_among(branches, focus),
            (Op::If { test, then, otherwise }, _) => {
                self.cause(if self.test(*test, focus).ok()? { *then } else { *otherwise }, focus, wanted)
            }
            (Op::Let { slot, value, body }, _) => self
                .with_local(*slot, self.eval(*value, focus), || Ok(self.cause(*body, focus, wanted)))
                .ok()?,
            (Op::Quantified { is_every: true, slot, input, test }, true) => {
                let at = |item: &Item<'a>| {
                    let cause = || Ok(fails(test).then(|| self.cause(*test, focus, wanted)));
                    self.with_local(*slot, Ok(item.clone().into()), cause).ok()?
                };
                self.eval(*input, focus).ok()?.iter().find_map(at)?
            }
            (Op::CountIs { input, comparison, number }, _) => {
                let found = self.count(*input, usize::MAX, focus).ok()?.to_string();
                Some(Mismatch { found, expected: phrase(*comparison, wanted, number.to_string()) })
            }
            (Op::Compare { comparison, left, right, .. }, _) => {
                self.sides(*comparison, *left, *right, focus, wanted)
            }
            _ => None,
        })
    }

    /// Of branches that all failed, those that failed only at their last condition, if they agree on what was found.
    fn cause_among(&self, branches: &[ExprId], focus: Focus<'_, 'a>) -> Option<Mismatch> {
        let is_guard_met = |branch: &&ExprId| match self.plain(**branch) {
            Op::And(tests) => tests.iter().rev().skip(1).all(|test| self.test(*test, focus).unwrap_or(false)),
            _ => true,
        };
        let causes =
            branches.iter().filter(is_guard_met).filter_map(|branch| self.cause(*branch, focus, true));
        let joined = |first: Option<Mismatch>, next: Option<Mismatch>| match first.zip(next)? {
            (first, next) if first == next => Some(first),
            (first, next) if first.found != next.found => None,
            (first, next) => {
                Some(Mismatch { expected: format!("{} or {}", first.expected, next.expected), ..first })
            }
        };
        causes.map(Some).reduce(joined)?
    }

    fn sides(
        &self,
        comparison: Comparison,
        left: ExprId,
        right: ExprId,
        focus: Focus<'_, 'a>,
        wanted: bool,
    ) -> Option<Mismatch> {
        let facts = |side: ExprId| self.program.facts(side);
        if facts(left).is_constant() && !facts(right).is_constant() {
            return self.sides(comparison.mirrored(), right, left, focus, wanted);
        }
        if facts(left).class == Class::Boolean {
            return None;
        }
        let (found, expected) = (self.as_written(left, focus)?, self.as_written(right, focus)?);
        // An amount is shown with as many decimals as the one that it is compared with.
        let places = |side: &Sequence| match side.first().map(Item::string)?.trim().split_once('.') {
            Some((whole, digits)) if whole.parse::<i128>().is_ok() && digits.parse::<u64>().is_ok() => {
                Some(digits.len())
            }
            _ => None,
        };
        let computed = expected.iter().all(|item| matches!(item, Item::Atomic(it) if it.is_numeric()))
            && !facts(right).is_constant();
        let expected = list(&expected, places(&found).filter(|_| computed).unwrap_or(0), " or ");
        Some(Mismatch { found: list(&found, 0, ", "), expected: phrase(comparison, wanted, expected) })
    }

    /// The value of a side. Where that is a cast of a node, the node's own text.
    fn as_written(&self, side: ExprId, focus: Focus<'_, 'a>) -> Option<Sequence<'a>> {
        match self.plain(side) {
            Op::Cast { operand, .. } if self.program.facts(*operand).class == Class::Nodes => {
                self.eval(*operand, focus).ok()
            }
            _ => self.eval(side, focus).ok(),
        }
    }
}

fn list(values: &[Item], places: usize, last_separator: &str) -> String {
    let text = |item: &Item| {
        let text = match item {
            // Sums of doubles end in noise, such as 0.30000000000000004.
            Item::Atomic(Atomic::Double(number)) => format!("{number:.14e}")
                .parse()
                .map_or_else(|_| item.string(), |it| Atomic::Double(it).string_in_1_0()),
            _ => item.string(),
        };
        let number = Atomic::untyped(text.clone()).cast(AtomicType::Decimal).ok().filter(|_| places > 0);
        match number
            .map(|it| if let Atomic::Decimal(_, it) = it { it } else { Decimal::ZERO })
            .map(|it| it.scale() as usize)
        {
            Some(0) => format!("{text}.{}", "0".repeat(places)),
            Some(scale) => format!("{text}{}", "0".repeat(places.saturating_sub(scale))),
            None if text.trim().is_empty() => "an empty text".to_owned(),
            None => shown(text.trim_ascii()),
        }
    };
    let mut texts: Vec<_> = values.iter().take(MOST_VALUES).map(text).collect();
    texts.extend((values.len() > MOST_VALUES).then(|| format!("{} more", values.len() - MOST_VALUES)));
    match texts.split_last() {
        None => "nothing".to_owned(),
        Some((only, [])) => only.clone(),
        Some((last, others)) => format!("{}{last_separator}{last}", others.join(", ")),
    }
}

/// What the left side should have been, for the comparison to be `wanted`.
fn phrase(comparison: Comparison, wanted: bool, value: String) -> String {
    match if wanted { comparison } else { comparison.negated() } {
        Comparison::Equal => value,
        Comparison::NotEqual if value == "an empty text" => "a text that is not empty".to_owned(),
        Comparison::NotEqual => format!("anything but {value}"),
        Comparison::Less => format!("less than {value}"),
        Comparison::LessOrEqual => format!("at most {value}"),
        Comparison::Greater => format!("more than {value}"),
        Comparison::GreaterOrEqual => format!("at least {value}"),
    }
}
