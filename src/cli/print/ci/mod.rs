//! Messages for CI systems: GitHub's annotations, SARIF and JUnit XML.

mod annotation;
mod github;
mod junit;
mod sarif;

pub use annotation::{Annotation, Case, CiWriter};
pub(super) use {github::GitHub, junit::JUnit, sarif::Sarif};
