//! The log as a file that several runs append to at once.

use std::fs::{self, File, OpenOptions};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use super::{Entry, LogError};

const BATCH_SIZE: usize = 64 << 10;
const BATCH_TIME: Duration = Duration::from_millis(100);
const MAX_LINE: u64 = 64 << 20;

/// Appends whole lines: singly while they are few, and in batches during a flood.
pub(super) struct Appender {
    file: File,
    /// False for a pipe or a terminal, which cannot be locked, read back or synced.
    is_regular: bool,
    batch: Vec<u8>,
    written_at: Instant,
}

impl Appender {
    pub fn open(path: &Path) -> io::Result<Appender> {
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        let is_regular = fs::metadata(path).map_or(true, |found| found.is_file());
        let mut file = OpenOptions::new().read(is_regular).append(true).create(true).open(path)?;
        if is_regular && !starts_like_a_log(&mut file)? {
            return Err(io::Error::other("it holds something other than a job log; choose another name"));
        }
        Ok(Appender { file, is_regular, batch: Vec::new(), written_at: Instant::now() })
    }

    pub fn append(&mut self, entry: &Entry) -> io::Result<()> {
        crate::json::write(&mut self.batch, entry)?;
        self.batch.push(b'\n');
        if self.batch.len() >= BATCH_SIZE || self.written_at.elapsed() >= BATCH_TIME {
            self.flush()?;
        }
        Ok(())
    }

    pub fn flush(&mut self) -> io::Result<()> {
        if self.batch.is_empty() {
            return Ok(());
        }
        // Where the file system has no locks, one appending write is the best there is.
        let is_locked = self.is_regular && self.file.lock().is_ok();
        let written = self.write_batch();
        if is_locked {
            _ = self.file.unlock();
        }
        self.batch.clear();
        self.written_at = Instant::now();
        written
    }

    pub fn sync(&mut self) -> io::Result<()> {
        self.flush()?;
        if self.is_regular { self.file.sync_data() } else { Ok(()) }
    }

    fn write_batch(&mut self) -> io::Result<()> {
        // A run that met a full disk may have left half a line.
        let mut last = [b'\n'];
        if self.is_regular && self.file.seek(SeekFrom::End(-1)).is_ok() {
            self.file.read_exact(&mut last)?;
        }
        if last != [b'\n'] {
            self.batch.insert(0, b'\n');
        }
        self.file.write_all(&self.batch)
    }
}

/// Guards another file that was given as the log by mistake.
fn starts_like_a_log(file: &mut File) -> io::Result<bool> {
    let mut start = Vec::new();
    file.take(64).read_to_end(&mut start)?;
    // A crash can leave zeros where the first lines should be.
    let first = encoding_rs::UTF_8.decode_with_bom_removal(&start).0.trim_start().chars().next();
    Ok(matches!(first, None | Some('{' | '\0')))
}

/// Calls `visit` with each entry of the log at `path` and the line that holds it.
///
/// Returns the numbers of the lines that hold no entry, such as one that a full disk cut short.
pub(super) fn read(path: &Path, mut visit: impl FnMut(Entry<'static>, &str)) -> Result<Vec<u64>, LogError> {
    let unreadable = |e: io::Error| LogError::Setup(format!("cannot read the log {}: {e}", path.display()));
    let mut reader = BufReader::with_capacity(BATCH_SIZE, File::open(path).map_err(unreadable)?);
    let (mut bytes, mut damaged, mut is_log) = (Vec::new(), Vec::new(), false);
    for number in 1.. {
        bytes.clear();
        if (&mut reader).take(MAX_LINE).read_until(b'\n', &mut bytes).map_err(unreadable)? == 0 {
            break;
        }
        let text = encoding_rs::UTF_8.decode_with_bom_removal(&bytes).0;
        let line = text.trim();
        match serde_json::from_str(line) {
            Ok(entry) => {
                is_log = true;
                visit(entry, line);
            }
            Err(_) if line.is_empty() => {}
            Err(_) => damaged.push(number),
        }
    }
    if !is_log {
        let text = "holds no run: a job log is UTF-8, with one JSON object a line, as `--log` writes it";
        return Err(LogError::Setup(format!("{} {text}", path.display())));
    }
    Ok(damaged)
}
