//! `--format json`: one line for each row.

use std::io;

use serde::Serialize;

use crate::engine::Verdict;
use crate::log::Level;
use crate::message::Message;
use crate::stage::{ProcessedRow, Route};

#[derive(Serialize)]
struct Line<'a> {
    source: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    row: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    record: Option<u64>,
    verdict: Option<Verdict>,
    route: Route,
    messages: Vec<Leveled<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    omitted: Option<u64>,
}

#[derive(Serialize)]
struct Leveled<'a> {
    #[serde(flatten)]
    message: &'a Message,
    level: Level,
}

pub(super) fn write(out: &mut Vec<u8>, processed: &ProcessedRow, omitted: u64) -> io::Result<()> {
    let line = Line {
        source: processed.row.source(),
        row: processed.row.origin.row,
        record: processed.row.origin.record,
        verdict: processed.verdict(),
        route: processed.route(),
        messages: processed.findings().map(|(level, message)| Leveled { message, level }).collect(),
        omitted: (omitted > 0).then_some(omitted),
    };
    crate::json::write(out, &line).map(|()| out.push(b'\n'))
}
