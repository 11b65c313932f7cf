//! How much one input may ask of us. Past a limit the row is refused at once.

use serde::{Deserialize, Serialize};

use crate::message::Message;

const MB: usize = 1 << 20;

/// Declares each limit once, as a field, a flag, a job-file key and a default.
macro_rules! limits {
    ($($(#[doc = $doc:literal])+ $name:ident: $unit:literal = $default:expr,)+) => {
        /// Limits on documents and schemas. The defaults lie above what real files need.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        #[cfg_attr(feature = "pipeline", derive(clap::Args))]
        #[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
        #[cfg_attr(feature = "pipeline", command(next_help_heading = "Limits"))]
        pub struct Limits {
            $($(#[doc = $doc])+
            #[cfg_attr(feature = "pipeline", arg(long, value_name = $unit, default_value_t = $default))]
            pub $name: usize,)+
        }

        impl Default for Limits {
            fn default() -> Self {
                Limits { $($name: $default,)+ }
            }
        }
    };
}

limits! {
    /// Most elements open at once
    max_depth: "N" = 10_000,
    /// Longest name of an element, attribute or entity
    max_name_size: "BYTES" = 10_000,
    /// Longest tag with its attributes, and longest DOCTYPE
    max_tag_size: "BYTES" = 160 * MB,
    /// Longest value that has to be checked as a whole
    max_value_size: "BYTES" = 256 * MB,
    /// Largest record or table row
    max_record_size: "BYTES" = 256 * MB,
    /// Most attributes on one element
    max_attributes: "N" = 50_000,
    /// Most text that entities and DTD defaults may add to a document, beyond ten times its own size
    max_entity_expansion: "BYTES" = 16 * MB,
    /// Most times that a packed file may expand, through all its layers
    max_archive_expansion: "RATIO" = 1_000,
    /// Most layers of compression, archives and wrappers around one document
    max_archive_depth: "N" = 8,
    /// Most schema location hints on one element, and most on inner elements that add to the schema
    max_hints: "N" = 1_000,
    /// Deepest nesting of a schema's elements and definitions
    max_schema_depth: "N" = 500,
    /// Most particles in one content model, with its groups written out
    max_model_size: "N" = 200_000,
    /// Most memory that one compiled pattern may take
    max_pattern_size: "BYTES" = 32 * MB,
    /// Most memory that the tree of one document may take, where rules or assertions need one
    max_tree_size: "BYTES" = 1024 * MB,
    /// Most steps that rules may take on one document, beyond 500 for each of its elements and attributes
    max_rule_steps: "N" = 200_000_000,
    /// Deepest recursion of a function in the rules
    max_rule_depth: "N" = 2_000,
}

/// The message for `what` having gone past `limit`, which `--option` sets.
pub(crate) fn exceeded(id: &'static str, what: &str, limit: usize, option: &str) -> Message {
    Message::fatal(id, format!("{what} is past the limit of {limit}; raise it with --{option}"))
}
