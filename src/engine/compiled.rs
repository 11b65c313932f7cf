//! A schema ready for use, by either engine, or the reasons why it is not.

use std::path::PathBuf;
use std::sync::Arc;

use super::{Outcome, SchemaInfo, ValidatorOptions, Verdict};
use crate::message::{Condition, Message, Position, visible};
use crate::resolve::{Found, Resolver, Stamps, display_path};
use crate::xml::Reader;

pub(super) struct Compiled(pub Result<Usable, Failure>);

pub(super) struct Usable {
    pub info: Arc<SchemaInfo>,
    namespaces: Vec<String>,
}

pub(super) struct Failure {
    main: PathBuf,
    pub messages: Vec<Message>,
}

/// How an engine's pass over a document ended.
#[expect(dead_code, reason = "no engine is connected yet")]
pub(super) enum Pass {
    Judged(Outcome),
    NeedsSchema,
}

impl Compiled {
    pub fn new(files: &[Found], _: &dyn Fn() -> Resolver, _: &ValidatorOptions) -> (Compiled, Stamps) {
        let main = files.first().map(|file| file.path.clone()).unwrap_or_default();
        let messages = vec![Message::error("schema.options", "this build can only check well-formedness")];
        (Compiled(Err(Failure { main, messages })), Stamps::default())
    }
}

impl Usable {
    pub fn covers(&self, namespace: &str) -> bool {
        self.namespaces.iter().any(|covered| covered == namespace)
    }

    pub fn validate(
        &self,
        _: &mut Reader,
        _: &ValidatorOptions,
        _: Option<&mut dyn FnMut(&Reader) -> bool>,
    ) -> Pass {
        Pass::NeedsSchema
    }
}

impl Failure {
    /// The outcome of a document, with its root at `position`, that asks for this schema.
    pub fn outcome(&self, position: Position, max_messages: usize) -> Outcome {
        let text = format!("the schema {} does not load", visible(&display_path(&self.main)));
        let mut outcome =
            Outcome::new(Verdict::Refused, vec![Message::error("schema.does-not-load", text).at(position)]);
        let mut errors = self.messages.iter().filter(|message| message.condition > Condition::Warning);
        // Even a malformed schema is no fatal fault of the document.
        let kept = errors
            .by_ref()
            .take(max_messages)
            .map(|it| Message { condition: Condition::Error, ..it.clone() });
        outcome.messages.extend(kept);
        outcome.omitted = errors.count() as u64;
        outcome
    }
}
