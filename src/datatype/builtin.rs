//! The built-in simple types.

use std::sync::{Arc, LazyLock};

use super::facet::{Facets, Range, WhiteSpace};
use super::primitive::{Calendar, Form};
use super::{Shape, SimpleType};

#[derive(Clone, Copy)]
enum Definition {
    Any,
    Text(WhiteSpace),
    Atomic(Form),
    /// The least and the greatest value; empty for no bound.
    Integer(&'static str, &'static str),
    ListOf(&'static str),
}

use Definition::{Any, Atomic, Integer, ListOf, Text};

const ANY: &str = "anySimpleType";

/// Name, base and definition. A type comes after those that it refers to.
const TABLE: &[(&str, &str, Definition)] = &[
    (ANY, "anyType", Any),
    ("string", ANY, Text(WhiteSpace::Preserve)),
    ("normalizedString", "string", Text(WhiteSpace::Replace)),
    ("token", "normalizedString", Text(WhiteSpace::Collapse)),
    ("language", "token", Atomic(Form::Language)),
    ("NMTOKEN", "token", Atomic(Form::Nmtoken)),
    ("Name", "token", Atomic(Form::Name)),
    ("NCName", "Name", Atomic(Form::NcName)),
    ("ID", "NCName", Atomic(Form::Id)),
    ("IDREF", "NCName", Atomic(Form::IdRef)),
    ("ENTITY", "NCName", Atomic(Form::Entity)),
    ("NMTOKENS", ANY, ListOf("NMTOKEN")),
    ("IDREFS", ANY, ListOf("IDREF")),
    ("ENTITIES", ANY, ListOf("ENTITY")),
    ("boolean", ANY, Atomic(Form::Boolean)),
    ("decimal", ANY, Atomic(Form::Decimal)),
    ("integer", "decimal", Integer("", "")),
    ("nonPositiveInteger", "integer", Integer("", "0")),
    ("negativeInteger", "nonPositiveInteger", Integer("", "-1")),
    ("long", "integer", Integer("-9223372036854775808", "9223372036854775807")),
    ("int", "long", Integer("-2147483648", "2147483647")),
    ("short", "int", Integer("-32768", "32767")),
    ("byte", "short", Integer("-128", "127")),
    ("nonNegativeInteger", "integer", Integer("0", "")),
    ("positiveInteger", "nonNegativeInteger", Integer("1", "")),
    ("unsignedLong", "nonNegativeInteger", Integer("0", "18446744073709551615")),
    ("unsignedInt", "unsignedLong", Integer("0", "4294967295")),
    ("unsignedShort", "unsignedInt", Integer("0", "65535")),
    ("unsignedByte", "unsignedShort", Integer("0", "255")),
    ("float", ANY, Atomic(Form::Float)),
    ("double", ANY, Atomic(Form::Double)),
    ("duration", ANY, Atomic(Form::Duration)),
    ("dateTime", ANY, Atomic(Form::Moment(Calendar::DateTime))),
    ("time", ANY, Atomic(Form::Moment(Calendar::Time))),
    ("date", ANY, Atomic(Form::Moment(Calendar::Date))),
    ("gYearMonth", ANY, Atomic(Form::Moment(Calendar::YearMonth))),
    ("gYear", ANY, Atomic(Form::Moment(Calendar::Year))),
    ("gMonthDay", ANY, Atomic(Form::Moment(Calendar::MonthDay))),
    ("gDay", ANY, Atomic(Form::Moment(Calendar::Day))),
    ("gMonth", ANY, Atomic(Form::Moment(Calendar::Month))),
    ("hexBinary", ANY, Atomic(Form::Hex)),
    ("base64Binary", ANY, Atomic(Form::Base64)),
    ("anyURI", ANY, Atomic(Form::Uri)),
    ("QName", ANY, Atomic(Form::QName)),
    ("NOTATION", ANY, Atomic(Form::Notation)),
];

static TYPES: LazyLock<Vec<Arc<SimpleType>>> = LazyLock::new(|| {
    let mut types = Vec::with_capacity(TABLE.len());
    for &(name, _, definition) in TABLE {
        let (shape, facets) = define(definition, &types);
        types.push(Arc::new(SimpleType::new(Some(&["xs:", name].concat()), name, shape, facets)));
    }
    types
});

fn define(definition: Definition, earlier: &[Arc<SimpleType>]) -> (Shape, Facets) {
    let mut facets = Facets::new(WhiteSpace::Collapse);
    let shape = match definition {
        Any => return (Shape::Any, Facets::new(WhiteSpace::Preserve)),
        Text(white_space) => return (Shape::Atomic(Form::String), Facets::new(white_space)),
        Atomic(form) => Shape::Atomic(form),
        Integer(least, greatest) => {
            facets.digits.fraction = Some(0);
            facets.range = Range::of_integers(least, greatest);
            Shape::Atomic(Form::Integer)
        }
        ListOf(item) => {
            facets.length.min = Some(1);
            Shape::List(find(earlier, item).expect("the item type comes earlier in the table"))
        }
    };
    (shape, facets)
}

fn find(types: &[Arc<SimpleType>], local: &str) -> Option<Arc<SimpleType>> {
    types.iter().find(|candidate| candidate.builtin == local).cloned()
}

impl SimpleType {
    /// Each built-in type's local name and its base's, bases first.
    pub fn builtins() -> impl Iterator<Item = (&'static str, &'static str)> {
        TABLE.iter().map(|&(name, base, _)| (name, base))
    }

    /// The built-in type of this local name.
    pub fn builtin(local: &str) -> Option<Arc<Self>> {
        find(&TYPES, local)
    }
}
