//! From a stage's `[[stage.case]]` tables to their options.

use serde::Deserialize;

use super::file::{Params, Section};
use crate::message::shown;
use crate::options::keys;
use crate::stage::{CaseOptions, StageOptions, ValidateOptions};

/// All the documents of a stage are cut, and judged, in the same way.
const STAGE_ONLY: [&str; 3] = ["record", "fill-defaults", "engine"];

#[derive(Deserialize)]
struct WhenKey {
    when: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct ColumnKey {
    case_column: Option<String>,
}

/// Takes the keys and the cases of a validate stage.
pub(super) fn take_stage(stage: &mut Section, params: &Params) -> Result<ValidateOptions, String> {
    let sections = take_sections(stage)?;
    let mut options: ValidateOptions = stage.take(params)?;
    if !sections.is_empty() {
        options.case_column = stage.take::<ColumnKey>(params)?.case_column;
    }
    for (number, mut section) in (1..).zip(sections) {
        let name = section.take_name(params)?.unwrap_or_else(|| format!("case-{number}"));
        if options.cases.iter().any(|other| other.name == name) {
            return Err(section.fault(&format!("two cases are named `{}`", shown(&name))));
        }
        if let Some(last) = options.cases.last().filter(|last| last.when.is_none()) {
            let problem = format!(
                "the case `{}` has no `when` and takes every document, so it must be the last",
                shown(&last.name)
            );
            return Err(section.fault(&problem));
        }
        let (when, mut own) =
            (section.take::<WhenKey>(params)?.when, section.take::<ValidateOptions>(params)?);
        section.finish()?;
        let own_fields = std::mem::replace(&mut own.records.field, options.records.field.clone());
        for field in own_fields {
            match own
                .records
                .field
                .iter_mut()
                .take(options.records.field.len())
                .find(|it| it.name == field.name)
            {
                Some(of_stage) => *of_stage = field,
                None => own.records.field.push(field),
            }
        }
        options.cases.push(CaseOptions { name, when, options: own });
    }
    Ok(options)
}

/// Takes the stage's cases, each with the stage's keys that it does not set itself.
pub(super) fn take_sections<'s>(stage: &mut Section<'s>) -> Result<Vec<Section<'s>>, String> {
    let mut sections = stage.tables("stage.case")?;
    for section in &mut sections {
        let mut of_stage =
            STAGE_ONLY.into_iter().chain(keys::<StageOptions>().into_iter().map(|key| key.name));
        if let Some(key) = of_stage.find(|key| section.has(key)) {
            return Err(section.fault(&format!(
                "`{key}` holds for the whole stage: move it above the first [[stage.case]]"
            )));
        }
        section.inherit(stage, keys::<ValidateOptions>().iter().map(|key| key.name));
    }
    Ok(sections)
}
