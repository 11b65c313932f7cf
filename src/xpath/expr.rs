//! Compiled expressions. They lie in one array and refer to their operands by index.

use std::hash::{Hash, Hasher};

use super::functions::Function;
use super::value::{Arithmetic, Atomic, AtomicType, Comparison};
use crate::xml::dom::{Kind, Symbol};

/// An expression of a [`Program`](super::Program). Equal expressions have one id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ExprId(pub(super) u32);

impl ExprId {
    #[inline]
    pub(super) fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Literal(Literal),
    /// `(a, b)`, or `()`
    Sequence(Box<[ExprId]>),
    /// `.`
    Context,
    /// `/`
    Root,
    /// `current()`
    Current,
    /// A variable of `for`, `let`, `some` or `every`, or a function's parameter, by its slot.
    Local(u32),
    /// A variable that the caller gives its value.
    External(u32),

    /// Axis steps from each node of `from`. Only a first step can reach a node twice, and it is then the only one.
    Walk {
        from: ExprId,
        steps: Box<[Step]>,
    },
    /// `left/right`, where `right` is no axis step.
    Path(ExprId, ExprId),
    /// `input ! body`
    Map {
        input: ExprId,
        body: ExprId,
    },
    Filter {
        input: ExprId,
        predicate: Predicate,
    },
    Set(SetOperator, ExprId, ExprId),
    Range(ExprId, ExprId),

    /// The operands of these four are booleans.
    And(Box<[ExprId]>),
    Or(Box<[ExprId]>),
    Not(ExprId),
    If {
        test: ExprId,
        then: ExprId,
        otherwise: ExprId,
    },
    /// The effective boolean value.
    Truth(ExprId),
    Exists(ExprId),
    Count(ExprId),

    Compare {
        comparison: Comparison,
        style: Style,
        left: ExprId,
        right: ExprId,
    },
    /// `is`, `<<` and `>>`
    CompareNodes(Comparison, ExprId, ExprId),
    Arithmetic {
        operator: Arithmetic,
        left: ExprId,
        right: ExprId,
        is_1_0: bool,
    },
    Sign {
        operand: ExprId,
        is_minus: bool,
    },

    For {
        slot: u32,
        input: ExprId,
        body: ExprId,
    },
    Let {
        slot: u32,
        value: ExprId,
        body: ExprId,
    },
    Quantified {
        is_every: bool,
        slot: u32,
        input: ExprId,
        test: ExprId,
    },

    InstanceOf(ExprId, Box<SequenceType>),
    Treat(ExprId, Box<SequenceType>),
    /// The conversion of a function's argument or result, or of a variable with `as`.
    Convert(ExprId, Box<SequenceType>),
    Cast {
        operand: ExprId,
        target: AtomicType,
        allows_empty: bool,
    },
    Castable {
        operand: ExprId,
        target: AtomicType,
        allows_empty: bool,
    },

    Call(Call),
    /// A call of an `xsl:function`, by its index.
    UserCall(u32, Box<[ExprId]>),
    /// A variable of the rules: `value`, evaluated where the variable was declared.
    Variable {
        anchor: Anchor,
        value: ExprId,
    },
    /// The document node of a tree that is loaded with the program.
    Document(u32),
    /// A new node. If it is the same for every document, `tree` says where the program keeps it.
    Construct {
        kind: Kind,
        name: ExprId,
        content: ExprId,
        tree: Option<u32>,
    },

    // The rest are faster forms of the above. `plain` is what they stand for.
    /// `count(input) = number` and the like, which counts no further than it must.
    CountIs {
        input: ExprId,
        comparison: Comparison,
        number: u32,
    },
    /// `value = set`, by a hash table of a `set` that seldom changes.
    Among {
        value: ExprId,
        set: ExprId,
        table: u32,
        plain: ExprId,
    },
    /// `contains(' A B C ', concat(' ', value, ' '))`, by a hash table of the codes.
    InList {
        value: ExprId,
        list: u32,
        plain: ExprId,
    },
    /// `input[key = probe]`, by a hash table of the keys of an `input` that seldom changes. `plain` is the predicate.
    Lookup {
        input: ExprId,
        key: ExprId,
        probe: ExprId,
        table: u32,
        plain: ExprId,
    },
    /// Whether the context node is among these nodes, which are in document order.
    IsIn(ExprId),
    /// `plain`, remembered for as long as its value cannot change.
    Cached {
        validity: Validity,
        slot: u32,
        plain: ExprId,
    },
    /// `plain`, which lies so deep in its expression that the stack may have to grow.
    Deep(ExprId),
}

#[derive(Clone, Debug)]
pub struct Literal(pub Atomic<'static>);

impl PartialEq for Literal {
    fn eq(&self, other: &Literal) -> bool {
        let namespace = |literal: &Literal| match &literal.0 {
            Atomic::QName(_, name) => name.namespace.clone(),
            _ => String::new(),
        };
        self.0.ty() == other.0.ty()
            && self.0.string() == other.0.string()
            && namespace(self) == namespace(other)
    }
}

impl Eq for Literal {}

impl Hash for Literal {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.string().hash(state);
    }
}

/// A call of a function of the library.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Call {
    pub function: &'static Function,
    pub arguments: Box<[ExprId]>,
    /// Whether arguments are converted as in XPath 1.0.
    pub is_1_0: bool,
    /// Where the program keeps the function's regular expression, if that is a constant.
    pub regex: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Style {
    /// `eq`
    Value,
    /// `=`
    General,
    /// `=` in XPath 1.0
    General1,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SetOperator {
    Union,
    Intersect,
    Except,
}

/// The context item of a variable's value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Anchor {
    /// The root of the document that is being judged.
    Document,
    /// The node that the rule has matched.
    Current,
    /// The context item where the variable is used, which is then `current()` too. For the parts of a key.
    Context,
}

/// For how long a value cannot change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Validity {
    Always,
    /// While one document is being judged.
    Evaluation,
    /// While the context node is in the same tree.
    Tree,
    /// While `current()` is the same node.
    Current,
    /// While the context item is the same node.
    Node,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Step {
    pub axis: Axis,
    pub test: Test,
    pub predicates: Vec<Predicate>,
}

impl Step {
    pub fn new(axis: Axis, test: Test) -> Step {
        Step { axis, test, predicates: Vec::new() }
    }

    #[inline]
    pub fn is_positional(&self) -> bool {
        self.predicates.iter().any(|predicate| !matches!(predicate, Predicate::Test(_)))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Predicate {
    /// A boolean that does not depend on the position.
    Test(ExprId),
    /// `[3]`
    At(u32),
    /// One that may be a number, or that calls `position()` or `last()`.
    Positional(ExprId),
}

impl Predicate {
    pub fn expr(self) -> Option<ExprId> {
        match self {
            Predicate::Test(expr) | Predicate::Positional(expr) => Some(expr),
            Predicate::At(_) => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Axis {
    Child,
    Attribute,
    Itself,
    Parent,
    Descendant,
    DescendantOrSelf,
    Ancestor,
    AncestorOrSelf,
    FollowingSibling,
    PrecedingSibling,
    Following,
    Preceding,
    Namespace,
}

impl Axis {
    /// Whether it never leads from two nodes to the same one.
    pub fn keeps_apart(self) -> bool {
        matches!(self, Axis::Child | Axis::Attribute | Axis::Itself | Axis::Namespace)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Test {
    /// `node()`
    Any,
    Kind(Kind),
    /// An element or an attribute of this name.
    Name(Kind, Symbol),
    /// `prefix:*`
    Namespace(Kind, Box<str>),
    /// `*:local`, and the name of a processing instruction or a namespace node.
    Local(Kind, Box<str>),
    /// `prefix:local` as a document writes it, or `Q{namespace}local`. It needs no vocabulary.
    Spelled(Kind, Box<str>),
    /// An element or a document: a node that can have children.
    Parent,
    /// A node that can be a child.
    Child,
    /// `document-node(element(…))`
    DocumentOf(Box<Test>),
    /// `element(…, xs:type)` or `attribute(…, xs:type)`, with the type's local name.
    Typed {
        test: Box<Test>,
        ty: Box<str>,
        allows_nil: bool,
    },
}

impl Test {
    /// Whether a node of this kind could pass.
    pub fn admits(&self, kind: Kind) -> bool {
        match self {
            Test::Any => true,
            Test::Kind(own)
            | Test::Name(own, _)
            | Test::Namespace(own, _)
            | Test::Local(own, _)
            | Test::Spelled(own, _) => *own == kind,
            Test::Parent => matches!(kind, Kind::Element | Kind::Document),
            Test::Child => !matches!(kind, Kind::Attribute | Kind::Namespace | Kind::Document),
            Test::DocumentOf(_) => kind == Kind::Document,
            Test::Typed { test, .. } => test.admits(kind),
        }
    }
}

/// Such as `xs:string?`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SequenceType {
    pub(crate) item: ItemType,
    pub(crate) allows_none: bool,
    pub(crate) allows_many: bool,
    /// As it was written.
    pub(crate) text: Box<str>,
}

impl SequenceType {
    pub fn is_atomic(&self) -> bool {
        matches!(self.item, ItemType::Atomic(_))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ItemType {
    /// That of `empty-sequence()`.
    Nothing,
    Any,
    Atomic(AtomicType),
    Node(Test),
}

impl Op {
    /// Calls `visit` with each operand, and with whether that has a focus of its own.
    pub fn for_each_operand(&self, mut visit: impl FnMut(ExprId, bool)) {
        let mut all =
            |operands: &[ExprId], has_own_focus| operands.iter().for_each(|&it| visit(it, has_own_focus));
        match self {
            Op::Literal(_) | Op::Context | Op::Root | Op::Current | Op::Local(_) | Op::External(_) | Op::Document(_) => {}
            Op::Sequence(operands) | Op::And(operands) | Op::Or(operands) | Op::UserCall(_, operands) => all(operands, false),
            Op::Call(call) => all(&call.arguments, false),
            Op::Walk { from, steps } => {
                all(&[*from], false);
                steps.iter().flat_map(|step| &step.predicates).for_each(|it| all(it.expr().as_slice(), true));
            }
            Op::Path(input, body) | Op::Map { input, body } => {
                all(&[*input], false);
                all(&[*body], true);
            }
            Op::Filter { input, predicate } => {
                all(&[*input], false);
                all(predicate.expr().as_slice(), true);
            }
            Op::Lookup { input, key, probe, plain, .. } => {
                all(&[*input, *probe], false);
                all(&[*key, *plain], true);
            }
            Op::Variable { value, .. } => all(&[*value], true),
            Op::Not(only)
            | Op::Truth(only)
            | Op::Exists(only)
            | Op::Count(only)
            | Op::IsIn(only)
            | Op::Deep(only)
            | Op::InstanceOf(only, _)
            | Op::Treat(only, _)
            | Op::Convert(only, _)
            | Op::Sign { operand: only, .. }
            | Op::Cast { operand: only, .. }
            | Op::Castable { operand: only, .. }
            | Op::CountIs { input: only, .. }
            | Op::Cached { plain: only, .. }
            // The other operands of these two are operands of `plain` too.
            | Op::Among { plain: only, .. }
            | Op::InList { plain: only, .. } => all(&[*only], false),
            Op::Set(_, first, second)
            | Op::Range(first, second)
            | Op::CompareNodes(_, first, second)
            | Op::Compare { left: first, right: second, .. }
            | Op::Arithmetic { left: first, right: second, .. }
            | Op::For { input: first, body: second, .. }
            | Op::Let { value: first, body: second, .. }
            | Op::Quantified { input: first, test: second, .. }
            | Op::Construct { name: first, content: second, .. } => all(&[*first, *second], false),
            Op::If { test, then, otherwise } => all(&[*test, *then, *otherwise], false),
        }
    }
}
