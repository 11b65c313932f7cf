//! What an expression gives, as far as that can be told without a schema or a document.

use jiff::tz::TimeZone;

use super::route::{Route, Walk, routes, walks};
use crate::columns::Scalar;
use crate::xpath::expr::{Literal, Op};
use crate::xpath::{Arithmetic, Atomic, AtomicType, Compiler, ExprId};

#[derive(Clone, Debug)]
pub enum Items {
    /// Nodes that these routes lead to.
    Nodes(Vec<Route>),
    Atomic(Scalar),
    /// Values that are worked out from these operands.
    Computed(Operation, Vec<Items>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    /// Each value is one of the operands'.
    Choice,
    /// It has no more digits after the point than they have.
    Sum,
    Product,
    Quotient,
}

const TEXT: Items = Items::Atomic(Scalar::TEXT);

impl Items {
    pub fn of(compiler: &Compiler, expr: ExprId, context: &[Walk]) -> Items {
        if let Some(routes) = walks(compiler, expr, context).and_then(|walks| routes(&walks)) {
            return Items::Nodes(routes);
        }
        let of = |expr| Items::of(compiler, expr, context);
        let computed = |operation, operands: &[ExprId]| {
            Items::Computed(operation, operands.iter().copied().map(of).collect())
        };
        match *compiler.op(expr) {
            _ if compiler.is_boolean(expr) => Items::Atomic(Scalar::Boolean),
            Op::Count(_) | Op::Range(..) => Items::Atomic(Scalar::Int64),
            Op::Literal(Literal(Atomic::Decimal(_, ref number))) if number.scale() > 0 => {
                Items::Atomic(Scalar::Decimal(38, number.scale().min(20) as u8))
            }
            Op::Literal(Literal(ref value)) => Items::Atomic(scalar(value.ty())),
            Op::Cast { target, .. } => Items::Atomic(scalar(target)),
            Op::Map { input, body, .. } if Some(body) == compiler.operand_conversion => of(input),
            Op::Path(input, body) | Op::Map { input, body, .. } => {
                Items::of(compiler, body, &walks(compiler, input, context).unwrap_or_default())
            }
            Op::Filter { input, .. } | Op::Lookup { input, .. } | Op::Set(_, input, _) | Op::Deep(input) => {
                of(input)
            }
            Op::Sign { operand, .. } => computed(Operation::Sum, &[operand]),
            Op::If { then, otherwise, .. } => computed(Operation::Choice, &[then, otherwise]),
            Op::Sequence(ref items) => computed(Operation::Choice, items),
            Op::Arithmetic { operator: Arithmetic::Multiply, left, right, .. } => {
                computed(Operation::Product, &[left, right])
            }
            Op::Arithmetic { operator: Arithmetic::Divide, left, right, .. } => {
                computed(Operation::Quotient, &[left, right])
            }
            Op::Arithmetic { left, right, .. } => computed(Operation::Sum, &[left, right]),
            Op::Call(ref call) => match (call.function.name, &*call.arguments) {
                ("min" | "max" | "distinct-values" | "reverse" | "subsequence" | "data", [first, ..]) => {
                    computed(Operation::Choice, &[*first])
                }
                ("sum" | "abs" | "round" | "round-half-to-even" | "floor" | "ceiling", [first, ..]) => {
                    computed(Operation::Sum, &[*first])
                }
                ("avg", all) => computed(Operation::Quotient, all),
                ("number", _) => Items::Atomic(Scalar::Double),
                ("string-length", _) => Items::Atomic(Scalar::Int64),
                _ => TEXT,
            },
            _ => TEXT,
        }
    }

    /// Those branches of an expression that may give several items, unless a schema says otherwise.
    pub fn plural_branches(compiler: &Compiler, expr: ExprId) -> Vec<Items> {
        match *compiler.op(expr) {
            _ if compiler.is_single(expr) => Vec::new(),
            Op::If { then, otherwise, .. } => {
                [then, otherwise].into_iter().flat_map(|it| Items::plural_branches(compiler, it)).collect()
            }
            _ => vec![Items::of(compiler, expr, &[Walk::default()])],
        }
    }

    /// All the routes that it reads its values by.
    pub fn routes(&self) -> Vec<&[Route]> {
        match self {
            Items::Nodes(routes) => vec![routes],
            Items::Atomic(_) => Vec::new(),
            Items::Computed(_, operands) => operands.iter().flat_map(Items::routes).collect(),
        }
    }
}

fn scalar(ty: AtomicType) -> Scalar {
    match ty {
        AtomicType::Boolean => Scalar::Boolean,
        AtomicType::Float | AtomicType::Double => Scalar::Double,
        AtomicType::Date => Scalar::Date,
        _ if ty.is(AtomicType::DateTime) => Scalar::Timestamp(TimeZone::UTC),
        _ if ty.is(AtomicType::Integer) => Scalar::Int64,
        AtomicType::Decimal => Scalar::DECIMAL,
        _ => Scalar::TEXT,
    }
}
