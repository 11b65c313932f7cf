//! One commit for a run: whatever happens to it, each row is published once.

mod appends;
#[cfg(target_os = "linux")]
mod crashes;
mod drop_folder;

use std::fs;

use crate::support::{SCHEMA, Site};

/// Pairs of an output and a reject target, with each form once in each role.
const TARGETS: &[(&str, &str)] = &[
    ("o/out.csv", "r/rejects"),
    ("o/out", "r/rejects.csv"),
    #[cfg(feature = "parquet")]
    ("o/out.ds", "r/rejects.jsonl"),
    #[cfg(feature = "parquet")]
    ("o/out.parquet", "r/rejects.ds"),
];

/// Writes a document that holds `quantity`, by which it is known. It is not UTF-8, so as a reject it fits in no cell.
pub fn add(site: &Site, name: &str, quantity: i32) {
    let start = b"<?xml version='1.0' encoding='ISO-8859-1'?><!--\xe9-->";
    site.write(name, [start, format!("<qty>{quantity}</qty>").as_bytes()].concat());
}

/// Two folders with files of the same names, and `lax.xsd`, which passes quantities up to 19.
fn two_days() -> Site {
    let site = Site::new("");
    site.write("lax.xsd", SCHEMA.replace("\"9\"", "\"19\""));
    for (day, first) in [("mon", 1), ("tue", 2)] {
        for (name, tens) in [("a", 0), ("b", 10), ("c", 20)] {
            add(&site, &format!("{day}/{name}.xml"), first + tens);
        }
    }
    site
}

/// The quantities in the documents of a target, sorted, as a later run reads them.
#[track_caller]
pub fn quantities(site: &Site, target: &str) -> Vec<i32> {
    let copy = tempfile::tempdir().unwrap();
    let mut command = site.command(&format!("validate {target} --well-formed-only --output"));
    let ran = command.arg(copy.path().join("rows")).output().unwrap();
    let said = String::from_utf8_lossy(&ran.stderr);
    assert!(ran.status.success() || said.contains("run.no-input"), "{target}: {ran:?}");
    in_files(&copy.path().join("rows"))
}

/// The quantities in the visible documents under a folder, sorted.
pub fn in_files(folder: &std::path::Path) -> Vec<i32> {
    let is_visible = |entry: &walkdir::DirEntry| !entry.file_name().to_string_lossy().starts_with('.');
    let files = walkdir::WalkDir::new(folder).min_depth(1).into_iter().filter_entry(is_visible).flatten();
    let quantity = |file: walkdir::DirEntry| {
        let text = String::from_utf8_lossy(&fs::read(file.path()).unwrap()).into_owned();
        text.split("<qty>").nth(1).unwrap().split('<').next().unwrap().parse().unwrap()
    };
    let mut all: Vec<_> =
        files.filter(|it| it.path().extension() == Some("xml".as_ref())).map(quantity).collect();
    all.sort_unstable();
    all
}

/// The staging folders, journals and receipts that are anywhere on the site.
pub fn litter(site: &Site) -> Vec<String> {
    let entries = walkdir::WalkDir::new(site.path("")).into_iter().flatten();
    let names = entries.map(|entry| entry.file_name().to_string_lossy().into_owned());
    let kinds = [".xmlgate-tmp", ".xmlgate-commit", ".xmlgate-receipt"];
    names.filter(|name| kinds.iter().any(|kind| name.starts_with(kind))).collect()
}
