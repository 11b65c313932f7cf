//! The flags that say how a command prints what it finds.

use super::ci::{CiWriter, GitHub, JUnit, Sarif};
use crate::log::Level;

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum MessageFormat {
    /// For people
    #[default]
    Text,
    /// One JSON object a line
    Json,
    /// Annotations for GitHub Actions
    Github,
    /// SARIF 2.1.0, for code scanning
    Sarif,
    /// JUnit XML, for test reports
    Junit,
    /// Schematron's own report, for one document
    Svrl,
}

#[derive(Clone, Copy, Default, clap::Args)]
#[command(about = None, long_about = None)]
pub struct PrintOptions {
    /// How to print what is found
    #[arg(long, value_enum, ignore_case = true, default_value_t)]
    pub format: MessageFormat,
    /// Print only rejects and errors: no warnings, progress or summary
    #[arg(long, short)]
    pub quiet: bool,
}

impl PrintOptions {
    pub fn shows(&self, level: Level) -> bool {
        !self.quiet || level >= Level::Reject
    }

    pub fn ci_writer(&self) -> Option<Box<dyn CiWriter>> {
        match self.format {
            MessageFormat::Text | MessageFormat::Json | MessageFormat::Svrl => None,
            MessageFormat::Github => Some(Box::new(GitHub)),
            MessageFormat::Sarif => Some(Box::new(Sarif::default())),
            MessageFormat::Junit => Some(Box::new(JUnit::default())),
        }
    }
}
