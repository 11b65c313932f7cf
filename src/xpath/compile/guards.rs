//! The names without which a test has a known result.
//!
//! Most assertions of a large rule set forbid or constrain something that a given document does not
//! have. The set of the names in the document then answers them without an evaluation.

use super::{Class, Compiler};
use crate::xml::dom::Symbol;
use crate::xpath::expr::{Anchor, ExprId, Op, Predicate, SetOperator, Style, Test};

/// Deeper parts of an expression are not looked at.
const DEEPEST: u32 = 12;

fn common(mut lists: impl Iterator<Item = Vec<Symbol>>) -> Vec<Symbol> {
    let first = lists.next().unwrap_or_default();
    lists.fold(first, |common, list| common.into_iter().filter(|name| list.contains(name)).collect())
}

impl Compiler {
    /// If the tree of the context node lacks any of these names, the boolean `test` is `result`.
    pub(crate) fn names_deciding(&self, test: ExprId, result: bool) -> Vec<Symbol> {
        let mut names = self.deciding(test, result, 0);
        // The last step of a path is the likeliest to be missing.
        names.reverse();
        let mut seen = foldhash::HashSet::default();
        names.retain(|name| seen.insert(*name));
        names
    }

    fn deciding(&self, test: ExprId, result: bool, depth: u32) -> Vec<Symbol> {
        let each = |test: &ExprId| self.deciding(*test, result, depth + 1);
        let emptying = |nodes: &ExprId| self.emptying(*nodes, depth + 1);
        match (self.op(test), result) {
            _ if depth > DEEPEST => Vec::new(),
            (Op::Not(inner), _) => self.deciding(*inner, !result, depth + 1),
            (Op::And(tests), false) | (Op::Or(tests), true) => tests.iter().flat_map(each).collect(),
            (Op::And(tests), true) | (Op::Or(tests), false) => common(tests.iter().map(each)),
            (Op::Exists(nodes) | Op::Truth(nodes), false) => emptying(nodes),
            (Op::CountIs { input, comparison, number }, _)
                if comparison.holds(Some(0.cmp(number))) == result =>
            {
                emptying(input)
            }
            (Op::Quantified { is_every, input, .. }, _) if *is_every == result => emptying(input),
            (Op::Among { plain, .. }, _) => each(plain),
            // In XPath 1.0 an empty sequence equals `false()`.
            (Op::Compare { style, left, right, .. }, false)
                if *style != Style::General1
                    || [left, right]
                        .iter()
                        .all(|side| matches!(self.facts(**side).class, Class::Nodes | Class::Texts)) =>
            {
                [left, right].into_iter().flat_map(emptying).collect()
            }
            _ => Vec::new(),
        }
    }

    /// If the tree of the context node lacks any of these names, `expr` is empty.
    fn emptying(&self, expr: ExprId, depth: u32) -> Vec<Symbol> {
        match self.op(expr) {
            _ if depth > DEEPEST => Vec::new(),
            Op::Walk { from, steps } if self.stays_in_tree(*from, depth) => {
                let mut names = self.emptying(*from, depth + 1);
                for step in steps {
                    if let Test::Name(_, name) = step.test {
                        names.push(name);
                    }
                    for predicate in &step.predicates {
                        if let Predicate::Test(test) = predicate {
                            names.extend(self.deciding(*test, false, depth + 1));
                        }
                    }
                }
                names
            }
            Op::Path(input, _) | Op::Filter { input, .. } | Op::Lookup { input, .. } => {
                self.emptying(*input, depth + 1)
            }
            Op::Cast { operand, allows_empty: true, .. } => self.emptying(*operand, depth + 1),
            Op::Set(SetOperator::Union, first, second) => {
                common([first, second].into_iter().map(|part| self.emptying(*part, depth + 1)))
            }
            _ => Vec::new(),
        }
    }

    /// Whether its nodes are in the tree of the context node, which is that of `current()` too.
    fn stays_in_tree(&self, expr: ExprId, depth: u32) -> bool {
        match self.op(expr) {
            _ if depth > DEEPEST => false,
            Op::Context | Op::Root | Op::Current => true,
            Op::Walk { from: input, .. }
            | Op::Filter { input, .. }
            | Op::Lookup { input, .. }
            | Op::Variable { anchor: Anchor::Current, value: input } => self.stays_in_tree(*input, depth + 1),
            Op::Set(_, first, second) => {
                [first, second].iter().all(|part| self.stays_in_tree(**part, depth + 1))
            }
            _ => false,
        }
    }
}
