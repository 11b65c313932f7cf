//! Flags in, library calls, printing. Each command has a file.

#[cfg(feature = "parquet")]
mod dataset;
mod handler;
mod log;
mod print;
mod replay;
mod report;
mod run;
mod schema;
mod signals;
mod validate;

use std::ffi::OsString;
use std::io::Write;

use clap::{CommandFactory, Parser};

use crate::rows::Failure;
use print::{PrintOptions, Printer};

const BAD_FLAGS: u8 = 2;

const EXAMPLES: &str = "Examples:
  xmlgate validate incoming --schema order.xsd
  xmlgate run orders.toml";

/// A streaming XML validation stage for data pipelines
#[derive(Parser)]
#[command(name = "xmlgate", version, max_term_width = 120, after_help = EXAMPLES)]
enum Command {
    /// Validate documents, and send each to the output or to the rejects
    Validate(Box<validate::Command>),
    /// Run a job file, or a sequence of jobs
    Run(Box<run::Command>),
    /// Show what a job log holds
    Log(log::Command),
    /// Write one HTML page about a run and its rejects
    Report(report::Command),
    /// Manage message handlers
    #[command(subcommand)]
    Handler(handler::Command),
    /// Pass the rejects that have been mended, and keep the rest
    Replay(Box<replay::Command>),
    /// Describe, dump, copy, check or delete data sets
    #[cfg(feature = "parquet")]
    #[command(subcommand, visible_alias = "orchadmin")]
    Dataset(dataset::Command),
    /// Check or download schemas
    #[command(subcommand)]
    Schema(schema::Command),
    /// Print the script that completes xmlgate's commands in a shell
    #[command(
        after_help = "Example:\n  xmlgate completions bash > ~/.local/share/bash-completion/completions/xmlgate"
    )]
    Completions { shell: clap_complete::Shell },
}

/// Runs the command that `arguments` name, after the program's own name, and returns the exit code.
///
/// It takes over the process's standard streams and signals.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let arguments: Vec<_> = arguments.into_iter().map(respelled).collect();
    let code = Command::try_parse_from(&arguments).map(execute).unwrap_or_else(|error| {
        _ = error.print();
        match error.use_stderr() {
            false => 0,
            // To DataStage's schedulers, the usual 2 means a job that finished.
            true if arguments.iter().any(|it| it == "--jobstatus") => run::ABORTED,
            true => BAD_FLAGS,
        }
    });
    // Only a Rust program does this by itself at its end.
    _ = std::io::stdout().flush();
    code
}

fn execute(command: Command) -> u8 {
    match command {
        Command::Validate(command) => command.run(),
        Command::Run(command) => command.run(),
        Command::Log(command) => exit_code(command.run()),
        Command::Report(command) => exit_code(command.run()),
        Command::Handler(command) => exit_code(command.run()),
        Command::Replay(command) => command.run(),
        #[cfg(feature = "parquet")]
        Command::Dataset(command) => command.run(),
        Command::Schema(command) => command.run(),
        Command::Completions { shell } => print_completions(shell),
    }
}

/// Our spelling of a flag of DataStage's `dsjob`, which have one dash.
fn respelled(argument: OsString) -> OsString {
    match argument.to_str() {
        Some("-disablejobhandler") => "--disable-job-handler".into(),
        Some("-disableprjhandler") => "--disable-project-handler".into(),
        Some("-jobstatus") => "--jobstatus".into(),
        _ => argument,
    }
}

fn exit_code(result: Result<(), Failure>) -> u8 {
    result.map_or_else(|failure| Printer::new(PrintOptions::default()).failure(&failure), |()| 0)
}

fn print_completions(shell: clap_complete::Shell) -> u8 {
    // The generator panics if it cannot write, as to a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Command::command(), "xmlgate", &mut script);
    _ = std::io::stdout().write_all(&script);
    0
}

#[cfg(test)]
mod tests {
    use std::any::TypeId;
    use std::fmt::Debug;
    use std::path::PathBuf;

    use clap::{Arg, ArgAction, Args};
    use serde::de::DeserializeOwned;

    use crate::job::JobOptions;
    use crate::log::LogOptions;
    use crate::options::{self, Values};
    use crate::stage::{RunOptions, ScriptOptions, StageOptions, ValidateOptions};

    fn flags<T: Args>() -> clap::Command {
        T::augment_args(clap::Command::new("flags").no_binary_name(true)).mut_args(|arg| arg.required(false))
    }

    fn has_a_key_for_each_flag<T: Args + DeserializeOwned>() {
        let describe = |arg: &Arg| {
            let name = arg.get_long().unwrap_or(arg.get_id().as_str()).to_owned();
            let is_path = arg.get_value_parser().type_id() == TypeId::of::<PathBuf>();
            (name, matches!(arg.get_action(), ArgAction::Append), is_path)
        };
        let keys = options::keys::<T>().into_iter().map(|key| (key.name.into(), key.is_list, key.is_path));
        assert_eq!(Vec::from_iter(keys), Vec::from_iter(flags::<T>().get_arguments().map(describe)));
    }

    /// With no option given, with each choice of an enum in capitals, and with each list that has commas.
    fn reads_keys_as_flags<T: Args + DeserializeOwned + Debug + PartialEq>() {
        has_a_key_for_each_flag::<T>();
        let command = flags::<T>().mut_args(|arg| arg.requires(clap::builder::Resettable::Reset));
        let parsed =
            |flags: &[String]| T::from_arg_matches(&command.clone().try_get_matches_from(flags).unwrap());
        assert_eq!(options::read::<T>(&Values::new()).unwrap(), parsed(&[]).unwrap());
        for (key, arg) in options::keys::<T>().into_iter().zip(command.get_arguments()) {
            if !arg.get_action().takes_values() {
                continue;
            }
            let choices =
                arg.get_possible_values().into_iter().map(|choice| choice.get_name().to_uppercase());
            for value in choices.chain(arg.get_value_delimiter().map(|_| "a,b".into())) {
                let read = options::read::<T>(&[(key.name, vec![(&value).into()])].into());
                assert_eq!(read.unwrap(), parsed(&[format!("--{}={value}", key.name)]).unwrap());
            }
        }
    }

    #[test]
    fn each_flag_is_a_key_with_the_same_default_and_the_same_choices() {
        reads_keys_as_flags::<RunOptions>();
        reads_keys_as_flags::<StageOptions>();
        reads_keys_as_flags::<ValidateOptions>();
        reads_keys_as_flags::<ScriptOptions>();
        reads_keys_as_flags::<LogOptions>();
        has_a_key_for_each_flag::<JobOptions>();
    }
}
