//! A start tag, whether a reader is at it or a tree holds it, and its spelling.

use quick_xml::escape::escape;

use crate::xml::dom::Node;
use crate::xml::{Attribute, Reader};
use crate::xsd::schema::XSI_NAMESPACE;

pub trait Tag {
    /// As it is written.
    fn written(&self) -> &str;
    fn local_name(&self) -> &str;
    fn namespace_name(&self) -> &str;
    fn each_attribute(&self) -> impl Iterator<Item = Attribute<'_>>;
    /// Appends the namespace declarations that it makes, and with `inherited` all that are in force.
    fn push_declarations(&self, out: &mut String, inherited: bool);

    #[inline]
    fn is_nil(&self) -> bool {
        let says_nil =
            |it: Attribute| it.local == "nil" && it.namespace == XSI_NAMESPACE && is_true(it.value);
        self.each_attribute().any(says_nil)
    }
}

fn is_true(value: &str) -> bool {
    matches!(value.trim_ascii(), "true" | "1")
}

impl Tag for Reader<'_> {
    fn written(&self) -> &str {
        self.name()
    }

    #[inline]
    fn local_name(&self) -> &str {
        self.local()
    }

    #[inline]
    fn namespace_name(&self) -> &str {
        self.namespace()
    }

    #[inline]
    fn each_attribute(&self) -> impl Iterator<Item = Attribute<'_>> {
        self.attributes()
    }

    fn push_declarations(&self, out: &mut String, inherited: bool) {
        let mut seen = foldhash::HashSet::default();
        for (prefix, _) in self.declarations(if inherited { 0 } else { self.depth() - 1 }) {
            let namespace = self.resolve_prefix(prefix).unwrap_or_default();
            if seen.insert(prefix) && !(inherited && namespace.is_empty()) {
                push_declaration(out, prefix, namespace);
            }
        }
    }
}

impl Tag for Node<'_> {
    fn written(&self) -> &str {
        self.name().written
    }

    fn local_name(&self) -> &str {
        self.name().local
    }

    fn namespace_name(&self) -> &str {
        self.name().namespace
    }

    fn each_attribute(&self) -> impl Iterator<Item = Attribute<'_>> {
        self.attributes().map(|node| {
            let name = node.name();
            Attribute {
                namespace: name.namespace,
                local: name.local,
                name: name.written,
                value: node.string(),
            }
        })
    }

    fn push_declarations(&self, out: &mut String, inherited: bool) {
        let outer = |prefix| self.parent().filter(|_| !inherited).and_then(|it| it.resolve_prefix(prefix));
        if outer("").is_some() && self.resolve_prefix("").is_none() {
            push_declaration(out, "", "");
        }
        for (prefix, namespace) in self.namespaces().iter().map(|it| (it.name().local, it.string())) {
            if prefix != "xml" && outer(prefix) != Some(namespace) {
                push_declaration(out, prefix, namespace);
            }
        }
    }
}

/// Appends ` name="value"`, so that the value reads back as it is.
pub fn push_attribute(out: &mut String, name: &str, value: &str) {
    let mut value = escape(value);
    if value.bytes().any(|byte| byte < b' ') {
        value = value.replace('\t', "&#9;").replace('\n', "&#10;").replace('\r', "&#13;").into();
    }
    out.reserve(name.len() + value.len() + 4);
    out.extend([" ", name, "=\"", &value, "\""]);
}

pub fn push_declaration(out: &mut String, prefix: &str, namespace: &str) {
    push_attribute(
        out,
        &if prefix.is_empty() { "xmlns".to_owned() } else { format!("xmlns:{prefix}") },
        namespace,
    );
}
