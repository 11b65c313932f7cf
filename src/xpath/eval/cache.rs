//! Values and hash tables that are kept so as not to be computed again.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use super::{Evaluator, Focus, STEPS_FOR_EACH_ITEM, stop_if, was_stopped};
use crate::xpath::Result;
use crate::xpath::compile::Class;
use crate::xpath::expr::{ExprId, Op, Predicate, Validity};
use crate::xpath::program::{Constant, Program, Table};
use crate::xpath::value::{Atomic, Item, Sequence};

/// A shorter sequence is searched directly, unless it is the same for all documents.
const WORTH_A_TABLE: usize = 8;

const MOST_RECENT: usize = 512;

/// What one evaluation remembers. The program keeps what holds for all of them.
pub(super) struct Cache<'a> {
    slots: Box<[Cell<Slot>]>,
    /// The results of tests at nodes. Several tests may loop over the same nodes, so one result for each
    /// would not do. A slot and a node have one place here, which the next to want it takes over.
    recent: Box<[Cell<(u32, Slot)>]>,
    values: RefCell<Vec<Sequence<'a>>>,
    tables: RefCell<Vec<KeptTable<'a>>>,
}

/// A table's number, the sequence that it was made of, and the table.
type KeptTable<'a> = (u32, Rc<Vec<Item<'a>>>, Option<Rc<Table<'a>>>);

/// The node that a value was computed at: the serial of its tree, and its number there.
type Key = (u32, u64);

#[derive(Clone, Copy, Default)]
struct Slot {
    tree: u32,
    node: u64,
    /// 0 while it is unset. Otherwise one more than a boolean, or than an index into `values`.
    state: u32,
}

impl Cache<'_> {
    pub fn new(program: &Program) -> Self {
        let slots = vec![Cell::default(); program.constants.len()].into();
        let recent =
            vec![Cell::default(); program.constants.len().next_power_of_two().min(MOST_RECENT)].into();
        Cache { slots, recent, values: RefCell::default(), tables: RefCell::default() }
    }

    #[inline]
    fn get(&self, slot: u32, key: Key) -> Option<u32> {
        let Slot { tree, node, state } = self.slots[slot as usize].get();
        state.checked_sub(1).filter(|_| (tree, node) == key)
    }

    #[inline]
    fn set(&self, slot: u32, (tree, node): Key, state: u32) {
        self.slots[slot as usize].set(Slot { tree, node, state: state + 1 });
    }
}

impl<'a> Evaluator<'a> {
    /// `None` where the value depends on an item that is no node.
    #[inline]
    fn key(&self, validity: Validity, focus: Focus<'_, 'a>) -> Option<Key> {
        let node = match validity {
            Validity::Always | Validity::Evaluation => return Some((0, 0)),
            Validity::Tree => return Some((focus.item?.as_node()?.dom.serial, 0)),
            Validity::Current => self.current.borrow().as_ref()?.as_node()?,
            Validity::Node => focus.item?.as_node()?,
        };
        Some((node.dom.serial, node.id.number()))
    }

    #[inline(never)]
    pub(super) fn cached_test(
        &self,
        validity: Validity,
        slot: u32,
        plain: ExprId,
        focus: Focus<'_, 'a>,
    ) -> Result<bool> {
        if self.program.facts(plain).class != Class::Boolean {
            return self.cached(validity, slot, plain, focus)?.truth();
        }
        let Some(key) = self.key(validity, focus) else { return self.test(plain, focus) };
        if validity == Validity::Node {
            let place = &self.cache.recent
                [(slot as usize * 31 + (key.1 >> 32) as usize) & (self.cache.recent.len() - 1)];
            if let (known, Slot { tree, node, state: state @ 1.. }) = place.get()
                && (known, (tree, node)) == (slot, key)
            {
                return Ok(state == 2);
            }
            let holds = self.test(plain, focus)?;
            place.set((slot, Slot { tree: key.0, node: key.1, state: 1 + u32::from(holds) }));
            return Ok(holds);
        }
        if let Some(known) = self.cache.get(slot, key) {
            return Ok(known == 1);
        }
        let holds = match validity {
            Validity::Always => self.constant(slot, plain, focus)?.truth()?,
            _ => self.test(plain, focus)?,
        };
        self.cache.set(slot, key, holds.into());
        Ok(holds)
    }

    #[inline(never)]
    pub(super) fn cached(
        &self,
        validity: Validity,
        slot: u32,
        plain: ExprId,
        focus: Focus<'_, 'a>,
    ) -> Result<Sequence<'a>> {
        if self.program.facts(plain).class == Class::Boolean {
            return Ok(self.cached_test(validity, slot, plain, focus)?.into());
        }
        let Some(key) = self.key(validity, focus) else { return self.eval(plain, focus) };
        if let Some(index) = self.cache.get(slot, key) {
            return Ok(self.cache.values.borrow()[index as usize].clone());
        }
        let value = if validity == Validity::Always {
            self.constant(slot, plain, focus)
        } else {
            self.eval(plain, focus)
        }?;
        let mut values = self.cache.values.borrow_mut();
        let index = self.cache.slots[slot as usize].get().state.checked_sub(1).unwrap_or(values.len() as u32);
        match values.get_mut(index as usize) {
            Some(earlier) => *earlier = value.clone(),
            None => values.push(value.clone()),
        }
        self.cache.set(slot, key, index);
        Ok(value)
    }

    fn constant(&self, slot: u32, plain: ExprId, focus: Focus<'_, 'a>) -> Result<Sequence<'a>> {
        let kept = &self.program.constants[slot as usize];
        if let Some(constants) = kept.get() {
            return constants.iter().map(|constant| self.item_of(constant)).collect();
        }
        let value = self.eval(plain, focus)?;
        let constant = |item: &Item| match item {
            Item::Atomic(atomic) => Constant::Atomic(atomic.clone().into_owned()),
            Item::Node(node) => Constant::Node(node.dom.serial - 1, node.id),
        };
        kept.get_or_init(|| value.iter().map(constant).collect());
        Ok(value)
    }

    fn item_of(&self, constant: &'a Constant) -> Result<Item<'a>> {
        Ok(match constant {
            Constant::Atomic(atomic) => atomic.borrowed().into(),
            Constant::Node(tree, id) => self.loaded(*tree)?.node(*id).into(),
        })
    }

    /// Calls `search` with the table of `input`'s keys, or of its items. `None` if there is no such table.
    #[inline]
    fn with_table<T>(
        &self,
        number: u32,
        (input, key): (ExprId, Option<ExprId>),
        focus: Focus<'_, 'a>,
        search: impl FnOnce(&Table<'a>) -> Result<Option<T>>,
    ) -> Result<Option<T>> {
        if self.program.facts(input).is_constant() {
            let kept = &self.program.tables[number as usize];
            if kept.get().is_none() {
                let table = self.table_of(&self.eval(input, focus)?, key)?;
                kept.get_or_init(|| {
                    table.map(|Table { indexes, is_of_numbers }| Table {
                        indexes: indexes.into_iter().map(|(key, at)| (key.into_owned(), at)).collect(),
                        is_of_numbers,
                    })
                });
            }
            return kept.get().and_then(Option::as_ref).map_or(Ok(None), search);
        }
        let items = match self.eval(input, focus)? {
            Sequence::Many(items) if items.len() > WORTH_A_TABLE => items,
            _ => return Ok(None),
        };
        let is_it = |(known, made_of, _): &&(u32, Rc<_>, _)| *known == number && Rc::ptr_eq(made_of, &items);
        let known = self.cache.tables.borrow().iter().find(is_it).map(|(.., table)| table.clone());
        let table = match known {
            Some(table) => table,
            None => {
                let table = self.table_of(&items, key)?.map(Rc::new);
                let mut tables = self.cache.tables.borrow_mut();
                tables.retain(|(known, ..)| *known != number);
                tables.push((number, items, table.clone()));
                table
            }
        };
        table.map_or(Ok(None), |table| search(&table))
    }

    /// `None` unless the keys are all strings, or all numbers.
    #[cold]
    fn table_of(&self, items: &[Item<'a>], key: Option<ExprId>) -> Result<Option<Table<'a>>> {
        self.spend(items.len() * STEPS_FOR_EACH_ITEM)?;
        let mut table = Table::default();
        for (item, index) in items.iter().zip(0..) {
            let keys =
                key.map_or_else(|| Ok(item.clone().into()), |key| self.eval(key, Focus::on(Some(item))))?;
            for key in self.atomize(keys)?.iter() {
                if table.indexes.is_empty() {
                    table.is_of_numbers = table.key_of(key).is_none();
                }
                let Some(key) = table.key_of(key) else { return Ok(None) };
                table.indexes.entry(key).or_default().push(index);
            }
        }
        Ok(Some(table))
    }

    pub(super) fn among(
        &self,
        [value, set, plain]: [ExprId; 3],
        table: u32,
        focus: Focus<'_, 'a>,
    ) -> Result<bool> {
        let found = self.with_table(table, (set, None), focus, |table| {
            if table.is_of_numbers {
                return Ok(None);
            }
            let mut are_strings = true;
            let is_found = was_stopped(self.try_each(value, focus, &mut |item| {
                self.try_atoms(item, |atom| {
                    are_strings = matches!(atom, Atomic::Text(..));
                    stop_if(!are_strings || table.indexes.contains_key(&*atom.string()))
                })
            }))?;
            Ok(are_strings.then_some(is_found))
        })?;
        found.map_or_else(|| self.test(plain, focus), Ok)
    }

    pub(super) fn lookup(
        &self,
        [input, key, probe, plain]: [ExprId; 4],
        table: u32,
        focus: Focus<'_, 'a>,
    ) -> Result<Sequence<'a>> {
        let indexes = self.with_table(table, (input, Some(key)), focus, |table| {
            let mut indexes = smallvec::SmallVec::<[u32; 8]>::new();
            for wanted in self.atomize(self.eval(probe, focus)?)?.iter() {
                let Some(wanted) = table.key_of(wanted) else { return Ok(None) };
                let found = table.indexes.get(&*wanted).map_or(&[][..], |found| found);
                self.spend(1 + found.len() * STEPS_FOR_EACH_ITEM)?;
                indexes.extend_from_slice(found);
            }
            indexes.sort_unstable();
            indexes.dedup();
            Ok(Some((indexes, table.is_of_numbers)))
        })?;
        let Some((indexes, needs_test)) = indexes else {
            return self.filter(self.eval(input, focus)?, Predicate::Test(plain));
        };
        let found = self.items_at(input, &indexes, focus)?;
        if needs_test { self.filter(found, Predicate::Test(plain)) } else { Ok(found) }
    }

    fn items_at(&self, input: ExprId, indexes: &[u32], focus: Focus<'_, 'a>) -> Result<Sequence<'a>> {
        // A long code list need not be made a sequence for each document.
        if let Op::Cached { validity: Validity::Always, slot, .. } = self.program.op(input)
            && let Some(constants) = self.program.constants[*slot as usize].get()
        {
            return indexes.iter().map(|&index| self.item_of(&constants[index as usize])).collect();
        }
        let items = self.eval(input, focus)?;
        Ok(indexes.iter().map(|&index| items[index as usize].clone()).collect())
    }
}
