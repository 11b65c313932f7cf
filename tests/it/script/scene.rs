//! A folder with a job of one script stage, and what a run of it leaves.

use serde_json::Value;
use tempfile::TempDir;

pub const ORDERS: &str = "id,amount\na,10\nb,200\nc,30\nd,400\n";

pub struct Scene(pub TempDir);

pub struct Run {
    pub code: i32,
    /// Standard output and standard error.
    pub printed: String,
    pub passed: Vec<Value>,
    pub rejects: Vec<Value>,
    pub log: Vec<Value>,
}

impl Scene {
    pub fn new(script: &str) -> Scene {
        Scene(tempfile::tempdir().unwrap()).with("rules.js", script).with("in.csv", ORDERS)
    }

    pub fn with(self, name: &str, content: impl AsRef<[u8]>) -> Scene {
        std::fs::write(self.0.path().join(name), content).unwrap();
        self
    }

    /// Runs the script over `in.csv`, with `keys` added to its stage.
    pub fn run(&self, keys: &str) -> Run {
        self.job("input = ['in.csv']\noutput = 'passed.jsonl'", keys)
    }

    pub fn job(&self, top: &str, keys: &str) -> Run {
        let stage = "name = 'rules'\ntype = 'script'\nscript = 'rules.js'\nrejects = 'rejects.jsonl'";
        let job = format!("log = 'log.jsonl'\nif-exists = 'overwrite'\n{top}\n[[stage]]\n{stage}\n{keys}\n");
        std::fs::write(self.0.path().join("job.toml"), job).unwrap();
        self.command("run job.toml")
    }

    pub fn command(&self, line: &str) -> Run {
        let mut command = assert_cmd::cargo::cargo_bin_cmd!("xmlgate");
        let output = command.current_dir(&self.0).env("TZ", "UTC").args(line.split(' ')).output().unwrap();
        let lines = |name| {
            let text = std::fs::read_to_string(self.0.path().join(name)).unwrap_or_default();
            text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
        };
        Run {
            code: output.status.code().expect("an exit, not a crash"),
            printed: String::from_utf8([output.stdout, output.stderr].concat()).unwrap(),
            passed: lines("passed.jsonl"),
            rejects: lines("rejects.jsonl"),
            log: lines("log.jsonl"),
        }
    }
}

impl Run {
    #[track_caller]
    pub fn exits(self, code: i32) -> Run {
        assert_eq!(self.code, code, "{}", self.printed);
        self
    }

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
