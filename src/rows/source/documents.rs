//! Where a table's row has its document: in a cell, in a file that a cell names, or where a target saved it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::message::{Id, Message, shown};
use crate::resolve::Roots;
use crate::rows::content::declared_utf8;
use crate::rows::{Content, InputFile, Row, Value};

pub(super) fn use_cell(row: &mut Row, at: usize) -> Result<(), Box<Message>> {
    row.document = Content::cell(at);
    row.cells.values[at].restore_bytes();
    check_filled(row, at)
}

fn check_filled(row: &Row, at: usize) -> Result<(), Box<Message>> {
    let (value, name) = (&row.cells.values[at], &row.cells.columns[at].name);
    let (id, state) = match value.raw() {
        Some(bytes) if !bytes.trim_ascii_start().is_empty() => return Ok(()),
        Some(_) => ("row.empty", "is empty"),
        None if value.is_null() => ("row.empty", "is null"),
        None => ("row.not-text", "holds something other than text"),
    };
    Err(Message::fatal(id, format!("the column `{}` {state}", shown(name))).path(shown(name)).into())
}

/// A relative path starts from the folder of `first_table`, in which the cell first stood. If nothing is there,
/// it starts from that of `table`, in which it stands now, and else from the working folder.
pub(super) fn use_path(
    row: &mut Row,
    at: usize,
    first_table: &Path,
    table: &InputFile,
    roots: &Roots,
) -> Result<(), Box<Message>> {
    row.document = Content::missing();
    let named_in = Some((first_table.to_owned(), row.cells.columns[at].name.clone()));
    Arc::make_mut(&mut row.origin.file).named_in = named_in;
    check_filled(row, at)?;
    let cell = PathBuf::from(row.cells.values[at].to_text().unwrap_or_default().trim());
    let from = |folder: &Path| admit(roots, &folder.join(&cell)).map(|file| (file, folder.join(&cell)));
    let folder = first_table.parent().unwrap_or(Path::new(""));
    let (file, path) = from(folder)
        .or_else(|fault| from(folder_of(table)).or_else(|_| from(Path::new(""))).map_err(|_| fault))?;
    let is_inside = |inner: &&Path| inner.is_relative() && !inner.starts_with("..");
    let inner = path.strip_prefix(folder).ok().filter(is_inside);
    let name = inner.unwrap_or_else(|| path.file_name().unwrap_or_default().as_ref()).to_owned();
    row.document = Content::file(file);
    let own = Arc::make_mut(&mut row.origin.file);
    (own.base, own.name) = (Some(path), name);
    Ok(())
}

/// Finds a document that a target saved with its row, in `table` or beside it.
pub(super) fn use_saved(
    row: &mut Row,
    [text, file, name]: [Value; 3],
    table: &InputFile,
    roots: &Roots,
) -> Result<(), Box<Message>> {
    let file = filled(&file).map(|file| folder_of(table).join(file));
    let own = Arc::make_mut(&mut row.origin.file);
    (own.name, own.saved_as) = (filled(&name).unwrap_or_default().into(), file.clone());
    row.document = Content::missing();
    row.document = match (filled(&text), file) {
        (Some(text), _) if text.is_ascii() => Content::bytes(text.into()),
        // Whatever it declares, what somebody has typed into the cell is text.
        (Some(text), _) => Content::bytes(declared_utf8(text).into_owned().into()),
        (None, Some(file)) => Content::file(admit(roots, &file)?),
        (None, None) => {
            let text = "the row has no document with it; if you have that, give it to `validate`";
            return Err(Message::fatal(Id::NoDocument.as_str(), text).into());
        }
    };
    Ok(())
}

pub(super) fn filled(value: &Value) -> Option<&str> {
    value.as_str().filter(|text| !text.is_empty())
}

fn folder_of(table: &InputFile) -> &Path {
    table.base.as_deref().and_then(Path::parent).unwrap_or(Path::new(""))
}

/// The regular file that a link or a path cell leads to, if it may be read.
pub(super) fn admit(roots: &Roots, path: &Path) -> Result<PathBuf, Box<Message>> {
    roots.admit(path).map_err(|cause| {
        let id = if cause.is_forbidden() { "row.outside" } else { "row.unreadable" };
        Message::fatal(id, cause.to_string()).into()
    })
}
