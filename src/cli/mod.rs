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
use print::{Format, Printer};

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
    result.map_or_else(|failure| Printer::new(Format::Text).failure(&failure), |()| 0)
}

fn print_completions(shell: clap_complete::Shell) -> u8 {
    // The generator panics if it cannot write, as to a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Command::command(), "xmlgate", &mut script);
    _ = std::io::stdout().write_all(&script);
    0
}
