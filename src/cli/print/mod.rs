//! What a run shows. Rows go to standard output; the summary and what concerns the whole run, to standard error.

mod json;
mod summary;
mod text;

use std::io::{self, BufWriter, IsTerminal, Write};
use std::time::{Duration, Instant};

use anstream::{AutoStream, ColorChoice};
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;

use crate::log::Level;
use crate::message::{Message, visible};
use crate::rows::{Failure, Row};
use crate::stage::{ProcessedRow, Receipt, Route, Summary, Watcher};

/// Each excerpt reads its document again, so a row's later messages go without.
const EXCERPTS: usize = 10;
const BUFFER: usize = 32 << 10;
/// The longest that output is held back while rows keep coming, and the pace of the progress bar.
const TICK: Duration = Duration::from_millis(100);

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub(super) enum Format {
    #[default]
    Text,
    Json,
}

impl Format {
    /// Prints a line for each item. A closed pipe only means that the reader has seen enough.
    pub fn print<T: Serialize>(self, items: &[T], line: impl Fn(&T) -> String) {
        let mut out = BufWriter::new(io::stdout().lock());
        _ = items.iter().try_for_each(|item| match self {
            Format::Text => writeln!(out, "{}", visible(&line(item))),
            Format::Json => crate::json::write(&mut out, item).and_then(|()| writeln!(out)),
        });
    }
}

/// One line on standard error.
pub(super) fn tell(text: &str) {
    _ = writeln!(io::stderr(), "{}", visible(text));
}

/// `1 file`, or `2 files`.
pub(super) fn count(number: usize, noun: &str) -> String {
    let ending = if noun.ends_with('s') { "es" } else { "s" };
    format!("{number} {noun}{}", if number == 1 { "" } else { ending })
}

pub(super) struct Printer {
    format: Format,
    is_terminal: bool,
    is_styled: bool,
    /// What is printed and not yet written.
    held: Vec<u8>,
    written_at: Instant,
    /// Why standard output takes no more.
    broken: Option<io::Error>,
    bar: Option<ProgressBar>,
    rows: u64,
    rejected: u64,
    /// How many messages of the current row were printed.
    messages: usize,
    /// Kept until the command ends.
    receipts: Vec<Receipt>,
}

impl Printer {
    pub fn new(format: Format) -> Printer {
        Printer {
            format,
            is_terminal: io::stdout().is_terminal(),
            is_styled: AutoStream::choice(&io::stdout()) != ColorChoice::Never,
            held: Vec::new(),
            written_at: Instant::now(),
            broken: None,
            bar: None,
            rows: 0,
            rejected: 0,
            messages: 0,
            receipts: Vec::new(),
        }
    }

    /// Prints a failure that came before any run, and returns its exit code.
    pub fn failure(&mut self, failure: &Failure) -> u8 {
        failure.messages.iter().for_each(|message| self.message(None, Level::Fatal, message));
        failure.exit_code()
    }

    pub fn summary(&mut self, summary: &Summary) {
        _ = self.flush();
        self.bar.take().inspect(|bar| bar.finish_and_clear());
        let mut out = BufWriter::new(anstream::stderr());
        _ = summary::write(&mut out, summary).and_then(|()| out.flush());
    }

    fn above_bar<T>(&self, print: impl FnOnce() -> T) -> T {
        match &self.bar {
            Some(bar) => bar.suspend(print),
            None => print(),
        }
    }
}

impl Watcher for Printer {
    fn needs_each_record(&self) -> bool {
        self.format == Format::Json
    }

    fn keep(&mut self, receipt: Receipt) {
        self.receipts.push(receipt);
    }

    fn start(&mut self, total: Option<u64>) {
        if !io::stderr().is_terminal() {
            return;
        }
        let (bar, template) = match total.filter(|&total| total > 1) {
            Some(total) => {
                (ProgressBar::new(total), "{bar:30.cyan} {human_pos} of {human_len} rows{msg}, {elapsed}")
            }
            None => (ProgressBar::new_spinner(), "{spinner:.cyan} {human_pos} rows{msg}, {elapsed}"),
        };
        bar.set_style(ProgressStyle::with_template(template).unwrap_or_else(|_| bar.style()));
        bar.enable_steady_tick(TICK);
        self.bar = Some(bar);
    }

    fn message(&mut self, row: Option<&Row>, level: Level, message: &Message) {
        match row {
            None => {
                _ = self.flush();
                let line = text::line(None, level, message, true);
                _ = self.above_bar(|| anstream::stderr().write_all(line.as_bytes()));
            }
            Some(row) if self.format == Format::Text && self.broken.is_none() => {
                self.messages += 1;
                let has_excerpt = self.is_terminal && self.messages <= EXCERPTS;
                let snippet =
                    has_excerpt.then(|| text::snippet(row, level, message, self.is_styled)).flatten();
                let text = snippet.unwrap_or_else(|| text::line(Some(row), level, message, self.is_styled));
                self.held.extend_from_slice(text.as_bytes());
            }
            Some(_) => {}
        }
    }

    fn row(&mut self, processed: ProcessedRow) -> Result<(), Failure> {
        self.rows += processed.count;
        self.rejected += u64::from(processed.route() == Route::Rejected);
        match (self.format, processed.steps.iter().map(|step| step.omitted).sum()) {
            (Format::Json, omitted) => _ = json::write(&mut self.held, &processed, omitted),
            (Format::Text, omitted @ 1..) if self.messages > 0 => {
                self.held.extend(text::omitted(&processed.row, omitted).bytes())
            }
            (Format::Text, _) => {}
        }
        self.messages = 0;
        let is_waiting = !self.held.is_empty() || self.bar.is_some();
        // A record costs little more than a look at the clock.
        let may_be_due = is_waiting
            && (processed.count > 1 || processed.row.origin.record.is_none_or(|number| number % 64 == 1));
        if self.held.len() > BUFFER || (may_be_due && self.written_at.elapsed() > TICK) {
            self.flush()
        } else {
            Ok(())
        }
    }

    /// Someone who closes the pipe has seen enough. The run goes on for its targets and its exit code.
    fn flush(&mut self) -> Result<(), Failure> {
        if !self.held.is_empty() && self.broken.is_none() {
            self.broken = self.above_bar(|| io::stdout().write_all(&self.held)).err();
        }
        self.held.clear();
        self.written_at = Instant::now();
        if let Some(bar) = &self.bar {
            bar.set_position(self.rows);
            bar.set_message(format!(", {} rejected", self.rejected));
        }
        match self.broken.as_ref().filter(|error| error.kind() != io::ErrorKind::BrokenPipe) {
            Some(error) => Err(Failure::not_written("standard output".as_ref(), error)),
            None => Ok(()),
        }
    }
}
