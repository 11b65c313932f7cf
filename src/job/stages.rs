//! From a job file's `[[stage]]` tables to a plan.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::file::{JobFile, Params, Section};
use super::options::JobOptions;
use crate::message::shown;
use crate::options::{Key, keys};
use crate::stage::{Kind, Plan, RunOptions, ScriptOptions, StageOptions, StagePlan, ValidateOptions};

/// A stage's `type`. Each has a struct of options, whose fields are its further keys.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Type {
    #[default]
    Validate,
    Script,
}

#[derive(Deserialize)]
pub(super) struct TypeKey {
    #[serde(rename = "type", default)]
    pub kind: Type,
}

impl Type {
    fn take(self, section: &mut Section, params: &Params) -> Result<Kind, String> {
        Ok(match self {
            Type::Validate => Kind::Validate(Box::new(section.take(params)?)),
            Type::Script => {
                let options: ScriptOptions = section.take(params)?;
                if options.script.is_none() {
                    return Err(section.fault("the key `script` is missing: name a JavaScript file"));
                }
                Kind::Script(options, params.values())
            }
        })
    }

    /// An export copies the files that these keys name.
    pub fn keys(self) -> Vec<Key> {
        match self {
            Type::Validate => keys::<ValidateOptions>(),
            Type::Script => keys::<ScriptOptions>(),
        }
    }
}

/// Takes the rest of `top`. A stage without a target for its rejects gets a new file beside `log`.
pub(super) fn plan(
    file: &JobFile,
    mut top: Section,
    options: &JobOptions,
    log: &Path,
) -> Result<Plan, String> {
    let mut run: RunOptions = top.take(&file.params)?;
    run.max_rows = options.max_rows.or(run.max_rows);
    run.threads = options.threads.or(run.threads);
    run.if_exists = options.if_exists.unwrap_or(run.if_exists);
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
        let kind = section.take::<TypeKey>(&file.params)?.kind.take(&mut section, &file.params)?;
        let mut options: StageOptions = section.take(&file.params)?;
        section.finish()?;
        options.thresholds.check_options().map_err(|error| section.refusal(&error))?;
        options.rejects.get_or_insert_with(|| default_rejects(file, &name, log));
        stages.push(StagePlan { name, options, kind });
    }
    let home = file.source.folder().into();
    Ok(Plan { options: run, stages, home, fail_if_all_rejected: true, ..Plan::default() })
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
fn plain(name: &str) -> String {
    name.replace(|c: char| c.is_control() || r#"/\:*?"<>|"#.contains(c), "_")
}
