//! `xmlgate handler`.

use std::path::{Path, PathBuf};

use super::print::{Format, tell};
use crate::job::{ParamOptions, handler_of, log_of};
use crate::log::{Action, Handler, History, Kind, Level, Project, Rule};
use crate::message::{near_miss, shown};
use crate::rows::Failure;

#[derive(clap::Subcommand)]
#[command(after_help = "Example:\n  xmlgate handler add orders.msh xsd.pattern demote")]
pub enum Command {
    /// List the handlers under a folder, and the project's
    #[command(after_help = "Example:\n  xmlgate handler list jobs")]
    List {
        #[arg(default_value = ".")]
        folder: PathBuf,
        /// How to print
        #[arg(long, value_enum, default_value_t)]
        format: Format,
    },
    /// Print a handler's rules
    #[command(after_help = "Example:\n  xmlgate handler show --job orders.toml")]
    Show {
        /// The handler, unless --job or --project picks it
        #[arg(value_name = "FILE.msh")]
        file: Vec<String>,
        #[command(flatten)]
        pick: Pick,
        /// How to print
        #[arg(long, value_enum, default_value_t)]
        format: Format,
    },
    /// Add a rule, in place of any other for its ID; creates the file if need be
    #[command(
        override_usage = "xmlgate handler add [OPTIONS] <FILE.msh|--job JOB.toml|--project> <ID> <suppress|promote|demote>",
        after_help = "Examples:\n  xmlgate handler add orders.msh run.max-rows demote\n  \
                      xmlgate handler add --job orders.toml xsd.pattern suppress --from-log logs/orders.jsonl"
    )]
    Add(Add),
    /// Remove the rule for a message ID
    #[command(
        override_usage = "xmlgate handler remove [OPTIONS] <FILE.msh|--job JOB.toml|--project> <ID>",
        after_help = "Example:\n  xmlgate handler remove --project xsd.pattern"
    )]
    Remove {
        #[arg(hide = true)]
        words: Vec<String>,
        #[command(flatten)]
        pick: Pick,
    },
    /// Delete a handler file
    #[command(after_help = "Example:\n  xmlgate handler delete orders.msh")]
    Delete {
        /// The handler, unless --job or --project picks it
        #[arg(value_name = "FILE.msh")]
        file: Vec<String>,
        #[command(flatten)]
        pick: Pick,
    },
}

/// The flags that stand in place of a command's first word, the handler's file.
#[derive(clap::Args)]
pub struct Pick {
    /// Take the handler that this job names
    #[arg(long, value_name = "JOB.toml", conflicts_with = "project")]
    job: Option<PathBuf>,
    /// Take the handler that the nearest xmlgate.toml names
    #[arg(long)]
    project: bool,
    #[command(flatten)]
    params: ParamOptions,
}

#[derive(clap::Args)]
pub struct Add {
    #[arg(hide = true)]
    words: Vec<String>,
    /// Take the type and the example from the last such message in this log
    #[arg(long, value_name = "LOG")]
    from_log: Option<PathBuf>,
    /// The level that the message normally has [default: as its earlier rule says; else info for promote, else warning]
    #[arg(long = "type", value_name = "TYPE", value_enum, conflicts_with = "from_log")]
    kind: Option<Kind>,
    /// A text for those who read the file
    #[arg(long, value_name = "TEXT")]
    example: Option<String>,
    #[command(flatten)]
    pick: Pick,
}

impl Command {
    pub fn run(self) -> Result<(), Failure> {
        match self {
            Command::List { folder, format } => format.print(&Handler::list(&folder)?, ToString::to_string),
            Command::Show { file, pick, format } => {
                let (path, []) = pick.handler(&file, "")?;
                let line =
                    |it: &&Rule| format!("{:<28} {:<7} {:<8} {}", it.id, it.kind, it.action, it.example);
                format.print(&Handler::load(&path)?.rules().collect::<Vec<_>>(), line);
            }
            Command::Add(add) => add.run()?,
            Command::Remove { words, pick } => {
                let (path, [id]) = pick.handler(&words, ", then a message ID")?;
                let mut handler = Handler::load(&path)?;
                if !handler.remove(id) {
                    return Err(refused(format!("{} has no rule for `{id}`", path.display())));
                }
                handler.save()?;
                tell(&format!("Removed the rule for {id} from {}.", path.display()));
            }
            Command::Delete { file, pick } => {
                let (path, []) = pick.handler(&file, "")?;
                // Loading proves little: any file of remarks or of short lines with numbers does.
                if !file.is_empty() && !Handler::is_named(&path) {
                    return Err(refused(format!(
                        "{} is left alone: a handler's name ends in .msh",
                        path.display()
                    )));
                }
                Handler::load(&path)?.delete()?;
                tell(&format!("Deleted {}. Remove any `handler` key that names it.", path.display()));
            }
        }
        Ok(())
    }
}

impl Add {
    fn run(self) -> Result<(), Failure> {
        let (path, [id, action]) = self.pick.handler(&self.words, ", then a message ID and an action")?;
        let action: Action = clap::ValueEnum::from_str(action, true).map_err(|_| {
            refused(format!("the action is `{action}`; expected suppress, promote or demote"))
        })?;
        let mut handler = if path.exists() { Handler::load(&path)? } else { Handler::new(&path) };
        let kind = self.kind.or_else(|| handler.rules().find(|rule| rule.id == *id).map(|rule| rule.kind));
        let (level, logged) = match (&self.from_log, kind, action) {
            (Some(log), ..) => History::read(log)?.sample(id)?,
            (None, Some(Kind::Info), _) | (None, None, Action::Promote) => (Level::Info, String::new()),
            (None, ..) => (Level::Warning, String::new()),
        };
        let rule = Rule::new(id, level, action, &self.example.unwrap_or(logged)).map_err(refused)?;
        handler.add(rule);
        handler.save()?;
        if self.from_log.is_none() {
            self.pick.warn_if_unknown(id);
        }
        tell(&format!("{} will {action} {id}.", path.display()));
        Ok(())
    }
}

impl Pick {
    /// A rule for a misspelt ID would never apply. Scripts and rule sets have IDs of their own, so it is no error.
    fn warn_if_unknown(&self, id: &str) {
        let log = self.job.as_deref().and_then(|job| log_of(job, &self.params));
        let is_logged = || log.iter().any(|log| History::read(log).and_then(|it| it.sample(id)).is_ok());
        if own_ids().any(|own| own == id) || is_logged() {
            return;
        }
        let or_logged = log.map(|log| format!(", and is not in {}", log.display())).unwrap_or_default();
        let advice = match near_miss(id, own_ids()) {
            Some(near) => format!("did you mean `{near}`?"),
            None => "the rule applies only if a script or a rule set raises it".into(),
        };
        tell(&format!("warning: `{}` is no message ID of xmlgate's{or_logged}; {advice}", shown(id)));
    }

    /// The handler's path, and the `N` words that `rest` describes.
    fn handler<'w, const N: usize>(
        &self,
        words: &'w [String],
        rest: &str,
    ) -> Result<(PathBuf, &'w [String; N]), Failure> {
        let misused = || refused(format!("expected one of FILE.msh, --job and --project{rest}"));
        let (path, words) = if let Some(job) = &self.job {
            (handler_of(job, &self.params)?, words)
        } else if self.project {
            let fault =
                "found no xmlgate.toml with a handler; write one with the line: handler = \"project.msh\"";
            (Project::find(Path::new("."))?.handler.ok_or(refused(fault.into()))?, words)
        } else {
            words.split_first().map(|(file, words)| (file.into(), words)).ok_or_else(misused)?
        };
        Ok((path, words.try_into().map_err(|_| misused())?))
    }
}

/// The IDs in the manual's tables. A test keeps those the same as the ones in the source.
fn own_ids<'a>() -> impl Iterator<Item = &'a str> {
    let first_cells = include_str!("../../docs/messages.md").lines().filter_map(|row| row.split('|').nth(1));
    first_cells.flat_map(|cell| cell.split('`').skip(1).step_by(2))
}

fn refused(reason: String) -> Failure {
    Failure::setup("run.options", reason)
}
