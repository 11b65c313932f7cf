//! What is known of an expression before it runs.

use std::ops::BitOr;

use super::Compiler;
use crate::xpath::expr::{Anchor, Axis, ExprId, ItemType, Op, Predicate, SequenceType, Step, Test, Validity};
use crate::xpath::value::AtomicType;

/// What an expression's value depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Needs(u8);

impl Needs {
    pub const NOTHING: Needs = Needs(0);
    pub const ITEM: Needs = Needs(1);
    pub const POSITION: Needs = Needs(2);
    pub const SIZE: Needs = Needs(4);
    /// The tree that the context node is in.
    pub const TREE: Needs = Needs(8);
    /// The names and kinds of the context node and its ancestors.
    pub const ANCESTRY: Needs = Needs(16);
    pub const CURRENT: Needs = Needs(32);
    /// The document that is being judged, the clock, or an external variable.
    pub const EVALUATION: Needs = Needs(64);
    pub const FOCUS: Needs = Needs(31);

    #[inline]
    pub fn any_of(self, other: Needs) -> bool {
        self.0 & other.0 != 0
    }

    pub fn without(self, other: Needs) -> Needs {
        Needs(self.0 & !other.0)
    }

    pub fn is_within(self, other: Needs) -> bool {
        self.without(other) == Needs::NOTHING
    }
}

impl BitOr for Needs {
    type Output = Needs;

    fn bitor(self, other: Needs) -> Needs {
        Needs(self.0 | other.0)
    }
}

/// What all the items of a value are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    Nodes,
    /// Exactly one boolean.
    Boolean,
    /// Atomic values other than numbers and booleans.
    Texts,
    Unknown,
}

#[derive(Clone, Copy, Debug)]
pub struct Facts {
    pub needs: Needs,
    /// A bit for the slot of each local variable that it reads from outside. The last stands for all later ones.
    pub locals: u64,
    pub class: Class,
    /// Whether it never has more than one item.
    pub is_single: bool,
    /// A rough measure of the time that it takes.
    pub cost: u16,
    pub depth: u32,
    /// How many levels above the context node it may look, at most. [`u8::MAX`] stands for anywhere.
    pub reach: u8,
}

pub fn slot_bit(slot: u32) -> u64 {
    1 << slot.min(63)
}

impl Facts {
    pub fn is_constant(&self) -> bool {
        self.validity() == Some(Validity::Always)
    }

    /// Whether it is the same at every node of a document.
    pub fn is_stable(&self) -> bool {
        self.validity().is_some_and(|validity| validity <= Validity::Tree)
    }

    /// `None` if it depends on too much to be remembered.
    pub fn validity(&self) -> Option<Validity> {
        let of_tree = Needs::EVALUATION | Needs::TREE;
        let choices = [
            (Validity::Always, Needs::NOTHING),
            (Validity::Evaluation, Needs::EVALUATION),
            (Validity::Tree, of_tree),
            (Validity::Current, Needs::EVALUATION | Needs::CURRENT),
            (Validity::Node, of_tree | Needs::ITEM | Needs::ANCESTRY),
        ];
        choices.into_iter().find(|(_, most)| self.locals == 0 && self.needs.is_within(*most)).map(|it| it.0)
    }

    /// As it looks from around an expression that gives it a focus of its own.
    pub fn outside_focus(self) -> Facts {
        Facts { needs: self.needs.without(Needs::FOCUS), ..self }
    }
}

fn class_of_type(ty: AtomicType) -> Class {
    let is_open = ty.is_numeric() || matches!(ty, AtomicType::Any | AtomicType::Boolean);
    if is_open { Class::Unknown } else { Class::Texts }
}

fn shape_of_type(ty: &SequenceType) -> (Class, bool) {
    let class = match ty.item {
        ItemType::Node(_) | ItemType::Nothing => Class::Nodes,
        ItemType::Atomic(AtomicType::Boolean) if !ty.allows_none && !ty.allows_many => Class::Boolean,
        ItemType::Atomic(ty) => class_of_type(ty),
        ItemType::Any => Class::Unknown,
    };
    (class, !ty.allows_many)
}

fn is_single_step(step: &Step) -> bool {
    matches!((step.axis, &step.test), (Axis::Itself | Axis::Parent, _) | (Axis::Attribute, Test::Name(..)))
        || step.predicates.iter().any(|predicate| matches!(predicate, Predicate::At(_)))
}

impl Compiler {
    pub(super) fn facts_of(&self, op: &Op) -> Facts {
        let (class, is_single) = self.shape_of(op);
        let mut facts =
            Facts { needs: Needs::NOTHING, locals: 0, class, is_single, cost: 0, depth: 0, reach: 0 };
        op.for_each_operand(|operand, has_own_focus| {
            let operand =
                if has_own_focus { self.facts(operand).outside_focus() } else { self.facts(operand) };
            facts.needs = facts.needs | operand.needs;
            facts.locals |= operand.locals;
            facts.cost = facts.cost.saturating_add(operand.cost);
            facts.depth = facts.depth.max(operand.depth + 1);
        });
        facts.cost = facts.cost.saturating_add(match op {
            Op::Literal(_) | Op::Context | Op::Root | Op::Current | Op::Local(_) | Op::External(_) => 0,
            Op::Walk { steps, .. } => steps
                .iter()
                .map(|step| if step.axis.keeps_apart() { 1 } else { 2 })
                .fold(0, u16::saturating_add),
            Op::Call(_) | Op::Cast { .. } | Op::Path(..) | Op::Set(..) => 2,
            Op::UserCall(..) | Op::Construct { .. } => 20,
            _ => 1,
        });
        match op {
            Op::Context | Op::IsIn(_) => facts.needs = facts.needs | Needs::ITEM,
            Op::Root => facts.needs = Needs::TREE,
            Op::Current => facts.needs = Needs::CURRENT,
            Op::Local(slot) => facts.locals = slot_bit(*slot),
            Op::External(_) | Op::UserCall(..) | Op::Construct { tree: None, .. } => {
                facts.needs = facts.needs | Needs::EVALUATION;
            }
            Op::Exists(nodes) if self.is_ancestry(*nodes) => facts.needs = Needs::ANCESTRY,
            Op::Call(call) if call.function.reads_only_name() && self.is_ancestry(call.arguments[0]) => {
                facts.needs = Needs::ANCESTRY;
            }
            Op::Call(call) => facts.needs = facts.needs | call.function.needs,
            Op::For { slot, .. } | Op::Let { slot, .. } | Op::Quantified { slot, .. } if *slot < 63 => {
                facts.locals &= !slot_bit(*slot);
            }
            Op::Variable { anchor, value }
                if self.facts(*value).needs.any_of(Needs::FOCUS | Needs::CURRENT) =>
            {
                facts.needs = match anchor {
                    Anchor::Document => Needs::EVALUATION,
                    Anchor::Current => Needs::EVALUATION | Needs::CURRENT,
                    Anchor::Context => match self.facts(*value).needs {
                        needs if needs.any_of(Needs::CURRENT) => needs.without(Needs::CURRENT) | Needs::ITEM,
                        needs => needs,
                    },
                };
            }
            _ => {}
        }
        facts.reach = self.reach_of(op, &facts);
        facts
    }

    fn reach_of(&self, op: &Op, facts: &Facts) -> u8 {
        let climb = |step: &Step| match step.axis {
            Axis::Parent | Axis::FollowingSibling | Axis::PrecedingSibling => 1,
            Axis::Ancestor | Axis::AncestorOrSelf | Axis::Following | Axis::Preceding => u8::MAX,
            _ => 0,
        };
        let own = match op {
            _ if facts.is_constant() => 0,
            // The body of a function that calls itself, or a later one, is not known yet.
            Op::UserCall(index, _) => {
                self.functions[*index as usize].body.map_or(u8::MAX, |body| self.facts(body).reach)
            }
            Op::Root | Op::Variable { anchor: Anchor::Document, .. } => u8::MAX,
            Op::Call(call) if matches!(call.function.name, "root" | "id" | "idref" | "element-with-id") => {
                u8::MAX
            }
            Op::Walk { steps, .. } => steps.iter().map(climb).fold(0, u8::saturating_add),
            _ => 0,
        };
        // An operand that starts from the items of another looks as far as both together.
        let binds = matches!(op, Op::For { .. } | Op::Let { .. } | Op::Quantified { .. });
        let (mut outer, mut inner) = (0, 0);
        op.for_each_operand(|operand, has_own_focus| {
            let side = if has_own_focus || (binds && self.facts(operand).locals != 0) {
                &mut inner
            } else {
                &mut outer
            };
            *side = self.facts(operand).reach.max(*side);
        });
        if facts.needs == Needs::ANCESTRY && facts.locals == 0 {
            0
        } else {
            own.saturating_add(outer).saturating_add(inner)
        }
    }

    /// Whether it picks among the context node and its ancestors by their names alone.
    fn is_ancestry(&self, nodes: ExprId) -> bool {
        let by_name = |predicate: &Predicate| {
            let facts = predicate.expr().map(|expr| self.facts(expr));
            facts.is_none_or(|facts| facts.locals == 0 && facts.needs.is_within(Needs::ANCESTRY))
        };
        let goes_up = |step: &Step| {
            matches!(step.axis, Axis::Itself | Axis::Parent | Axis::Ancestor | Axis::AncestorOrSelf)
                && !matches!(step.test, Test::DocumentOf(_) | Test::Typed { .. })
                && step.predicates.iter().all(by_name)
        };
        let mut from = nodes;
        while let Op::Walk { from: earlier, steps } = self.op(from)
            && steps.iter().all(goes_up)
        {
            from = *earlier;
        }
        *self.op(from) == Op::Context
    }

    /// Its class, and whether it has at most one item.
    fn shape_of(&self, op: &Op) -> (Class, bool) {
        let shape = |expr: &ExprId| (self.facts(*expr).class, self.facts(*expr).is_single);
        let any_number =
            |expr: &ExprId| Some(shape(expr).0).filter(|it| *it != Class::Boolean).unwrap_or(Class::Unknown);
        match op {
            Op::Literal(literal) if literal.0.ty() == AtomicType::Boolean => (Class::Boolean, true),
            Op::Literal(literal) => (class_of_type(literal.0.ty()), true),
            Op::Sequence(items) => {
                let first = items.first().map_or(Class::Nodes, any_number);
                let is_even = items.iter().all(|item| any_number(item) == first);
                (if is_even { first } else { Class::Unknown }, items.is_empty())
            }
            Op::Root | Op::Document(_) => (Class::Nodes, true),
            Op::Walk { from, steps } => (Class::Nodes, shape(from).1 && steps.iter().all(is_single_step)),
            Op::Set(..) => (Class::Nodes, false),
            Op::Path(input, body) | Op::Map { input, body } | Op::For { input, body, .. } => {
                (any_number(body), shape(input).1 && shape(body).1)
            }
            Op::Filter { input, predicate } => {
                (any_number(input), shape(input).1 || matches!(predicate, Predicate::At(_)))
            }
            Op::Lookup { input, .. } => (any_number(input), false),
            Op::And(_) | Op::Or(_) | Op::Not(_) | Op::Truth(_) | Op::Exists(_) | Op::IsIn(_) => {
                (Class::Boolean, true)
            }
            Op::Quantified { .. } | Op::InstanceOf(..) | Op::Castable { .. } => (Class::Boolean, true),
            Op::CountIs { .. } | Op::Among { .. } | Op::InList { .. } => (Class::Boolean, true),
            Op::Compare { style, .. } if *style != crate::xpath::expr::Style::Value => (Class::Boolean, true),
            Op::If { then, otherwise, .. } => {
                let ((first, is_single), second) = (shape(then), shape(otherwise));
                (if first == second.0 { first } else { Class::Unknown }, is_single && second.1)
            }
            Op::Let { body: same, .. } | Op::Variable { value: same, .. } => shape(same),
            Op::Cached { plain, .. } | Op::Deep(plain) => shape(plain),
            Op::Treat(_, ty) | Op::Convert(_, ty) => shape_of_type(ty),
            Op::Cast { target, .. } => (class_of_type(*target), true),
            Op::Call(call) => (call.function.class, call.function.is_single),
            Op::UserCall(index, _) => {
                self.functions[*index as usize].result.as_ref().map_or((Class::Unknown, false), shape_of_type)
            }
            Op::Context | Op::Current | Op::Count(_) | Op::Construct { .. } => (Class::Unknown, true),
            Op::Compare { .. } | Op::CompareNodes(..) | Op::Arithmetic { .. } | Op::Sign { .. } => {
                (Class::Unknown, true)
            }
            Op::Local(_) | Op::External(_) | Op::Range(..) => (Class::Unknown, false),
        }
    }

    /// Whether it could be a number, which as a predicate means a position.
    pub(super) fn may_be_number(&self, expr: ExprId) -> bool {
        let last = match self.op(expr) {
            Op::Path(_, body) => *body,
            _ => expr,
        };
        self.facts(last).class == Class::Unknown
            && !matches!(self.op(last), Op::Compare { .. } | Op::CompareNodes(..))
    }
}
