//! What the caller of a job may say beside the job file.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer};

use super::file::paramfile;
use crate::log::LogOptions;
use crate::options;
use crate::rows::IfExists;

/// Values for the `${NAME}` in a job file.
#[derive(Clone, Default, clap::Args, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[command(about = None, long_about = None)]
pub struct ParamOptions {
    /// Give a parameter its value; repeatable
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment)]
    #[serde(deserialize_with = "assignments")]
    pub param: Vec<(String, String)>,
    /// Read parameters from lines of NAME=VALUE, or from a table of two columns
    #[arg(long, value_name = "FILE")]
    #[serde(deserialize_with = "options::path")]
    pub paramfile: Option<PathBuf>,
}

/// Parameters, and the settings that win over the job file's for one run.
#[derive(Clone, Default, clap::Args, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[command(about = None, long_about = None)]
pub struct JobOptions {
    #[command(flatten)]
    pub params: ParamOptions,
    /// In place of the job's `if-exists`
    #[arg(long, value_enum, value_name = "ACTION", ignore_case = true)]
    pub if_exists: Option<IfExists>,
    /// In place of the job's `threads`
    #[arg(long, value_name = "N")]
    pub threads: Option<NonZeroUsize>,
    /// In place of the job's `max-rows`: stop reading after N rows, with a warning
    #[arg(long, value_name = "N")]
    pub max_rows: Option<u64>,
    #[command(flatten)]
    pub log: LogOptions,
}

impl ParamOptions {
    pub(super) fn given(&self) -> Result<BTreeMap<String, String>, String> {
        let mut given = self.paramfile.as_deref().map(paramfile::read).transpose()?.unwrap_or_default();
        given.extend(self.param.iter().cloned());
        Ok(given)
    }
}

fn assignment(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE")?;
    Ok((name.trim().into(), value.into()))
}

fn assignments<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<(String, String)>, D::Error> {
    let texts = Vec::<String>::deserialize(deserializer)?;
    texts.iter().map(|text| assignment(text).map_err(D::Error::custom)).collect()
}
