//! `xs:openContent` and `xs:defaultOpenContent` (XSD 1.1 part 1, 3.4.2.3.3, clauses 5 and 6).

use super::Builder;
use crate::xsd::schema::documents::Item;
use crate::xsd::schema::problems::Built;
use crate::xsd::schema::{Content, OpenContent};

impl Builder<'_, '_> {
    /// The open content of a type with complex content. `body` is the parent of its particle, and `inherited` is
    /// the open content of the type that it extends.
    pub(super) fn open_content(
        &mut self,
        body: Item,
        content: &Content,
        inherited: Option<OpenContent>,
    ) -> Built<Option<OpenContent>> {
        let applies = |default: &Item| match content {
            Content::Empty => default.flag("appliesToEmpty") == Some(true),
            Content::Simple(_) => false,
            Content::Elements { .. } => true,
        };
        let own = self.schema.is_1_1().then(|| body.child(&["openContent"])).flatten();
        if own.is_some()
            && body.kind() == "restriction"
            && body.child(&["sequence", "choice", "group", "all"]).is_none()
        {
            let text =
                "in xs:restriction, a model group must follow xs:openContent; add an empty xs:sequence";
            self.tolerate_in_1_1(body, "schema.structure", "s4s-elt-must-match", text);
        }
        let Some(item) = own.or(body.default_open_content().filter(applies)) else { return Ok(inherited) };
        let interleaves = item.token("mode") != Some("suffix");
        let wildcard = match (item.token("mode") == Some("none"), item.child(&["any"])) {
            (true, None) => return Ok(inherited),
            (false, Some(any)) => self.wildcard(any),
            _ => {
                let text = "open content has an xs:any, unless its mode is 'none'";
                return Err(self.problems.error(item.place(), "schema.structure", "src-ct.3", text));
            }
        };
        let fault = match (content, inherited) {
            (Content::Simple(_), _) => {
                "the base has simple content, to which an extension cannot add open content"
            }
            (_, None) => return Ok(Some(OpenContent { wildcard, interleaves })),
            (_, Some(inherited)) if inherited.interleaves && !interleaves => {
                "the base's open content has the mode 'interleave', so that of its extension cannot be 'suffix'"
            }
            (_, Some(inherited)) => {
                let union = self.schema[wildcard].union(&self.schema[inherited.wildcard], &self.schema.names);
                return Ok(Some(OpenContent { wildcard: self.add_wildcard(union), interleaves }));
            }
        };
        Err(self.problems.error(body.place(), "schema.derivation", "cos-ct-extends.1.4", fault))
    }
}
