//! Where a table's row has its document: in a cell, in a file that a cell names, or where a target saved it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::inputs::admit;
use crate::message::{Message, shown};
use crate::resolve::Roots;
use crate::rows::content::declared_utf8;
use crate::rows::format::has_extension;
use crate::rows::row::SOURCE;
use crate::rows::{Column, Content, Origin, Row, Value};

pub(super) fn use_cell(row: &mut Row, at: usize) -> Result<(), Box<Message>> {
    row.content = Content::Cell(at);
    row.values[at].restore_bytes();
    check_filled(&row.values[at], &row.columns[at])
}

pub(super) fn check_filled(value: &Value, column: &Column) -> Result<(), Box<Message>> {
    let (id, state) = match value.raw() {
        Some(bytes) if !bytes.trim_ascii_start().is_empty() => return Ok(()),
        Some(_) => ("row.empty", "is empty"),
        None if *value.plain() == Value::Null => ("row.empty", "is null"),
        None => ("row.not-text", "holds something other than text"),
    };
    let text = format!("the column `{}` {state}", shown(&column.name));
    Err(Message::fatal(id, text).path(shown(&column.name)).into())
}

/// A relative path starts from the table's folder or, if nothing is there, from the working folder.
/// A reject knows its `first_table`.
pub(super) fn use_path(
    row: &mut Row,
    at: usize,
    first_table: Option<PathBuf>,
    roots: &Roots,
) -> Result<(), Box<Message>> {
    row.content = Content::Missing;
    let table = first_table.or_else(|| row.origin.base.clone()).unwrap_or_default();
    row.origin = Arc::new(Origin { named_in: Some(table.clone()), ..(*row.origin).clone() });
    check_filled(&row.values[at], &row.columns[at])?;
    let cell = PathBuf::from(row.values[at].to_text().unwrap_or_default().trim());
    let from = |folder: &Path| admit(roots, &folder.join(&cell)).map(|file| (file, folder.join(&cell)));
    let folder = table.parent().unwrap_or(Path::new(""));
    let (file, path) = from(folder)
        .or_else(|fault| from(folder_of(&row.origin)).or_else(|_| from(Path::new(""))).map_err(|_| fault))?;
    let is_inside = |inner: &&Path| inner.is_relative() && !inner.starts_with("..");
    let inner = path.strip_prefix(folder).ok().filter(is_inside);
    let mut name = inner.unwrap_or_else(|| path.file_name().unwrap_or_default().as_ref()).to_owned();
    let is_packed = has_extension(&name, "gz") && name.set_extension("");
    row.content = if is_packed { Content::Gzip(file) } else { Content::File(file) };
    row.origin =
        Arc::new(Origin { named_in: Some(table), ..Origin::new(&row.origin.source, Some(path), name) });
    Ok(())
}

/// Finds a document that a target saved with its row.
pub(super) fn use_saved(
    row: &mut Row,
    [text, file, name]: [Value; 3],
    roots: &Roots,
) -> Result<(), Box<Message>> {
    let file = filled(&file).map(|file| folder_of(&row.origin).join(file));
    // Its hints mean what they meant where it came from.
    let first_place =
        row.get(SOURCE).and_then(filled).map(Path::new).filter(|source| source.with_file_name(".").is_dir());
    let base = first_place.map(PathBuf::from).or_else(|| row.origin.base.clone());
    let origin = Origin::new(&row.origin.source, base, filled(&name).unwrap_or_default());
    row.origin = Arc::new(Origin { saved_as: file.clone(), ..origin });
    let still = |fault: Message| {
        let text = row.earlier.as_ref().map_or(fault.text.clone(), |earlier| earlier.still(&fault.text));
        Box::new(Message { text, ..fault })
    };
    row.content = Content::Missing;
    row.content = match (filled(&text), file) {
        (Some(text), _) if text.is_ascii() => Content::Bytes(text.into()),
        // Whatever it declares, what somebody has typed into the cell is text.
        (Some(text), _) => Content::Bytes(declared_utf8(text).into_owned().into()),
        (None, Some(file)) => Content::File(admit(roots, &file).map_err(|it| still(*it))?),
        (None, None) => {
            let text = "the row has no document with it; if you have that, give it to `validate`";
            return Err(still(Message::fatal("row.no-document", text)));
        }
    };
    Ok(())
}

pub(super) fn filled(value: &Value) -> Option<&str> {
    value.as_str().filter(|text| !text.is_empty())
}

fn folder_of(origin: &Origin) -> &Path {
    origin.base.as_deref().and_then(Path::parent).unwrap_or(Path::new(""))
}
