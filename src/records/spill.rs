//! Bytes that are written once and read back in order: from memory while they are few, and else from a
//! temporary file.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, Write};

const MOST_IN_MEMORY: usize = 1 << 20;
const BUFFER: usize = 64 << 10;

#[derive(Debug, Default)]
pub struct Spill {
    /// Holds the bytes that came before `recent`.
    file: Option<File>,
    recent: Vec<u8>,
}

impl Spill {
    /// Appends an entry, which is read back with [`SpillReader::kind`], `number` and `text`.
    #[inline]
    pub fn put(&mut self, kind: u8, numbers: &[u64], texts: &[&str]) -> io::Result<()> {
        self.put_bytes(kind, numbers, texts)
    }

    /// The same with texts that are read back with [`SpillReader::bytes`].
    #[inline]
    pub fn put_bytes(&mut self, kind: u8, numbers: &[u64], texts: &[impl AsRef<[u8]>]) -> io::Result<()> {
        self.recent.push(kind);
        numbers.iter().for_each(|number| self.recent.extend(number.to_le_bytes()));
        for text in texts.iter().map(AsRef::as_ref) {
            self.recent.extend((text.len() as u64).to_le_bytes());
            self.recent.extend_from_slice(text);
        }
        if self.recent.len() > MOST_IN_MEMORY {
            let file = self.file.take().map_or_else(tempfile::tempfile, Ok)?;
            self.file.insert(file).write_all(&self.recent)?;
            self.recent.clear();
        }
        Ok(())
    }

    /// Reads from the start. There must be one reader at a time.
    pub fn read(&self) -> io::Result<SpillReader<'_>> {
        let (capacity, bytes): (_, Box<dyn Read>) = match self.file.as_ref() {
            Some(mut file) => {
                file.rewind()?;
                (BUFFER, Box::new(file.chain(&self.recent[..])))
            }
            None => (self.recent.len().min(BUFFER), Box::new(&self.recent[..])),
        };
        Ok(SpillReader(BufReader::with_capacity(capacity, bytes)))
    }
}

pub struct SpillReader<'s>(BufReader<Box<dyn Read + 's>>);

impl SpillReader<'_> {
    /// The kind of the next entry, or `None` at the end.
    #[inline]
    pub fn kind(&mut self) -> io::Result<Option<u8>> {
        Ok(self.0.fill_buf()?.first().copied().inspect(|_| self.0.consume(1)))
    }

    #[inline]
    pub fn number(&mut self) -> io::Result<u64> {
        let mut bytes = [0; 8];
        self.0.read_exact(&mut bytes).map(|()| u64::from_le_bytes(bytes))
    }

    #[inline]
    pub fn bytes(&mut self) -> io::Result<Vec<u8>> {
        let length = self.number()? as usize;
        if let Some(bytes) = self.0.buffer().get(..length).map(<[u8]>::to_vec) {
            self.0.consume(length);
            return Ok(bytes);
        }
        let mut bytes = vec![0; length];
        self.0.read_exact(&mut bytes).map(|()| bytes)
    }

    pub fn text(&mut self) -> io::Result<String> {
        String::from_utf8(self.bytes()?).map_err(io::Error::other)
    }
}
