//! cvc-id: each ID once, and an ID for each IDREF.

use super::Pass;
use super::keys::Keys;
use super::report::{Site, Spot};
use super::value::Value;
use crate::datatype::IdRole;
use crate::message::{Id, Message, shown};
use crate::xml::Reader;

#[derive(Default)]
pub struct Ids {
    /// Each ID with its line; in XSD 1.1, with the number of the element that it identifies.
    ids: Keys,
    /// The line of each element that has such a number, from 1 on.
    owner_lines: Vec<u64>,
    /// The IDREFs whose ID has not come yet.
    waiting: Vec<(Box<[u8]>, Spot)>,
}

impl Ids {
    pub fn clear(&mut self) {
        self.ids.clear();
        self.owner_lines = Vec::new();
        self.waiting = Vec::new();
    }
}

impl Pass<'_, '_, '_> {
    pub(super) fn note_ids(&mut self, reader: &Reader<'_>, site: Site<'_>, value: Value<'_>) {
        value.datatype.visit_ids(value.text, value.scope, &mut |role, id| match role {
            IdRole::Id => {
                if let Some(first) = self.add_id(reader, site, id) {
                    self.report(reader, site, |pass| {
                        let text = format!(
                            "the ID '{}' is already used on line {first}; each must be unique",
                            shown(id)
                        );
                        pass.declared_at(
                            Message::error(Id::DuplicateId.as_str(), text).rule("cvc-id.2").found(id),
                        )
                    });
                }
            }
            IdRole::IdRef if self.work.ids.ids.owns(id.as_bytes()) => {}
            IdRole::IdRef => {
                let reference = (id.as_bytes().into(), self.spot(reader, site));
                self.work.ids.waiting.push(reference);
            }
        });
    }

    /// Returns the line of the element that has this ID already, if there is one.
    fn add_id(&mut self, reader: &Reader<'_>, site: Site<'_>, id: &str) -> Option<u64> {
        let (ids, frames) = (&mut self.work.ids, &mut self.work.frames);
        let line = reader.position_at(frames.len() - 1).line;
        if !self.grammar.schema().is_1_1() {
            return ids.ids.insert(id.as_bytes(), line);
        }
        // In XSD 1.1 the ID in an element's text identifies its parent, and an element may have one ID twice.
        let level = frames.len().checked_sub(if matches!(site, Site::Element) { 2 } else { 1 })?;
        let owner = &mut frames[level].id_owner;
        if *owner == 0 {
            ids.owner_lines.push(line);
            *owner = ids.owner_lines.len() as u32;
        }
        let other =
            ids.ids.insert(id.as_bytes(), (*owner).into()).filter(|&first| first != u64::from(*owner))?;
        Some(ids.owner_lines[other as usize - 1])
    }

    /// At the end of the root: the IDREFs whose ID never came.
    pub(super) fn check_references(&mut self) {
        for (value, spot) in std::mem::take(&mut self.work.ids.waiting) {
            if !self.work.ids.ids.owns(&value) {
                self.report_dangling(spot, 0, || {
                    let id = String::from_utf8_lossy(&value);
                    let text =
                        format!("'{}' refers to an ID that no element of the document has", shown(&id));
                    let message = Message::error(Id::IdRef.as_str(), text).rule("cvc-id.1").found(&id);
                    message.expected("the ID of an element in the document")
                });
            }
        }
    }
}
