//! `xmlgate validate`.

use std::path::Path;

use super::print::{Format, Printer};
use super::signals;
use crate::log::{JobLog, LogOptions, RunName};
use crate::rows::Failure;
use crate::stage::{Kind, Plan, RunOptions, ScriptOptions, StageOptions, StagePlan, ValidateOptions};

const NAME: &str = "validate";
const HAS_REJECTS: u8 = 1;

const EXAMPLES: &str = "Examples:
  xmlgate validate incoming --schema order.xsd --output passed --rejects rejects.jsonl
  xmlgate validate orders.csv --column xml --schema order.xsd --rejects rejects.csv";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Command {
    /// What to print about the rows: their messages, or one line of JSON for each
    #[arg(long, value_enum, ignore_case = true, default_value_t)]
    format: Format,
    #[command(flatten)]
    run: RunOptions,
    #[command(flatten)]
    stage: StageOptions,
    #[command(flatten)]
    log: LogOptions,
    #[command(flatten)]
    validate: ValidateOptions,
    #[command(flatten)]
    script: ScriptOptions,
}

impl Command {
    pub fn run(self) -> u8 {
        self.run_as(NAME, Ok)
    }

    /// Runs the plan that `adapt` makes of the one that the flags give.
    pub fn run_as(self, job: &str, adapt: fn(Plan) -> Result<Plan, Failure>) -> u8 {
        let stage = |name: &str, kind| StagePlan { name: name.into(), options: self.stage.clone(), kind };
        let mut stages = vec![stage(NAME, Kind::Validate(self.validate.into()))];
        if self.script.script.is_some() {
            stages.push(stage("script", Kind::Script(self.script, Default::default())));
        }
        let plan = Plan { options: self.run, stages, ..Plan::default() };
        let mut printer = Printer::new(self.format);
        let with_log = |plan: Plan| {
            self.log.log.as_deref().map_or(Ok(()), |log| plan.check_log(log))?;
            Ok((plan, JobLog::open(&self.log, RunName::new(job), Path::new("."))?))
        };
        let (plan, log) = match adapt(plan).and_then(with_log) {
            Ok(ready) => ready,
            Err(failure) => return printer.failure(&failure),
        };
        let summary = plan.run(&log, &mut printer, signals::stop());
        printer.summary(&summary);
        match summary.exit_code() {
            0 if summary.counts.rejected > 0 => HAS_REJECTS,
            code => signals::exit_code(code),
        }
    }
}
