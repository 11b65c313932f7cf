//! The small files that people type: job files, project files, handlers and parameter files.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

const MAX_SIZE: u64 = 16 << 20;

/// The file's text, with U+FFFD for bytes that are neither UTF-8 nor, after a byte order mark, UTF-16.
pub fn read_lossy(path: &Path) -> Result<String, String> {
    Ok(encoding_rs::UTF_8.decode(&read_bytes(path)?).0.into_owned())
}

pub fn read_bytes(path: &Path) -> Result<Vec<u8>, String> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_SIZE + 1).read_to_end(&mut bytes))
        .map_err(|e| format!("cannot read {}: {e}", path.display()))?;
    if bytes.len() as u64 > MAX_SIZE {
        return Err(format!("{} is over 16 MB, too large for a file of settings", path.display()));
    }
    Ok(bytes)
}

/// The text of a file in which every character counts.
pub fn read(path: &Path) -> Result<String, String> {
    let text = read_lossy(path)?;
    match text.find([char::REPLACEMENT_CHARACTER, '\0']) {
        Some(offset) => Err(fault_at(path, &text, offset, "this is not UTF-8; save the file as UTF-8")),
        None => Ok(text),
    }
}

/// `fault`, after the file and the line that holds byte `offset` of its `text`.
pub fn fault_at(path: &Path, text: &str, offset: usize, fault: &str) -> String {
    let line = 1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count();
    format!("{}:{line}: {fault}", path.display())
}

/// A TOML error with its place. It never quotes the line, which may hold a password.
pub fn toml_fault(path: &Path, text: &str, error: &toml::de::Error) -> String {
    let offset = error.span().map_or(0, |span| span.start);
    let hint = if error.message().contains("escape") || error.message().contains("unicode") {
        "; write a path with backslashes in 'single quotes'"
    } else {
        ""
    };
    fault_at(path, text, offset, &format!("{}{hint}", error.message().trim_end()))
}

/// Puts `text` at `path` in one step. A file that is there keeps its permissions, and a link to it stays a link.
pub fn replace(path: &Path, text: impl AsRef<[u8]>) -> io::Result<()> {
    let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let folder = path.with_file_name("");
    std::fs::create_dir_all(&folder)?;
    let mut file = tempfile::Builder::new().make_in(folder, |name| File::create_new(name))?;
    if let Ok(old) = path.metadata() {
        file.as_file().set_permissions(old.permissions())?;
    }
    file.write_all(text.as_ref())?;
    file.as_file().sync_all()?;
    Ok(file.persist(path).map(drop)?)
}
