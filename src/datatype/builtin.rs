//! The built-in simple types.

use std::sync::{Arc, LazyLock};

use super::facet::{Facets, Range, Timezone, WhiteSpace};
use super::primitive::{Calendar, Form};
use super::{Shape, SimpleType, Version};

#[derive(Clone, Copy)]
enum Definition {
    Any,
    Text(WhiteSpace),
    Atomic(Form),
    /// The least and the greatest value; empty for no bound.
    Integer(&'static str, &'static str),
    ListOf(&'static str),
    TimeStamp,
    NoValue,
}

use Definition::{Any, Atomic, Integer, ListOf, NoValue, Text, TimeStamp};

const ANY: &str = "anySimpleType";
const ATOMIC: &str = "anyAtomicType";

const NEW_IN_1_1: [&str; 5] = [ATOMIC, "dateTimeStamp", "dayTimeDuration", "yearMonthDuration", "error"];

/// Name, base and definition. A type comes after those that it refers to.
const TABLE: &[(&str, &str, Definition)] = &[
    (ANY, "anyType", Any),
    (ATOMIC, ANY, Any),
    ("string", ATOMIC, Text(WhiteSpace::Preserve)),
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
    ("boolean", ATOMIC, Atomic(Form::Boolean)),
    ("decimal", ATOMIC, Atomic(Form::Decimal)),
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
    ("float", ATOMIC, Atomic(Form::Float)),
    ("double", ATOMIC, Atomic(Form::Double)),
    ("duration", ATOMIC, Atomic(Form::Duration)),
    ("dateTime", ATOMIC, Atomic(Form::Moment(Calendar::DateTime))),
    ("time", ATOMIC, Atomic(Form::Moment(Calendar::Time))),
    ("date", ATOMIC, Atomic(Form::Moment(Calendar::Date))),
    ("gYearMonth", ATOMIC, Atomic(Form::Moment(Calendar::YearMonth))),
    ("gYear", ATOMIC, Atomic(Form::Moment(Calendar::Year))),
    ("gMonthDay", ATOMIC, Atomic(Form::Moment(Calendar::MonthDay))),
    ("gDay", ATOMIC, Atomic(Form::Moment(Calendar::Day))),
    ("gMonth", ATOMIC, Atomic(Form::Moment(Calendar::Month))),
    ("hexBinary", ATOMIC, Atomic(Form::Hex)),
    ("base64Binary", ATOMIC, Atomic(Form::Base64)),
    ("anyURI", ATOMIC, Atomic(Form::Uri)),
    ("QName", ATOMIC, Atomic(Form::QName)),
    ("NOTATION", ATOMIC, Atomic(Form::Notation)),
    ("dateTimeStamp", "dateTime", TimeStamp),
    ("dayTimeDuration", "duration", Atomic(Form::DayTimeDuration)),
    ("yearMonthDuration", "duration", Atomic(Form::YearMonthDuration)),
    ("error", ANY, NoValue),
];

/// By version.
static TYPES: [LazyLock<Vec<Arc<SimpleType>>>; 2] =
    [LazyLock::new(|| define_all(Version::V1_0)), LazyLock::new(|| define_all(Version::V1_1))];

fn table(version: Version) -> impl Iterator<Item = (&'static str, &'static str, Definition)> {
    let exists = move |name: &str| version == Version::V1_1 || !SimpleType::is_new_in_1_1(name);
    (TABLE.iter().filter(move |(name, ..)| exists(name)))
        .map(move |&(name, base, definition)| (name, if exists(base) { base } else { ANY }, definition))
}

fn define_all(version: Version) -> Vec<Arc<SimpleType>> {
    let mut types = Vec::with_capacity(TABLE.len());
    for (name, _, definition) in table(version) {
        let (shape, facets) = define(definition, &types);
        types.push(Arc::new(SimpleType::new(Some(&["xs:", name].concat()), name, shape, facets, version)));
    }
    types
}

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
        TimeStamp => {
            facets.timezone = Timezone::Required;
            Shape::Atomic(Form::Moment(Calendar::DateTime))
        }
        NoValue => Shape::Union(Arc::default()),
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
    pub fn builtins(version: Version) -> impl Iterator<Item = (&'static str, &'static str)> {
        table(version).map(|(name, base, _)| (name, base))
    }

    /// The built-in type of XSD 1.0 that has this local name.
    pub fn builtin(local: &str) -> Option<Arc<Self>> {
        Self::builtin_in(local, Version::V1_0)
    }

    /// The built-in type of this local name, as the version defines it.
    pub fn builtin_in(local: &str, version: Version) -> Option<Arc<Self>> {
        find(&TYPES[version as usize], local)
    }

    /// Whether only XSD 1.1 has a built-in type of this local name.
    pub fn is_new_in_1_1(local: &str) -> bool {
        NEW_IN_1_1.contains(&local)
    }
}
