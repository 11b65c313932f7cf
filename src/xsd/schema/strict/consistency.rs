//! Element Declarations Consistent (cos-element-consistent): in one content model, a name has one type,
//! and in XSD 1.1 one set of type alternatives.

use foldhash::{HashMap, HashSet};

use super::Checker;
use crate::message::Message;
use crate::xsd::schema::{Element, Particle, Place, ProcessContents, Term, Type};

impl Checker<'_> {
    pub(super) fn check_consistency(&mut self, ty: &Type, model: &Particle) {
        let schema = self.schema;
        let mut first_by_name = HashMap::default();
        let mut seen = HashSet::default();
        let mut wildcards: Vec<_> = ty.open_content.iter().map(|open| &schema[open.wildcard]).collect();
        let mut pending = vec![model];
        while let Some(particle) = pending.pop() {
            let elements = match particle.term {
                _ if !seen.insert(particle.term) => continue,
                Term::Element(element) => self.with_substitutes(element),
                Term::Wildcard(wildcard) => {
                    wildcards.push(&schema[wildcard]);
                    continue;
                }
                Term::Group(group) => {
                    pending.extend(schema[group].particles.iter().rev());
                    continue;
                }
            };
            let sound = elements.iter().filter(|element| !self.outline.broken.contains(element));
            for element in sound.map(|&element| &schema[element]) {
                let (first, place) = *first_by_name.entry(element.name).or_insert((element, particle.place));
                if first.ty == element.ty {
                    self.compare_alternatives((element, particle.place), (first, place));
                } else {
                    let other = schema.locate(place).unwrap_or_default();
                    let text = format!(
                        "the element '{}' has {} here and {} at {other}, in the same content model; give both one named type",
                        schema.names.display(element.name),
                        schema.describe_type(element.ty),
                        schema.describe_type(first.ty),
                    );
                    let message = Message::error("schema.inconsistent", text).rule("cos-element-consistent");
                    self.problems.add(particle.place, message.schema(other));
                }
            }
        }
        // A wildcard that validates what it takes brings in the global declaration of a name.
        wildcards.retain(|wildcard| {
            wildcard.process != ProcessContents::Skip && schema.alternative_program.is_some()
        });
        for (name, own) in first_by_name {
            let mut takers = wildcards
                .iter()
                .filter(|wildcard| !wildcard.excluded.siblings && !wildcard.excludes(name, true));
            if takers.any(|wildcard| wildcard.namespaces.contains(schema.names.namespace(name)))
                && let Some(global) = schema.global_element(name)
            {
                self.compare_alternatives(own, (&schema[global], schema[global].place));
            }
        }
    }

    fn compare_alternatives(
        &mut self,
        (own, place): (&Element, Place),
        (other, other_place): (&Element, Place),
    ) {
        if !own.has_alternatives_of(other) {
            let (name, other) =
                (self.schema.names.display(own.name), self.schema.locate(other_place).unwrap_or_default());
            let text = format!(
                "the element '{name}' has other type alternatives here than at {other}, and both can apply in one content model"
            );
            self.problems.add(
                place,
                Message::error("schema.inconsistent", text).rule("cos-element-consistent").schema(other),
            );
        }
    }
}
