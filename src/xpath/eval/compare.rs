//! Value comparisons and general comparisons.

use super::{Evaluator, Focus, stop_if, was_stopped};
use crate::xpath::compile::Class;
use crate::xpath::expr::{ExprId, Literal, Op, Style};
use crate::xpath::value::{Atomic, Comparison, Item, Sequence};
use crate::xpath::{Result, functions};

impl<'a> Evaluator<'a> {
    #[inline(never)]
    pub(super) fn compare(
        &self,
        comparison: Comparison,
        style: Style,
        left: ExprId,
        right: ExprId,
        focus: Focus<'_, 'a>,
    ) -> Result<bool> {
        match (style, self.program.op(right)) {
            (Style::Value, _) => Ok(self.compare_values(comparison, left, right, focus)? == Some(true)),
            (_, Op::Literal(Literal(Atomic::Text(_, text))))
                if !comparison.needs_order()
                    && let Some(holds) =
                        self.compare_text(comparison == Comparison::Equal, left, text, focus) =>
            {
                holds
            }
            (Style::General1, _) => self.compare_in_1_0(comparison, left, right, focus),
            (Style::General, _) => self.compare_generally(comparison, left, right, focus),
        }
    }

    /// `left = 'text'`, or with `!=` unless `is_equal`. `None` if `left` is not known to give strings.
    #[inline(always)]
    fn compare_text(
        &self,
        is_equal: bool,
        left: ExprId,
        text: &str,
        focus: Focus<'_, 'a>,
    ) -> Option<Result<bool>> {
        let holds = |found: &str| (found == text) == is_equal;
        Some(match self.program.op(left) {
            Op::Call(call) => functions::call_for_text(self, call, focus)?.map(|found| holds(&found)),
            Op::Walk { from, steps } if self.settings.types.is_none() => {
                was_stopped(self.walk(*from, steps, focus, &mut |node| stop_if(holds(node.string()))))
            }
            _ => return None,
        })
    }

    #[inline(never)]
    fn compare_generally(
        &self,
        comparison: Comparison,
        left: ExprId,
        right: ExprId,
        focus: Focus<'_, 'a>,
    ) -> Result<bool> {
        let holds = |left: &Atomic, right: &Atomic| comparison.of_pair(left, right, self.zone);
        // A node with a type may have a list as its value.
        let is_single = |side: ExprId| self.program.facts(side).is_single && self.settings.types.is_none();
        if !is_single(right) {
            let right = self.atomize(self.eval(right, focus)?)?;
            return self.any_atom(left, focus, |left| self.any_of(&right, |right| holds(left, right)));
        }
        let Some(right) = self.atomic(right, focus)? else { return Ok(false) };
        if is_single(left) {
            return self.atomic(left, focus)?.map_or(Ok(false), |left| holds(&left, &right));
        }
        self.any_atom(left, focus, |left| holds(left, &right))
    }

    /// `None` if a side is empty.
    pub(super) fn compare_values(
        &self,
        comparison: Comparison,
        left: ExprId,
        right: ExprId,
        focus: Focus<'_, 'a>,
    ) -> Result<Option<bool>> {
        let sides = self.atomic(left, focus)?.zip(self.atomic(right, focus)?);
        sides.map(|(left, right)| comparison.of_values(&left, &right, self.zone)).transpose()
    }

    /// In XPath 1.0, a boolean on one side makes a boolean of the other.
    fn compare_in_1_0(
        &self,
        comparison: Comparison,
        left: ExprId,
        right: ExprId,
        focus: Focus<'_, 'a>,
    ) -> Result<bool> {
        let is_boolean = |side: &Sequence| matches!(**side, [Item::Atomic(Atomic::Boolean(_))]);
        let right = self.eval(right, focus)?;
        let is_streamed = self.program.facts(left).class == Class::Nodes && !is_boolean(&right);
        let whole_left = if is_streamed { Sequence::Empty } else { self.eval(left, focus)? };
        if is_boolean(&whole_left) || is_boolean(&right) {
            return Ok(comparison.holds(Some(whole_left.truth()?.cmp(&right.truth()?))));
        }
        let right = self.atomize(right)?;
        let holds =
            |left: &Atomic| self.any_of(&right, |right| comparison.of_pair_in_1_0(left, right, self.zone));
        if is_streamed {
            self.any_atom(left, focus, holds)
        } else {
            self.any_of(&self.atomize(whole_left)?, holds)
        }
    }

    /// Whether `holds` for some atomic value of `expr`.
    #[inline(always)]
    pub(super) fn any_atom(
        &self,
        expr: ExprId,
        focus: Focus<'_, 'a>,
        mut holds: impl FnMut(&Atomic<'a>) -> Result<bool>,
    ) -> Result<bool> {
        was_stopped(
            self.try_each(expr, focus, &mut |item| self.try_atoms(item, |atom| stop_if(holds(&atom)?))),
        )
    }

    #[inline]
    fn any_of(
        &self,
        atoms: &Sequence<'a>,
        mut holds: impl FnMut(&Atomic<'a>) -> Result<bool>,
    ) -> Result<bool> {
        self.spend(atoms.len())?;
        for item in atoms.iter() {
            if let Item::Atomic(atom) = item
                && holds(atom)?
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub(super) fn in_list(
        &self,
        value: ExprId,
        list: u32,
        plain: ExprId,
        focus: Focus<'_, 'a>,
    ) -> Result<bool> {
        let list = &self.program.lists[list as usize];
        match self.atomic(value, focus) {
            Ok(Some(Atomic::Text(_, code))) if !code.contains(list.separator) => {
                Ok(list.codes.contains(&*code))
            }
            _ => self.test(plain, focus),
        }
    }
}
