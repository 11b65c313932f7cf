//! One table of a job file, read into structs of options.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::DeserializeOwned;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::params::{Params, is_reference};
use crate::log::typed;
use crate::message::{near_miss, shown};
use crate::options::{self, Key, OptionError, Problem, Values};

/// A job file's text.
pub struct Source {
    pub path: PathBuf,
    pub text: String,
}

impl Source {
    pub fn read(path: &Path) -> Result<Source, String> {
        Ok(Source { path: path.into(), text: typed::read(path)? })
    }

    /// Where the file's paths start. Empty for the working folder, so that they stay as short as written.
    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(Path::new(""))
    }

    /// The keys above the first heading, and through them all others.
    pub fn top(&self) -> Result<Section<'_>, String> {
        let table = DeTable::parse(&self.text).map_err(|e| typed::toml_fault(&self.path, &self.text, &e))?;
        Ok(Section::new(self, 0, table.into_inner()))
    }
}

/// The keys of a table that have not been taken yet.
pub struct Section<'s> {
    source: &'s Source,
    start: usize,
    table: DeTable<'s>,
    known: Vec<String>,
    /// Where the value of each option that was taken starts.
    taken: BTreeMap<&'static str, usize>,
}

impl<'s> Section<'s> {
    fn new(source: &'s Source, start: usize, table: DeTable<'s>) -> Self {
        Section { source, start, table, known: Vec::new(), taken: BTreeMap::new() }
    }

    pub fn has(&self, key: &str) -> bool {
        self.table.contains_key(key)
    }

    /// `fault`, at the line where the table starts.
    pub fn fault(&self, fault: &str) -> String {
        self.fault_at(self.start, fault)
    }

    /// Forgets all other keys, so that their parameters need no values.
    pub fn keep_only(&mut self, key: &str) {
        self.table = self.table.remove_entry(key).into_iter().collect();
    }

    /// Takes the table `[key]`.
    pub fn table(&mut self, key: &str) -> Result<Option<Section<'s>>, String> {
        self.remove(key).map(|value| self.inner(value, &format!("[{key}]"))).transpose()
    }

    /// Takes the tables `[[name]]`. Of a dotted name, the last part is the key in this table.
    pub fn tables(&mut self, name: &str) -> Result<Vec<Section<'s>>, String> {
        let (heading, key) = (format!("[[{name}]]"), name.rsplit('.').next().unwrap_or(name));
        let Some(value) = self.remove(key) else { return Ok(Vec::new()) };
        let start = value.span().start;
        match value.into_inner() {
            DeValue::Array(tables) => tables.into_iter().map(|table| self.inner(table, &heading)).collect(),
            _ => Err(self.fault_at(start, &format!("expected the heading {heading}, in double brackets"))),
        }
    }

    /// Copies those of `keys` from `outer` that this table lacks.
    pub fn inherit<'k>(&mut self, outer: &Section<'s>, keys: impl Iterator<Item = &'k str>) {
        for (key, value) in keys.filter_map(|key| outer.table.get_key_value(key)) {
            self.table.entry(key.clone()).or_insert_with(|| value.clone());
        }
    }

    /// All keys with their values as they were written.
    pub fn into_texts(self) -> Result<Vec<(String, String)>, String> {
        let text = |(key, value): (&Spanned<_>, &Spanned<DeValue>)| {
            let name = format!("{}", key.get_ref());
            let fault = || self.fault_at(key.span().start, &format!("`{}` takes one value", shown(&name)));
            let text = scalar(value.get_ref()).ok_or_else(fault)?;
            Ok((name, text))
        };
        self.table.iter().map(text).collect()
    }

    /// Takes the keys that `T` declares. A key that is absent has its default.
    pub fn take<T: DeserializeOwned>(&mut self, params: &Params) -> Result<T, String> {
        let mut values = Values::new();
        for key in options::keys::<T>() {
            let Some(value) = self.remove(key.name) else { continue };
            let start = value.span().start;
            let fault = |fault: String| self.fault_at(start, &format!("`{}`: {fault}", key.name));
            values.insert(key.name, self.filled(key, value.get_ref(), params).map_err(fault)?);
            self.taken.insert(key.name, start);
        }
        options::read(&values).map_err(|error| self.refusal(&error))
    }

    /// Takes the `name` of a job or a stage.
    pub fn take_name(&mut self, params: &Params) -> Result<Option<String>, String> {
        #[derive(Deserialize)]
        struct Name {
            name: Option<String>,
        }
        match self.take::<Name>(params)?.name {
            Some(name) if name.is_empty() => Err(self.refusal(&OptionError::new("name", Problem::Empty))),
            name => Ok(name),
        }
    }

    /// `error`, at the line of its key.
    pub fn refusal(&self, error: &OptionError) -> String {
        self.fault_at(self.taken.get(error.key).copied().unwrap_or(self.start), &error.to_string())
    }

    /// Refuses the first key that nothing took.
    pub fn finish(&self) -> Result<(), String> {
        let Some(key) = self.table.keys().min_by_key(|key| key.span().start) else { return Ok(()) };
        let name = key.get_ref().replace('_', "-");
        let advice = match near_miss(&name, self.known.iter().map(String::as_str)) {
            Some(near) => format!("did you mean `{near}`?"),
            None if self.start == 0 => "a stage's keys go below its [[stage]] heading".into(),
            None => "the job's own keys go above the first heading".into(),
        };
        Err(self.fault_at(key.span().start, &format!("unknown key `{}`; {advice}", shown(key.get_ref()))))
    }

    fn remove(&mut self, key: &str) -> Option<Spanned<DeValue<'s>>> {
        self.known.push(key.into());
        self.table.remove(key)
    }

    fn inner(&self, value: Spanned<DeValue<'s>>, heading: &str) -> Result<Section<'s>, String> {
        let start = value.span().start + 1;
        match value.into_inner() {
            DeValue::Table(table) => Ok(Section::new(self.source, start, table)),
            _ => Err(self.fault_at(start, &format!("expected the heading {heading}, with keys below it"))),
        }
    }

    /// The texts in `value`, with their parameters filled in. A path starts from the job file's folder.
    fn filled(&self, key: Key, value: &DeValue, params: &Params) -> Result<Vec<OsString>, String> {
        let texts = match key.is_list {
            true => several(value).ok_or("expected a value, or a list of values")?,
            false => vec![scalar(value).ok_or("expected one value")?],
        };
        let fill = |text: String| {
            // What looks like a parameter's name in a password may be part of the password.
            let text = params.fill(&text).map_err(|fault| match key.name {
                "password" if !is_reference(&text) => {
                    "a `${...}` in it has no value; write `$${` for a plain `${`".into()
                }
                _ => fault,
            })?;
            let is_file = key.is_path && !matches!(text.as_str(), "" | "-");
            Ok(if is_file { self.source.folder().join(text).into() } else { text.into() })
        };
        texts.into_iter().map(fill).collect()
    }

    fn fault_at(&self, offset: usize, fault: &str) -> String {
        typed::fault_at(&self.source.path, &self.source.text, offset, fault)
    }
}

/// A number keeps its digits, so that a percentage stays exact.
fn scalar(value: &DeValue) -> Option<String> {
    Some(match value {
        DeValue::String(text) => text.to_string(),
        DeValue::Integer(number) => i128::from_str_radix(number.as_str(), number.radix()).ok()?.to_string(),
        DeValue::Float(number) => number.as_str().into(),
        DeValue::Boolean(switch) => switch.to_string(),
        DeValue::Datetime(time) => time.to_string(),
        DeValue::Array(_) | DeValue::Table(_) => return None,
    })
}

/// The values of a key that takes a list. A table stands for `NAME=VALUE` pairs, in the order written.
fn several(value: &DeValue) -> Option<Vec<String>> {
    match value {
        DeValue::Array(items) => items.iter().map(|item| scalar(item.get_ref())).collect(),
        DeValue::Table(table) => {
            let mut pairs: Vec<_> = table.iter().collect();
            pairs.sort_by_key(|(name, _)| name.span().start);
            pairs
                .iter()
                .map(|(name, it)| Some(format!("{}={}", name.get_ref(), scalar(it.get_ref())?)))
                .collect()
        }
        single => Some(vec![scalar(single)?]),
    }
}
