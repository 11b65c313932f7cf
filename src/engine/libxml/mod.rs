//! The second engine: libxml2, on documents that our reader has found well-formed.
//!
//! libxml2 is given no path. `texts` reads the schema files that the resolver approves, and `ffi`
//! answers each of libxml2's requests from those.

mod ffi;
mod texts;

use std::io::Read;

use super::{Level, Outcome, ValidatorOptions, Verdict};
use crate::limits::exceeded;
use crate::message::{Condition, Message, Position, visible};
use crate::resolve::{Resolver, display_path};
use crate::xml::Input;
use texts::Texts;

/// libxml2 quotes values in full.
const TEXT_CHARS: usize = 500;

/// The loader's faults that keep a file from libxml2 at any level.
const UNUSABLE: [&str; 4] =
    ["schema.outside", "schema.unreadable", "schema.malformed", "schema.not-a-schema"];

pub(super) struct Schema(ffi::Schema);

impl Schema {
    /// The schema and the namespaces that it covers.
    ///
    /// `messages` holds those of our own loader, and gets libxml2's. Ours decide at the strict level, as
    /// libxml2 has no full constraint checking, and wherever a limit or an allowed folder is at stake.
    pub fn compile(
        roots: &[std::path::PathBuf],
        resolver: &Resolver,
        options: &ValidatorOptions,
        messages: &mut Vec<Message>,
    ) -> Option<(Schema, Vec<String>)> {
        let is_error = |message: &Message| message.condition > Condition::Warning;
        let decides = |message: &Message| {
            options.level == Level::Strict
                || message.id.starts_with("limit.")
                || UNUSABLE.contains(&&*message.id)
        };
        if messages.iter().any(|message| is_error(message) && decides(message)) {
            return None;
        }
        messages.retain(|message| !is_error(message));
        let texts =
            Texts::read(roots, resolver, &options.limits).map_err(|fault| messages.push(*fault)).ok()?;
        let (schema, reports) = ffi::Schema::parse(&texts.contents, texts.main);
        for report in reports {
            let path = report.file.and_then(|index| texts.paths.get(index)?.as_deref());
            messages.push(Message {
                file: path.map(display_path),
                path: None,
                ..message("schema.libxml", report)
            });
        }
        if schema.is_none() && !messages.iter().any(is_error) {
            messages
                .push(Message::error("schema.libxml", "libxml2 rejects the schema, and does not say why"));
        }
        Some((Schema(schema?), texts.namespaces))
    }

    /// Completes `outcome` with libxml2's verdict. libxml2 holds the whole document in memory.
    pub fn validate(&self, input: Input, options: &ValidatorOptions, mut outcome: Outcome) -> Outcome {
        let (Input::Bytes(source) | Input::Text(source), is_text) = match input {
            text @ Input::Text(_) => (text, true),
            bytes => (bytes, false),
        };
        let limit = options.limits.max_record_size.min(i32::MAX as usize);
        let mut bytes = Vec::new();
        if let Err(e) = source.take(limit as u64 + 1).read_to_end(&mut bytes) {
            return outcome
                .ended_by(Message::fatal("row.unreadable", format!("cannot read the document again: {e}")));
        }
        if bytes.len() > limit {
            let what = "the size of a document for libxml2, which does not stream,";
            return outcome.ended_by(exceeded("limit.libxml-size", what, limit, "max-record-size"));
        }
        let judged = self.0.validate(&bytes, is_text, options.max_messages);
        outcome.omitted = judged.omitted;
        let Some(is_valid) = judged.is_valid else {
            let cause = judged.reports.first().map_or("no reason given".into(), |report| text(&report.text));
            return outcome.ended_by(Message::fatal(
                "internal.libxml",
                format!("libxml2 cannot judge the document: {cause}"),
            ));
        };
        outcome.messages.extend(judged.reports.into_iter().map(|report| message("xsd.libxml", report)));
        outcome.verdict = if is_valid { Verdict::Valid } else { Verdict::Invalid };
        outcome
    }
}

fn message(id: &'static str, report: ffi::Report) -> Message {
    let condition = if report.is_warning { Condition::Warning } else { Condition::Error };
    Message {
        // libxml2 keeps no columns.
        position: report.line.map(|line| Position { line, column: 1 }),
        path: report.path.map(|path| text(&path)),
        ..Message::new(id, condition, text(&report.text))
    }
}

fn text(raw: &str) -> String {
    let raw = raw.trim_end();
    match raw.char_indices().nth(TEXT_CHARS) {
        Some((cut, _)) => format!("{}…", visible(&raw[..cut])),
        None => visible(raw).into_owned(),
    }
}
