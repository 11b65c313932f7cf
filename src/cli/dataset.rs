//! `xmlgate dataset`.

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::message::{Message, visible};
use crate::rows::dataset::{self, Configuration, Dataset, DumpOptions, Removal};
use crate::rows::{DatasetOptions, IfExists};

use super::print::Format;

#[derive(clap::Subcommand)]
#[command(after_help = "Example:\n  xmlgate dataset describe out/orders.ds")]
pub enum Command {
    /// Show the columns, segments and files of data sets
    #[command(visible_alias = "ll", after_help = "Example:\n  xmlgate dataset describe out/orders.ds")]
    Describe {
        #[arg(required = true, value_name = "DATASET")]
        datasets: Vec<PathBuf>,
        #[arg(long, value_enum, default_value_t)]
        format: Format,
    },
    /// Print the rows of a data set
    #[command(
        after_help = "Example:\n  xmlgate dataset dump out/orders.ds --columns source,number --skip 100 --limit 10"
    )]
    Dump {
        dataset: PathBuf,
        #[command(flatten)]
        options: DumpOptions,
    },
    /// Copy a data set, laid out by the current configuration
    #[command(
        visible_alias = "cp",
        after_help = "Example:\n  xmlgate dataset copy out/orders.ds out/copy.ds --config four-nodes.apt"
    )]
    Copy {
        from: PathBuf,
        to: PathBuf,
        /// What to do if the copy exists and is not empty
        #[arg(long, value_enum, default_value_t)]
        if_exists: IfExists,
        #[command(flatten)]
        options: DatasetOptions,
    },
    /// Remove all rows of data sets, and keep their columns
    #[command(after_help = "Example:\n  xmlgate dataset truncate out/orders.ds")]
    Truncate {
        #[arg(required = true, value_name = "DATASET")]
        datasets: Vec<PathBuf>,
    },
    /// Delete data sets, with their segment files
    #[command(
        visible_alias = "rm",
        alias = "del",
        after_help = "Example:\n  xmlgate dataset delete out/orders.ds out/copy.ds"
    )]
    Delete {
        #[arg(required = true, value_name = "DATASET")]
        datasets: Vec<PathBuf>,
    },
    /// Check the checksums of data sets, or else a configuration
    #[command(
        after_help = "Examples:\n  xmlgate dataset check out/orders.ds\n  xmlgate dataset check --config two-nodes.apt"
    )]
    Check {
        /// Data sets (*.ds) or configuration files
        #[arg(value_name = "FILE")]
        files: Vec<PathBuf>,
        /// The configuration to check [default: $APT_CONFIG_FILE, if no file is named]
        #[arg(long, value_name = "FILE")]
        config: Option<PathBuf>,
    },
    /// List the segment files that no descriptor refers to
    #[command(
        after_help = "Example:\n  xmlgate dataset orphans --config two-nodes.apt --search out --older-than 7d --delete"
    )]
    Orphans(Orphans),
}

#[derive(clap::Args)]
pub struct Orphans {
    /// The folders under which all descriptors stand
    #[arg(long, required = true, num_args = 1.., value_name = "DIR")]
    search: Vec<PathBuf>,
    /// The configuration whose disks to look on [default: $APT_CONFIG_FILE]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Only files at least this old, such as 12h or 7d; a bare number is days
    #[arg(long, value_name = "AGE", value_parser = age)]
    older_than: Option<Duration>,
    /// Delete them, but for those that xmlgate did not write, that are being written, or whose descriptor still stands
    #[arg(long)]
    delete: bool,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

fn age(text: &str) -> Result<Duration, String> {
    let text = if text.parse::<u32>().is_ok() { format!("{text}d") } else { text.to_owned() };
    let relative = jiff::SpanRelativeTo::days_are_24_hours();
    let age =
        text.parse::<jiff::Span>().and_then(|span| span.to_duration(relative)).and_then(Duration::try_from);
    age.map_err(|_| "give a number with s, m, h, d or w after it, such as 7d".to_owned())
}

/// Prints, and remembers the exit code of the worst fault. One data set's fault does not stop the others.
struct Console {
    out: BufWriter<io::StdoutLock<'static>>,
    code: u8,
}

impl Console {
    /// A closed pipe changes nothing about the data set.
    fn line(&mut self, text: impl std::fmt::Display) {
        _ = writeln!(self.out, "{}", visible(&text.to_string()));
    }

    fn json(&mut self, value: &impl serde::Serialize) {
        _ = crate::json::write(&mut self.out, value).and_then(|()| writeln!(self.out));
    }

    fn fault(&mut self, fault: Message) {
        _ = self.out.flush();
        _ = writeln!(io::stderr(), "error: {fault}");
        self.code = self.code.max(dataset::failure(fault.into()).exit_code());
    }

    fn each(&mut self, paths: &[PathBuf], act: impl Fn(&mut Self, &Path) -> dataset::Result<()>) {
        for path in paths {
            act(self, path).unwrap_or_else(|fault| self.fault(*fault));
        }
    }

    fn removed(&mut self, path: &Path, what: &str, removal: Removal) {
        self.line(format_args!("{}: {what}, {} segment file(s) removed", path.display(), removal.removed));
        for spared in removal.spared {
            self.line(format_args!("  left alone, as it may be another data set's: {}", spared.display()));
        }
    }
}

impl Command {
    pub fn run(self) -> u8 {
        let mut console = Console { out: BufWriter::new(io::stdout().lock()), code: 0 };
        self.act(&mut console).unwrap_or_else(|fault| console.fault(*fault));
        _ = console.out.flush();
        console.code
    }

    fn act(self, console: &mut Console) -> dataset::Result<()> {
        match self {
            Command::Describe { datasets, format } => {
                console.each(&datasets, |console, path| {
                    Dataset::open(path).map(|found| describe(console, &found, format))
                });
            }
            Command::Dump { dataset, options } => {
                Dataset::open(&dataset)?.dump(&options, &mut console.out)?
            }
            Command::Copy { from, to, if_exists, options } => {
                let from = Dataset::open(&from)?;
                from.copy(&to, &options, if_exists)?;
                console.line(format_args!("{}: {} row(s) copied", to.display(), from.descriptor.rows()));
            }
            Command::Truncate { datasets } => {
                console.each(&datasets, |console, path| {
                    Dataset::truncate(path).map(|it| console.removed(path, "truncated", it))
                });
            }
            Command::Delete { datasets } => {
                console.each(&datasets, |console, path| {
                    Dataset::delete(path).map(|it| console.removed(path, "deleted", it))
                });
            }
            Command::Check { mut files, config } => {
                if files.is_empty() || config.is_some() {
                    files.insert(0, Configuration::named(config.as_deref()).ok_or_else(nothing_to_check)?);
                }
                console.each(&files, check);
            }
            Command::Orphans(orphans) => orphans.list(console)?,
        }
        Ok(())
    }
}

fn nothing_to_check() -> Message {
    Message::fatal(
        "dataset.configuration",
        "name a data set, or a configuration with --config or APT_CONFIG_FILE",
    )
}

fn check(console: &mut Console, path: &Path) -> dataset::Result<()> {
    let (faults, summary) = if dataset::is_descriptor(path) {
        let found = Dataset::open(path)?;
        (
            found.faults(),
            format!(
                "{} row(s) in {} segment file(s)",
                found.descriptor.rows(),
                found.descriptor.files().count()
            ),
        )
    } else {
        let found = Configuration::load(path)?;
        let partitions = found.partitions().map_or(0, |partitions| partitions.len());
        (found.faults(), format!("{} node(s), {partitions} partition(s)", found.nodes.len()))
    };
    if faults.is_empty() {
        console.line(format_args!("{}: ok, {summary}", path.display()));
    }
    faults.into_iter().for_each(|fault| console.fault(fault));
    Ok(())
}

fn describe(console: &mut Console, dataset: &Dataset, format: Format) {
    let descriptor = &dataset.descriptor;
    if format == Format::Json {
        let mut all = serde_json::json!(descriptor);
        all["rows"] = descriptor.rows().into();
        return console.json(&all);
    }
    console.line(format_args!("{}: {} row(s)", dataset.path.display(), descriptor.rows()));
    console.line(format_args!("  format version {}, created {:.0}", descriptor.version, descriptor.created));
    if let Some(configuration) = &descriptor.configuration {
        let nodes: Vec<_> = configuration.nodes.iter().map(|node| node.name.as_str()).collect();
        console.line(format_args!("  configuration {}: {}", configuration.file.display(), nodes.join(", ")));
    }
    descriptor
        .columns
        .iter()
        .for_each(|column| console.line(format_args!("  column {}: {}", column.name, column.ty)));
    for segment in &descriptor.segments {
        let how =
            segment.partition_by.as_ref().map_or("round-robin".to_owned(), |column| format!("by {column}"));
        console.line(format_args!(
            "  segment {}, {:.0}: {} partition(s), {how}",
            segment.number, segment.created, segment.partitions
        ));
        for file in &segment.files {
            let path = dataset.locate(file);
            console.line(format_args!(
                "    partition {}: {} row(s), {} bytes, {}",
                file.partition,
                file.rows,
                file.bytes,
                path.display()
            ));
        }
    }
}

impl Orphans {
    fn list(self, console: &mut Console) -> dataset::Result<()> {
        let configuration = Configuration::find(self.config.as_deref())?;
        let mut orphans =
            dataset::orphans(configuration.as_ref(), &self.search, self.older_than.unwrap_or_default())?;
        for orphan in &mut orphans {
            if self.delete {
                orphan.delete().unwrap_or_else(|fault| console.fault(*fault));
            }
            if self.format == Format::Json {
                console.json(orphan);
                continue;
            }
            let state = match &orphan.keep {
                Some(why) => format!("  kept: {why}"),
                None => if orphan.deleted { "  deleted" } else { "" }.to_owned(),
            };
            let (hours, minutes) = (orphan.age_seconds / 3600, orphan.age_seconds / 60 % 60);
            let age = format!("{}d {}h {minutes}m", hours / 24, hours % 24);
            console.line(format_args!(
                "{}  {}  {age}  {} bytes{state}",
                orphan.path.display(),
                orphan.descriptor,
                orphan.bytes
            ));
        }
        let deleted = orphans.iter().filter(|orphan| orphan.deleted).count();
        let scope = if configuration.is_none() {
            "; without --config or APT_CONFIG_FILE, only *.ds.parts folders were searched"
        } else {
            ""
        };
        _ = console.out.flush();
        _ = writeln!(io::stderr(), "{} orphan(s), {deleted} deleted{scope}", orphans.len());
        Ok(())
    }
}
