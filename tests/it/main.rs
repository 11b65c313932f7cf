//! The integration tests: one binary, with a module for each topic.

mod w3c;
