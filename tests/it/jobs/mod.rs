//! Jobs that run unattended, through the command line.

#[cfg(feature = "mail")]
mod alerts;
mod cases;
mod export;
mod files;
mod handlers;
mod limits;
mod log;
mod morning;
mod params;
mod report;
mod senders;
mod sequences;
#[cfg(feature = "mail")]
mod smtp;

use serde_json::Value;

use crate::support::{Ran, SCHEMA, Site, json_lines, utf16};

/// The ID of the message about each bad document.
const TOO_LARGE: &str = "xsd.range";

impl Site {
    /// Writes `NAME.toml`, a job over `in` with these further keys above and below its stage's heading.
    fn job(&self, name: &str, top: &str, stage: &str) {
        let stage = format!("[[stage]]\nname = 'check'\ntype = 'validate'\nschema = 'qty.xsd'\n{stage}\n");
        self.write(&format!("{name}.toml"), format!("input = 'in'\n{top}\n{stage}"));
    }

    /// The entries `id` of the last run in the default log of `job`.
    fn logged(&self, job: &str, id: &str) -> Vec<Value> {
        let mut entries = self.lines(&format!("logs/{job}.jsonl"));
        let run = entries.last().unwrap()["run"].clone();
        entries.retain(|entry| entry["run"] == run && entry["id"] == id);
        entries
    }

    fn end(&self, job: &str) -> Value {
        self.logged(job, "run.end").remove(0)["event"].take()
    }
}
