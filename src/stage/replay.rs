//! A run whose input is a reject target, and whose rejects take its place.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::{Plan, Summary};
use crate::rows::{Content, Failure, INDEX, IfExists, Inputs, Reading, Source, beside, resolved};

impl Plan {
    /// Makes the one input the reject target of every stage.
    pub fn into_replay(mut self) -> Result<Plan, Failure> {
        let mut rejects = self.only_input().map_err(|problem| Failure::setup("run.options", problem))?;
        if rejects.is_dir() {
            self.options.input.input = vec![rejects.join(INDEX)];
            if !rejects.join(INDEX).is_file() {
                return Err(not_rejects(&rejects, &format!("is no reject folder: it has no {INDEX}")));
            }
        }
        self.check_rejects(&rejects)?;
        // The table in a reject folder stands for that folder.
        let own = beside(&resolved(&rejects));
        if rejects.ends_with(INDEX) && self.saved_files().iter().any(|file| !file.starts_with(&own)) {
            rejects = resolved(&rejects).with_file_name("");
        }
        self.stages.iter_mut().for_each(|stage| stage.options.rejects = Some(rejects.clone()));
        Ok(Plan { replayed: Some(rejects), ..self })
    }

    /// After `run`, removes the files of the rejects that have passed. The target itself spares edited ones.
    pub(super) fn clearing_replayed(&self, run: impl FnOnce() -> Summary) -> Summary {
        let Some(rejects) = self.replayed.as_deref().map(resolved) else { return run() };
        let folder = if rejects.is_dir() { rejects } else { beside(&rejects) };
        let before = self.saved_files();
        let summary = run();
        if summary.failure.is_none() {
            for file in before.difference(&self.saved_files()).filter(|file| file.starts_with(&folder)) {
                _ = fs::remove_file(file);
            }
        }
        summary
    }

    fn rejects(&self) -> Result<Inputs, Failure> {
        let columns = self.stages.first().map(|stage| stage.options.columns.clone()).unwrap_or_default();
        let mut rows = Inputs::new(&self.options.input, &[], &columns)?;
        rows.require_documents();
        Ok(rows)
    }

    /// The documents that the rejects name and do not hold.
    fn saved_files(&self) -> BTreeSet<PathBuf> {
        let (mut rows, reading) = (self.rejects().ok(), Reading::default());
        let rows = std::iter::from_fn(|| rows.as_mut()?.next(&reading).ok()?);
        rows.filter_map(|row| match row.content {
            Content::File(file) if !row.origin.is_named_by_cell => Some(resolved(&file)),
            _ => None,
        })
        .collect()
    }

    /// Refuses what is no reject target, or was saved without its documents, since it would be rewritten.
    fn check_rejects(&self, path: &Path) -> Result<(), Failure> {
        let mut rows = self.rejects()?;
        while let Some(row) = rows.next(&Reading::default())? {
            let problem = match (&row.earlier, &row.content) {
                // A line that cannot be parsed says nothing about the table.
                (None, _) if row.number.is_some() && row.fault.is_some() => continue,
                (None, _) => {
                    "is no reject target: it lacks the error columns. If they were renamed, give their names"
                }
                (_, Content::None) if row.fault.is_none() => {
                    "was saved without its documents, so it cannot be replayed"
                }
                _ => break,
            };
            return Err(not_rejects(path, problem));
        }
        Ok(())
    }

    /// The reject target, unless an option would lose rows of it.
    fn only_input(&self) -> Result<PathBuf, &'static str> {
        let options = || self.stages.iter().map(|stage| &stage.options);
        match &self.options.input.input[..] {
            _ if self.options.output.is_none() => Err("replay needs --output for the rows that pass"),
            _ if self.options.if_exists == IfExists::Overwrite => {
                Err("replay never overwrites an output: name a new one, or pass --if-exists append")
            }
            _ if self.options.max_rows.is_some() => {
                Err("replay reads all rejects, so it cannot go with --max-rows")
            }
            _ if options().any(|it| it.rejects.is_some() || !it.columns.reject_columns.is_empty()) => Err(
                "replay leaves the rest where and as it is, so it cannot go with --rejects or --reject-columns",
            ),
            [rejects] if rejects.is_file() || rejects.is_dir() => Ok(rejects.clone()),
            _ => Err("replay takes one reject target, a folder or a table, which must exist"),
        }
    }
}

fn not_rejects(path: &Path, problem: &str) -> Failure {
    Failure::setup("run.not-rejects", format!("{} {problem}", path.display()))
}
