//! Finding the schemas of the namespaces that wildcards meet, such as an invoice's inside an envelope.
//!
//! A schema that is found joins those of the root, and the document is read again. What is added depends on
//! that document alone.

use super::ValidatorOptions;
use super::choice::{Wanted, refusal};
use super::compiled::Usable;
use super::finder::Search;
use crate::message::{Message, shown};
use crate::xml::{Reader, XML_NAMESPACE};
use crate::xsd::schema::XSI_NAMESPACE;
use crate::xsd::validate::{Lookup, Undeclared};

/// How many unchecked namespaces an outcome lists, and how many bytes of each.
const MOST_UNCHECKED: usize = 32;
const LONGEST_NAMESPACE: usize = 300;

/// What the wildcards of one document have met.
#[derive(Default)]
pub(super) struct Wildcards {
    /// The names whose schemas are added, in the order in which they were met.
    pub wanted: Vec<Wanted>,
    /// How many of those the current pass has the schemas for.
    in_force: usize,
    /// The namespaces that the current pass has let through without a schema.
    pub unchecked: Vec<String>,
    /// Why the document cannot be judged: several schemas fit a name, for example.
    pub refusal: Option<Message>,
}

impl Wildcards {
    pub fn start_pass(&mut self) {
        self.in_force = self.wanted.len();
        self.unchecked.clear();
        self.refusal = None;
    }

    /// Whether the current pass has met a name whose schema it lacked.
    pub fn has_found_more(&self) -> bool {
        self.wanted.len() > self.in_force
    }

    pub fn look_up(&mut self, search: &Search, schema: &Usable, reader: &Reader, name: Undeclared) -> Lookup {
        let Undeclared { namespace, element, is_lax } = name;
        let is_covered = schema.covers(namespace);
        // A namespace that was looked up may have a file for each element, as the root's may.
        let may_have_more = element.is_some() && self.wanted.iter().any(|it| it.namespace == namespace);
        if matches!(namespace, XML_NAMESPACE | XSI_NAMESPACE) || (is_covered && !may_have_more) {
            return Lookup::NoSchema;
        }
        let has_schema = match search.find_namespace(namespace, element).as_ref().map(|found| &found.value) {
            // A file that was asked for and still lacks the name is not asked for again.
            Some(Ok(found)) if self.wanted[..self.in_force].iter().any(|it| it.file == *found) => is_covered,
            Some(Ok(found)) if !schema.info.files.contains(&found.path) => {
                // Most envelopes have one payload near their start, so the first find restarts at once. After
                // that a pass gathers all that it meets, and the passes are as many as the levels of nesting.
                let lookup = if self.wanted.is_empty() { Lookup::RestartNow } else { Lookup::RestartLater };
                if !self.wanted.iter().any(|it| it.file == *found) {
                    self.wanted.push(Wanted { namespace: namespace.to_owned(), file: found.clone() });
                }
                return lookup;
            }
            Some(Err(cause)) if !cause.is_absent() && !is_covered => {
                let what = match namespace {
                    "" => format!("the element `{}`", shown(reader.local())),
                    _ => format!("the namespace `{}`", shown(namespace)),
                };
                self.refusal
                    .get_or_insert_with(|| refusal(search.options(), &what, cause).at(reader.position()));
                false
            }
            Some(Err(cause)) if cause.is_ambiguous() => false,
            _ => is_covered,
        };
        if is_lax && !has_schema && self.unchecked.len() < MOST_UNCHECKED {
            let namespace = &namespace[..namespace.floor_char_boundary(LONGEST_NAMESPACE)];
            if !self.unchecked.iter().any(|known| known == namespace) {
                self.unchecked.push(namespace.to_owned());
            }
        }
        Lookup::NoSchema
    }
}

impl ValidatorOptions {
    /// Whether the user has given places in which a namespace can be looked up.
    pub(super) fn has_library(&self) -> bool {
        !self.well_formed_only && (self.schema_dir.is_some() || !self.catalog.is_empty())
    }

    /// Whether a document can call for more schemas than the options name, and so for a second reading.
    pub(super) fn may_add_schemas(&self) -> bool {
        self.hints_in_force() || self.has_library()
    }
}
