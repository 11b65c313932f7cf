//! Which children and attributes an expression names, so that a message can show their values.

use foldhash::HashSet;

use super::Program;
use super::expr::{Axis, ExprId, Op, Step, Test};
use crate::xml::dom::{Kind, Symbol};

impl Program {
    /// The paths such as `a/b/@c` that `expr` follows from its own context node, in their order and each once.
    pub fn plain_paths(&self, expr: ExprId) -> Vec<Vec<(Kind, Symbol)>> {
        let plain = |step: &Step| match (step.axis, &step.test) {
            (Axis::Child | Axis::Attribute, &Test::Name(kind, symbol)) if step.predicates.is_empty() => {
                Some((kind, symbol))
            }
            _ => None,
        };
        let (mut paths, mut seen, mut pending) = (Vec::new(), HashSet::default(), vec![expr]);
        while let Some(expr) = pending.pop() {
            if !seen.insert(expr) {
                continue;
            }
            if let Op::Walk { from, steps } = self.op(expr)
                && *self.op(*from) == Op::Context
            {
                paths.extend(
                    steps.iter().map(plain).collect::<Option<Vec<_>>>().filter(|path| !paths.contains(path)),
                );
            }
            let first = pending.len();
            self.op(expr).for_each_operand(|operand, has_own_focus| {
                pending.extend((!has_own_focus).then_some(operand))
            });
            pending[first..].reverse();
        }
        paths
    }
}
