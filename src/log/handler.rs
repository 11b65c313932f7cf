//! A message handler as a file of rules.

use std::fmt;
use std::path::{Path, PathBuf};

use encoding_rs::{Encoding, UTF_8, UTF_16LE};
use serde::Serialize;

use super::{LogError, Project, Rule, typed};

/// A handler file. It keeps the lines as they were, so that an edit changes only its own.
#[derive(Clone, Debug)]
pub struct Handler {
    path: PathBuf,
    /// Each with its end. DataStage writes the examples in the server's code page, so they are bytes.
    lines: Vec<(Vec<u8>, Option<Rule>)>,
    /// What the byte order mark says, if there is one. Lines of UTF-16 are held as UTF-8.
    marked: Option<&'static Encoding>,
    /// For new lines.
    line_end: &'static str,
}

impl Handler {
    /// A handler without rules, to be saved at `path`.
    pub fn new(path: &Path) -> Handler {
        Handler { path: path.into(), lines: Vec::new(), marked: None, line_end: "\n" }
    }

    pub fn load(path: &Path) -> Result<Handler, LogError> {
        let bytes = typed::read_bytes(path).map_err(LogError::Setup)?;
        let mut handler = Handler::new(path);
        let bytes = match Encoding::for_bom(&bytes).inspect(|&(marked, _)| handler.marked = Some(marked)) {
            Some((marked, length)) if marked == UTF_8 => bytes[length..].into(),
            Some((marked, _)) => marked.decode(&bytes).0.into_owned().into_bytes(),
            None => bytes,
        };
        if bytes.windows(2).any(|pair| pair == b"\r\n") {
            handler.line_end = "\r\n";
        }
        let is_one_line = |a: &u8, b: &u8| !b"\r\n".contains(a) || [*a, *b] == *b"\r\n";
        for (number, line) in (1..).zip(bytes.chunk_by(is_one_line)) {
            let rule = Rule::parse(&String::from_utf8_lossy(line))
                .map_err(|fault| LogError::Setup(format!("{}:{number}: {fault}", path.display())))?;
            handler.lines.push((line.into(), rule));
        }
        Ok(handler)
    }

    /// Whether a file is named like a handler.
    pub(crate) fn is_named(path: &Path) -> bool {
        path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("msh"))
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn rules(&self) -> impl Iterator<Item = &Rule> {
        self.lines.iter().filter_map(|(_, rule)| rule.as_ref())
    }

    /// Adds `rule`. It takes the place of an earlier one for its ID, which would otherwise win.
    pub fn add(&mut self, rule: Rule) {
        let place = self.lines.iter().position(|(_, old)| old.as_ref().is_some_and(|old| old.id == rule.id));
        self.remove(&rule.id);
        let place = place.unwrap_or(self.lines.len());
        if let Some((above, _)) = self.lines[..place].last_mut()
            && !matches!(above.last(), Some(b'\r' | b'\n'))
        {
            above.extend(self.line_end.bytes());
        }
        self.lines.insert(place, ((rule.line() + self.line_end).into(), Some(rule)));
    }

    /// Removes the rules for `id`, and tells whether there were any.
    pub fn remove(&mut self, id: &str) -> bool {
        let before = self.lines.len();
        self.lines.retain(|(_, rule)| rule.as_ref().is_none_or(|rule| rule.id != id));
        self.lines.len() < before
    }

    /// Deletes the file.
    pub fn delete(self) -> Result<(), LogError> {
        std::fs::remove_file(&self.path)
            .map_err(|e| LogError::NotWritten(format!("cannot delete {}: {e}", self.path.display())))
    }

    /// The project's handler, and the other `.msh` files under `folder`.
    pub fn list(folder: &Path) -> Result<Vec<Listed>, LogError> {
        std::fs::read_dir(folder)
            .map_err(|e| LogError::Setup(format!("cannot read {}: {e}", folder.display())))?;
        let of_project = Project::find(folder)?.handler;
        let identity = of_project.as_ref().and_then(|path| path.canonicalize().ok());
        let found = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().flatten();
        let others = found
            .map(walkdir::DirEntry::into_path)
            .filter(|path| Handler::is_named(path) && path.is_file() && path.canonicalize().ok() != identity);
        let listed = |path: PathBuf, project| {
            let loaded = Handler::load(&path);
            let rules = loaded.as_ref().map_or(0, |handler| handler.rules().count());
            let fault = loaded.err().map(|error| error.to_string());
            Listed { path: path.display().to_string(), project, rules, fault }
        };
        Ok(of_project
            .map(|path| listed(path, true))
            .into_iter()
            .chain(others.map(|it| listed(it, false)))
            .collect())
    }

    /// Replaces the file in one step, so that a job starting now reads the old rules or the new.
    pub fn save(&self) -> Result<(), LogError> {
        let mut bytes = Vec::from(if self.marked.is_some() { "\u{feff}" } else { "" });
        bytes.extend(self.lines.iter().flat_map(|(line, _)| line));
        if let Some(marked) = self.marked.filter(|&marked| marked != UTF_8) {
            let unit = if marked == UTF_16LE { u16::to_le_bytes } else { u16::to_be_bytes };
            bytes = String::from_utf8_lossy(&bytes).encode_utf16().flat_map(unit).collect();
        }
        typed::replace(&self.path, bytes)
            .map_err(|e| LogError::NotWritten(format!("cannot write {}: {e}", self.path.display())))
    }
}

/// A handler file in a list of them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Listed {
    pub path: String,
    /// Whether the project file names it.
    pub project: bool,
    pub rules: usize,
    /// Why it does not load, if it does not.
    pub fault: Option<String>,
}

impl fmt::Display for Listed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}: ", self.path, if self.project { " (project)" } else { "" })?;
        match (&self.fault, self.rules) {
            (Some(fault), _) => f.write_str(fault),
            (None, 1) => f.write_str("1 rule"),
            (None, rules) => write!(f, "{rules} rules"),
        }
    }
}
