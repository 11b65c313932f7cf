//! Building paths and filters.

use super::{Class, Compiler, Facts, Needs};
use crate::xpath::expr::{Axis, ExprId, Literal, Op, Predicate, SetOperator, Step, Style, Test, Validity};
use crate::xpath::value::{Atomic, Comparison};

/// A walk is evaluated by recursion on its steps.
const MOST_STEPS: usize = 16;

/// How often a value changes: 0 never, 1 with the document, 2 more often.
fn pace(facts: Facts) -> u8 {
    u8::from(!facts.is_constant()) + u8::from(!facts.is_stable())
}

impl Compiler {
    /// The predicates that `[expr]` stands for: `[a and b]` is `[a][b]`.
    pub(crate) fn predicates(&mut self, expr: ExprId) -> Vec<Predicate> {
        if let Op::Literal(Literal(Atomic::Decimal(_, number))) = self.op(expr)
            && let Some(position @ 1..) = number.to_i64().and_then(|number| u32::try_from(number).ok())
        {
            return vec![Predicate::At(position)];
        }
        if self.may_be_number(expr) || self.facts(expr).needs.any_of(Needs::POSITION | Needs::SIZE) {
            return vec![Predicate::Positional(expr)];
        }
        let test = self.truth(expr);
        match self.op(test) {
            Op::And(tests) => tests.iter().copied().map(Predicate::Test).collect(),
            _ => vec![Predicate::Test(test)],
        }
    }

    /// `left/right`
    pub(crate) fn path(&mut self, left: ExprId, right: ExprId) -> ExprId {
        match self.op(right).clone() {
            Op::Context => self.step(left, Step::new(Axis::Itself, Test::Any)),
            Op::Walk { from, steps } if *self.op(from) == Op::Context => {
                steps.into_iter().fold(left, |from, step| self.step(from, step))
            }
            // `//(a | b)` is `//a | //b`, which the index of names answers.
            Op::Set(SetOperator::Union, first, second)
                if self.before_any_depth(left).is_some()
                    && self.facts(right).depth < 20
                    && !self.facts(right).needs.any_of(Needs::POSITION | Needs::SIZE)
                    && [first, second].iter().all(|it| self.facts(*it).class == Class::Nodes) =>
            {
                let (first, second) = (self.path(left, first), self.path(left, second));
                self.add(Op::Set(SetOperator::Union, first, second))
            }
            _ => self.add(Op::Path(left, right)),
        }
    }

    /// `left//right`
    pub(crate) fn path_at_any_depth(&mut self, left: ExprId, right: ExprId) -> ExprId {
        let all = self.step(left, Step::new(Axis::DescendantOrSelf, Test::Any));
        self.path(all, right)
    }

    /// For `from/steps//`, what comes before the last step.
    fn before_any_depth(&self, expr: ExprId) -> Option<(ExprId, &[Step])> {
        let Op::Walk { from, steps } = self.op(expr) else { return None };
        let (last, earlier) = steps.split_last()?;
        (*last == Step::new(Axis::DescendantOrSelf, Test::Any)).then_some((*from, earlier))
    }

    /// `from/step`
    pub(crate) fn step(&mut self, mut from: ExprId, mut step: Step) -> ExprId {
        if let (Some((start, earlier)), Axis::Child | Axis::Attribute) =
            (self.before_any_depth(from), step.axis)
        {
            from = if earlier.is_empty() {
                start
            } else {
                self.add(Op::Walk { from: start, steps: earlier.into() })
            };
            if step.axis == Axis::Child && !step.is_positional() {
                step.axis = Axis::Descendant;
            } else {
                from = self.step(from, Step::new(Axis::DescendantOrSelf, Test::Parent));
            }
        }
        // Predicates that change more often than the path are kept apart, so that its nodes can be remembered.
        let changes = |predicate: &Predicate| self.changes_faster(*predicate, from);
        let first = step.predicates.iter().position(changes).filter(|_| !step.is_positional());
        let apart = step.predicates.split_off(first.unwrap_or(step.predicates.len()));
        let (from, steps) = match self.op(from) {
            Op::Walk { from: start, steps }
                if steps.len() < MOST_STEPS
                    && !self.may_repeat(from)
                    && (step.axis.keeps_apart() || self.facts(from).is_single) =>
            {
                (*start, steps.iter().cloned().chain([step]).collect())
            }
            _ => (from, Box::from([step])),
        };
        let walk = self.add(Op::Walk { from, steps });
        apart.into_iter().fold(walk, |input, predicate| self.filter(input, predicate))
    }

    fn may_repeat(&self, walk: ExprId) -> bool {
        matches!(self.op(walk), Op::Walk { from, steps } if !self.facts(*from).is_single && !steps[0].axis.keeps_apart())
    }

    fn changes_faster(&self, predicate: Predicate, input: ExprId) -> bool {
        predicate.expr().is_some_and(|expr| pace(self.facts(expr).outside_focus()) > pace(self.facts(input)))
    }

    /// `(input)[predicate]`
    pub(crate) fn filter(&mut self, input: ExprId, predicate: Predicate) -> ExprId {
        match (predicate, self.op(input)) {
            (Predicate::Test(test), _) if self.changes_faster(predicate, input) => {
                if let Some((key, probe)) = self.key_and_probe(input, test) {
                    return self.lookup(input, key, probe, test);
                }
            }
            (Predicate::Test(_), Op::Walk { from, steps }) => {
                let (from, mut steps) = (*from, steps.clone());
                steps.last_mut().into_iter().for_each(|last| last.predicates.push(predicate));
                return self.add(Op::Walk { from, steps });
            }
            _ => {}
        }
        self.add(Op::Filter { input, predicate })
    }

    /// The sides of `key = probe`, if the key depends on the item alone and the probe not at all.
    fn key_and_probe(&self, input: ExprId, test: ExprId) -> Option<(ExprId, ExprId)> {
        let plain = if let Op::Among { plain, .. } = self.op(test) { *plain } else { test };
        let Op::Compare {
            comparison: Comparison::Equal,
            style: Style::General | Style::General1,
            left,
            right,
        } = *self.op(plain)
        else {
            return None;
        };
        [(left, right), (right, left)].into_iter().find(|&(key, probe)| {
            let (key, probe) = (self.facts(key), self.facts(probe));
            key.needs.any_of(Needs::ITEM | Needs::ANCESTRY)
                && pace(key.outside_focus()) <= pace(self.facts(input))
                && !probe.needs.any_of(Needs::FOCUS)
                && ![key.class, probe.class].contains(&Class::Boolean)
        })
    }

    /// `input[plain]`, where `plain` holds for strings exactly if `key = probe`.
    pub(super) fn lookup(&mut self, input: ExprId, key: ExprId, probe: ExprId, plain: ExprId) -> ExprId {
        let table = self.table_for(input, Some(key));
        self.add(Op::Lookup { input, key, probe, table, plain })
    }

    pub(super) fn table_for(&mut self, input: ExprId, key: Option<ExprId>) -> u32 {
        let next = self.table_numbers.len() as u32;
        *self.table_numbers.entry((input, key)).or_insert(next)
    }

    /// Whether a hash table of `set` would outlast many values of `value`.
    pub(super) fn outlasts(&self, set: ExprId, value: ExprId) -> bool {
        !self.facts(set).is_single && pace(self.facts(set)) < pace(self.facts(value))
    }

    /// `expr`, remembered for the last node that it was evaluated at.
    pub(super) fn cached_by_node(&mut self, expr: ExprId) -> ExprId {
        if self.facts(expr).validity() != Some(Validity::Node) {
            return expr;
        }
        self.cache_slots += 1;
        self.add(Op::Cached { validity: Validity::Node, slot: self.cache_slots - 1, plain: expr })
    }
}
