//! Reading from something that may never answer, without holding up the end of a run.

use std::fs::File;
use std::io::{self, Cursor, Read, Write};
use std::path::PathBuf;

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender};

use super::Stop;
use crate::unpack::{Format, HEAD};

const CHUNK: usize = 64 << 10;
const CHUNKS_AHEAD: usize = 8;

/// A thread of its own does the blocking calls. If the run stops, that thread is left behind.
#[derive(Debug)]
pub struct Pipe {
    chunks: Receiver<io::Result<Vec<u8>>>,
    chunk: Cursor<Vec<u8>>,
    stop: Stop,
}

impl Pipe {
    /// Reads the named pipe or device at `path`, or else standard input.
    pub fn open(path: Option<PathBuf>, stop: &Stop) -> io::Result<Pipe> {
        let (sender, chunks) = crossbeam_channel::bounded(CHUNKS_AHEAD);
        std::thread::Builder::new().spawn(move || {
            let pumped = match path {
                Some(path) => File::open(path).and_then(|file| pump(file, &sender)),
                None => pump(io::stdin().lock(), &sender),
            };
            _ = pumped.map_err(|error| sender.send(Err(error)));
        })?;
        Ok(Pipe { chunks, chunk: Cursor::default(), stop: stop.clone() })
    }

    /// Before anything is read: the first bytes, which are then read again. Text is not waited for past its first line.
    pub fn head(&mut self) -> io::Result<Vec<u8>> {
        let (mut head, mut chunk) = (Vec::new(), vec![0; CHUNK]);
        let is_text =
            |head: &[u8]| Format::starts_as_xml(head) || (head.contains(&b'\n') && !head.contains(&0));
        while head.len() < HEAD
            && !is_text(&head)
            && let length @ 1.. = self.read(&mut chunk)?
        {
            head.extend_from_slice(&chunk[..length]);
        }
        self.chunk.read_to_end(&mut head)?;
        self.chunk = Cursor::new(head.clone());
        Ok(head)
    }

    /// A writer to `out`, and a pipe from which another thread can read the same bytes, or as many as it likes.
    pub fn tee<W: Write>(out: W, stop: &Stop) -> (Tee<W>, Pipe) {
        let (copies, chunks) = crossbeam_channel::bounded(8 * CHUNKS_AHEAD);
        (Tee { out, copies }, Pipe { chunks, chunk: Cursor::default(), stop: stop.clone() })
    }
}

pub struct Tee<W> {
    out: W,
    copies: Sender<io::Result<Vec<u8>>>,
}

impl<W: Write> Write for Tee<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let length = self.out.write(bytes)?;
        // The allocator reuses small blocks, where it would ask the system for each large one.
        _ = bytes[..length].chunks(CHUNK).try_for_each(|chunk| self.copies.send(Ok(chunk.to_vec())));
        Ok(length)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

fn pump(mut from: impl Read, to: &Sender<io::Result<Vec<u8>>>) -> io::Result<()> {
    let mut buffer = vec![0; CHUNK];
    loop {
        match from.read(&mut buffer) {
            Ok(length) if length == 0 || to.send(Ok(buffer[..length].to_vec())).is_err() => return Ok(()),
            Err(error) if error.kind() != io::ErrorKind::Interrupted => return Err(error),
            _ => {}
        }
    }
}

impl Read for Pipe {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.chunk.position() == self.chunk.get_ref().len() as u64 {
            if self.stop.is_requested() {
                return Err(super::guarded::stopped());
            }
            match self.chunks.recv_timeout(Stop::PATIENCE) {
                Ok(chunk) => self.chunk = Cursor::new(chunk?),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return Ok(0),
            }
        }
        self.chunk.read(buffer)
    }
}
