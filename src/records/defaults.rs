//! The text that writes a default value into a document.

use foldhash::HashMap;
use quick_xml::escape::partial_escape;

use crate::columns::{push_attribute, push_declaration};
use crate::xml::{Reader, XML_NAMESPACE};
use crate::xsd::schema::ValueConstraint;

/// `length` bytes at `offset` of the decoded document give way to `text`.
pub struct Edit {
    pub offset: u64,
    pub length: u64,
    pub text: String,
}

/// Adds to the last start tag, and to its element if that is empty.
#[derive(Default)]
pub struct Filler {
    /// Where the tag's `>` or `/>` stands.
    close: u64,
    is_empty_element: bool,
    /// The prefixes that have been added to the tag, by namespace.
    added: HashMap<String, String>,
}

impl Filler {
    #[inline]
    pub fn start(&mut self, reader: &Reader<'_>) {
        self.is_empty_element = reader.is_empty_element();
        self.close = reader.span().end - 1 - u64::from(self.is_empty_element);
        if !self.added.is_empty() {
            self.added.clear();
        }
    }

    pub fn attribute(
        &mut self,
        reader: &Reader<'_>,
        namespace: &str,
        local: &str,
        value: &ValueConstraint,
    ) -> Edit {
        let mut text = String::new();
        let name = self.qualify(reader, namespace, local, &mut text);
        let value = self.spell(reader, value, &mut text);
        push_attribute(&mut text, &name, &value);
        Edit { offset: self.close, length: 0, text }
    }

    /// The edits for the element whose `End` is the current event.
    pub fn content(&mut self, reader: &Reader<'_>, value: &ValueConstraint) -> [Edit; 2] {
        let mut declarations = String::new();
        let text = partial_escape(self.spell(reader, value, &mut declarations)).replace('\r', "&#13;");
        let content = if self.is_empty_element {
            Edit {
                offset: self.close,
                length: "/>".len() as u64,
                text: format!(">{text}</{}>", reader.name()),
            }
        } else {
            Edit { offset: reader.span().start, length: 0, text }
        };
        [Edit { offset: self.close, length: 0, text: declarations }, content]
    }

    /// The value with the document's prefixes in place of the schema's.
    fn spell(&mut self, reader: &Reader<'_>, value: &ValueConstraint, declarations: &mut String) -> String {
        if !value.holds_qnames {
            return value.lexical.to_string();
        }
        let respelled = |word: &str| {
            let (prefix, local) = word.split_once(':').unwrap_or(("", word));
            match value.prefixes.iter().find(|(bound, _)| &**bound == prefix) {
                Some((_, namespace)) if reader.resolve_prefix(prefix) != Some(namespace) => {
                    self.qualify(reader, namespace, local, declarations)
                }
                _ => word.to_owned(),
            }
        };
        value.lexical.split_ascii_whitespace().map(respelled).collect::<Vec<_>>().join(" ")
    }

    /// `local` with a prefix for `namespace`, which is declared if the document has none.
    fn qualify(
        &mut self,
        reader: &Reader<'_>,
        namespace: &str,
        local: &str,
        declarations: &mut String,
    ) -> String {
        if namespace.is_empty() {
            return local.to_owned();
        }
        let binds = |prefix: &&str| !prefix.is_empty() && reader.resolve_prefix(prefix) == Some(namespace);
        let own = if namespace == XML_NAMESPACE {
            Some("xml")
        } else {
            reader.declarations(0).map(|(prefix, _)| prefix).find(binds)
        };
        if let Some(prefix) = own.or_else(|| self.added.get(namespace).map(String::as_str)) {
            return format!("{prefix}:{local}");
        }
        let is_free = |prefix: &String| {
            reader.resolve_prefix(prefix).is_none() && !self.added.values().any(|added| added == prefix)
        };
        let prefix = (1..).map(|number| format!("ns{number}")).find(is_free).unwrap_or_default();
        push_declaration(declarations, &prefix, namespace);
        let name = format!("{prefix}:{local}");
        self.added.insert(namespace.to_owned(), prefix);
        name
    }
}
