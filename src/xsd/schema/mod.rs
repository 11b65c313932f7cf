//! Schema documents to components, and the constraints on both.
//!
//! [`load`] goes through four steps: `documents` reads the files and checks their syntax, `definitions`
//! finds what each global name means, `build` makes the components, and `strict` adds full constraint checking.
//! `model` holds the components, and `content` follows a list of children through a content model.

mod build;
mod built_in;
pub mod content;
mod definitions;
mod documents;
mod model;
mod problems;
mod strict;

use std::path::PathBuf;
use std::thread;

use serde::{Deserialize, Serialize};

use crate::datatype::Version;
use crate::limits::{Limits, exceeded};
use crate::message::{Condition, Message};
use crate::resolve::Resolver;
use definitions::Definitions;
use documents::Documents;
pub use model::*;
use problems::Problems;

/// How thoroughly a schema itself is checked. Documents are validated in full at both levels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "pipeline", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum Level {
    /// Every rule that a verdict depends on
    #[default]
    Default,
    /// Also ambiguous content models, particle restriction, consistent declarations and duplicates
    Strict,
}

impl Level {
    /// For an error that leaves the schema's meaning clear: at Default it is only a warning.
    fn tolerate(self, error: Message) -> Message {
        match self {
            Level::Default => Message { condition: Condition::Warning, ..error },
            Level::Strict => error,
        }
    }
}

/// Which version of XML Schema a schema is read as.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "pipeline", derive(clap::ValueEnum))]
pub enum XsdVersion {
    /// 1.1 if any file of the schema uses a construct of 1.1 or has vc:minVersion="1.1", and else 1.0
    #[default]
    #[serde(rename = "auto")]
    Auto,
    /// XSD 1.0, in which a construct of 1.1 is an error
    #[serde(rename = "1.0")]
    #[cfg_attr(feature = "pipeline", value(name = "1.0"))]
    V1_0,
    /// XSD 1.1
    #[serde(rename = "1.1")]
    #[cfg_attr(feature = "pipeline", value(name = "1.1"))]
    V1_1,
}

#[derive(Debug)]
pub struct Loaded {
    /// `None` if any message is more than a warning.
    pub schema: Option<Schema>,
    /// By file and line.
    pub messages: Vec<Message>,
    /// Every file that was opened, in that order.
    pub files: Vec<PathBuf>,
}

/// The nesting that is sure to fit the caller's stack. Real schemas stay far below it.
const SHALLOW: usize = 100;

/// The stack that one level of nesting may take, in a build without optimisation too.
const STACK_PER_LEVEL: usize = 16 << 10;

/// Loads the schema documents `roots`, given by their canonical paths, with all that they refer to.
pub fn load(
    roots: &[PathBuf],
    resolver: &Resolver,
    level: Level,
    version: XsdVersion,
    limits: &Limits,
) -> Loaded {
    let shallow = Limits { max_schema_depth: limits.max_schema_depth.min(SHALLOW), ..*limits };
    let loaded = load_here(roots, resolver, level, version, &shallow);
    if shallow == *limits || loaded.messages.iter().all(|message| message.id != "limit.schema-depth") {
        return loaded;
    }
    // A deeper schema starts again, on a stack of its own.
    let load = || load_here(roots, resolver, level, version, limits);
    let builder = thread::Builder::new().stack_size(limits.max_schema_depth.saturating_mul(STACK_PER_LEVEL));
    thread::scope(|scope| match builder.spawn_scoped(scope, load) {
        Ok(loader) => loader.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
        Err(error) => {
            let text = format!("there is no memory for so much nesting ({error}); lower --max-schema-depth");
            let messages = vec![Message::fatal("limit.schema-depth", text)];
            Loaded { messages, ..loaded }
        }
    })
}

fn load_here(
    roots: &[PathBuf],
    resolver: &Resolver,
    level: Level,
    version: XsdVersion,
    limits: &Limits,
) -> Loaded {
    let mut problems = Problems::default();
    let mut schema =
        built_in::empty_schema(if version == XsdVersion::V1_1 { Version::V1_1 } else { Version::V1_0 });
    // With `Auto`, the schema is read as XSD 1.0 until it shows that it needs 1.1, and then again from the start.
    let is_auto = version == XsdVersion::Auto;
    let again_as_1_1 = || load_here(roots, resolver, level, XsdVersion::V1_1, limits);
    let documents = Documents::read(roots, resolver, level, limits, is_auto, &mut schema, &mut problems);
    if is_auto && problems.calls_for_1_1 {
        return again_as_1_1();
    }
    schema.file_names = documents.file_names();
    schema.target_namespaces = documents.target_namespaces();

    let definitions = Definitions::collect(&documents, &mut schema, level, limits, &mut problems);
    let outline = build::build(&definitions, &mut schema, limits, &mut problems);
    if is_auto && problems.calls_for_1_1 {
        return again_as_1_1();
    }
    if level == Level::Strict {
        strict::check(&schema, &outline, limits, &mut problems);
    }
    definitions.warn_of_gaps(&mut problems);

    let messages = problems.into_messages(&schema.file_names);
    let is_sound = messages.iter().all(|message| message.condition == Condition::Warning);
    Loaded { schema: is_sound.then_some(schema), messages, files: documents.files }
}

fn too_deep(limits: &Limits) -> Message {
    exceeded("limit.schema-depth", "the nesting of the schema", limits.max_schema_depth, "max-schema-depth")
}
