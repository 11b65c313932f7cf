//! One line of a handler, in DataStage's `.msh` format.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Event, Level};
use crate::message::{shown, visible};

/// The messages that end a run whatever its stages say.
const ALWAYS_FATAL: [&str; 17] = [
    "run.all-rejected",
    "run.broke-off",
    "run.columns",
    "run.interrupted",
    "run.job-file",
    "run.log-not-written",
    "run.max-failed",
    "run.max-reject-percent",
    "run.max-rejects",
    "run.max-warnings",
    "run.no-input",
    "run.not-rejects",
    "run.not-replayed",
    "run.not-written",
    "run.options",
    "run.target-exists",
    "run.target-is-input",
];

/// The level at which a rule's message is normally logged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Info = 1,
    Warning = 2,
}

/// What a rule does to its messages.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    /// Leave the message out of the log
    Suppress = 1,
    /// Log an info message as a warning
    Promote = 2,
    /// Log a warning as an info message
    Demote = 3,
}

impl Action {
    /// The level at which a handled message is logged, if it is.
    pub(super) fn level(self) -> Option<Level> {
        match self {
            Action::Suppress => None,
            Action::Promote => Some(Level::Warning),
            Action::Demote => Some(Level::Info),
        }
    }
}

impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Action::Suppress => "suppress",
            Action::Promote => "promote",
            Action::Demote => "demote",
        })
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(if *self == Kind::Info { "info" } else { "warning" })
    }
}

/// One line of a handler.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Rule {
    pub id: String,
    #[serde(rename = "type")]
    pub kind: Kind,
    pub action: Action,
    pub example: String,
}

impl Rule {
    /// A rule for the messages `id`, which are logged at `level`. An impossible one is refused, with the reason.
    pub fn new(id: &str, level: Level, action: Action, example: &str) -> Result<Rule, String> {
        if id.is_empty() || id.starts_with('#') || id != id.trim() || visible(id) != id {
            return Err(format!("`{}` cannot be a message ID", shown(id)));
        }
        let refused = |reason: &str| Err(format!("cannot {action} `{}`: {reason}", shown(id)));
        let kind = match (level, action) {
            _ if Event::IDS.contains(&id) => return refused("it is part of the run's start and end"),
            _ if level == Level::Fatal || ALWAYS_FATAL.contains(&id) => {
                return refused("it is fatal, and no handler touches a fatal message");
            }
            (Level::Trace | Level::Fatal, _) => {
                return refused("handlers act only on info and warning messages");
            }
            (Level::Warning | Level::Reject, Action::Promote) => return refused("it is a warning already"),
            (Level::Info, Action::Demote) => return refused("it is an info message already"),
            (Level::Info, _) => Kind::Info,
            (Level::Warning | Level::Reject, _) => Kind::Warning,
        };
        Ok(Rule { id: id.into(), kind, action, example: visible(example).into_owned() })
    }

    pub(super) fn parse(line: &str) -> Result<Option<Rule>, String> {
        let line = line.trim();
        if line.is_empty() || line.starts_with('#') {
            return Ok(None);
        }
        let Some([id, kind, action, example]) = tabbed_fields(line).or_else(|| spaced_fields(line)) else {
            return Err("expected a message ID, a type (1 or 2), an action (1, 2 or 3) and an example, \
                        with tabs between them"
                .into());
        };
        let level = match kind {
            "1" => Level::Info,
            "2" => Level::Warning,
            _ => return Err(format!("the type is `{}`; expected 1 (info) or 2 (warning)", shown(kind))),
        };
        let action = match action {
            "1" => Action::Suppress,
            "2" => Action::Promote,
            "3" => Action::Demote,
            _ => {
                let expected = "1 (suppress), 2 (promote) or 3 (demote)";
                return Err(format!("the action is `{}`; expected {expected}", shown(action)));
            }
        };
        Rule::new(id, level, action, example).map(Some)
    }

    pub(super) fn line(&self) -> String {
        format!("{}\t{}\t{}\t{}", self.id, self.kind as u8, self.action as u8, self.example)
    }
}

fn tabbed_fields(line: &str) -> Option<[&str; 4]> {
    let mut fields = line.splitn(4, '\t').map(str::trim);
    let fields = [fields.next()?, fields.next()?, fields.next()?, fields.next().unwrap_or_default()];
    fields[1..3].iter().all(|field| !field.is_empty() && !field.contains(' ')).then_some(fields)
}

/// An ID may hold spaces too, so it ends where two lone digits follow.
fn spaced_fields(line: &str) -> Option<[&str; 4]> {
    fn lone_digit(text: &str) -> Option<(&str, &str)> {
        let (word, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
        matches!(word.as_bytes(), [b'0'..=b'9']).then(|| (word, rest.trim_start()))
    }
    line.match_indices(char::is_whitespace).find_map(|(end, space)| {
        let (kind, rest) = lone_digit(&line[end + space.len()..])?;
        let (action, example) = lone_digit(rest)?;
        Some([line[..end].trim_end(), kind, action, example])
    })
}
