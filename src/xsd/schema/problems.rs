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
