//! The integration tests: one binary, with a module for each topic.

mod engine;
mod w3c;
