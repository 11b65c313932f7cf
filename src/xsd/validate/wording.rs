//! The schema's names and choices in the words of the document that breaks it.

use std::borrow::Cow;

use crate::message::{Id, Message, near_miss, shown};
use crate::xml::{Reader, XML_NAMESPACE};
use crate::xsd::grammar::{AttributeRule, Grammar};
use crate::xsd::schema::{
    Derivations, ElementId, ExcludedNames, NameId, NamespaceId, Namespaces, Place, Schema, TypeId, Wildcard,
};

/// More choices than this help nobody.
const MOST_CHOICES: usize = 12;

pub fn placed(schema: &Schema, message: Message, place: Place) -> Message {
    Message { schema: schema.locate(place), ..message }
}

/// `name` as the document would write it here: with a prefix that is in scope, if there is one.
pub fn spelling(schema: &Schema, reader: &Reader<'_>, name: NameId, is_attribute: bool) -> String {
    let (uri, local) = (schema.names.uri(schema.names.namespace(name)), schema.names.local(name));
    let unprefixed = if is_attribute { "" } else { reader.resolve_prefix("").unwrap_or("") };
    if uri == unprefixed {
        return shown(local);
    }
    match prefix_of(reader, uri) {
        Some(prefix) => format!("{}:{}", shown(prefix), shown(local)),
        None => schema.names.display(name).to_string(),
    }
}

/// The name for an attribute that the schema adds to the current start tag. One in a namespace needs some prefix.
pub fn attribute_name<'r>(reader: &Reader<'_>, rule: &'r AttributeRule) -> Cow<'r, str> {
    let prefix = match &*rule.namespace {
        "" => return Cow::Borrowed(&rule.local),
        XML_NAMESPACE => "xml",
        uri => prefix_of(reader, uri).unwrap_or("ns"),
    };
    format!("{prefix}:{}", rule.local).into()
}

/// A prefix that is bound to the namespace here.
fn prefix_of<'r>(reader: &'r Reader<'_>, uri: &str) -> Option<&'r str> {
    let binds = |&(prefix, bound): &(&str, &str)| {
        bound == uri && !prefix.is_empty() && reader.resolve_prefix(prefix) == Some(uri)
    };
    reader.declarations(0).find(binds).map(|(prefix, _)| prefix)
}

/// `a`, `a or b`, `a, b or c`; `otherwise` if there are no choices.
pub fn one_of(choices: &[String], otherwise: &str) -> String {
    match choices {
        [] => otherwise.to_owned(),
        [only] => only.clone(),
        _ if choices.len() > MOST_CHOICES => {
            format!(
                "{} or one of {} more",
                choices[..MOST_CHOICES - 1].join(", "),
                choices.len() + 1 - MOST_CHOICES
            )
        }
        [first @ .., last] => format!("{} or {last}", first.join(", ")),
    }
}

pub fn namespace(uri: &str) -> String {
    // Versions differ at the end of a namespace, so it is not shortened as a value is.
    const LONGEST: usize = 300;
    match uri {
        "" => "no namespace".to_owned(),
        _ => format!("the namespace '{}'", crate::message::visible(&uri[..uri.floor_char_boundary(LONGEST)])),
    }
}

/// What a wildcard allows, as in "any element of …".
pub fn wildcard(schema: &Schema, wildcard: &Wildcard, kind: &str) -> String {
    let spelled = |&id: &NamespaceId| namespace(schema.names.uri(id));
    let allowed = match &wildcard.namespaces {
        Namespaces::Only(listed) => {
            let listed: Vec<_> = listed.iter().map(spelled).collect();
            format!("any {kind} in {}", one_of(&listed, "an empty list of namespaces"))
        }
        Namespaces::Not(listed) => {
            let named = listed.iter().filter(|&&id| id != NamespaceId::NONE);
            let named: Vec<_> = named.map(|id| spelled(id).replacen("the namespace ", "", 1)).collect();
            match (listed.contains(&NamespaceId::NONE), named.is_empty()) {
                (false, true) => format!("any {kind}"),
                (true, true) => format!("any {kind} that has a namespace"),
                (false, false) => format!("any {kind} outside the namespace {}", one_of(&named, "")),
                (true, false) => format!("any {kind} in a namespace other than {}", one_of(&named, "")),
            }
        }
    };
    let ExcludedNames { names, defined, siblings } = &wildcard.excluded;
    let mut excluded: Vec<_> = names.iter().map(|&name| schema.names.display(name).to_string()).collect();
    excluded.extend(defined.then(|| "one that the schema declares globally".to_owned()));
    excluded.extend(siblings.then(|| "one that has a place of its own here".to_owned()));
    if excluded.is_empty() { allowed } else { format!("{allowed} (but not {})", one_of(&excluded, "")) }
}

/// Why a name in `found` is not the same name in `wanted`, and what to do.
pub fn wrong_namespace(name: &str, found: &str, wanted: &str) -> String {
    let without_version = |uri: &str| uri.replace(|c: char| c.is_ascii_digit() || c == '.', "");
    let advice = match (found, wanted) {
        ("", _) => "declare the namespace with xmlns, or use its prefix",
        (_, "") => "write the name without a prefix, and outside any default namespace (xmlns=\"\")",
        _ if without_version(found) == without_version(wanted) => {
            "the document is written for another version"
        }
        _ => "correct the namespace",
    };
    format!(
        "{} is in {}, but the schema has it in {}: {advice}",
        shown(name),
        namespace(found),
        namespace(wanted)
    )
}

/// The elements that may stand where `head` is asked for.
pub fn concrete(schema: &Schema, head: ElementId) -> impl Iterator<Item = ElementId> {
    std::iter::once(head).chain(schema.substitutes(head)).filter(|&element| !schema[element].is_abstract)
}

/// The types that `xsi:type` may name on an element of the type `declared`.
pub fn types_for(
    grammar: &Grammar,
    reader: &Reader<'_>,
    declared: TypeId,
    blocked: Derivations,
) -> Vec<String> {
    let schema = grammar.schema();
    (0..schema.types.len())
        .map(TypeId::new)
        .filter(|&ty| !schema[ty].is_abstract && schema.derives_from(ty, declared, blocked))
        .filter_map(|ty| schema[ty].name.filter(|&name| schema.global_type(name) == Some(ty)))
        .map(|name| spelling(schema, reader, name, false))
        .collect()
}

pub fn abstract_element(grammar: &Grammar, reader: &Reader<'_>, element: ElementId) -> Message {
    let schema = grammar.schema();
    let choices: Vec<_> =
        concrete(schema, element).map(|e| spelling(schema, reader, schema[e].name, false)).collect();
    let expected = one_of(&choices, "a member of its substitution group, but the schema has none");
    let text = format!(
        "the element {} is abstract, and cannot appear itself; expected {expected}",
        shown(reader.name())
    );
    let message =
        Message::error("xsd.abstract", text).rule("cvc-elt.2").found(reader.name()).expected(expected);
    placed(schema, message, schema[element].place)
}

pub fn abstract_type(grammar: &Grammar, reader: &Reader<'_>, ty: TypeId) -> Message {
    let schema = grammar.schema();
    let choices = types_for(grammar, reader, ty, schema[ty].block);
    let expected =
        format!("xsi:type naming {}", one_of(&choices, "a type derived from it, but the schema has none"));
    let text = format!("the type of {} is abstract; expected {expected}", shown(reader.name()));
    let message =
        Message::error("xsd.abstract", text).rule("cvc-type.2").found(reader.name()).expected(expected);
    placed(schema, message, schema[ty].place)
}

/// For the root, or an element that a strict wildcard takes.
pub fn undeclared_element(grammar: &Grammar, reader: &Reader<'_>) -> Message {
    let schema = grammar.schema();
    let (name, uri, local) = (reader.name(), reader.namespace(), reader.local());
    let (kind, rule) = if reader.depth() == 1 {
        ("root element", "cvc-elt.1")
    } else {
        ("element", "cvc-complex-type.2.4.c")
    };
    let globals =
        || schema.global_elements().map(|element| &schema[element]).filter(|element| !element.is_abstract);
    let uri_of = |name| schema.names.uri(schema.names.namespace(name));
    if let Some(namesake) = globals().find(|element| schema.names.local(element.name) == local) {
        let wanted = uri_of(namesake.name);
        let text = format!("the {kind} {}", wrong_namespace(name, uri, wanted));
        let message =
            Message::error(Id::Namespace.as_str(), text).rule(rule).found(uri).expected(namespace(wanted));
        return placed(schema, message, namesake.place);
    }
    let neighbours: Vec<_> =
        globals().map(|element| element.name).filter(|&name| uri_of(name) == uri).collect();
    let slip = near_miss(local, neighbours.iter().map(|&name| schema.names.local(name)));
    let choices = neighbours.iter().filter(|&&name| slip.is_none_or(|slip| slip == schema.names.local(name)));
    let choices: Vec<_> = choices.map(|&name| spelling(schema, reader, name, false)).collect();
    let covered: Vec<_> =
        schema.target_namespaces().iter().map(|&id| namespace(schema.names.uri(id))).collect();
    let expected =
        one_of(&choices, &format!("an element that it declares in {}", one_of(&covered, "no namespace")));
    let text = format!(
        "the schema does not declare the {kind} {} in {}; expected {expected}",
        shown(name),
        namespace(uri)
    );
    Message::error(Id::UndeclaredElement.as_str(), text).rule(rule).found(name).expected(expected)
}
