//! What went wrong among an element's children, once one of them does not fit.
//!
//! A child that does not fit may be one too many, may follow a gap, or may be misspelt, and only
//! the children after it tell which. So several readings are followed side by side, and the one
//! with the fewest faults is reported.
//!
//! That is costly, and worth it only for a message. Once messages are merely counted, the first child that does not
//! fit is one fault, and its later siblings are validated in whatever order they come.

use std::rc::Rc;

use super::Pass;
use super::automaton::{StateId, follow, leaves};
use super::child::Declared;
use super::labels::{Label, Labels};
use super::report::{Site, Spot};
use crate::message::near_miss;
use crate::xml::Reader;
use crate::xsd::grammar::{Model, NodeId, Progress};
use crate::xsd::schema::{NameId, ProcessContents, TypeId};

const MOST_READINGS: usize = 6;
/// The best reading is taken once this many children in a row have fitted it, or it has this many faults.
const PATIENCE: usize = 48;

/// A child as a later message needs it.
pub struct Seen {
    pub spot: Spot,
    pub label: Label,
    /// Counts up by one from child to child.
    pub number: usize,
    pub name: String,
    pub namespace: String,
}

#[derive(Clone)]
pub enum Fault {
    /// A required particle is not there: before a child, or else at the end.
    Missing { particle: NodeId, before: Option<Rc<Seen>> },
    /// A child does not belong after `set`. `meant` is the name that it seems to be a slip for.
    /// If the reading `restarts` from it, the children after it would not belong there either.
    Unexpected { child: Rc<Seen>, set: Rc<[Progress]>, meant: Option<NameId>, restarts: bool },
}

#[derive(Clone)]
struct Reading {
    set: Rc<[Progress]>,
    faults: Vec<Fault>,
    /// How many children have fitted since the last fault.
    calm: usize,
}

pub struct Recovery {
    depth: usize,
    ty: TypeId,
    children: usize,
    /// The best comes first.
    readings: Vec<Reading>,
}

impl Reading {
    fn then(
        &self,
        mut set: Vec<Progress>,
        faults: impl IntoIterator<Item = Fault>,
        model: &Model,
    ) -> Reading {
        model.prune(&mut set);
        let faults: Vec<_> = self.faults.iter().cloned().chain(faults).collect();
        Reading {
            set: set.into(),
            calm: if faults.len() == self.faults.len() { self.calm + 1 } else { 0 },
            faults,
        }
    }

    /// The required particles that would be missing if the content ended here.
    fn owed(&self, model: &Model) -> Vec<NodeId> {
        let ends = self.set.iter().filter_map(|from| model.detour(from, None));
        ends.map(|route| route.missing).min_by_key(Vec::len).unwrap_or_default()
    }
}

impl Pass<'_, '_, '_> {
    /// Takes a child that the parent's automaton does not, and returns what to validate it as.
    #[cold]
    pub(super) fn recover(&mut self, reader: &Reader<'_>, label: Label) -> (Label, Declared) {
        let depth = self.work.frames.len();
        if !self.is_heard() && self.work.recoveries.last().is_none_or(|recovery| recovery.depth != depth) {
            return self.give_up_on_order(label);
        }
        let mut recovery = self.resume_recovery();
        let (grammar, model) = (self.grammar, self.grammar.model(recovery.ty));
        let (name, namespace) = (reader.name().to_owned(), reader.namespace().to_owned());
        recovery.children += 1;
        let spot = self.spot(reader, Site::Child(label));
        let child = Rc::new(Seen { spot, label, number: recovery.children, name, namespace });
        let fitting = follow(grammar, &self.work.labels, recovery.ty, &recovery.readings[0].set, label);
        let meant =
            if fitting.is_none() && self.is_heard() { self.guess(reader, &recovery, label) } else { None };

        let mut readings = Vec::new();
        for reading in &recovery.readings {
            self.read_on(reading, recovery.ty, &child, meant, &mut readings);
        }
        readings.sort_by_cached_key(|reading| reading.faults.len() + reading.owed(model).len());
        recovery.readings.clear();
        for reading in readings {
            if recovery.readings.len() < MOST_READINGS
                && recovery.readings.iter().all(|better| better.set != reading.set)
            {
                recovery.readings.push(reading);
            }
        }
        let (ty, best) = (recovery.ty, &recovery.readings[0]);
        if best.calm >= PATIENCE || best.faults.len() >= PATIENCE {
            self.frame_mut().cursor = self.work.automata.cursor(grammar, ty, best.set.to_vec(), depth);
            self.report_child_faults(reader, ty, &best.faults);
        } else {
            self.work.recoveries.push(recovery);
        }
        if let Some((_, declared)) = fitting {
            return (label, declared);
        }
        self.stand_in(ty, label, meant)
    }

    /// Counts the child as a fault, and lets its later siblings come in any order.
    fn give_up_on_order(&mut self, label: Label) -> (Label, Declared) {
        let (ty, depth) = (self.frame().child.ty, self.work.frames.len());
        self.count_fault();
        if self.work.automata.ambiguity(self.frame().cursor) > 0 {
            self.frame_mut().cursor = self.work.automata.cursor(self.grammar, ty, Vec::new(), depth);
        }
        self.stand_in(ty, label, None)
    }

    /// The innermost element's recovery, begun now if it has none.
    fn resume_recovery(&mut self) -> Recovery {
        let (depth, frame) = (self.work.frames.len(), *self.frame());
        self.frame_mut().cursor.state = StateId::NOWHERE;
        self.work.recoveries.pop_if(|recovery| recovery.depth == depth).unwrap_or_else(|| {
            let set = self.work.automata.progress(self.grammar, frame.cursor, depth).into();
            Recovery {
                depth,
                ty: frame.child.ty,
                children: 0,
                readings: vec![Reading { set, faults: Vec::new(), calm: 0 }],
            }
        })
    }

    /// Adds the ways in which `reading` can take `child`. Of equally good ones the earlier wins.
    fn read_on(
        &self,
        reading: &Reading,
        ty: TypeId,
        child: &Rc<Seen>,
        meant: Option<NameId>,
        out: &mut Vec<Reading>,
    ) {
        let (grammar, labels, model) = (self.grammar, &self.work.labels, self.grammar.model(ty));
        let targets = |label| {
            let (routes, _) = follow(grammar, labels, ty, &reading.set, label)?;
            Some(routes.into_iter().map(|route| route.to).collect())
        };
        if let Some(set) = targets(child.label) {
            return out.push(reading.then(set, None, model));
        }
        let unexpected = |meant, restarts| {
            Some(Fault::Unexpected { child: child.clone(), set: reading.set.clone(), meant, restarts })
        };
        out.extend(
            meant
                .and_then(|name| targets(Labels::of_name(name)))
                .map(|set| reading.then(set, unexpected(meant, false), model)),
        );
        out.push(reading.then(reading.set.to_vec(), unexpected(meant, false), model));
        for (leaf, _) in leaves(grammar, labels, ty, child.label).take(MOST_READINGS) {
            let detours = reading.set.iter().filter_map(|from| model.detour(from, Some(leaf)));
            match detours.min_by_key(|route| route.missing.len()) {
                Some(route) => {
                    let missing = route
                        .missing
                        .into_iter()
                        .map(|particle| Fault::Missing { particle, before: Some(child.clone()) });
                    out.push(reading.then(vec![route.to], missing, model));
                }
                // The children before it may be the ones that came too early.
                None if !model.is_all() => {
                    out.push(reading.then(vec![model.restart_at(leaf)], unexpected(None, true), model))
                }
                None => {}
            }
        }
    }

    /// The element that could come here and whose name the child's is close to, or is in another namespace.
    fn guess(&self, reader: &Reader<'_>, recovery: &Recovery, label: Label) -> Option<NameId> {
        let names = &self.grammar.schema().names;
        let (ty, set) = (recovery.ty, &recovery.readings[0].set);
        if self.declares(ty, label) {
            return None;
        }
        let choices = self.expected_names(ty, set);
        let slip = near_miss(reader.local(), choices.iter().map(|&name| names.local(name)))?;
        // A name that is right one level down is no slip.
        if slip != reader.local() && !self.wrappers(ty, set, label).is_empty() {
            return None;
        }
        choices.into_iter().find(|&name| names.local(name) == slip)
    }

    /// What to validate a child as that does not fit, so that faults within it are found too.
    fn stand_in(&mut self, ty: TypeId, label: Label, meant: Option<NameId>) -> (Label, Declared) {
        let (schema, labels) = (self.grammar.schema(), &self.work.labels);
        // Within an element of the wrong namespace every name would be wrong again.
        let meant =
            meant.filter(|&name| Some(schema.names.namespace(name)) == labels.namespace(schema, label));
        let known = leaves(self.grammar, labels, ty, meant.map_or(label, Labels::of_name)).next();
        let global = || Declared::globally(self.grammar, labels.name(label), ProcessContents::Lax);
        match known.map_or_else(global, |(_, declared)| declared) {
            Declared::By(element) if !schema[element].is_abstract => (label, Declared::By(element)),
            _ => {
                self.skipped += 1;
                (label, Declared::Skipped)
            }
        }
    }

    /// The innermost element ends, but its content is not complete, or is being recovered.
    #[cold]
    pub(super) fn end_early(&mut self, reader: &Reader<'_>) {
        let Recovery { ty, readings, .. } = self.resume_recovery();
        let Some(Reading { faults, .. }) = readings.first() else { return };
        let is_checked = self.work.frames.len() > self.unchecked_depth;
        let owed = if is_checked { readings[0].owed(self.grammar.model(ty)) } else { Vec::new() };
        let missing = owed.into_iter().map(|particle| Fault::Missing { particle, before: None });
        self.report_child_faults(reader, ty, &faults.iter().cloned().chain(missing).collect::<Vec<_>>());
    }

    /// Tells what is known so far of the elements that a fatal fault leaves open.
    pub(super) fn abandon_recoveries(&mut self, reader: &Reader<'_>) {
        while let Some(Recovery { depth, ty, readings, .. }) = self.work.recoveries.pop() {
            self.work.frames.truncate(depth);
            self.report_child_faults(reader, ty, &readings[0].faults);
        }
    }
}
