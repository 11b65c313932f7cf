//! A job file with its name and its parameters worked out.

use std::collections::BTreeMap;
use std::path::Path;

use super::params::Params;
use super::section::{Section, Source};
use crate::log::{Project, RunName};
use crate::rows::Failure;

/// A job file with all that its references can mean, for one run.
pub struct JobFile {
    pub source: Source,
    pub params: Params,
    /// The names under its own `[params]`.
    pub own_params: Vec<String>,
    pub name: RunName,
    pub project: Project,
}

impl JobFile {
    pub fn open(path: &Path, given: BTreeMap<String, String>) -> Result<JobFile, String> {
        let (file, named) = JobFile::open_anyway(path, given)?;
        named.map(|()| file)
    }

    /// As [`Self::open`], but a job whose `name` cannot be worked out goes by its file's.
    pub fn open_anyway(
        path: &Path,
        given: BTreeMap<String, String>,
    ) -> Result<(JobFile, Result<(), String>), String> {
        let source = Source::read(path)?;
        let project = Project::find(source.folder()).map_err(|e| e.to_string())?;
        let mut top = source.top()?;
        let own = top.table("params")?.map(Section::into_texts).transpose()?.unwrap_or_default();
        let own_params = own.iter().map(|(name, _)| name.clone()).collect();
        let plain = |value: &toml::Value| value.as_str().map_or_else(|| value.to_string(), String::from);
        let of_project = project.params.iter().map(|(name, value)| (name.clone(), plain(value)));
        let mut params = Params { given, defaults: of_project.chain(own).collect(), ..Params::default() };

        let mut name = RunName::new(stem(path));
        let host = gethostname::gethostname().to_string_lossy().into_owned();
        params.built_in.extend([("run".into(), name.id.clone()), ("host".into(), host)]);
        let named = top.take_name(&params).map(|own| own.into_iter().for_each(|job| name.job = job));
        params.built_in.insert("job".into(), name.job.clone());
        drop(top);
        Ok((JobFile { source, params, own_params, name, project }, named))
    }

    /// The keys above the first heading, but for those that `open` has read.
    pub fn top(&self) -> Result<Section<'_>, String> {
        let mut top = self.source.top()?;
        top.table("params")?;
        top.take_name(&self.params)?;
        Ok(top)
    }

    /// What a sequence gives to its jobs: the parameters that it was given, and those that it sets.
    pub fn params_to_pass_on(&self) -> Result<BTreeMap<String, String>, String> {
        let mut passed = self.params.given.clone();
        for name in self.own_params.iter().filter(|name| !self.params.given.contains_key(*name)) {
            let fault = |fault| format!("{}: `{name}`: {fault}", self.source.path.display());
            passed.insert(name.clone(), self.params.fill(&self.params.defaults[name]).map_err(fault)?);
        }
        Ok(passed)
    }
}

/// The name of a job that gives itself none.
pub fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or(path.as_os_str()).to_string_lossy().into_owned()
}

/// The failure for a fault in a job file, or in a file that goes with it.
pub fn faulty(fault: String) -> Failure {
    Failure::setup("run.job-file", fault)
}
