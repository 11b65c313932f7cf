//! Data sets, through the command line.

mod commands;
mod configuration;
mod faults;
mod numbers;
mod orphans;
mod rows;

use std::collections::BTreeSet;
use std::fs;
use std::io::Write;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::{Ran, Site, json_lines};

const TWO_NODES: &str = r#"{
  node "n0" { fastname "h" pools "" resource disk "d0" {pools ""} resource scratchdisk "." {pools ""} }
  node "n1" { fastname "h" pools "" resource disk "d1" {pools ""} resource scratchdisk "." {pools ""} }
}"#;
const CHECK: &str = "--column xml --schema qty.xsd";

/// JSON Lines with an `id`, one of five `key`s, and a valid document.
fn table(ids: Range<u64>) -> String {
    ids.map(|id| format!("{}\n", json!({"id": id, "key": format!("k{}", id % 5), "xml": "<qty>1</qty>"})))
        .collect()
}

fn numbers(ids: Range<u64>) -> Vec<u64> {
    ids.collect()
}

#[track_caller]
fn wait_until(is_so: impl Fn() -> bool) {
    let came_about = (0..12_000).any(|_| is_so() || (std::thread::sleep(Duration::from_millis(5)), false).1);
    assert!(came_about, "waited in vain");
}

/// A site with `two.apt`, and its disks `d0` and `d1`.
struct Cluster(Site);

impl std::ops::Deref for Cluster {
    type Target = Site;

    fn deref(&self) -> &Site {
        &self.0
    }
}

impl Cluster {
    fn new() -> Cluster {
        let site = Site::new("");
        site.write("two.apt", TWO_NODES);
        ["d0", "d1"].iter().for_each(|disk| fs::create_dir(site.path(disk)).unwrap());
        Cluster(site)
    }

    /// With `a.ds` over the two nodes.
    fn with(ids: Range<u64>) -> Cluster {
        let site = Cluster::new();
        site.store(&table(ids), "--output a.ds --config two.apt", 0);
        site
    }

    #[track_caller]
    fn store(&self, rows: &str, flags: &str, code: i32) -> Ran {
        self.write("rows.jsonl", rows);
        self.run(&format!("validate rows.jsonl {CHECK} {flags}"), code)
    }

    /// A run into `a.ds` that has taken these rows from a pipe, has begun both its files, and waits for more.
    fn start_writer(&self, ids: Range<u64>, if_exists: &str) -> Child {
        let before = self.files();
        let flags =
            format!("--input-format jsonl {CHECK} --output a.ds --config two.apt --if-exists {if_exists}");
        let mut command = self.command(&format!("validate - {flags}"));
        let mut child = command.stdin(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        child.stdin.as_mut().unwrap().write_all(table(ids).as_bytes()).unwrap();
        let is_begun = |path: &&PathBuf| fs::read(path).is_ok_and(|bytes| bytes.contains(&b'\n'));
        wait_until(|| self.files().difference(&before).filter(is_begun).count() == 2);
        child
    }

    #[track_caller]
    fn dump(&self, words: &str) -> Vec<Value> {
        json_lines(&self.run(&format!("dataset dump {words}"), 0).out)
    }

    #[track_caller]
    fn ids(&self, words: &str) -> Vec<u64> {
        self.dump(words).iter().map(|row| row["id"].as_u64().unwrap()).collect()
    }

    fn descriptor(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    /// The files that a descriptor lists, in its order.
    fn listed(&self, name: &str) -> Vec<PathBuf> {
        let segments = self.descriptor(name)["segments"].take();
        let files = segments.as_array().unwrap().iter().flat_map(|it| it["files"].as_array().unwrap());
        files.map(|file| self.path(file["path"].as_str().unwrap())).collect()
    }

    /// All that is on the two disks.
    fn files(&self) -> BTreeSet<PathBuf> {
        let entries = |disk| fs::read_dir(self.path(disk).canonicalize().unwrap()).unwrap();
        ["d0", "d1"].into_iter().flat_map(entries).map(|entry| entry.unwrap().path()).collect()
    }

    fn rename(&self, from: &str, to: &str) {
        fs::create_dir_all(self.path(to).parent().unwrap()).unwrap();
        fs::rename(self.path(from), self.path(to)).unwrap();
    }
}

fn name(path: &Path) -> &str {
    path.file_name().unwrap().to_str().unwrap()
}

fn kill(mut child: Child) {
    child.kill().and_then(|()| child.wait()).unwrap();
}
