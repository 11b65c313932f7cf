//! Typed columns: their types, and their values on the way from a document to a table.
//!
//! The types are settled before any document is read. While one is validated, each value is checked against its
//! type and kept as text, in a compact encoding. Only a target turns that into Arrow arrays or JSON, many rows at
//! a time, so no step in between allocates for each value.
//!
//! | module | its job |
//! |---|---|
//! | `types` | the types of columns, and how users write them |
//! | `scalar` | the types without parts: which texts fit each, and their values |
//! | `unfold` | from a schema's declarations to types |
//! | `encoding` | the form in which values travel |
//! | `capture`, `tag` | from the events of an element to its encoded value |
//! | `json`, `arrow` | from encoded values to what is written |

#[cfg(feature = "parquet")]
pub(crate) mod arrow;
mod capture;
pub(crate) mod encoding;
mod json;
mod scalar;
mod tag;
mod types;
mod unfold;

pub(crate) use capture::{Capture, Misfit};
pub use scalar::Scalar;
pub(crate) use tag::{Tag, push_attribute, push_declaration};
pub use types::{Column, Member, Struct, Type};
pub(crate) use unfold::Unfolder;
