//! Fills the template, and writes the page.

use std::io::Read;
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use minijinja::value::Serde;
use minijinja::{Environment, context};
use sha2::{Digest, Sha256};

use super::list::{MAX_REJECTS, RejectList, minute};
use super::overview::Overview;
use crate::log::LogError;
use crate::message::visible;

const TEMPLATE: &str = include_str!("page.html");
const STYLE: &str = include_str!("page.css");
const SCRIPT: &str = include_str!("page.js");

/// What marks any page of ours, and a sender's, within its first bytes.
const OURS: &str = r#"name="generator" content="xmlgate""#;
const OF_A_SENDER: &str = r#"data-page="sender""#;

pub(super) enum Subject<'a> {
    Runs(&'a Overview<'a>),
    /// The page then has nothing of the runs but the times at which the first and the last started.
    Sender {
        name: &'a str,
        period: [&'a str; 2],
    },
}

pub(super) fn write(
    path: &Path,
    subject: &Subject,
    list: &RejectList,
    notes: &[String],
) -> Result<(), LogError> {
    let not_written =
        |e: &dyn std::fmt::Display| LogError::NotWritten(format!("cannot write {}: {e}", path.display()));
    let page = render(subject, list, notes).map_err(|e| not_written(&e))?;
    crate::log::typed::replace(path, &page).map_err(|e| not_written(&e))
}

/// Refuses a `path` that holds anything but a page of ours.
pub(super) fn check_replaceable(path: &Path) -> Result<(), LogError> {
    if !path.exists() || start_of(path).is_some_and(|start| start.is_empty() || start.contains(OURS)) {
        return Ok(());
    }
    Err(LogError::Setup(format!("{} exists and is no report; choose another name", path.display())))
}

pub(super) fn is_of_a_sender(path: &Path) -> bool {
    start_of(path).is_some_and(|start| start.contains(OURS) && start.contains(OF_A_SENDER))
}

fn start_of(path: &Path) -> Option<String> {
    let mut start = Vec::new();
    std::fs::File::open(path.is_file().then_some(path)?).ok()?.take(200).read_to_end(&mut start).ok()?;
    Some(String::from_utf8_lossy(&start).into())
}

fn render(
    subject: &Subject,
    list: &RejectList,
    notes: &[String],
) -> Result<String, Box<dyn std::error::Error>> {
    let (overview, sender) = match subject {
        Subject::Runs(overview) => (Some(overview), None),
        Subject::Sender { name, period } => {
            (None, Some(context! { name => *name, period => Serde(period), causes => Serde(list.causes()) }))
        }
    };
    // A browser turns CRLF into LF before it hashes a script, and a checkout may have done the opposite.
    let script = SCRIPT.replace("\r\n", "\n");
    let values = context! {
        overview => Serde(overview),
        sender,
        notes => Serde(notes),
        found => list.count,
        most_listed => MAX_REJECTS,
        // Without `<`, no text can end the script element that holds it.
        data => serde_json::to_string(list)?.replace('<', "\\u003c"),
        style => STYLE,
        script_hash => format!("sha256-{}", BASE64_STANDARD.encode(Sha256::digest(&script))),
        script,
    };
    let mut templates = Environment::new();
    templates.add_filter("visible", |text: &str| visible(text).into_owned());
    templates.add_filter("grouped", |number: u64| indicatif::HumanCount(number).to_string());
    templates.add_filter("minute", minute);
    templates.add_filter("axis_top", axis_top);
    templates.add_function("percent", percent);
    // The name's ending turns escaping on.
    Ok(templates.render_named_str("page.html", TEMPLATE, values)?)
}

/// The top of an axis that has to hold `rate`.
fn axis_top(rate: f64) -> f64 {
    [0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5].into_iter().find(|&top| rate <= top).unwrap_or(1.0)
}

/// With as many decimals as it takes not to show a few rejects as 0%, nor nearly all as 100%.
fn percent(part: f64, whole: f64) -> String {
    let percent = if whole > 0.0 { 100.0 * part / whole } else { 0.0 };
    let distance = percent.min(100.0 - percent);
    let decimals = if distance > 0.0 { (-distance.log10()).ceil().clamp(1.0, 8.0) as usize } else { 1 };
    format!("{}%", format!("{percent:.decimals$}").trim_end_matches('0').trim_end_matches('.'))
}
