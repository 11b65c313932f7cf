//! Shows a run as it goes: its messages, a progress bar, and the summary.

use std::io::{self, BufWriter, IsTerminal, Write};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anstream::{AutoStream, ColorChoice};
use indicatif::{ProgressBar, ProgressState, ProgressStyle};

use super::ci::{Annotation, Case, CiWriter};
use super::lines::tell;
use super::options::{MessageFormat, PrintOptions};
use super::{json, summary, svrl, text};
use crate::log::Level;
use crate::message::Message;
use crate::rows::{Decompressed, Failure, Row};
use crate::stage::{ProcessedRow, Receipt, Route, Summary, Watcher};

/// Each excerpt reads its document again, so a row's later messages go without.
const EXCERPTS: usize = 10;
const BUFFER: usize = 32 << 10;
/// The longest that output is held back while rows keep coming, and the pace of the progress bar.
const TICK: Duration = Duration::from_millis(100);

pub struct Printer {
    options: PrintOptions,
    ci: Option<Box<dyn CiWriter>>,
    /// For `ci`, the messages of the current row.
    annotations: Vec<Annotation>,
    /// For SVRL, the source and row of the one document, and its messages.
    document: Option<(String, Option<u64>)>,
    findings: Vec<Message>,
    has_failed: bool,
    is_terminal: bool,
    is_styled: bool,
    /// What is printed and not yet written.
    held: Vec<u8>,
    written_at: Instant,
    /// Why standard output takes no more.
    broken: Option<io::Error>,
    bar: Option<ProgressBar>,
    progress: Option<Arc<Decompressed>>,
    rows: u64,
    rejected: u64,
    /// How many messages of the current row were printed.
    messages: usize,
    /// Kept until the command ends.
    receipts: Vec<Receipt>,
}

impl Printer {
    pub fn new(options: PrintOptions) -> Printer {
        Printer {
            options,
            ci: options.ci_writer(),
            annotations: Vec::new(),
            document: None,
            findings: Vec::new(),
            has_failed: false,
            is_terminal: io::stdout().is_terminal(),
            is_styled: AutoStream::choice(&io::stdout()) != ColorChoice::Never,
            held: Vec::new(),
            written_at: Instant::now(),
            broken: None,
            bar: None,
            progress: None,
            rows: 0,
            rejected: 0,
            messages: 0,
            receipts: Vec::new(),
        }
    }

    /// Prints a failure that came before any run, and returns its exit code.
    pub fn failure(&mut self, failure: &Failure) -> u8 {
        failure.messages.iter().for_each(|message| self.message(None, Level::Fatal, message));
        self.has_failed = true;
        self.finish();
        failure.exit_code()
    }

    /// Ends one run. With `is_traced`, the summary has the grammar cache's figures in any case.
    pub fn summary(&mut self, summary: &Summary, is_traced: bool) {
        self.has_failed |= summary.failure.is_some();
        // These are about a row at which the run broke off.
        self.end_case(Case::Run);
        _ = self.flush();
        self.bar.take().inspect(|bar| bar.finish_and_clear());
        if !self.options.quiet {
            let mut out = BufWriter::new(anstream::stderr());
            _ = summary::write(&mut out, summary, is_traced).and_then(|()| out.flush());
        }
    }

    /// Completes the output, after the last run.
    pub fn finish(&mut self) {
        if self.document.take().is_some() && !self.has_failed {
            self.held.extend(svrl::report(self.findings.iter()).bytes());
            self.flush().err().inspect(|failure| tell(&format!("error: {failure}")));
        }
        let Some(mut ci) = self.ci.take() else { return };
        _ = self.flush();
        if self.broken.is_none() {
            self.broken = ci.finish(&mut io::stdout().lock(), !self.has_failed).err();
            self.flush().err().inspect(|failure| tell(&format!("error: {failure}")));
        }
    }

    fn keep_for_svrl(&mut self, processed: &ProcessedRow, omitted: u64) -> Result<(), Failure> {
        let document = (processed.row.source().to_owned(), processed.row.origin.row);
        if *self.document.get_or_insert_with(|| document.clone()) != document {
            return Err(Failure::setup(
                "run.options",
                "--format svrl is for one document; for more, use --format json",
            ));
        }
        if omitted > 0 {
            tell(text::omitted(&processed.row, omitted).trim_end());
        }
        self.findings.extend(processed.findings().map(|(_, message)| message.clone()));
        Ok(())
    }

    fn end_case(&mut self, case: Case) {
        if let Some(ci) = self.ci.as_mut().filter(|_| self.broken.is_none()) {
            self.broken = ci.case(&mut self.held, case, &self.annotations).err();
        }
        self.annotations.clear();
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
        matches!(self.options.format, MessageFormat::Json | MessageFormat::Junit)
    }

    fn keep(&mut self, receipt: Receipt) {
        self.receipts.push(receipt);
    }

    fn follow(&mut self, progress: Arc<Decompressed>) {
        self.progress = Some(progress);
    }

    fn start(&mut self, total: Option<u64>) {
        if self.options.quiet || !io::stderr().is_terminal() {
            return;
        }
        let (bar, template) = match total.filter(|&total| total > 1) {
            _ if self.progress.is_some() => {
                (ProgressBar::new_spinner(), "{spinner:.cyan} {read}, {human_pos} rows{msg}, {elapsed}")
            }
            Some(total) => {
                (ProgressBar::new(total), "{bar:30.cyan} {human_pos} of {human_len} rows{msg}, {elapsed}")
            }
            None => (ProgressBar::new_spinner(), "{spinner:.cyan} {human_pos} rows{msg}, {elapsed}"),
        };
        let progress = self.progress.clone().unwrap_or_default();
        let read = move |_: &ProgressState, out: &mut dyn std::fmt::Write| {
            _ = write!(out, "{}%", progress.percent())
        };
        bar.set_style(
            ProgressStyle::with_template(template).unwrap_or_else(|_| bar.style()).with_key("read", read),
        );
        bar.enable_steady_tick(TICK);
        self.bar = Some(bar);
    }

    fn message(&mut self, row: Option<&Row>, level: Level, message: &Message) {
        if !self.options.shows(level) {
            return;
        }
        if self.ci.is_some() {
            self.annotations.push(Annotation::new(row, level, message));
        }
        match row {
            None => {
                let of_row = self.annotations.drain(..self.annotations.len().saturating_sub(1)).collect();
                self.end_case(Case::Run);
                self.annotations = of_row;
                _ = self.flush();
                let line = text::line(None, level, message, true);
                _ = self.above_bar(|| anstream::stderr().write_all(line.as_bytes()));
            }
            Some(row) if self.options.format == MessageFormat::Text && self.broken.is_none() => {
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
        let is_rejected = processed.route() == Route::Rejected;
        self.rejected += u64::from(is_rejected);
        match (self.options.format, processed.steps.iter().map(|step| step.omitted).sum()) {
            (MessageFormat::Json, _) if self.options.quiet && !is_rejected => {}
            (MessageFormat::Json, omitted) => _ = json::write(&mut self.held, &processed, omitted),
            (MessageFormat::Text, omitted @ 1..) if self.messages > 0 => {
                self.held.extend(text::omitted(&processed.row, omitted).bytes())
            }
            (MessageFormat::Text, _) => {}
            (MessageFormat::Svrl, omitted) => self.keep_for_svrl(&processed, omitted)?,
            _ => self.end_case(Case::Judged(&text::place(&processed.row), is_rejected)),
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
