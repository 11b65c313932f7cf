//! `xmlgate schema check`, `xmlgate schema columns` and `xmlgate schema fetch`.

mod columns;
mod each;
mod findings;

use std::path::PathBuf;

use super::print::{PrintOptions, count, tell};
use crate::engine::{Validator, ValidatorOptions};
use crate::message::{Condition, Message};
use crate::schematron::{EVERY_PHASE, is_rules};
use findings::{BAD_SCHEMA, Findings};

/// The validator's flags that say nothing about a schema.
const DOCUMENT_FLAGS: [&str; 11] = [
    "schematron",
    "now",
    "informational_reports",
    "schema",
    "follow_hints",
    "root",
    "schema_optional",
    "well_formed_only",
    "allow",
    "grammar_cache",
    "max_messages",
];

#[derive(clap::Subcommand)]
#[command(after_help = "Example:\n  xmlgate schema check order.xsd")]
pub enum Command {
    /// Compile XSD files or Schematron rules together, and report every problem
    #[command(after_help = "Example:\n  xmlgate schema check --level strict order.xsd")]
    Check(Box<Check>),
    /// Print the columns that `validate` writes with these options; without any, those of --all-fields
    #[command(after_help = "Example:\n  xmlgate schema columns statement.xsd --record Entry")]
    Columns(Box<columns::Columns>),
    /// Download a schema with all that it imports, and write a catalog for it
    #[command(after_help = "Example:\n  xmlgate schema fetch https://example.com/order.xsd --into schemas")]
    Fetch(Fetch),
}

#[derive(clap::Args)]
#[command(mut_args(|flag| if DOCUMENT_FLAGS.contains(&flag.get_id().as_str()) { flag.hide(true) } else { flag }))]
pub struct Check {
    /// The XSD and Schematron files; with --each, also folders
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Check each file, and each .xsd and .sch file in a folder, as a schema of its own
    #[arg(long)]
    each: bool,
    #[command(flatten)]
    print: PrintOptions,
    #[command(flatten)]
    options: ValidatorOptions,
}

#[derive(clap::Args)]
pub struct Fetch {
    /// The schema's http or https address
    url: String,
    /// The folder for the copies and their catalog.xml
    #[arg(long, value_name = "DIR")]
    into: PathBuf,
    /// Trust the authorities in this PEM file too
    #[arg(long, value_name = "FILE")]
    ca_file: Option<PathBuf>,
}

impl Command {
    pub fn run(self) -> u8 {
        match self {
            Command::Check(check) if check.each => check.run_each(),
            Command::Check(check) => check.run(),
            Command::Columns(columns) => columns.run(),
            Command::Fetch(fetch) => fetch.run(),
        }
    }
}

impl Check {
    fn run(mut self) -> u8 {
        let mut findings = Findings::new(self.print);
        if let Some(folder) = self.files.iter().find(|path| path.is_dir()) {
            return findings
                .refuse(format!("{} is a folder; add --each to check the schemas in it", folder.display()));
        }
        let name = self.files[0].display().to_string();
        self.options.schema.extend(self.files);
        let (loaded, messages) = load(self.options);
        findings.schema(&name, loaded.is_some(), &messages);
        let warnings = messages.iter().filter(|message| message.condition == Condition::Warning).count();
        let (verdict, figure) = match loaded.as_ref().and_then(Validator::schema) {
            Some(schema) => ("loads", count(schema.files.len(), "file")),
            None => ("does not load", count(messages.len() - warnings, "error")),
        };
        let summary = format!("The schema {verdict}: {figure}, {}.", count(warnings, "warning"));
        let code = findings.finish(&summary, loaded.is_some());
        // Freeing a large schema takes time, and the process is about to end.
        std::mem::forget(loaded);
        code
    }
}

/// The validator if the schema loads, and all that is wrong with the schema either way.
fn load(mut options: ValidatorOptions) -> (Option<Validator>, Vec<Message>) {
    let limits = options.limits;
    options.schematron.extend(options.schema.extract_if(.., |file| is_rules(file, &limits)));
    options.phase = options.phase.or(Some(EVERY_PHASE.to_owned())).filter(|_| !options.schematron.is_empty());
    match Validator::new(options) {
        Ok(validator) => {
            let warnings = validator.schema().map(|schema| schema.warnings.clone()).unwrap_or_default();
            (Some(validator), warnings)
        }
        Err(error) => (None, error.messages),
    }
}

impl Fetch {
    #[cfg(feature = "fetch")]
    fn run(self) -> u8 {
        use std::io::Write;

        use crate::resolve::fetch::{FetchError, fetch};
        use findings::{NOT_WRITTEN, line};

        let fetched = match fetch(&self.url, &self.into, self.ca_file.as_deref(), &Default::default()) {
            Ok(fetched) => fetched,
            Err(error) => {
                tell(&format!("error: {error}"));
                return if matches!(error, FetchError::Source(_)) { BAD_SCHEMA } else { NOT_WRITTEN };
            }
        };
        let mut out = std::io::stdout().lock();
        _ = fetched.files.iter().try_for_each(|file| writeln!(out, "{}", file.display()));
        fetched.missing.iter().for_each(|message| tell(&line(message)));
        let saved = count(fetched.files.len(), "file");
        tell(&format!("Saved {saved}. Validate with --catalog {}", fetched.catalog.display()));
        if fetched.missing.is_empty() { 0 } else { BAD_SCHEMA }
    }

    #[cfg(not(feature = "fetch"))]
    fn run(self) -> u8 {
        tell("error: this build cannot download; build it with the cargo feature `fetch`");
        BAD_SCHEMA
    }
}
