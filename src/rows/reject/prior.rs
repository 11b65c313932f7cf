//! Reading a reject back as the row that it was.

use std::collections::VecDeque;

use super::details::{Details, FORMAT, Readiness};
use super::{CHECKED, DETAILS, DOCUMENT, DOCUMENT_FILE, DOCUMENT_NAME, format_1, types};
use crate::message::{Id, Message, shown};
use crate::rows::table::is_alike;
use crate::rows::{Cells, Column, Row, Value};

/// What a reject target says about a row that was read from it.
#[derive(Clone, Debug)]
pub struct PriorRejection {
    pub details: Details,
    /// The four error columns. They are only ever copied.
    pub errors: [Value; 4],
    /// The cell in which somebody confirms that the row's cells are right.
    pub checked: Value,
    /// Whether it is not to be judged, but to stay among the rejects as it is.
    pub is_passed_over: bool,
    /// Whether it cannot be judged, for the reason in the row's fault. It then keeps its earlier messages.
    pub is_held_up: bool,
    /// One for each edit that has no effect.
    pub warnings: Vec<Message>,
}

/// The cells of a reject that have not been put to use yet.
pub struct Unread<'a>(VecDeque<(&'a Column, Value)>);

impl<'a> Unread<'a> {
    pub fn new(columns: &'a [Column], values: Vec<Value>) -> Self {
        Unread(columns.iter().zip(values).collect())
    }

    /// An append to a CSV table, or a program that has saved it, may have changed the case of a name.
    fn position(&self, name: &str) -> Option<usize> {
        let names = || self.0.iter().map(|(column, _)| &column.name);
        names().position(|own| own == name).or_else(|| names().position(|own| is_alike(own, name)))
    }

    pub(super) fn get(&self, name: &str) -> Option<&Value> {
        Some(&self.0[self.position(name)?].1)
    }

    pub(super) fn take(&mut self, name: &str) -> Option<Value> {
        self.0.remove(self.position(name)?).map(|(_, value)| value)
    }
}

/// A reject, taken apart.
pub struct Restored {
    pub prior: PriorRejection,
    pub columns: Vec<Column>,
    pub values: Vec<Value>,
    /// The document's text, file and name, if the target saved it apart from the row's own cells.
    pub saved: Option<[Value; 3]>,
    pub fault: Option<Box<Message>>,
}

impl Details {
    /// Those in the cell `error_details`. They are empty, and of format 0, in format 1 without that column.
    pub fn parse(cell: Option<&Value>) -> Result<Details, String> {
        let Some(json) = cell.and_then(Value::to_text).filter(|json| !json.trim().is_empty()) else {
            return Ok(Details::default());
        };
        match serde_json::from_str::<Details>(&json) {
            Ok(details) if details.format <= FORMAT => Ok(details),
            Ok(Details { format, .. }) => {
                Err(format!("it is of format {format}, which needs a later xmlgate"))
            }
            Err(error) => Err(format!("its cell `{DETAILS}` has been edited or cut short ({error})")),
        }
    }
}

impl Restored {
    /// `error_columns` are the names that a row of format 1 has. `is_wanted` tells the rows that are to be judged.
    pub fn new(
        details: Details,
        mut cells: Unread,
        error_columns: [&str; 4],
        is_wanted: impl Fn(&Details) -> bool,
    ) -> Restored {
        let names =
            details.error_columns.as_ref().map_or(error_columns, |own| own.each_ref().map(|it| &**it));
        let errors = names.map(|name| cells.take(name).unwrap_or_default());
        let [_, checked] = [DETAILS, CHECKED].map(|name| cells.take(name).unwrap_or_default());
        let details =
            if details.format < FORMAT { format_1::migrate(details, &errors, &mut cells) } else { details };
        let is_passed_over = !is_wanted(&details);
        let prior =
            PriorRejection { details, errors, checked, is_passed_over, is_held_up: false, warnings: vec![] };
        let mut row = Restored { prior, columns: Vec::new(), values: Vec::new(), saved: None, fault: None };
        row.take_own(&mut cells);
        let Details { columns, name, column, .. } = &row.prior.details;
        let names = [DOCUMENT, DOCUMENT_FILE, DOCUMENT_NAME];
        if names.iter().all(|name| cells.get(name).is_some()) {
            let saved = names.map(|name| cells.take(name).unwrap_or_default());
            row.saved = (columns.is_none() || (name.is_some() && column.is_none())).then_some(saved);
        }
        // The rest are the columns of other rows in the same table, unless somebody has filled one in.
        let is_own =
            |value: &Value| columns.is_none() || value.to_text().is_some_and(|text| !text.is_empty());
        for (column, value) in cells.0.into_iter().filter(|(_, value)| is_own(value)) {
            row.columns.push(column.clone());
            row.values.push(value);
        }
        if !is_passed_over {
            row.reset_fields();
        }
        row
    }

    /// Takes the columns that the details list, each as its type.
    fn take_own(&mut self, cells: &mut Unread) {
        let Details { columns, nulls, .. } = &self.prior.details;
        for (name, kind) in columns.iter().flatten() {
            let (Some(cell), Some(kind)) = (cells.take(name), kind.as_str()) else { continue };
            let (column, value) = types::restored(name, kind, cell, nulls.contains(name));
            self.columns.push(column);
            self.values.push(value.unwrap_or_else(|cell| {
                let (name, found) = (shown(name), shown(&cell.to_text().unwrap_or_default()));
                let text =
                    format!("the column `{name}` was of the type {}, and '{found}' is not", shown(kind));
                self.fault.get_or_insert(Message::fatal("row.cell-type", text).path(name).into());
                cell
            }));
        }
    }

    /// Gives the columns that the run made from the document the values that they had.
    fn reset_fields(&mut self) {
        let PriorRejection { details, warnings, .. } = &mut self.prior;
        for (name, recorded) in &details.values {
            let recorded = match recorded {
                serde_json::Value::Number(number) => Value::Json(number.to_string()),
                text => text.as_str().map(String::from).into(),
            };
            let Some(at) = self.columns.iter().position(|column| column.name == *name) else {
                self.columns.push(Column::new(name));
                self.values.push(recorded);
                continue;
            };
            let cell = std::mem::replace(&mut self.values[at], recorded);
            self.columns[at] = Column::new(name);
            let [found, expected] = [&cell, &self.values[at]].map(|it| it.to_text().unwrap_or_default());
            if found != expected {
                let file =
                    self.saved.as_ref().and_then(|[_, file, _]| file.as_str().filter(|it| !it.is_empty()));
                let place = file.map_or_else(
                    || format!("column `{}`", shown(details.column.as_deref().unwrap_or(DOCUMENT))),
                    |file| format!("file {}", shown(file)),
                );
                let (name, found, expected) = (shown(name), shown(&found), shown(&expected));
                let text = format!(
                    "the column `{name}` was changed from '{expected}' to '{found}', which is ignored: its value \
                     comes from the XML, so edit that in the {place}"
                );
                warnings.push(Message::warning("row.field-edited", text).path(name));
            }
        }
    }
}

impl PriorRejection {
    /// Why `row` cannot be judged, whatever its document now says.
    pub fn obstacle(&self, row: &Row) -> Option<Message> {
        match self.details.replay {
            Readiness::NeedsFile => Some(Message::error(
                Id::NeedsFile.as_str(),
                "a fault of a key, a keyref, an ID or the record's own place cannot be judged in one record: \
                 mend the whole file and run that again",
            )),
            Readiness::NeedsCheck if self.checked.to_text().is_none_or(|text| text.trim().is_empty()) => {
                let text =
                    format!("its cells may be shifted or missing: check them, then write yes in `{CHECKED}`");
                Some(Message::fatal(Id::RowMalformed.as_str(), text))
            }
            Readiness::NeedsText => {
                let name = shown(&undecoded(&row.cells, row.document.column())?.name);
                let advice = "type it anew, or run its first table again with --encoding";
                let text = format!("the column `{name}` is still not UTF-8: {advice}");
                Some(Message::fatal(Id::RowEncoding.as_str(), text))
            }
            _ => None,
        }
    }
}

/// A column whose bytes are not UTF-8. A document may declare its own encoding, unless its cell holds a whole
/// line of JSON that could not be read.
fn undecoded(cells: &Cells, document: Option<usize>) -> Option<&Column> {
    let is_json = |value: &Value| value.as_bytes().is_some_and(|bytes| bytes.starts_with(b"{"));
    let mut others =
        cells.iter().enumerate().filter(|(at, (_, value))| Some(*at) != document || is_json(value));
    others.find(|(_, (_, value))| value.is_undecoded()).map(|(_, (column, _))| column)
}
