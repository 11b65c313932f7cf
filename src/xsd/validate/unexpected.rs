//! The messages for children that do not fit their parent's content model.

use std::rc::Rc;

use super::automaton::leaves;
use super::recovery::{Fault, Seen};
use super::report::{Rank, Spot};
use super::runs::Run;
use super::{Pass, wording};
use crate::message::{Id, Message, shown};
use crate::xml::Reader;
use crate::xsd::grammar::{NodeId, Progress};
use crate::xsd::schema::{ElementId, NameId, Term, TypeId};

/// A name that more elements can hold says nothing of which was meant.
const MOST_WRAPPERS: usize = 3;

/// A child that does not fit, and what else is known of it.
struct UnexpectedChild<'f> {
    child: &'f Seen,
    set: &'f [Progress],
    meant: Option<NameId>,
    run: Run<'f>,
    /// If it is missing elsewhere: the child that it should come before, or none for the end.
    belongs_before: Option<Option<&'f Seen>>,
}

impl UnexpectedChild<'_> {
    /// The earlier child that it should have come before.
    fn missed_before(&self) -> Option<&Seen> {
        self.belongs_before.flatten().filter(|next| next.spot.position < self.child.spot.position)
    }
}

impl Pass<'_, '_, '_> {
    /// Reports the faults of the innermost element's children. An element that is missing in one
    /// place and unexpected in another is one fault, and so is one that stands in for another.
    pub(super) fn report_child_faults(&mut self, reader: &Reader<'_>, ty: TypeId, faults: &[Fault]) {
        let mut is_told = vec![false; faults.len()];
        let (model, mut rest) = (self.grammar.model(ty), 0);
        while let Some(fault) = faults.get(rest) {
            rest += 1;
            let Fault::Unexpected { child, set, meant, restarts } = fault else { continue };
            let gap = self.gap_for(ty, child, faults, &is_told);
            let stands_alone = gap.is_some() || meant.is_some();
            let run = self.run(ty, child, set, if stands_alone { &[] } else { &faults[rest..] });
            rest += run.followers;
            let mut unexpected = UnexpectedChild { child, set, meant: *meant, run, belongs_before: None };
            if let Some((gap, before)) = gap {
                (is_told[gap], unexpected.belongs_before) = (true, Some(before));
            } else if let Some(early) = self.overtaken_by(ty, set, child.label) {
                // The element that came too early is not missed again in its own place.
                let is_it = |fault: &Fault| matches!(fault, Fault::Missing { particle, .. } if model.leading_leaves(*particle).contains(&early));
                faults[rest..].iter().position(is_it).inspect(|gap| is_told[rest + gap] = true);
            } else if let Some(Fault::Missing { particle, .. }) = faults.get(rest) {
                // Its message names the missing element as the one that was expected.
                let leading = model.leading_leaves(*particle);
                let is_next =
                    |&leaf: &NodeId| set.iter().any(|from| !model.routes(from, Some(leaf)).is_empty());
                is_told[rest] |= meant.is_none() && !model.is_all() && leading.iter().any(is_next);
            }
            // An element that comes too late is reported where it was first missed.
            let position = unexpected.missed_before().map_or(child.spot.position, |next| next.spot.position);
            // A fault that stands for several children is their parent's, and not that of one record.
            let depth = child.spot.depth - usize::from(*restarts);
            self.report_at(|pass| {
                (
                    Spot { position, depth, rank: Rank::At(position), ..child.spot.clone() },
                    pass.unexpected(reader, ty, &unexpected),
                )
            });
        }
        for (fault, _) in faults.iter().zip(is_told).filter(|&(_, is_told)| !is_told) {
            if let Fault::Missing { particle, before } = fault {
                self.report_at(|pass| pass.missing(reader, ty, *particle, before.as_deref()));
            }
        }
    }

    /// The fault that says that an element like `child` is missing.
    fn gap_for<'f>(
        &self,
        ty: TypeId,
        child: &Seen,
        faults: &'f [Fault],
        is_told: &[bool],
    ) -> Option<(usize, Option<&'f Seen>)> {
        let model = self.grammar.model(ty);
        let takes_it = |particle| {
            let leading = model.leading_leaves(particle);
            leaves(self.grammar, &self.work.labels, ty, child.label).any(|(leaf, _)| leading.contains(&leaf))
        };
        faults.iter().enumerate().find_map(|(index, fault)| match fault {
            Fault::Missing { particle, before } if !is_told[index] && takes_it(*particle) => {
                Some((index, before.as_ref().map(Rc::as_ref)))
            }
            _ => None,
        })
    }

    pub(super) fn next_leaves(&self, ty: TypeId, set: &[Progress]) -> Vec<NodeId> {
        let model = self.grammar.model(ty);
        // A stand-in for an envelope has lost the children that came before.
        let takes_any = self.work.frames.len() <= self.unchecked_depth;
        model
            .leaves()
            .filter(|&leaf| takes_any || set.iter().any(|from| !model.routes(from, Some(leaf)).is_empty()))
            .collect()
    }

    /// The names of the declared elements that may come after `set`.
    pub(super) fn expected_names(&self, ty: TypeId, set: &[Progress]) -> Vec<NameId> {
        self.next_leaves(ty, set).into_iter().flat_map(|leaf| self.names_of(ty, leaf)).collect()
    }

    pub(super) fn names_of(&self, ty: TypeId, leaf: NodeId) -> Vec<NameId> {
        let schema = self.grammar.schema();
        match self.grammar.model(ty).particle(leaf).term {
            Term::Element(head) => {
                wording::concrete(schema, head).map(|element| schema[element].name).collect()
            }
            Term::Wildcard(_) | Term::Group(_) => Vec::new(),
        }
    }

    /// What the leaves take, in words, each once.
    fn choices(&self, reader: &Reader<'_>, ty: TypeId, leaves: &[NodeId]) -> Vec<String> {
        let (schema, mut choices) = (self.grammar.schema(), Vec::new());
        for &leaf in leaves {
            if let Term::Wildcard(wildcard) = self.grammar.model(ty).particle(leaf).term {
                choices.push(wording::wildcard(schema, &schema[wildcard], "element"));
            }
            choices.extend(
                self.names_of(ty, leaf)
                    .into_iter()
                    .map(|name| wording::spelling(schema, reader, name, false)),
            );
        }
        let mut seen = foldhash::HashSet::default();
        choices.retain(|choice| seen.insert(choice.clone()));
        choices
    }

    fn parent_name(&self, reader: &Reader<'_>) -> String {
        shown(reader.name_at(self.work.frames.len() - 1))
    }

    fn unexpected(&self, reader: &Reader<'_>, ty: TypeId, unexpected: &UnexpectedChild<'_>) -> Message {
        let (schema, model) = (self.grammar.schema(), self.grammar.model(ty));
        let UnexpectedChild { child, set, meant, ref run, .. } = *unexpected;
        let (name, parent) = (shown(&child.name), self.parent_name(reader));
        let mut choices = self.choices(reader, ty, &self.next_leaves(ty, set));
        if set.iter().any(|from| !model.routes(from, None).is_empty()) {
            choices.push(format!("the end of {parent}"));
        }
        let mut expected = wording::one_of(&choices, "nothing that a document can hold");
        let leaf = leaves(self.grammar, &self.work.labels, ty, child.label).next().map(|(leaf, _)| leaf);
        let local = child.name.rsplit(':').next().unwrap_or_default();
        let (subject, them) = match (run.followers, shown(&run.last.name)) {
            (0, _) => (format!("the element {name}"), "it"),
            (1, last) => (format!("the elements {name} and {last}"), "them"),
            (followers, last) => (format!("the {} elements from {name} to {last}", followers + 1), "them"),
        };
        let (id, text) = match (meant, leaf) {
            (Some(meant), _) if schema.names.local(meant) == local => {
                let wanted = schema.names.uri(schema.names.namespace(meant));
                expected = format!("{local} in {}", wording::namespace(wanted));
                (
                    Id::Namespace.as_str(),
                    format!(
                        "the element {}",
                        wording::wrong_namespace(&child.name, &child.namespace, wanted)
                    ),
                )
            }
            (Some(meant), _) => {
                expected = wording::spelling(schema, reader, meant, false);
                (
                    Id::UnexpectedElement.as_str(),
                    format!("{parent} cannot have the element {name}; did you mean {expected}?"),
                )
            }
            _ if let Some(next) = unexpected.missed_before() => {
                let (line, next) = (child.spot.position.line, shown(&next.name));
                expected = format!("{name} before {next}");
                let text = format!(
                    "the element {name} is out of order: it is on line {line}, but belongs here, before {next}"
                );
                (Id::UnexpectedElement.as_str(), text)
            }
            _ if (1..=MOST_WRAPPERS).contains(&run.wrappers.len()) => {
                let spelled =
                    |&wrapper: &ElementId| wording::spelling(schema, reader, schema[wrapper].name, false);
                expected = wording::one_of(&run.wrappers.iter().map(spelled).collect::<Vec<_>>(), "");
                let text =
                    format!("{parent} cannot have {subject} directly; expected {expected} around {them}");
                (Id::UnexpectedElement.as_str(), text)
            }
            (None, Some(leaf)) => {
                let why = self.misplacement(reader, ty, leaf, unexpected);
                (Id::UnexpectedElement.as_str(), format!("{subject} {why}; expected {expected}"))
            }
            (None, None) if self.grammar.attributes(ty).find("", local).is_some() => {
                expected = format!("the attribute {}", shown(local));
                let text = format!("{parent} cannot have the element {name}; write it as {expected}");
                (Id::UnexpectedElement.as_str(), text)
            }
            (None, None) => (
                Id::UnexpectedElement.as_str(),
                format!("{parent} cannot have {subject}; expected {expected}"),
            ),
        };
        let message =
            Message::error(id, text).rule("cvc-complex-type.2.4").found(&child.name).expected(expected);
        wording::placed(schema, message, leaf.map_or(schema[ty].place, |leaf| model.particle(leaf).place))
    }

    /// Why a child that `leaf` would take cannot stand where it does.
    fn misplacement(
        &self,
        reader: &Reader<'_>,
        ty: TypeId,
        leaf: NodeId,
        unexpected: &UnexpectedChild<'_>,
    ) -> String {
        let model = self.grammar.model(ty);
        let last = unexpected.set.iter().find_map(|progress| progress.leaf);
        let spelled = |leaf| wording::one_of(&self.choices(reader, ty, &[leaf]), "the element before it");
        match (unexpected.belongs_before, last) {
            (Some(Some(next)), _) => {
                format!(
                    "is out of order: it belongs before the {} on line {}",
                    shown(&next.name),
                    next.spot.position.line
                )
            }
            (Some(None), _) => format!("is out of order: it belongs later in {}", self.parent_name(reader)),
            (None, Some(last)) if last == leaf || model.is_all() => match model.particle(leaf).max {
                1 => "may come only once here".to_owned(),
                most => format!("may come at most {most} times here"),
            },
            (None, Some(last)) if model.are_alternatives(last, leaf) => {
                format!("cannot come together with {}: keep one of them", spelled(last))
            }
            (None, Some(last)) if leaf < last => format!("cannot come after {}", spelled(last)),
            (None, _) => "comes too early".to_owned(),
        }
    }

    /// Blames the element that is not there, at the place where it should be.
    fn missing(
        &self,
        reader: &Reader<'_>,
        ty: TypeId,
        particle: NodeId,
        before: Option<&Seen>,
    ) -> (Spot, Message) {
        let (model, depth) = (self.grammar.model(ty), self.work.frames.len());
        let choices = self.choices(reader, ty, &model.leading_leaves(particle));
        let expected = wording::one_of(&choices, "an element that the schema leaves no choice for");
        let mut path = self.path(reader, depth);
        if let [only] = &choices[..]
            && !only.contains([' ', '{'])
        {
            path.extend(["/", only]);
        }
        let (position, offset, place) = match before {
            Some(next) => (next.spot.position, next.spot.offset, format!("before {}", shown(&next.name))),
            None => (reader.position_at(depth - 1), reader.span().start, "at its end".to_owned()),
        };
        let rank = Rank::At(before.map_or_else(|| reader.position(), |next| next.spot.position));
        let how_many = match model.particle(particle).min {
            0 | 1 => String::new(),
            least => format!(", which must come at least {least} times"),
        };
        let text = format!(
            "{} lacks a required element {place}: expected {expected}{how_many}",
            self.parent_name(reader)
        );
        let message =
            Message::error("xsd.missing-element", text).rule("cvc-complex-type.2.4").expected(expected);
        (
            Spot { position, path, offset, depth, rank },
            wording::placed(self.grammar.schema(), message, model.particle(particle).place),
        )
    }
}
