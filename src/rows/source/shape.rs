//! What each of a table's columns is for.

use super::table_rows::Settings;
use crate::rows::reject::{DETAILS, DOCUMENT, DOCUMENT_FILE, DOCUMENT_NAME, ENVELOPE, EXTRACTED};
use crate::rows::{Column, Columns};

/// Worked out once for the rows that have the same columns.
pub(super) struct Shape {
    /// As they are in the file.
    pub read: Columns,
    /// Those that are the row's own: without what a target added.
    pub own: Columns,
    /// The places of `own` in `read`, unless they are all.
    pub kept: Option<Vec<usize>>,
    /// The four error columns, in a reject table.
    pub errors: Option<[usize; 4]>,
    pub details: Option<usize>,
    pub envelope: Option<usize>,
    pub extracted: Option<usize>,
    /// The document's text, file and name, where a target had to add them.
    pub saved: Option<[usize; 3]>,
    /// The column that the user named, in `own`.
    pub named: Option<usize>,
}

impl Shape {
    pub fn new(read: &Columns, settings: &Settings) -> Shape {
        let errors = find_all(read, settings.rejects.names());
        let notes = [DETAILS, ENVELOPE, EXTRACTED].map(|name| errors.and_then(|_| find_exact(read, name)));
        let [details, envelope, extracted] = notes;
        // Naming one of these columns makes an ordinary table of it.
        let is_named = |name: &str| settings.column.as_deref() == Some(name) && errors.is_none();
        let saved = find_all(read, [DOCUMENT, DOCUMENT_FILE, DOCUMENT_NAME])
            .filter(|_| !is_named(DOCUMENT) && !is_named(DOCUMENT_FILE));
        let added: Vec<_> =
            errors.iter().flatten().chain(notes.iter().flatten()).chain(saved.iter().flatten()).collect();
        let kept = (!added.is_empty())
            .then(|| (0..read.len()).filter(|at| !added.contains(&at)).collect::<Vec<_>>());
        let own = kept
            .as_ref()
            .map_or_else(|| read.clone(), |kept| kept.iter().map(|&at| read[at].clone()).collect());
        let named = settings.column.as_deref().and_then(|name| find(&own, name));
        Shape { read: read.clone(), own, kept, errors, details, envelope, extracted, saved, named }
    }
}

/// The column of this name, or else the only one that differs from it in case or in spaces around it.
fn find(columns: &[Column], name: &str) -> Option<usize> {
    find_exact(columns, name).or_else(|| {
        let mut alike =
            (0..columns.len()).filter(|&at| crate::rows::table::is_alike(&columns[at].name, name));
        alike.next().filter(|_| alike.next().is_none())
    })
}

pub(super) fn find_exact(columns: &[Column], name: &str) -> Option<usize> {
    columns.iter().position(|column| column.name == name)
}

fn find_all<const N: usize>(columns: &[Column], names: [&str; N]) -> Option<[usize; N]> {
    let places: Option<Vec<_>> = names.iter().map(|name| find_exact(columns, name)).collect();
    places?.try_into().ok()
}
