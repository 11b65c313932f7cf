//! `${NAME}` in a job file, and where its value comes from.

use std::collections::{BTreeMap, BTreeSet};

use crate::message::{near_miss, shown};

const MAX_NESTING: usize = 32;
const MAX_STEPS: usize = 100_000;
const MAX_LENGTH: usize = 1 << 20;

/// The values that the references in one job file can take.
#[derive(Clone, Default)]
pub struct Params {
    /// From the caller. They are data: a `${` in one means nothing.
    pub given: BTreeMap<String, String>,
    /// From `[params]` of the job, else of the project. These may refer to others.
    pub defaults: BTreeMap<String, String>,
    /// `run`, `job` and `host`.
    pub built_in: BTreeMap<String, String>,
}

/// A stretch of text, or the name in a reference.
enum Piece<'t> {
    Text(&'t str),
    Name(&'t str),
}

impl Params {
    /// `text` with each reference replaced by its value.
    pub fn fill(&self, text: &str) -> Result<String, String> {
        let mut filling = Filling { params: self, open: Vec::new(), steps: 0, filled: String::new() };
        filling.add(text)?;
        Ok(filling.filled)
    }

    /// Every parameter that has a value, with that value.
    pub fn values(&self) -> BTreeMap<String, String> {
        let names = self.given.keys().chain(self.defaults.keys()).chain(self.built_in.keys());
        names.filter_map(|name| Some((name.clone(), self.fill(&format!("${{{name}}}")).ok()?))).collect()
    }

    /// Adds to `names` those that `text` refers to, directly or through a default.
    pub fn collect_names(&self, text: &str, names: &mut BTreeSet<String>) {
        let mut waiting = vec![text];
        while let Some(text) = waiting.pop() {
            for name in names_in(text).filter(|&name| names.insert(name.into())) {
                waiting.extend(self.defaults.get(name).map(String::as_str));
            }
        }
    }

    /// The parameters that the values in `table` refer to, directly or through a default.
    pub fn names_used_by(&self, table: &toml::Table) -> BTreeSet<String> {
        let (mut names, mut values) = (BTreeSet::new(), Vec::from_iter(table.values()));
        while let Some(value) = values.pop() {
            match value {
                toml::Value::String(text) => self.collect_names(text, &mut names),
                toml::Value::Array(items) => values.extend(items),
                toml::Value::Table(inner) => values.extend(inner.values()),
                _ => {}
            }
        }
        names
    }

    fn missing(&self, name: &str) -> String {
        let known = self.given.keys().chain(self.defaults.keys()).chain(self.built_in.keys());
        let advice = match near_miss(name, known.map(String::as_str)) {
            Some(near) => format!("did you mean `{near}`?"),
            None => format!("give it with --param {}=VALUE, in --paramfile, or under [params]", shown(name)),
        };
        format!("the parameter `{}` has no value; {advice}", shown(name))
    }
}

struct Filling<'p> {
    params: &'p Params,
    /// The defaults that are being filled in, outermost first.
    open: Vec<&'p str>,
    steps: usize,
    filled: String,
}

impl Filling<'_> {
    fn add(&mut self, text: &str) -> Result<(), String> {
        for piece in pieces(text)? {
            match piece {
                Piece::Text(text) => self.filled.push_str(text),
                Piece::Name(name) => self.add_value(name)?,
            }
            self.steps += 1;
            if self.steps > MAX_STEPS || self.filled.len() > MAX_LENGTH || self.open.len() > MAX_NESTING {
                return Err("the parameters nest too deeply, or make the value longer than 1 MB".into());
            }
        }
        Ok(())
    }

    fn add_value(&mut self, name: &str) -> Result<(), String> {
        let params = self.params;
        if let Some(variable) = name.strip_prefix("env:") {
            // The error of `var` would quote the value.
            let value = std::env::var(variable).map_err(|_| {
                format!("the environment variable `{}` is not set, or is not UTF-8", shown(variable))
            })?;
            self.filled.push_str(&value);
        } else if let Some(value) = params.given.get(name) {
            self.filled.push_str(value);
        } else if let Some((name, default)) = params.defaults.get_key_value(name) {
            if self.open.contains(&name.as_str()) || self.open.len() > MAX_NESTING {
                return Err(format!("the parameter `{}` refers to itself, or nests too deeply", shown(name)));
            }
            self.open.push(name);
            self.add(default)?;
            self.open.pop();
        } else {
            self.filled.push_str(params.built_in.get(name).ok_or_else(|| params.missing(name))?);
        }
        Ok(())
    }
}

fn pieces(mut text: &str) -> Result<Vec<Piece<'_>>, String> {
    let mut pieces = Vec::new();
    while let Some((before, after)) = text.split_once("${") {
        if let Some(before) = before.strip_suffix('$') {
            pieces.extend([Piece::Text(before), Piece::Text("${")]);
            text = after;
        } else {
            let (name, rest) =
                after.split_once('}').ok_or("a `${` has no `}`; write `$${` for a plain `${`")?;
            pieces.extend([Piece::Text(before), Piece::Name(name.trim())]);
            text = rest;
        }
    }
    pieces.push(Piece::Text(text));
    Ok(pieces)
}

/// The names that `text` itself refers to.
pub fn names_in(text: &str) -> impl Iterator<Item = &str> {
    let pieces = pieces(text).unwrap_or_default().into_iter();
    pieces.filter_map(|piece| if let Piece::Name(name) = piece { Some(name) } else { None })
}

/// Whether `script` has `name` in quotes, as the argument of a `getVariable` would be.
pub fn is_quoted_in(script: &str, name: &str) -> bool {
    ['"', '\'', '`'].iter().any(|quote| script.contains(&format!("{quote}{name}{quote}")))
}

/// Whether `text` is one reference and nothing else.
pub fn is_reference(text: &str) -> bool {
    matches!(pieces(text).as_deref(), Ok([Piece::Text(""), Piece::Name(_), Piece::Text("")]))
}

/// The text that fills to `value`.
pub fn escaped(value: &str) -> String {
    value.replace("${", "$${")
}
