//! A loaded schema: its components in arenas, which refer to each other by small ids.

use std::ops::Index;

use foldhash::HashMap;

use crate::datatype::Version;
use crate::xpath::Program;

/// Declares indexes into arenas, each a type of its own.
macro_rules! ids {
    ($($(#[$doc:meta])* $id:ident,)+) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $id(u32);

        impl $id {
            pub fn new(index: usize) -> Self {
                Self(index as u32)
            }

            /// Ids are dense and start at 0, so a table can be indexed by them.
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    )+};
}

mod assertions;
mod components;
mod derivation;
mod names;
mod reach;
mod wildcard;

pub(super) use assertions::AssertionFacet;
pub use assertions::{Alternative, Assertion, typed_value};
pub use components::*;
pub use names::{NameId, Names, NamespaceId, XSI_NAMESPACE};
pub use reach::Reach;
pub(super) use wildcard::sorted;
pub use wildcard::{ExcludedNames, Namespaces, ProcessContents, Wildcard};

/// The components of a set of schema documents. Index it with an id: `schema[element].ty`.
#[derive(Debug)]
pub struct Schema {
    /// The version of XSD whose rules apply to the schema and to its documents.
    pub version: Version,
    pub names: Names,
    pub elements: Vec<Element>,
    pub attributes: Vec<Attribute>,
    pub types: Vec<Type>,
    pub groups: Vec<Group>,
    pub wildcards: Vec<Wildcard>,
    pub constraints: Vec<IdentityConstraint>,
    /// Those of complex types.
    pub assertions: Vec<Assertion>,
    /// The tests of those assertions, if there are any. Its one variable is `$value`.
    pub assertion_program: Option<Program>,
    /// The tests of the type alternatives, if there are any.
    pub alternative_program: Option<Program>,
    /// By name. Names past the end have no global component.
    pub(super) globals: Vec<Globals>,
    /// The elements that name each head themselves.
    pub(super) members: HashMap<ElementId, Vec<ElementId>>,
    /// The target namespaces of the files that were named, and not only imported.
    pub named_namespaces: Vec<NamespaceId>,
    pub(super) target_namespaces: Vec<NamespaceId>,
    /// By file, as messages spell them.
    pub(super) file_names: Vec<String>,
}

/// The global components of one name that documents can refer to.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Globals {
    pub element: Option<ElementId>,
    pub attribute: Option<AttributeId>,
    pub ty: Option<TypeId>,
}

impl Schema {
    #[inline]
    pub fn is_1_1(&self) -> bool {
        self.version == Version::V1_1
    }

    pub fn global_element(&self, name: NameId) -> Option<ElementId> {
        self.globals.get(name.index())?.element
    }

    pub fn global_attribute(&self, name: NameId) -> Option<AttributeId> {
        self.globals.get(name.index())?.attribute
    }

    pub fn global_type(&self, name: NameId) -> Option<TypeId> {
        self.globals.get(name.index())?.ty
    }

    pub fn global_elements(&self) -> impl Iterator<Item = ElementId> {
        self.globals.iter().filter_map(|globals| globals.element)
    }

    /// The target namespaces of the documents that were loaded, each once.
    pub fn target_namespaces(&self) -> &[NamespaceId] {
        &self.target_namespaces
    }

    /// The place as `file:line`, unless it is that of a built-in component.
    pub fn locate(&self, place: Place) -> Option<String> {
        (place.line != 0).then(|| format!("{}:{}", self.file_names[place.file.index()], place.line))
    }

    /// A type as a message names it: `the type 'xs:int'`, or `an anonymous type`.
    pub fn describe_type(&self, ty: TypeId) -> String {
        match self[ty].name {
            Some(name) => format!("the type '{}'", self.names.display(name)),
            None => "an anonymous type".into(),
        }
    }

    /// Whether the particle can match no element at all (cos-group-emptiable).
    pub fn is_emptiable(&self, particle: &Particle) -> bool {
        particle.min == 0 || matches!(particle.term, Term::Group(group) if self[group].emptiable)
    }
}

macro_rules! arenas {
    ($($id:ty => $arena:ident: $component:ty,)+) => {$(
        impl Index<$id> for Schema {
            type Output = $component;
            fn index(&self, id: $id) -> &$component {
                &self.$arena[id.index()]
            }
        }
    )+};
}

arenas! {
    ElementId => elements: Element,
    AttributeId => attributes: Attribute,
    TypeId => types: Type,
    GroupId => groups: Group,
    WildcardId => wildcards: Wildcard,
    ConstraintId => constraints: IdentityConstraint,
    AssertionId => assertions: Assertion,
}
