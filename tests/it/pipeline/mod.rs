//! Sources, the stage and targets, through the command line.

mod ci;
#[cfg(unix)]
mod containment;
#[cfg(unix)]
mod faults;
mod if_exists;
mod limits;
mod mapping;
pub mod packing;
#[cfg(feature = "parquet")]
mod parquet;
mod printing;
mod properties;
mod rejects;
mod schema_check;
#[cfg(unix)]
mod signals;
mod sources;
mod tables;
mod targets;
mod wrappers;

use std::collections::BTreeMap;
use std::fs;
use std::io::{Cursor, Write};

use serde_json::{Value, json};

use crate::support::{Ran, SCHEMA, Site, gzip, json_lines, utf16};

const GOOD: &str = "<qty>1</qty>";
const BAD: &str = "<qty>10</qty>";

/// The words of a `validate` command with the site's schema.
fn validating(words: &str) -> String {
    format!("validate --schema qty.xsd {words}")
}

#[track_caller]
fn validate(site: &Site, words: &str, code: i32) -> Ran {
    site.run(&validating(words), code)
}

/// For each row, the ID of its first message, or else its verdict.
#[track_caller]
fn results(site: &Site, words: &str, code: i32) -> Vec<String> {
    results_of(&validate(site, &format!("{words} --format json"), code))
}

fn results_of(ran: &Ran) -> Vec<String> {
    let result =
        |row: &Value| row["messages"][0]["id"].as_str().or(row["verdict"].as_str()).map(String::from);
    json_lines(&ran.out).iter().map(|row| result(row).unwrap()).collect()
}

/// The values of one key, without quotes.
fn column(rows: &[Value], key: &str) -> Vec<String> {
    rows.iter().map(|row| row[key].as_str().map_or_else(|| row[key].to_string(), String::from)).collect()
}

/// The files under `folder`, by their relative paths.
fn tree(site: &Site, folder: &str) -> BTreeMap<String, Vec<u8>> {
    let root = site.path(folder);
    let entries = walkdir::WalkDir::new(&root).into_iter().map(Result::unwrap);
    let named = |entry: walkdir::DirEntry| {
        let name = entry.path().strip_prefix(&root).unwrap().to_string_lossy().replace('\\', "/");
        (name, fs::read(entry.path()).unwrap())
    };
    entries.filter(|entry| entry.file_type().is_file()).map(named).collect()
}

fn names(site: &Site, folder: &str) -> Vec<String> {
    tree(site, folder).into_keys().collect()
}

/// The temporary folders and the locks that are anywhere on the site.
fn leftovers(site: &Site) -> usize {
    let entries = walkdir::WalkDir::new(site.path("")).into_iter().flatten();
    let names = entries.map(|entry| entry.file_name().to_string_lossy().into_owned());
    names.filter(|name| name.starts_with(".xmlgate-tmp") || name.starts_with(".xmlgate-lock")).count()
}

/// The rows of a CSV or TSV file, as another program reads them.
fn csv_rows(site: &Site, name: &str) -> Vec<Value> {
    let delimiter = if name.ends_with(".tsv") { b'\t' } else { b',' };
    let mut reader = csv::ReaderBuilder::new().delimiter(delimiter).from_path(site.path(name)).unwrap();
    let header = reader.headers().unwrap().clone();
    reader.records().map(|row| header.iter().zip(&row.unwrap()).collect()).collect()
}

fn keys(row: &Value) -> String {
    row.as_object().unwrap().keys().cloned().collect::<Vec<_>>().join(",")
}

pub fn zip(entries: &[(&str, &str)]) -> Vec<u8> {
    packing::zip_of(&entries.iter().map(|(name, text)| (*name, text.as_bytes())).collect::<Vec<_>>())
}

/// `document`, made longer than `size` by a comment.
fn padded(document: &str, size: usize) -> String {
    format!("<!--{}-->{document}", "x".repeat(size))
}

/// Runs a line of `sh` in which `$X` is xmlgate's `validate` with the site's schema.
#[cfg(unix)]
#[track_caller]
fn shell(site: &Site, line: &str, code: i32) -> Ran {
    let mut command = std::process::Command::new("sh");
    let folder = std::path::Path::new(env!("CARGO_BIN_EXE_xmlgate")).parent().unwrap();
    command.env("PATH", format!("{}:{}", folder.display(), std::env::var("PATH").unwrap()));
    command.env("X", format!("xmlgate {}", validating(""))).env("TERM", "xterm").env_remove("NO_COLOR");
    Ran::of(command.args(["-c", line]).current_dir(site.path("")), code)
}

/// A run on one thread that has come to the named pipe `gate`, and waits for a document from it.
#[cfg(unix)]
struct Paused {
    child: std::process::Child,
    gate: fs::File,
}

#[cfg(unix)]
impl Paused {
    fn at_gate(site: &Site, words: &str) -> Paused {
        use std::process::Stdio;
        shell(site, "test -p gate || mkfifo gate", 0);
        let mut command = site.command(&validating(&format!("{words} --threads 1 --format json")));
        let child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        Paused { child, gate: fs::File::create(site.path("gate")).unwrap() }
    }

    #[track_caller]
    fn resume(mut self, code: i32) -> Ran {
        self.gate.write_all(GOOD.as_bytes()).unwrap();
        drop(self.gate);
        Ran::ended(self.child, code)
    }
}
