//! XSD 1.1 as a 1.0 processor meets it: what to call unsupported, and what `vc:` attributes exclude.

use super::lexical::{split_qname, words};
use crate::datatype::FacetKind;
use crate::message::Message;
use crate::resolve::XSD_NAMESPACE;
use crate::xml::Node;
use crate::xsd::schema::built_in::is_built_in_type;

const VERSIONING_NAMESPACE: &str = "http://www.w3.org/2007/XMLSchema-versioning";
const OUR_VERSION: f64 = 1.0;

pub fn is_new_element(name: &str) -> bool {
    matches!(
        name,
        "assert"
            | "assertion"
            | "alternative"
            | "openContent"
            | "defaultOpenContent"
            | "override"
            | "explicitTimezone"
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

pub fn is_new_type(name: &str) -> bool {
    matches!(name, "anyAtomicType" | "dateTimeStamp" | "dayTimeDuration" | "yearMonthDuration" | "error")
}

pub fn unsupported(construct: &str) -> Message {
    let text = format!(
        "{construct} belongs to XSD 1.1, and only XSD 1.0 is supported; \
         use the 1.0 edition of the schema, or mark the construct with vc:minVersion=\"1.1\" to leave it out"
    );
    Message::error("schema.xsd-1-1", text)
}

/// Conditional inclusion (XSD 1.1 part 1, 4.2.2). An attribute with an invalid value excludes nothing.
pub fn is_excluded(node: Node) -> bool {
    node.attributes().filter(|attribute| attribute.namespace == VERSIONING_NAMESPACE).any(|attribute| {
        let version = || attribute.value.trim_ascii().parse::<f64>().ok();
        let all_known = |is_known: fn(&str) -> bool| {
            words(attribute.value)
                .map(split_qname)
                .all(|(prefix, local)| node.resolve_prefix(prefix) == Some(XSD_NAMESPACE) && is_known(local))
        };
        let is_facet = |name: &str| FacetKind::from_name(name).is_some() && !is_new_element(name);
        match attribute.local {
            "minVersion" => version().is_some_and(|min| OUR_VERSION < min),
            "maxVersion" => version().is_some_and(|max| OUR_VERSION >= max),
            "typeAvailable" => !all_known(is_built_in_type),
            "typeUnavailable" => all_known(is_built_in_type),
            "facetAvailable" => !all_known(is_facet),
            "facetUnavailable" => all_known(is_facet),
            _ => false,
        }
    })
}
