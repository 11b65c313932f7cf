//! The schema for schemas (XSD 1.1 part 1, appendix A) as a table: the attributes and children of each element.
//!
//! `versioning` says which of them XSD 1.0 lacks.

use crate::xsd::schema::Derivations;

/// One element of the schema language, in one context.
pub(super) struct Shape {
    pub name: &'static str,
    /// Whether this is the form with a `ref` attribute, of an element that also has one without.
    pub is_reference: bool,
    pub attributes: &'static [(&'static str, Value)],
    pub required: &'static [&'static str],
    pub children: &'static [Slot],
}

/// A place among the children. Slots are filled in order.
#[derive(Clone, Copy)]
pub(super) struct Slot {
    pub shapes: &'static [&'static Shape],
    pub required: bool,
    pub repeats: bool,
    /// Whether nothing may follow a child in this slot.
    pub is_last: bool,
}

/// What an attribute's value must look like.
#[derive(Clone, Copy)]
pub(super) enum Value {
    /// Anything; or a QName, a path or a facet's value, which is checked where it is used.
    Text,
    /// A URI reference, if the level is Strict.
    Uri,
    Id,
    NcName,
    Boolean,
    Count,
    CountOrUnbounded,
    /// A namespace name, which cannot be empty.
    Namespace,
    /// `##any`, `##other`, or a list of namespaces.
    NamespaceConstraint,
    /// A list of at least one namespace.
    NamespaceList,
    OneOf(&'static [&'static str]),
    /// `#all`, or a list of some of these.
    Methods(Derivations),
    /// One thing in XSD 1.0, and another in XSD 1.1.
    ByVersion(&'static [Value; 2]),
}

const fn shape(
    name: &'static str,
    attributes: &'static [(&'static str, Value)],
    required: &'static [&'static str],
    children: &'static [Slot],
) -> Shape {
    Shape { name, is_reference: false, attributes, required, children }
}

const fn reference(name: &'static str, attributes: &'static [(&'static str, Value)]) -> Shape {
    Shape { name, is_reference: true, attributes, required: &[], children: &ANNOTATION_ONLY }
}

const fn optional(shapes: &'static [&'static Shape]) -> Slot {
    Slot { shapes, required: false, repeats: false, is_last: false }
}

const fn one(shapes: &'static [&'static Shape]) -> Slot {
    Slot { required: true, ..optional(shapes) }
}

const fn any_number(shapes: &'static [&'static Shape]) -> Slot {
    Slot { repeats: true, ..optional(shapes) }
}

const FORMS: Value = Value::OneOf(&["qualified", "unqualified"]);
const TYPE_METHODS: Derivations = Derivations::EXTENSION.and(Derivations::RESTRICTION);
const ELEMENT_METHODS: Derivations = TYPE_METHODS.and(Derivations::SUBSTITUTION);
const SIMPLE_METHODS: Derivations = Derivations::RESTRICTION.and(Derivations::LIST).and(Derivations::UNION);

type Attribute = (&'static str, Value);
const ID: Attribute = ("id", Value::Id);
const NAME: Attribute = ("name", Value::NcName);
const REF: Attribute = ("ref", Value::Text);
const TYPE: Attribute = ("type", Value::Text);
const BASE: Attribute = ("base", Value::Text);
const DEFAULT: Attribute = ("default", Value::Text);
const FIXED: Attribute = ("fixed", Value::Text);
const FORM: Attribute = ("form", FORMS);
const USE: Attribute = ("use", Value::OneOf(&["optional", "required", "prohibited"]));
const MIN: Attribute = ("minOccurs", Value::Count);
const MAX: Attribute = ("maxOccurs", Value::CountOrUnbounded);
const MIXED: Attribute = ("mixed", Value::Boolean);
const ABSTRACT: Attribute = ("abstract", Value::Boolean);
const NILLABLE: Attribute = ("nillable", Value::Boolean);
const BLOCK: Attribute = ("block", Value::Methods(ELEMENT_METHODS));
const FINAL: Attribute = ("final", Value::Methods(TYPE_METHODS));
const LOCATION: Attribute = ("schemaLocation", Value::Text);
const NAMESPACES: Attribute = ("namespace", Value::NamespaceConstraint);
const NOT_NAMESPACES: Attribute = ("notNamespace", Value::NamespaceList);
const NOT_NAMES: Attribute = ("notQName", Value::Text);
const TARGET: Attribute = ("targetNamespace", Value::Namespace);
const INHERITABLE: Attribute = ("inheritable", Value::Boolean);
const TEST: Attribute = ("test", Value::Text);
const XPATH: Attribute = ("xpath", Value::Text);
const XPATH_NAMESPACE: Attribute = ("xpathDefaultNamespace", Value::Text);
const TAKES_DEFAULT_ATTRIBUTES: Attribute = ("defaultAttributesApply", Value::Boolean);
const SIMPLE_FINAL: Attribute = (
    "final",
    Value::ByVersion(&[Value::Methods(SIMPLE_METHODS), Value::Methods(SIMPLE_METHODS.and(TYPE_METHODS))]),
);
const PROCESS: Attribute = ("processContents", Value::OneOf(&["strict", "lax", "skip"]));
const VALUE: Attribute = ("value", Value::Text);

static ANNOTATED: Slot = optional(&[&ANNOTATION]);
static INNER_SIMPLE_TYPE: Slot = optional(&[&SIMPLE_TYPE]);
static MODEL: Slot = optional(&[&GROUP_REF, &ALL, &CHOICE, &SEQUENCE]);
static ATTRIBUTES: Slot = any_number(&[&ATTRIBUTE_REF, &ATTRIBUTE, &ATTRIBUTE_GROUP_REF]);
static ATTRIBUTE_WILDCARD: Slot = optional(&[&ANY_ATTRIBUTE]);
static OPENNESS: Slot = optional(&[&OPEN_CONTENT]);
static ASSERTS: Slot =
    any_number(&[&shape("assert", &[ID, TEST, XPATH_NAMESPACE], &["test"], &ANNOTATION_ONLY)]);
static ALL_FACETS: Slot = any_number(&[
    &shape("enumeration", &[ID, VALUE], &["value"], &ANNOTATION_ONLY),
    &shape("pattern", &[ID, VALUE], &["value"], &ANNOTATION_ONLY),
    &facet("length"),
    &facet("minLength"),
    &facet("maxLength"),
    &facet("minInclusive"),
    &facet("maxInclusive"),
    &facet("minExclusive"),
    &facet("maxExclusive"),
    &facet("totalDigits"),
    &facet("fractionDigits"),
    &facet("whiteSpace"),
    &facet("explicitTimezone"),
    &shape("assertion", &[ID, TEST, XPATH_NAMESPACE], &["test"], &ANNOTATION_ONLY),
]);

const fn facet(name: &'static str) -> Shape {
    shape(name, &[ID, VALUE, ("fixed", Value::Boolean)], &["value"], &ANNOTATION_ONLY)
}

static ANNOTATION_ONLY: [Slot; 1] = [ANNOTATED];

pub(super) static SCHEMA: Shape = shape(
    "schema",
    &[
        ID,
        TARGET,
        ("version", Value::Text),
        ("defaultAttributes", Value::Text),
        XPATH_NAMESPACE,
        ("elementFormDefault", FORMS),
        ("attributeFormDefault", FORMS),
        ("blockDefault", Value::Methods(ELEMENT_METHODS)),
        ("finalDefault", Value::Methods(TYPE_METHODS.and(SIMPLE_METHODS))),
    ],
    &[],
    &[
        any_number(&[&INCLUDE, &IMPORT, &REDEFINE, &OVERRIDE, &ANNOTATION]),
        optional(&[&DEFAULT_OPEN_CONTENT]),
        DEFINITIONS,
    ],
);
static DEFINITIONS: Slot = any_number(&[
    &GLOBAL_ELEMENT,
    &GLOBAL_COMPLEX_TYPE,
    &GLOBAL_SIMPLE_TYPE,
    &GROUP,
    &GLOBAL_ATTRIBUTE,
    &ATTRIBUTE_GROUP,
    &NOTATION,
    &ANNOTATION,
]);

static INCLUDE: Shape = shape("include", &[ID, LOCATION], &["schemaLocation"], &ANNOTATION_ONLY);
static IMPORT: Shape =
    shape("import", &[ID, LOCATION, ("namespace", Value::Namespace)], &[], &ANNOTATION_ONLY);
static REDEFINE: Shape = shape(
    "redefine",
    &[ID, LOCATION],
    &["schemaLocation"],
    &[any_number(&[&GLOBAL_SIMPLE_TYPE, &GLOBAL_COMPLEX_TYPE, &GROUP, &ATTRIBUTE_GROUP, &ANNOTATION])],
);

static OVERRIDE: Shape = shape("override", &[ID, LOCATION], &["schemaLocation"], &[DEFINITIONS]);

static ANNOTATION: Shape = shape("annotation", &[ID], &[], &[any_number(&[&DOCUMENTATION, &APPINFO])]);
static DOCUMENTATION: Shape = shape("documentation", &[("source", Value::Uri)], &[], &[]);
static APPINFO: Shape = shape("appinfo", &[("source", Value::Uri)], &[], &[]);
static NOTATION: Shape = shape(
    "notation",
    &[ID, NAME, ("public", Value::Text), ("system", Value::Uri)],
    &["name"],
    &ANNOTATION_ONLY,
);

static GLOBAL_ELEMENT: Shape = shape(
    "element",
    &[NAME, TYPE, ID, ("substitutionGroup", Value::Text), DEFAULT, FIXED, NILLABLE, ABSTRACT, BLOCK, FINAL],
    &["name"],
    &IN_ELEMENT,
);
static ELEMENT: Shape = shape(
    "element",
    &[NAME, TYPE, MIN, MAX, ID, DEFAULT, FIXED, NILLABLE, BLOCK, FORM, TARGET],
    &["name"],
    &IN_ELEMENT,
);
static ELEMENT_REF: Shape = reference("element", &[REF, MIN, MAX, ID]);
static IN_ELEMENT: [Slot; 4] = [
    ANNOTATED,
    INNER_TYPE,
    any_number(&[&ALTERNATIVE]),
    any_number(&[&UNIQUE_REF, &UNIQUE, &KEY_REF, &KEY, &KEYREF_REF, &KEYREF]),
];
static INNER_TYPE: Slot = optional(&[&SIMPLE_TYPE, &COMPLEX_TYPE]);
static ALTERNATIVE: Shape =
    shape("alternative", &[ID, TEST, TYPE, XPATH_NAMESPACE], &[], &[ANNOTATED, INNER_TYPE]);

static UNIQUE_REF: Shape = reference("unique", &[ID, REF]);
static KEY_REF: Shape = reference("key", &[ID, REF]);
static KEYREF_REF: Shape = reference("keyref", &[ID, REF]);
static UNIQUE: Shape = shape("unique", &[ID, NAME], &["name"], &IN_CONSTRAINT);
static KEY: Shape = shape("key", &[ID, NAME], &["name"], &IN_CONSTRAINT);
static KEYREF: Shape =
    shape("keyref", &[ID, NAME, ("refer", Value::Text)], &["name", "refer"], &IN_CONSTRAINT);
static IN_CONSTRAINT: [Slot; 3] = [ANNOTATED, one(&[&SELECTOR]), Slot { repeats: true, ..one(&[&FIELD]) }];
static SELECTOR: Shape = shape("selector", &[ID, XPATH, XPATH_NAMESPACE], &["xpath"], &ANNOTATION_ONLY);
static FIELD: Shape = shape("field", &[ID, XPATH, XPATH_NAMESPACE], &["xpath"], &ANNOTATION_ONLY);

static GLOBAL_ATTRIBUTE: Shape = shape(
    "attribute",
    &[NAME, TYPE, ID, DEFAULT, FIXED, INHERITABLE],
    &["name"],
    &[ANNOTATED, INNER_SIMPLE_TYPE],
);
static ATTRIBUTE: Shape = shape(
    "attribute",
    &[NAME, TYPE, USE, ID, DEFAULT, FIXED, FORM, TARGET, INHERITABLE],
    &["name"],
    &[ANNOTATED, INNER_SIMPLE_TYPE],
);
static ATTRIBUTE_REF: Shape = reference("attribute", &[REF, USE, ID, DEFAULT, FIXED, INHERITABLE]);
static ATTRIBUTE_GROUP: Shape =
    shape("attributeGroup", &[ID, NAME], &["name"], &[ANNOTATED, ATTRIBUTES, ATTRIBUTE_WILDCARD]);
static ATTRIBUTE_GROUP_REF: Shape = shape("attributeGroup", &[ID, REF], &["ref"], &ANNOTATION_ONLY);
static ANY_ATTRIBUTE: Shape = shape("anyAttribute", &IN_WILDCARD, &[], &ANNOTATION_ONLY);
const IN_WILDCARD: [Attribute; 5] = [ID, NAMESPACES, NOT_NAMESPACES, NOT_NAMES, PROCESS];

static OPEN_CONTENT: Shape = shape(
    "openContent",
    &[ID, ("mode", Value::OneOf(&["interleave", "suffix", "none"]))],
    &[],
    &[ANNOTATED, optional(&[&OPEN_ANY])],
);
static DEFAULT_OPEN_CONTENT: Shape = shape(
    "defaultOpenContent",
    &[ID, ("mode", Value::OneOf(&["interleave", "suffix"])), ("appliesToEmpty", Value::Boolean)],
    &[],
    &[ANNOTATED, one(&[&OPEN_ANY])],
);
static OPEN_ANY: Shape = shape("any", &IN_WILDCARD, &[], &ANNOTATION_ONLY);

static GLOBAL_COMPLEX_TYPE: Shape = shape(
    "complexType",
    &[NAME, ID, MIXED, ABSTRACT, ("block", Value::Methods(TYPE_METHODS)), FINAL, TAKES_DEFAULT_ATTRIBUTES],
    &["name"],
    &IN_COMPLEX_TYPE,
);
static COMPLEX_TYPE: Shape =
    shape("complexType", &[ID, MIXED, TAKES_DEFAULT_ATTRIBUTES], &[], &IN_COMPLEX_TYPE);
static IN_COMPLEX_TYPE: [Slot; 7] = [
    ANNOTATED,
    Slot { is_last: true, ..optional(&[&SIMPLE_CONTENT, &COMPLEX_CONTENT]) },
    OPENNESS,
    MODEL,
    ATTRIBUTES,
    ATTRIBUTE_WILDCARD,
    ASSERTS,
];

static SIMPLE_CONTENT: Shape =
    shape("simpleContent", &[ID], &[], &[ANNOTATED, one(&[&TEXT_RESTRICTION, &TEXT_EXTENSION])]);
static TEXT_RESTRICTION: Shape = shape(
    "restriction",
    &[BASE, ID],
    &["base"],
    &[ANNOTATED, INNER_SIMPLE_TYPE, ALL_FACETS, ATTRIBUTES, ATTRIBUTE_WILDCARD, ASSERTS],
);
static TEXT_EXTENSION: Shape =
    shape("extension", &[BASE, ID], &["base"], &[ANNOTATED, ATTRIBUTES, ATTRIBUTE_WILDCARD, ASSERTS]);

static COMPLEX_CONTENT: Shape =
    shape("complexContent", &[ID, MIXED], &[], &[ANNOTATED, one(&[&MODEL_RESTRICTION, &MODEL_EXTENSION])]);
static MODEL_RESTRICTION: Shape = shape("restriction", &[BASE, ID], &["base"], &IN_DERIVATION);
static MODEL_EXTENSION: Shape = shape("extension", &[BASE, ID], &["base"], &IN_DERIVATION);
static IN_DERIVATION: [Slot; 6] = [ANNOTATED, OPENNESS, MODEL, ATTRIBUTES, ATTRIBUTE_WILDCARD, ASSERTS];

static GROUP: Shape = shape(
    "group",
    &[ID, NAME],
    &["name"],
    &[
        ANNOTATED,
        one(&[
            &shape("all", &[ID], &[], &IN_ALL),
            &shape("choice", &[ID], &[], &IN_GROUP),
            &shape("sequence", &[ID], &[], &IN_GROUP),
        ]),
    ],
);
static GROUP_REF: Shape = shape("group", &[REF, MIN, MAX, ID], &["ref"], &ANNOTATION_ONLY);
static ALL: Shape = shape("all", &[MIN, MAX, ID], &[], &IN_ALL);
static CHOICE: Shape = shape("choice", &[MIN, MAX, ID], &[], &IN_GROUP);
static SEQUENCE: Shape = shape("sequence", &[MIN, MAX, ID], &[], &IN_GROUP);
static IN_ALL: [Slot; 2] = [ANNOTATED, any_number(&[&ELEMENT_REF, &ELEMENT, &ANY, &GROUP_REF])];
static IN_GROUP: [Slot; 2] =
    [ANNOTATED, any_number(&[&ELEMENT_REF, &ELEMENT, &GROUP_REF, &CHOICE, &SEQUENCE, &ANY])];
static ANY: Shape =
    shape("any", &[ID, MIN, MAX, NAMESPACES, NOT_NAMESPACES, NOT_NAMES, PROCESS], &[], &ANNOTATION_ONLY);

static GLOBAL_SIMPLE_TYPE: Shape = shape("simpleType", &[NAME, ID, SIMPLE_FINAL], &["name"], &IN_SIMPLE_TYPE);
static SIMPLE_TYPE: Shape = shape("simpleType", &[ID], &[], &IN_SIMPLE_TYPE);
static IN_SIMPLE_TYPE: [Slot; 2] = [ANNOTATED, one(&[&RESTRICTION, &LIST, &UNION])];
static RESTRICTION: Shape =
    shape("restriction", &[BASE, ID], &[], &[ANNOTATED, INNER_SIMPLE_TYPE, ALL_FACETS]);
static LIST: Shape = shape("list", &[ID, ("itemType", Value::Text)], &[], &[ANNOTATED, INNER_SIMPLE_TYPE]);
static UNION: Shape =
    shape("union", &[ID, ("memberTypes", Value::Text)], &[], &[ANNOTATED, any_number(&[&SIMPLE_TYPE])]);
