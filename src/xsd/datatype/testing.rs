//! Shorthands for the tests of this module.
