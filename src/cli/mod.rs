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
use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use crate::rows::Failure;
use print::{Format, Printer};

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

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args_os().map(respelled).collect();
    let command = match Command::try_parse_from(&arguments) {
        Ok(command) => command,
        // To DataStage's schedulers, the usual 2 means a job that finished.
        Err(error) if error.use_stderr() && arguments.iter().any(|it| it == "--jobstatus") => {
            _ = error.print();
            return run::ABORTED.into();
        }
        Err(error) => error.exit(),
    };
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

fn exit_code(result: Result<(), Failure>) -> ExitCode {
    result.map_or_else(|failure| Printer::new(Format::Text).failure(&failure).into(), |()| ExitCode::SUCCESS)
}

fn print_completions(shell: clap_complete::Shell) -> ExitCode {
    // The generator panics if it cannot write, as to a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Command::command(), "xmlgate", &mut script);
    _ = std::io::stdout().write_all(&script);
    ExitCode::SUCCESS
}
