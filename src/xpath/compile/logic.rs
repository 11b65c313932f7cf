//! Building booleans and comparisons.

use super::facts::slot_bit;
use super::{Class, Compiler};
use crate::xpath::expr::{ExprId, Literal, Op, Style};
use crate::xpath::value::{Atomic, Comparison};

impl Compiler {
    /// The effective boolean value.
    pub(crate) fn truth(&mut self, expr: ExprId) -> ExprId {
        match self.facts(expr).class {
            Class::Boolean => expr,
            Class::Nodes => self.add(Op::Exists(expr)),
            _ => self.add(Op::Truth(expr)),
        }
    }

    pub(crate) fn not(&mut self, expr: ExprId) -> ExprId {
        let test = self.truth(expr);
        if let Op::Not(inner) = self.op(test) { *inner } else { self.add(Op::Not(test)) }
    }

    /// `a and b and …`, or with `or` unless `is_and`.
    pub(crate) fn connect(&mut self, is_and: bool, operands: &[ExprId]) -> ExprId {
        let mut tests = Vec::new();
        for &operand in operands {
            let test = self.truth(operand);
            match (self.op(test), is_and) {
                (Op::And(inner), true) | (Op::Or(inner), false) => tests.extend(inner),
                _ => tests.push(test),
            }
        }
        match tests[..] {
            [only] => only,
            _ if is_and => self.add(Op::And(tests.into())),
            _ => self.add(Op::Or(tests.into())),
        }
    }

    pub(crate) fn conditional(&mut self, test: ExprId, then: ExprId, otherwise: ExprId) -> ExprId {
        let test = self.truth(test);
        self.add(Op::If { test, then, otherwise })
    }

    pub(crate) fn compare(
        &mut self,
        comparison: Comparison,
        style: Style,
        left: ExprId,
        right: ExprId,
    ) -> ExprId {
        if let (Op::Count(input), Op::Literal(Literal(Atomic::Decimal(_, number)))) =
            (self.op(left), self.op(right))
            && let Some(number) = number.to_i64().and_then(|number| u32::try_from(number).ok())
        {
            return self.add(Op::CountIs { input: *input, comparison, number });
        }
        let plain = self.add(Op::Compare { comparison, style, left, right });
        let has_boolean = [left, right].iter().any(|side| self.facts(*side).class == Class::Boolean);
        match [(left, right), (right, left)].into_iter().find(|&(value, set)| self.outlasts(set, value)) {
            Some((value, set))
                if comparison == Comparison::Equal && style != Style::Value && !has_boolean =>
            {
                let table = self.table_for(set, None);
                self.add(Op::Among { value, set, table, plain })
            }
            _ => plain,
        }
    }

    pub(crate) fn quantified(&mut self, is_every: bool, slot: u32, input: ExprId, test: ExprId) -> ExprId {
        let test = self.truth(test);
        // `some $code in $codes satisfies value = $code` is `value = $codes`.
        if let Op::Compare { comparison: Comparison::Equal, style: Style::General, left, right } =
            *self.op(test)
            && !is_every
            && let Some((value, _)) = [(left, right), (right, left)].into_iter().find(|&(value, variable)| {
                *self.op(variable) == Op::Local(slot) && self.facts(value).locals & slot_bit(slot) == 0
            })
            && self.outlasts(input, value)
        {
            return self.compare(Comparison::Equal, Style::General, value, input);
        }
        self.add(Op::Quantified { is_every, slot, input, test })
    }
}
