//! What the first pass over a document tells the second, in the document's order.

use std::io;

use super::defaults::Edit;
use super::envelope::Context;
use super::fields::{Later, Values};
use super::spill::{Spill, SpillReader};
use crate::message::{Message, Position};

pub enum Note {
    Context(Context),
    /// Where the next record starts. It is noted only on request, since counting lines takes time.
    Position(Position),
    Start(Start),
    Edit(Edit),
    /// The fields of the record that ends next.
    Values(Values, Vec<Later>),
    End {
        offset: u64,
        messages: Vec<Message>,
        omitted: u64,
        needs_doctype: bool,
    },
}

/// A record's start tag.
#[derive(Clone, Copy, Default)]
pub struct Start {
    pub offset: u64,
    /// The offset after the `<` and the name.
    pub name_end: u64,
    /// The root is at 1.
    pub depth: usize,
}

impl Note {
    pub fn write(&self, out: &mut Spill) -> io::Result<()> {
        match self {
            Note::Context(Context { tags, declarations }) => out.put(0, &[], &[tags, declarations]),
            &Note::Position(Position { line, column }) => out.put(1, &[line, column], &[]),
            Note::Start(start) => out.put(2, &[start.offset, start.name_end, start.depth as u64], &[]),
            Note::Edit(Edit { offset, length, text }) => out.put(3, &[*offset, *length], &[text]),
            Note::Values(values, later) => values.write(later, out),
            Note::End { offset, messages, omitted, needs_doctype } => {
                let json = if messages.is_empty() { String::new() } else { serde_json::to_string(messages)? };
                out.put(4 + u8::from(*needs_doctype), &[*offset, *omitted], &[&json])
            }
        }
    }

    pub fn read(from: &mut SpillReader) -> io::Result<Option<Note>> {
        let Some(kind) = from.kind()? else { return Ok(None) };
        Ok(Some(match kind {
            0 => Note::Context(Context { tags: from.text()?.into(), declarations: from.text()? }),
            1 => Note::Position(Position { line: from.number()?, column: from.number()? }),
            2 => {
                let (offset, name_end) = (from.number()?, from.number()?);
                Note::Start(Start { offset, name_end, depth: from.number()? as usize })
            }
            3 => Note::Edit(Edit { offset: from.number()?, length: from.number()?, text: from.text()? }),
            Values::KIND => Values::read(from).map(|(values, later)| Note::Values(values, later))?,
            _ => {
                let (offset, omitted) = (from.number()?, from.number()?);
                let json = from.text()?;
                let messages = if json.is_empty() { Vec::new() } else { serde_json::from_str(&json)? };
                Note::End { offset, messages, omitted, needs_doctype: kind == 5 }
            }
        }))
    }
}
