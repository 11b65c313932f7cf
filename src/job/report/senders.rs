//! One page for each sender, with that sender's rejects and nothing of anyone else's.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use unicode_normalization::UnicodeNormalization;

use super::list::RejectList;
use super::page::{self, Subject};
use super::rejects;
use super::runs::Runs;
use crate::log::{LogError, Selection, Status};
use crate::message::{near_miss, shown};
use crate::rows::{Details, Row};

/// More than this means that the column holds something else, such as a key.
const MAX_SENDERS: usize = 10_000;
/// In bytes, and well within what a file system takes.
const LONGEST_NAME: usize = 100;
/// The page of the rejects whose sender is not known. No sender's page starts with `_`.
const UNASSIGNED: &str = "_unassigned";

/// What tells a reject's sender.
#[derive(Clone, Debug)]
pub enum SplitBy {
    /// The first folder below the input.
    Folder,
    Column(String),
}

impl From<String> for SplitBy {
    fn from(text: String) -> SplitBy {
        if text == "folder" { SplitBy::Folder } else { SplitBy::Column(text) }
    }
}

pub struct SenderPages {
    pub pages: Vec<String>,
    /// For whoever passes the pages on. They do not belong on any page.
    pub notes: Vec<String>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Sender {
    name: String,
    /// The input that the folder `name` is in. Two inputs may each have a folder `2027-01`, from different senders.
    input: String,
}

/// Writes the pages to `folder`, and removes the senders' pages of an earlier call from it.
pub fn report_by_sender(selection: &Selection, by: &SplitBy, folder: &Path) -> Result<SenderPages, LogError> {
    let logs = selection.read()?;
    let runs = Runs::new(&logs, selection)?;
    let (mut lists, mut columns) = (BTreeMap::<Option<Sender>, RejectList>::new(), BTreeSet::new());
    let mut notes = rejects::read(&runs, |row, details| {
        let sender = by.sender(row, details);
        if sender.is_none() {
            columns.extend(row.cells.iter().map(|(column, _)| column.name.clone()));
        }
        if lists.len() <= MAX_SENDERS {
            lists.entry(sender).or_default().add(row, details, runs.are_several());
        }
    });
    by.check(&lists, &columns).map_err(LogError::Setup)?;
    let unfinished =
        runs.all.iter().map(|(_, run)| &run.record).filter(|run| run.status == Status::Unfinished);
    notes.extend(
        unfinished.map(|run| format!("The run {} has not ended, so its rejects are missing.", run.run)),
    );
    if let Some(list) = lists.get(&None) {
        notes.push(format!("{} reject(s) have no sender. They are in {UNASSIGNED}.html.", list.count));
    }

    let pages = name_pages(&lists, folder);
    pages.iter().try_for_each(|(path, ..)| page::check_replaceable(path))?;
    let not_written = |e| LogError::NotWritten(format!("cannot write to {}: {e}", folder.display()));
    std::fs::create_dir_all(folder).map_err(not_written)?;
    // A sender who has no rejects today must not get yesterday's page.
    for entry in std::fs::read_dir(folder).map_err(not_written)? {
        let path = entry.map_err(not_written)?.path();
        if page::is_of_a_sender(&path) {
            std::fs::remove_file(path).map_err(not_written)?;
        }
    }
    let period = [0, runs.all.len() - 1].map(|at| &*runs.all[at].1.record.started);
    for (path, name, list) in &pages {
        page::write(path, &Subject::Sender { name, period }, list, &[])?;
    }
    Ok(SenderPages { pages: pages.iter().map(|(path, ..)| path.display().to_string()).collect(), notes })
}

impl SplitBy {
    fn sender(&self, row: &Row, details: &Details) -> Option<Sender> {
        let (name, input) = match self {
            SplitBy::Folder => {
                // The name is the document's path from its input. An archive counts as a folder in it.
                let (below, _) = details.name.as_deref()?.rsplit_once('/')?;
                let name = below.split('/').next()?;
                let folders: Vec<_> = details.source.split(['/', '\\']).collect();
                let above = folders.len().saturating_sub(below.split('/').count() + 1);
                (name.into(), folders[..above].join("/"))
            }
            SplitBy::Column(wanted) => {
                let alike = || row.cells.iter().find(|(column, _)| column.name.eq_ignore_ascii_case(wanted));
                (row.cells.get(wanted).or_else(|| Some(alike()?.1))?.to_text()?, String::new())
            }
        };
        Some(Sender { name: name.trim().nfc().collect(), input }).filter(|sender| !sender.name.is_empty())
    }

    /// `columns` are those of the rejects that have no sender.
    fn check(
        &self,
        lists: &BTreeMap<Option<Sender>, RejectList>,
        columns: &BTreeSet<String>,
    ) -> Result<(), String> {
        if lists.len() > MAX_SENDERS {
            return Err(format!(
                "--split-by would make more than {MAX_SENDERS} pages; is that the sender's name?"
            ));
        }
        match self {
            _ if lists.is_empty() || lists.keys().any(Option::is_some) => Ok(()),
            SplitBy::Folder => Err("no reject is from a folder below the input; split by a column".into()),
            SplitBy::Column(wanted) if columns.iter().any(|name| name.eq_ignore_ascii_case(wanted)) => Ok(()),
            SplitBy::Column(wanted) => {
                let names = || columns.iter().map(String::as_str);
                let advice = match near_miss(wanted, names().chain(["folder"])) {
                    Some(near) => format!("did you mean `{}`?", shown(near)),
                    None => format!(
                        "they have {}. --field adds one",
                        names().map(shown).collect::<Vec<_>>().join(", ")
                    ),
                };
                Err(format!("the rejects have no column `{}`; {advice}", shown(wanted)))
            }
        }
    }
}

/// The path, the heading and the rejects of each page.
fn name_pages<'l>(
    lists: &'l BTreeMap<Option<Sender>, RejectList>,
    folder: &Path,
) -> Vec<(PathBuf, &'l str, &'l RejectList)> {
    let mut uses = BTreeMap::<String, usize>::new();
    lists
        .keys()
        .flatten()
        .for_each(|sender| *uses.entry(file_stem(&sender.name).to_lowercase()).or_default() += 1);
    let page = |(sender, list): (&'l Option<Sender>, &'l RejectList)| {
        let Some(Sender { name, input }) = sender else {
            return (folder.join(format!("{UNASSIGNED}.html")), "No known sender", list);
        };
        let mut stem = file_stem(name);
        // Some file systems ignore case. No sender keeps the plain name, which could then be taken for another's.
        if uses[&stem.to_lowercase()] > 1 {
            stem += &format!("~{:08x}", crc32fast::hash(format!("{input}/{name}").as_bytes()));
        }
        (folder.join(stem + ".html"), &**name, list)
    };
    lists.iter().map(page).collect()
}

/// `name` as a file's name on any system. It is the sender's text, and may be `../x` or `NUL`.
fn file_stem(name: &str) -> String {
    let plain = name[..name.floor_char_boundary(LONGEST_NAME)]
        .replace(|c: char| !c.is_alphanumeric() && !" -_&".contains(c), "_");
    let plain = plain.trim_matches([' ', '-', '_']);
    let device = plain.trim_end_matches(|c: char| c.is_ascii_digit()).to_uppercase();
    if plain.is_empty() || ["CON", "PRN", "AUX", "NUL", "COM", "LPT"].contains(&&*device) {
        return format!("sender-{plain}");
    }
    plain.into()
}
