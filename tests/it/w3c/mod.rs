//! The W3C's conformance suites, run through `Validator`. They are not part of the repository, so these tests are
//! ignored unless they are asked for. See docs/conformance.md.

mod xml;
mod xpath;
mod xsd;

use std::collections::BTreeMap;
use std::env;
use std::io::{Write, stderr};
use std::path::PathBuf;

use xmlgate::limits::Limits;
use xmlgate::xml::{Input, Tree};

/// One case of a suite, and what went wrong with it, if anything did.
struct Judged {
    id: String,
    failure: Option<String>,
}

/// The suite's folder, from an environment variable.
fn suite_folder(variable: &str) -> PathBuf {
    let folder = env::var_os(variable).and_then(|folder| std::fs::canonicalize(folder).ok());
    folder.unwrap_or_else(|| panic!("{variable} must name the suite's folder (see docs/conformance.md)"))
}

/// Whether the case is among those asked for: all, unless XMLGATE_W3C_ONLY lists parts of their IDs.
fn is_wanted(id: &str) -> bool {
    env::var("XMLGATE_W3C_ONLY").map_or(true, |parts| parts.split(',').any(|part| id.contains(part)))
}

/// Prints past the test harness, which would show it only for a failing test.
fn say(line: &str) {
    stderr().write_all(format!("{line}\n").as_bytes()).unwrap();
}

fn parse(mut bytes: &[u8]) -> Tree {
    Tree::parse(Input::Bytes(&mut bytes), &Limits::default(), |_, _| false).expect("a well-formed catalogue")
}

/// Passes if the cases that fail are exactly the known ones, which are lines of `id<TAB>reason`.
fn settle(suite: &str, results: &[Judged], known: &str) {
    let mut known: BTreeMap<_, _> = (known.lines())
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
        .map(|line| line.split_once('\t').expect("a known failure has a reason"))
        .filter(|(id, _)| is_wanted(id))
        .collect();
    let mut surprises = Vec::new();
    for Judged { id, failure } in results {
        match (failure, known.remove(id.as_str())) {
            (Some(failure), None) => surprises.push(format!("{id}: {failure}")),
            (None, Some(_)) => surprises.push(format!("{id}: passes now; take it off the known failures")),
            _ => {}
        }
    }
    surprises.extend(known.keys().map(|id| format!("{id}: is a known failure, but not a case")));
    let right = results.iter().filter(|result| result.failure.is_none()).count();
    say(&format!("{suite}: {right} of {} cases right", results.len()));
    assert!(!results.is_empty() || !is_wanted(""), "the suite has no cases");
    assert!(surprises.is_empty(), "{} surprises:\n{}", surprises.len(), surprises.join("\n"));
}
