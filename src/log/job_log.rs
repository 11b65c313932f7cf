//! The log of one run.

use std::borrow::Cow;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Instant;

use foldhash::HashMap;
use sha2::{Digest, Sha256};

use super::entry::FORMAT;
use super::file::Appender;
use super::{Counts, Entry, Event, Handled, Handler, LeftAlone, Level, LogError, LogOptions};
use super::{Place, Project, Role, RunRecord, SchemaFile, StageRecord, Status};
use crate::message::Message;

/// What each entry of a run is filed under.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RunName {
    pub job: String,
    /// The time in UTC and a random part: it sorts by age, and fits in a file name.
    pub id: String,
}

impl RunName {
    /// A new run of `job`.
    pub fn new(job: impl Into<String>) -> RunName {
        let time = jiff::Timestamp::now().strftime("%Y%m%dT%H%M%S");
        RunName { job: job.into(), id: format!("{time}-{:08x}", fastrand::u32(..)) }
    }
}

/// Why the log wants the run to end, with the fatal message that says so.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Halt {
    MaxWarnings(Message),
    NotWritten(Message),
}

/// Takes a run's messages through the handlers, counts them, and appends them to the log file, if there is one.
pub struct JobLog {
    name: RunName,
    options: LogOptions,
    started: Instant,
    too_many_warnings: OnceLock<Message>,
    not_written: OnceLock<Message>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    file: Option<Appender>,
    /// The winning rule for each ID, as its place in `handled`.
    rules: HashMap<String, usize>,
    handled: Vec<Handled>,
    record: RunRecord,
    jobs: Vec<String>,
}

impl JobLog {
    /// Loads the handlers, opens the file, and logs the run's start. The project file is sought from `folder`.
    pub fn open(options: &LogOptions, name: RunName, folder: &Path) -> Result<JobLog, LogError> {
        let (log, opened) = JobLog::open_anyway(options, name, folder);
        opened.map(|()| log)
    }

    /// As [`Self::open`], but does without the handlers or the file if need be, so that the fault can be logged.
    pub(crate) fn open_anyway(
        options: &LogOptions,
        name: RunName,
        folder: &Path,
    ) -> (JobLog, Result<(), LogError>) {
        let handlers = Self::handlers(options, folder);
        let open = |path| Appender::open(path).map_err(|e| not_written(path, &e).text);
        let (file, failure) = match options.log.as_deref().map(open).transpose() {
            Ok(file) => (file, None),
            Err(failure) => (None, Some(failure)),
        };
        let options = LogOptions { log: options.log.clone().filter(|_| file.is_some()), ..options.clone() };
        let log = JobLog::start(options, name, handlers.as_deref().unwrap_or_default(), file);
        let failure = failure.or_else(|| log.not_written.get().map(|message| message.text.clone()));
        (log, handlers.and(failure.map_or(Ok(()), |failure| Err(LogError::NotWritten(failure)))))
    }

    /// A log with no file and no handlers, which only counts.
    pub fn silent() -> JobLog {
        JobLog::unwritten(RunName::new("validate"))
    }

    pub(crate) fn unwritten(name: RunName) -> JobLog {
        JobLog::start(LogOptions::default(), name, &[], None)
    }

    /// The handlers that `options` leave in force, in the order they are asked.
    pub fn handlers(options: &LogOptions, folder: &Path) -> Result<Vec<Handler>, LogError> {
        let of_job = options.handler.clone().filter(|_| !options.disable_job_handler);
        let of_project = if options.disable_project_handler { None } else { Project::find(folder)?.handler };
        of_job.iter().chain(&of_project).map(|path| Handler::load(path)).collect()
    }

    fn start(options: LogOptions, name: RunName, handlers: &[Handler], file: Option<Appender>) -> JobLog {
        let mut state = State { file, ..State::default() };
        let names: Vec<_> = handlers.iter().map(|handler| handler.path().display().to_string()).collect();
        for (handler, name) in handlers.iter().zip(&names) {
            for rule in handler.rules() {
                state.rules.entry(rule.id.clone()).or_insert_with(|| {
                    let (handler, id) = (name.clone(), rule.id.clone());
                    state.handled.push(Handled { handler, id, action: rule.action, messages: 0 });
                    state.handled.len() - 1
                });
            }
        }
        let log = JobLog {
            name,
            options,
            started: Instant::now(),
            too_many_warnings: OnceLock::new(),
            not_written: OnceLock::new(),
            state: Mutex::new(state),
        };
        let host = gethostname::gethostname().to_string_lossy().into_owned();
        let text = format!("{} started on {host}", log.name.job);
        let version = env!("CARGO_PKG_VERSION").into();
        log.event(None, "run.start", text, Event::Start { format: FORMAT, version, host, handlers: names });
        log
    }

    /// The run's ID.
    pub fn id(&self) -> &str {
        &self.name.id
    }

    pub fn job(&self) -> &str {
        &self.name.job
    }

    /// The log file, if there is one.
    pub fn path(&self) -> Option<&Path> {
        self.options.log.as_deref()
    }

    /// Logs a message of `level`, and returns the level that the options and the handlers made of it.
    ///
    /// `None` means that it was left out.
    pub fn message(
        &self,
        stage: Option<&str>,
        place: Option<Place>,
        level: Level,
        message: &Message,
    ) -> Option<Level> {
        let raised = match level {
            Level::Trace if !self.options.trace => return None,
            Level::Reject if !self.options.log_rejects => return None,
            Level::Reject => Level::Warning,
            level => level,
        };
        let mut state = self.state();
        let level = state.handle(&message.id, raised)?;
        let entry = Entry {
            stage: stage.map(Cow::Borrowed),
            was: (level != raised).then_some(raised),
            ..Entry::new(&self.name, level, message).at(place)
        };
        self.write(&mut state, &entry);
        if let Some(limit) = self.options.max_warnings.filter(|limit| state.record.warnings >= limit.get()) {
            self.too_many_warnings.get_or_init(|| {
                Message::fatal(
                    "run.max-warnings",
                    format!("the warnings reached max-warnings, which is {limit}"),
                )
            });
        }
        Some(level)
    }

    /// Why the run must end now, if it must. Cheap enough to ask after every row.
    pub fn halt(&self) -> Option<Halt> {
        let not_written = self.not_written.get().cloned().map(Halt::NotWritten);
        not_written.or_else(|| self.too_many_warnings.get().cloned().map(Halt::MaxWarnings))
    }

    /// Notes the files of a schema that `stage` applies, with their hashes.
    pub fn schema(&self, stage: &str, files: &[PathBuf]) {
        let Some(main) = files.first().filter(|_| self.path().is_some()) else { return };
        let text = match files.len() {
            1 => format!("schema {}", main.display()),
            count => format!("schema {} ({count} files)", main.display()),
        };
        let hashed = |path: &PathBuf| SchemaFile { path: path.display().to_string(), sha256: sha256(path) };
        self.event(
            Some(stage),
            "run.schema",
            text,
            Event::Schema { files: files.iter().map(hashed).collect() },
        );
    }

    /// Notes a place that rows go to: the output, or rejects with these four error `columns`.
    pub fn target(&self, stage: Option<&str>, path: &Path, columns: Option<[String; 4]>) {
        let (role, rows) =
            if columns.is_some() { (Role::Rejects, "rejects") } else { (Role::Output, "passed rows") };
        let text = format!("{rows} go to {}", path.display());
        let absolute = std::path::absolute(path).unwrap_or_else(|_| path.into());
        let relative = self.path().and_then(|log| relative_to(log.canonicalize().ok()?.parent()?, &absolute));
        let relative = relative.map(|path| path.display().to_string());
        self.event(
            stage,
            "run.target",
            text,
            Event::Target { role, path: absolute.display().to_string(), relative, columns },
        );
    }

    /// Notes that the rejects for the target `from` have gone to `to`.
    pub(crate) fn target_moved(&self, from: &Path, to: &Path) {
        let from = std::path::absolute(from).unwrap_or_else(|_| from.into());
        for target in self.record().targets.into_iter().filter(|target| target.path == from) {
            self.target(target.stage.as_deref(), to, target.columns);
        }
    }

    /// Notes the files that the run made no row of, if there are any.
    pub fn left_out(&self, left_alone: &LeftAlone, without_records: u64) {
        let more = if left_alone.count > left_alone.files.len() as u64 { ", …" } else { "" };
        let parts = [
            (without_records, "had no record".to_owned()),
            (left_alone.count, format!("left alone: {}{more}", left_alone.files.join(", "))),
        ];
        let parts: Vec<_> = parts
            .iter()
            .filter(|(files, _)| *files > 0)
            .map(|(files, what)| format!("{files} file(s) {what}"))
            .collect();
        if !parts.is_empty() {
            let event = Event::LeftOut { left_alone: left_alone.clone(), without_records };
            self.event(None, "run.left-out", parts.join("; "), event);
        }
    }

    /// Notes what became of a stage's rows.
    pub fn stage(&self, StageRecord { name, counts, causes }: StageRecord) {
        let commonest: Vec<_> = causes.iter().take(5).map(|it| format!("{} {}", it.rows, it.id)).collect();
        let text = if causes.is_empty() {
            counts.to_string()
        } else {
            format!("{counts} ({})", commonest.join(", "))
        };
        self.event(Some(&name), "run.stage", text, Event::Stage { counts, causes });
    }

    /// Notes the run of one of a sequence's jobs, for the entry that ends the sequence.
    pub(crate) fn add_job(&self, run: &str) {
        self.state().jobs.push(run.into());
    }

    /// Logs the run's end, and syncs the file. The run has failed if it logged a fatal message.
    pub fn end(&self, counts: Counts) {
        let state = self.state();
        let (warnings, mut handled, jobs) =
            (state.record.warnings, state.handled.clone(), state.jobs.clone());
        let status = if !state.record.fatals.is_empty() {
            Status::Failed
        } else if warnings > 0 {
            Status::FinishedWithWarnings
        } else {
            Status::Finished
        };
        drop(state);
        handled.retain(|rule| rule.messages > 0);
        let mut text = format!("{status}: {counts}");
        text.extend(handled.iter().map(|it| format!("; {} {}: {} handled", it.action, it.id, it.messages)));
        let seconds = self.started.elapsed().as_millis() as f64 / 1000.0;
        self.event(None, "run.end", text, Event::End { status, counts, warnings, seconds, handled, jobs });
        self.with_file(&mut self.state(), Appender::sync);
    }

    /// Writes out the entries that are still held back. A failure shows in [`Self::halt`].
    pub fn flush(&self) {
        self.with_file(&mut self.state(), Appender::flush);
    }

    /// The run so far.
    pub fn record(&self) -> RunRecord {
        self.state().record.clone()
    }

    fn event(&self, stage: Option<&str>, id: &'static str, text: String, event: Event) {
        let message = Message::warning(id, text);
        let entry = Entry::new(&self.name, Level::Info, &message);
        self.write(
            &mut self.state(),
            &Entry { stage: stage.map(Cow::Borrowed), event: Some(event), ..entry },
        );
    }

    fn write(&self, state: &mut State, entry: &Entry) {
        state.record.add(entry);
        self.with_file(state, |file| file.append(entry));
        if entry.source.is_none() || entry.level == Level::Fatal {
            self.with_file(state, Appender::flush);
        }
    }

    fn with_file(&self, state: &mut State, step: impl FnOnce(&mut Appender) -> io::Result<()>) {
        if let (Some(Err(e)), Some(path)) = (state.file.as_mut().map(step), self.path()) {
            self.not_written.get_or_init(|| not_written(path, &e));
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for JobLog {
    fn drop(&mut self) {
        self.flush();
    }
}

impl State {
    /// The level that the handlers give to a message, or `None` if they suppress it.
    fn handle(&mut self, id: &str, level: Level) -> Option<Level> {
        match self.rules.get(id) {
            Some(&rule) if matches!(level, Level::Info | Level::Warning) => {
                self.handled[rule].messages += 1;
                self.handled[rule].action.level()
            }
            _ => Some(level),
        }
    }
}

fn not_written(path: &Path, error: &io::Error) -> Message {
    Message::fatal("run.log-not-written", format!("cannot write the log {}: {error}", path.display()))
}

fn sha256(path: &Path) -> Option<String> {
    Some(Sha256::digest(std::fs::read(path).ok()?).iter().map(|byte| format!("{byte:02x}")).collect())
}

/// The way from the canonical `folder` to the absolute `path`.
pub(crate) fn relative_to(folder: &Path, path: &Path) -> Option<PathBuf> {
    folder.ancestors().enumerate().find_map(|(steps_up, shared)| {
        Some(std::iter::repeat_n("..", steps_up).collect::<PathBuf>().join(path.strip_prefix(shared).ok()?))
    })
}
