//! The migration of rejects of format 1, which xmlgate 0.1.0 wrote.
//!
//! Those have their details only in JSON Lines, and keep the rest in columns of their own or in prose. This is
//! the only code that reads the four error columns.

use super::details::{Details, FORMAT, Readiness, StageNote};
use super::{DOCUMENT, DOCUMENT_FILE, DOCUMENT_NAME, Finding, Unread};
use crate::log::Level;
use crate::message::{Condition, Message};
use crate::rows::Value;
use crate::rows::row::{RECORD, SOURCE};

/// The start tags that a record stood in. It is empty for a file that was to be cut into records.
const ENVELOPE: &str = "document_envelope";
/// The `--field` options, one a line.
const FIELDS: &str = "document_fields";

/// How the IDs start that a validate stage rejected for. Any other code is a script's.
const VALIDATION_IDS: [&str; 7] = ["xml.", "xsd.", "schema.", "limit.", "row.", "record.", "internal."];
const NEED_THE_FILE: [&str; 6] = [
    "record.needs-file",
    "xsd.duplicate-key",
    "xsd.keyref",
    "xsd.key-field",
    "xsd.duplicate-id",
    "xsd.idref",
];

/// Completes `details`, which are empty unless the table has them, from the error columns and the other `cells`.
pub(super) fn migrate(mut details: Details, errors: &[Value; 4], cells: &mut Unread) -> Details {
    let text = |value: &Value| value.to_text().unwrap_or_default().into_owned();
    let [count, message, paths, codes] = errors.each_ref().map(text);
    let codes: Vec<_> = codes.split(',').map(str::trim).filter(|code| !code.is_empty()).collect();
    let envelope = cells.take(ENVELOPE).filter(|it| !it.is_null()).as_ref().map(text);
    details.recipe.fields =
        cells.take(FIELDS).as_ref().map(text).unwrap_or_default().lines().map(Into::into).collect();
    let filled = |name| cells.get(name).map(text).filter(|text| !text.is_empty());

    let by_script = codes.iter().any(|code| !VALIDATION_IDS.iter().any(|family| code.starts_with(family)));
    let by_schema = !by_script && codes.iter().any(|code| !code.starts_with("row."));
    let stages =
        [("validate", by_schema), ("script", by_script)].into_iter().filter(|(_, is_known)| *is_known);
    let stage =
        |(kind, _): (&str, _)| StageNote { name: kind.into(), kind: kind.into(), ..StageNote::default() };
    details.recipe.stages = stages.map(stage).collect();

    let depth = envelope.as_ref().map_or(0, |tags| tags.matches('<').count());
    let is_misplaced = codes.contains(&"xsd.unexpected-element")
        && paths.split(',').any(|path| path.matches('/').count() == depth + 1);
    details.replay = match codes[..] {
        ["row.encoding"] => Readiness::NeedsText,
        // A row that was too large has lost cells. A document that was too large has no row number.
        ["row.malformed" | "limit.record-size"] if message.starts_with("row ") => Readiness::NeedsCheck,
        _ if depth > 0 && (is_misplaced || codes.iter().any(|it| NEED_THE_FILE.contains(it))) => {
            Readiness::NeedsFile
        }
        // In CSV, a row of a run without records has an empty cell here too, but no column for the number.
        _ if envelope.is_some() && depth == 0 && cells.get(RECORD).is_some() && filled(RECORD).is_none() => {
            Readiness::NeedsRecordPath
        }
        _ => Readiness::Ready,
    };
    details.envelope = envelope.filter(|_| depth > 0);
    if details.envelope.is_some() {
        details.record = details.record.or_else(|| filled(RECORD)?.parse().ok());
        details.values.extend(details.record.map(|number| (RECORD.to_owned(), number.into())));
    }
    if details.messages.is_empty() {
        // The lines of the prose cannot be matched to the codes, so the first code gets them all.
        let finding = |(index, code): (usize, &&str)| {
            let text = if index == 0 { &message } else { "one of the faults above" };
            let path = Some(paths.clone()).filter(|paths| index == 0 && !paths.is_empty());
            let message = Message { path, ..Message::new(code.to_string(), Condition::Error, text) };
            Finding { message, level: Level::Reject }
        };
        details.messages = codes.iter().enumerate().map(finding).collect();
        details.source = filled(SOURCE).unwrap_or_default();
    }
    // For a path cell whose file could not be read, the name is that of the table that the cell was in.
    let has_copy = filled(DOCUMENT).or_else(|| filled(DOCUMENT_FILE)).is_some();
    details.base = if has_copy { filled(SOURCE) } else { filled(DOCUMENT_NAME) };
    Details { format: FORMAT, count: count.parse().unwrap_or(1), ..details }
}
