//! From a job file's `[[stage]]` tables to a plan.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::file::{JobFile, Params, Section, is_quoted_in};
use super::options::JobOptions;
use super::{cases, drop_folder};
use crate::message::shown;
use crate::rows::IfExists;
use crate::stage::{
    JobNote, Kind, Plan, RunOptions, StageOptions, StagePlan, StageTable, Type, ValidateOptions,
};

#[derive(Deserialize)]
pub(super) struct TypeKey {
    #[serde(rename = "type", default)]
    pub kind: Type,
}

impl StageTable for (&mut Section<'_>, &Params) {
    fn take<T: DeserializeOwned>(&mut self) -> Result<T, String> {
        self.0.take(self.1)
    }

    fn take_with_cases(&mut self) -> Result<ValidateOptions, String> {
        cases::take_stage(self.0, self.1)
    }

    fn params(&self) -> BTreeMap<String, String> {
        self.1.values()
    }

    fn fault(&self, problem: &str) -> String {
        self.0.fault(problem)
    }
}

/// Takes the rest of `top`. A stage without a target for its rejects gets a new file beside `log`.
pub(super) fn plan(
    file: &JobFile,
    mut top: Section,
    options: &JobOptions,
    log: &Path,
) -> Result<Plan, String> {
    let drop_folder = drop_folder::take_keys(file, &mut top)?;
    let appends = drop_folder.is_some() && !top.has("if-exists");
    let mut run: RunOptions = top.take(&file.params)?;
    run.max_rows = options.max_rows.or(run.max_rows);
    run.threads = options.threads.or(run.threads);
    run.if_exists = options.if_exists.unwrap_or(if appends { IfExists::Append } else { run.if_exists });
    let sections = top.tables("stage")?;
    top.finish()?;
    if run.input.input.is_empty() {
        return Err(top.fault("the key `input` is missing: name a file, a folder or a table"));
    }
    if sections.is_empty() {
        return Err(top.fault("the job has no [[stage]], nor `jobs` to run as a sequence"));
    }
    let mut stages: Vec<StagePlan> = Vec::new();
    for (number, mut section) in (1..).zip(sections) {
        let name = section.take_name(&file.params)?.unwrap_or_else(|| format!("stage-{number}"));
        if stages.iter().any(|other| plain(&other.name) == plain(&name)) {
            return Err(section.fault(&format!("two stages are named `{}`", shown(&name))));
        }
        let kind = section.take::<TypeKey>(&file.params)?.kind.read(&mut (&mut section, &file.params))?;
        let mut options: StageOptions = section.take(&file.params)?;
        section.finish()?;
        options.thresholds.check_options().map_err(|error| section.refusal(&error))?;
        options.rejects.get_or_insert_with(|| default_rejects(file, &name, log));
        stages.push(StagePlan { name, options, kind });
    }
    StagePlan::put_in_order(&mut stages);
    let job = Some(JobNote { file: file.source.path.clone(), params: params_for_replay(file, &stages) });
    let home = file.source.folder().into();
    // One bad file may be all that has arrived in a drop folder.
    let fail_if_all_rejected = drop_folder.is_none();
    let plan = Plan { options: run, stages, home, job, drop_folder, fail_if_all_rejected, ..Plan::default() };
    drop_folder::check(&plan, &file.name.id, log).map_err(|problem| top.fault(&problem))?;
    Ok(plan)
}

/// The parameters that the stages and the targets may depend on. Rejects go to other people, so those that
/// the job does not use, and those that come from the environment, are left out.
fn params_for_replay(file: &JobFile, stages: &[StagePlan]) -> BTreeMap<String, String> {
    let mut table: toml::Table = toml::from_str(&file.source.text).unwrap_or_default();
    table.retain(|key, _| !matches!(key, "alert" | "params"));
    let used = file.params.names_used_by(&table);
    let scripts = stages.iter().filter_map(|stage| match &stage.kind {
        Kind::Script(options, _) => Some([&options.script, &options.start, &options.end]),
        _ => None,
    });
    let scripts: String =
        scripts.flatten().flatten().filter_map(|it| std::fs::read_to_string(it).ok()).collect();
    let is_literal = |call: &str| {
        let name = call.trim_start_matches(['(', ' ']).strip_prefix(['"', '\'']);
        name.and_then(|it| it.split_once(['"', '\'']))
            .is_some_and(|(_, rest)| rest.trim_start().starts_with([',', ')']))
    };
    let computes_names = !scripts.split("getVariable").skip(1).all(is_literal);
    let is_needed = |name: &String| {
        let is_declared = file.own_params.contains(name) || file.params.given.contains_key(name);
        used.contains(name) || is_quoted_in(&scripts, name) || (computes_names && is_declared)
    };
    let is_own = |name: &String| {
        let mut parts = BTreeSet::new();
        file.params.defaults.get(name).inspect(|default| file.params.collect_names(default, &mut parts));
        file.params.given.contains_key(name)
            || (file.params.defaults.contains_key(name) && parts.iter().all(|part| !part.starts_with("env:")))
    };
    file.params.values().into_iter().filter(|(name, _)| is_needed(name) && is_own(name)).collect()
}

/// Keeps these parameters from the rejects, and from every script, which could put them in a row or in the log.
pub(super) fn withhold(plan: &mut Plan, names: &BTreeSet<&str>) {
    let of_scripts = plan.stages.iter_mut().filter_map(|stage| match &mut stage.kind {
        Kind::Script(_, variables) => Some(variables),
        _ => None,
    });
    for params in of_scripts.chain(plan.job.as_mut().map(|job| &mut job.params)) {
        params.retain(|name, _| !names.contains(&**name));
    }
}

pub(super) fn default_log(file: &JobFile) -> PathBuf {
    file.source.folder().join("logs").join(format!("{}.jsonl", plain(&file.name.job)))
}

fn default_rejects(file: &JobFile, stage: &str, log: &Path) -> PathBuf {
    let name = format!("{}.{}.{}.rejects.jsonl", plain(&file.name.job), plain(stage), file.name.id);
    // There is no room beside a log such as /dev/stderr.
    if log.starts_with("/dev") { default_log(file).with_file_name(name) } else { log.with_file_name(name) }
}

/// `name` as part of a file's name, on any system.
pub(super) fn plain(name: &str) -> String {
    name.replace(|c: char| c.is_control() || r#"/\:*?"<>|"#.contains(c), "_")
}
