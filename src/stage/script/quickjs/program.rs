//! The scripts of a stage as text, with all else that they are given before the first row.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use super::output::Output;
use crate::engine::Validator;
use crate::log::typed;
use crate::message::{Message, shown};
use crate::rows::Failure;
use crate::stage::ScriptOptions;

pub struct Program {
    pub stage: String,
    pub main: Script,
    pub start: Option<Script>,
    pub end: Option<Script>,
    pub outputs: Vec<Output>,
    pub optional_columns: Vec<String>,
    /// What `getVariable` answers from.
    pub variables: BTreeMap<String, String>,
    /// That of the last stage before this one that applies a schema.
    pub validator: Option<Validator>,
    pub max_time: Duration,
    pub max_memory: usize,
}

pub struct Script {
    pub file: String,
    pub text: String,
}

impl Program {
    pub fn read(
        stage: &str,
        options: &ScriptOptions,
        variables: BTreeMap<String, String>,
        validator: Option<Validator>,
    ) -> Result<Self, Failure> {
        let missing = || Failure::setup("run.options", format!("the stage `{stage}` needs the key `script`"));
        let outputs = Output::parse_all(&options.outputs);
        let program = Program {
            stage: stage.into(),
            main: Script::read(options.script.as_deref().ok_or_else(missing)?)?,
            start: options.start.as_deref().map(Script::read).transpose()?,
            end: options.end.as_deref().map(Script::read).transpose()?,
            outputs: outputs.map_err(|fault| Failure::setup("script.output", fault))?,
            optional_columns: options.optional_columns.iter().map(|name| name.trim().into()).collect(),
            variables,
            validator,
            max_time: Duration::from_millis(options.max_script_time),
            max_memory: options.max_script_memory.try_into().unwrap_or(usize::MAX),
        };
        program.check_outputs()?;
        Ok(program)
    }

    pub fn scripts(&self) -> impl Iterator<Item = &Script> {
        self.start.iter().chain([&self.main]).chain(&self.end)
    }

    pub fn out_of_time(&self) -> Message {
        let limit = self.max_time.as_millis();
        let text = format!("the script ran past the limit of {limit} ms; raise it with --max-script-time");
        Message::fatal("script.time", text)
    }

    pub fn out_of_memory(&self) -> Message {
        crate::limits::exceeded("script.memory", "the script's memory", self.max_memory, "max-script-memory")
    }

    /// Warns of a rule that looks for an empty cell only as `""`, and so never finds one that is null.
    pub fn check_empty_tests(&self, column: &str) -> Option<Message> {
        let text = &self.main.text;
        let is_word = |c: char| c.is_alphanumeric() || "_$.".contains(c);
        let uses = text.match_indices(column).filter(|&(at, _)| !text[..at].ends_with(is_word));
        let compared = uses.filter_map(|(at, _)| {
            let rest = text[at + column.len()..].trim_start();
            Some(rest.strip_prefix("==").or(rest.strip_prefix("!="))?.trim_start_matches('=').trim_start())
        });
        let is_compared = |with: &str| compared.clone().any(|it| it.starts_with(with));
        (!column.is_empty() && (is_compared("\"\"") || is_compared("''")) && !is_compared("null")).then(
            || {
                let name = shown(column);
                let text = format!(
                    "`{name}` is compared with \"\", but an empty CSV cell is null; use isEmpty({name})"
                );
                Message::warning("script.empty-is-null", text).in_file(&self.main.file)
            },
        )
    }

    /// A misspelt output would be a column of nulls.
    fn check_outputs(&self) -> Result<(), Failure> {
        let words = || {
            let parts_words = |c: char| !c.is_alphanumeric() && c != '_' && c != '$';
            let words = self.scripts().flat_map(move |script| script.text.split(parts_words));
            words.filter(|word| word.starts_with(|c: char| !c.is_numeric()))
        };
        for (index, Output { name, .. }) in self.outputs.iter().enumerate() {
            let fault = if self.outputs[..index].iter().any(|earlier| earlier.name == *name) {
                "is named twice".into()
            } else if words().any(|word| word == name) {
                continue;
            } else {
                let near =
                    crate::message::near_miss(name, words()).map(|near| format!("; did you mean `{near}`?"));
                format!("is no variable of {}{}", self.main.file, near.unwrap_or_default())
            };
            return Err(Failure::setup("script.output", format!("the output `{}` {fault}", shown(name))));
        }
        Ok(())
    }
}

impl Script {
    fn read(path: &Path) -> Result<Script, Failure> {
        let text = typed::read(path).map_err(|fault| Failure::setup("script.unreadable", fault))?;
        // QuickJS ends a line at a lone CR, but does not count it.
        Ok(Script { file: path.display().to_string(), text: text.replace("\r\n", "\n").replace('\r', "\n") })
    }
}
