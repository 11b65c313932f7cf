//! One self-contained page about a run.

mod rejects;

use std::io::Read;
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use minijinja::value::Serde;
use minijinja::{Environment, context};
use sha2::{Digest, Sha256};

use crate::log::{Cause, History, LogError, RunRecord};
use crate::message::visible;
use rejects::Rejects;

const PAGE: &str = include_str!("page.html");
const STYLE: &str = include_str!("page.css");
const SCRIPT: &str = include_str!("page.js");
const TREND_RUNS: usize = 60;

/// Writes the page about the run `run` of the job log at `log`, or about its last, to `output`.
pub fn report(log: &Path, run: Option<&str>, output: &Path) -> Result<(), LogError> {
    let history = History::read(log)?;
    let run = history.run(run)?;
    if !is_replaceable(output) {
        return Err(LogError::Setup(format!(
            "{} exists and is no report; choose another name",
            output.display()
        )));
    }
    let not_written =
        |e: &dyn std::fmt::Display| LogError::NotWritten(format!("cannot write {}: {e}", output.display()));
    let page = render(&history, run).map_err(|e| not_written(&e))?;
    crate::log::typed::replace(output, &page).map_err(|e| not_written(&e))
}

/// Whether `path` holds nothing, or a page of ours.
fn is_replaceable(path: &Path) -> bool {
    let Ok(found) = path.metadata() else { return true };
    let mut start = Vec::new();
    found.is_file()
        && std::fs::File::open(path).and_then(|file| file.take(200).read_to_end(&mut start)).is_ok()
        && (start.is_empty()
            || String::from_utf8_lossy(&start).contains(r#"name="generator" content="xmlgate""#))
}

fn render(history: &History, run: &RunRecord) -> Result<String, Box<dyn std::error::Error>> {
    let rejects = Rejects::read(history, run);
    let trend = trend(history, run);
    let rates = trend.iter().map(|past| past.counts.rejected as f64 / past.counts.read.max(1) as f64);
    // A browser turns CRLF into LF before it hashes a script, and a checkout may have done the opposite.
    let script = SCRIPT.replace("\r\n", "\n");
    let values = context! {
        run => Serde(run),
        status => run.status.to_string(),
        causes => Serde(causes(run)),
        top_rate => round_up(rates.fold(0.0, f64::max)),
        trend => Serde(trend),
        notes => Serde(&rejects.notes),
        // Without `<`, no text can end the script element that holds it.
        data => serde_json::to_string(&rejects)?.replace('<', "\\u003c"),
        style => STYLE,
        script_hash => format!("sha256-{}", BASE64_STANDARD.encode(Sha256::digest(&script))),
        script,
    };
    let mut templates = Environment::new();
    templates.add_filter("visible", |text: &str| visible(text).into_owned());
    templates.add_filter("grouped", |number: u64| indicatif::HumanCount(number).to_string());
    templates.add_filter("minute", minute);
    templates.add_function("percent", percent);
    // The name's ending turns escaping on.
    Ok(templates.render_named_str("page.html", PAGE, values)?)
}

/// The job's last runs, up to `run`.
fn trend<'h>(history: &'h History, run: &RunRecord) -> Vec<&'h RunRecord> {
    let backwards = history.runs().iter().rev().skip_while(|other| other.run != run.run);
    let mut trend: Vec<_> = backwards.filter(|other| other.job == run.job).take(TREND_RUNS).collect();
    trend.reverse();
    trend
}

/// The causes of all stages together, the commonest first.
fn causes(run: &RunRecord) -> Vec<Cause> {
    let mut causes: Vec<Cause> = run.stages.iter().flat_map(|stage| stage.causes.clone()).collect();
    causes.sort_by(|a, b| a.id.cmp(&b.id));
    causes.dedup_by(|later, kept| {
        let is_same = later.id == kept.id;
        kept.rows += if is_same { later.rows } else { 0 };
        is_same
    });
    causes.sort_by_key(|cause| std::cmp::Reverse(cause.rows));
    causes
}

/// The top of an axis that has to hold `rate`.
fn round_up(rate: f64) -> f64 {
    [0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5].into_iter().find(|&top| rate <= top).unwrap_or(1.0)
}

/// With as many decimals as it takes not to show a few rejects as 0%, nor nearly all as 100%.
fn percent(part: f64, whole: f64) -> String {
    let percent = if whole > 0.0 { 100.0 * part / whole } else { 0.0 };
    let distance = percent.min(100.0 - percent);
    let decimals = if distance > 0.0 { (-distance.log10()).ceil().clamp(1.0, 8.0) as usize } else { 1 };
    format!("{}%", format!("{percent:.decimals$}").trim_end_matches('0').trim_end_matches('.'))
}

fn minute(time: &str) -> String {
    time.parse::<jiff::Timestamp>()
        .map(|time| time.strftime("%Y-%m-%d %H:%M UTC").to_string())
        .unwrap_or_default()
}
