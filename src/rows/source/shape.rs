//! What each of a table's columns is for.

use super::settings::Settings;
use crate::rows::reject::{DETAILS, DOCUMENT, DOCUMENT_FILE, DOCUMENT_NAME};
use crate::rows::table::is_alike;
use crate::rows::{Column, Columns};

/// Worked out once for the rows that have the same columns.
pub(super) struct Shape {
    /// As they are in the file.
    pub read: Columns,
    /// Those that are the row's own: all but `saved`.
    pub own: Columns,
    /// The document's text, file and name, where a target had to add them, and the user names no other column.
    pub saved: Option<[usize; 3]>,
    /// The column that the user named, in `own`.
    pub named: Option<usize>,
    /// Whether the table has the four error columns of rejects.
    pub has_errors: bool,
    pub details: Option<usize>,
}

impl Shape {
    pub fn new(read: &Columns, settings: &Settings) -> Shape {
        let is_named = |name| settings.column.as_deref() == Some(name);
        let may_be_saved = settings.column.is_none() || (settings.holds_paths && !is_named(DOCUMENT_FILE));
        let saved = find_all(read, [DOCUMENT, DOCUMENT_FILE, DOCUMENT_NAME]).filter(|_| may_be_saved);
        let own = saved.map_or_else(
            || read.clone(),
            |saved| (0..read.len()).filter(|at| !saved.contains(at)).map(|at| read[at].clone()).collect(),
        );
        let named = settings.column.as_deref().and_then(|name| find(&own, name));
        let has_errors = find_all(read, settings.rejects.names()).is_some();
        Shape { read: read.clone(), own, saved, named, has_errors, details: find(read, DETAILS) }
    }
}

/// The column of this name, or else the only one that differs from it in case or in spaces around it.
pub(super) fn find(columns: &[Column], name: &str) -> Option<usize> {
    find_exact(columns, name).or_else(|| {
        let mut alike = (0..columns.len()).filter(|&at| is_alike(&columns[at].name, name));
        alike.next().filter(|_| alike.next().is_none())
    })
}

fn find_exact(columns: &[Column], name: &str) -> Option<usize> {
    columns.iter().position(|column| column.name == name)
}

fn find_all<const N: usize>(columns: &[Column], names: [&str; N]) -> Option<[usize; N]> {
    let places: Option<Vec<_>> = names.iter().map(|name| find_exact(columns, name)).collect();
    places?.try_into().ok()
}
