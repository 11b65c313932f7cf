//! Deciding which values are remembered.
//!
//! A value that is the same for all documents, or for a whole document, is remembered where a less
//! steady expression uses it. One that depends on a node is remembered if several expressions use it.

use super::Compiler;
use crate::xpath::expr::{ExprId, Op, Validity};

/// A value that depends on a node is cheaper to compute again below this cost.
const WORTH_REMEMBERING: u16 = 6;
/// The stack is checked at least once in so many levels of an expression.
const LEVELS_UNCHECKED: u32 = 16;

#[derive(Clone, Copy, Default)]
struct Uses {
    count: u32,
    /// Whether some user evaluates it more often than its value changes.
    is_repeated: bool,
    /// How many levels lie between it and the nearest check of the stack above it.
    levels: u32,
}

impl Compiler {
    pub(super) fn add_caches(&mut self) {
        let mut uses = vec![Uses::default(); self.ops.len()];
        for root in &self.roots {
            uses[root.index()].count += 1;
            uses[root.index()].is_repeated = true;
        }
        // An expression comes after its operands, so all its users have been seen when it is reached.
        for index in (0..uses.len()).rev() {
            let (expr, own) = (ExprId(index as u32), uses[index]);
            if own.count == 0 {
                continue;
            }
            let (op, facts) = (self.op(expr), self.facts(expr));
            let is_deep = own.levels >= LEVELS_UNCHECKED && facts.depth > 0;
            let loops = matches!(op, Op::For { .. } | Op::Quantified { .. } | Op::Lookup { .. });
            op.for_each_operand(|operand, has_own_focus| {
                let used = &mut uses[operand.index()];
                let runs_once = matches!(op, Op::Variable { .. }) && facts.is_stable();
                used.count += 1;
                used.is_repeated |= !runs_once
                    && (has_own_focus || loops || self.facts(operand).validity() != facts.validity());
                used.levels = used.levels.max(if is_deep { 0 } else { own.levels + 1 });
            });
            let validity = facts.validity().filter(|&validity| match (validity, op) {
                (_, Op::Cached { .. } | Op::Document(_)) => false,
                (Validity::Current, Op::Variable { .. }) => true,
                (Validity::Current | Validity::Node, _) => own.count > 1 && facts.cost >= WORTH_REMEMBERING,
                _ => facts.cost > 0 && (own.count > 1 || own.is_repeated),
            });
            if let Some(validity) = validity {
                let slot = self.cache_slots;
                self.cache_slots += 1;
                self.wrap(expr, |plain| Op::Cached { validity, slot, plain });
            }
            if is_deep {
                self.wrap(expr, Op::Deep);
            }
        }
    }

    /// Moves an expression to the end, and puts a wrapper in its place, where all its users find it.
    fn wrap(&mut self, expr: ExprId, wrapper: impl FnOnce(ExprId) -> Op) {
        let moved = ExprId(self.ops.len() as u32);
        let plain = std::mem::replace(&mut self.ops[expr.index()], wrapper(moved));
        self.ops.push(plain);
        self.facts.push(self.facts(expr));
    }
}
