//! Loops, variables, calls, arithmetic and casts.

use super::{Evaluator, Focus, STEPS_FOR_EACH_ITEM, with_more_stack};
use crate::xpath::error::fail;
use crate::xpath::expr::{Anchor, ExprId};
use crate::xpath::value::{Arithmetic, Atomic, AtomicType, Decimal, Item, Sequence};
use crate::xpath::{Error, Result};

impl<'a> Evaluator<'a> {
    #[inline]
    pub(super) fn concatenate(
        &self,
        parts: impl Iterator<Item = Result<Sequence<'a>>>,
    ) -> Result<Sequence<'a>> {
        let mut whole = Sequence::Empty;
        for part in parts {
            let part = part?;
            self.spend(if whole.is_empty() { 1 } else { 1 + part.len() * STEPS_FOR_EACH_ITEM })?;
            whole.append(part);
        }
        Ok(whole)
    }

    pub(super) fn map(&self, input: ExprId, body: ExprId, focus: Focus<'_, 'a>) -> Result<Sequence<'a>> {
        let input = self.eval(input, focus)?;
        self.concatenate(Focus::each(&input).map(|focus| self.eval(body, focus)))
    }

    fn with_current<T>(&self, item: Option<Item<'a>>, run: impl FnOnce() -> T) -> T {
        let outer = self.current.replace(item);
        let result = run();
        self.current.replace(outer);
        result
    }

    pub(super) fn with_local<T>(
        &self,
        slot: u32,
        value: Result<Sequence<'a>>,
        run: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        if let Err(error) = &value
            && error.limit().is_some()
        {
            return Err(error.clone());
        }
        let index = self.frame.get() + slot as usize;
        let mut locals = self.locals.borrow_mut();
        if locals.len() <= index {
            locals.resize(index + 1, Ok(Sequence::Empty));
        }
        let outer = std::mem::replace(&mut locals[index], value);
        drop(locals);
        let result = run();
        self.locals.borrow_mut()[index] = outer;
        result
    }

    /// Runs with local slots of its own, of which the first hold `arguments`.
    fn with_frame<T>(&self, arguments: impl IntoIterator<Item = Sequence<'a>>, run: impl FnOnce() -> T) -> T {
        let start = self.locals.borrow().len();
        let outer = self.frame.replace(start);
        self.locals.borrow_mut().extend(arguments.into_iter().map(Ok));
        let result = run();
        self.locals.borrow_mut().truncate(start);
        self.frame.set(outer);
        result
    }

    pub(super) fn variable(
        &self,
        anchor: Anchor,
        value: ExprId,
        focus: Focus<'_, 'a>,
    ) -> Result<Sequence<'a>> {
        let item = match anchor {
            Anchor::Document => self.document.map(|dom| dom.root().into()),
            Anchor::Current => self.current.borrow().clone(),
            Anchor::Context => focus.item.cloned(),
        };
        self.with_current(item.clone(), || self.with_frame([], || self.eval(value, Focus::on(item.as_ref()))))
            .map_err(|error| if anchor == Anchor::Document { error.global() } else { error })
    }

    pub(super) fn call_user(
        &self,
        index: u32,
        arguments: &[ExprId],
        focus: Focus<'_, 'a>,
    ) -> Result<Sequence<'a>> {
        let arguments: smallvec::SmallVec<[_; 4]> =
            arguments.iter().map(|it| self.eval(*it, focus)).collect::<Result<_>>()?;
        let (depth, limit) = (self.calls.get(), self.settings.limits.max_rule_depth);
        if depth >= limit {
            return Err(Error::past_limit(
                "limit.rule-depth",
                "the recursion of a function in the rules",
                limit,
                "max-rule-depth",
            ));
        }
        self.spend(20)?;
        self.calls.set(depth + 1);
        let run = || with_more_stack(|| self.eval(self.program.functions[index as usize], Focus::on(None)));
        let result = self.with_current(None, || self.with_frame(arguments, run));
        self.calls.set(depth);
        result
    }

    /// The first atomic value, as XPath 1.0 takes it.
    pub(in crate::xpath) fn first_atomic(
        &self,
        expr: ExprId,
        focus: Focus<'_, 'a>,
    ) -> Result<Option<Atomic<'a>>> {
        let first = self.eval(expr, focus)?.first().cloned().into_iter().collect();
        Ok(match self.atomize(first)?.first() {
            Some(Item::Atomic(value)) => Some(value.clone()),
            _ => None,
        })
    }

    #[inline(never)]
    pub(super) fn arithmetic(
        &self,
        operator: Arithmetic,
        left: ExprId,
        right: ExprId,
        is_1_0: bool,
        focus: Focus<'_, 'a>,
    ) -> Result<Option<Atomic<'a>>> {
        if is_1_0 {
            let operand = |side| Ok::<_, Error>(self.first_atomic(side, focus)?.unwrap_or(f64::NAN.into()));
            return operator.apply_in_1_0(operand(left)?, operand(right)?, self.zone).map(Some);
        }
        let Some(left) = self.atomic(left, focus)? else { return Ok(None) };
        let Some(right) = self.atomic(right, focus)? else { return Ok(None) };
        let result = operator.apply(left, right, self.zone)?;
        if let Atomic::Decimal(_, number @ Decimal::Large(_)) = &result {
            self.spend(number.words().pow(2))?;
        }
        Ok(Some(result))
    }

    #[inline(never)]
    pub(super) fn cast(
        &self,
        operand: ExprId,
        target: AtomicType,
        allows_empty: bool,
        focus: Focus<'_, 'a>,
    ) -> Result<Option<Atomic<'a>>> {
        match self.atomic(operand, focus)? {
            Some(value) => value.cast(target).map(Some),
            None if allows_empty => Ok(None),
            None => fail!("XPTY0004", "there is no value to cast to {target}"),
        }
    }

    /// `first to last`
    pub(super) fn range(
        &self,
        first: ExprId,
        last: ExprId,
        focus: Focus<'_, 'a>,
    ) -> Result<impl Iterator<Item = Item<'a>> + use<'a>> {
        let bound = |side: ExprId| match self
            .atomic(side, focus)?
            .map(|it| self.convert_atomic(it, AtomicType::Integer))
        {
            Some(Ok(Atomic::Decimal(_, number))) => Ok(Some(number)),
            Some(Err(error)) => Err(error),
            _ => Ok(None),
        };
        let (first, last) = bound(first)?.zip(bound(last)?).unwrap_or((1.into(), 0.into()));
        let most = if last < first { -1 } else { last.add(&first.negated()).to_i64().unwrap_or(i64::MAX) };
        Ok((0..=most)
            .map(move |offset| Atomic::Decimal(AtomicType::Integer, first.add(&offset.into())).into()))
    }
}
