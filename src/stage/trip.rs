//! A row, with what the stages made of it.

use std::borrow::Cow;
use std::sync::Arc;

use serde::Serialize;
use smallvec::SmallVec;

use super::{Action, Judgement, Mapping};
use crate::engine::{SchemaInfo, Verdict};
use crate::log::Level;
use crate::message::Message;
use crate::rows::{Finding, Rejection, Row};

/// Where a row went.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Route {
    Passed,
    Rejected,
    Skipped,
}

/// A row on its way through the stages.
#[derive(Debug)]
pub struct Trip {
    pub row: Row,
    /// One for each stage that it has been through. A part's start where it was cut.
    #[doc(hidden)]
    pub steps: SmallVec<[Step; 1]>,
}

/// What one stage made of a row.
#[derive(Debug)]
pub struct Step {
    /// The stage's place in the run.
    pub stage: usize,
    pub route: Route,
    pub verdict: Option<Verdict>,
    /// Those about the row itself. Its schema's warnings are shared with other rows.
    pub own_findings: Vec<Finding>,
    pub omitted: u64,
    pub error_count: Option<u64>,
    pub schema: Option<Arc<SchemaInfo>>,
    pub(super) schema_level: Level,
    pub(super) unchecked: Vec<String>,
    /// False for a row whose parts count in its place.
    pub(super) is_counted: bool,
    is_last: bool,
    pub(super) continues: bool,
}

impl Trip {
    pub(super) fn new(row: Row) -> Trip {
        Trip { row, steps: SmallVec::new() }
    }

    pub fn route(&self) -> Route {
        self.steps.last().map_or(Route::Passed, |step| step.route)
    }

    /// The verdict of the last stage that gave one.
    pub fn verdict(&self) -> Option<Verdict> {
        self.steps.iter().rev().find_map(|step| step.verdict)
    }

    /// The messages of all the stages, with their levels.
    pub fn findings(&self) -> impl Iterator<Item = (Level, &Message)> {
        self.steps.iter().flat_map(Step::findings)
    }

    /// Roughly how much memory it takes.
    pub(super) fn weight(&self) -> usize {
        let findings = self.steps.iter().flat_map(|step| &step.own_findings);
        self.row.weight() + findings.map(|it| size_of::<Finding>() + 2 * it.message.text.len()).sum::<usize>()
    }

    pub(super) fn is_counted(&self) -> bool {
        self.steps.last().is_none_or(|step| step.is_counted)
    }

    /// Whether a stage wants no row to be read after this one.
    pub(super) fn is_last(&self) -> bool {
        self.steps.iter().any(|step| step.is_last)
    }

    /// Whether the next stage is to get it.
    pub(super) fn goes_on(&self) -> bool {
        self.route() == Route::Passed && self.is_counted()
    }
}

impl Step {
    /// What the stage at this place in the run makes of a judgement.
    pub fn new(stage: usize, mapping: &Mapping, judgement: Judgement) -> Step {
        let Judgement {
            verdict,
            messages,
            mut findings,
            omitted,
            error_count,
            schema,
            unchecked,
            action,
            is_last,
            continues,
        } = judgement;
        let is_refused = verdict == Some(Verdict::Refused) || action == Action::Reject;
        let mapped =
            |message: Message| Finding { level: mapping.level(message.condition, is_refused), message };
        if !messages.is_empty() {
            findings.splice(..0, messages.into_iter().map(mapped));
        }
        let mut step = Step {
            stage,
            route: if matches!(action, Action::Pass | Action::Publish) {
                Route::Passed
            } else {
                Route::Skipped
            },
            verdict,
            own_findings: findings,
            omitted,
            error_count,
            schema,
            unchecked,
            schema_level: mapping.on_warning,
            is_counted: matches!(action, Action::Pass | Action::Skip),
            is_last,
            continues,
        };
        let is_schema_rejected = mapping.on_warning >= Level::Reject && !step.schema_warnings().is_empty();
        if is_refused || is_schema_rejected || step.own_findings.iter().any(|it| it.level >= Level::Reject) {
            (step.route, step.is_counted) = (Route::Rejected, true);
        }
        step
    }

    /// The row's own findings, and then its schema's warnings.
    pub fn findings(&self) -> impl Iterator<Item = (Level, &Message)> {
        let own = self.own_findings.iter().map(|finding| (finding.level, &finding.message));
        own.chain(self.schema_warnings().iter().map(|warning| (self.schema_level, warning)))
    }

    /// Lets `take` have what a reject target is told about the row.
    pub fn with_rejection<T>(&self, stage: &str, take: impl FnOnce(&Rejection) -> T) -> T {
        let Step { verdict, omitted, error_count, .. } = *self;
        take(&Rejection { stage, verdict, findings: &self.reasons(), omitted, error_count })
    }

    /// What a reject carries with it: its own findings, and its schema's warnings if they count against it.
    pub(crate) fn reasons(&self) -> Cow<'_, [Finding]> {
        if self.schema_level < Level::Reject {
            return Cow::Borrowed(&self.own_findings);
        }
        self.findings().map(|(level, message)| Finding { level, message: message.clone() }).collect()
    }

    pub(super) fn schema_warnings(&self) -> &[Message] {
        self.schema.as_ref().map_or(&[], |schema| &schema.warnings)
    }
}
