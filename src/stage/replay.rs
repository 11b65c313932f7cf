//! Runs whose input is a reject target, and whose rejects take its place.

use std::collections::{BTreeSet, HashMap};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::plan::Replayed;
use super::{Kind, Plan};
use crate::message::{Id, shown};
use crate::records::Field;
use crate::rows::{
    Failure, INDEX, IfExists, InputOptions, Inputs, Readiness, Reading, Recipe, RejectColumns, Selection,
    Source, is_folder_target, is_saved_as, is_utf8, recover, resolved, sidecar_path,
};

/// A reject target that has been read through once, to learn which runs its rows come from.
pub(crate) struct Replay {
    input: InputOptions,
    target: Replayed,
    pub groups: Vec<Group>,
}

/// The rejects that have the same recipe.
#[derive(Default)]
pub(crate) struct Group {
    pub recipe: Recipe,
    /// The names of the stages that rejected them.
    stages: BTreeSet<String>,
    lacks_documents: bool,
    needs_record_path: bool,
}

impl Replay {
    /// Reads the one input of `flags`, and refuses it if it could not be written anew without loss.
    ///
    /// Rejects of format 1 do not name their error columns, and are taken to have `columns`.
    pub fn open(flags: &Plan, columns: &RejectColumns) -> Result<Replay, Failure> {
        flags.options.input.input.iter().try_for_each(|path| recover(path).map(drop))?;
        let mut path = only_input(flags).map_err(|problem| Failure::setup("run.options", problem))?;
        let mut input = flags.options.input.clone();
        if path.is_dir() {
            input.input = vec![path.join(INDEX)];
            if !input.input[0].is_file() {
                return Err(not_rejects(&path, &format!("is no reject folder: it has no {INDEX}")));
            }
        }
        // xmlgate writes UTF-8, whatever the first table was in. Only a spreadsheet makes anything else of it.
        input.encoding.take_if(|_| is_utf8(&input.input[0]));
        let mut rows = Inputs::new(&input, &[], columns)?;
        rows.replay(Selection::default());
        let (mut groups, mut saved, mut names) = (Vec::<Group>::new(), Vec::new(), None);
        let (sidecar, mut is_index) = (sidecar_path(&resolved(&path)), false);
        while let Some(row) = rows.next(&Reading::default())? {
            let Some(details) = row.origin.prior.as_ref().map(|prior| &prior.details) else {
                let problem =
                    "is no reject target: it lacks the error columns. If they were renamed, give their names";
                return Err(not_rejects(&path, problem));
            };
            if let Some(file) = row.document.path().filter(|_| row.origin.file.saved_as.is_some()) {
                File::open(file).map_err(|e| not_rejects(file, &format!("cannot be read: {e}")))?;
                is_index |= !resolved(file).starts_with(&sidecar);
                // Any other file is somebody's own copy.
                saved.extend(is_saved_as(&row.origin.file.name, file).then(|| resolved(file)));
            }
            is_index |= details.in_folder;
            names = names.or_else(|| details.error_columns.clone());
            let at = groups.iter().rposition(|group| group.recipe == details.recipe).unwrap_or_else(|| {
                groups.push(Group { recipe: details.recipe.clone(), ..Group::default() });
                groups.len() - 1
            });
            let awaits_document = row.fault.is_some_and(|fault| fault.is(Id::NoDocument));
            groups[at].lacks_documents |= !row.document.is_expected() && !awaits_document;
            groups[at].needs_record_path |= details.replay == Readiness::NeedsRecordPath;
            groups[at].stages.insert(details.stage.clone());
        }
        // The table in a reject folder stands for that folder.
        if is_index && path.ends_with(INDEX) {
            path = resolved(&path).with_file_name("");
        }
        if groups.is_empty() {
            groups.push(Group::default());
        }
        let columns = RejectColumns::named(names.unwrap_or(columns.names().map(String::from)));
        Ok(Replay {
            input,
            target: Replayed { path, columns, saved: saved.into(), ..Replayed::default() },
            groups,
        })
    }

    /// The plan for `group` where no job is given: that of `flags`, with the group's record path and fields.
    pub fn plan_from_flags(&self, flags: &Plan, group: &Group) -> Result<Plan, Failure> {
        let (mut plan, Recipe { job_file, stages, params, .. }) = (flags.clone(), &group.recipe);
        if plan.options.output.is_none() {
            return Err(Failure::setup("run.options", "replay needs --output for the rows that pass"));
        }
        let kinds: Vec<_> = stages.iter().map(|stage| stage.kind.as_str()).collect();
        if let (Some(job), Some(last)) = (job_file, stages.last())
            && !(matches!(kinds[..], ["validate" | "script"] | ["validate", "script"])
                && group.stages.iter().all(|it| *it == last.name))
        {
            let (rejects, job) = (quoted(&self.target.path.to_string_lossy()), quoted(job));
            let problem = format!(
                "has rows that must pass other stages of their job; run: xmlgate replay {rejects} --job {job}"
            );
            return Err(not_rejects(&self.target.path, &problem));
        }
        if kinds == ["script"] && job_file.is_some() || !kinds.contains(&"validate") && group.lacks_documents
        {
            let has_others = plan.stages.len() > 1;
            plan.stages.retain(|stage| !has_others || stage.kind != Kind::Validate(Box::default()));
        }
        for earlier in stages {
            let same = plan.stages.iter_mut().find(|stage| {
                let note = stage.kind.note("");
                note.kind == earlier.kind && (earlier.file.is_none() || note.file == earlier.file)
            });
            let Some(same) = same else {
                let (kind, file) = (shown(&earlier.kind), shown(earlier.file.as_deref().unwrap_or("FILE")));
                let problem =
                    format!("has rows that must pass a {kind}; give that again with --{kind} {file}");
                return Err(not_rejects(&self.target.path, &problem));
            };
            let given = same.kind.note("");
            let forgotten = match earlier.schematron.iter().find(|file| !given.schematron.contains(file)) {
                Some(file) => Some(format!("rules; give them again with --schematron {}", shown(file))),
                None => (given.without_xsd && !earlier.without_xsd)
                    .then(|| "a schema; give it again with --schema".into()),
            };
            if let Some(what) = forgotten {
                return Err(not_rejects(&self.target.path, &format!("has rows that must pass {what}")));
            }
            same.name.clone_from(&earlier.name);
            if let Kind::Script(_, variables) = &mut same.kind {
                variables.clone_from(params);
            }
        }
        if let Some(Kind::Validate(options)) = plan.stages.first_mut().map(|stage| &mut stage.kind) {
            let records = &mut options.records;
            records.record =
                records.record.take().or_else(|| group.recipe.record_path.as_ref()?.parse().ok());
            if records.types.is_default() {
                records.types.clone_from(&group.recipe.types);
            }
            // A field that is not taken anew would keep the value that was mended.
            let recorded = group.recipe.fields.iter().filter_map(|field| field.parse::<Field>().ok());
            let given = records.field.clone();
            records.field.extend(recorded.filter(|field| given.iter().all(|it| it.name != field.name)));
        }
        if plan.options.output_columns.is_empty() {
            plan.options.output_columns.clone_from(&group.recipe.output_columns);
        }
        self.suit(plan, group)
    }

    /// Makes `plan` read the rows of `group`, or refuses it if it would lose some.
    pub fn suit(&self, mut plan: Plan, group: &Group) -> Result<Plan, Failure> {
        let path = &self.target.path;
        if group.lacks_documents && plan.stages.iter().any(|stage| stage.kind.as_validate().is_some()) {
            let problem =
                "holds rejects without their documents; if a column has them, name it with --column";
            return Err(not_rejects(path, problem));
        }
        let is_to_table = plan.options.output.as_deref().is_some_and(|output| !is_folder_target(output));
        if group.needs_record_path
            && is_to_table
            && !plan.stages.iter().any(|stage| stage.kind.record().is_some())
        {
            let problem = "holds a file that was to be cut into records; give --record again, or a folder as the output";
            return Err(not_rejects(path, problem));
        }
        plan.stages
            .iter_mut()
            .for_each(|it| _ = it.options.rejects.take_if(|own| resolved(own) == resolved(path)));
        plan.options.input = self.input.clone();
        Ok(plan)
    }

    /// The one plan that judges each group by its own plan, and leaves the other rows as they are.
    pub fn combine(&self, plans: Vec<(&Group, Plan)>) -> Option<Plan> {
        let (mut parts, mut judges) = (Vec::<Plan>::new(), HashMap::new());
        for (group, plan) in plans {
            let is_alike = |part: &Plan| part.options == plan.options && part.stages == plan.stages;
            let at = parts.iter().position(is_alike).unwrap_or(parts.len());
            judges.insert(group.recipe.clone(), at);
            parts.extend((at == parts.len()).then_some(plan));
        }
        let judges = Arc::new(judges);
        let mut parts = parts.into_iter().enumerate().map(|(part, plan)| {
            let selection = Selection { judges: judges.clone(), part };
            Plan { replayed: Some(Replayed { selection, ..self.target.clone() }), ..plan }
        });
        let mut first = parts.next()?;
        first.replayed.as_mut()?.later = parts.collect();
        Some(first)
    }
}

/// The reject target, unless an option would lose rows of it.
fn only_input(flags: &Plan) -> Result<PathBuf, &'static str> {
    let mut stages = flags.stages.iter().map(|stage| &stage.options);
    match &flags.options.input.input[..] {
        _ if flags.options.if_exists == IfExists::Overwrite => {
            Err("replay never overwrites an output: name a new one, or pass --if-exists append")
        }
        _ if flags.options.max_rows.is_some() => {
            Err("replay reads all rejects, so it cannot go with --max-rows")
        }
        _ if stages.any(|it| it.rejects.is_some() || !it.columns.reject_columns.is_empty()) => Err(
            "replay leaves the rest where and as it is, so it cannot go with --rejects or --reject-columns",
        ),
        [rejects] if rejects.is_file() || rejects.is_dir() => Ok(rejects.clone()),
        _ => Err("replay takes one reject target, a folder or a table, which must exist"),
    }
}

/// `word` as a shell takes it. It may come from a table that others have edited.
fn quoted(word: &str) -> String {
    let is_plain = word.chars().all(|c| c.is_alphanumeric() || "/._-".contains(c));
    if is_plain { word.into() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}

pub(crate) fn not_rejects(path: &Path, problem: &str) -> Failure {
    Failure::setup("run.not-rejects", format!("{} {problem}", path.display()))
}
