//! The types that every schema has.

use std::sync::Arc;

use foldhash::HashMap;

use super::{
    Compositor, Content, Derivations, ExcludedNames, Globals, Group, GroupId, Names, NamespaceId, Namespaces,
    Particle, Place, ProcessContents, Schema, Term, Type, TypeId, Wildcard, WildcardId,
};
use crate::datatype::{SimpleType, Version};

pub(super) fn is_built_in_type(local: &str, version: Version) -> bool {
    local == "anyType" || SimpleType::builtin_in(local, version).is_some()
}

/// The schema of no documents.
pub(super) fn empty_schema(version: Version) -> Schema {
    let (wildcard, place) = (WildcardId::new(0), Place::BUILT_IN);
    let anything = Particle { min: 0, max: Particle::UNBOUNDED, term: Term::Wildcard(wildcard), place };
    let mut schema = Schema {
        version,
        names: Names::new(),
        elements: Vec::new(),
        attributes: Vec::new(),
        types: Vec::new(),
        groups: vec![Group { compositor: Compositor::Sequence, particles: vec![anything], emptiable: true }],
        wildcards: vec![Wildcard {
            namespaces: Namespaces::ANY,
            excluded: ExcludedNames::default(),
            process: ProcessContents::Lax,
            place,
        }],
        constraints: Vec::new(),
        assertions: Vec::new(),
        assertion_program: None,
        alternative_program: None,
        globals: Vec::new(),
        members: HashMap::default(),
        target_namespaces: Vec::new(),
        file_names: Vec::new(),
        named_namespaces: Vec::new(),
    };
    let particle = Particle { min: 1, max: 1, term: Term::Group(GroupId::new(0)), place };
    let any_type = restriction(TypeId::ANY_TYPE, Content::Elements { particle, mixed: true }, place);
    add(&mut schema, "anyType", Type { is_complex: true, attribute_wildcard: Some(wildcard), ..any_type });
    for (local, base) in SimpleType::builtins(version) {
        let base = schema.names.find_in(NamespaceId::XSD, base).and_then(|base| schema.global_type(base));
        if let (Some(base), Some(datatype)) = (base, SimpleType::builtin_in(local, version)) {
            add(&mut schema, local, restriction(base, Content::Simple(datatype), place));
        }
    }
    schema
}

/// An anonymous simple type that forbids nothing.
pub(super) fn restriction(base: TypeId, content: Content, place: Place) -> Type {
    Type {
        name: None,
        base,
        method: Derivations::RESTRICTION,
        is_abstract: false,
        block: Derivations::NONE,
        finals: Derivations::NONE,
        is_complex: false,
        content,
        open_content: None,
        members: Vec::new(),
        attributes: Arc::default(),
        attribute_wildcard: None,
        assertions: Vec::new(),
        place,
    }
}

fn add(schema: &mut Schema, local: &str, ty: Type) {
    let name = schema.names.intern(NamespaceId::XSD, local);
    schema.globals.resize(schema.names.count(), Globals::default());
    schema.globals[name.index()].ty = Some(TypeId::new(schema.types.len()));
    schema.types.push(Type { name: Some(name), ..ty });
}
