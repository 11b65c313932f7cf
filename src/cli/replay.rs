//! `xmlgate replay`.

use super::validate;
use crate::stage::Plan;

#[derive(clap::Args)]
#[command(
    mut_arg("input", |arg| arg.value_name("REJECTS").num_args(1).help("The reject target: a folder, or a table")),
    mut_arg("output", |arg| arg.required(true)),
    mut_arg("rejects", |arg| arg.hide(true)),
    mut_arg("max_rows", |arg| arg.hide(true)),
    after_help = "Example:\n  xmlgate replay out/rejects.csv --schema order.xsd --output out/mended"
)]
#[group(skip)]
pub struct Command {
    #[command(flatten)]
    validate: validate::Command,
}

impl Command {
    pub fn run(self) -> u8 {
        self.validate.run_as("replay", Plan::into_replay)
    }
}
