//! What XSD 1.1 adds to the schema language, and the `vc:` attributes by which one file can serve both versions.

use super::lexical::{split_qname, words};
use crate::datatype::{FacetKind, Version};
use crate::resolve::XSD_NAMESPACE;
use crate::xml::chars::is_ncname;
use crate::xml::{Attribute, Node};
use crate::xsd::schema::built_in::is_built_in_type;

pub const VERSIONING_NAMESPACE: &str = "http://www.w3.org/2007/XMLSchema-versioning";

pub fn is_new_element(parent: &str, name: &str) -> bool {
    matches!(
        (parent, name),
        (_, "assert" | "assertion" | "alternative" | "openContent" | "defaultOpenContent")
            | (_, "override" | "explicitTimezone")
            | ("all", "any" | "group")
    )
}

pub fn is_new_attribute(element: &str, name: &str) -> bool {
    matches!(
        (element, name),
        ("schema", "defaultAttributes")
            | ("schema" | "selector" | "field", "xpathDefaultNamespace")
            | ("complexType", "defaultAttributesApply")
            | ("attribute", "inheritable")
            | ("element" | "attribute", "targetNamespace")
            | ("any" | "anyAttribute", "notNamespace" | "notQName")
            | ("key" | "keyref" | "unique", "ref")
    )
}

fn conditions(node: Node<'_>) -> impl Iterator<Item = Attribute<'_>> {
    node.attributes().filter(|attribute| attribute.namespace == VERSIONING_NAMESPACE)
}

fn number(attribute: Attribute) -> Option<f64> {
    let text = attribute.value.trim_ascii();
    text.parse().ok().filter(|_| !text.contains(char::is_alphabetic))
}

/// Whether the element has `vc:minVersion="1.1"`.
pub fn is_marked_for_1_1(node: Node) -> bool {
    conditions(node).any(|attribute| attribute.local == "minVersion" && number(attribute) == Some(1.1))
}

/// Conditional inclusion (XSD 1.1 part 1, 4.2.2). A version that is no number excludes nothing.
pub fn is_excluded(node: Node, version: Version) -> bool {
    let own = if version == Version::V1_0 { 1.0 } else { 1.1 };
    conditions(node).any(|attribute| {
        let all_known = |is_known: &dyn Fn(&str) -> bool| {
            words(attribute.value)
                .map(split_qname)
                .all(|(prefix, local)| node.resolve_prefix(prefix) == Some(XSD_NAMESPACE) && is_known(local))
        };
        let is_type = |name: &str| is_built_in_type(name, version);
        let is_facet = |name: &str| {
            FacetKind::from_name(name).is_some() && (version == Version::V1_1 || !is_new_element("", name))
        };
        match attribute.local {
            "minVersion" => number(attribute).is_some_and(|min| own < min),
            "maxVersion" => number(attribute).is_some_and(|max| own >= max),
            "typeAvailable" => !all_known(&is_type),
            "typeUnavailable" => all_known(&is_type),
            "facetAvailable" => !all_known(&is_facet),
            "facetUnavailable" => all_known(&is_facet),
            _ => false,
        }
    })
}

/// The `vc:` attributes whose values are invalid (src-cip), each with what it should have held.
pub fn invalid_conditions(node: Node<'_>) -> impl Iterator<Item = (Attribute<'_>, &'static str)> {
    let is_qname = move |(prefix, local)| is_ncname(local) && node.resolve_prefix(prefix).is_some();
    conditions(node).filter_map(move |attribute| match attribute.local {
        "minVersion" | "maxVersion" if number(attribute).is_none() => {
            Some((attribute, "a number such as 1.1"))
        }
        "typeAvailable" | "typeUnavailable" | "facetAvailable" | "facetUnavailable"
            if !words(attribute.value).map(split_qname).all(is_qname) =>
        {
            Some((attribute, "a list of names whose prefixes are declared"))
        }
        _ => None,
    })
}
