//! The options for records, fields, their types and default values.

use std::fmt;
use std::str::FromStr;

use jiff::tz::{Offset, TimeZone};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::path::{Field, RecordPath};
use crate::columns::Type;
use crate::message::shown;
use crate::options;

const MAX_COLUMNS: usize = 10_000;

/// What to take from or add to each document.
#[derive(Clone, Debug, Default, PartialEq, Eq, clap::Args, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[command(next_help_heading = "Records and fields", about = None, long_about = None)]
pub struct RecordOptions {
    /// Make a row of each such element: /Orders/Order, or just Order
    #[arg(long, value_name = "PATH")]
    pub record: Option<RecordPath>,
    /// Add a column with the value of an XPath, such as id=Header/@id or day:date=Header/Day; repeatable
    #[arg(long, value_name = "NAME[:TYPE]=PATH")]
    pub field: Vec<Field>,
    #[command(flatten)]
    pub types: TypeOptions,
    /// Write the schema's default and fixed values into the passed documents
    #[arg(long)]
    pub fill_defaults: bool,
}

/// Which types the columns of fields have.
#[derive(Clone, Debug, PartialEq, Eq, Hash, clap::Args, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[command(about = None, long_about = None)]
pub struct TypeOptions {
    /// Give the fields their types from the schema, and leave the document out of the output
    #[arg(long)]
    pub typed: bool,
    /// As --typed, with a column for each attribute and child of the record or the root
    #[arg(long)]
    pub all_fields: bool,
    /// Give this type to each column or member of this name, such as Amt.value:double; repeatable
    #[arg(long, value_name = "NAME:TYPE")]
    pub column_type: Vec<ColumnType>,
    /// The zone of the timestamps that name none, such as Europe/Helsinki or +02:00 [default: UTC]
    #[arg(long, value_name = "ZONE", allow_hyphen_values = true)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time_zone: Option<Zone>,
    /// The most columns of fields, counting the members of structs
    #[arg(long, value_name = "N", default_value_t = MAX_COLUMNS)]
    pub max_columns: usize,
}

impl Default for TypeOptions {
    fn default() -> Self {
        TypeOptions {
            typed: false,
            all_fields: false,
            column_type: Vec::new(),
            time_zone: None,
            max_columns: MAX_COLUMNS,
        }
    }
}

impl TypeOptions {
    /// Whether the columns take their types from the schema.
    pub fn is_typed(&self) -> bool {
        self.typed || self.all_fields
    }

    pub(crate) fn is_default(&self) -> bool {
        *self == TypeOptions::default()
    }
}

impl RecordOptions {
    /// Whether documents are only to be judged.
    pub fn is_plain(&self) -> bool {
        self.record.is_none() && self.field.is_empty() && !self.types.all_fields && !self.fill_defaults
    }

    /// Whether some column can get its type only from a schema.
    pub(crate) fn needs_schema_types(&self) -> bool {
        self.types.all_fields || (self.types.typed && self.field.iter().any(|field| field.ty.is_none()))
    }
}

/// `NAME:TYPE`, for the columns and the members whose name, with dots, ends that way.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ColumnType {
    pub name: String,
    pub ty: Type,
}

impl FromStr for ColumnType {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.rsplit_once(':').filter(|(name, _)| !name.trim().is_empty()) {
            Some((name, ty)) => Ok(ColumnType { name: name.trim().into(), ty: ty.parse()? }),
            None => Err("a column's type is written NAME:TYPE, such as Amt.value:double".to_owned()),
        }
    }
}

impl fmt::Display for ColumnType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.name, self.ty)
    }
}

/// A time zone of the IANA's database, or an offset.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Zone {
    name: String,
    pub zone: TimeZone,
}

impl FromStr for Zone {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let name = text.trim();
        let zone = jiff::fmt::temporal::DateTimeParser::new().parse_time_zone(name).ok();
        match zone.or_else(|| name.eq_ignore_ascii_case("z").then(|| TimeZone::fixed(Offset::UTC))) {
            Some(zone) => Ok(Zone { name: name.into(), zone }),
            None => Err(format!(
                "'{}' is no time zone; expected a name such as Europe/Helsinki, or +02:00",
                shown(name)
            )),
        }
    }
}

impl fmt::Display for Zone {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

/// These are texts in a job file and in a reject.
macro_rules! as_text {
    ($($option:ty),+) => {$(
        impl<'de> Deserialize<'de> for $option {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                options::parsed(deserializer)
            }
        }

        impl Serialize for $option {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl std::hash::Hash for $option {
            fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
                self.to_string().hash(state);
            }
        }
    )+};
}

as_text!(RecordPath, Field, ColumnType, Zone);
