//! `xmlgate replay`: from a reject target to the run that judges its rows again.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::file::{JobFile, Secrets, faulty};
use super::options::JobOptions;
use super::run::{Job, Work};
use super::stages;
use crate::log::{LogOptions, RunName};
use crate::message::{Message, shown};
use crate::rows::{Failure, IfExists, InputOptions, Recipe, resolved};
use crate::stage::{Plan, Replay, Thresholds, not_rejects};

/// How some of the rows are replayed, with what the log needs.
struct Run {
    plan: Plan,
    name: RunName,
    folder: PathBuf,
    log: LogOptions,
}

/// The run that replays the one input of `flags`, through the stages of `job` or else of `flags`.
///
/// With it comes a warning, if some rows are left to other jobs.
pub fn replay(
    flags: &Plan,
    job: Option<&Path>,
    options: &JobOptions,
) -> Result<(Job, Option<Message>), Failure> {
    let given = options.params.given().map_err(faulty)?;
    let (mut flags, name) = (flags.clone(), RunName::new("replay"));
    let mut columns = flags.stages[0].options.columns.clone();
    // Rejects of format 1 say nothing of their columns, but the job does, if it loads without their parameters.
    if let Some(Run { plan, .. }) = job.and_then(|job| load(job, given.clone(), options, &name).ok()) {
        let is_input =
            |path: &PathBuf| flags.options.input.input.iter().any(|it| resolved(it) == resolved(path));
        let stage =
            plan.stages.into_iter().find(|stage| stage.options.rejects.as_ref().is_some_and(is_input));
        columns = stage.map_or(columns, |stage| stage.options.columns);
        let InputOptions { column, path_column, .. } = &mut flags.options.input;
        if column.is_none() && path_column.is_none() {
            (*column, *path_column) = (plan.options.input.column, plan.options.input.path_column);
        }
    }
    let rejects = Replay::open(&flags, &columns)?;
    let (mut plans, mut other_jobs, mut first) = (Vec::new(), BTreeSet::new(), None);
    for group in &rejects.groups {
        let Some(job) = job else {
            plans.push((group, rejects.plan_from_flags(&flags, group)?));
            continue;
        };
        let params = group.recipe.params.clone().into_iter().chain(given.clone()).collect();
        if is_of_other_job(&group.recipe, job, &params)? {
            other_jobs.insert(format!("`{}`", shown(&group.recipe.job)));
            continue;
        }
        let Run { plan, name, folder, log } = load(job, params, options, &name).map_err(faulty)?;
        plans.push((group, rejects.suit(for_rejects(plan, &flags, &name)?, group)?));
        first.get_or_insert((name, folder, log));
    }
    let (path, names) = (&flags.options.input.input[0], Vec::from_iter(other_jobs).join(", "));
    let Some(plan) = rejects.combine(plans) else {
        let problem = format!("holds only rejects of the job {names}, which is not this one");
        return Err(not_rejects(path, &problem));
    };
    let (name, folder, log) = first.unwrap_or_else(|| (name, ".".into(), options.log.clone()));
    log.log.as_deref().map_or(Ok(()), |log| plan.check_log(log))?;
    let job = Job {
        name,
        folder,
        log,
        work: Work::Stages(plan.into()),
        report: None,
        #[cfg(feature = "mail")]
        alert: None,
    };
    let text = format!("{} also holds rejects of the job {names}, which stay as they are", path.display());
    Ok((job, (!names.is_empty()).then(|| Message::warning("run.other-job", text))))
}

/// Jobs may share a reject target.
fn is_of_other_job(recipe: &Recipe, job: &Path, params: &BTreeMap<String, String>) -> Result<bool, Failure> {
    let (file, _) = JobFile::open_anyway(job, params.clone()).map_err(faulty)?;
    Ok(recipe.job_file.is_some() && recipe.job != file.name.job)
}

/// The job without its report and its alert, whose password a replay would lack.
fn load(
    path: &Path,
    params: BTreeMap<String, String>,
    options: &JobOptions,
    run: &RunName,
) -> Result<Run, String> {
    let mut file = JobFile::open(path, params)?;
    // However often the job is loaded, the replay is one run.
    file.name.id.clone_from(&run.id);
    file.params.built_in.insert("run".into(), run.id.clone());
    let mut top = file.top()?;
    if top.has("jobs") {
        return Err(top.fault("a sequence has no stages to replay; name the job that rejected the rows"));
    }
    let mut log = options.log.clone().over(top.take(&file.params)?);
    top.take::<super::load::ReportKey>(&file.params)?;
    top.table("alert")?;
    let mut plan =
        stages::plan(&file, top, options, log.log.get_or_insert_with(|| stages::default_log(&file)))?;
    let mut secrets = Secrets::default();
    secrets.add(&file);
    stages::withhold(&mut plan, &secrets.holders());
    Ok(Run { plan, name: file.name.clone(), folder: file.source.folder().into(), log })
}

/// The job's plan as it suits a few mended rows: it appends, and has none of the limits that are meant for a load.
fn for_rejects(mut plan: Plan, flags: &Plan, run: &RunName) -> Result<Plan, Failure> {
    let options = &mut plan.options;
    options.output = flags.options.output.clone().or(options.output.take());
    if options.output.is_none() {
        return Err(Failure::setup("run.options", "the job has no output; name one with --output"));
    }
    options.dataset.config = flags.options.dataset.config.clone().or(options.dataset.config.take());
    (options.if_exists, options.max_rows, plan.fail_if_all_rejected) = (IfExists::Append, None, false);
    plan.replays_drop_folder = plan.drop_folder.take().is_some();
    // Hints and path cells may reach what they could reach in the job's own runs.
    let folders =
        options.input.input.iter().filter_map(|input| input.ancestors().take(2).find(|it| it.is_dir()));
    plan.reach = folders.map(PathBuf::from).collect();
    plan.reach.extend(
        flags.stages.iter().filter_map(|it| it.kind.as_validate()).flat_map(|it| it.validator.allow.clone()),
    );
    for stage in plan.stages.iter_mut().map(|stage| &mut stage.options) {
        stage.thresholds = Thresholds::default();
        // A mended row must not move to where nobody looks, or to where it loses its document.
        let loses_columns = !stage.columns.reject_columns.is_empty();
        stage.rejects.take_if(|path| loses_columns || path.to_string_lossy().contains(&run.id));
    }
    Ok(plan)
}
