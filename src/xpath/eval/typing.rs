//! Atomization, `instance of`, and the function conversion rules.

use super::Evaluator;
use crate::xml::dom::{Kind, Node};
use crate::xpath::Result;
use crate::xpath::error::fail;
use crate::xpath::expr::{ItemType, SequenceType, Test};
use crate::xpath::value::{Atomic, AtomicType, Item, Sequence};

/// The typed value of a node that no schema has judged.
#[inline(always)]
pub(super) fn untyped_value(node: Node<'_>) -> Atomic<'_> {
    match node.kind() {
        Kind::Comment | Kind::Instruction | Kind::Namespace => node.string().into(),
        _ => Atomic::untyped(node.string()),
    }
}

fn describe(value: &Sequence) -> String {
    match &**value {
        [] => "nothing".to_owned(),
        [only] => only.describe(),
        items => format!("{} items", items.len()),
    }
}

impl<'a> Evaluator<'a> {
    /// `fn:data`
    #[inline]
    pub fn atomize(&self, value: Sequence<'a>) -> Result<Sequence<'a>> {
        match value {
            Sequence::One(Item::Node(node)) if self.settings.types.is_none() => {
                Ok(untyped_value(node).into())
            }
            Sequence::Empty | Sequence::One(Item::Atomic(_)) => Ok(value),
            _ => self.atomize_many(value),
        }
    }

    #[inline(never)]
    fn atomize_many(&self, value: Sequence<'a>) -> Result<Sequence<'a>> {
        self.spend(value.len())?;
        if value.iter().all(|item| item.as_node().is_none()) {
            return Ok(value);
        }
        let mut atoms = Sequence::Empty;
        super::was_stopped(value.iter().try_for_each(|item| {
            self.try_atoms(item.clone(), |atom| {
                atoms.push(atom.into());
                Ok(())
            })
        }))?;
        Ok(atoms)
    }

    #[inline(never)]
    pub(super) fn typed_value(&self, node: Node<'a>) -> Result<Vec<Atomic<'a>>> {
        let types = self.settings.types.filter(|_| matches!(node.kind(), Kind::Element | Kind::Attribute));
        let typed = types.map(|types| types.typed_value(node)).transpose()?.flatten();
        Ok(typed.unwrap_or_else(|| vec![untyped_value(node)]))
    }

    #[inline(never)]
    pub(super) fn passes_typed(&self, test: &Test, node: Node<'a>) -> bool {
        match (test, self.settings.types) {
            (Test::DocumentOf(element), _) => node.child_elements().any(|root| self.passes(element, root)),
            (Test::Typed { test, ty, allows_nil }, Some(types)) => {
                self.passes(test, node) && types.has_type(node, ty) && (*allows_nil || !types.is_nilled(node))
            }
            (Test::Typed { test, ty, .. }, None) => {
                let untyped: &[&str] = match node.kind() {
                    Kind::Element => &["untyped", "anyType"],
                    _ => &["untypedAtomic", "anyAtomicType", "anySimpleType", "anyType"],
                };
                self.passes(test, node) && untyped.contains(&&**ty)
            }
            _ => self.passes(test, node),
        }
    }

    /// `value instance of ty`
    pub fn is_instance(&self, value: &Sequence<'a>, ty: &SequenceType) -> bool {
        let fits = |item: &Item<'a>| match (&ty.item, item) {
            (ItemType::Any, _) => true,
            (ItemType::Atomic(ty), Item::Atomic(value)) => value.ty().is(*ty),
            (ItemType::Node(test), Item::Node(node)) => self.passes(test, *node),
            _ => false,
        };
        (ty.allows_none || !value.is_empty()) && (ty.allows_many || value.len() < 2) && value.iter().all(fits)
    }

    pub(super) fn treat(&self, value: Sequence<'a>, ty: &SequenceType) -> Result<Sequence<'a>> {
        if !self.is_instance(&value, ty) {
            fail!("XPDY0050", "{} cannot be treated as {}", describe(&value), ty.text);
        }
        Ok(value)
    }

    /// The function conversion rules (3.1.5).
    pub(super) fn convert(&self, mut value: Sequence<'a>, ty: &SequenceType) -> Result<Sequence<'a>> {
        if let ItemType::Atomic(target) = ty.item {
            let converted = |item: &Item<'a>| match item {
                Item::Atomic(atom) => self.convert_atomic(atom.clone(), target).map(Item::from),
                Item::Node(_) => Ok(item.clone()),
            };
            value = self.atomize(value)?.iter().map(converted).collect::<Result<_>>()?;
        }
        if !self.is_instance(&value, ty) {
            fail!("XPTY0004", "{} is expected, but there is {}", ty.text, describe(&value));
        }
        Ok(value)
    }

    /// An untyped value is cast, and a number or a URI is promoted.
    #[inline]
    pub(in crate::xpath) fn convert_atomic(
        &self,
        value: Atomic<'a>,
        target: AtomicType,
    ) -> Result<Atomic<'a>> {
        use AtomicType as T;
        match (value.ty(), target) {
            (ty, _) if ty.is(target) => Ok(value),
            (T::Untyped, _) | (T::Uri, T::String) | (T::Float, T::Double) => value.cast(target),
            (ty, T::Float | T::Double) if ty.is(T::Decimal) => value.cast(target),
            _ => fail!("XPTY0004", "an {target} is expected, but there is {}", value.describe()),
        }
    }
}
