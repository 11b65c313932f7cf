//! Definitions to components, with the constraints that hold at every level.
//!
//! A definition is built when it is first needed, which recurses through base types and groups, as far as
//! `max_schema_depth` allows. An element's own type is put off until all else is built, so recursive content costs no stack.

mod assertions;
mod attributes;
mod complex;
mod elements;
mod identity;
mod inheritance;
mod notations;
mod open_content;
mod particles;
mod simple;
mod values;
mod wildcards;
mod xpath;

use foldhash::{HashMap, HashSet};

use super::definitions::{Definition, DefinitionId, Definitions, Space};
use super::documents::Item;
use super::problems::{Built, Problems, Reported};
use super::{
    AttributeId, ConstraintId, ElementId, FileId, Globals, GroupId, NameId, NamespaceId, Particle, Schema,
    Term, Type, TypeId, too_deep,
};
use crate::limits::Limits;
use crate::xpath::Compiler;
use attributes::AttributeSet;
use particles::Extent;

/// What full constraint checking needs to know beyond the components.
#[derive(Default)]
pub struct Outline {
    /// Elements whose type could not be built.
    pub broken: HashSet<ElementId>,
    /// Redefined groups that must restrict their original: the name, the new group and the old.
    pub redefined_groups: Vec<(NameId, Particle, Particle)>,
}

pub fn build(
    definitions: &Definitions,
    schema: &mut Schema,
    limits: &Limits,
    problems: &mut Problems,
) -> Outline {
    schema.globals.resize(schema.names.count(), Globals::default());
    let mut builder = Builder {
        definitions,
        limits,
        problems,
        outline: Outline::default(),
        states: vec![State::Untouched; definitions.all.len()],
        depth: 0,
        type_facts: vec![TypeFacts::default(); schema.types.len()],
        extents: vec![Extent::default(); schema.groups.len()],
        attribute_groups: Vec::new(),
        element_items: Vec::new(),
        constraints: HashMap::default(),
        key_references: Vec::new(),
        restricts_a_base: false,
        narrowed_notations: HashSet::default(),
        assertion_compiler: None,
        alternative_compiler: None,
        schema,
    };
    // `##defined` asks which attributes are global, so those come first.
    let mut wanted: Vec<_> = (0..definitions.all.len()).filter(|&id| definitions.is_wanted(id)).collect();
    wanted.sort_by_key(|&id| definitions.all[id].space != Space::Attribute);
    for id in wanted {
        // Its faults are reported, and the others are still to be found.
        let _ = builder.define(id, definitions.all[id].item);
    }
    builder.check_schema_defaults();
    builder.finish_elements();
    builder.link_key_references();
    builder.compare_redefinitions();
    builder.schema.assertion_program = builder.assertion_compiler.map(Compiler::finish);
    builder.schema.alternative_program = builder.alternative_compiler.map(Compiler::finish);
    builder.outline
}

#[derive(Clone, Copy)]
enum State {
    Untouched,
    Building,
    /// With the component's index in the arena of its symbol space.
    Done(Built<usize>),
}

/// What only building needs to know of a type.
#[derive(Clone, Copy, Default)]
struct TypeFacts {
    /// The longest way down to a built-in type.
    depth: usize,
    /// The simple type of a complex type's text.
    text: Option<TypeId>,
}

/// The file of its definition if that is shadowed, the constraint, and where it is written.
type NamedConstraint<'d> = (Option<FileId>, Built<ConstraintId>, Item<'d>);

struct Builder<'b, 'd> {
    definitions: &'b Definitions<'d>,
    schema: &'b mut Schema,
    limits: &'b Limits,
    problems: &'b mut Problems,
    outline: Outline,
    /// By definition.
    states: Vec<State>,
    depth: usize,
    /// By type.
    type_facts: Vec<TypeFacts>,
    /// By model group.
    extents: Vec<Extent>,
    attribute_groups: Vec<AttributeSet>,
    /// By element.
    element_items: Vec<Item<'d>>,
    /// The identity constraints by name.
    constraints: HashMap<NameId, Vec<NamedConstraint<'d>>>,
    key_references: Vec<(ConstraintId, Item<'d>)>,
    /// Whether the local declarations at hand stand in the restriction of a type other than `xs:anyType`.
    restricts_a_base: bool,
    /// The types that `check_notation_use` has narrowed to the notations of the schema.
    narrowed_notations: HashSet<TypeId>,
    /// Each is made for the first test of its kind.
    assertion_compiler: Option<Compiler>,
    alternative_compiler: Option<Compiler>,
}

impl<'d> Builder<'_, 'd> {
    /// The index of the component that `qname` names at `item`.
    fn resolve(&mut self, item: Item<'d>, space: Space, qname: &str) -> Built<usize> {
        enum Target {
            Defined(Built<DefinitionId>),
            BuiltIn(TypeId),
        }
        let (definitions, schema) = (self.definitions, &*self.schema);
        let target = definitions.resolve((item, space, qname), schema, self.problems, |name| {
            let built_in = || schema.global_type(name).filter(|_| space == Space::Type).map(Target::BuiltIn);
            definitions.find(item, space, name).map(Target::Defined).or_else(built_in)
        })?;
        match target {
            Target::Defined(id) => self.define(id?, item),
            Target::BuiltIn(ty) => Ok(ty.index()),
        }
    }

    /// Like [`Self::resolve`], for the name in an attribute that the syntax requires.
    fn resolve_attribute(&mut self, item: Item<'d>, space: Space, attribute: &str) -> Built<usize> {
        self.resolve(item, space, item.token(attribute).ok_or(Reported)?)
    }

    fn define(&mut self, id: DefinitionId, needed_at: Item<'d>) -> Built<usize> {
        match self.states[id] {
            State::Done(built) => built,
            State::Building => Err(self.circular(id, needed_at)),
            State::Untouched => {
                self.states[id] = State::Building;
                let outer = std::mem::take(&mut self.restricts_a_base);
                let built = self.nested(needed_at, |builder| builder.build_definition(id));
                self.restricts_a_base = outer;
                self.states[id] = State::Done(built);
                built.inspect(|&index| self.publish(id, index))
            }
        }
    }

    fn build_definition(&mut self, id: DefinitionId) -> Built<usize> {
        let Definition { name, item, .. } = self.definitions.all[id];
        match item.kind() {
            "element" => Ok(self.declare_element(item, name, true).index()),
            "complexType" => self.complex_type(item, Some(name)).map(TypeId::index),
            "simpleType" => self.simple_type(item, Some(name)).map(TypeId::index),
            "group" => self.model_group(item.children().next().ok_or(Reported)?).map(GroupId::index),
            "attribute" => self.global_attribute(item, name).map(AttributeId::index),
            "attributeGroup" => self.attribute_group(item),
            _ => self.notation(item),
        }
    }

    /// What `xs:schema` gives all its complex types is checked even if none takes it.
    fn check_schema_defaults(&mut self) {
        if !self.schema.is_1_1() {
            return;
        }
        for root in self.definitions.schema_elements() {
            if let Some(qname) = root.token("defaultAttributes") {
                let _ = self.resolve(root, Space::AttributeGroup, qname);
            }
            root.default_open_content().and_then(|item| item.child(&["any"])).map(|any| self.wildcard(any));
        }
    }

    /// The name that a local element or attribute declaration declares (src-element.4, src-attribute.6).
    fn local_name(&mut self, item: Item, is_qualified_by_default: bool) -> Built<NameId> {
        let namespace = match (item.token("targetNamespace"), item.token("form")) {
            (None, form) if form.map_or(is_qualified_by_default, |form| form == "qualified") => item.target,
            (None, _) => NamespaceId::NONE,
            (Some(uri), form) => {
                let namespace = self.schema.names.intern_namespace(uri);
                let fault = match form {
                    Some(_) => Some("'targetNamespace' and 'form' cannot both be given"),
                    None => (namespace != item.target && !self.restricts_a_base).then_some(
                        "a local declaration can be in another namespace only where it restricts that of a base type",
                    ),
                };
                if let Some(text) = fault.filter(|_| self.schema.is_1_1()) {
                    let rule = if item.kind() == "element" { "src-element.4" } else { "src-attribute.6" };
                    self.problems.error(item.place(), "schema.declaration", rule, text);
                }
                namespace
            }
        };
        Ok(self.schema.names.intern(namespace, item.token("name").ok_or(Reported)?))
    }

    /// Reports the breach of a rule that is new in XSD 1.1, and without which the schema's meaning is still clear.
    fn tolerate_in_1_1(&mut self, item: Item, id: &'static str, rule: &'static str, text: &str) {
        if self.schema.is_1_1() {
            let error = crate::message::Message::error(id, text).rule(rule);
            self.problems.add(item.place(), self.definitions.level.tolerate(error));
        }
    }

    fn publish(&mut self, id: DefinitionId, index: usize) {
        let Definition { space, name, .. } = self.definitions.all[id];
        let globals = &mut self.schema.globals[name.index()];
        match space {
            _ if self.definitions.all[id].item.is_shadowed => {}
            Space::Element => globals.element = Some(ElementId::new(index)),
            Space::Attribute => globals.attribute = Some(AttributeId::new(index)),
            Space::Type if self.definitions.is_current(id) => globals.ty = Some(TypeId::new(index)),
            _ => {}
        }
    }

    #[cold]
    fn circular(&mut self, id: DefinitionId, at: Item) -> Reported {
        let Definition { space, name, item } = self.definitions.all[id];
        let rule = match item.kind() {
            "simpleType" => "st-props-correct.2",
            "complexType" => "ct-props-correct.3",
            "group" => "mg-props-correct.2",
            _ => "src-attribute_group.3",
        };
        let text = format!(
            "the {} '{}' is defined in terms of itself",
            space.noun(),
            self.schema.names.display(name)
        );
        self.problems.error(at.place(), "schema.circular", rule, text)
    }

    /// Every recursion goes through here.
    fn nested<T>(&mut self, item: Item, build: impl FnOnce(&mut Self) -> Built<T>) -> Built<T> {
        self.check_depth(item, self.depth + 1)?;
        self.depth += 1;
        let built = build(self);
        self.depth -= 1;
        built
    }

    fn check_depth(&mut self, item: Item, depth: usize) -> Built<()> {
        if depth > self.limits.max_schema_depth {
            return Err(self.problems.past_limit(item.place(), too_deep(self.limits)));
        }
        Ok(())
    }

    fn add_type(&mut self, item: Item, ty: Type, facts: TypeFacts) -> Built<TypeId> {
        self.check_depth(item, facts.depth)?;
        self.schema.types.push(ty);
        self.type_facts.push(facts);
        Ok(TypeId::new(self.type_facts.len() - 1))
    }

    /// src-redefine.6.2.2 and 7.2.2
    fn compare_redefinitions(&mut self) {
        for &(new, old) in &self.definitions.restricting {
            let (State::Done(Ok(new_index)), State::Done(Ok(old_index))) =
                (self.states[new], self.states[old])
            else {
                continue;
            };
            let Definition { space, name, item } = self.definitions.all[new];
            if space == Space::Group {
                let whole = |index| Particle {
                    min: 1,
                    max: 1,
                    term: Term::Group(GroupId::new(index)),
                    place: item.place(),
                };
                self.outline.redefined_groups.push((name, whole(new_index), whole(old_index)));
            } else {
                self.check_redefined_attribute_group(item, new_index, old_index);
            }
        }
    }
}

/// Like `collect`, but goes on after a failure, so that every fault is found.
fn collect_all<T>(results: impl Iterator<Item = Built<T>>) -> Built<Vec<T>> {
    let mut outcome = Ok(());
    let built =
        results.filter_map(|result| result.map_err(|reported| outcome = Err(reported)).ok()).collect();
    outcome.map(|()| built)
}
