//! Reads the rejects of a report's runs back from their targets.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use foldhash::HashSet;

use super::runs::Runs;
use crate::log::{Role, Target};
use crate::rows::{Details, Failure, InputOptions, Inputs, Reading, RejectColumns, Row, Source};

/// What the runs wrote to one target.
struct Written<'l> {
    target: &'l Target,
    rows: u64,
}

/// Gives each reject to `take`. Returns the reasons why those are not as many as the counts say, if any.
pub(super) fn read(runs: &Runs, mut take: impl FnMut(&Row, &Details)) -> Vec<String> {
    let ids: HashSet<_> =
        runs.all.iter().flat_map(|(_, run)| run.jobs.iter().chain([&run.record.run])).collect();
    let (mut targets, mut without_target) = (BTreeMap::<PathBuf, Written>::new(), 0);
    for (history, run) in &runs.outermost {
        for stage in run.record.stages.iter().filter(|stage| stage.counts.rejected > 0) {
            let is_own = |it: &&Target| it.role == Role::Rejects && it.stage.as_ref() == Some(&stage.name);
            let Some(target) = run.record.targets.iter().find(is_own) else {
                without_target += stage.counts.rejected;
                continue;
            };
            let path = target.locate(history.path());
            let written =
                targets.entry(path.canonicalize().unwrap_or(path)).or_insert(Written { target, rows: 0 });
            written.rows += stage.counts.rejected;
        }
    }
    let mut notes = Vec::new();
    for (path, written) in &targets {
        let note = match written.read(path, &ids, &mut take) {
            Ok(note) => note,
            Err(failure) => Some(format!("cannot be listed: {failure}")),
        };
        notes.extend(note.map(|note| format!("The rejects in {} {note}.", path.display())));
    }
    if without_target > 0 {
        notes.push(format!("{without_target} reject(s) were not kept; give them a target with --rejects."));
    }
    notes
}

impl Written<'_> {
    /// Gives `take` the rows of the runs `ids`. Returns what there is to say about them.
    fn read(
        &self,
        path: &Path,
        ids: &HashSet<&String>,
        take: &mut impl FnMut(&Row, &Details),
    ) -> Result<Option<String>, Failure> {
        let (mut found, mut without_run) = (0, 0);
        self.each_reject(path, |row, details| {
            without_run += u64::from(details.run.is_empty());
            if ids.contains(&details.run) {
                found += 1;
                take(row, details);
            }
        })?;
        let expected = self.rows;
        if found == 0 && without_run > 0 {
            // Format 1 does not say which run wrote a row.
            self.each_reject(path, |row, details| {
                if details.run.is_empty() {
                    take(row, details);
                }
            })?;
            let note = format!(
                "do not name their runs, so all {without_run} are listed, where {expected} were expected"
            );
            return Ok((without_run != expected).then_some(note));
        }
        let note = format!(
            "were replayed, replaced or edited since: {found} are listed, where {expected} were written"
        );
        Ok((found != expected).then_some(note))
    }

    fn each_reject(&self, path: &Path, mut visit: impl FnMut(&Row, &Details)) -> Result<(), Failure> {
        if !path.is_file() && !path.is_dir() {
            return Err(Failure::setup("run.no-input", "there is no such file or folder"));
        }
        let mut columns = RejectColumns::default();
        if let Some([count, message, fields, codes]) = self.target.columns.clone() {
            (columns.count_column, columns.message_column) = (count, message);
            (columns.fields_column, columns.codes_column) = (fields, codes);
        }
        let input = InputOptions { input: vec![path.into()], ..InputOptions::default() };
        let (mut rows, reading) = (Inputs::new(&input, &[], &columns)?, Reading::default());
        while let Some(row) = rows.next(&reading)? {
            row.origin.prior.iter().for_each(|prior| visit(&row, &prior.details));
        }
        Ok(())
    }
}
