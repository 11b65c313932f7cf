//! Datatype Valid (`cvc-datatype-valid`): whether a text is a value of a type, and if not, why.

use super::facet::{FacetKind, Ordered, items, trim};
use super::primitive::{Decimal, Duration, Form, Moment, binary, boolean, float, name, uri};
use super::{Scope, Shape, SimpleType, Union, Version};

/// Why a value is refused. Only a message needs the details, and it works them out again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Flaw {
    /// Not in the lexical space.
    Form,
    UnboundPrefix,
    UndeclaredEntity,
    UndeclaredNotation,
    Facet(FacetKind),
    /// One of a list's items is refused.
    Item,
    /// Each of a union's members refuses it.
    NoMember,
}

pub(super) type Checked = Result<(), Flaw>;

pub(super) fn require(holds: bool, flaw: Flaw) -> Checked {
    if holds { Ok(()) } else { Err(flaw) }
}

impl SimpleType {
    /// Whether `raw`, the text as the document has it, is a value of this type.
    #[inline]
    pub fn accepts(&self, raw: &str, scope: &dyn Scope) -> bool {
        self.is_plainly_valid(raw) || self.check(raw, scope).is_ok()
    }

    pub(super) fn check(&self, raw: &str, scope: &dyn Scope) -> Checked {
        self.check_value(raw, scope)?;
        if !self.facets.patterns.is_empty() {
            require(self.unmatched_pattern(raw, scope).is_none(), Flaw::Facet(FacetKind::Pattern))?;
        }
        if !self.facets.assertions.is_empty() {
            require(self.failed_assertion(raw, scope).is_none(), Flaw::Facet(FacetKind::Assertion))?;
        }
        Ok(())
    }

    /// All but the patterns and the assertions, which the bound of a derived type need not satisfy.
    #[inline(always)]
    pub(super) fn check_value(&self, raw: &str, scope: &dyn Scope) -> Checked {
        match &self.shape {
            Shape::Any => {}
            Shape::Atomic(form) => self.check_atomic(*form, raw, scope)?,
            Shape::List(item) => self.check_list(item, raw, scope)?,
            Shape::Union(union) => require(union.member_for(raw, scope).is_some(), Flaw::NoMember)?,
        }
        let is_listed = self.facets.enumeration.as_ref().is_none_or(|listed| listed.admits(self, raw, scope));
        require(is_listed, Flaw::Facet(FacetKind::Enumeration))
    }

    #[inline(always)]
    fn check_atomic(&self, form: Form, raw: &str, scope: &dyn Scope) -> Checked {
        match form {
            Form::String => self.check_characters(raw),
            Form::Decimal | Form::Integer => self.check_decimal(trim(raw), form),
            Form::Moment(calendar) => {
                let moment = Moment::parse_in(trim(raw), calendar, self.version).ok_or(Flaw::Form)?;
                self.facets.timezone.check(&moment)?;
                self.facets.range.check(|| Ordered::Instant(moment.instant()))
            }
            Form::Boolean => require(boolean(trim(raw)).is_some(), Flaw::Form),
            Form::Float | Form::Double => {
                let text = trim(raw);
                require(float::is_float_in(text, self.version), Flaw::Form)?;
                self.facets.range.check(|| Ordered::Float(float::value(text, form)))
            }
            _ => self.check_rarer_atomic(form, trim(raw), scope),
        }
    }

    #[inline(always)]
    fn check_decimal(&self, text: &str, form: Form) -> Checked {
        let decimal = Decimal::parse(text, form).ok_or(Flaw::Form)?;
        self.facets.digits.check(&decimal)?;
        self.facets.range.check(|| Ordered::Decimal(decimal))
    }

    /// Kept out of line, so that the common forms need few registers.
    #[inline(never)]
    fn check_rarer_atomic(&self, form: Form, text: &str, scope: &dyn Scope) -> Checked {
        let is_well_formed = match form {
            Form::Duration | Form::DayTimeDuration | Form::YearMonthDuration => {
                let duration = Duration::parse_as(text, form).ok_or(Flaw::Form)?;
                return self.facets.range.check(|| Ordered::Duration(duration));
            }
            Form::Hex | Form::Base64 => {
                return self.facets.length.check(binary::octets(text, form).ok_or(Flaw::Form)?);
            }
            // A QName has no length, and satisfies any length facet (4.3.1.3).
            Form::QName => return name::resolve(text, scope).map(drop),
            Form::Notation => {
                let (namespace, local) = name::resolve(text, scope)?;
                return require(scope.is_notation(namespace, local), Flaw::UndeclaredNotation);
            }
            Form::Uri => self.version == Version::V1_1 || uri::is_uri(text),
            _ => name::is_name_of(form, text),
        };
        require(is_well_formed, Flaw::Form)?;
        require(form != Form::Entity || scope.is_unparsed_entity(text), Flaw::UndeclaredEntity)?;
        self.check_characters(text)
    }

    #[inline(never)]
    fn check_characters(&self, raw: &str) -> Checked {
        if self.facets.length.is_free() {
            return Ok(());
        }
        self.facets.length.check(self.facets.white_space.length(raw))
    }

    #[inline(never)]
    fn check_list(&self, item: &SimpleType, raw: &str, scope: &dyn Scope) -> Checked {
        let mut count = 0;
        for text in items(raw) {
            require(item.accepts(text, scope), Flaw::Item)?;
            count += 1;
        }
        self.facets.length.check(count)
    }

    /// The index of the first derivation step whose patterns do not match.
    #[inline(never)]
    pub(super) fn unmatched_pattern(&self, raw: &str, scope: &dyn Scope) -> Option<usize> {
        let text = self.normalized(raw, scope);
        self.facets.patterns.iter().position(|pattern| !pattern.matches(&text))
    }
}

impl Union {
    /// The member that gives `raw` its value: the first that accepts it.
    #[inline(never)]
    pub(super) fn member_for(&self, raw: &str, scope: &dyn Scope) -> Option<&SimpleType> {
        self.members.iter().map(|member| &**member).find(|member| member.accepts(raw, scope))
    }
}
