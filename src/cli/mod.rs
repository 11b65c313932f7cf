//! Flags in, library calls, printing.

pub mod schema;
