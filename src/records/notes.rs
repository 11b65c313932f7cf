//! What the first pass tells the second, in the document's order: in memory while it is little,
//! and then in a temporary file.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, Write};

use super::defaults::Edit;
use super::envelope::Context;
use super::fields::Found;
use crate::message::Message;

const MOST_IN_MEMORY: usize = 1 << 20;
const BUFFER: usize = 64 << 10;

pub enum Note {
    Context(Context),
    /// A record that lies `depth` deep starts at `offset`, with a `<` and a name that end at `name_end`.
    Start {
        offset: u64,
        name_end: u64,
        depth: usize,
    },
    Edit(Edit),
    End {
        offset: u64,
        fields: Vec<Found>,
        messages: Vec<Message>,
        omitted: u64,
    },
}

#[derive(Default)]
pub struct Notes {
    /// The older ones.
    file: Option<File>,
    recent: Vec<u8>,
}

impl Notes {
    pub fn push(&mut self, note: &Note) -> io::Result<()> {
        match note {
            Note::Context(Context { tags, declarations }) => self.put(0, &[], &[tags, declarations]),
            &Note::Start { offset, name_end, depth } => self.put(1, &[offset, name_end, depth as u64], &[]),
            Note::Edit(Edit { offset, length, text }) => self.put(2, &[*offset, *length], &[text]),
            Note::End { offset, fields, messages, omitted } => {
                let messages =
                    if messages.is_empty() { String::new() } else { serde_json::to_string(messages)? };
                self.put(3, &[*offset, *omitted, fields.len() as u64], &[&messages]);
                for field in fields {
                    match field {
                        Found::Now(None) => self.put(0, &[], &[]),
                        Found::Now(Some(value)) => self.put(1, &[], &[value]),
                        Found::Later(index) => self.put(2, &[*index as u64], &[]),
                    }
                }
            }
        }
        if self.recent.len() > MOST_IN_MEMORY {
            let file = self.file.take().map_or_else(tempfile::tempfile, Ok)?;
            self.file.insert(file).write_all(&self.recent)?;
            self.recent.clear();
        }
        Ok(())
    }

    #[inline]
    fn put(&mut self, kind: u8, numbers: &[u64], texts: &[&str]) {
        self.recent.push(kind);
        numbers.iter().for_each(|number| self.recent.extend(number.to_le_bytes()));
        for text in texts {
            self.recent.extend((text.len() as u64).to_le_bytes());
            self.recent.extend(text.as_bytes());
        }
    }

    /// Reads them from the start. There must be one reader at a time.
    pub fn read(&self) -> io::Result<NoteReader<'_>> {
        let (capacity, notes): (_, Box<dyn Read>) = match self.file.as_ref() {
            Some(mut file) => {
                file.rewind()?;
                (BUFFER, Box::new(file.chain(&self.recent[..])))
            }
            None => (self.recent.len().min(BUFFER), Box::new(&self.recent[..])),
        };
        Ok(NoteReader(BufReader::with_capacity(capacity, notes)))
    }
}

pub struct NoteReader<'n>(BufReader<Box<dyn Read + 'n>>);

impl NoteReader<'_> {
    pub fn next(&mut self) -> io::Result<Option<Note>> {
        if self.0.fill_buf()?.is_empty() {
            return Ok(None);
        }
        Ok(Some(match self.bytes()? {
            [0] => Note::Context(Context { tags: self.text()?, declarations: self.text()? }),
            [1] => Note::Start {
                offset: self.number()?,
                name_end: self.number()?,
                depth: self.number()? as usize,
            },
            [2] => Note::Edit(Edit { offset: self.number()?, length: self.number()?, text: self.text()? }),
            _ => {
                let (offset, omitted, count, messages) =
                    (self.number()?, self.number()?, self.number()?, self.text()?);
                let messages =
                    if messages.is_empty() { Vec::new() } else { serde_json::from_str(&messages)? };
                let fields = (0..count).map(|_| self.field()).collect::<io::Result<_>>()?;
                Note::End { offset, fields, messages, omitted }
            }
        }))
    }

    fn field(&mut self) -> io::Result<Found> {
        Ok(match self.bytes()? {
            [0] => Found::Now(None),
            [1] => Found::Now(Some(self.text()?)),
            _ => Found::Later(self.number()? as usize),
        })
    }

    fn bytes<const N: usize>(&mut self) -> io::Result<[u8; N]> {
        let mut bytes = [0; N];
        self.0.read_exact(&mut bytes).map(|()| bytes)
    }

    fn number(&mut self) -> io::Result<u64> {
        self.bytes().map(u64::from_le_bytes)
    }

    fn text(&mut self) -> io::Result<String> {
        let mut bytes = match self.number()? {
            0 => return Ok(String::new()),
            length => vec![0; length as usize],
        };
        self.0.read_exact(&mut bytes)?;
        String::from_utf8(bytes).map_err(io::Error::other)
    }
}
