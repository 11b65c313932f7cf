//! What the first pass over a document tells the second, in the document's order.

use std::io;

use super::defaults::Edit;
use super::envelope::Context;
use super::fields::Found;
use super::spill::{Spill, SpillReader};
use crate::message::{Message, Position};

pub enum Note {
    Context(Context),
    /// Where the next record starts. It is noted only on request, since counting lines takes time.
    Position(Position),
    Start(Start),
    Edit(Edit),
    End {
        offset: u64,
        fields: Vec<Found>,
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
            Note::End { offset, fields, messages, omitted, needs_doctype } => {
                let json = if messages.is_empty() { String::new() } else { serde_json::to_string(messages)? };
                out.put(4 + u8::from(*needs_doctype), &[*offset, *omitted, fields.len() as u64], &[&json])?;
                fields.iter().try_for_each(|field| field.write(out))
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
            _ => {
                let (offset, omitted, count) = (from.number()?, from.number()?, from.number()?);
                let json = from.text()?;
                let messages = if json.is_empty() { Vec::new() } else { serde_json::from_str(&json)? };
                let fields = (0..count).map(|_| Found::read(from)).collect::<io::Result<_>>()?;
                Note::End { offset, fields, messages, omitted, needs_doctype: kind == 5 }
            }
        }))
    }
}

impl Found {
    pub fn write(&self, out: &mut Spill) -> io::Result<()> {
        match self {
            Found::Null => out.put(0, &[], &[]),
            Found::Text(text) => out.put(1, &[], &[text]),
            Found::Incomplete(why) => out.put(2, &[], &[&serde_json::to_string(why)?]),
            &Found::Later { list, index } => out.put(3, &[list as u64, index], &[]),
        }
    }

    pub fn read(from: &mut SpillReader) -> io::Result<Found> {
        Ok(match from.kind()?.ok_or(io::ErrorKind::UnexpectedEof)? {
            0 => Found::Null,
            1 => Found::Text(from.text()?),
            2 => Found::Incomplete(serde_json::from_str(&from.text()?)?),
            _ => Found::Later { list: from.number()? as usize, index: from.number()? },
        })
    }
}
