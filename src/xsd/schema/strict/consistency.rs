//! Element Declarations Consistent (cos-element-consistent): in one content model, a name has one type.

use foldhash::{HashMap, HashSet};

use super::Checker;
use crate::message::Message;
use crate::xsd::schema::{Particle, Term};

impl Checker<'_> {
    pub(super) fn check_consistency(&mut self, model: &Particle) {
        let schema = self.schema;
        let mut first_by_name = HashMap::default();
        let mut seen = HashSet::default();
        let mut pending = vec![model];
        while let Some(particle) = pending.pop() {
            let elements = match particle.term {
                _ if !seen.insert(particle.term) => continue,
                Term::Element(element) => self.with_substitutes(element),
                Term::Wildcard(_) => continue,
                Term::Group(group) => {
                    pending.extend(schema[group].particles.iter().rev());
                    continue;
                }
            };
            let sound = elements.iter().filter(|element| !self.outline.broken.contains(element));
            for element in sound.map(|&element| &schema[element]) {
                let (ty, place) = *first_by_name.entry(element.name).or_insert((element.ty, particle.place));
                if ty != element.ty {
                    let other = schema.locate(place).unwrap_or_default();
                    let text = format!(
                        "the element '{}' has {} here and {} at {other}, in the same content model; give both one named type",
                        schema.names.display(element.name),
                        schema.describe_type(element.ty),
                        schema.describe_type(ty),
                    );
                    let message = Message::error("schema.inconsistent", text).rule("cos-element-consistent");
                    self.problems.add(particle.place, message.schema(other));
                }
            }
        }
    }
}
