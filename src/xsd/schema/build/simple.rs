//! Simple type definitions. What their facets mean is the matter of `datatype`.

use std::sync::Arc;

use super::{Builder, TypeFacts, collect_all};
use crate::datatype::{Facet, FacetKind, Fault, Scope, SimpleType};
use crate::xsd::schema::built_in::restriction;
use crate::xsd::schema::definitions::{Definitions, Space};
use crate::xsd::schema::documents::{Item, lexical};
use crate::xsd::schema::problems::{Built, Reported};
use crate::xsd::schema::{Content, Derivations, NameId, Names, Type, TypeId};

/// What a facet's value may refer to.
struct FacetScope<'a> {
    item: Item<'a>,
    definitions: &'a Definitions<'a>,
    names: &'a Names,
}

impl Scope for FacetScope<'_> {
    fn resolve_prefix(&self, prefix: &str) -> Option<&str> {
        self.item.node.resolve_prefix(prefix)
    }

    fn is_notation(&self, namespace: &str, local: &str) -> bool {
        // In a file that takes the namespace of another, the notations do so too.
        let namespaces =
            [namespace].into_iter().chain(namespace.is_empty().then(|| self.names.uri(self.item.target)));
        let mut names = namespaces.filter_map(|namespace| self.names.find(namespace, local));
        names.any(|name| self.definitions.find(self.item, Space::Notation, name).is_some())
    }
}

/// The types that a simple type is made from.
enum Recipe {
    Restriction(TypeId),
    List(TypeId),
    Union(Vec<TypeId>),
}

impl<'d> Builder<'_, 'd> {
    pub(super) fn simple_type(&mut self, item: Item<'d>, name: Option<NameId>) -> Built<TypeId> {
        let body = item.children().next().ok_or(Reported)?;
        let recipe = match body.kind() {
            "restriction" => Recipe::Restriction(self.ingredient(body, "base", "src-simple-type.2")?),
            "list" => Recipe::List(self.ingredient(body, "itemType", "src-simple-type.3")?),
            _ => Recipe::Union(self.union_members(body)?),
        };
        let ty = self.make_simple_type(body, name, recipe)?;
        // XSD 1.0 lets any simple type be extended.
        let extension = if self.schema.is_1_1() { Derivations::EXTENSION } else { Derivations::NONE };
        let made = &mut self.schema.types[ty.index()];
        made.finals =
            item.finals() & (extension | Derivations::RESTRICTION | Derivations::LIST | Derivations::UNION);
        made.place = item.place();
        Ok(ty)
    }

    pub(super) fn anonymous_type(&mut self, item: Item<'d>) -> Built<TypeId> {
        self.nested(item, |builder| match item.kind() {
            "simpleType" => builder.simple_type(item, None),
            _ => builder.complex_type(item, None),
        })
    }

    /// The type that `attribute` names, or that a child of `item` defines.
    pub(super) fn type_of(
        &mut self,
        item: Item<'d>,
        attribute: &str,
        rule: &'static str,
    ) -> Built<Option<TypeId>> {
        match (item.token(attribute), item.child(&["simpleType", "complexType"])) {
            (None, None) => Ok(None),
            (Some(qname), None) => self.resolve(item, Space::Type, qname).map(TypeId::new).map(Some),
            (None, Some(inner)) => self.anonymous_type(inner).map(Some),
            (Some(_), Some(_)) => Err(self.needs_one_type(item, attribute, rule)),
        }
    }

    #[cold]
    fn needs_one_type(&mut self, item: Item, attribute: &str, rule: &'static str) -> Reported {
        let text = format!(
            "xs:{} takes exactly one of the attribute '{attribute}' and a type as its child",
            item.kind()
        );
        self.problems.error(item.place(), "schema.declaration", rule, text)
    }

    /// Like [`Self::type_of`], where there must be a type.
    pub(super) fn required_type(
        &mut self,
        item: Item<'d>,
        attribute: &str,
        rule: &'static str,
    ) -> Built<TypeId> {
        self.type_of(item, attribute, rule)?.ok_or_else(|| self.needs_one_type(item, attribute, rule))
    }

    fn ingredient(&mut self, item: Item<'d>, attribute: &str, rule: &'static str) -> Built<TypeId> {
        let ty = self.required_type(item, attribute, rule)?;
        self.simple(item, ty)
    }

    fn union_members(&mut self, item: Item<'d>) -> Built<Vec<TypeId>> {
        let named = collect_all(lexical::words(item.token("memberTypes").unwrap_or_default()).map(|qname| {
            let ty = self.resolve(item, Space::Type, qname).map(TypeId::new)?;
            self.simple(item, ty)
        }));
        let inner = collect_all(item.children().map(|inner| self.anonymous_type(inner)));
        let members = [named?, inner?].concat();
        if members.is_empty() {
            let text = "xs:union needs 'memberTypes' or an xs:simpleType as its child";
            return Err(self.problems.error(
                item.place(),
                "schema.declaration",
                "src-union-memberTypes-or-simpleTypes",
                text,
            ));
        }
        Ok(members)
    }

    /// `ty`, which must be a simple type.
    pub(super) fn simple(&mut self, item: Item, ty: TypeId) -> Built<TypeId> {
        if self.schema[ty].is_complex {
            return Err(self.bad_base(
                item,
                ty,
                "src-resolve",
                "is a complex type, and a simple type is needed here",
            ));
        }
        Ok(ty)
    }

    /// `base` with the facets among the children of `body`, which restricts simple content.
    pub(super) fn restrict_text(&mut self, body: Item<'d>, base: TypeId) -> Built<TypeId> {
        if !has_facets(body) {
            return Ok(base);
        }
        self.make_simple_type(body, None, Recipe::Restriction(base))
    }

    // Not inlined, to keep the frames of the recursion above small.
    #[inline(never)]
    fn make_simple_type(&mut self, body: Item<'d>, name: Option<NameId>, recipe: Recipe) -> Built<TypeId> {
        let (method, ingredients) = match &recipe {
            Recipe::Restriction(base) => (Derivations::RESTRICTION, std::slice::from_ref(base)),
            Recipe::List(item) => (Derivations::LIST, std::slice::from_ref(item)),
            Recipe::Union(members) => (Derivations::UNION, &members[..]),
        };
        let mut depth = 0;
        for &ingredient in ingredients {
            self.check_not_final(body, ingredient, method);
            depth = depth.max(self.type_facts[ingredient.index()].depth + 1);
        }
        let datatypes =
            collect_all(ingredients.iter().map(|&ty| self.schema[ty].datatype().cloned().ok_or(Reported)))?;
        let datatype = self.datatype(body, name, &recipe, datatypes).map_err(|faults| {
            for Fault { facet, message } in faults {
                let blamed =
                    facet.and_then(|index| facets_of(body).nth(index)).map_or(body, |(item, ..)| item);
                self.problems.add(blamed.place(), message);
            }
            Reported
        })?;
        for (index, message) in datatype.tolerated_in_patterns() {
            // Inherited patterns have no facet here.
            if let Some((item, ..)) =
                facets_of(body).filter(|&(_, kind, _)| kind == FacetKind::Pattern).nth(*index)
            {
                self.problems.add(item.place(), self.definitions.level.tolerate(message.clone()));
            }
        }
        let assertions = if self.schema.is_1_1() { self.assertion_facets(body)? } else { Vec::new() };
        let datatype = if assertions.is_empty() { datatype } else { datatype.with_assertions(assertions) };
        let (base, members) = match recipe {
            Recipe::Restriction(base) if self.schema.is_1_1() && has_facets(body) => (base, Vec::new()),
            Recipe::Restriction(base) => (base, self.schema[base].members.clone()),
            Recipe::List(_) => (TypeId::ANY_SIMPLE_TYPE, Vec::new()),
            Recipe::Union(members) => (TypeId::ANY_SIMPLE_TYPE, members),
        };
        let ty = Type { name, members, ..restriction(base, Content::Simple(datatype), body.place()) };
        self.add_type(body, ty, TypeFacts { depth, text: None })
    }

    fn datatype(
        &self,
        body: Item<'d>,
        name: Option<NameId>,
        recipe: &Recipe,
        mut ingredients: Vec<Arc<SimpleType>>,
    ) -> Result<Arc<SimpleType>, Vec<Fault>> {
        let (definitions, names) = (self.definitions, &self.schema.names);
        let name = name.map(|name| names.local(name));
        match recipe {
            Recipe::Union(_) => SimpleType::union(name, ingredients, self.limits),
            Recipe::List(_) => SimpleType::list(name, ingredients.swap_remove(0)),
            Recipe::Restriction(_) => {
                let written: Vec<_> = facets_of(body)
                    .map(|(item, kind, value)| (FacetScope { item, definitions, names }, kind, value))
                    .collect();
                let facets: Vec<_> = written
                    .iter()
                    .map(|&(ref scope, kind, value)| Facet {
                        kind,
                        value,
                        fixed: scope.item.flag("fixed") == Some(true),
                        scope,
                    })
                    .collect();
                SimpleType::restrict(name, &ingredients[0], &facets, self.limits)
            }
        }
    }
}

fn has_facets(body: Item) -> bool {
    body.children().any(|item| FacetKind::from_name(item.kind()).is_some())
}

/// All facets but the assertions.
fn facets_of(body: Item<'_>) -> impl Iterator<Item = (Item<'_>, FacetKind, &str)> {
    body.children()
        .filter_map(|item| Some((item, FacetKind::from_name(item.kind())?, item.node.attribute("value")?)))
}
