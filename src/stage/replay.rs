//! A run whose input is a reject target, and whose rejects take its place.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::path::{Path, PathBuf};

use super::{Kind, Plan, Route, Trip};
use crate::engine::Engine;
use crate::message::shown;
use crate::records::Field;
use crate::rows::{
    Content, Failure, INDEX, IfExists, InputOptions, Inputs, Reading, Source, beside, is_folder_target,
    is_saved_as, is_utf8, recover, resolved,
};

/// How the IDs start that a validate stage rejects for. Any other code is a script's.
const VALIDATION_IDS: [&str; 7] = ["xml.", "xsd.", "schema.", "limit.", "row.", "record.", "internal."];

/// What the rejects show of the runs that they come from.
#[derive(Default)]
struct Past {
    lacks_documents: bool,
    /// Whether a validate stage has judged any of them.
    has_invalid: bool,
    /// Whether any is a whole file that was to be cut into records.
    has_uncut: bool,
    script_code: Option<String>,
    /// Each run's `--field` options.
    fields: BTreeSet<String>,
}

impl Plan {
    /// Makes the one input the reject target of every stage.
    pub fn into_replay(mut self) -> Result<Plan, Failure> {
        self.options.input.input.iter().try_for_each(|path| recover(path).map(drop))?;
        let mut rejects = self.only_input().map_err(|problem| Failure::setup("run.options", problem))?;
        if rejects.is_dir() {
            self.options.input.input = vec![rejects.join(INDEX)];
            if !rejects.join(INDEX).is_file() {
                return Err(not_rejects(&rejects, &format!("is no reject folder: it has no {INDEX}")));
            }
        }
        // xmlgate writes UTF-8, whatever the first table was in. Only a spreadsheet makes anything else of it.
        self.options.input.encoding.take_if(|_| is_utf8(&self.options.input.input[0]));
        self.follow(&rejects, self.survey_rejects(&rejects)?)?;
        // The table in a reject folder stands for that folder.
        let own = beside(&resolved(&rejects));
        let is_elsewhere = |file: &PathBuf| !file.starts_with(&own);
        if rejects.ends_with(INDEX) && self.saved_files(&self.options.input)?.keys().any(is_elsewhere) {
            rejects = resolved(&rejects).with_file_name("");
        }
        self.stages.iter_mut().for_each(|stage| stage.options.rejects = Some(rejects.clone()));
        Ok(Plan { replayed: Some(rejects), ..self })
    }

    /// The saved documents that go when the rejects are written anew. Any other file is somebody's own copy.
    pub(super) fn replaced_files(&self) -> Result<Vec<PathBuf>, Failure> {
        let saved = self.replayed.as_ref().map(|_| self.saved_files(&self.options.input)).transpose()?;
        Ok(saved
            .into_iter()
            .flatten()
            .filter(|(file, name)| is_saved_as(name, file))
            .map(|it| it.0)
            .collect())
    }

    fn rejects(&self, options: &InputOptions) -> Result<Inputs, Failure> {
        let columns = self.stages.first().map(|stage| stage.options.columns.clone()).unwrap_or_default();
        let mut rows = Inputs::new(options, &[], &columns)?;
        rows.require_whole_rows();
        Ok(rows)
    }

    /// The files that the rejects name in place of their documents, each with its document's own name.
    fn saved_files(&self, options: &InputOptions) -> Result<BTreeMap<PathBuf, PathBuf>, Failure> {
        let (mut rows, reading, mut files) = (self.rejects(options)?, Reading::default(), BTreeMap::new());
        while let Some(row) = rows.next(&reading)? {
            match row.content {
                Content::File(file) if row.origin.named_in.is_none() => {
                    files.insert(resolved(&file), row.origin.name.clone());
                }
                _ => {}
            }
        }
        Ok(files)
    }

    /// Reads all the rejects, and refuses those that could not be written anew without loss.
    fn survey_rejects(&self, path: &Path) -> Result<Past, Failure> {
        let (mut rows, mut past) = (self.rejects(&self.options.input)?, Past::default());
        while let Some(row) = rows.next(&Reading::default())? {
            let Some(earlier) = &row.earlier else {
                let problem =
                    "is no reject target: it lacks the error columns. If they were renamed, give their names";
                return Err(not_rejects(path, problem));
            };
            match &row.content {
                Content::None => past.lacks_documents |= row.fault.is_none(),
                Content::File(file) => {
                    File::open(file).map_err(|e| not_rejects(file, &format!("cannot be read: {e}")))?;
                }
                _ => {}
            }
            past.has_uncut |= row.envelope.as_deref() == Some("") && row.fault.is_none();
            for code in earlier.each_code() {
                if VALIDATION_IDS.iter().any(|family| code.starts_with(family)) {
                    past.has_invalid |= !code.starts_with("row.");
                } else {
                    past.script_code.get_or_insert_with(|| shown(code));
                }
            }
            if !past.fields.contains(&earlier.extracted) {
                past.fields.insert(earlier.extracted.clone());
            }
        }
        Ok(past)
    }

    /// Makes the stages fit what the rejects have been through.
    fn follow(&mut self, path: &Path, past: Past) -> Result<(), Failure> {
        let has_script = self.stages.iter().any(|stage| matches!(stage.kind, Kind::Script(..)));
        if let Some(code) = past.script_code.as_ref().filter(|_| !has_script) {
            let problem = format!("has rows that a script rejected ({code}); give that again with --script");
            return Err(not_rejects(path, &problem));
        }
        let is_for_scripts = past.lacks_documents && has_script && !past.has_invalid;
        if is_for_scripts {
            self.stages.retain(|stage| stage.kind != Kind::Validate(Box::default()));
        }
        let Some(Kind::Validate(options)) = self.stages.first_mut().map(|stage| &mut stage.kind) else {
            return Ok(());
        };
        if past.lacks_documents {
            let problem =
                "holds rejects without their documents; if a column has them, name it with --column";
            return Err(not_rejects(path, problem));
        }
        let is_to_table = self.options.output.as_deref().is_some_and(|output| !is_folder_target(output));
        if past.has_uncut && is_to_table && options.records.record.is_none() {
            let problem = "holds a file that was to be cut into records; give --record again, or a folder as the output";
            return Err(not_rejects(path, problem));
        }
        // A field that is not taken anew would keep the value that was mended.
        let (given, fields) = (options.records.field.len(), &mut options.records.field);
        let saved = past.fields.iter().flat_map(|fields| fields.lines()).filter_map(|it| it.parse().ok());
        for field in saved.filter(|_: &Field| options.validator.engine == Engine::Native) {
            match fields.iter().position(|known| known.name == field.name) {
                None => fields.push(field),
                Some(at) if at < given || fields[at] == field => {}
                Some(at) => {
                    let problem = format!("has the fields {} and {field}; choose with --field", fields[at]);
                    return Err(not_rejects(path, &problem));
                }
            }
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

/// Fails if rewriting the reject target after this row would leave some of its rows nowhere.
pub(super) fn check_kept(trip: &Trip) -> Result<(), Failure> {
    let is_split = trip.route() == Route::Skipped && !trip.is_counted();
    let cause = if trip.is_last() {
        "a script stopped the reading, but replay must read all rejects".into()
    } else if is_split && trip.findings().any(|(_, message)| message.id == "record.none") {
        let name = shown(&trip.row.origin.name.to_string_lossy());
        format!("{name} has no record to pass in its place; check --record, or give a folder as the output")
    } else {
        return Ok(());
    };
    Err(Failure::fatal("run.not-replayed", format!("the rejects are left as they are: {cause}")))
}

fn not_rejects(path: &Path, problem: &str) -> Failure {
    Failure::setup("run.not-rejects", format!("{} {problem}", path.display()))
}
