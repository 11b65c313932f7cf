//! XSLT's patterns, which say whether a node is the context of a rule.
//!
//! A pattern is a path read backwards: `a[p]/b` matches where `self::b/parent::a[p]` finds something.

use super::{Compiler, Needs};
use crate::xml::dom::{Kind, Symbol};
use crate::xpath::expr::{Axis, ExprId, Op, Predicate, SetOperator, Step, Test};
use crate::xpath::with_more_stack;

/// Unions within unions multiply. Past this many ways, or this depth, a pattern is evaluated forwards.
const MOST_WAYS: usize = 500;
const DEEPEST: u32 = 600;

/// One side of a pattern's `|`. A node matches if all three booleans hold at it.
#[derive(Clone, Debug)]
pub struct Alternative {
    /// What the node itself must be.
    pub(crate) node: Test,
    /// Depends only on the names of the node and its ancestors.
    pub(crate) shape: ExprId,
    /// The same for every node of a document.
    pub(crate) guard: Option<ExprId>,
    pub(crate) rest: Option<ExprId>,
}

impl Alternative {
    /// The name that the node must have, if there is only one.
    pub(crate) fn symbol(&self) -> Option<Symbol> {
        if let Test::Name(_, symbol) = self.node { Some(symbol) } else { None }
    }
}

/// The steps of one alternative, from the root down. Each axis is that which leads back to the step before.
type Way = Vec<Step>;

impl Compiler {
    /// The alternatives of the pattern that was parsed as the expression `pattern`.
    pub(crate) fn alternatives(&mut self, pattern: ExprId) -> Vec<Alternative> {
        let ways = self.ways(pattern, 0).unwrap_or_else(|| {
            let all = self.all_matches(pattern);
            let is_in = Predicate::Test(self.add(Op::IsIn(all)));
            vec![vec![Step { axis: Axis::Parent, test: Test::Any, predicates: vec![is_in] }]]
        });
        ways.into_iter().map(|way| self.alternative(way)).collect()
    }

    /// All the nodes of the context node's tree that match.
    pub(super) fn all_matches(&mut self, pattern: ExprId) -> ExprId {
        let (root, pattern) = (self.add(Op::Root), self.tolerant(pattern, 0));
        let is_relative = self.facts(pattern).needs.any_of(Needs::ITEM | Needs::ANCESTRY);
        if is_relative { self.path_at_any_depth(root, pattern) } else { self.path(root, pattern) }
    }

    /// The pattern with predicates that are false where they raise an error.
    fn tolerant(&mut self, pattern: ExprId, depth: u32) -> ExprId {
        let op = with_more_stack(|| match self.op(pattern).clone() {
            other if depth > DEEPEST => other,
            Op::Set(operator, first, second) => {
                Op::Set(operator, self.tolerant(first, depth + 1), self.tolerant(second, depth + 1))
            }
            Op::Path(left, right) => {
                Op::Path(self.tolerant(left, depth + 1), self.tolerant(right, depth + 1))
            }
            Op::Walk { from, steps } => Op::Walk {
                from: self.tolerant(from, depth + 1),
                steps: steps.into_iter().map(|step| self.tolerant_step(step)).collect(),
            },
            Op::Filter { input, predicate } => {
                Op::Filter { input: self.tolerant(input, depth + 1), predicate: self.attempt(predicate) }
            }
            Op::Lookup { input, plain, .. } => Op::Filter {
                input: self.tolerant(input, depth + 1),
                predicate: self.attempt(Predicate::Test(plain)),
            },
            other => other,
        });
        if op == *self.op(pattern) { pattern } else { self.add(op) }
    }

    fn tolerant_step(&mut self, step: Step) -> Step {
        Step { predicates: step.predicates.iter().map(|it| self.attempt(*it)).collect(), ..step }
    }

    fn attempt(&mut self, predicate: Predicate) -> Predicate {
        let Some(expr) = predicate.expr() else { return predicate };
        let attempt = self.internal_call("#attempt", vec![expr], false);
        match predicate {
            Predicate::Test(_) => Predicate::Test(self.add(Op::Truth(attempt))),
            _ => Predicate::Positional(attempt),
        }
    }

    fn ways(&mut self, expr: ExprId, depth: u32) -> Option<Vec<Way>> {
        let ways = with_more_stack(|| match self.op(expr).clone() {
            _ if depth > DEEPEST => None,
            Op::Context => Some(vec![Way::new()]),
            Op::Root => Some(vec![vec![Step::new(Axis::Parent, Test::Kind(Kind::Document))]]),
            Op::Set(SetOperator::Union, first, second) => {
                Some([self.ways(first, depth + 1)?, self.ways(second, depth + 1)?].concat())
            }
            Op::Walk { from, steps } => {
                let mut ways = self.ways(from, depth + 1)?;
                for step in steps {
                    let back = self.step_back(step)?;
                    ways.iter_mut().for_each(|way| way.push(back.clone()));
                }
                Some(ways)
            }
            Op::Filter { input, predicate: Predicate::Test(test) }
            | Op::Lookup { input, plain: test, .. } => {
                let mut ways = self.ways(input, depth + 1)?;
                for way in &mut ways {
                    way.push(Step {
                        axis: Axis::Itself,
                        test: Test::Any,
                        predicates: vec![Predicate::Test(test)],
                    });
                }
                Some(ways)
            }
            Op::Path(left, right)
                if !self.facts(right).needs.any_of(Needs::TREE | Needs::POSITION | Needs::SIZE) =>
            {
                let (left, right) = (self.ways(left, depth + 1)?, self.ways(right, depth + 1)?);
                Some(
                    left.iter()
                        .flat_map(|first| right.iter().map(move |last| [&first[..], last].concat()))
                        .collect(),
                )
            }
            _ => None,
        });
        ways.filter(|ways| ways.len() <= MOST_WAYS)
    }

    fn step_back(&mut self, step: Step) -> Option<Step> {
        let (axis, test) = match (step.axis, step.test.clone()) {
            (Axis::Child, Test::Any) => (Axis::Parent, Test::Child),
            (Axis::Descendant, Test::Any) => (Axis::Ancestor, Test::Child),
            (Axis::Attribute, Test::Any) => (Axis::Parent, Test::Kind(Kind::Attribute)),
            (Axis::Attribute, test) if test.admits(Kind::Attribute) => (Axis::Parent, test),
            (Axis::Itself, test) => (Axis::Itself, test),
            // As a pattern, `document-node()` is the node itself, and no child.
            (Axis::Child, test) if test.admits(Kind::Document) => (Axis::Itself, test),
            (_, test) if test.admits(Kind::Attribute) => return None,
            (Axis::Child, test) => (Axis::Parent, test),
            (Axis::Descendant, test) => (Axis::Ancestor, test),
            (Axis::DescendantOrSelf, test) => (Axis::AncestorOrSelf, test),
            _ => return None,
        };
        if !step.is_positional() {
            return Some(Step { axis, test, predicates: step.predicates });
        }
        // A position is among siblings, so the step is taken again from the parent.
        let context = self.add(Op::Context);
        let parent = self.step(context, Step::new(Axis::Parent, Test::Any));
        let step = self.tolerant_step(step);
        let siblings = self.step(context, step);
        let siblings = self.cached_by_node(siblings);
        let from_parent = self.add(Op::Map { input: parent, body: siblings });
        (axis == Axis::Parent).then(|| Step {
            axis,
            test,
            predicates: vec![Predicate::Test(self.add(Op::IsIn(from_parent)))],
        })
    }

    fn alternative(&mut self, way: Way) -> Alternative {
        // Each step is reached by the axis of the one after it.
        let axes = [Axis::Itself].into_iter().chain(way.iter().rev().map(|step| step.axis));
        let mut steps: Vec<_> =
            way.iter().rev().zip(axes).map(|(step, axis)| Step { axis, ..step.clone() }).collect();
        // Every node lies below the document node.
        steps.pop_if(|last| *last == Step::new(Axis::Ancestor, Test::Kind(Kind::Document)));
        let mut own_tests = steps.iter().take_while(|step| step.axis == Axis::Itself).map(|step| &step.test);
        let node = own_tests.find(|test| **test != Test::Any).cloned().unwrap_or(Test::Any);

        let (mut guards, mut shape) = (Vec::new(), Vec::new());
        for step in &mut steps {
            let facts = |predicate: &Predicate| predicate.expr().map(|expr| self.facts(expr));
            let stable =
                step.predicates.extract_if(.., |it| facts(it).is_some_and(|facts| facts.is_stable()));
            guards.extend(stable.filter_map(Predicate::expr));
            let by_name =
                |it: &&Predicate| facts(it).is_some_and(|facts| facts.needs.is_within(Needs::ANCESTRY));
            let test = match step.test {
                Test::DocumentOf(_) | Test::Typed { .. } => Test::Any,
                _ => step.test.clone(),
            };
            shape.push(Step {
                axis: step.axis,
                test,
                predicates: step.predicates.iter().filter(by_name).copied().collect(),
            });
        }
        // What the shape has shown of the parents above the last predicate need not be shown again.
        let needed =
            steps.iter().zip(&shape).rposition(|(step, shape)| step != shape).map_or(0, |last| last + 1);
        if steps[..needed].iter().all(|step| matches!(step.axis, Axis::Itself | Axis::Parent)) {
            steps.truncate(needed);
            for (step, shape) in steps.iter_mut().zip(&shape) {
                step.predicates.retain(|predicate| !shape.predicates.contains(predicate));
                if step.test == shape.test {
                    step.test = Test::Any;
                }
            }
        }
        let guard = (!guards.is_empty()).then(|| self.connect(true, &guards));
        let rest = (needed > 0).then(|| self.finds_something(steps));
        let shape = self.finds_something(shape);
        self.roots.extend(guard.into_iter().chain(rest).chain([shape]));
        Alternative { node, shape, guard, rest }
    }

    fn finds_something(&mut self, mut steps: Vec<Step>) -> ExprId {
        let own = steps.iter().take_while(|step| step.axis == Axis::Itself && step.test == Test::Any).count();
        let mut tests: Vec<_> =
            steps.drain(..own).flat_map(|step| step.predicates).filter_map(Predicate::expr).collect();
        if !steps.is_empty() {
            let context = self.add(Op::Context);
            let found = steps.into_iter().fold(context, |from, step| self.step(from, step));
            tests.push(self.add(Op::Exists(found)));
        }
        self.connect(true, &tests)
    }
}
