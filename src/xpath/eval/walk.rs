//! Axis steps, predicates, and the operators on nodes.

use smallvec::SmallVec;

use super::{Evaluator, Flow, Focus, STEPS_FOR_EACH_ITEM, stop_if, was_stopped};
use crate::xml::dom::{Kind, Node};
use crate::xpath::compile::{Class, Needs};
use crate::xpath::error::fail;
use crate::xpath::expr::{Axis, ExprId, Op, Predicate, SetOperator, Step, Test};
use crate::xpath::value::{Atomic, Comparison, Item, Sequence};
use crate::xpath::{Error, Result};

type Visitor<'v, 'a> = &'v mut dyn FnMut(Node<'a>) -> Flow;

#[inline]
fn node_of<'a>(item: &Item<'a>, code: &str) -> Result<Node<'a>> {
    item.as_node().ok_or_else(|| Error::new(code, format!("a node is needed here, not {}", item.describe())))
}

impl<'a> Evaluator<'a> {
    /// The nodes of a walk, in document order.
    #[inline]
    pub(super) fn walk_all(
        &self,
        from: ExprId,
        steps: &'a [Step],
        focus: Focus<'_, 'a>,
    ) -> Result<Sequence<'a>> {
        let mut found = Sequence::Empty;
        was_stopped(self.walk(from, steps, focus, &mut |node| {
            found.push(node.into());
            Ok(self.spend(STEPS_FOR_EACH_ITEM)?)
        }))?;
        found.sort_nodes();
        Ok(found)
    }

    /// Visits the nodes of a walk, in any order.
    #[inline(always)]
    pub(super) fn walk(
        &self,
        from: ExprId,
        steps: &'a [Step],
        focus: Focus<'_, 'a>,
        visit: &mut impl FnMut(Node<'a>) -> Flow,
    ) -> Flow {
        match (self.program.op(from), focus.item) {
            (Op::Context, Some(Item::Node(node))) => self.take_steps(steps, *node, visit),
            _ => self.walk_from_other(from, steps, focus, visit),
        }
    }

    #[inline(never)]
    pub(super) fn exists(&self, input: ExprId, focus: Focus<'_, 'a>) -> Result<bool> {
        was_stopped(self.try_each(input, focus, &mut |_| Err(None)))
    }

    #[inline(never)]
    fn walk_from_other(
        &self,
        from: ExprId,
        steps: &'a [Step],
        focus: Focus<'_, 'a>,
        mut visit: Visitor<'_, 'a>,
    ) -> Flow {
        match self.program.op(from) {
            Op::Context => return self.take_steps(steps, focus.node()?, &mut visit),
            Op::Root => return self.take_steps(steps, self.root(focus)?, &mut visit),
            _ => {}
        }
        let mut starts = self.eval(from, focus)?;
        self.spend(starts.len())?;
        starts.iter().try_for_each(|start| node_of(start, "XPTY0019").map(drop))?;
        starts.sort_nodes();
        starts
            .iter()
            .filter_map(Item::as_node)
            .try_for_each(|start| self.take_steps(steps, start, &mut visit))
    }

    /// Most steps pick children or an attribute by name. Those are compiled for each kind of visitor.
    fn take_steps(
        &self,
        steps: &'a [Step],
        node: Node<'a>,
        visit: &mut impl FnMut(Node<'a>) -> Flow,
    ) -> Flow {
        let Some((step, rest)) = steps.split_first() else { return visit(node) };
        match (step.axis, &step.test) {
            (_, Test::Name(_, symbol)) if !node.dom.may_have(*symbol) => Ok(()),
            (Axis::Child, Test::Name(Kind::Element, symbol)) if !step.is_positional() => {
                node.try_children_named(*symbol, |child| self.arrive(step, rest, child, visit))
            }
            (Axis::Attribute, Test::Name(Kind::Attribute, symbol)) if !step.is_positional() => node
                .attribute_named(*symbol)
                .map_or(Ok(()), |attribute| self.arrive(step, rest, attribute, visit)),
            (Axis::Child, Test::Kind(Kind::Element)) if !step.is_positional() => {
                node.child_elements().try_for_each(|child| self.arrive(step, rest, child, visit))
            }
            (Axis::Parent, Test::Any) if !step.is_positional() => {
                node.parent().map_or(Ok(()), |parent| self.arrive(step, rest, parent, visit))
            }
            _ => self.take_rarer_step(step, rest, node, visit),
        }
    }

    #[inline(never)]
    fn take_rarer_step(
        &self,
        step: &'a Step,
        rest: &'a [Step],
        node: Node<'a>,
        mut visit: Visitor<'_, 'a>,
    ) -> Flow {
        if step.is_positional() {
            return self
                .take_positional_step(step, node, &mut |found| self.take_steps(rest, found, &mut visit));
        }
        // `//@name` need not visit the elements.
        if let (Axis::DescendantOrSelf, Test::Parent, [], [next, after @ ..]) =
            (step.axis, &step.test, &*step.predicates, rest)
            && let (Axis::Attribute, Test::Name(Kind::Attribute, symbol), false) =
                (next.axis, &next.test, next.is_positional())
        {
            let (searched, mut attributes) = node.attributes_within(*symbol);
            self.spend(searched / 8)?;
            return attributes.try_for_each(|found| self.arrive(next, after, found, &mut visit));
        }
        self.along_axis(step, node, &mut |found| self.arrive(step, rest, found, &mut visit))
    }

    /// Goes on from a node that has passed the step's node test.
    #[inline(always)]
    fn arrive(
        &self,
        step: &'a Step,
        rest: &'a [Step],
        node: Node<'a>,
        visit: &mut impl FnMut(Node<'a>) -> Flow,
    ) -> Flow {
        self.spend(1)?;
        if !step.predicates.is_empty() && !self.meets_all(&step.predicates, node)? {
            return Ok(());
        }
        if rest.is_empty() { visit(node) } else { self.take_steps(rest, node, visit) }
    }

    #[inline(never)]
    fn meets_all(&self, predicates: &[Predicate], node: Node<'a>) -> Result<bool> {
        let item = Item::Node(node);
        for predicate in predicates {
            if !self.admits(*predicate, Focus::on(Some(&item)))? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    #[inline(never)]
    fn take_positional_step(&self, step: &'a Step, node: Node<'a>, visit: Visitor<'_, 'a>) -> Flow {
        if let (Axis::Child, Test::Name(Kind::Element, symbol), [Predicate::At(1)]) =
            (step.axis, &step.test, &*step.predicates)
        {
            return node.try_children_named(*symbol, Err).or_else(visit);
        }
        let needs_size = |predicate: &Predicate| {
            predicate.expr().is_some_and(|expr| self.program.facts(expr).needs.any_of(Needs::SIZE))
        };
        if step.predicates.iter().any(needs_size) {
            let mut all = Sequence::Empty;
            self.along_axis(step, node, &mut |found| {
                all.push(found.into());
                Ok(self.spend(STEPS_FOR_EACH_ITEM)?)
            })?;
            let kept = step.predicates.iter().try_fold(all, |all, predicate| self.filter(all, *predicate))?;
            return kept.iter().filter_map(Item::as_node).try_for_each(visit);
        }
        let mut positions: SmallVec<[u32; 4]> = step.predicates.iter().map(|_| 0).collect();
        // The caller's wish to stop must not be mistaken for having passed a fixed position.
        let mut visited = Ok(());
        was_stopped(self.along_axis(step, node, &mut |found| {
            let (item, mut is_last) = (Item::Node(found), false);
            for (predicate, position) in step.predicates.iter().zip(&mut positions) {
                *position += 1;
                is_last |= *predicate == Predicate::At(*position);
                if !self.admits(*predicate, Focus::new(Some(&item), *position, 0))? {
                    return stop_if(is_last);
                }
            }
            visited = visit(found);
            stop_if(is_last || visited.is_err())
        }))?;
        visited
    }

    /// Visits the nodes that pass the step's node test, in the order of its axis.
    #[inline(never)]
    fn along_axis(&self, step: &'a Step, node: Node<'a>, visit: Visitor<'_, 'a>) -> Flow {
        let (test, with_text) = (&step.test, step.test.admits(Kind::Text));
        let mut offer = |node: Node<'a>| {
            self.spend(1)?;
            if self.passes(test, node) { visit(node) } else { Ok(()) }
        };
        if matches!(step.axis, Axis::Itself | Axis::DescendantOrSelf | Axis::AncestorOrSelf) {
            offer(node)?;
        }
        match (step.axis, test) {
            (Axis::Itself, _) => Ok(()),
            (Axis::Parent, _) => node.parent().map_or(Ok(()), offer),
            (Axis::Ancestor | Axis::AncestorOrSelf, _) => {
                node.ancestors_or_self().skip(1).try_for_each(offer)
            }
            (Axis::Attribute, _) => node.attributes().try_for_each(offer),
            (Axis::Namespace, _) => node.namespaces().into_iter().try_for_each(offer),
            (Axis::Child, Test::Name(_, symbol)) => node.try_children_named(*symbol, offer),
            (Axis::Child, _) if with_text => node.children().try_for_each(offer),
            (Axis::Child, _) => node.child_entries().try_for_each(offer),
            (Axis::Descendant | Axis::DescendantOrSelf, Test::Name(_, symbol)) => {
                node.try_descendants_named(*symbol, offer)
            }
            (Axis::Descendant | Axis::DescendantOrSelf, _) => node.descendants(with_text).try_for_each(offer),
            (Axis::FollowingSibling, _) => node.following_siblings(with_text).try_for_each(offer),
            (Axis::PrecedingSibling, _) => node.preceding_siblings(with_text).try_for_each(offer),
            (Axis::Following, Test::Name(_, symbol)) => node.following_named(*symbol).try_for_each(offer),
            (Axis::Following, _) => node.following(with_text).try_for_each(offer),
            (Axis::Preceding, Test::Name(_, symbol)) => node.preceding_named(*symbol).try_for_each(offer),
            (Axis::Preceding, _) => node.preceding(with_text).try_for_each(offer),
        }
    }

    #[inline]
    pub(crate) fn passes(&self, test: &Test, node: Node<'a>) -> bool {
        match test {
            Test::Any => true,
            Test::Name(kind, symbol) => node.symbol() == *symbol && node.kind() == *kind,
            _ if !test.admits(node.kind()) => false,
            Test::Namespace(_, namespace) => node.name().namespace == &**namespace,
            Test::Local(_, local) => node.name().local == &**local,
            Test::Spelled(_, name) => match name.strip_prefix("Q{").and_then(|rest| rest.split_once('}')) {
                Some((namespace, local)) => node.name().is(namespace, local),
                None => node.name().written == &**name,
            },
            Test::DocumentOf(_) | Test::Typed { .. } => self.passes_typed(test, node),
            Test::Kind(_) | Test::Parent | Test::Child => true,
        }
    }

    #[inline]
    fn admits(&self, predicate: Predicate, focus: Focus<'_, 'a>) -> Result<bool> {
        match predicate {
            Predicate::Test(test) => self.test(test, focus),
            Predicate::At(position) => Ok(focus.position() == position),
            Predicate::Positional(expr) => is_at(&self.eval(expr, focus)?, focus.position()),
        }
    }

    pub(super) fn filter(&self, input: Sequence<'a>, predicate: Predicate) -> Result<Sequence<'a>> {
        let at = |position: f64| {
            let item = (position.fract() == 0.0 && position >= 1.0).then(|| input.get(position as usize - 1));
            Ok(item.flatten().cloned().into_iter().collect())
        };
        match predicate {
            _ if input.is_empty() => return Ok(input),
            Predicate::At(position) => return at(position.into()),
            // `$digits[$i]` and `[last()]` are the same for each item.
            Predicate::Positional(expr)
                if !self.program.facts(expr).needs.any_of(Needs::FOCUS.without(Needs::SIZE)) =>
            {
                return match &*self.eval(expr, Focus::new(input.first(), 1, input.len() as u32))? {
                    [Item::Atomic(position)] if position.is_numeric() => at(position.number()),
                    value => Ok(if value.iter().cloned().collect::<Sequence>().truth()? {
                        input
                    } else {
                        Sequence::Empty
                    }),
                };
            }
            _ => {}
        }
        self.spend(input.len())?;
        let mut kept = Sequence::Empty;
        for focus in Focus::each(&input) {
            if self.admits(predicate, focus)? {
                kept.push(focus.item()?.clone());
            }
        }
        Ok(kept)
    }

    /// `left/right`
    pub(super) fn path(&self, left: ExprId, right: ExprId, focus: Focus<'_, 'a>) -> Result<Sequence<'a>> {
        let input = self.eval(left, focus)?;
        let each =
            |focus: Focus<'_, 'a>| node_of(focus.item()?, "XPTY0019").and_then(|_| self.eval(right, focus));
        let mut found = self.concatenate(Focus::each(&input).map(each))?;
        match found.iter().filter(|item| item.as_node().is_some()).count() {
            0 => {}
            nodes if nodes == found.len() => found.sort_nodes(),
            _ => fail!("XPTY0018", "the last step of a path gives both nodes and other values"),
        }
        Ok(found)
    }

    /// The part of [`Self::try_each`] that recurses.
    #[inline(never)]
    pub(super) fn try_each_rarer(
        &self,
        expr: ExprId,
        focus: Focus<'_, 'a>,
        mut visit: &mut dyn FnMut(Item<'a>) -> Flow,
    ) -> Flow {
        let facts = |expr: &ExprId| self.program.facts(*expr);
        match self.program.op(expr) {
            Op::Path(left, right) if !facts(right).needs.any_of(Needs::POSITION | Needs::SIZE) => self
                .try_each(*left, focus, &mut |item| {
                    node_of(&item, "XPTY0019")?;
                    self.try_each(*right, Focus::on(Some(&item)), &mut visit)
                }),
            Op::Set(SetOperator::Union, left, right)
                if [left, right].iter().all(|it| facts(it).class == Class::Nodes) =>
            {
                [*left, *right].into_iter().try_for_each(|part| self.try_each(part, focus, &mut visit))
            }
            Op::Range(first, last) => self
                .range(*first, *last, focus)?
                .try_for_each(|it| self.spend(1).map_err(Some).and_then(|()| visit(it))),
            _ => self.eval(expr, focus)?.iter().cloned().try_for_each(visit),
        }
    }

    /// How many items `input` has, or any number from `most` on if it has that many.
    pub(super) fn count(&self, input: ExprId, most: usize, focus: Focus<'_, 'a>) -> Result<usize> {
        match self.program.op(input) {
            Op::Walk { from, steps }
                if steps[0].axis.keeps_apart() || self.program.facts(*from).is_single =>
            {
                let mut count = 0;
                was_stopped(self.walk(*from, steps, focus, &mut |_| {
                    count += 1;
                    stop_if(count >= most)
                }))?;
                Ok(count)
            }
            Op::Range(first, last) => Ok(self.range(*first, *last, focus)?.size_hint().0),
            _ => Ok(self.eval(input, focus)?.len()),
        }
    }

    pub(super) fn combine(
        &self,
        operator: SetOperator,
        left: ExprId,
        right: ExprId,
        focus: Focus<'_, 'a>,
    ) -> Result<Sequence<'a>> {
        let (mut left, mut right) = (self.eval(left, focus)?, self.eval(right, focus)?);
        self.spend(left.len() + right.len())?;
        left.iter().chain(right.iter()).try_for_each(|item| node_of(item, "XPTY0004").map(drop))?;
        if operator == SetOperator::Union {
            left.append(right);
        } else {
            right.sort_nodes();
            let is_in_right =
                |item: &Item<'a>| right.binary_search_by_key(&item.as_node(), Item::as_node).is_ok();
            left = left
                .iter()
                .filter(|item| is_in_right(item) == (operator == SetOperator::Intersect))
                .cloned()
                .collect();
        }
        left.sort_nodes();
        Ok(left)
    }

    pub(super) fn compare_nodes(
        &self,
        comparison: Comparison,
        left: ExprId,
        right: ExprId,
        focus: Focus<'_, 'a>,
    ) -> Result<Sequence<'a>> {
        let node = |side: ExprId| self.item(side, focus)?.map(|item| node_of(&item, "XPTY0004")).transpose();
        Ok(node(left)?
            .zip(node(right)?)
            .map(|(left, right)| comparison.holds(Some(left.cmp(&right))))
            .into_iter()
            .collect())
    }
}

/// The truth of a predicate's value: a number stands for a position.
fn is_at(value: &Sequence, position: u32) -> Result<bool> {
    match value.first() {
        Some(Item::Atomic(number @ (Atomic::Decimal(..) | Atomic::Float(_) | Atomic::Double(_))))
            if value.len() == 1 =>
        {
            Ok(number.number() == f64::from(position))
        }
        _ => value.truth(),
    }
}
