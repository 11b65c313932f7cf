//! Self-contained HTML pages about runs and their rejects.

// `runs` has what the logs say, and `rejects` reads the rows back from the targets into a `list`. `page` makes
// one page of those. `senders` makes a page of each sender's list alone.

mod list;
mod overview;
mod page;
mod rejects;
mod runs;
mod senders;

use std::path::Path;

use list::RejectList;
use overview::Overview;
use page::Subject;
use runs::Runs;
pub use senders::{SplitBy, report_by_sender};

use crate::log::{LogError, Selection};

/// Writes the page about the selected runs to `output`.
pub fn report(selection: &Selection, output: &Path) -> Result<(), LogError> {
    let logs = selection.read()?;
    let runs = Runs::new(&logs, selection)?;
    page::check_replaceable(output)?;
    let mut list = RejectList::default();
    let notes = rejects::read(&runs, |row, details| list.add(row, details, runs.are_several()));
    page::write(output, &Subject::Runs(&Overview::new(&runs)?), &list, &notes)
}
