//! A run whose input is a reject target, and whose rejects take its place.

use std::path::{Path, PathBuf};

use super::Plan;
use crate::rows::{Content, Failure, IfExists, InputOptions, Inputs, Reading, RejectColumns, Source};

impl Plan {
    /// Makes the one input the reject target of every stage.
    pub fn into_replay(mut self) -> Result<Plan, Failure> {
        let rejects = self.replayed().map_err(|problem| Failure::setup("run.options", problem))?;
        let columns = self.stages.first().map(|stage| stage.options.columns.clone()).unwrap_or_default();
        check_rejects(&self.options.input, &rejects, &columns)?;
        self.stages.iter_mut().for_each(|stage| stage.options.rejects = Some(rejects.clone()));
        Ok(Plan { rejects_replace_input: true, ..self })
    }

    /// The reject target, unless an option would lose rows of it.
    fn replayed(&self) -> Result<PathBuf, &'static str> {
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

/// Refuses what is no reject target, or was saved without its documents, since it would be rewritten.
fn check_rejects(input: &InputOptions, path: &Path, columns: &RejectColumns) -> Result<(), Failure> {
    let refuse =
        |problem: &str| Err(Failure::setup("run.not-rejects", format!("{} {problem}", path.display())));
    let mut rows = Inputs::new(input, &[], columns)?;
    rows.require_documents();
    while let Some(row) = rows.next(&Reading::default())? {
        match (&row.earlier, &row.content) {
            // A line that cannot be parsed says nothing about the table.
            _ if row.number.is_some() && row.fault.is_some() && row.earlier.is_none() => {}
            (None, _) => {
                return refuse(
                    "is no reject target: it lacks the error columns. If they were renamed, give their names",
                );
            }
            (_, Content::None) if row.fault.is_none() => {
                return refuse("was saved without its documents, so it cannot be replayed");
            }
            _ => break,
        }
    }
    Ok(())
}
