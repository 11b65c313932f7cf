//! A run as its options describe it, whether they came as flags, from a job file or from Python.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Instant;

use super::options::{RunOptions, StageOptions};
use super::targets::Targets;
use super::{
    Check, Flow, PassedRecords, ScriptOptions, Stage, Summary, Validate, ValidateOptions, Voice, Watcher,
};
use crate::engine::ValidatorOptions;
use crate::log::JobLog;
use crate::records::Field;
use crate::rows::{
    Failure, Format, IfExists, Inputs, RejectColumns, Stop, TargetOptions, is_folder_target, resolved,
};

/// What a stage does, with the options of that.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Kind {
    Validate(Box<ValidateOptions>),
    /// With the parameters that its `getVariable` gives.
    Script(ScriptOptions, BTreeMap<String, String>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StagePlan {
    pub name: String,
    pub options: StageOptions,
    pub kind: Kind,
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
    /// The reject target that is also the input. It is replaced after the output is published, and only then.
    pub replayed: Option<PathBuf>,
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
        if let Some((target, _)) = self.targets().iter().find(|(target, _)| is_in_the_way(target)) {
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
        let started = Instant::now();
        let recovered = self.recover(&mut Voice { log, watcher });
        let ready = recovered.and_then(|()| Ok((self.prepare()?, self.create_targets(log)?)));
        let summary = match ready {
            Ok(((mut inputs, stages), mut targets)) => {
                if let Some(summary) = self.as_repeat(&mut targets, &mut Voice { log, watcher }) {
                    return summary;
                }
                let flow = Flow {
                    threads: self.options.threads,
                    max_rows: self.options.max_rows,
                    fail_if_all_rejected: self.fail_if_all_rejected,
                    warn_if_empty: self.replayed.is_none(),
                    limits: self.validators().next().map(|options| options.limits).unwrap_or_default(),
                    ..Flow::new(&stages)
                };
                let summary = flow.run_into(&mut inputs, targets, log, watcher, stop);
                // Freeing a large schema takes time that the caller need not wait for.
                _ = std::thread::Builder::new().spawn(move || drop(stages));
                summary
            }
            Err(failure) => Voice { log, watcher }.fail(failure),
        };
        Summary { time: started.elapsed(), ..summary }
    }

    fn validators(&self) -> impl Iterator<Item = &ValidatorOptions> {
        self.stages.iter().filter_map(|stage| stage.kind.validator())
    }

    fn prepare(&self) -> Result<(Inputs, Vec<Stage>), Failure> {
        let allow: Vec<_> = self.validators().flat_map(|options| options.allow.clone()).collect();
        let columns = self.stages.first().map(|stage| stage.options.columns.clone()).unwrap_or_default();
        let mut inputs = Inputs::new(&self.options.input, &allow, &columns)?;
        if self.validators().next().is_some() {
            inputs.require_documents();
        }
        if self.replayed.is_some() {
            inputs.require_whole_rows();
        }
        self.check_targets(&mut inputs)?;
        let folders: Vec<_> = [&self.home].into_iter().chain(inputs.folders()).cloned().collect();
        let validate = |(index, StagePlan { options, kind, .. }): (usize, &StagePlan)| match kind {
            Kind::Validate(own) => {
                Validate::new(own, &folders, options.mapping, self.passed_records(index)).map(Some)
            }
            Kind::Script(..) => Ok(None),
        };
        let mut validates = self.stages.iter().enumerate().map(validate).collect::<Result<Vec<_>, _>>()?;
        Validate::link(&mut validates)?;
        let mut defaults = None;
        let stage = |(StagePlan { name, options, kind }, validate): (&StagePlan, Option<Validate>)| {
            let check: Box<dyn Check> = match kind {
                Kind::Validate(_) => Box::new(validate.expect("each validate stage was built")),
                Kind::Script(own, variables) => {
                    super::script::script(name, own, variables, defaults.clone())?
                }
            };
            defaults = check.defaults().cloned().or(defaults.take());
            Ok(Stage { name: name.clone(), check, mapping: options.mapping, thresholds: options.thresholds })
        };
        let stages = self.stages.iter().zip(validates).map(stage).collect::<Result<_, Failure>>()?;
        Ok((inputs, stages))
    }

    /// A later stage may reject a record too, so only the last one can put records back into their file.
    fn passed_records(&self, stage: usize) -> PassedRecords {
        match self.options.output.as_deref() {
            _ if stage + 1 < self.stages.len() => PassedRecords::Apart,
            None => PassedRecords::Counted,
            Some(output) if is_folder_target(output) => PassedRecords::InTheirFile,
            Some(_) => PassedRecords::Apart,
        }
    }

    /// The output first, if there is one. Each comes with the stages that send their rejects to it.
    pub(super) fn targets(&self) -> Vec<(TargetOptions<'_>, Vec<usize>)> {
        let (if_exists, dataset) = (self.options.if_exists, &self.options.dataset);
        let output = self.options.output.as_deref().map(|path| TargetOptions {
            path,
            if_exists,
            rejects: None,
            fields: &[],
            replaces: None,
            dataset,
        });
        let mut targets: Vec<_> = output.into_iter().map(|output| (output, Vec::new())).collect();
        let if_exists = if self.replayed.is_some() { IfExists::Overwrite } else { if_exists };
        for (index, StageOptions { rejects, columns, .. }) in
            self.stages.iter().map(|it| &it.options).enumerate()
        {
            let Some(path) = rejects else { continue };
            let is_same = |known: &TargetOptions| {
                known.rejects == Some(columns) && resolved(known.path) == resolved(path)
            };
            match targets.iter_mut().find(|(known, _)| is_same(known)) {
                Some((_, stages)) => stages.push(index),
                None => {
                    let (rejects, fields) = (Some(columns), self.fields_at(index));
                    targets.push((
                        TargetOptions { path, if_exists, rejects, fields, dataset, replaces: None },
                        vec![index],
                    ));
                }
            }
        }
        targets
    }

    /// The fields that were last taken from the documents that reach this stage.
    fn fields_at(&self, stage: usize) -> &[Field] {
        let mut earlier = self.stages[..=stage].iter().rev().filter_map(|stage| match &stage.kind {
            Kind::Validate(options) => Some(&options.records),
            Kind::Script(..) => None,
        });
        earlier.find(|it| it.record.is_some() || !it.field.is_empty()).map_or(&[], |it| &it.field)
    }

    fn check_targets(&self, inputs: &mut Inputs) -> Result<(), Failure> {
        let has_dataset = self.targets().iter().any(|(target, _)| Format::of(target.path) == Format::Dataset);
        if self.options.dataset.partition_by.is_some() && !has_dataset {
            return Err(Failure::setup("run.options", "--partition-by needs a data set (*.ds) as a target"));
        }
        let mut earlier = Vec::<&Path>::new();
        for (target, _) in self.targets() {
            if let Some(other) = earlier.iter().find(|other| overlap(other, target.path)) {
                let text = format!(
                    "the targets {} and {} overlap; give each its own place",
                    other.display(),
                    target.path.display()
                );
                return Err(Failure::setup("run.options", text));
            }
            if !(self.replayed.is_some() && target.rejects.is_some()) {
                inputs.check_apart(target.path)?;
            }
            target.check()?;
            earlier.push(target.path);
        }
        Ok(())
    }

    fn create_targets(&self, log: &JobLog) -> Result<Targets, Failure> {
        let (mut list, replaced) = (self.targets(), self.replaced_files()?);
        for (options, stages) in &mut list {
            options.replaces = self.replayed.as_ref().and(options.rejects).map(|_| &replaced[..]);
            let columns = options.rejects.map(|columns| columns.names().map(String::from));
            if columns.is_none() {
                log.target(None, options.path, None);
            }
            stages
                .iter()
                .for_each(|&it| log.target(Some(&self.stages[it].name), options.path, columns.clone()));
        }
        Targets::create(list)
    }
}

fn overlap(a: &Path, b: &Path) -> bool {
    let (a, b) = (resolved(a), resolved(b));
    a.starts_with(&b) || b.starts_with(&a)
}

impl Kind {
    fn validator(&self) -> Option<&ValidatorOptions> {
        match self {
            Kind::Validate(options) => Some(&options.validator),
            Kind::Script(..) => None,
        }
    }
}
