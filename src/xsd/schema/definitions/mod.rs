//! Which definition each global name means.

mod overrides;
mod redefine;
mod references;

use std::cell::RefCell;

use foldhash::{HashMap, HashSet};

use super::documents::{Document, Documents, Item};
use super::problems::Problems;
use super::{FileId, Level, NameId, NamespaceId, Place, Schema};
use crate::limits::Limits;
use crate::message::Message;
use crate::xml::NodeId;
use overrides::Overrides;
pub use references::namespace_of;

/// A symbol space: the same name can mean something else in each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Space {
    Type,
    Element,
    Attribute,
    Group,
    AttributeGroup,
    Notation,
    Constraint,
}

impl Space {
    fn of(item: Item) -> Option<Space> {
        Some(match item.kind() {
            "simpleType" | "complexType" => Space::Type,
            "element" => Space::Element,
            "attribute" => Space::Attribute,
            "group" => Space::Group,
            "attributeGroup" => Space::AttributeGroup,
            "notation" => Space::Notation,
            _ => return None,
        })
    }

    pub fn noun(self) -> &'static str {
        match self {
            Space::Type => "type",
            Space::Element => "element",
            Space::Attribute => "attribute",
            Space::Group => "group",
            Space::AttributeGroup => "attribute group",
            Space::Notation => "notation",
            Space::Constraint => "identity constraint",
        }
    }
}

#[derive(Clone, Copy)]
pub struct Definition<'d> {
    pub space: Space,
    pub name: NameId,
    pub item: Item<'d>,
}

/// An index into [`Definitions::all`].
pub type DefinitionId = usize;

pub struct Definitions<'d> {
    documents: &'d Documents,
    pub level: Level,
    /// With the originals of redefinitions, and with shadowed definitions, which are built only to be checked.
    pub all: Vec<Definition<'d>>,
    by_name: HashMap<(Space, NameId), DefinitionId>,
    /// The later definitions of each name that has several.
    shadowed: HashMap<(Space, NameId), Vec<DefinitionId>>,
    /// For a file with shadowed definitions, the files that it would be loaded with on its own.
    own_files: RefCell<HashMap<FileId, HashSet<FileId>>>,
    /// What the references of a redefinition to its own name mean: its original, or one that is missing.
    self_references: HashMap<(Document, NodeId), Option<DefinitionId>>,
    /// Redefined groups and attribute groups that must restrict their original, each with it.
    pub restricting: Vec<(DefinitionId, DefinitionId)>,
    /// The gaps for which an error has said that a component is missing.
    reported_gaps: RefCell<HashSet<Place>>,
}

impl<'d> Definitions<'d> {
    pub fn collect(
        documents: &'d Documents,
        schema: &mut Schema,
        level: Level,
        limits: &Limits,
        problems: &mut Problems,
    ) -> Self {
        let mut definitions = Definitions {
            documents,
            level,
            all: Vec::new(),
            by_name: HashMap::default(),
            shadowed: HashMap::default(),
            own_files: RefCell::default(),
            self_references: HashMap::default(),
            restricting: Vec::new(),
            reported_gaps: RefCell::default(),
        };
        let overrides = Overrides::collect(documents, limits, problems);
        for &document in documents.outermost_first.iter().chain(&documents.built_in) {
            for item in overrides.children(document, documents.root(document)) {
                if let Some(definition) = Definition::of(item, schema) {
                    definitions.add(definition, schema, problems);
                }
            }
        }
        for &document in &documents.innermost_first {
            for directive in documents.root(document).children().filter(|item| item.kind() == "redefine") {
                definitions.redefine(directive, overrides.children(document, directive), schema, problems);
            }
        }
        definitions
    }

    fn add(&mut self, definition: Definition<'d>, schema: &Schema, problems: &mut Problems) {
        let Definition { space, name, item } = definition;
        // The schema for schemas spells out the built-in types.
        if space == Space::Type && schema.global_type(name).is_some() {
            return;
        }
        let first = *self.by_name.entry((space, name)).or_insert(self.all.len());
        if first == self.all.len() {
            self.all.push(definition);
        } else if !item.source.is_built_in() {
            problems.add(item.place(), self.duplicate(space, name, self.all[first].item.place(), schema));
            self.shadowed.entry((space, name)).or_default().push(self.all.len());
            self.all.push(Definition { item: Item { is_shadowed: true, ..item }, ..definition });
        }
    }

    /// sch-props-correct.2
    pub fn duplicate(&self, space: Space, name: NameId, first: Place, schema: &Schema) -> Message {
        let (noun, name, first) =
            (space.noun(), schema.names.display(name), schema.locate(first).unwrap_or_default());
        let text = format!("the {noun} '{name}' is defined already, at {first}");
        let message = match self.level {
            Level::Default => {
                Message::warning("schema.duplicate", format!("{text}; that definition is used"))
            }
            Level::Strict => Message::error("schema.duplicate", text),
        };
        message.rule("sch-props-correct.2").schema(first)
    }

    /// Whether the name is global in the finished schema by this definition, and not by a redefinition of it.
    pub fn is_current(&self, id: DefinitionId) -> bool {
        let Definition { space, name, .. } = self.all[id];
        self.by_name.get(&(space, name)) == Some(&id)
    }

    /// The `xs:schema` of each of the user's documents.
    pub fn schema_elements(&self) -> impl Iterator<Item = Item<'d>> + use<'d> {
        let documents = self.documents;
        documents.outermost_first.iter().map(|&document| documents.root(document))
    }

    /// Whether to build the definition even if nothing refers to it.
    pub fn is_wanted(&self, id: DefinitionId) -> bool {
        let item = self.all[id].item;
        !item.source.is_built_in() || (item.target == NamespaceId::XML && self.documents.imports(item.target))
    }
}

impl<'d> Definition<'d> {
    fn of(item: Item<'d>, schema: &mut Schema) -> Option<Self> {
        Some(Definition {
            space: Space::of(item)?,
            name: schema.names.intern(item.target, item.token("name")?),
            item,
        })
    }
}
