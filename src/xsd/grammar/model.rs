//! A content model as a flat tree, with its leaves found by name. `routes` walks it.

use foldhash::HashMap;
use smallvec::SmallVec;

use crate::xsd::schema::{
    Compositor, Content, ElementId, NameId, NamespaceId, Particle, Schema, Term, TypeId,
};

/// A particle of one [`Model`]. Ids follow the schema's order, a group before what it holds.
pub type NodeId = u32;

pub(super) struct Node {
    pub particle: Particle,
    /// `minOccurs`, or 0 if the term can match nothing, since empty occurrences then make up the number.
    pub min: u64,
    /// `None` for a leaf.
    pub compositor: Option<Compositor>,
    pub parent: Option<NodeId>,
    /// The id after that of its last descendant.
    pub end: NodeId,
    /// Whether its bounds take a counter: more than "optional" and "any number" can say.
    pub is_counted: bool,
    /// How many of the nodes from the root down to this one are counted.
    pub counters: usize,
    /// The children that cannot be left out, and how many of its parent's come before it.
    pub required: Vec<NodeId>,
    pub required_before: usize,
}

/// The order and number of the children that a type allows. Bounds stay numbers, never unrolled.
#[derive(Default)]
pub struct Model {
    pub(super) nodes: Vec<Node>,
    /// The leaves that take each name, with the declaration that they give it.
    elements: HashMap<NameId, SmallVec<[(NodeId, ElementId); 1]>>,
    wildcards: Vec<NodeId>,
}

impl Model {
    pub(super) fn new(schema: &Schema, ty: TypeId) -> Self {
        let mut model = Model::default();
        if let Content::Elements { particle, .. } = schema[ty].content {
            model.add(schema, particle, None);
        }
        model
    }

    fn add(&mut self, schema: &Schema, particle: Particle, parent: Option<NodeId>) {
        let id = self.nodes.len() as NodeId;
        let min = if schema.is_emptiable(&particle) { 0 } else { particle.min };
        let is_counted = min > 1 || !matches!(particle.max, 1 | Particle::UNBOUNDED);
        let (mut counters, mut required_before) = (usize::from(is_counted), 0);
        if let Some(parent) = parent.map(|parent| &mut self.nodes[parent as usize]) {
            counters += parent.counters;
            required_before = parent.required.len();
            parent.required.extend((min > 0).then_some(id));
        }
        let (compositor, required) = (None, Vec::new());
        self.nodes.push(Node {
            particle,
            min,
            compositor,
            parent,
            end: 0,
            is_counted,
            counters,
            required,
            required_before,
        });
        match particle.term {
            Term::Group(group) => {
                self.nodes[id as usize].compositor = Some(schema[group].compositor);
                schema[group].particles.iter().for_each(|&inner| self.add(schema, inner, Some(id)));
            }
            Term::Element(head) => {
                for element in std::iter::once(head).chain(schema.substitutes(head)) {
                    self.elements.entry(schema[element].name).or_default().push((id, element));
                }
            }
            Term::Wildcard(_) => self.wildcards.push(id),
        }
        self.nodes[id as usize].end = self.nodes.len() as NodeId;
    }

    pub(super) fn node(&self, id: NodeId) -> &Node {
        &self.nodes[id as usize]
    }

    pub fn particle(&self, id: NodeId) -> &Particle {
        &self.node(id).particle
    }

    /// The leaves that take an element, wildcards last, each with the element's declaration if it has one.
    pub fn leaves_for<'m>(
        &'m self,
        schema: &'m Schema,
        name: Option<NameId>,
        namespace: Option<NamespaceId>,
    ) -> impl Iterator<Item = (NodeId, Option<ElementId>)> + 'm {
        let declared = name.and_then(|name| self.elements.get(&name)).into_iter().flatten();
        let allows = move |&&leaf: &&NodeId| matches!(self.particle(leaf).term, Term::Wildcard(wildcard) if schema[wildcard].allows(namespace));
        (declared.map(|&(leaf, element)| (leaf, Some(element))))
            .chain(self.wildcards.iter().filter(allows).map(|&leaf| (leaf, None)))
    }

    pub fn is_element(&self, id: NodeId) -> bool {
        matches!(self.particle(id).term, Term::Element(_))
    }

    pub fn leaves(&self) -> impl Iterator<Item = NodeId> + '_ {
        (0..self.nodes.len() as NodeId).filter(|&id| self.node(id).compositor.is_none())
    }

    /// The leaves that an occurrence of `id` can hardly do without: a sequence's first required
    /// one, and that of each branch of a choice.
    pub fn leading_leaves(&self, id: NodeId) -> Vec<NodeId> {
        let (mut leaves, mut open) = (Vec::new(), vec![id]);
        while let Some(id) = open.pop() {
            let node = self.node(id);
            match node.compositor {
                None => leaves.push(id),
                Some(Compositor::Choice) => open.extend(node.required.iter().rev()),
                Some(_) => open.extend(node.required.first()),
            }
        }
        leaves
    }

    pub fn contains(&self, outer: NodeId, inner: NodeId) -> bool {
        (outer..self.node(outer).end).contains(&inner)
    }

    /// `id` and the groups around it, innermost first.
    pub(super) fn ancestry(&self, id: NodeId) -> impl Iterator<Item = NodeId> + '_ {
        std::iter::successors(Some(id), |&id| self.node(id).parent)
    }

    /// Whether two leaves are branches of one choice.
    pub fn are_alternatives(&self, first: NodeId, second: NodeId) -> bool {
        let common = self.ancestry(first).find(|&outer| self.contains(outer, second));
        common.is_some_and(|common| self.node(common).compositor == Some(Compositor::Choice))
    }

    pub fn is_all(&self) -> bool {
        self.nodes.first().is_some_and(|root| root.compositor == Some(Compositor::All))
    }
}
