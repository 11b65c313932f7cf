//! From texts to a [`Program`].
//!
//! The parser builds each expression through the methods here, bottom up. They pick the cheapest form
//! (`paths`, `logic`, `calls`), store equal expressions once, and note what is known of each (`facts`).
//! At the end `caching` decides which values are worth remembering.

mod caching;
mod calls;
mod facts;
mod guards;
mod logic;
mod paths;
mod patterns;

use std::hash::BuildHasher;
use std::sync::{Arc, OnceLock};

pub(super) use calls::expanded;
pub(super) use facts::{Class, Facts, Needs};
use foldhash::HashMap;
use foldhash::fast::RandomState;
use hashbrown::HashTable;
pub use patterns::Alternative;

use super::expr::{Anchor, ExprId, Literal, Op, SequenceType};
use super::program::{CodeList, Program};
use super::value::Atomic;
use super::{FUNCTIONS_NAMESPACE, Result, XSD_NAMESPACE, parse};
use crate::datatype::Scope;
use crate::datatype::pattern::Regex;
use crate::xml::dom::{Kind, Vocabulary};

/// What the text of an expression means where it stands.
#[derive(Clone, Copy)]
pub struct StaticContext<'c> {
    /// The empty prefix gives the namespace of element names without a prefix.
    pub namespaces: &'c dyn Scope,
    /// Where relative addresses start.
    pub base_uri: Option<&'c str>,
    /// Whether values are converted and compared as in XPath 1.0.
    pub is_1_0: bool,
    /// Whether XSLT's functions are known: `current`, `document`, `key` and others.
    pub is_xslt: bool,
    /// Whether a name without a prefix matches that local name in any namespace, and one with a prefix as a
    /// document writes it.
    pub ignores_namespaces: bool,
}

/// XPath 2.0, with the prefixes `xs` and `fn`.
impl Default for StaticContext<'_> {
    fn default() -> Self {
        struct Usual;
        impl Scope for Usual {
            fn resolve_prefix(&self, prefix: &str) -> Option<&str> {
                [("xs", XSD_NAMESPACE), ("fn", FUNCTIONS_NAMESPACE)]
                    .iter()
                    .find(|it| it.0 == prefix)
                    .map(|it| it.1)
            }
        }
        StaticContext {
            namespaces: &Usual,
            base_uri: None,
            is_1_0: false,
            is_xslt: false,
            ignores_namespaces: false,
        }
    }
}

/// An `xsl:function`.
struct UserFunction {
    parameters: Vec<Option<SequenceType>>,
    result: Option<SequenceType>,
    body: Option<ExprId>,
}

/// Collects expressions. A name of a variable, a function or a key is given as `{namespace}local`, or
/// as `local` alone if it has no namespace.
#[derive(Default)]
pub struct Compiler {
    ops: Vec<Op>,
    facts: Vec<Facts>,
    known: HashTable<ExprId>,
    hasher: RandomState,
    pub(crate) vocabulary: Vocabulary,
    /// What each node becomes before it is an operand of arithmetic, in place of a double.
    pub(crate) operand_conversion: Option<ExprId>,
    /// The expressions that the caller will evaluate.
    roots: Vec<ExprId>,
    /// The variables in scope, innermost last.
    variables: Vec<(String, ExprId)>,
    /// How many slots the local variables in scope take.
    slots: u32,
    externals: u32,
    functions: Vec<UserFunction>,
    function_names: HashMap<(String, usize), u32>,
    /// For each name, its declarations: all the nodes of a tree that it matches, and a node's values.
    keys: Vec<(String, Vec<(ExprId, ExprId)>)>,
    lists: Vec<CodeList>,
    list_numbers: HashMap<(ExprId, char), u32>,
    regexes: Vec<OnceLock<Arc<Regex>>>,
    regex_numbers: HashMap<(ExprId, Option<ExprId>), u32>,
    table_numbers: HashMap<(ExprId, Option<ExprId>), u32>,
    addresses: Vec<(String, u32)>,
    trees: u32,
    cache_slots: u32,
    has_computed_addresses: bool,
    asks_for_addresses: bool,
}

/// What [`Compiler::leave_scope`] goes back to.
#[derive(Clone, Copy)]
pub struct ScopeMark(usize, u32);

impl Compiler {
    /// Fails on a static error: bad syntax, or an unknown prefix, variable, function or type.
    pub fn compile(&mut self, text: &str, context: &StaticContext) -> Result<ExprId> {
        let expr = self.parse(text, context)?;
        Ok(self.keep(expr))
    }

    /// As [`Self::compile`], for an expression of which only the effective boolean value counts.
    pub fn compile_test(&mut self, text: &str, context: &StaticContext) -> Result<ExprId> {
        let expr = self.parse(text, context)?;
        let test = self.truth(expr);
        Ok(self.keep(test))
    }

    /// Reads a type such as `xs:string?`.
    pub fn sequence_type(&mut self, text: &str, context: &StaticContext) -> Result<SequenceType> {
        parse::sequence_type(self, text, context)
    }

    /// Declares a variable whose value each [`Evaluator`](super::Evaluator) is given, in this order.
    pub fn declare_external(&mut self, name: &str) {
        let variable = self.add(Op::External(self.externals));
        self.externals += 1;
        self.bind(name, variable);
    }

    pub fn enter_scope(&self) -> ScopeMark {
        ScopeMark(self.variables.len(), self.slots)
    }

    /// Forgets the variables that were declared since `mark`.
    pub fn leave_scope(&mut self, mark: ScopeMark) {
        self.variables.truncate(mark.0);
        self.slots = mark.1;
    }

    /// Forgets all variables, functions and keys, so that another rule set can have its own.
    pub(crate) fn forget_declarations(&mut self) {
        self.leave_scope(ScopeMark(0, 0));
        self.function_names.clear();
        self.keys.clear();
    }

    /// How many levels above the context node `expr` may look. [`u8::MAX`] stands for anywhere.
    pub(crate) fn reach(&self, expr: ExprId) -> u8 {
        self.facts(expr).reach
    }

    pub(crate) fn calls_current(&self, expr: ExprId) -> bool {
        self.facts(expr).needs.any_of(Needs::CURRENT)
    }

    /// Whether some expression reads a document whose address is known only when it runs.
    pub fn has_computed_addresses(&self) -> bool {
        self.has_computed_addresses
    }

    /// Whether some expression may need the address of the document that it runs on.
    pub fn asks_for_addresses(&self) -> bool {
        self.asks_for_addresses || self.has_computed_addresses
    }

    pub fn finish(mut self) -> Program {
        let nothing = self.empty();
        let functions: Vec<_> =
            self.functions.iter().map(|function| function.body.unwrap_or(nothing)).collect();
        self.roots.extend(&functions);
        self.add_caches();
        fn unset<T>(count: usize) -> Vec<OnceLock<T>> {
            std::iter::repeat_with(OnceLock::new).take(count).collect()
        }
        Program {
            ops: self.ops,
            facts: self.facts,
            vocabulary: Arc::new(self.vocabulary),
            functions,
            lists: self.lists,
            regexes: self.regexes,
            other_regexes: Default::default(),
            trees: unset(self.trees as usize),
            addresses: self.addresses,
            constants: unset(self.cache_slots as usize),
            tables: unset(self.table_numbers.len()),
        }
    }

    /// An expression to build others from. Pass the one that will be evaluated to [`Self::keep`].
    pub(crate) fn parse(&mut self, text: &str, context: &StaticContext) -> Result<ExprId> {
        let mark = self.enter_scope();
        let parsed = parse::expression(self, text, context);
        self.leave_scope(mark);
        parsed
    }

    pub(crate) fn keep(&mut self, expr: ExprId) -> ExprId {
        self.roots.push(expr);
        expr
    }

    pub(crate) fn add(&mut self, op: Op) -> ExprId {
        let hash = self.hasher.hash_one(&op);
        if let Some(&known) = self.known.find(hash, |known| self.ops[known.index()] == op) {
            return known;
        }
        let expr = ExprId(self.ops.len() as u32);
        self.facts.push(self.facts_of(&op));
        self.ops.push(op);
        self.known.insert_unique(hash, expr, |known| self.hasher.hash_one(&self.ops[known.index()]));
        expr
    }

    /// `operand`, with its nodes [converted](Self::operand_conversion).
    pub(crate) fn as_operand(&mut self, operand: ExprId) -> ExprId {
        let is_of_nodes = self.facts(operand).class == Class::Nodes;
        let conversion = self.operand_conversion.filter(|_| is_of_nodes || *self.op(operand) == Op::Context);
        conversion.map_or(operand, |body| self.add(Op::Map { input: operand, body }))
    }

    pub(crate) fn is_boolean(&self, expr: ExprId) -> bool {
        self.facts(expr).class == Class::Boolean
    }

    /// Whether it never has more than one item.
    pub(crate) fn is_single(&self, expr: ExprId) -> bool {
        self.facts(expr).is_single
    }

    pub(crate) fn op(&self, expr: ExprId) -> &Op {
        &self.ops[expr.index()]
    }

    fn facts(&self, expr: ExprId) -> Facts {
        self.facts[expr.index()]
    }

    pub(crate) fn literal(&mut self, value: impl Into<Atomic<'static>>) -> ExprId {
        self.add(Op::Literal(Literal(value.into())))
    }

    /// The text of a string literal.
    pub(crate) fn text_of(&self, expr: ExprId) -> Option<&str> {
        match self.op(expr) {
            Op::Literal(Literal(Atomic::Text(_, text))) => Some(text),
            _ => None,
        }
    }

    pub(crate) fn empty(&mut self) -> ExprId {
        self.add(Op::Sequence(Box::new([])))
    }

    pub(crate) fn sequence(&mut self, items: Vec<ExprId>) -> ExprId {
        if let [only] = items[..] { only } else { self.add(Op::Sequence(items.into())) }
    }

    pub(crate) fn convert(&mut self, value: ExprId, ty: Option<&SequenceType>) -> ExprId {
        ty.map_or(value, |ty| self.add(Op::Convert(value, Box::new(ty.clone()))))
    }

    /// A new node. `name` gives a QName, for an element or an attribute.
    pub(crate) fn construct(&mut self, kind: Kind, name: Option<ExprId>, content: ExprId) -> ExprId {
        let name = name.unwrap_or_else(|| self.empty());
        let is_constant = self.facts(name).is_constant() && self.facts(content).is_constant();
        let tree = is_constant.then(|| self.new_tree());
        self.add(Op::Construct { kind, name, content, tree })
    }

    fn new_tree(&mut self) -> u32 {
        self.trees += 1;
        self.trees - 1
    }

    pub(crate) fn bind(&mut self, name: &str, value: ExprId) {
        self.variables.push((name.to_owned(), value));
    }

    /// Declares a variable of the rules. Its value is computed when it is first needed.
    pub(crate) fn declare_variable(&mut self, name: &str, anchor: Anchor, value: ExprId) {
        let is_literal = matches!(self.op(value), Op::Literal(_));
        let variable = if is_literal { value } else { self.add(Op::Variable { anchor, value }) };
        self.bind(name, variable);
    }

    /// Declares a local variable, and returns its slot.
    pub(crate) fn declare_local(&mut self, name: &str) -> u32 {
        let variable = self.add(Op::Local(self.slots));
        self.bind(name, variable);
        self.slots += 1;
        self.slots - 1
    }

    pub(crate) fn variable(&self, name: &str) -> Option<ExprId> {
        self.variables.iter().rfind(|(declared, _)| declared == name).map(|(_, value)| *value)
    }
}
