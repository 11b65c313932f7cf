//! Reads option structs from keys with text values, as job files and Python give them.
//!
//! An option is one field of a struct that derives `Deserialize` (for its key) and `clap::Args` (for its flag):
//!
//! | the field is | it needs |
//! |---|---|
//! | a number, a switch, text, an enum, or an `Option` or `Vec` of these | nothing more |
//! | an `Option<PathBuf>` or a `Vec<PathBuf>` | `#[serde(deserialize_with = "options::path")]`, or [`paths`] |
//! | a list that may be written `a,b` | `#[serde(deserialize_with = "options::comma_separated")]` |
//! | another struct of options | no `#[serde(flatten)]`: its keys stand beside the others anyway |
//!
//! Every value arrives as text and is parsed by the field's type. So a parameter can fill in a number
//! without ever being read as TOML.

mod error;
mod fields;
mod keys;
mod read;

pub use error::{OptionError, Problem};
pub use fields::{comma_separated, parsed, path, paths};
pub use keys::{Key, keys};
pub use read::{Values, read};
