//! Running expressions.
//!
//! There are three ways in: `eval` gives a whole value, `test` a boolean, and `try_each` hands the
//! items to a caller who may stop early. Each expression has its logic in one of them.

mod cache;
mod compare;
mod explain;
mod operators;
mod settings;
mod single;
mod trees;
mod typing;
mod walk;

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use cache::Cache;
pub use explain::Mismatch;
use foldhash::HashMap;
use settings::Link;
pub use settings::{Documents, Settings, Types};

use super::error::fail;
use super::expr::{ExprId, Op};
use super::program::Program;
use super::value::{Atomic, Comparison, Item, Moment, Sequence, Text};
use super::with_more_stack;
use super::{Error, Result, functions};
use crate::datatype::pattern::Regex;
use crate::xml::dom::{Dom, Kind, Node};

/// The steps that each element or attribute of the document adds to `--max-rule-steps`.
const STEPS_FOR_EACH_NODE: usize = 500;
/// The steps that an item costs when it is put in a sequence. So the limit on steps bounds memory too.
pub(super) const STEPS_FOR_EACH_ITEM: usize = 8;

/// Runs a program's expressions on one document. It remembers values, so the document must not change.
pub struct Evaluator<'a> {
    pub(super) program: &'a Program,
    pub(super) settings: &'a Settings<'a>,
    document: Option<&'a Dom>,
    externals: Vec<Sequence<'a>>,
    /// The implicit time zone, in minutes.
    pub(super) zone: i16,
    now: Cell<Option<Moment>>,
    steps_left: Cell<i64>,
    calls: Cell<usize>,
    current: RefCell<Option<Item<'a>>>,
    /// The local variables of all the functions that are running. The error of one shows when it is read.
    locals: RefCell<Vec<Result<Sequence<'a>>>>,
    /// Where the innermost function's start.
    frame: Cell<usize>,
    cache: Cache<'a>,
    /// The computed regular expressions, by their patterns and flags.
    pub(super) regexes: RefCell<HashMap<(Text<'a>, Text<'a>), Arc<Regex>>>,
    last_tree: Cell<&'a Link>,
    opened: RefCell<Vec<(String, &'a Dom)>>,
}

/// The context item with its position and size.
#[derive(Clone, Copy)]
pub(super) struct Focus<'f, 'a> {
    pub item: Option<&'f Item<'a>>,
    /// The size and the position share one number, so that a focus is passed in two registers.
    place: u64,
}

/// How a visit of items ends early: with an error, or with `None` when the visitor has seen enough.
pub(super) type Flow = Result<(), Option<Error>>;

/// Whether the visitor stopped the visit.
#[inline]
pub(super) fn was_stopped(flow: Flow) -> Result<bool> {
    flow.map_or_else(|halt| halt.map_or(Ok(true), Err), |()| Ok(false))
}

#[inline]
pub(super) fn stop_if(is_enough: bool) -> Flow {
    if is_enough { Err(None) } else { Ok(()) }
}

impl<'f, 'a> Focus<'f, 'a> {
    #[inline]
    pub fn new(item: Option<&'f Item<'a>>, position: u32, size: u32) -> Self {
        Focus { item, place: u64::from(size) << 32 | u64::from(position) }
    }

    #[inline]
    pub fn on(item: Option<&'f Item<'a>>) -> Self {
        Focus::new(item, 1, 1)
    }

    pub fn position(self) -> u32 {
        self.place as u32
    }

    pub fn size(self) -> u32 {
        (self.place >> 32) as u32
    }

    /// The focus on each of `items`.
    #[inline]
    pub fn each(items: &'f [Item<'a>]) -> impl Iterator<Item = Focus<'f, 'a>> {
        items.iter().zip(1..).map(|(item, position)| Focus::new(Some(item), position, items.len() as u32))
    }

    #[inline]
    pub fn item(self) -> Result<&'f Item<'a>> {
        self.item.ok_or_else(|| Error::new("XPDY0002", "there is no context item here"))
    }

    #[inline]
    pub fn node(self) -> Result<Node<'a>> {
        match self.item()? {
            Item::Node(node) => Ok(*node),
            item => fail!("XPTY0020", "a path cannot start at {}", item.describe()),
        }
    }
}

impl<'a> Evaluator<'a> {
    /// `document` is the one that is being judged. It must be built with the program's vocabulary.
    pub fn new(program: &'a Program, document: Option<&'a Dom>, settings: &'a Settings<'a>) -> Self {
        let allowance = document.map_or(0, Dom::node_count).saturating_mul(STEPS_FOR_EACH_NODE);
        let steps = settings.limits.max_rule_steps.saturating_add(allowance);
        Evaluator {
            program,
            settings,
            document,
            externals: Vec::new(),
            zone: settings.now.and_then(|now| now.zone_minutes).unwrap_or(0),
            now: Cell::new(settings.now),
            steps_left: Cell::new(steps.try_into().unwrap_or(i64::MAX)),
            calls: Cell::new(0),
            current: RefCell::new(None),
            locals: RefCell::default(),
            frame: Cell::new(0),
            cache: Cache::new(program),
            regexes: RefCell::default(),
            last_tree: Cell::new(&settings.trees.first),
            opened: RefCell::default(),
        }
    }

    /// Gives the external variables their values, in the order of their declarations.
    pub fn with_variables(mut self, values: Vec<Sequence<'a>>) -> Self {
        self.externals = values;
        self
    }

    /// The value of `expr`, with `item` as the context item and as `current()`.
    pub fn evaluate(&self, expr: ExprId, item: Option<Item<'a>>) -> Result<Sequence<'a>> {
        self.current.replace(item.clone());
        self.eval(expr, Focus::on(item.as_ref()))
    }

    /// The effective boolean value of `expr`.
    #[inline]
    pub fn holds(&self, expr: ExprId, item: Option<Item<'a>>) -> Result<bool> {
        self.current.replace(item.clone());
        self.test(expr, Focus::on(item.as_ref()))
    }

    /// As [`Self::holds`], for many tests at one item.
    #[inline]
    pub fn tests_at<'f>(&'f self, item: &'f Item<'a>) -> impl Fn(ExprId) -> Result<bool> + 'f {
        self.current.replace(Some(item.clone()));
        move |expr| self.test(expr, Focus::on(Some(item)))
    }

    /// Counts work against `--max-rule-steps`.
    #[inline]
    pub fn spend(&self, steps: usize) -> Result<()> {
        let left = self.steps_left.get().wrapping_sub(steps.min(1 << 48) as i64);
        self.steps_left.set(left);
        if left < 0 { Err(self.out_of_steps()) } else { Ok(()) }
    }

    #[cold]
    fn out_of_steps(&self) -> Error {
        let limit = self.settings.limits.max_rule_steps;
        Error::past_limit(
            "limit.rule-steps",
            "the work of the rules on this document",
            limit,
            "max-rule-steps",
        )
    }

    pub(super) fn now(&self) -> Result<Moment> {
        let now =
            self.now.get().map_or_else(|| Moment::from_unix(jiff::Timestamp::now().as_nanosecond()), Ok)?;
        self.now.set(Some(now));
        Ok(now)
    }

    pub(super) fn eval(&self, expr: ExprId, focus: Focus<'_, 'a>) -> Result<Sequence<'a>> {
        match self.program.op(expr) {
            Op::Literal(literal) => Ok(literal.0.borrowed().into()),
            Op::Context => Ok(focus.item()?.clone().into()),
            Op::Walk { from, steps } => self.walk_all(*from, steps, focus),
            Op::Call(call) => functions::call(self, call, focus),
            Op::Cached { validity, slot, plain } => self.cached(*validity, *slot, *plain, focus),
            Op::Local(slot) => self.locals.borrow()[self.frame.get() + *slot as usize].clone(),
            Op::Cast { operand, target, allows_empty } => {
                Ok(self.cast(*operand, *target, *allows_empty, focus)?.into_iter().collect())
            }
            Op::Arithmetic { operator, left, right, is_1_0 } => {
                Ok(self.arithmetic(*operator, *left, *right, *is_1_0, focus)?.into_iter().collect())
            }
            op => self.eval_rarer(expr, op, focus),
        }
    }

    /// Kept out of line, so that the common expressions need a small frame.
    #[inline(never)]
    fn eval_rarer(&self, expr: ExprId, op: &'a Op, focus: Focus<'_, 'a>) -> Result<Sequence<'a>> {
        match op {
            Op::Sequence(parts) => self.concatenate(parts.iter().map(|part| self.eval(*part, focus))),
            Op::Root => Ok(self.root(focus)?.into()),
            Op::Current => Ok(Focus::on(self.current.borrow().as_ref()).item()?.clone().into()),
            Op::External(index) => match self.externals.get(*index as usize) {
                Some(value) => Ok(value.clone()),
                None => fail!("XPDY0002", "a variable has no value"),
            },
            Op::Path(left, right) => self.path(*left, *right, focus),
            Op::Map { input, body } => self.map(*input, *body, focus),
            Op::Filter { input, predicate } => self.filter(self.eval(*input, focus)?, *predicate),
            Op::Lookup { input, key, probe, table, plain } => {
                self.lookup([*input, *key, *probe, *plain], *table, focus)
            }
            Op::Set(operator, left, right) => self.combine(*operator, *left, *right, focus),
            Op::Range(first, last) => {
                let range = self.range(*first, *last, focus)?;
                self.spend(range.size_hint().0.saturating_mul(STEPS_FOR_EACH_ITEM))?;
                Ok(range.collect())
            }
            Op::If { test, then, otherwise } => {
                self.eval(if self.test(*test, focus)? { *then } else { *otherwise }, focus)
            }
            Op::Count(input) => Ok(self.count(*input, usize::MAX, focus)?.into()),
            Op::Compare { style: super::expr::Style::Value, comparison, left, right } => {
                Ok(self.compare_values(*comparison, *left, *right, focus)?.into_iter().collect())
            }
            Op::CompareNodes(comparison, left, right) => {
                self.compare_nodes(*comparison, *left, *right, focus)
            }
            Op::Sign { operand, is_minus } => self
                .atomic(*operand, focus)?
                .map(|value| super::value::negate(value, *is_minus))
                .into_iter()
                .collect(),
            Op::For { slot, input, body } => {
                let input = self.eval(*input, focus)?;
                let each = |item: &Item<'a>| {
                    self.with_local(*slot, Ok(item.clone().into()), || self.eval(*body, focus))
                };
                self.concatenate(input.iter().map(each))
            }
            Op::Let { slot, value, body } => {
                self.with_local(*slot, self.eval(*value, focus), || self.eval(*body, focus))
            }
            Op::Treat(operand, ty) => self.treat(self.eval(*operand, focus)?, ty),
            Op::Convert(operand, ty) => self.convert(self.eval(*operand, focus)?, ty),
            Op::UserCall(index, arguments) => self.call_user(*index, arguments, focus),
            Op::Variable { anchor, value } => self.variable(*anchor, *value, focus),
            Op::Document(tree) => Ok(self.loaded(*tree)?.root().into()),
            Op::Construct { kind, name, content, tree } => {
                self.construct(*kind, *name, *content, *tree, focus)
            }
            Op::Deep(plain) => with_more_stack(|| self.eval(*plain, focus)),
            // All the others are booleans.
            _ => Ok(self.test(expr, focus)?.into()),
        }
    }

    /// The effective boolean value. It only picks the function that does the work, and so needs no frame.
    pub(super) fn test(&self, expr: ExprId, focus: Focus<'_, 'a>) -> Result<bool> {
        match self.program.op(expr) {
            Op::And(tests) => self.any_is(false, tests, focus),
            Op::Or(tests) => self.any_is(true, tests, focus),
            Op::Not(test) => self.is_not(*test, focus),
            Op::Exists(input) => self.exists(*input, focus),
            Op::Compare { comparison, style, left, right } => {
                self.compare(*comparison, *style, *left, *right, focus)
            }
            Op::Cached { validity, slot, plain } => self.cached_test(*validity, *slot, *plain, focus),
            Op::CountIs { input, comparison, number } => self.count_is(*input, *comparison, *number, focus),
            op => self.test_rarer(expr, op, focus),
        }
    }

    /// `decisive` if any of the tests is, and else its opposite.
    #[inline(never)]
    fn any_is(&self, decisive: bool, tests: &[ExprId], focus: Focus<'_, 'a>) -> Result<bool> {
        for test in tests {
            if self.test(*test, focus)? == decisive {
                return Ok(decisive);
            }
        }
        Ok(!decisive)
    }

    #[inline(never)]
    fn is_not(&self, test: ExprId, focus: Focus<'_, 'a>) -> Result<bool> {
        Ok(!self.test(test, focus)?)
    }

    #[inline(never)]
    fn count_is(
        &self,
        input: ExprId,
        comparison: Comparison,
        number: u32,
        focus: Focus<'_, 'a>,
    ) -> Result<bool> {
        let count = self.count(input, number as usize + 1, focus)?;
        Ok(comparison.holds(Some(count.cmp(&(number as usize)))))
    }

    #[inline(never)]
    fn test_rarer(&self, expr: ExprId, op: &'a Op, focus: Focus<'_, 'a>) -> Result<bool> {
        match op {
            Op::Truth(value) => self.test(*value, focus),
            Op::Call(call) => match functions::call_for_text(self, call, focus) {
                Some(text) => Ok(!text?.is_empty()),
                None => functions::call(self, call, focus)?.truth(),
            },
            Op::Among { value, set, table, plain } => self.among([*value, *set, *plain], *table, focus),
            Op::InList { value, list, plain } => self.in_list(*value, *list, *plain, focus),
            Op::IsIn(nodes) => {
                let node = Some(focus.node()?);
                Ok(self.eval(*nodes, focus)?.binary_search_by_key(&node, Item::as_node).is_ok())
            }
            Op::Quantified { is_every, slot, input, test } => {
                let decides = self.try_each(*input, focus, &mut |item| {
                    stop_if(self.with_local(*slot, Ok(item.into()), || self.test(*test, focus))? != *is_every)
                });
                Ok(was_stopped(decides)? != *is_every)
            }
            Op::InstanceOf(operand, ty) => Ok(self.is_instance(&self.eval(*operand, focus)?, ty)),
            Op::Castable { operand, target, allows_empty } => {
                Ok(match &*self.atomize(self.eval(*operand, focus)?)? {
                    [] => *allows_empty,
                    [Item::Atomic(value)] => value.clone().cast(*target).is_ok(),
                    _ => false,
                })
            }
            _ => self.eval(expr, focus)?.truth(),
        }
    }

    /// Visits each item at least once, in any order.
    #[inline]
    pub(super) fn try_each(
        &self,
        expr: ExprId,
        focus: Focus<'_, 'a>,
        visit: &mut impl FnMut(Item<'a>) -> Flow,
    ) -> Flow {
        match self.program.op(expr) {
            Op::Walk { from, steps } => self.walk(*from, steps, focus, &mut |node| visit(node.into())),
            Op::Context => visit(focus.item()?.clone()),
            Op::Path(..) | Op::Set(..) | Op::Range(..) => self.try_each_rarer(expr, focus, visit),
            _ => match self.eval(expr, focus)? {
                Sequence::One(item) => visit(item),
                items => items
                    .iter()
                    .try_for_each(|item| self.spend(1).map_err(Some).and_then(|()| visit(item.clone()))),
            },
        }
    }

    #[inline]
    fn root(&self, focus: Focus<'_, 'a>) -> Result<Node<'a>> {
        let root = focus.node()?.dom.root();
        if root.kind() != Kind::Document {
            fail!("XPDY0050", "a path cannot start with / here: the root is {}", Item::Node(root).describe());
        }
        Ok(root)
    }

    /// Visits the typed value of an item.
    #[inline(always)]
    pub(super) fn try_atoms(&self, item: Item<'a>, mut visit: impl FnMut(Atomic<'a>) -> Flow) -> Flow {
        match item {
            Item::Atomic(value) => visit(value),
            Item::Node(node) if self.settings.types.is_none() => visit(typing::untyped_value(node)),
            Item::Node(node) => self.typed_value(node)?.into_iter().try_for_each(visit),
        }
    }
}
