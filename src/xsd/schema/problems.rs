//! What is wrong with a schema, collected so that all of it can be reported at once.

use super::Place;
use crate::message::{Message, Position};

/// Stands for a component that could not be built, for a reason that has been reported.
/// Whatever depends on the component fails with it and says nothing more.
#[derive(Clone, Copy, Debug)]
pub(super) struct Reported;

pub(super) type Built<T> = Result<T, Reported>;

#[derive(Default)]
pub(super) struct Problems {
    found: Vec<(Place, Message)>,
    /// Whether a file, read as XSD 1.0, has shown that it is written for XSD 1.1.
    pub calls_for_1_1: bool,
}

impl Problems {
    /// A message at [`Place::BUILT_IN`] keeps the file and position that it has.
    #[cold]
    pub fn add(&mut self, place: Place, message: Message) -> Reported {
        self.found.push((place, message));
        Reported
    }

    #[cold]
    pub fn error(
        &mut self,
        place: Place,
        id: &'static str,
        rule: &'static str,
        text: impl Into<String>,
    ) -> Reported {
        self.add(place, Message::error(id, text).rule(rule))
    }

    /// Reports a construct of XSD 1.1 in a schema that is read as XSD 1.0.
    #[cold]
    pub fn needs_1_1(&mut self, place: Place, construct: &str) -> Reported {
        self.calls_for_1_1 = true;
        let text = format!(
            "{construct} belongs to XSD 1.1, but the schema is read as XSD 1.0; leave out --xsd-version 1.0 and \
             --engine libxml, or use the 1.0 edition of the schema"
        );
        self.add(place, Message::error("schema.xsd-1-1", text))
    }

    pub fn count(&self) -> usize {
        self.found.len()
    }

    /// Adds a message about a limit, unless that limit has been hit before.
    pub fn past_limit(&mut self, place: Place, message: Message) -> Reported {
        if self.found.iter().any(|(_, earlier)| earlier.id == message.id) {
            return Reported;
        }
        self.add(place, message)
    }

    /// The messages by file and line. A document that is included into two namespaces finds its faults twice.
    pub fn into_messages(mut self, file_names: &[String]) -> Vec<Message> {
        self.found.sort_by(|(a, first), (b, second)| (a, &first.text).cmp(&(b, &second.text)));
        self.found.dedup();
        let placed = |(place, message): (Place, Message)| match place {
            Place::BUILT_IN => message,
            Place { file, line, column } => message
                .in_file(&file_names[file.index()])
                .at(Position { line: line.into(), column: column.into() }),
        };
        self.found.into_iter().map(placed).collect()
    }
}
