//! Flags in, library calls, printing. Each command has a file.

mod print;
mod schema;
mod signals;
mod validate;

use std::process::ExitCode;

use clap::Parser;

/// A streaming XML validation stage for data pipelines
#[derive(Parser)]
#[command(name = "xmlgate", version, max_term_width = 120)]
enum Command {
    /// Validate documents, and send each to the output or to the rejects
    Validate(Box<validate::Command>),
    /// Check or download schemas
    #[command(subcommand)]
    Schema(schema::Command),
}

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    match Command::parse() {
        Command::Validate(command) => command.run(),
        Command::Schema(command) => command.run(),
    }
}
