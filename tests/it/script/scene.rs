//! A folder with a job of one script stage, and what a run of it leaves.

use serde_json::Value;

use crate::support::{Ran, Site};

pub const ORDERS: &str = "id,amount\na,10\nb,200\nc,30\nd,400\n";

pub struct Scene(pub Site);

pub struct Run {
    pub ran: Ran,
    pub passed: Vec<Value>,
    pub rejects: Vec<Value>,
    pub log: Vec<Value>,
}

impl Scene {
    pub fn new(script: &str) -> Scene {
        Scene(Site::new("")).with("rules.js", script).with("in.csv", ORDERS)
    }

    pub fn with(self, name: &str, content: impl AsRef<[u8]>) -> Scene {
        self.0.write(name, content);
        self
    }

    /// Runs the script over `in.csv`, with `keys` added to its stage, and insists on the exit code.
    #[track_caller]
    pub fn run(&self, keys: &str, code: i32) -> Run {
        self.job("input = ['in.csv']\noutput = 'passed.jsonl'", keys, code)
    }

    #[track_caller]
    pub fn job(&self, top: &str, keys: &str, code: i32) -> Run {
        let stage = "name = 'rules'\ntype = 'script'\nscript = 'rules.js'\nrejects = 'rejects.jsonl'";
        let job = format!("log = 'log.jsonl'\nif-exists = 'overwrite'\n{top}\n[[stage]]\n{stage}\n{keys}\n");
        self.0.write("job.toml", job);
        self.command("run job.toml", code)
    }

    #[track_caller]
    pub fn command(&self, words: &str, code: i32) -> Run {
        let ran = Ran::of(self.0.command(words).env("TZ", "UTC"), code);
        let [passed, rejects, log] = ["passed.jsonl", "rejects.jsonl", "log.jsonl"]
            .map(|name| if self.0.path(name).exists() { self.0.lines(name) } else { Vec::new() });
        Run { ran, passed, rejects, log }
    }
}

impl Run {
    pub fn logged(&self, id: &str) -> Vec<Value> {
        self.log.iter().filter(|entry| entry["id"] == id).cloned().collect()
    }

    /// Read, passed, rejected and skipped.
    pub fn counts(&self) -> [u64; 4] {
        let end = &self.logged("run.end")[0]["event"];
        ["read", "passed", "rejected", "skipped"].map(|key| end[key].as_u64().unwrap())
    }
}

/// One column of `rows`, as texts between spaces.
pub fn column(rows: &[Value], name: &str) -> String {
    let text = |row: &Value| row[name].as_str().map_or_else(|| row[name].to_string(), String::from);
    rows.iter().map(text).collect::<Vec<_>>().join(" ")
}
