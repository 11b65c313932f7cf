//! The native engine for XSD 1.0 and 1.1.

pub mod schema;

pub mod grammar;

pub mod validate;
