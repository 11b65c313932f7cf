//! `xmlgate replay`.

use std::path::PathBuf;

use super::print::Printer;
use super::{signals, validate};
use crate::job::{Job, JobOptions, ParamOptions, replay};
use crate::log::Level;
use crate::message::Message;
use crate::rows::Failure;
use crate::stage::{Kind, Plan, StageOptions, ValidateOptions, Watcher};

const EXAMPLES: &str = "Examples:
  xmlgate replay out/rejects.csv --job orders.toml
  xmlgate replay out/rejects.csv --schema order.xsd --output out/mended";

#[derive(clap::Args)]
#[command(
    mut_arg("input", |arg| arg.value_name("REJECTS").num_args(1).help("The reject target: a folder, or a table")),
    mut_arg("output", |arg| arg.required_unless_present("job")),
    mut_arg("param", |arg| arg.requires("job")),
    mut_arg("paramfile", |arg| arg.requires("job")),
    mut_arg("rejects", |arg| arg.hide(true)),
    mut_arg("max_rows", |arg| arg.hide(true)),
    after_help = EXAMPLES
)]
#[group(skip)]
pub struct Command {
    /// Send the rows through the stages of this job, and append to its targets
    #[arg(long, value_name = "JOB.toml")]
    job: Option<PathBuf>,
    #[command(flatten)]
    params: ParamOptions,
    #[command(flatten)]
    validate: validate::Command,
}

impl Command {
    pub fn run(self) -> u8 {
        let mut printer = Printer::new(self.validate.print);
        let (run, warning) = match self.load() {
            Ok(loaded) => loaded,
            Err(failure) => return printer.failure(&failure),
        };
        warning.inspect(|warning| printer.message(None, Level::Warning, warning));
        let is_traced = run.is_traced();
        let summary = run.run_watched(&mut printer, signals::stop()).summary;
        printer.summary(&summary, is_traced);
        printer.finish();
        validate::exit_code(&summary)
    }

    fn load(self) -> Result<(Job, Option<Message>), Failure> {
        let (flags, log) = self.validate.into_plan();
        if self.job.is_some() && sets_stages(&flags) {
            let text = "with --job, the stages are the job's: leave out --schema, --script and the other options of a stage";
            return Err(Failure::setup("run.options", text));
        }
        let options =
            JobOptions { params: self.params, threads: flags.options.threads, log, ..JobOptions::default() };
        replay(&flags, self.job.as_deref(), &options)
    }
}

/// Whether any flag but `--allow` and the names of the error columns says how to judge the rows.
fn sets_stages(flags: &Plan) -> bool {
    flags.stages.iter().any(|stage| {
        let mut plain = ValidateOptions::default();
        plain.validator.allow =
            stage.kind.as_validate().map(|it| it.validator.allow.clone()).unwrap_or_default();
        let usual = StageOptions { columns: stage.options.columns.clone(), ..StageOptions::default() };
        stage.kind != Kind::Validate(plain.into()) || stage.options != usual
    })
}
