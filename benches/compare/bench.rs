//! A scratch folder, and the timing of commands in it.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use tempfile::TempDir;

pub const LARGE: usize = 40_000_000;
const ROUNDS: usize = 5;

pub struct Bench(TempDir);

impl Bench {
    pub fn new() -> Bench {
        Bench(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Returns the size.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> f64 {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().unwrap_or(Path::new(""))).unwrap();
        std::fs::write(path, &content).unwrap();
        content.as_ref().len() as f64
    }

    /// The best time of each command, in seconds. They take turns, so that noise hits them alike.
    pub fn race<const N: usize>(&self, commands: [&str; N]) -> [f64; N] {
        let mut best = [f64::INFINITY; N];
        for _ in 0..ROUNDS {
            for (command, best) in commands.iter().zip(&mut best) {
                *best = best.min(self.time(command));
            }
        }
        best
    }

    /// Runs a command on one core, or on two if it says `--threads 2`. `DIR/*` stands for the
    /// folder's files, `out` starts empty, and `=> N` at the end is the exit code if that is not 0.
    pub fn time(&self, line: &str) -> f64 {
        let (line, code) =
            line.split_once(" => ").map_or((line, 0), |(line, code)| (line, code.parse().unwrap()));
        let mut command = Command::new("taskset");
        command.args(["-c", if line.contains("--threads 2") { "0,1" } else { "0" }]);
        for word in line.split(' ') {
            match word.strip_suffix("/*") {
                Some(folder) => command.args(self.files(folder)),
                None => command.arg(if word == "xmlgate" { env!("CARGO_BIN_EXE_xmlgate") } else { word }),
            };
        }
        _ = std::fs::remove_dir_all(self.path("out"));
        std::fs::create_dir(self.path("out")).unwrap();
        command.current_dir(self.0.path()).stdout(Stdio::null()).stderr(Stdio::null());
        let start = Instant::now();
        let status = command.status().unwrap();
        let seconds = start.elapsed().as_secs_f64();
        assert_eq!(status.code(), Some(code), "{line}");
        seconds
    }

    pub fn files(&self, folder: &str) -> Vec<PathBuf> {
        let entries = std::fs::read_dir(self.path(folder)).unwrap();
        let mut files: Vec<_> =
            entries.map(|entry| Path::new(folder).join(entry.unwrap().file_name())).collect();
        files.sort();
        files
    }
}

/// The best time of some work in this process.
pub fn time_here(mut work: impl FnMut()) -> f64 {
    let once = |_| {
        let start = Instant::now();
        work();
        start.elapsed().as_secs_f64()
    };
    (0..ROUNDS).map(once).fold(f64::INFINITY, f64::min)
}

pub fn header(titles: &[&str]) {
    println!("| {} |\n|---|{}", titles.join(" | "), "--:|".repeat(titles.len() - 1));
}

pub fn row(name: &str, figures: &[f64]) {
    let shown =
        |figure: &f64| format!("{figure:.*}", if *figure < 2.0 { 2 } else { usize::from(*figure < 100.0) });
    println!("| {name} | {} |", figures.iter().map(shown).collect::<Vec<_>>().join(" | "));
}
