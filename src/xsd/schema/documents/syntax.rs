//! Checks one document against the schema for schemas.

use foldhash::HashSet;

use super::lexical::{self, METHODS, words};
use super::shapes::{SCHEMA, Shape, Slot, Value};
use super::{place, versioning};
use crate::datatype::{NoScope, SimpleType, Version};
use crate::limits::Limits;
use crate::message::{Message, near_miss, shown};
use crate::resolve::XSD_NAMESPACE;
use crate::xml::chars::is_ncname;
use crate::xml::{Node, NodeId, XML_NAMESPACE};
use crate::xsd::schema::problems::Problems;
use crate::xsd::schema::{FileId, Level, too_deep};

/// Returns the elements to pass over from now on: those that `vc:` excludes, and those that have no place.
pub(super) fn check(
    root: Node,
    file: FileId,
    level: Level,
    version: Version,
    limits: &Limits,
    problems: &mut Problems,
) -> HashSet<NodeId> {
    let mut checker = Checker {
        file,
        level,
        version,
        problems,
        pending: vec![(root, &SCHEMA, 1)],
        ids: HashSet::default(),
        ignored: HashSet::default(),
    };
    // XSD 1.0 reads a file that is marked for 1.1, since editors put that mark on every new file.
    if checker.is_excluded(root) && version == Version::V1_1 {
        return root.children().map(Node::id).collect();
    }
    while let Some((node, shape, depth)) = checker.pending.pop() {
        if depth > limits.max_schema_depth {
            checker.problems.past_limit(place(file, node), too_deep(limits));
            checker.ignored.insert(node.id());
            continue;
        }
        checker.check_attributes(node, shape);
        // The tree keeps nothing of what is in xs:documentation and xs:appinfo.
        if !shape.children.is_empty() {
            let first = checker.pending.len();
            checker.check_children(node, shape, depth);
            checker.pending[first..].reverse();
        }
    }
    checker.ignored
}

struct Checker<'t, 'p> {
    file: FileId,
    level: Level,
    version: Version,
    problems: &'p mut Problems,
    pending: Vec<(Node<'t>, &'static Shape, usize)>,
    ids: HashSet<&'t str>,
    ignored: HashSet<NodeId>,
}

impl<'t> Checker<'t, '_> {
    fn report(&mut self, node: Node, message: Message) {
        self.problems.add(place(self.file, node), message);
    }

    fn is_excluded(&mut self, node: Node) -> bool {
        if self.version == Version::V1_0 {
            self.problems.calls_for_1_1 |= versioning::is_marked_for_1_1(node);
        } else {
            for (attribute, expected) in versioning::invalid_conditions(node) {
                self.report(node, self.level.tolerate(bad_value(attribute.name, attribute.value, expected)));
            }
        }
        versioning::is_excluded(node, self.version)
    }

    fn check_attributes(&mut self, node: Node<'t>, shape: &Shape) {
        let mut explained = None;
        for attribute in node.attributes() {
            let known = shape.attributes.iter().find(|(name, _)| *name == attribute.local);
            match (attribute.namespace, known) {
                ("", Some((name, _)))
                    if self.version == Version::V1_0 && versioning::is_new_attribute(shape.name, name) =>
                {
                    let construct = format!("the attribute '{name}' of xs:{}", shape.name);
                    self.problems.needs_1_1(place(self.file, node), &construct);
                }
                ("", Some((_, Value::Uri))) => {
                    self.check_remark(node, attribute.name, "anyURI", attribute.value)
                }
                (XML_NAMESPACE, _) if attribute.local == "lang" => {
                    self.check_remark(node, attribute.name, "language", attribute.value);
                }
                ("", Some(&(name, kind))) => self.check_value(node, name, kind, attribute.value.trim_ascii()),
                ("" | XSD_NAMESPACE, _) => {
                    let meant = near_miss(attribute.local, shape.attributes.iter().map(|(name, _)| *name));
                    explained = explained.or(meant);
                    self.report(node, unknown_attribute(shape, attribute.name, meant));
                }
                _ => {}
            }
        }
        for &name in shape.required {
            if node.attribute(name).is_none() && explained != Some(name) {
                let text = format!("xs:{} needs the attribute '{name}' here", shape.name);
                self.report(node, Message::error("schema.attribute", text).rule("s4s-att-must-appear"));
            }
        }
    }

    fn check_value(&mut self, node: Node, name: &str, kind: Value, value: &'t str) {
        if let Value::ByVersion(kinds) = kind {
            self.check_value(node, name, kinds[self.version as usize], value);
        } else if !is_valid(kind, value) {
            let error = bad_value(name, value, &expectation(kind));
            // An empty namespace name can only mean none.
            self.report(
                node,
                if matches!(kind, Value::Namespace) { self.level.tolerate(error) } else { error },
            );
        } else if matches!(kind, Value::Id) && !self.ids.insert(value) {
            self.report(node, bad_value(name, value, "an id that no other element of this file has"));
        }
    }

    /// A value that means nothing to validation, so that only Strict holds it to its built-in type.
    fn check_remark(&mut self, node: Node, name: &str, built_in: &str, value: &str) {
        if self.level == Level::Strict
            && SimpleType::builtin_in(built_in, self.version).is_some_and(|ty| !ty.accepts(value, &NoScope))
        {
            self.report(node, bad_value(name, value, &format!("an xs:{built_in}")));
        }
    }

    fn check_children(&mut self, node: Node<'t>, shape: &Shape, depth: usize) {
        if node.has_text() {
            let text =
                format!("xs:{} cannot hold text; put it in xs:annotation/xs:documentation", shape.name);
            self.report(node, Message::error("schema.structure", text).rule("s4s-elt-character"));
        }
        let slots = shape.children;
        // The first slot that can take a child, and a bit for each slot that has one.
        let (mut open, mut filled) = (0, 0u8);
        let mut has_stranger = false;
        for child in node.children() {
            if self.is_excluded(child) {
                self.ignored.insert(child.id());
            } else if !exists(self.version, shape, child.local()) && child.namespace() == XSD_NAMESPACE {
                let construct = format!("xs:{} in xs:{}", child.local(), shape.name);
                self.problems.needs_1_1(place(self.file, child), &construct);
                self.ignored.insert(child.id());
            } else if let Some((slot, found)) = find_slot(slots, open, child) {
                open =
                    if slots[slot].is_last { slots.len() } else { slot + usize::from(!slots[slot].repeats) };
                filled |= 1 << slot;
                self.pending.push((child, found, depth + 1));
            } else if let Some((slot, found)) = find_slot(slots, 0, child) {
                self.report(child, misplaced(shape, found, &names(self.version, shape, &slots[open..])));
                // What is only out of order stays, so that nothing is missed later.
                if slots[slot].repeats || filled & (1 << slot) == 0 {
                    self.pending.push((child, found, depth + 1));
                } else {
                    self.ignored.insert(child.id());
                }
                filled |= 1 << slot;
            } else {
                self.report(child, unknown_element(shape, child, &names(self.version, shape, slots)));
                self.ignored.insert(child.id());
                has_stranger = true;
            }
        }
        for (index, slot) in slots.iter().enumerate() {
            if slot.required && filled & (1 << index) == 0 && !has_stranger {
                let expected = listed(&names(self.version, shape, &slots[index..=index]));
                let text = format!("xs:{} needs a child: {expected}", shape.name);
                self.report(node, Message::error("schema.structure", text).rule("s4s-elt-must-match"));
            }
        }
    }
}

fn find_slot(slots: &[Slot], first: usize, child: Node) -> Option<(usize, &'static Shape)> {
    if child.namespace() != XSD_NAMESPACE {
        return None;
    }
    let name = child.local();
    let fits =
        |shape: &&Shape| shape.name == name && (!shape.is_reference || child.attribute("ref").is_some());
    (first..slots.len()).find_map(|slot| Some((slot, slots[slot].shapes.iter().copied().find(fits)?)))
}

fn is_valid(kind: Value, value: &str) -> bool {
    match kind {
        Value::Text | Value::Uri | Value::ByVersion(_) => true,
        Value::Id | Value::NcName => is_ncname(value),
        Value::Boolean => lexical::boolean(value).is_some(),
        Value::Count => lexical::count(value).is_some(),
        Value::CountOrUnbounded => lexical::count_or_unbounded(value).is_some(),
        Value::Namespace => !value.is_empty(),
        Value::NamespaceConstraint => {
            matches!(value, "##any" | "##other" | "") || is_valid(Value::NamespaceList, value)
        }
        Value::NamespaceList => {
            !value.is_empty()
                && words(value)
                    .all(|word| matches!(word, "##targetNamespace" | "##local") || !word.starts_with("##"))
        }
        Value::OneOf(choices) => choices.contains(&value),
        Value::Methods(allowed) => {
            value == "#all" || lexical::methods(value).is_some_and(|found| allowed.contains(found))
        }
    }
}

fn expectation(kind: Value) -> String {
    match kind {
        Value::Text | Value::Uri | Value::ByVersion(_) => "text".into(),
        Value::Id | Value::NcName => "an XML name without a colon".into(),
        Value::Boolean => "true or false".into(),
        Value::Count => "a whole number, 0 or more".into(),
        Value::CountOrUnbounded => "a whole number, 0 or more, or unbounded".into(),
        Value::Namespace => "a namespace name; for no namespace, leave the attribute out".into(),
        Value::NamespaceList => "a list of namespaces, ##targetNamespace and ##local".into(),
        Value::NamespaceConstraint => {
            "##any, ##other, or a list of namespaces, ##targetNamespace and ##local".into()
        }
        Value::OneOf(choices) => format!("one of {}", choices.join(", ")),
        Value::Methods(allowed) => {
            let names = METHODS.iter().filter(|(_, method)| allowed.contains(*method)).map(|(name, _)| *name);
            format!("#all, or any of {}", names.collect::<Vec<_>>().join(", "))
        }
    }
}

fn bad_value(name: &str, value: &str, expected: &str) -> Message {
    let text = format!("'{}' is not a valid value for '{name}': expected {expected}", shown(value));
    Message::error("schema.attribute", text).rule("s4s-att-invalid-value").found(value).expected(expected)
}

fn unknown_attribute(shape: &Shape, name: &str, meant: Option<&str>) -> Message {
    let element = shape.name;
    let context = if shape.is_reference { "together with 'ref'" } else { "here" };
    let hint = meant.map_or(String::new(), |meant| format!("; did you mean '{meant}'?"));
    let text = format!("xs:{element} cannot have the attribute '{}' {context}{hint}", shown(name));
    Message::error("schema.attribute", text).rule("s4s-att-not-allowed").found(name)
}

fn misplaced(parent: &Shape, child: &Shape, open: &[&str]) -> Message {
    let expected = if open.is_empty() { "nothing more".into() } else { listed(open) };
    let text = format!("xs:{} is out of place in xs:{}: expected {expected}", child.name, parent.name);
    Message::error("schema.structure", text).rule("s4s-elt-must-match").expected(expected)
}

fn unknown_element(parent: &Shape, child: Node, allowed: &[&str]) -> Message {
    let (name, local) = (shown(child.name()), child.local());
    let expected = listed(allowed);
    let hint = if child.namespace() != XSD_NAMESPACE {
        format!("it is not in the namespace {XSD_NAMESPACE}")
    } else if let Some(meant) = near_miss(local, allowed.iter().copied()) {
        format!("did you mean xs:{meant}?")
    } else {
        format!("expected {expected}")
    };
    let context = if parent.is_reference { " with 'ref'" } else { "" };
    let text = format!("'{name}' is not allowed in xs:{}{context}: {hint}", parent.name);
    Message::error("schema.structure", text)
        .rule("s4s-elt-invalid-content")
        .found(child.name())
        .expected(expected)
}

fn exists(version: Version, parent: &Shape, child: &str) -> bool {
    version == Version::V1_1 || !versioning::is_new_element(parent.name, child)
}

/// The names of the elements that some slots of `parent` take, each once.
fn names(version: Version, parent: &Shape, slots: &[Slot]) -> Vec<&'static str> {
    let mut seen = HashSet::default();
    let all = slots.iter().flat_map(|slot| slot.shapes).map(|shape| shape.name);
    all.filter(|&name| exists(version, parent, name) && seen.insert(name)).collect()
}

fn listed(names: &[&str]) -> String {
    let names: Vec<_> = names.iter().map(|name| format!("xs:{name}")).collect();
    match names.split_last() {
        Some((last, others)) if !others.is_empty() => format!("{} or {last}", others.join(", ")),
        _ => names.concat(),
    }
}
