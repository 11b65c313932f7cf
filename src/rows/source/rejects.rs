//! From a line of a reject table to the row that was rejected.

use std::sync::Arc;

use super::documents::{filled, use_cell, use_path, use_saved};
use super::settings::Settings;
use super::shape::find;
use crate::message::{Id, Message};
use crate::rows::reject::{Details, Restored, Unread};
use crate::rows::table::{Line, is_alike};
use crate::rows::unpacking::Wrapping;
use crate::rows::{Cells, Columns, Content, Envelope, InputFile, Row};

/// `last` are the columns of the row before, which the next most likely shares.
pub(super) fn rejected_row(
    line: Line,
    details: Details,
    table: &InputFile,
    last: &mut Columns,
    settings: &Settings,
) -> Row {
    let is_wanted = |details: &Details| {
        settings.replayed.as_ref().is_none_or(|it| it.judges.contains_key(&details.recipe))
    };
    let cells = Unread::new(&line.columns, line.values);
    let Restored { mut prior, columns, values, saved, fault } =
        Restored::new(details, cells, settings.rejects.names(), is_wanted);
    if last[..] != columns[..] {
        *last = columns.into();
    }
    if prior.details.source.is_empty() {
        prior.details.source.clone_from(&table.source);
    }
    let details = &prior.details;
    // Its hints mean what they meant where it came from.
    let base = Some(details.base()).filter(|base| base.with_file_name(".").is_dir()).or(table.base.clone());
    let name = details.name.as_ref().map_or(table.name.clone(), Into::into);
    let payload = details.payload.as_deref().and_then(|path| path.parse().ok()).map(Arc::new);
    let wrapping = Some(Wrapping { payload, base64: details.base64, joined: details.joined });
    let file = InputFile { wrapping, ..InputFile::new(&table.source, base, name) };
    let mut row = Row::new(Arc::new(file), Cells { columns: last.clone(), values }, Content::default());
    row.origin.envelope =
        details.envelope.as_deref().map(|tags| Envelope { tags: tags.into(), needs_file: false });

    let has_copy = saved.as_ref().is_some_and(|[text, file, _]| filled(text).or(filled(file)).is_some());
    let found = match (document_column(&row, details, has_copy, settings), saved) {
        // A path whose file could not be read may lead to one now.
        (Some((at, true)), _) => use_path(&mut row, at, &details.base(), table, &settings.roots),
        (Some((at, false)), _) => use_cell(&mut row, at),
        (None, Some(saved)) => {
            let found = use_saved(&mut row, saved, table, &settings.roots);
            prior.is_held_up = found.is_err();
            found
        }
        (None, None) if details.messages.iter().any(|it| it.message.is(Id::NoDocument)) => {
            let text = "the row still has no document: add it, and name its column with --column";
            Err(Message::fatal(Id::NoDocument.as_str(), text).into())
        }
        (None, None) => Ok(()),
    };
    let obstacle = prior.obstacle(&row);
    prior.is_held_up |= obstacle.is_some() || fault.is_some();
    row.fault = line.fault.or(obstacle.map(Box::new)).or(fault).or(found.err());
    row.origin.prior = Some(Arc::new(prior));
    row
}

/// The column that leads to the document, and whether it holds a path. The user's word comes first.
fn document_column(
    row: &Row,
    details: &Details,
    has_copy: bool,
    settings: &Settings,
) -> Option<(usize, bool)> {
    let Cells { columns, values } = &row.cells;
    let is_filled = |at: &usize| values[*at].raw().is_some_and(|bytes| !bytes.is_empty());
    let named = settings.column.as_deref().and_then(|name| match details.columns {
        Some(_) => find(columns, name),
        // Format 1 does not say which columns are this row's, and which those of other rows in the same table.
        None => (0..columns.len())
            .find(|at| is_alike(&columns[*at].name, name) && is_filled(at))
            .or_else(|| find(columns, name).filter(|_| !has_copy)),
    });
    let noted = |name: &Option<String>, is_path| Some((row.cells.position(name.as_deref()?)?, is_path));
    (named.map(|at| (at, settings.holds_paths)))
        .or_else(|| noted(&details.column, false))
        .or_else(|| noted(&details.path_column, true))
        .filter(|&(_, is_path)| !(is_path && has_copy))
}
