//! Constraining facets. Each family has one file, with its schema constraints and its check.

mod assertion;
mod digits;
mod enumeration;
mod length;
mod range;
mod step;
mod timezone;
mod white_space;

use std::sync::Arc;

pub use assertion::Assertion;
pub(super) use enumeration::Enumeration;
pub(super) use range::{Ordered, Range};
use step::Step;
pub(super) use timezone::Timezone;
pub(crate) use white_space::{WhiteSpace, items, trim};

use super::pattern::Pattern;
use super::primitive::Form;
use super::{Scope, Shape, SimpleType};
use crate::limits::Limits;
use crate::message::Message;

/// Declares each facet once, with its name and the rules named after it.
macro_rules! facet_kinds {
    ($($kind:ident $name:literal,)+) => {
        /// The constraining facets. The last two are new in XSD 1.1.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum FacetKind { $($kind,)+ }

        impl FacetKind {
            /// The facet that a schema's element of this local name stands for.
            pub fn from_name(local: &str) -> Option<Self> {
                match local {
                    $($name => Some(Self::$kind),)+
                    _ => None,
                }
            }

            pub fn name(self) -> &'static str {
                match self { $(Self::$kind => $name,)+ }
            }

            /// The rule that a value breaks.
            pub(super) fn validation_rule(self) -> &'static str {
                match self { $(Self::$kind => concat!("cvc-", $name, "-valid"),)+ }
            }

            /// The rule that a facet breaks when it does not fit its base.
            fn restriction_rule(self) -> &'static str {
                match self { $(Self::$kind => concat!($name, "-valid-restriction"),)+ }
            }
        }
    };
}

facet_kinds! {
    Length "length",
    MinLength "minLength",
    MaxLength "maxLength",
    Pattern "pattern",
    Enumeration "enumeration",
    WhiteSpace "whiteSpace",
    MinInclusive "minInclusive",
    MinExclusive "minExclusive",
    MaxInclusive "maxInclusive",
    MaxExclusive "maxExclusive",
    TotalDigits "totalDigits",
    FractionDigits "fractionDigits",
    ExplicitTimezone "explicitTimezone",
    Assertion "assertion",
}

impl FacetKind {
    /// Applicable facets (`cos-applicable-facets`)
    fn applies_to(self, shape: &Shape) -> bool {
        use FacetKind::*;
        match (self, shape) {
            (Pattern | Assertion, _) | (ExplicitTimezone, Shape::Atomic(Form::Moment(_))) => true,
            (Enumeration, _) => !matches!(shape, Shape::Atomic(Form::Boolean)),
            (WhiteSpace, _) => !matches!(shape, Shape::Union(_)),
            (Length | MinLength | MaxLength, Shape::List(_)) => true,
            (Length | MinLength | MaxLength, Shape::Atomic(form)) => {
                !form.is_ordered() && *form != Form::Boolean
            }
            (MinInclusive | MinExclusive | MaxInclusive | MaxExclusive, Shape::Atomic(form)) => {
                form.is_ordered()
            }
            (TotalDigits | FractionDigits, Shape::Atomic(Form::Decimal | Form::Integer)) => true,
            _ => false,
        }
    }

    fn bit(self) -> u16 {
        1 << self as u16
    }
}

/// A facet as a schema writes it.
#[derive(Clone, Copy)]
pub struct Facet<'a> {
    pub kind: FacetKind,
    /// The `value` attribute, as it stands.
    pub value: &'a str,
    pub fixed: bool,
    /// The prefixes in force at the facet's element.
    pub scope: &'a dyn Scope,
}

/// Why a simple type cannot be built.
#[derive(Debug)]
pub struct Fault {
    /// The index of the facet to blame, if it is one facet's fault.
    pub facet: Option<usize>,
    pub message: Message,
}

/// The facets in force on a type: its own, and those inherited that they do not replace.
#[derive(Clone, Debug)]
pub(super) struct Facets {
    pub white_space: WhiteSpace,
    pub length: length::Length,
    pub digits: digits::Digits,
    pub range: Range,
    pub enumeration: Option<Arc<Enumeration>>,
    /// One for each derivation step that has any. A value must match all.
    pub patterns: Vec<Arc<Pattern>>,
    pub timezone: Timezone,
    /// Those of all derivation steps. A value must satisfy all.
    pub assertions: Vec<Arc<dyn Assertion>>,
    /// A bit for each kind that a restriction may not change.
    fixed: u16,
}

impl Facets {
    pub fn new(white_space: WhiteSpace) -> Self {
        Facets {
            white_space,
            length: Default::default(),
            digits: Default::default(),
            range: Range::default(),
            enumeration: None,
            patterns: Vec::new(),
            timezone: Timezone::Optional,
            assertions: Vec::new(),
            fixed: 0,
        }
    }

    /// The facets of `base`, narrowed by those that one restriction gives.
    pub fn restrict(base: &SimpleType, given: &[Facet], limits: &Limits) -> Result<Self, Vec<Fault>> {
        let mut step = Step::new(base, given);
        let mut facets = base.facets.clone();
        facets.white_space.restrict(&mut step);
        facets.length.restrict(&mut step);
        facets.digits.restrict(&mut step);
        facets.range.restrict(&mut step);
        facets.timezone.restrict(&mut step);
        if let Some(enumeration) = Enumeration::new(&mut step) {
            facets.enumeration = Some(Arc::new(enumeration));
        }
        let mut pattern = Pattern::default();
        for (index, facet) in step.all(FacetKind::Pattern) {
            if let Err(message) = pattern.add_branch(facet.value, base.version, limits) {
                step.report(index, *message);
            }
        }
        if !pattern.sources().is_empty() {
            facets.patterns.push(Arc::new(pattern));
        }
        facets.fixed |=
            given.iter().filter(|facet| facet.fixed).fold(0, |bits, facet| bits | facet.kind.bit());
        step.finish().map(|()| facets)
    }

    /// Whether each well-formed number of this form passes.
    pub fn admit_every_number(&self, form: Form) -> bool {
        self.range.is_free()
            && self.digits.total.is_none()
            && (self.digits.fraction.is_none() || form == Form::Integer)
            && self.enumeration.is_none()
            && self.patterns.is_empty()
            && self.assertions.is_empty()
    }
}
