//! A copy of a job that runs on another machine.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Component, Path, PathBuf};

use toml::{Table, Value};

use super::cases;
use super::file::{JobFile, Secrets, Section, escaped, faulty, is_quoted_in, is_reference, stem};
use super::options::ParamOptions;
use super::sequence::{Lineage, SequenceKeys};
use super::stages::TypeKey;
use crate::engine::{Validator, ValidatorOptions};
use crate::log::{Handler, Project, typed};
use crate::options::{Key, keys};
use crate::rows::Failure;

const PASSWORD_VARIABLE: &str = "${env:XMLGATE_SMTP_PASSWORD}";
const PROJECT_HANDLER: &str = "xmlgate.msh";

/// Writes the job at `path` into the new or empty `folder`, with its handlers, schemas and scripts.
///
/// Returns the path of the copy. Its data is not copied, and neither is the password of its alert.
pub fn export(path: &Path, params: &ParamOptions, folder: &Path) -> Result<PathBuf, Failure> {
    if fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_some()) {
        return Err(Failure::setup(
            "run.target-exists",
            format!("{} is not empty; export to a new folder", folder.display()),
        ));
    }
    let name = Path::new(path.file_name().unwrap_or_default());
    let mut export = Export::default();
    export.add_job(path, name, params.given().map_err(faulty)?, &Lineage::default()).map_err(faulty)?;
    export.settle_params().map_err(faulty)?;
    for (name, content) in &export.files {
        let path = folder.join(name);
        fs::create_dir_all(path.with_file_name(""))
            .and_then(|()| fs::write(&path, content))
            .map_err(|e| Failure::not_written(&path, e))?;
    }
    Ok(folder.join(name))
}

/// All is gathered before anything is written, so that a fault leaves no half copy.
#[derive(Default)]
struct Export {
    files: BTreeMap<PathBuf, Vec<u8>>,
    jobs: Vec<JobCopy>,
    secrets: Secrets,
    /// The text of all the scripts.
    scripts: String,
}

/// One job file on its way.
struct JobCopy {
    file: JobFile,
    /// Its path in the export.
    place: PathBuf,
    table: Table,
}

impl Export {
    fn add_job(
        &mut self,
        path: &Path,
        place: &Path,
        given: BTreeMap<String, String>,
        lineage: &Lineage,
    ) -> Result<(), String> {
        let lineage = lineage.with(path)?;
        let file = JobFile::open(path, given)?;
        self.secrets.add(&file);
        let mut top = file.top()?;
        let mut table: Table = toml::from_str(&file.source.text).map_err(|e| e.message().to_owned())?;
        if let Some(handler) = table.get_mut("handler") {
            Handler::load(&self.copy_named(&file, place, handler)?).map_err(|e| e.to_string())?;
        }
        if let Some(handler) = &file.project.handler {
            let project = format!("handler = \"{PROJECT_HANDLER}\"\n");
            self.put(place.with_file_name(Project::FILE_NAME), project.into())?;
            self.put(place.with_file_name(PROJECT_HANDLER), read(handler)?)?;
        }
        let stages = table.get_mut("stage").and_then(Value::as_array_mut).into_iter().flatten();
        for (number, (section, stage)) in (1..).zip(top.tables("stage")?.into_iter().zip(stages)) {
            let Some(stage) = stage.as_table_mut() else { continue };
            self.add_stage(&file, place, number, section, stage)?;
        }
        if let Some(alert) = table.get_mut("alert").and_then(Value::as_table_mut) {
            self.add_alert(&file, place, alert)?;
        }
        if table.contains_key("jobs") {
            let mut names = Vec::new();
            for (number, child) in (1..).zip(top.take::<SequenceKeys>(&file.params)?.jobs) {
                let name = inner_path(&file, &child).unwrap_or_else(|| {
                    files_folder(place).join(format!("job-{number}/{}.toml", stem(&child)))
                });
                self.add_job(&child, &place.with_file_name(&name), file.params_to_pass_on()?, &lineage)?;
                names.push(written(&name));
            }
            table.insert("jobs".into(), names.into());
        }
        drop(top);
        self.jobs.push(JobCopy { file, place: place.into(), table });
        Ok(())
    }

    fn add_stage(
        &mut self,
        file: &JobFile,
        place: &Path,
        number: usize,
        mut section: Section,
        stage: &mut Table,
    ) -> Result<(), String> {
        let schema_keys = path_keys(&keys::<ValidatorOptions>());
        let own_keys = path_keys(&section.take::<TypeKey>(&file.params)?.kind.keys());
        for &key in own_keys.difference(&schema_keys) {
            if let Some(script) = stage.get_mut(key) {
                let original = self.copy_named(file, place, script)?;
                self.scripts += &typed::read_lossy(&original)?;
            }
        }
        let (cases, folder) =
            (cases::take_sections(&mut section)?, files_folder(place).join(format!("stage-{number}")));
        let Some(tables) = stage.get_mut("case").and_then(Value::as_array_mut) else {
            return self.add_schemas(file, place, &folder, section, stage);
        };
        for (number, (case, table)) in
            (1..).zip(cases.into_iter().zip(tables.iter_mut().filter_map(Value::as_table_mut)))
        {
            self.add_schemas(file, place, &folder.join(format!("case-{number}")), case, table)?;
        }
        // Each case now names its own copies.
        stage.retain(|key, _| key == "allow" || !schema_keys.contains(key));
        Ok(())
    }

    /// Copies the schemas of a stage or a case to `folder`, and makes its `table` name the copies.
    fn add_schemas(
        &mut self,
        file: &JobFile,
        place: &Path,
        folder: &Path,
        mut section: Section,
        table: &mut Table,
    ) -> Result<(), String> {
        let mut options: ValidatorOptions = section.take(&file.params)?;
        options.allow.clear();
        let validator = Validator::new(options).map_err(|e| e.to_string())?;
        let mut bundle = validator.bundle().map_err(|e| section.fault(&e.to_string()))?;
        for (name, content) in bundle.files {
            self.put(place.with_file_name(folder).join(name), content)?;
        }
        bundle.options.rebase(folder);
        let moved = Table::try_from(&bundle.options).map_err(|e| e.to_string())?;
        for key in path_keys(&keys::<ValidatorOptions>()) {
            if let Some(paths) =
                moved.get(key).filter(|paths| paths.as_array().is_none_or(|it| !it.is_empty()))
            {
                table.insert(key.into(), paths.clone());
            }
        }
        Ok(())
    }

    fn add_alert(&mut self, file: &JobFile, place: &Path, alert: &mut Table) -> Result<(), String> {
        if let Some(certificates) = alert.get_mut("ca-file") {
            self.copy_named(file, place, certificates)?;
        }
        if let Some(password) = alert.get_mut("password").filter(|it| !it.as_str().is_some_and(is_reference))
        {
            *password = PASSWORD_VARIABLE.into();
        }
        Ok(())
    }

    /// Copies the file that `value` names, makes `value` name the copy, and returns the original's path.
    fn copy_named(&mut self, file: &JobFile, place: &Path, value: &mut Value) -> Result<PathBuf, String> {
        let fault = |fault: &str| format!("{}: {fault}", file.source.path.display());
        let text = value.as_str().ok_or_else(|| fault(&format!("expected one path, not {value}")))?;
        let original = file.source.folder().join(file.params.fill(text).map_err(|e| fault(&e))?);
        let name = inner_path(file, &original).unwrap_or_else(|| {
            let folder = files_folder(place).join(format!("file-{}", self.files.len() + 1));
            folder.join(original.file_name().unwrap_or_default())
        });
        self.put(place.with_file_name(&name), read(&original)?)?;
        *value = written(&name);
        Ok(original)
    }

    /// Writes each job with the values of the parameters that it uses, wherever they came from, but for secrets.
    fn settle_params(&mut self) -> Result<(), String> {
        for JobCopy { file, place, mut table } in std::mem::take(&mut self.jobs) {
            let mut names = file.params.names_used_by(&table);
            let known = file.params.given.keys().chain(file.params.defaults.keys());
            for name in
                known.filter(|name| file.own_params.contains(name) || is_quoted_in(&self.scripts, name))
            {
                file.params.collect_names(&format!("${{{name}}}"), &mut names);
            }
            // What a sequence passes on has the password filled in already.
            let holders = self.secrets.holders();
            let value_of = |name: &String| {
                let given = file.params.given.get(name).filter(|_| !holders.contains(name.as_str()));
                let given = given.map(|value| escaped(value));
                Some((name.clone(), given.or_else(|| file.params.defaults.get(name).cloned())?.into()))
            };
            let secrets = self.secrets.parts();
            let params: Table =
                names.iter().filter(|name| !secrets.contains(name.as_str())).filter_map(value_of).collect();
            table.remove("params");
            if !params.is_empty() {
                table.insert("params".into(), params.into());
            }
            self.put(place, toml::to_string(&table).map_err(|e| e.to_string())?.into())?;
        }
        Ok(())
    }

    fn put(&mut self, place: PathBuf, content: Vec<u8>) -> Result<(), String> {
        if self.files.get(&place).is_some_and(|other| *other != content) {
            return Err(format!("two different files would be exported as {}; rename one", place.display()));
        }
        self.files.insert(place, content);
        Ok(())
    }
}

fn path_keys(keys: &[Key]) -> BTreeSet<&'static str> {
    keys.iter().filter(|key| key.is_path).map(|key| key.name).collect()
}

/// The way from the job's folder to `path`, if that never leaves the folder.
fn inner_path(file: &JobFile, path: &Path) -> Option<PathBuf> {
    let parts = path.strip_prefix(file.source.folder()).ok()?.components();
    let parts = parts.filter(|part| *part != Component::CurDir);
    parts.map(|part| matches!(part, Component::Normal(_)).then_some(part)).collect()
}

/// Where, beside the job at `place`, the files go that cannot keep their own place.
fn files_folder(place: &Path) -> PathBuf {
    format!("{}.files", stem(place)).into()
}

/// `path` as a job file gives it on any system.
fn written(path: &Path) -> Value {
    let parts: Vec<_> = path.iter().map(|part| part.to_string_lossy()).collect();
    escaped(&parts.join("/")).into()
}

fn read(path: &Path) -> Result<Vec<u8>, String> {
    fs::read(path).map_err(|e| format!("cannot read {}: {e}", path.display()))
}
