//! Several children in a row that do not fit for one reason: they are one fault.

use super::Pass;
use super::automaton::leaves;
use super::labels::Label;
use super::recovery::{Fault, Seen};
use super::wording;
use crate::xsd::grammar::{NodeId, Progress};
use crate::xsd::schema::{ElementId, Term, TypeId};

/// Each candidate has its content model built, and a long list of them explains nothing.
const MOST_CANDIDATES: usize = 64;

/// The children from an unexpected one on that share its cause.
pub struct Run<'f> {
    /// How many follow the first.
    pub followers: usize,
    pub last: &'f Seen,
    /// The elements that could come here and could hold them all.
    pub wrappers: Vec<ElementId>,
}

impl Pass<'_, '_, '_> {
    /// The run that starts with `first`, which does not fit after `set`. `later` are the faults after it.
    pub(super) fn run<'f>(
        &self,
        ty: TypeId,
        first: &'f Seen,
        set: &[Progress],
        later: &'f [Fault],
    ) -> Run<'f> {
        let mut run = Run { followers: 0, last: first, wrappers: self.wrappers(ty, set, first.label) };
        // An observer may cut the children into records, and each of those needs its own message.
        if self.settings.observer.is_some() {
            return run;
        }
        let is_late = self.overtaken_by(ty, set, first.label).is_some();
        for fault in later {
            let Fault::Unexpected { child, set: after, meant: None, .. } = fault else { break };
            let holds = |&wrapper: &ElementId| self.declares(self.grammar.schema()[wrapper].ty, child.label);
            let is_alike = match is_late {
                true => self.overtaken_by(ty, set, child.label).is_some(),
                false => run.wrappers.iter().any(holds),
            };
            if !is_alike || **after != *set || child.number != run.last.number + 1 {
                break;
            }
            run.wrappers.retain(holds);
            (run.followers, run.last) = (run.followers + 1, child);
        }
        run
    }

    /// If the type has no element `label`: the elements that may come after `set` and do have one.
    pub(super) fn wrappers(&self, ty: TypeId, set: &[Progress], label: Label) -> Vec<ElementId> {
        if !self.is_heard() || self.work.labels.name(label).is_none() || self.declares(ty, label) {
            return Vec::new();
        }
        let (schema, model) = (self.grammar.schema(), self.grammar.model(ty));
        let heads =
            self.next_leaves(ty, set).into_iter().filter_map(|leaf| match model.particle(leaf).term {
                Term::Element(head) => Some(head),
                _ => None,
            });
        let candidates = heads.flat_map(|head| wording::concrete(schema, head)).take(MOST_CANDIDATES);
        candidates.filter(|&element| self.declares(schema[element].ty, label)).collect()
    }

    /// The leaf that took the last child, if an element `label` belongs before that in their sequence.
    pub(super) fn overtaken_by(&self, ty: TypeId, set: &[Progress], label: Label) -> Option<NodeId> {
        let model = self.grammar.model(ty);
        let (leaf, _) = leaves(self.grammar, &self.work.labels, ty, label).next()?;
        let last = set.iter().find_map(|progress| progress.leaf)?;
        let is_earlier = leaf < last && !model.is_all() && !model.are_alternatives(last, leaf);
        (is_earlier && model.is_element(leaf)).then_some(last)
    }

    /// Whether the type has an element `label`, other than by a wildcard.
    pub(super) fn declares(&self, ty: TypeId, label: Label) -> bool {
        leaves(self.grammar, &self.work.labels, ty, label)
            .any(|(leaf, _)| self.grammar.model(ty).is_element(leaf))
    }
}
