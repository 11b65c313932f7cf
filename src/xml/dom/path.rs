//! The path that leads to a node, for people and for programs.

use foldhash::HashMap;

use super::{Kind, Node, NodeId};

/// Of a very deep path for people, both ends are shown.
const MOST_STEPS: usize = 64;

/// Writes paths. It remembers the numbers of nodes among their siblings, so that the paths of many
/// siblings in document order cost no more than that of the last.
#[derive(Default)]
pub struct Paths {
    numbers: HashMap<(u32, NodeId), usize>,
}

impl Paths {
    /// Such as `/Invoice/cac:Line[3]/@id`, with the names as they are written. A first child has no number.
    pub fn written(&mut self, node: Node) -> String {
        let mut steps = self.steps(node, |node| node.name().written.to_owned(), 2);
        if steps.len() > MOST_STEPS {
            steps.splice(MOST_STEPS / 2..steps.len() - MOST_STEPS / 2, ["…".to_owned()]);
        }
        format!("/{}", steps.join("/"))
    }

    /// `fn:path`, such as `/Q{urn:a}Invoice[1]/@id`, which needs no prefixes to be evaluated.
    pub fn expanded(&mut self, node: Node) -> String {
        let name = |node: Node| match (node.kind(), node.name()) {
            (Kind::Attribute, name) if name.namespace.is_empty() => name.local.to_owned(),
            (_, name) => format!("Q{{{}}}{}", name.namespace, name.local),
        };
        format!("/{}", self.steps(node, name, 1).join("/"))
    }

    fn steps(&mut self, node: Node, name: fn(Node) -> String, least_shown: usize) -> Vec<String> {
        let step = |node: Node| {
            let test = match node.kind() {
                Kind::Document => return None,
                Kind::Attribute => return Some(format!("@{}", name(node))),
                Kind::Namespace => return Some(format!("namespace::{}", node.name().local)),
                Kind::Element => name(node),
                Kind::Text => "text()".to_owned(),
                Kind::Comment => "comment()".to_owned(),
                Kind::Instruction => format!("processing-instruction({})", node.name().local),
            };
            let number = self.number(node);
            Some(if number >= least_shown { format!("{test}[{number}]") } else { test })
        };
        let mut steps: Vec<_> = node.ancestors_or_self().filter_map(step).collect();
        steps.reverse();
        steps
    }

    /// Its position among the siblings of its kind and name.
    fn number(&mut self, node: Node) -> usize {
        let is_alike = |other: &Node| {
            other.kind() == node.kind() && other.name().is(node.name().namespace, node.name().local)
        };
        let mut number = 0;
        for alike in
            [node].into_iter().chain(node.preceding_siblings(node.kind() == Kind::Text).filter(is_alike))
        {
            let known = self.numbers.get(&(node.dom.serial, alike.id));
            number += known.unwrap_or(&1);
            if known.is_some() {
                break;
            }
        }
        self.numbers.insert((node.dom.serial, node.id), number);
        number
    }
}
