//! Options by name, for job files and Python.
//!
//! Each key becomes the flag of its name and goes through that flag's parser, so the two cannot drift apart.

use std::error::Error as _;
use std::ffi::{OsStr, OsString};

use clap::error::{ContextKind, ErrorKind};
use clap::{Arg, Args, Command};

use crate::message::shown;

/// What a flag's parser objects to.
#[derive(Debug)]
pub struct Refusal {
    pub key: String,
    /// In words that speak of keys, and not of flags.
    pub text: String,
}

/// A command that has a long flag for each option of `T`, the positional ones too.
pub fn keyed<T: Args>() -> Command {
    let command = T::augment_args(Command::new("keys").no_binary_name(true).disable_help_flag(true));
    command.mut_args(|arg| match arg.get_long() {
        Some(_) => arg,
        None => {
            let key = clap::builder::Str::from(arg.get_id().clone());
            arg.long(key).required(false)
        }
    })
}

/// The flag that gives `arg` this value. A switch that is false has none.
pub fn flag(arg: &Arg, value: &OsStr) -> Result<Option<OsString>, String> {
    let mut flag = OsString::from(format!("--{}", arg.get_long().unwrap_or_default()));
    if !arg.get_action().takes_values() {
        return Ok(switch(&value.to_string_lossy())?.then_some(flag));
    }
    flag.extend(["=".as_ref(), value]);
    Ok(Some(flag))
}

/// Parses `flags` with the command from [`keyed`]. `spell` turns a flag's name into the key as users write it.
pub fn parse<T: Args>(
    command: Command,
    flags: Vec<OsString>,
    spell: fn(&str) -> String,
) -> Result<T, Refusal> {
    let parsed = command.try_get_matches_from(flags).and_then(|matches| T::from_arg_matches(&matches));
    parsed.map_err(|error| refusal(&error, spell))
}

fn switch(text: &str) -> Result<bool, String> {
    text.to_lowercase().parse().map_err(|_| format!("found `{}`; expected true or false", shown(text)))
}

fn refusal(error: &clap::Error, spell: fn(&str) -> String) -> Refusal {
    let context = |kind| error.get(kind).map(ToString::to_string).unwrap_or_default();
    // An error names a flag as `--key <VALUE>`.
    let key_in =
        |kind| spell(context(kind).trim_start_matches('-').split([' ', ',', '=']).next().unwrap_or_default());
    let key = key_in(ContextKind::InvalidArg);
    let (found, choices) = (shown(&context(ContextKind::InvalidValue)), context(ContextKind::ValidValue));
    let text = match (error.kind(), error.source()) {
        (ErrorKind::MissingRequiredArgument, _) => format!("the key `{key}` is missing"),
        (ErrorKind::ArgumentConflict, _) => {
            format!("`{key}` cannot go with `{}`", key_in(ContextKind::PriorArg))
        }
        (_, Some(reason)) => format!("`{key}` cannot be `{found}`: {reason}"),
        _ if choices.is_empty() => format!("`{key}` cannot be empty"),
        _ => format!("`{key}` cannot be `{found}`; expected one of {choices}"),
    };
    Refusal { key, text }
}
