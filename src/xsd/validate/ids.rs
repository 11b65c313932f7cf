//! cvc-id: each ID once, and an ID for each IDREF.

use super::Pass;
use super::keys::Keys;
use super::report::{Site, Spot};
use super::value::Value;
use crate::datatype::IdRole;
use crate::message::{Message, shown};
use crate::xml::Reader;

#[derive(Default)]
pub struct Ids {
    ids: Keys,
    /// The IDREFs whose ID has not come yet.
    waiting: Vec<(Box<[u8]>, Spot)>,
}

impl Ids {
    pub fn clear(&mut self) {
        self.ids.clear();
        self.waiting = Vec::new();
    }
}

impl Pass<'_, '_, '_> {
    pub(super) fn note_ids(&mut self, reader: &Reader<'_>, site: Site<'_>, value: Value<'_>) {
        value.datatype.visit_ids(value.text, value.scope, &mut |role, id| match role {
            IdRole::Id => {
                let line = reader.position_at(self.work.frames.len() - 1).line;
                if let Some(first) = self.work.ids.ids.insert(id.as_bytes(), line) {
                    self.report(reader, site, |pass| {
                        let text = format!(
                            "the ID '{}' is already used on line {first}; each must be unique",
                            shown(id)
                        );
                        pass.declared_at(Message::error("xsd.duplicate-id", text).rule("cvc-id.2").found(id))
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

    /// At the end of the root: the IDREFs whose ID never came.
    pub(super) fn check_references(&mut self) {
        for (value, spot) in std::mem::take(&mut self.work.ids.waiting) {
            if !self.work.ids.ids.owns(&value) {
                self.report_dangling(spot, 0, || {
                    let id = String::from_utf8_lossy(&value);
                    let text =
                        format!("'{}' refers to an ID that no element of the document has", shown(&id));
                    let message = Message::error("xsd.idref", text).rule("cvc-id.1").found(&id);
                    message.expected("the ID of an element in the document")
                });
            }
        }
    }
}
