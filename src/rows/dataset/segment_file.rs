//! One segment file: its name, and the mark in it that says whose it is.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

const MAGIC: &[u8; 4] = b"PAR1";
const MARK: &str = "xmlgate-segment ";

/// `descriptor.user.host.ssss.pppp.nnnn.pid.time.index.random`, as DataStage names them.
#[derive(Clone)]
pub struct Name {
    pub descriptor: String,
    user_and_host: String,
    pub segment: usize,
    pub partition: usize,
    pub number: usize,
    /// `pid.time.index.random`, which no two files share.
    pub tail: String,
}

impl Name {
    pub fn new(descriptor: &Path, segment: usize, partition: usize, number: usize, index: usize) -> Name {
        let part = |text: &str| text.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_");
        let user = ["USER", "LOGNAME"]
            .iter()
            .find_map(|name| std::env::var(name).ok().filter(|user| !user.is_empty()));
        let host = gethostname::gethostname();
        let host = host.to_str().and_then(|host| host.split('.').next()).filter(|host| !host.is_empty());
        let (pid, time) = (std::process::id(), jiff::Timestamp::now().as_second() as u32);
        Name {
            descriptor: descriptor.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            user_and_host: format!(
                "{}.{}",
                part(user.as_deref().unwrap_or("user")),
                part(host.unwrap_or("host"))
            ),
            segment,
            partition,
            number,
            tail: format!("{pid:x}.{time:08x}.{:04}.{:08x}", index % 10_000, fastrand::u32(..)),
        }
    }

    pub fn of(path: &Path) -> Option<Name> {
        let parts: Vec<_> = path.file_name()?.to_str()?.rsplitn(10, '.').collect();
        let [random, index, time, pid, number, partition, segment, host, user, descriptor] = parts[..] else {
            return None;
        };
        let decimal = |text: &str| text.parse().ok().filter(|_| text.len() >= 4);
        let is_hex = |text: &str| u32::from_str_radix(text, 16).is_ok();
        (is_hex(pid) && is_hex(time) && is_hex(index) && is_hex(random)).then_some(Name {
            descriptor: descriptor.to_owned(),
            user_and_host: format!("{user}.{host}"),
            segment: decimal(segment)?,
            partition: decimal(partition)?,
            number: decimal(number)?,
            tail: [pid, time, index, random].join("."),
        })
    }
}

impl std::fmt::Display for Name {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Name { descriptor, user_and_host, segment, partition, number, tail } = self;
        write!(f, "{descriptor}.{user_and_host}.{segment:04}.{partition:04}.{number:04}.{tail}")
    }
}

/// A line after Parquet's first four bytes, where readers do not look. Unlike metadata in the
/// footer it is there from the start, so it also marks what a killed writer leaves.
#[derive(Serialize, Deserialize)]
pub struct Mark {
    /// Where the descriptor was created.
    pub descriptor: PathBuf,
    pub segment: String,
    /// That of the file's name, so that a copy under another name is not taken for ours.
    pub tail: String,
}

impl Mark {
    pub fn line(&self) -> io::Result<String> {
        Ok(format!("{MARK}{}\n", serde_json::to_string(self)?))
    }
}

/// A file that xmlgate wrote as a segment file.
pub struct Ours {
    pub mark: Mark,
    file: File,
}

impl Ours {
    pub fn open(path: &Path) -> Option<Ours> {
        let name = Name::of(path).filter(|_| path.symlink_metadata().is_ok_and(|found| found.is_file()))?;
        let (file, mut line) = (File::open(path).ok()?, Vec::new());
        BufReader::new((&file).take(64 << 10)).read_until(b'\n', &mut line).ok()?;
        let mark: Mark =
            serde_json::from_slice(line.strip_prefix(MAGIC)?.strip_prefix(MARK.as_bytes())?).ok()?;
        (mark.tail == name.tail).then_some(Ours { mark, file })
    }

    /// A writer holds a lock on each of its files until the descriptor lists them.
    pub fn is_being_written(&self) -> bool {
        self.file.try_lock_shared().is_err()
    }

    /// Whether its writer got as far as the footer.
    pub fn is_complete(&self) -> bool {
        let (mut file, mut last) = (&self.file, [0; 4]);
        file.seek(SeekFrom::End(-4)).and_then(|_| file.read_exact(&mut last)).is_err() || last == *MAGIC
    }
}

/// The size and the checksum of a file, from where it stands to its end.
pub fn measure(file: &File) -> io::Result<(u64, String)> {
    let (mut reader, mut hasher, mut size) =
        (BufReader::with_capacity(256 << 10, file), crc32fast::Hasher::new(), 0);
    while let piece @ [_, ..] = reader.fill_buf()? {
        hasher.update(piece);
        let length = piece.len();
        reader.consume(length);
        size += length as u64;
    }
    Ok((size, format!("{:08x}", hasher.finalize())))
}
