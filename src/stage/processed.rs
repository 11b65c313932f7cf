//! A row, with what the stages made of it.

use std::borrow::Cow;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::{Action, Judgement, Mapping};
use crate::engine::{SchemaInfo, Verdict};
use crate::log::Level;
use crate::message::Message;
use crate::records::Surveyed;
use crate::rows::{Failure, Finding, Rejection, Row};

/// Where a row went.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Route {
    Passed,
    Rejected,
    Skipped,
}

/// What goes from one operator to the next: a row, or a failure that ends the run. The row is boxed since it is
/// large, and is handed on a dozen times.
pub(super) type Item = Result<Box<ProcessedRow>, Failure>;

/// A row on its way through the stages.
#[derive(Debug)]
pub struct ProcessedRow {
    pub row: Row,
    /// One for each stage that it has been through. For a record, the list starts at the stage that cut it.
    #[doc(hidden)]
    pub steps: SmallVec<[Step; 1]>,
    /// How many rows it stands for. Consecutive records that pass and are only counted may travel as one.
    pub(crate) count: u64,
    pub(super) role: Role,
}

/// What a row is to the counts and to the targets.
#[derive(Debug)]
pub(super) enum Role {
    /// It is counted, and goes to the output or to the rejects.
    Row,
    /// A record whose file goes to the output in its place. It is counted, and written only if it is rejected.
    InFile { is_edited: bool },
    /// A file whose records have taken its place. Only its messages are left.
    Split,
    /// A file whose records are counted in its place, and that has yet to lose those that did not pass.
    Unassembled(Box<Assembly>),
    /// The same file, ready for the output.
    Assembled,
}

/// What it takes to put a file together without some of its records.
#[derive(Debug)]
pub(super) struct Assembly {
    pub surveyed: Surveyed,
    /// The places of the stages that judged the whole file, which what is left must pass too, each with its case.
    pub stages: Vec<(usize, Option<usize>)>,
}

/// What one stage made of a row.
#[derive(Debug, Serialize, Deserialize)]
pub struct Step {
    /// The stage's place in the run.
    pub stage: usize,
    pub route: Route,
    pub verdict: Option<Verdict>,
    /// Those about the row itself. Its schema's warnings are shared with other rows.
    pub own_findings: Vec<Finding>,
    pub omitted: u64,
    pub error_count: Option<u64>,
    #[serde(skip)]
    pub schema: Option<Arc<SchemaInfo>>,
    pub(super) schema_level: Level,
    pub(super) unchecked: Vec<String>,
    /// False for a file whose records count in its place.
    pub(super) is_counted: bool,
    pub(super) is_last: bool,
}

impl ProcessedRow {
    pub(super) fn new(row: Row) -> Box<ProcessedRow> {
        Box::new(ProcessedRow { row, steps: SmallVec::new(), count: 1, role: Role::Row })
    }

    /// Adds what the stage at this place in the run makes of `judgement`.
    pub(super) fn add_step(&mut self, stage: usize, mapping: &Mapping, mut judgement: Judgement) {
        let is_first = self.steps.is_empty() && self.row.origin.record.is_none();
        if let Some(prior) = self.row.origin.prior.as_ref().filter(|_| is_first) {
            let is_news = |it: &&Finding| prior.is_held_up && !judgement.messages.contains(&it.message);
            judgement.findings.extend(prior.details.messages.iter().filter(is_news).cloned());
            let warning = |message: &Message| Finding { message: message.clone(), level: Level::Warning };
            judgement.findings.extend(prior.warnings.iter().map(warning));
        }
        self.steps.push(Step::new(stage, mapping, judgement));
    }

    /// Takes back the steps of a file from `stage` on, since it turns out to be rejected there as a whole.
    pub(super) fn reject_at(&mut self, stage: usize, mapping: &Mapping, judgement: Judgement) {
        self.steps.retain(|step| step.stage < stage);
        self.steps.iter_mut().for_each(|step| step.is_counted = true);
        self.role = Role::Row;
        self.add_step(stage, mapping, Judgement { action: Action::Reject, ..judgement });
    }

    /// Whether it is a reject that this run of a replay leaves as it is.
    pub(super) fn is_passed_over(&self) -> bool {
        self.row.origin.prior.as_ref().is_some_and(|prior| prior.is_passed_over)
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
        matches!(self.role, Role::Row | Role::InFile { .. }) && !self.is_passed_over()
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
        } = judgement;
        let is_refused = verdict == Some(Verdict::Refused) || action == Action::Reject;
        let mapped =
            |message: Message| Finding { level: mapping.level(message.condition, is_refused), message };
        if !messages.is_empty() {
            findings.splice(..0, messages.into_iter().map(mapped));
        }
        let mut step = Step {
            stage,
            route: if action == Action::Pass { Route::Passed } else { Route::Skipped },
            verdict,
            own_findings: findings,
            omitted,
            error_count,
            schema,
            unchecked,
            schema_level: mapping.on_warning,
            is_counted: true,
            is_last,
        };
        let is_schema_rejected = mapping.on_warning >= Level::Reject && !step.schema_warnings().is_empty();
        if is_refused || is_schema_rejected || step.own_findings.iter().any(|it| it.level >= Level::Reject) {
            step.route = Route::Rejected;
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
        take(&Rejection { run: None, stage, verdict, findings: &self.reasons(), omitted, error_count })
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
