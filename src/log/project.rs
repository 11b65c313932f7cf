//! `xmlgate.toml`: what the jobs under one folder share.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::{LogError, typed};

/// The contents of a project file.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Project {
    /// The handler that is asked after the job's own.
    pub handler: Option<PathBuf>,
    /// Values for the parameters that a job gets from nowhere else.
    pub params: toml::Table,
}

impl Project {
    pub const FILE_NAME: &str = "xmlgate.toml";

    /// The nearest project file at or above `folder`, else the working folder. Without one, an empty project.
    pub fn find(folder: &Path) -> Result<Project, LogError> {
        let nearest = |start: &Path| {
            let start = start.canonicalize().ok()?;
            start.ancestors().map(|folder| folder.join(Self::FILE_NAME)).find(|path| path.is_file())
        };
        let here = Path::new(".");
        match nearest(&here.join(folder)).or_else(|| nearest(here)) {
            Some(path) => Self::read(&path).map_err(LogError::Setup),
            None => Ok(Project::default()),
        }
    }

    fn read(path: &Path) -> Result<Project, String> {
        let text = typed::read(path)?;
        let mut project: Project = toml::from_str(&text).map_err(|e| typed::toml_fault(path, &text, &e))?;
        project.handler = project.handler.map(|handler| path.with_file_name("").join(handler));
        Ok(project)
    }
}
