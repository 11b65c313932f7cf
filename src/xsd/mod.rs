//! The native XSD 1.0 engine.

pub mod schema;

pub mod grammar;

pub mod validate;
