//! The routes of all fields as one automaton, so that a name is compared once for the routes that share it.

use crate::records::path::{NameTest, Route, Start};

#[derive(Debug, Default)]
pub struct Node {
    pub edges: Vec<(NameTest, u32)>,
    /// The node that is in force with this one, and at all the elements below, for the steps after `//`.
    pub below: Option<u32>,
    /// Whether it is such a node.
    pub stays: bool,
    /// The rest are fields, by their number: those that take the element, and those that take attributes of it.
    pub ends: Vec<usize>,
    pub attributes: Vec<(NameTest, usize)>,
    /// Those whose absolute path goes through the element.
    pub through: Vec<usize>,
}

#[derive(Debug)]
pub struct Trie {
    pub nodes: Vec<Node>,
}

impl Default for Trie {
    fn default() -> Trie {
        Trie { nodes: (0..3).map(|_| Node::default()).collect() }
    }
}

impl Trie {
    pub const fn root(start: Start) -> u32 {
        match start {
            Start::Document => 0,
            Start::Record => 1,
            Start::Ancestor(_) => 2,
        }
    }

    #[inline]
    pub fn node(&self, id: u32) -> &Node {
        &self.nodes[id as usize]
    }

    pub fn add(&mut self, route: &Route, field: usize) {
        let mut at = Trie::root(route.start) as usize;
        let through = (route.start == Start::Document).then_some(field);
        for step in &route.steps {
            if step.is_at_any_depth {
                let new = self.nodes.len() as u32;
                at = *self.nodes[at].below.get_or_insert(new) as usize;
                self.enter(at, through).stays = true;
            }
            let (new, edges) = (self.nodes.len() as u32, &mut self.nodes[at].edges);
            let known = edges.iter().find(|(name, _)| *name == step.name).map(|edge| edge.1);
            edges.extend(known.is_none().then(|| (step.name.clone(), new)));
            at = known.unwrap_or(new) as usize;
            self.enter(at, through);
        }
        match &route.attribute {
            Some(name) => self.nodes[at].attributes.push((name.clone(), field)),
            None => self.nodes[at].ends.push(field),
        }
    }

    /// The node `id`, which may be the next new one.
    fn enter(&mut self, id: usize, through: Option<usize>) -> &mut Node {
        self.nodes.resize_with(self.nodes.len().max(id + 1), Node::default);
        self.nodes[id].through.extend(through);
        &mut self.nodes[id]
    }
}
