//! The components of XSD 1.1 that hold an XPath test: assertions and type alternatives.

use super::{Place, TypeId};
use crate::datatype::{self, Scope, SimpleType};
use crate::limits::Limits;
use crate::message::{Message, shown};
use crate::xpath::{self, Atomic, AtomicType, Evaluator, ExprId, Item, Program, Sequence, Settings};

/// An `xs:assert`, or the `xs:assertion` of a simple type.
#[derive(Debug)]
pub struct Assertion {
    pub test: ExprId,
    /// The test as a message quotes it.
    pub text: String,
    /// What the schema's author says of it, in a `message` attribute or in `xs:documentation`.
    pub words: Option<String>,
    pub place: Place,
}

/// An `xs:alternative`.
#[derive(Clone, Debug)]
pub struct Alternative {
    /// `None` for the last, which applies if no other does.
    pub test: Option<ExprId>,
    /// The test as a message quotes it.
    pub text: String,
    pub ty: TypeId,
    pub place: Place,
}

/// A simple type's assertion. It has a program of its own, since default values and enumerations are checked
/// against it while the rest of the schema is still being compiled.
#[derive(Debug)]
pub(in crate::xsd::schema) struct AssertionFacet {
    pub assertion: Assertion,
    pub program: Program,
    pub limits: Limits,
}

impl Assertion {
    /// The message for `subject`, of which the test is false, or for which it raised `error`.
    pub fn failure<'a>(
        &self,
        subject: &str,
        evaluator: &Evaluator<'a>,
        error: Option<&xpath::Error>,
        item: Option<Item<'a>>,
    ) -> Message {
        let (test, mut message) = (&self.text, Message::error("xsd.assert", "").rule("cvc-assertion"));
        message.text = match &self.words {
            Some(words) => format!(
                "{subject} fails an assertion: {}; the test is \"{test}\"",
                words.trim_end_matches('.')
            ),
            None => format!("{subject} fails the assertion \"{test}\""),
        };
        if let Some(error) = error {
            message.text += &format!("; it cannot be evaluated: {error}");
        } else if let Some(xpath::Mismatch { found, expected }) = evaluator.mismatch(self.test, item, true) {
            message.text += &format!("; found {found}, expected {expected}");
            (message.found, message.expected) = (Some(found), Some(expected));
        }
        message
    }
}

impl AssertionFacet {
    /// Calls `then` with the evaluator that has `raw` as its `$value`, and with the outcome of the test.
    fn run<T>(
        &self,
        ty: &SimpleType,
        raw: &str,
        scope: &dyn Scope,
        then: impl FnOnce(&Evaluator, xpath::Result<bool>) -> T,
    ) -> T {
        let settings = Settings { limits: self.limits, ..Settings::default() };
        let evaluator = Evaluator::new(&self.program, None, &settings);
        match typed_value(ty, raw, scope) {
            Ok(value) => {
                let evaluator =
                    evaluator.with_variables(vec![value.into_iter().map(Item::from).collect::<Sequence>()]);
                then(&evaluator, evaluator.holds(self.assertion.test, None))
            }
            Err(error) => then(&evaluator, Err(error)),
        }
    }
}

impl datatype::Assertion for AssertionFacet {
    fn holds(&self, ty: &SimpleType, raw: &str, scope: &dyn Scope) -> bool {
        self.run(ty, raw, scope, |_, outcome| outcome.unwrap_or(false))
    }

    fn explain(&self, ty: &SimpleType, raw: &str, scope: &dyn Scope) -> Message {
        let value = ty.normalized(raw, scope);
        self.run(ty, raw, scope, |evaluator, outcome| {
            if let Some(limit) = outcome.as_ref().err().and_then(xpath::Error::limit) {
                return limit.clone();
            }
            let mut message = self.assertion.failure(
                &format!("'{}'", shown(&value)),
                evaluator,
                outcome.err().as_ref(),
                None,
            );
            // Xerces lets a message quote the value in this way.
            message.text = message.text.replace("{$value}", &shown(&value));
            message.rule("cvc-assertions-valid").found(&value)
        })
    }
}

/// The atomic values that `raw` has as a value of `ty`. XPath knows each by its nearest built-in type.
pub fn typed_value<'a>(ty: &SimpleType, raw: &'a str, scope: &dyn Scope) -> xpath::Result<Vec<Atomic<'a>>> {
    let mut atoms = Ok(Vec::new());
    ty.visit_atoms(raw, scope, &mut |builtin, text| {
        let ty =
            AtomicType::named(builtin).filter(|&ty| ty != AtomicType::Any).unwrap_or(AtomicType::Untyped);
        let atom = match text == raw {
            true => Atomic::parse(ty, raw.into(), scope),
            false => Atomic::parse(ty, text.into(), scope).map(Atomic::into_owned),
        };
        match (&mut atoms, atom) {
            (Ok(atoms), Ok(atom)) => atoms.push(atom),
            (_, Err(error)) => atoms = Err(error),
            (Err(_), _) => {}
        }
    });
    atoms
}
