//! What a schema file's `xs:documentation` says of its assertions.
//!
//! The tree of a schema file keeps no text, since documentation is most of a typical schema. So a file that has a
//! documented assertion is read a second time.

use std::path::Path;

use foldhash::HashMap;

use crate::limits::Limits;
use crate::message::Position;
use crate::resolve::{XSD_NAMESPACE, embedded};
use crate::xml::{Event, Input, Reader};

/// The text of the first documentation of each assertion, by the position of the assertion's start tag.
pub(super) fn of_assertions(path: &Path, limits: &Limits) -> HashMap<Position, String> {
    let mut found = HashMap::default();
    let Ok(mut file) = embedded::open(path, limits) else { return found };
    let mut reader = Reader::new(Input::Bytes(&mut file), limits);
    // The depth and the position of the open assertion, and the text of its open documentation.
    let (mut assertion, mut text) = (None, None);
    while let Ok(event @ (Event::Start | Event::Text | Event::End)) = reader.next() {
        let is = |local| reader.local() == local && reader.namespace() == XSD_NAMESPACE;
        let below = assertion.map(|(depth, position)| (reader.depth() - depth, position));
        match (event, below) {
            (Event::Start, None) if is("assert") || is("assertion") => {
                assertion = Some((reader.depth(), reader.position()))
            }
            (Event::Start, Some((2, _))) if is("documentation") => text = Some(String::new()),
            (Event::Text, _) => text.iter_mut().for_each(|text| text.push_str(reader.text())),
            (Event::End, Some((2, position))) if let Some(text) = text.take() => {
                _ = found.entry(position).or_insert(text)
            }
            (Event::End, Some((0, _))) => assertion = None,
            _ => {}
        }
    }
    found
}
