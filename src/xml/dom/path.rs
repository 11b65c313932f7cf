//! The path that leads to a node, for people and for programs.

use super::{Kind, Node};

impl Node<'_> {
    /// Such as `/Invoice/cac:Line[3]/@id`, with the names as they are written. A first child has no number.
    pub fn written_path(self) -> String {
        self.path(|node| node.name().written.to_owned(), 2)
    }

    /// `fn:path`, such as `/Q{urn:a}Invoice[1]/@id`, which needs no prefixes to be evaluated.
    pub fn expanded_path(self) -> String {
        let name = |node: Node| match (node.kind(), node.name()) {
            (Kind::Attribute, name) if name.namespace.is_empty() => name.local.to_owned(),
            (_, name) => format!("Q{{{}}}{}", name.namespace, name.local),
        };
        self.path(name, 1)
    }

    fn path(self, name: impl Fn(Node) -> String, least_shown: usize) -> String {
        let step = |node: Node| {
            let test = match node.kind() {
                Kind::Document => return None,
                Kind::Attribute => return Some(format!("/@{}", name(node))),
                Kind::Namespace => return Some(format!("/namespace::{}", node.name().local)),
                Kind::Element => name(node),
                Kind::Text => "text()".to_owned(),
                Kind::Comment => "comment()".to_owned(),
                Kind::Instruction => format!("processing-instruction({})", node.name().local),
            };
            let is_alike = |other: &Node| {
                other.kind() == node.kind() && other.name().is(node.name().namespace, node.name().local)
            };
            Some(match 1 + node.preceding_siblings(node.kind() == Kind::Text).filter(is_alike).count() {
                number if number >= least_shown => format!("/{test}[{number}]"),
                _ => format!("/{test}"),
            })
        };
        let steps: Vec<_> = self.ancestors_or_self().filter_map(step).collect();
        if steps.is_empty() { "/".to_owned() } else { steps.into_iter().rev().collect() }
    }
}
