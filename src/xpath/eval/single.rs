//! Operands that may have one item at most. They go from function to function without being made sequences.

use super::typing::untyped_value;
use super::{Evaluator, Focus, stop_if, was_stopped};
use crate::xml::dom::Node;
use crate::xpath::expr::{ExprId, Op, Step};
use crate::xpath::functions;
use crate::xpath::value::{Atomic, Item, Sequence};
use crate::xpath::{Error, Result};

impl<'a> Evaluator<'a> {
    #[inline]
    pub(in crate::xpath) fn item(&self, expr: ExprId, focus: Focus<'_, 'a>) -> Result<Option<Item<'a>>> {
        at_most_one(self.eval(expr, focus)?)
    }

    /// The item's typed value.
    pub(in crate::xpath) fn atomic(&self, expr: ExprId, focus: Focus<'_, 'a>) -> Result<Option<Atomic<'a>>> {
        match self.program.op(expr) {
            Op::Literal(literal) => return Ok(Some(literal.0.borrowed())),
            Op::Cast { operand, target, allows_empty } => {
                return self.cast(*operand, *target, *allows_empty, focus);
            }
            Op::Arithmetic { operator, left, right, is_1_0 } => {
                return self.arithmetic(*operator, *left, *right, *is_1_0, focus);
            }
            Op::Call(call) if let Some(text) = functions::call_for_text(self, call, focus) => {
                return Ok(Some(text?.into()));
            }
            _ => {}
        }
        if let Some(node) = self.only_untyped_node(expr, focus)? {
            return Ok(node.map(untyped_value));
        }
        Ok(match at_most_one(self.atomize(self.eval(expr, focus)?)?)? {
            Some(Item::Atomic(value)) => Some(value),
            _ => None,
        })
    }

    /// For `.` or a walk in a tree without types, its node if it has one. `None` where there is more to it.
    #[inline(always)]
    pub(in crate::xpath) fn only_untyped_node(
        &self,
        expr: ExprId,
        focus: Focus<'_, 'a>,
    ) -> Result<Option<Option<Node<'a>>>> {
        match (self.program.op(expr), focus.item) {
            _ if self.settings.types.is_some() => Ok(None),
            (Op::Context, Some(Item::Node(node))) => Ok(Some(Some(*node))),
            (Op::Walk { from, steps }, _) => self.only_node(*from, steps, focus),
            _ => Ok(None),
        }
    }

    #[inline(never)]
    fn only_node(
        &self,
        from: ExprId,
        steps: &'a [Step],
        focus: Focus<'_, 'a>,
    ) -> Result<Option<Option<Node<'a>>>> {
        let mut first = None;
        let has_more =
            was_stopped(self.walk(from, steps, focus, &mut |node| stop_if(first.replace(node).is_some())))?;
        Ok((!has_more).then_some(first))
    }
}

#[inline]
fn at_most_one(value: Sequence) -> Result<Option<Item>> {
    match value {
        Sequence::Empty => Ok(None),
        Sequence::One(item) => Ok(Some(item)),
        Sequence::Many(items) if items.len() == 1 => Ok(items.first().cloned()),
        Sequence::Many(items) => Err(too_many(&items)),
    }
}

#[cold]
fn too_many(items: &[Item]) -> Error {
    let first: Vec<_> = items.iter().take(2).map(Item::describe).collect();
    let more = if items.len() > 2 { ", …" } else { "" };
    Error::new(
        "XPTY0004",
        format!("one value is expected, but there are {}: {}{more}", items.len(), first.join(", ")),
    )
}
