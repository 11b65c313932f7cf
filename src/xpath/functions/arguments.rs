//! The arguments of a call, each evaluated and converted when the function asks for it.

use crate::message::shown;
use crate::xml::dom::Node;
use crate::xpath::error::fail;
use crate::xpath::eval::{Evaluator, Focus, STEPS_FOR_EACH_ITEM};
use crate::xpath::expr::{Call, ExprId, Literal, Op};
use crate::xpath::value::{Atomic, AtomicType, Duration, Item, Moment, Sequence, Text};
use crate::xpath::{Error, Result};

pub const CODEPOINT_COLLATION: &str = "http://www.w3.org/2005/xpath-functions/collation/codepoint";

/// So many bytes of text count as one step.
const BYTES_FOR_EACH_STEP: usize = 4;

pub struct Arguments<'e, 'a> {
    pub(super) evaluator: &'e Evaluator<'a>,
    pub(super) call: &'a Call,
    pub(super) focus: Focus<'e, 'a>,
}

impl<'a> Arguments<'_, 'a> {
    #[inline]
    pub fn count(&self) -> usize {
        self.call.arguments.len()
    }

    /// The implicit time zone, in minutes.
    pub fn zone(&self) -> i16 {
        self.evaluator.zone
    }

    /// Counts the work on a text of this length.
    #[inline]
    pub fn spend_on_text(&self, length: usize) -> Result<()> {
        self.evaluator.spend(1 + length / BYTES_FOR_EACH_STEP)
    }

    /// A sequence that the function makes.
    pub fn collect<T: Into<Item<'a>>>(&self, items: impl IntoIterator<Item = T>) -> Result<Sequence<'a>> {
        items.into_iter().map(|item| self.evaluator.spend(STEPS_FOR_EACH_ITEM).map(|()| item)).collect()
    }

    /// An argument that is left out is empty.
    #[inline]
    pub fn items(&self, index: usize) -> Result<Sequence<'a>> {
        self.call
            .arguments
            .get(index)
            .map_or(Ok(Sequence::Empty), |argument| self.evaluator.eval(*argument, self.focus))
    }

    pub fn atomics(&self, index: usize) -> Result<Vec<Atomic<'a>>> {
        let atoms = self.evaluator.atomize(self.items(index)?)?;
        Ok(atoms
            .iter()
            .filter_map(|item| if let Item::Atomic(atom) = item { Some(atom.clone()) } else { None })
            .collect())
    }

    #[inline]
    pub fn item(&self, index: usize) -> Result<Option<Item<'a>>> {
        match self.call.arguments.get(index) {
            Some(argument) if !self.call.is_1_0 => self.evaluator.item(*argument, self.focus),
            _ => Ok(self.items(index)?.first().cloned()),
        }
    }

    #[inline]
    pub fn node(&self, index: usize) -> Result<Option<Node<'a>>> {
        self.item(index)?
            .map(|item| item.as_node().ok_or_else(|| self.wrong(index, "a node", &item.describe())))
            .transpose()
    }

    #[inline]
    pub fn atomic(&self, index: usize) -> Result<Option<Atomic<'a>>> {
        match self.call.arguments.get(index) {
            Some(argument) if self.call.is_1_0 => self.evaluator.first_atomic(*argument, self.focus),
            Some(argument) => self.evaluator.atomic(*argument, self.focus),
            None => Ok(None),
        }
    }

    pub fn typed(&self, index: usize, ty: AtomicType) -> Result<Option<Atomic<'a>>> {
        self.atomic(index)?.map(|value| self.evaluator.convert_atomic(value, ty)).transpose()
    }

    /// The text of any atomic value, as the version of XPath writes it.
    #[inline]
    pub fn string_of(&self, value: &Atomic<'a>) -> Text<'a> {
        if self.call.is_1_0 { value.string_in_1_0() } else { value.string() }
    }

    /// `xs:string?`
    #[inline]
    pub fn optional_text(&self, index: usize) -> Result<Option<Text<'a>>> {
        let Some(&argument) = self.call.arguments.get(index) else { return Ok(None) };
        match self.evaluator.program.op(argument) {
            Op::Literal(Literal(Atomic::Text(_, text))) => Ok(Some(Text::Borrowed(text))),
            op => self.computed_text(index, argument, op),
        }
    }

    fn computed_text(&self, index: usize, argument: ExprId, op: &'a Op) -> Result<Option<Text<'a>>> {
        if let Op::Call(call) = op
            && let Some(text) = super::call_for_text(self.evaluator, call, self.focus)
        {
            let text = text?;
            self.spend_on_text(text.len())?;
            return Ok(Some(text));
        }
        let text = match self.evaluator.only_untyped_node(argument, self.focus)? {
            Some(node) => node.map(|node| Text::Borrowed(node.string())),
            None => self.converted_text(index)?,
        };
        self.spend_on_text(text.as_ref().map_or(0, |text| text.len()))?;
        Ok(text)
    }

    #[inline(never)]
    fn converted_text(&self, index: usize) -> Result<Option<Text<'a>>> {
        match self.atomic(index)? {
            Some(Atomic::Text(_, text)) => Ok(Some(text)),
            None => Ok(None),
            Some(other) if self.call.is_1_0 => Ok(Some(other.string_in_1_0())),
            Some(other) => Err(self.wrong(index, "a string", &other.describe())),
        }
    }

    /// `xs:string?`, where nothing counts as the empty string.
    #[inline]
    pub fn text(&self, index: usize) -> Result<Text<'a>> {
        Ok(self.optional_text(index)?.unwrap_or_default())
    }

    /// `xs:string`
    pub fn required_text(&self, index: usize) -> Result<Text<'a>> {
        let text = self.optional_text(index)?.or_else(|| self.call.is_1_0.then(Text::default));
        self.required(index, text)
    }

    /// A number of any type, or nothing.
    #[inline]
    pub fn numeric(&self, index: usize) -> Result<Option<Atomic<'a>>> {
        match self.atomic(index)? {
            Some(value) if value.is_numeric() => Ok(Some(value)),
            value if self.call.is_1_0 => Ok(Some(value.map_or(f64::NAN, |value| value.number()).into())),
            Some(value) if value.is_untyped() => value.cast(AtomicType::Double).map(Some),
            Some(other) => Err(self.wrong(index, "a number", &other.describe())),
            None => Ok(None),
        }
    }

    /// `xs:double`
    #[inline]
    pub fn double(&self, index: usize) -> Result<f64> {
        Ok(self.required(index, self.numeric(index)?)?.number())
    }

    /// `xs:integer`. One past 64 bits becomes the greatest or the least that fits.
    pub fn integer(&self, index: usize) -> Result<i64> {
        let value =
            if self.call.is_1_0 { self.numeric(index)? } else { self.typed(index, AtomicType::Integer)? };
        Ok(self.required(index, value)?.number() as i64)
    }

    pub fn moment(&self, index: usize, ty: AtomicType) -> Result<Option<Moment>> {
        Ok(if let Some(Atomic::Moment(_, moment)) = self.typed(index, ty)? { Some(moment) } else { None })
    }

    pub fn duration(&self, index: usize, ty: AtomicType) -> Result<Option<Duration>> {
        Ok(if let Some(Atomic::Duration(_, duration)) = self.typed(index, ty)? {
            Some(duration)
        } else {
            None
        })
    }

    /// Fails if a collation is given, other than that of code points.
    #[inline]
    pub fn check_collation(&self, index: usize) -> Result<()> {
        if index < self.count() && &*self.required_text(index)? != CODEPOINT_COLLATION {
            fail!("FOCH0002", "the collation '{}' is not supported", shown(&self.text(index)?));
        }
        Ok(())
    }

    #[inline]
    pub fn required<T>(&self, index: usize, value: Option<T>) -> Result<T> {
        value.ok_or_else(|| self.wrong(index, "a value", "nothing"))
    }

    #[cold]
    pub fn wrong(&self, index: usize, expected: &str, found: &str) -> Error {
        let number = index + usize::from(!matches!(self.call.function.implicit, super::Implicit::BaseUri));
        Error::new(
            "XPTY0004",
            format!("argument {number} of {}() must be {expected}, but is {found}", self.call.function.name),
        )
    }
}
