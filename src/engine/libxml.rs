//! The libxml engine.
