//! What can be told of all the values of a type, so that a column can be sized for them.

use super::facet::{Ordered, WhiteSpace};
use super::primitive::Form;
use super::{Shape, SimpleType};

/// The values of a type, as far as their storage depends on them.
pub enum Summary<'t> {
    /// `xs:anySimpleType`
    Any,
    Atomic(Form, WhiteSpace),
    Number(Digits),
    List(&'t SimpleType),
    Union(Vec<&'t SimpleType>),
}

/// What the facets of a decimal or an integer allow.
pub struct Digits {
    /// The most digits before the point, and after it.
    pub whole: Option<usize>,
    pub fraction: Option<usize>,
    /// The least and the greatest value, if it has both and they are integers.
    pub range: Option<(i128, i128)>,
}

impl SimpleType {
    pub(crate) fn summary(&self) -> Summary<'_> {
        match &self.shape {
            Shape::Any => Summary::Any,
            Shape::List(item) => Summary::List(item),
            Shape::Union(union) => Summary::Union(union.members.iter().map(|member| &**member).collect()),
            Shape::Atomic(form @ (Form::Decimal | Form::Integer)) => Summary::Number(self.digits(*form)),
            Shape::Atomic(form) => Summary::Atomic(*form, self.facets.white_space),
        }
    }

    fn digits(&self, form: Form) -> Digits {
        let (digits, range) = (self.facets.digits, &self.facets.range);
        let bounds = [&range.lower, &range.upper].map(|bound| match &bound.as_ref()?.value {
            Ordered::Decimal(bound) => Some(bound),
            _ => None,
        });
        let bounds = bounds[0].zip(bounds[1]);
        let by_range = bounds.map(|(least, greatest)| least.whole.len().max(greatest.whole.len()).max(1));
        Digits {
            whole: digits.total.into_iter().chain(by_range).min(),
            fraction: if form == Form::Integer { Some(0) } else { digits.fraction },
            range: bounds.and_then(|(least, greatest)| least.to_units(0).zip(greatest.to_units(0))),
        }
    }
}
