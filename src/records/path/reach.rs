//! How much of a document an expression can read.

use crate::xpath::expr::{Axis, Op};
use crate::xpath::{Compiler, ExprId};

/// Whether `expr` reads nothing outside its context element.
pub fn stays_within(compiler: &Compiler, expr: ExprId) -> bool {
    least_depth(compiler, expr, 0).is_some()
}

/// How deep within the element the nodes of `expr` lie at least, if its context lies `depth` deep. `None` if it
/// may leave the element.
fn least_depth(compiler: &Compiler, expr: ExprId, depth: usize) -> Option<usize> {
    let of = |expr, depth| least_depth(compiler, expr, depth);
    match *compiler.op(expr) {
        Op::Context => Some(depth),
        Op::Local(_) => Some(0),
        Op::Root => None,
        Op::Call(ref call) if matches!(call.function.name, "root" | "id" | "idref") => None,
        Op::Walk { from, ref steps } => steps.iter().try_fold(of(from, depth)?, |depth, step| {
            let next = match step.axis {
                Axis::Child | Axis::Attribute | Axis::Descendant | Axis::Namespace => depth + 1,
                Axis::Itself | Axis::DescendantOrSelf => depth,
                Axis::Parent => depth.checked_sub(1)?,
                Axis::FollowingSibling | Axis::PrecedingSibling => depth.checked_sub(1)? + 1,
                Axis::Ancestor | Axis::AncestorOrSelf | Axis::Following | Axis::Preceding => return None,
            };
            step.predicates.iter().filter_map(|it| it.expr()).all(|it| of(it, next).is_some()).then_some(next)
        }),
        Op::Path(input, body) | Op::Map { input, body, .. } => of(body, of(input, depth)?),
        Op::Filter { input, predicate } => {
            of(input, depth).filter(|&inner| predicate.expr().is_none_or(|it| of(it, inner).is_some()))
        }
        Op::Lookup { input, plain, .. } => of(input, depth).filter(|&inner| of(plain, inner).is_some()),
        ref op => {
            let mut least = Some(usize::MAX / 2);
            op.for_each_operand(|operand, _| {
                least = least.and_then(|least| Some(least.min(of(operand, depth)?)))
            });
            least
        }
    }
}

/// Whether the start tag of its context element is all that `expr` reads.
pub fn reads_only_attributes(compiler: &Compiler, expr: ExprId) -> bool {
    let is_context = |expr| *compiler.op(expr) == Op::Context;
    match compiler.op(expr) {
        Op::Walk { from, steps } if is_context(*from) => {
            steps[0].axis == Axis::Attribute && steps.len() == 1 && steps[0].predicates.is_empty()
        }
        Op::Call(call) if matches!(call.function.name, "name" | "local-name" | "namespace-uri") => {
            call.arguments.iter().all(|&it| is_context(it) || reads_only_attributes(compiler, it))
        }
        Op::Context | Op::Root | Op::Walk { .. } => false,
        op => {
            let mut all = true;
            op.for_each_operand(|it, has_own_focus| {
                all &= has_own_focus || reads_only_attributes(compiler, it)
            });
            all
        }
    }
}
