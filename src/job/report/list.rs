//! The rejects on one page, packed for its script.

use foldhash::{HashMap, HashSet};
use serde::Serialize;

use crate::log::{Cause, Level};
use crate::message::visible;
use crate::rows::{Details, Row};

pub(super) const MAX_REJECTS: usize = 250_000;
/// Once a page has this many messages, each further reject brings only its first few.
const MANY_MESSAGES: usize = 500_000;
const FEW_MESSAGES: usize = 5;
const LONGEST_CELL: usize = 500;

/// A place in [`RejectList::texts`].
type Text = usize;

/// It is an array in JSON, to keep the page small. page.js has the same order. A number that does not apply is 0.
#[derive(Serialize)]
struct Reject(
    /// The source, the row and the record.
    Text,
    u64,
    u64,
    /// The job and the time, on a page about several runs.
    Text,
    /// The other columns' names and values.
    Vec<(Text, Text)>,
    /// Each message's ID, line, column, path and text.
    Vec<(Text, u64, u64, Text, Text)>,
    /// How many more messages there were.
    u64,
);

#[derive(Default, Serialize)]
pub(super) struct RejectList {
    /// Each text once, as most occur many times.
    texts: Vec<String>,
    rejects: Vec<Reject>,
    #[serde(skip)]
    places: HashMap<String, Text>,
    #[serde(skip)]
    messages: usize,
    /// With those past [`MAX_REJECTS`].
    #[serde(skip)]
    pub count: u64,
}

impl RejectList {
    pub fn add(&mut self, row: &Row, details: &Details, names_run: bool) {
        self.count += 1;
        if self.rejects.len() == MAX_REJECTS {
            return;
        }
        let most = if self.messages < MANY_MESSAGES { usize::MAX } else { FEW_MESSAGES };
        let causes = details.messages.iter().filter(|it| it.level >= Level::Reject).map(|it| &it.message);
        // Past the first few, a message is still kept if the filter would otherwise miss its cause.
        let mut ids = HashSet::default();
        let kept = causes.enumerate().filter(|(at, message)| ids.insert(&message.id) || *at < most);
        let messages: Vec<_> = kept
            .map(|(_, message)| {
                let (line, column) = message.position.map_or((0, 0), |it| (it.line, it.column));
                let path = message.file.as_deref().or(message.path.as_deref()).unwrap_or_default();
                (self.text(&message.id), line, column, self.text(path), self.text(&message.sentence()))
            })
            .collect();
        self.messages += messages.len();
        let cells = cells(row, details).map(|(name, value)| (self.text(name), self.text(&value))).collect();
        let run = match names_run && !details.run.is_empty() {
            true => format!("{}, {}", details.recipe.job, minute(&details.time)),
            false => String::new(),
        };
        let [number, record] = [details.row, details.record].map(Option::unwrap_or_default);
        let omitted = details.count.saturating_sub(messages.len() as u64);
        let reject =
            Reject(self.text(&details.source), number, record, self.text(&run), cells, messages, omitted);
        self.rejects.push(reject);
    }

    /// The causes of the listed rejects, the commonest first.
    pub fn causes(&self) -> Vec<Cause> {
        let mut causes = std::collections::BTreeMap::new();
        for Reject(.., messages, _) in &self.rejects {
            let mut ids = HashSet::default();
            for &(id, .., text) in messages.iter().filter(|message| ids.insert(message.0)) {
                let first =
                    || Cause { id: self.texts[id].clone(), rows: 0, example: self.texts[text].clone() };
                causes.entry(id).or_insert_with(first).rows += 1;
            }
        }
        let mut causes: Vec<_> = causes.into_values().collect();
        causes.sort_by_key(|cause| std::cmp::Reverse(cause.rows));
        causes
    }

    fn text(&mut self, text: &str) -> Text {
        let text = visible(text);
        if let Some(&place) = self.places.get(&*text) {
            return place;
        }
        self.places.insert(text.to_string(), self.texts.len());
        self.texts.push(text.into());
        self.texts.len() - 1
    }
}

/// The row's columns with their values, without those that hold XML or only repeat where the row is from.
fn cells<'r>(row: &'r Row, details: &'r Details) -> impl Iterator<Item = (&'r str, String)> {
    let others = row.cells.iter().enumerate().filter(|(at, _)| row.document.column() != Some(*at));
    others.filter_map(|(_, (column, value))| {
        let text = value.to_text().filter(|text| !text.is_empty() && !text.trim_start().starts_with('<'))?;
        let is_repeated = match &*column.name {
            "source" => text == details.source,
            "record" => text.parse().ok() == details.record,
            _ => false,
        };
        let cut = text.char_indices().nth(LONGEST_CELL).map(|(end, _)| format!("{}…", &text[..end]));
        (!is_repeated).then(|| (&*column.name, cut.unwrap_or_else(|| text.into_owned())))
    })
}

/// A time of the log, to the minute.
pub(super) fn minute(time: &str) -> String {
    let time = time.parse::<jiff::Timestamp>();
    time.map(|time| time.strftime("%Y-%m-%d %H:%M UTC").to_string()).unwrap_or_default()
}
