//! A run as its options describe it, whether they came as flags, from a job file or from Python.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use super::collector::Collector;
use super::kind::{Kind, Setting};
use super::options::{RunOptions, StageOptions};

use super::targets::Targets;
use super::validate::{ValidateOptions, check_cut};
use super::{Flow, PassedRecords, Reporter, Stage, Summary, Watcher};
use crate::engine::ValidatorOptions;
use crate::log::JobLog;
use crate::rows::{
    Failure, Format, IfExists, Inputs, Intake, Recipe, RejectColumns, Selection, Stop, TargetOptions,
    is_folder_target, resolved,
};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StagePlan {
    pub name: String,
    pub options: StageOptions,
    pub kind: Kind,
}

impl StagePlan {
    /// Puts `stages` in the order in which they run. Once a stage names the record, the later stages that check
    /// documents come before those that check rows, so that they all see the file before it is cut.
    pub(crate) fn put_in_order(stages: &mut [StagePlan]) {
        let cut = stages.iter().position(|stage| stage.kind.record().is_some()).unwrap_or(stages.len());
        stages[cut..].sort_by_key(|stage| stage.kind.as_validate().is_none());
    }
}

/// What the rejects of a job say about it, for a replay.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct JobNote {
    pub file: PathBuf,
    /// None of them is a secret.
    pub params: BTreeMap<String, String>,
}

/// The keys that make a job empty its input folders.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DropFolder {
    pub done: PathBuf,
    /// In seconds.
    pub min_age: Option<u64>,
}

/// The reject target that a replay reads, and writes anew in the same commit as its other targets.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Replayed {
    pub path: PathBuf,
    pub columns: RejectColumns,
    /// The files in which it has saved documents. Those of the rows that leave it are removed.
    pub saved: Arc<[PathBuf]>,
    pub selection: Selection,
    /// The plans for the rows that need other stages, parameters or targets. They run in turn, before the one commit.
    pub later: Vec<Plan>,
}

/// One source, stages in order, and targets.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Plan {
    pub options: RunOptions,
    pub stages: Vec<StagePlan>,
    /// The folder that hints may reach besides those of the inputs: the job file's. Empty for the working folder.
    pub home: PathBuf,
    /// Makes it a failure if every row is rejected, unless a stage has a threshold.
    pub fail_if_all_rejected: bool,
    /// Further folders that hints and path cells may reach.
    pub reach: Vec<PathBuf>,
    pub job: Option<JobNote>,
    pub drop_folder: Option<DropFolder>,
    /// Whether it replays the rejects of a drop folder, whose archives it must read as that job does.
    pub replays_drop_folder: bool,
    pub replayed: Option<Replayed>,
}

impl Plan {
    /// Does all that comes before the first row, and writes nothing.
    pub fn check(&self) -> Result<(), Failure> {
        self.prepare().map(drop)
    }

    /// Refuses a log that is an input or a target. The log is written first, so this must come before it is opened.
    pub fn check_log(&self, log: &Path) -> Result<(), Failure> {
        let is_in_the_way = |target: &TargetOptions| {
            resolved(target.path) == resolved(log)
                || (target.if_exists == IfExists::Fail && overlap(target.path, log))
        };
        if let Some(target) = self.targets().into_iter().find(is_in_the_way) {
            let (log, target) = (log.display(), target.path.display());
            let text = format!("the log {log} and the target {target} overlap; give each its own place");
            return Err(Failure::setup("run.options", text));
        }
        if log.is_dir() {
            return Ok(());
        }
        // What is wrong with the inputs themselves belongs in the log.
        let inputs = Inputs::new(&self.options.input, &[], &RejectColumns::default());
        inputs.map_or(Ok(()), |inputs| inputs.check_unread("log", log, true))
    }

    /// Runs it, and ends `log`. Any failure is logged, shown to `watcher`, and returned in the summary.
    pub fn run(&self, log: &JobLog, watcher: &mut dyn Watcher, stop: &Stop) -> Summary {
        self.run_with(None, log, watcher, stop)
    }

    /// As [`Self::run`], on the files that `intake` takes from the input folders.
    pub(crate) fn run_with(
        &self,
        intake: Option<Arc<dyn Intake>>,
        log: &JobLog,
        watcher: &mut dyn Watcher,
        stop: &Stop,
    ) -> Summary {
        let (started, mut reporter) = (Instant::now(), Reporter { log, watcher });
        let ready = self.recover(&mut reporter).and_then(|()| {
            // The later parts are built again in their turn, so that their schemas are not all in memory at once.
            self.parts().skip(1).try_for_each(Plan::check)?;
            Ok((self.prepare()?, self.create_targets(log)?))
        });
        let summary = match ready {
            Ok(((mut inputs, stages), mut targets)) => {
                targets.intake = intake.inspect(|intake| inputs.through(intake.clone()));
                if let Some(summary) = self.as_repeat(&mut targets, &mut reporter) {
                    return summary;
                }
                let (mut collector, mut first) =
                    (Collector::new(targets, reporter, stop), Some((inputs, stages)));
                _ = self.parts().try_for_each(|part| {
                    let prepared = first.take().map_or_else(|| part.prepare(), Ok);
                    part.feed(collector.attempt(None, prepared)?, &mut collector)
                });
                collector.finish(self.fail_if_all_rejected)
            }
            Err(failure) => reporter.fail(failure),
        };
        Summary { time: started.elapsed(), ..summary }
    }

    /// This plan, and for a replay the [later](Replayed::later) ones.
    fn parts(&self) -> impl Iterator<Item = &Plan> {
        [self].into_iter().chain(self.replayed.iter().flat_map(|replayed| &replayed.later))
    }

    fn feed(&self, (mut inputs, stages): (Inputs, Vec<Stage>), collector: &mut Collector) -> ControlFlow<()> {
        let rejects = self.stages.iter().map(|stage| stage.options.rejects.as_deref());
        collector.targets.direct(self.options.output.as_deref(), rejects);
        (collector.max_rows, collector.recipe) =
            (self.options.max_rows, self.recipe(collector.reporter.log.job()));
        let flow = Flow {
            stages: &stages,
            threads: self.options.threads,
            warn_if_empty: self.replayed.is_none() && collector.targets.intake.is_none(),
            passed: self.passed_records(),
            limits: self.validators().next().map(|options| options.limits).unwrap_or_default(),
        };
        let fed = flow.feed(&mut inputs, collector);
        // Freeing a large schema takes time that the caller need not wait for.
        _ = std::thread::Builder::new().spawn(move || drop(stages));
        fed
    }

    fn validators(&self) -> impl Iterator<Item = &ValidatorOptions> {
        self.stages.iter().filter_map(|stage| Some(&stage.kind.as_validate()?.validator))
    }

    fn prepare(&self) -> Result<(Inputs, Vec<Stage>), Failure> {
        let allow: Vec<_> =
            self.validators().flat_map(|options| &options.allow).chain(&self.reach).cloned().collect();
        let first = self.stages.first().map(|stage| &stage.options.columns);
        let columns = self.replayed.as_ref().map(|it| &it.columns).or(first).cloned().unwrap_or_default();
        let mut inputs = Inputs::new(&self.options.input, &allow, &columns)?;
        match &self.replayed {
            Some(replayed) => inputs.replay(replayed.selection.clone()),
            None if self.validators().next().is_some() => inputs.require_documents(),
            None => {}
        }
        self.check_targets(&mut inputs)?;
        if self.drop_folder.is_some() || self.replays_drop_folder {
            inputs.take_everything();
        }
        let folders: Vec<_> =
            [&self.home].into_iter().chain(inputs.folders()).chain(&self.reach).cloned().collect();
        let cut = self.stages.iter().position(|stage| stage.kind.record().is_some());
        let from_cut = &self.stages[cut.unwrap_or(self.stages.len())..];
        check_cut(&from_cut.iter().filter_map(|stage| stage.kind.as_validate()).collect::<Vec<_>>())?;
        let mut stages: Vec<Stage> = Vec::new();
        for (index, StagePlan { name, options, kind }) in self.stages.iter().enumerate() {
            let StageOptions { mapping, thresholds, .. } = *options;
            let defaults = stages.iter().rev().find_map(|stage| stage.check.as_validate()?.defaults());
            let check = kind.build(&Setting {
                name,
                mapping,
                folders: &folders,
                is_before_cut: cut.is_some_and(|cut| index < cut),
                record: self.stages[..index].iter().find_map(|stage| stage.kind.record()),
                has_unknown_records: self.replayed.is_some() && cut.is_none(),
                defaults,
            })?;
            stages.push(Stage { name: name.clone(), check, mapping, thresholds });
        }
        Ok((inputs, stages))
    }

    fn passed_records(&self) -> PassedRecords {
        match self.options.output.as_deref() {
            None => PassedRecords::Counted,
            Some(output) if is_folder_target(output) => PassedRecords::InTheirFile,
            Some(_) if self.omits_document() => PassedRecords::AsValues,
            Some(_) => PassedRecords::Apart,
        }
    }

    fn is_typed(&self) -> bool {
        self.stages.iter().filter_map(|stage| stage.kind.as_validate()).any(ValidateOptions::is_typed)
    }

    /// Whether the output is sure to lack the document, in whichever column the input has that.
    fn omits_document(&self) -> bool {
        let (picked, is_replay) = (&self.options.output_columns, self.replayed.is_some());
        let is_document = |name: &String| {
            name == "document"
                || self.options.input.column.as_ref().is_some_and(|it| it.eq_ignore_ascii_case(name))
        };
        if picked.is_empty() { self.is_typed() } else { !is_replay && !picked.iter().any(is_document) }
    }

    fn recipe(&self, job: &str) -> Recipe {
        let validating = || self.stages.iter().filter_map(|stage| stage.kind.as_validate());
        Recipe {
            job: job.into(),
            job_file: self.job.as_ref().map(|job| job.file.to_string_lossy().into_owned()),
            params: self.job.as_ref().map(|job| job.params.clone()).unwrap_or_default(),
            stages: self.stages.iter().map(|stage| stage.kind.note(&stage.name)).collect(),
            record_path: validating().find_map(|it| it.records.record.as_ref()).map(ToString::to_string),
            fields: validating().flat_map(|it| it.made_columns()).collect(),
            types: validating().next_back().map(|it| it.records.types.clone()).unwrap_or_default(),
            output_columns: self.options.output_columns.clone(),
        }
    }

    /// The targets of all its parts, the output first. Stages that name the same place share one.
    pub(super) fn targets(&self) -> Vec<TargetOptions<'_>> {
        let mut targets = Vec::<TargetOptions>::new();
        for new in self.parts().flat_map(Plan::own_targets) {
            let is_same = |known: &TargetOptions| {
                let is_alike = (known.picked, known.omits_document) == (new.picked, new.omits_document);
                known.rejects == new.rejects
                    && (is_alike || new.rejects.is_some())
                    && resolved(known.path) == resolved(new.path)
            };
            if !targets.iter().any(is_same) {
                targets.push(new);
            }
        }
        targets
    }

    fn own_targets(&self) -> impl Iterator<Item = TargetOptions<'_>> {
        let &RunOptions { if_exists, ref dataset, output_columns: ref picked, .. } = &self.options;
        let omits_document = self.is_typed();
        let target = move |path, rejects| TargetOptions {
            path,
            if_exists,
            rejects,
            picked,
            omits_document,
            replaces: None,
            dataset,
        };
        let replayed = self.replayed.as_ref().map(|Replayed { path, columns, saved, .. }| TargetOptions {
            if_exists: IfExists::Overwrite,
            replaces: Some(saved),
            ..target(path, Some(columns))
        });
        let rejects = self.stages.iter().filter_map(move |StagePlan { options, .. }| {
            Some(target(options.rejects.as_deref()?, Some(&options.columns)))
        });
        self.options
            .output
            .as_deref()
            .map(|path| target(path, None))
            .into_iter()
            .chain(replayed)
            .chain(rejects)
    }

    fn check_targets(&self, inputs: &mut Inputs) -> Result<(), Failure> {
        let has_dataset = self.targets().iter().any(|target| Format::of(target.path) == Format::Dataset);
        if self.options.dataset.partition_by.is_some() && !has_dataset {
            return Err(Failure::setup("run.options", "--partition-by needs a data set (*.ds) as a target"));
        }
        if self.passed_records() == PassedRecords::InTheirFile
            && (self.is_typed() || !self.options.output_columns.is_empty())
        {
            let text = "--typed, --all-fields and --output-columns are for a table, but the output is a folder; \
                        name a .parquet, .jsonl, .csv, .tsv or .ds file";
            return Err(Failure::setup("run.options", text));
        }
        let mut earlier = Vec::<&Path>::new();
        for target in self.targets() {
            if let Some(other) = earlier.iter().find(|other| overlap(other, target.path)) {
                let text = format!(
                    "the targets {} and {} overlap; give each its own place",
                    other.display(),
                    target.path.display()
                );
                return Err(Failure::setup("run.options", text));
            }
            if target.replaces.is_none() {
                inputs.check_apart(target.path)?;
            }
            target.check()?;
            earlier.push(target.path);
        }
        Ok(())
    }

    fn create_targets(&self, log: &JobLog) -> Result<Targets, Failure> {
        let mut logged = BTreeSet::new();
        for part in self.parts() {
            let of_stages = part.stages.iter().filter_map(|StagePlan { name, options, .. }| {
                let own = options.rejects.as_ref().map(|path| (path, &options.columns));
                let (path, columns) = own.or(part.replayed.as_ref().map(|it| (&it.path, &it.columns)))?;
                Some((Some(&**name), path, Some(columns.names().map(String::from))))
            });
            let all = part.options.output.iter().map(|path| (None, path, None)).chain(of_stages);
            for (stage, path, columns) in all.filter(|it| logged.insert(it.clone())) {
                log.target(stage, path, columns);
            }
        }
        Targets::create(&self.targets())
    }
}

fn overlap(a: &Path, b: &Path) -> bool {
    let (a, b) = (resolved(a), resolved(b));
    a.starts_with(&b) || b.starts_with(&a)
}
