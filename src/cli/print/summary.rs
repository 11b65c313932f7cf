//! The last lines of a run.

use std::io::{self, Write};

use anstyle::AnsiColor;

use super::lines::count;
use super::text::style;
use crate::engine::CacheStats;
use crate::log::Level;
use crate::message::shown;
use crate::rows::FailureKind;
use crate::stage::Summary;

const CAUSES_SHOWN: usize = 5;

pub(super) fn write(out: &mut impl Write, summary: &Summary, is_traced: bool) -> io::Result<()> {
    let (word, style) = match &summary.failure {
        // Its message has said it all.
        Some(failure) if failure.kind == FailureKind::Setup => return Ok(()),
        Some(_) => ("Failed", style(Level::Fatal)),
        None if summary.counts.rejected > 0 => ("Finished", style(Level::Warning)),
        None => ("Finished", AnsiColor::Green.on_default().bold()),
    };
    writeln!(out, "{style}{word}{style:#} in {:.2} s: {}", summary.time.as_secs_f64(), summary.counts)?;
    for stage in &summary.stages {
        if summary.stages.len() > 1 {
            writeln!(out, "  stage {}: {}", shown(&stage.name), stage.counts)?;
        }
        let causes = &stage.causes[..stage.causes.len().min(CAUSES_SHOWN)];
        let width = causes.iter().map(|cause| shown(&cause.id).len()).max().unwrap_or(0);
        for cause in causes {
            writeln!(out, "  {:>6}  {:width$}  {}", cause.rows, shown(&cause.id), shown(&cause.example))?;
        }
    }
    for unchecked in summary.unchecked.iter().take(CAUSES_SHOWN) {
        writeln!(out, "  {unchecked}")?;
    }
    if let more @ 1.. = summary.unchecked.len().saturating_sub(CAUSES_SHOWN) {
        writeln!(out, "  {} went unchecked too; the log names them", count(more, "more namespace"))?;
    }
    if summary.without_records > 0 {
        writeln!(out, "  {} file(s) had no record", summary.without_records)?;
    }
    if summary.left_alone > 0 {
        writeln!(out, "  {} other file(s) left alone; see --pattern", summary.left_alone)?;
    }
    let CacheStats { hits, misses, evictions } = summary.cache;
    if evictions > 0 || (is_traced && misses > 0) {
        let figures = [(hits, "hit"), (misses, "miss"), (evictions, "eviction")];
        writeln!(out, "  grammar cache: {}", figures.map(|(it, noun)| count(it as usize, noun)).join(", "))?;
    }
    Ok(())
}
