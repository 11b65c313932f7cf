//! The line of a document that a message points at, for showing with a caret.

use std::io::{BufReader, Read};

use super::{Decoded, Input};
use crate::message::{Position, visible};

/// Characters kept before and after the place, since a whole document may be one line.
const BEFORE: u64 = 60;
const AFTER: u64 = 60;

/// Part of one line, with nothing in it that a terminal would obey.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Excerpt {
    pub text: String,
    /// The byte of `text` that the position names; its length if that is the end of the line.
    pub caret: usize,
}

/// Reads `input` up to `position`. `None` if the document has no such line.
pub fn excerpt(input: Input<'_>, position: Position) -> Option<Excerpt> {
    let mut bytes = BufReader::new(Decoded::new(input)).bytes().map_while(Result::ok).peekable();
    let mut line = 1;
    while line < position.line {
        let byte = bytes.next()?;
        line += u64::from(byte == b'\n' || (byte == b'\r' && bytes.peek() != Some(&b'\n')));
    }
    let (mut before, mut after, mut column) = (Vec::new(), Vec::new(), 0);
    for byte in bytes.take_while(|byte| !matches!(byte, b'\n' | b'\r')) {
        column += u64::from(byte & 0xc0 != 0x80);
        let byte = if byte == b'\t' { b' ' } else { byte };
        if column > position.column + AFTER {
            after.extend("…".bytes());
            break;
        } else if column >= position.column {
            after.push(byte);
        } else if column + BEFORE >= position.column {
            before.push(byte);
        }
    }
    let cut = if position.column > BEFORE + 1 { "…" } else { "" };
    let mut text = format!("{cut}{}", visible(&String::from_utf8_lossy(&before)));
    let caret = text.len();
    text.push_str(&visible(&String::from_utf8_lossy(&after)));
    Some(Excerpt { text, caret })
}
