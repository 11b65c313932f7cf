//! A run's rejects, read back from its targets and packed for the page's script.

use std::path::Path;

use foldhash::HashMap;
use serde::Serialize;

use crate::log::{History, Level, Role, RunRecord, Target};
use crate::message::{shown, visible};
use crate::rows::{Details, Failure, InputOptions, Inputs, Reading, RejectColumns, Row, Source};

const MAX_REJECTS: usize = 250_000;
const MAX_MESSAGES: usize = 20;

/// A place in [`Rejects::texts`].
type Text = usize;

/// The source, the row within it, the messages, and how many more there were.
type Reject = (Text, Text, Vec<Said>, u64);

/// The IDs between commas, the line and column or zeros, the path, and the text.
type Said = (Text, u64, u64, Text, Text);

#[derive(Default, Serialize)]
pub(super) struct Rejects {
    /// Each text once, as most occur many times.
    texts: Vec<String>,
    rejects: Vec<Reject>,
    #[serde(skip)]
    places: HashMap<String, Text>,
    /// Why the list is not what the counts would make one expect.
    #[serde(skip)]
    pub notes: Vec<String>,
}

impl Rejects {
    pub fn read(history: &History, run: &RunRecord) -> Rejects {
        let mut rejects = Rejects::default();
        let mut targets: Vec<&Target> = run.targets.iter().filter(|it| it.role == Role::Rejects).collect();
        let rejected_to = |target: &Target| -> u64 {
            let senders = run.targets.iter().filter(|it| it.path == target.path).flat_map(|it| &it.stage);
            senders
                .flat_map(|name| run.stages.iter().find(|it| it.name == *name))
                .map(|it| it.counts.rejected)
                .sum()
        };
        // Stages may share a target.
        let mut seen = foldhash::HashSet::default();
        targets.retain(|target| rejected_to(target) > 0 && seen.insert(&target.path));
        for &target in &targets {
            let (path, expected) = (target.locate(history.path()), rejected_to(target));
            let later = history.runs().iter().rev().take_while(|other| other.run != run.run);
            let is_reused = later.flat_map(|other| &other.targets).any(|other| other.path == target.path);
            let note = match rejects.add_target(&path, target) {
                Err(failure) => format!("cannot be listed: {failure}"),
                Ok(_) if is_reused => "are listed as they are now: a later run wrote there too".into(),
                Ok(found) if found != expected => {
                    format!("are listed as they are now: there are {found}, where this run wrote {expected}")
                }
                Ok(_) => continue,
            };
            rejects.notes.push(format!("The rejects in {} {note}.", path.display()));
        }
        if targets.is_empty() && run.counts.rejected > 0 {
            rejects
                .notes
                .push("This run did not keep its rejects; give it a target for them with --rejects.".into());
        }
        if rejects.rejects.len() == MAX_REJECTS {
            rejects.notes.push(format!("The list ends after {MAX_REJECTS} rejects."));
        }
        rejects
    }

    /// Returns how many rejects the target holds.
    fn add_target(&mut self, path: &Path, target: &Target) -> Result<u64, Failure> {
        if !path.is_file() && !path.is_dir() {
            return Err(Failure::setup("run.no-input", "there is no such file or folder"));
        }
        let mut columns = RejectColumns::default();
        if let Some([count, message, fields, codes]) = target.columns.clone() {
            (columns.count_column, columns.message_column) = (count, message);
            (columns.fields_column, columns.codes_column) = (fields, codes);
        }
        let input = InputOptions { input: vec![path.into()], ..InputOptions::default() };
        let (mut rows, reading) = (Inputs::new(&input, &[], &columns)?, Reading::default());
        let mut found = 0;
        while let Some(row) = rows.next(&reading)? {
            let Some(prior) = &row.origin.prior else { continue };
            found += 1;
            if self.rejects.len() < MAX_REJECTS {
                let reject = self.pack(&row, &prior.details);
                self.rejects.push(reject);
            }
        }
        Ok(found)
    }

    fn pack(&mut self, row: &Row, details: &Details) -> Reject {
        let numbers = [("row", details.row), ("record", details.record)];
        let numbers = numbers.into_iter().filter_map(|(noun, number)| Some(format!("{noun} {}", number?)));
        let within = numbers.chain(key(row)).collect::<Vec<_>>().join(", ");
        let causes = details.messages.iter().filter(|finding| finding.level >= Level::Reject);
        // Past the first few, a message is kept only if the filter would otherwise miss its cause.
        let mut ids = foldhash::HashSet::default();
        let kept = causes.enumerate().filter(|(at, it)| ids.insert(&it.message.id) || *at < MAX_MESSAGES);
        let said: Vec<Said> = kept
            .map(|(_, finding)| {
                let message = &finding.message;
                let (line, column) = message.position.map_or((0, 0), |it| (it.line, it.column));
                let path = message.file.as_deref().or(message.path.as_deref()).unwrap_or_default();
                (self.text(&message.id), line, column, self.text(path), self.text(&message.text))
            })
            .collect();
        let omitted = details.count.saturating_sub(said.len() as u64);
        (self.text(&details.source), self.text(&within), said, omitted)
    }

    fn text(&mut self, text: &str) -> Text {
        self.place(&visible(text))
    }

    fn place(&mut self, text: &str) -> Text {
        if let Some(&place) = self.places.get(text) {
            return place;
        }
        self.places.insert(text.into(), self.texts.len());
        self.texts.push(text.into());
        self.texts.len() - 1
    }
}

/// The row's first column other than its source and its document: most often its business key.
fn key(row: &Row) -> Option<String> {
    let is_document = |at| row.document.column() == Some(at);
    let at = (0..row.cells.columns.len())
        .find(|&at| row.cells.columns[at].name != "source" && !is_document(at))?;
    let value = row.cells.values[at].to_text().filter(|value| !value.trim_start().starts_with('<'))?;
    Some(format!("{} {}", row.cells.columns[at].name, shown(&value)))
}
