//! A set of compiled expressions, shared by all threads.

use std::sync::{Arc, Mutex, OnceLock};

use foldhash::{HashMap, HashSet};
use smallvec::SmallVec;

use super::Result;
use super::compile::Facts;
use super::expr::{ExprId, Op};
use super::value::{Atomic, Item, Text};
use crate::datatype::pattern::Regex;
use crate::xml::dom::{Dom, NodeId, Vocabulary};

/// Compiled expressions, with the values that they compute once and keep for all documents.
pub struct Program {
    pub(super) ops: Vec<Op>,
    pub(super) facts: Vec<Facts>,
    pub(super) vocabulary: Arc<Vocabulary>,
    /// The bodies of the `xsl:function`s.
    pub(super) functions: Vec<ExprId>,
    pub(super) lists: Vec<CodeList>,
    pub(super) regexes: Vec<OnceLock<Arc<Regex>>>,
    /// Those whose pattern and flags come from a document.
    pub(super) other_regexes: Mutex<HashMap<(String, String), Arc<Regex>>>,
    /// The documents that expressions name, and the constant nodes that they construct.
    pub(super) trees: Vec<OnceLock<Result<Dom>>>,
    /// The addresses of those documents, each with its index in `trees`.
    pub(super) addresses: Vec<(String, u32)>,
    /// By the slot of [`Op::Cached`].
    pub(super) constants: Vec<OnceLock<Box<[Constant]>>>,
    /// `None` where a key is no string, so that a table cannot stand in for comparisons.
    pub(super) tables: Vec<OnceLock<Option<Table<'static>>>>,
}

/// An item that outlives the evaluation that made it.
pub(super) enum Constant {
    Atomic(Atomic<'static>),
    /// By its index in [`Program::trees`].
    Node(u32, NodeId),
}

/// The indexes of a sequence's items, by their keys.
#[derive(Default)]
pub(super) struct Table<'a> {
    pub indexes: HashMap<Text<'a>, SmallVec<[u32; 2]>>,
    /// Whether the keys stand for numbers. Two numbers may share a key, so a hit must then be tested.
    pub is_of_numbers: bool,
}

impl Table<'_> {
    /// `None` if the item is not of the table's kind. A float is of none: it equals decimals that differ as doubles.
    #[inline]
    pub fn key_of<'a>(&self, item: &Item<'a>) -> Option<Text<'a>> {
        match (item, self.is_of_numbers) {
            (Item::Atomic(Atomic::Text(_, text)), false) => Some(text.clone()),
            // The addition makes one zero of two.
            (Item::Atomic(number @ (Atomic::Decimal(..) | Atomic::Double(_))), true) => {
                Some((number.number() + 0.0).to_bits().to_string().into())
            }
            _ => None,
        }
    }
}

/// The codes of a text such as `' A B C '`.
pub(super) struct CodeList {
    pub separator: char,
    pub codes: HashSet<Box<str>>,
}

impl Program {
    /// A tree that the expressions run on must be built with this.
    pub fn vocabulary(&self) -> &Arc<Vocabulary> {
        &self.vocabulary
    }

    /// Loads the documents that expressions name by a constant address. `load` gets each absolute
    /// address once. Its error becomes that of any expression that needs the document.
    pub fn load_documents(&mut self, mut load: impl FnMut(&str, &Arc<Vocabulary>) -> Result<Dom>) {
        for (address, tree) in &self.addresses {
            let numbered = |mut dom: Dom| {
                dom.serial = tree + 1;
                dom
            };
            self.trees[*tree as usize] = OnceLock::from(load(address, &self.vocabulary).map(numbered));
        }
    }

    #[inline(always)]
    pub(super) fn op(&self, expr: ExprId) -> &Op {
        &self.ops[expr.index()]
    }

    #[inline(always)]
    pub(super) fn facts(&self, expr: ExprId) -> &Facts {
        &self.facts[expr.index()]
    }
}

impl std::fmt::Debug for Program {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Program").field("expressions", &self.ops.len()).finish_non_exhaustive()
    }
}
