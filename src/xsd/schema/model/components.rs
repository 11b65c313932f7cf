//! The components of XML Schema, part 1, with what validation needs of each.

use std::ops::{BitAnd, BitOr};
use std::sync::Arc;

use super::{Alternative, NameId, NamespaceId};
use crate::datatype::SimpleType;

ids! {
    ElementId,
    /// A global attribute declaration. Local ones live in their [`AttributeUse`].
    AttributeId,
    /// A simple or complex type.
    TypeId,
    /// A model group. All references to a named group share one.
    GroupId,
    WildcardId,
    /// An identity constraint.
    ConstraintId,
    AssertionId,
    /// A schema document.
    FileId,
}

impl TypeId {
    pub const ANY_TYPE: Self = Self(0);
    pub const ANY_SIMPLE_TYPE: Self = Self(1);
}

/// Where a component is written. Built-in components have line 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    pub file: FileId,
    pub line: u32,
    pub column: u32,
}

impl Place {
    pub const BUILT_IN: Self = Place { file: FileId(0), line: 0, column: 0 };
}

/// A set of the ways in which one component can stand for another, as `block` and `final` list them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Derivations(u8);

impl Derivations {
    pub const NONE: Self = Self(0);
    pub const EXTENSION: Self = Self(1);
    pub const RESTRICTION: Self = Self(2);
    pub const SUBSTITUTION: Self = Self(4);
    pub const LIST: Self = Self(8);
    pub const UNION: Self = Self(16);

    /// The union, for constants.
    pub(in crate::xsd::schema) const fn and(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn contains(self, other: Self) -> bool {
        self & other == other
    }

    pub fn intersects(self, other: Self) -> bool {
        self & other != Self::NONE
    }
}

impl BitOr for Derivations {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        self.and(other)
    }
}

impl BitAnd for Derivations {
    type Output = Self;
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

#[derive(Clone, Debug)]
pub struct Element {
    pub name: NameId,
    pub ty: TypeId,
    pub is_global: bool,
    pub nillable: bool,
    pub is_abstract: bool,
    /// The disallowed substitutions.
    pub block: Derivations,
    /// The heads of the substitution groups that this element names. XSD 1.0 allows only one.
    pub heads: Vec<ElementId>,
    pub value: Option<Arc<ValueConstraint>>,
    pub constraints: Vec<ConstraintId>,
    /// The types that its attributes may select in place of `ty`, in the order in which they are tried.
    pub alternatives: Vec<Alternative>,
    pub place: Place,
}

impl Element {
    /// Whether both choose their type in the same way, or neither does (XSD 1.1 part 1, 3.8.6.3).
    pub fn has_alternatives_of(&self, other: &Element) -> bool {
        fn tested(element: &Element) -> impl Iterator<Item = impl PartialEq> {
            element.alternatives.iter().filter(|it| it.test.is_some()).map(|it| (it.test, it.ty))
        }
        let default = |element: &Element| {
            element.alternatives.last().map(|last| if last.test.is_none() { last.ty } else { element.ty })
        };
        tested(self).eq(tested(other)) && default(self) == default(other)
    }
}

/// A default or fixed value.
#[derive(Debug)]
pub struct ValueConstraint {
    pub fixed: bool,
    /// As the schema spells it.
    pub lexical: Box<str>,
    /// What `SimpleType::write_value` gives for the declared type; for mixed content, the text itself.
    pub value: Box<[u8]>,
    /// The bindings of the prefixes that `lexical` would need as a QName, or as a list of them.
    pub prefixes: Vec<(Box<str>, Box<str>)>,
    /// Whether the declared type does read it so.
    pub holds_qnames: bool,
}

/// Whether `own` is fixed to the same value as `base`, in case that is fixed.
pub(in crate::xsd::schema) fn keeps_fixed(
    own: &Option<Arc<ValueConstraint>>,
    base: &Option<Arc<ValueConstraint>>,
) -> bool {
    let fixed = base.as_ref().filter(|base| base.fixed);
    fixed.is_none_or(|base| own.as_ref().is_some_and(|own| own.fixed && own.value == base.value))
}

#[derive(Clone, Debug)]
pub struct Attribute {
    pub name: NameId,
    /// Always a simple type.
    pub ty: TypeId,
    /// In an [`AttributeUse`], the use's own constraint if it has one, else the declaration's.
    pub value: Option<Arc<ValueConstraint>>,
    /// Whether the type alternatives of the elements within see it as their own.
    pub is_inheritable: bool,
    pub place: Place,
}

/// An attribute as one complex type has it.
#[derive(Clone, Debug)]
pub struct AttributeUse {
    pub attribute: Attribute,
    pub required: bool,
}

#[derive(Clone, Debug)]
pub struct Type {
    /// `None` for an anonymous type.
    pub name: Option<NameId>,
    /// `xs:anyType` is its own base.
    pub base: TypeId,
    /// `EXTENSION` or `RESTRICTION`. Lists and unions restrict `xs:anySimpleType`.
    pub method: Derivations,
    pub is_abstract: bool,
    /// The prohibited substitutions.
    pub block: Derivations,
    /// The methods by which no type may derive from this one.
    pub finals: Derivations,
    pub is_complex: bool,
    /// A simple type has `Content::Simple`, and no attributes.
    pub content: Content,
    /// Only with `Content::Elements`.
    pub open_content: Option<OpenContent>,
    /// The member types of a union, which may stand in for it. A restriction of a union has the same, but in
    /// XSD 1.1 only if it adds no facets.
    pub members: Vec<TypeId>,
    /// Own and inherited ones alike, each name once.
    pub attributes: Arc<[AttributeUse]>,
    pub attribute_wildcard: Option<WildcardId>,
    /// Of a complex type, those of its bases first. A simple type has its own among its facets.
    pub assertions: Vec<AssertionId>,
    pub place: Place,
}

impl Type {
    /// What the text must be, for a simple type or a complex type with simple content.
    pub fn datatype(&self) -> Option<&Arc<SimpleType>> {
        match &self.content {
            Content::Simple(datatype) => Some(datatype),
            Content::Empty | Content::Elements { .. } => None,
        }
    }
}

#[derive(Clone, Debug)]
pub enum Content {
    Empty,
    Simple(Arc<SimpleType>),
    /// Mixed content without elements has an empty sequence as its particle.
    Elements {
        particle: Particle,
        mixed: bool,
    },
}

/// The elements that a type allows beside those of its content model.
#[derive(Clone, Copy, Debug)]
pub struct OpenContent {
    pub wildcard: WildcardId,
    /// Whether they may stand between the others, rather than only after them.
    pub interleaves: bool,
}

/// A term and how often it occurs. One with `maxOccurs="0"` is left out, so `max` is at least 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Particle {
    pub min: u64,
    /// [`Particle::UNBOUNDED`] for no limit. Bounds too large to count saturate just below it.
    pub max: u64,
    pub term: Term,
    pub place: Place,
}

impl Particle {
    pub const UNBOUNDED: u64 = u64::MAX;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Term {
    Element(ElementId),
    Wildcard(WildcardId),
    Group(GroupId),
}

/// A model group. Groups never contain themselves, and a group's id is above those of the groups in it.
///
/// With its inner groups written out, a group nests at most `max_schema_depth` deep and has at most
/// `max_model_size` particles. An `All` group holds no groups, and stands only at the top of a content model.
#[derive(Clone, Debug)]
pub struct Group {
    pub compositor: Compositor,
    pub particles: Vec<Particle>,
    /// Whether one occurrence of the group can match no element at all.
    pub emptiable: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compositor {
    Sequence,
    Choice,
    All,
}

#[derive(Clone, Debug)]
pub struct IdentityConstraint {
    pub name: NameId,
    pub kind: ConstraintKind,
    pub selector: XPath,
    pub fields: Vec<XPath>,
    pub place: Place,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ConstraintKind {
    Unique,
    Key,
    /// With the key or unique constraint that it refers to, which has as many fields.
    KeyRef(ConstraintId),
}

/// A selector or a field.
#[derive(Clone, Debug)]
pub struct XPath {
    /// As the schema spells it.
    pub text: Box<str>,
    /// The alternatives that `|` separates.
    pub paths: Vec<Path>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Path {
    /// Whether it starts with `.//`: the steps may then start at the context element or at any below it.
    pub descendant: bool,
    /// The child steps. `.` steps are left out, so none at all means the starting element itself.
    pub steps: Vec<NameTest>,
    /// The last step of a field that ends at an attribute.
    pub attribute: Option<NameTest>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NameTest {
    /// `*`
    Any,
    /// `prefix:*`
    Namespace(NamespaceId),
    Name(NameId),
}
