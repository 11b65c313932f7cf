//! Prints what `schema check` finds.

use std::io::{self, ErrorKind};

use crate::cli::print::{Annotation, Case, CiWriter, Format, MessageFormat, PrintOptions, tell};
use crate::log::Level;
use crate::message::{Condition, Message, visible};

pub(super) const BAD_SCHEMA: u8 = 2;
pub(super) const NOT_WRITTEN: u8 = 4;

pub(super) struct Findings {
    options: PrintOptions,
    ci: Option<Box<dyn CiWriter>>,
    written: io::Result<()>,
}

impl Findings {
    pub fn new(options: PrintOptions) -> Findings {
        Findings { options, ci: options.ci_writer(), written: Ok(()) }
    }

    pub fn schema(&mut self, name: &str, loads: bool, messages: &[Message]) {
        self.print(Case::Judged(name, !loads), messages);
    }

    /// Ends the output with `summary`, and returns the exit code.
    pub fn finish(self, summary: &str, all_load: bool) -> u8 {
        if !self.options.quiet {
            tell(summary);
        }
        self.end(true).unwrap_or(if all_load { 0 } else { BAD_SCHEMA })
    }

    /// Ends the output where no schema could be checked.
    pub fn refuse(mut self, reason: String) -> u8 {
        tell(&format!("error: {reason}"));
        if self.ci.is_some() {
            self.print(Case::Run, &[Message::error("run.options", reason)]);
        }
        self.end(false).unwrap_or(BAD_SCHEMA)
    }

    fn print(&mut self, case: Case, messages: &[Message]) {
        let messages: Vec<_> = messages.iter().filter(|message| self.options.shows(level(message))).collect();
        match &mut self.ci {
            Some(ci) if self.written.is_ok() => {
                let annotations: Vec<_> =
                    messages.iter().map(|it| Annotation::new(None, level(it), it)).collect();
                self.written = ci.case(&mut io::stdout().lock(), case, &annotations);
            }
            Some(_) => {}
            None if self.options.format == MessageFormat::Json => {
                Format::Json.print(&messages, |it| line(it))
            }
            None => Format::Text.print(&messages, |it| line(it)),
        }
    }

    /// The exit code, if standard output could not be written.
    fn end(self, is_complete: bool) -> Option<u8> {
        let mut ci = self.ci?;
        let written = self.written.and_then(|()| ci.finish(&mut io::stdout().lock(), is_complete));
        let error = written.err().filter(|error| error.kind() != ErrorKind::BrokenPipe)?;
        tell(&format!("error: cannot write to standard output: {error}"));
        Some(NOT_WRITTEN)
    }
}

fn level(message: &Message) -> Level {
    if message.condition >= Condition::Error { Level::Reject } else { Level::Warning }
}

pub(super) fn line(message: &Message) -> String {
    let word = if level(message) == Level::Warning { "warning" } else { "error" };
    format!("{word}: {}", visible(&message.to_string()))
}
