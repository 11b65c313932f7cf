//! The built-in atomic types.

use std::sync::{Arc, LazyLock};

use crate::datatype::primitive::Calendar;
use crate::datatype::{NoScope, SimpleType};

macro_rules! atomic_types {
    ($($variant:ident $name:literal $base:ident,)+) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum AtomicType {
            $($variant,)+
        }

        /// Each type with its local name and its base, in the order of the variants.
        const TABLE: &[(AtomicType, &str, AtomicType)] = &[$((AtomicType::$variant, $name, AtomicType::$base),)+];
    };
}

atomic_types! {
    Any "anyAtomicType" Any,
    Untyped "untypedAtomic" Any,
    String "string" Any,
    NormalizedString "normalizedString" String,
    Token "token" NormalizedString,
    Language "language" Token,
    Nmtoken "NMTOKEN" Token,
    Name "Name" Token,
    NcName "NCName" Name,
    Id "ID" NcName,
    IdRef "IDREF" NcName,
    Entity "ENTITY" NcName,
    Uri "anyURI" Any,
    Boolean "boolean" Any,
    Decimal "decimal" Any,
    Integer "integer" Decimal,
    NonPositiveInteger "nonPositiveInteger" Integer,
    NegativeInteger "negativeInteger" NonPositiveInteger,
    Long "long" Integer,
    Int "int" Long,
    Short "short" Int,
    Byte "byte" Short,
    NonNegativeInteger "nonNegativeInteger" Integer,
    PositiveInteger "positiveInteger" NonNegativeInteger,
    UnsignedLong "unsignedLong" NonNegativeInteger,
    UnsignedInt "unsignedInt" UnsignedLong,
    UnsignedShort "unsignedShort" UnsignedInt,
    UnsignedByte "unsignedByte" UnsignedShort,
    Float "float" Any,
    Double "double" Any,
    Duration "duration" Any,
    YearMonthDuration "yearMonthDuration" Duration,
    DayTimeDuration "dayTimeDuration" Duration,
    DateTime "dateTime" Any,
    DateTimeStamp "dateTimeStamp" DateTime,
    Time "time" Any,
    Date "date" Any,
    YearMonth "gYearMonth" Any,
    Year "gYear" Any,
    MonthDay "gMonthDay" Any,
    Day "gDay" Any,
    Month "gMonth" Any,
    Hex "hexBinary" Any,
    Base64 "base64Binary" Any,
    QName "QName" Any,
    Notation "NOTATION" Any,
}

/// For each type, a bit for itself and for each of its ancestors.
const ANCESTORS: [u64; TABLE.len()] = {
    let (mut ancestors, mut index) = ([0; TABLE.len()], 0);
    while index < TABLE.len() {
        ancestors[index] = 1 << index | ancestors[TABLE[index].2 as usize];
        index += 1;
    }
    ancestors
};

impl AtomicType {
    /// The type with this local name in XSD's namespace.
    pub fn named(local: &str) -> Option<AtomicType> {
        TABLE.iter().find(|row| row.1 == local).map(|row| row.0)
    }

    pub fn name(self) -> &'static str {
        TABLE[self as usize].1
    }

    /// Whether this is `other`, or derived from it.
    #[inline]
    pub fn is(self, other: AtomicType) -> bool {
        ANCESTORS[self as usize] >> other as u8 & 1 == 1
    }

    /// Its ancestor just below `xs:anyAtomicType`.
    #[inline]
    pub fn primitive(self) -> AtomicType {
        TABLE[(ANCESTORS[self as usize] & !1).trailing_zeros() as usize % 64].0
    }

    #[inline]
    pub fn is_numeric(self) -> bool {
        self.is(AtomicType::Decimal) || matches!(self, AtomicType::Float | AtomicType::Double)
    }

    /// Whether no value has just this type.
    pub fn is_abstract(self) -> bool {
        matches!(self, AtomicType::Any | AtomicType::Notation)
    }

    pub fn calendar(self) -> Option<Calendar> {
        Some(match self {
            AtomicType::DateTime | AtomicType::DateTimeStamp => Calendar::DateTime,
            AtomicType::Time => Calendar::Time,
            AtomicType::Date => Calendar::Date,
            AtomicType::YearMonth => Calendar::YearMonth,
            AtomicType::Year => Calendar::Year,
            AtomicType::MonthDay => Calendar::MonthDay,
            AtomicType::Day => Calendar::Day,
            AtomicType::Month => Calendar::Month,
            _ => return None,
        })
    }

    /// Whether XSD's definition of it, which knows its lexical space and its range, accepts `text`.
    pub(super) fn accepts(self, text: &str) -> bool {
        static DEFINITIONS: LazyLock<Vec<Option<Arc<SimpleType>>>> = LazyLock::new(|| {
            TABLE.iter().map(|row| SimpleType::builtin_in(row.1, super::cast::VERSION)).collect()
        });
        DEFINITIONS[self as usize].as_ref().is_some_and(|ty| ty.accepts(text, &NoScope))
    }
}

impl std::fmt::Display for AtomicType {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "xs:{}", self.name())
    }
}
