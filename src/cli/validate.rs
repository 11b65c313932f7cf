//! `xmlgate validate`.

use std::path::Path;

use super::print::{PrintOptions, Printer};
use super::signals;
use crate::log::{JobLog, LogOptions, RunName};
use crate::stage::{
    Kind, Plan, RunOptions, ScriptOptions, StageOptions, StagePlan, Summary, ValidateOptions,
};

const NAME: &str = "validate";
const HAS_REJECTS: u8 = 1;

const EXAMPLES: &str = "Examples:
  xmlgate validate incoming --schema order.xsd --output passed --rejects rejects.jsonl
  xmlgate validate orders.csv --column xml --schema order.xsd --rejects rejects.csv";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Command {
    #[command(flatten)]
    pub print: PrintOptions,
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
        let mut printer = Printer::new(self.print);
        let (plan, options) = self.into_plan();
        let apart = options.log.as_deref().map_or(Ok(()), |log| plan.check_log(log));
        let log = match apart.and_then(|()| Ok(JobLog::open(&options, RunName::new(NAME), Path::new("."))?)) {
            Ok(log) => log,
            Err(failure) => return printer.failure(&failure),
        };
        let summary = plan.run(&log, &mut printer, signals::stop());
        printer.summary(&summary, options.trace);
        printer.finish();
        exit_code(&summary)
    }

    pub fn into_plan(self) -> (Plan, LogOptions) {
        let stage = |name: &str, kind| StagePlan { name: name.into(), options: self.stage.clone(), kind };
        let mut stages = vec![stage(NAME, Kind::Validate(self.validate.into()))];
        if self.script.script.is_some() {
            stages.push(stage("script", Kind::Script(self.script, Default::default())));
        }
        (Plan { options: self.run, stages, ..Plan::default() }, self.log)
    }
}

pub fn exit_code(summary: &Summary) -> u8 {
    match summary.exit_code() {
        0 if summary.counts.rejected > 0 => HAS_REJECTS,
        code => signals::exit_code(code),
    }
}
