//! A child that an ambiguous content model gives several different declarations.
//!
//! Strict refuses such a schema. At Default the child is validated against each declaration, and
//! the parent goes on along the ways whose declaration it satisfies. Between a declaration and a
//! wildcard there is no contest: the declaration wins, as in XSD 1.1.

use super::automaton::leaves;
use super::child::{Child, Declared};
use super::{Pass, Settings, Stop};
use crate::xml::{Event, Reader};
use crate::xsd::schema::{Element, Schema};

/// Whether two declarations may judge one element differently.
pub fn differ(schema: &Schema, first: Declared, second: Declared) -> bool {
    let (Declared::By(first), Declared::By(second)) = (first, second) else { return false };
    fn essence(element: &Element) -> impl PartialEq {
        let value = element.value.as_ref().map(|value| (value.fixed, &value.value));
        (element.ty, element.nillable, element.block, value, &element.constraints)
    }
    essence(&schema[first]) != essence(&schema[second]) || !schema[first].has_alternatives_of(&schema[second])
}

impl<'g> Pass<'g, '_, '_> {
    /// Reads the whole element whose `Start` is the current event. `child` is by its first declaration,
    /// which alone gives it IDs, keys and defaults.
    #[cold]
    pub(super) fn contest(&mut self, reader: &mut Reader<'_>, child: Child) -> Result<(), Stop> {
        let (grammar, schema, parent) = (self.grammar, self.grammar.schema(), self.frame().child.ty);
        let set = self.work.automata.progress(grammar, self.frame().cursor, self.work.frames.len());
        let ways: Vec<_> = leaves(grammar, &self.work.labels, parent, child.label)
            .filter(|&(leaf, _)| set.iter().any(|progress| progress.leaf == Some(leaf)))
            .collect();
        let mut rivals: Vec<(Declared, Pass<'g, '_, '_>)> = Vec::new();
        for &(_, declared) in &ways {
            if differ(schema, declared, child.declared)
                && rivals.iter().all(|(other, _)| differ(schema, declared, *other))
            {
                let mut rival = Pass::new(grammar, Settings::default());
                rival.inherit_from(self);
                rival.start_as(reader, |_| declared)?;
                rivals.push((declared, rival));
            }
        }

        let (depth, faults) = (reader.depth(), self.faults);
        self.held = Some(Default::default());
        self.start(reader, child)?;
        while self.work.frames.len() >= depth {
            let event = reader.next()?;
            self.handle(reader, event)?;
            rivals.iter_mut().try_for_each(|(_, rival)| rival.handle(reader, event))?;
            if event == Event::End {
                reader.leave();
            }
        }

        let mut satisfied: Vec<_> = (self.faults == faults).then_some(child.declared).into_iter().collect();
        for (declared, rival) in rivals {
            satisfied.extend(rival.finish(reader).messages.is_empty().then_some(declared));
        }
        if satisfied.is_empty() {
            self.release_held();
            return Ok(());
        }
        (self.held, self.faults) = (None, faults);
        let is_open =
            |&(_, declared): &(_, Declared)| satisfied.iter().any(|&good| !differ(schema, declared, good));
        let open: Vec<_> = ways.into_iter().filter(is_open).map(|(leaf, _)| Some(leaf)).collect();
        let set = set.into_iter().filter(|progress| open.contains(&progress.leaf)).collect();
        self.frame_mut().cursor = self.work.automata.cursor(grammar, parent, set, self.work.frames.len());
        Ok(())
    }
}
