//! What can be wrong with an option.

use std::fmt;

/// A key whose value is refused.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OptionError {
    /// As a job file spells it, such as `max-depth`.
    pub key: &'static str,
    /// The value, shortened and made safe to print.
    pub found: String,
    pub problem: Problem,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Problem {
    Empty,
    /// A list was given for an option that takes one value.
    SeveralValues,
    NotASwitch,
    /// With the choices that there are.
    NotAChoice(&'static [&'static str]),
    /// With the reason that the field's type gives.
    Invalid(String),
    /// The option means nothing without this other one.
    Needs(&'static str),
}

impl OptionError {
    pub fn new(key: &'static str, problem: Problem) -> Self {
        OptionError { key, found: String::new(), problem }
    }

    /// The error in words, with each key as `spell` writes it.
    pub fn spelled(&self, spell: fn(&str) -> String) -> String {
        let (key, found) = (spell(self.key), &self.found);
        match &self.problem {
            Problem::Empty => format!("`{key}` cannot be empty"),
            Problem::SeveralValues => format!("`{key}` takes one value"),
            Problem::NotASwitch => format!("`{key}`: found `{found}`; expected true or false"),
            Problem::NotAChoice(choices) => {
                format!("`{key}` cannot be `{found}`; expected one of {}", choices.join(", "))
            }
            Problem::Invalid(reason) => format!("`{key}` cannot be `{found}`: {reason}"),
            Problem::Needs(other) => format!("the key `{}` is missing; `{key}` needs it", spell(other)),
        }
    }
}

impl fmt::Display for OptionError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.spelled(str::to_owned))
    }
}

impl std::error::Error for OptionError {}

/// A field's type knows only the reason. The reader adds the key and the value.
impl serde::de::Error for OptionError {
    fn custom<T: fmt::Display>(reason: T) -> Self {
        OptionError::new("", Problem::Invalid(reason.to_string()))
    }
}
