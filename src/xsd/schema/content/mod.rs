//! A content model as a flat tree, with its leaves found by name.
//!
//! `routes` finds the ways from one child to the next, and `progress` keeps track of where they have led.

mod progress;
mod routes;

use foldhash::HashMap;
pub use progress::Progress;
pub use routes::Route;
use smallvec::SmallVec;

use crate::xsd::schema::{
    Compositor, Content, ElementId, NameId, NamespaceId, OpenContent, Particle, Schema, Term, TypeId,
    WildcardId,
};

/// A particle of one [`Model`]. Ids follow the schema's order, a group before what it holds.
pub type NodeId = u32;

struct Node {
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
    /// How many of the nodes from the root down to this one are counted. In an all group, how many of its
    /// children up to this one are.
    pub counters: usize,
    /// The children that cannot be left out, and how many of its parent's come before it.
    pub required: Vec<NodeId>,
    pub required_before: usize,
}

/// The order and number of the children that a type allows. Bounds stay numbers, never unrolled.
#[derive(Default)]
pub struct Model {
    nodes: Vec<Node>,
    /// The leaves that take each name, with the declaration that they give it.
    elements: HashMap<NameId, SmallVec<[(NodeId, ElementId); 1]>>,
    wildcards: Vec<(NodeId, WildcardId)>,
    /// The leaf for the open content. It is the last node, and stands outside the tree.
    open: Option<(NodeId, OpenContent)>,
}

/// A leaf that takes an element, with the declaration that it gives it. A wildcard gives none.
pub type Match = (NodeId, Option<ElementId>);

impl Model {
    pub fn of_type(schema: &Schema, ty: TypeId) -> Self {
        let Content::Elements { particle, .. } = schema[ty].content else { return Model::default() };
        let mut model = Model::of_particle(schema, particle);
        if let Some(open) = schema[ty].open_content {
            model.open = Some((model.nodes.len() as NodeId, open));
            let (term, place) = (Term::Wildcard(open.wildcard), schema[open.wildcard].place);
            model.add(schema, Particle { min: 0, max: Particle::UNBOUNDED, term, place }, None);
        }
        model
    }

    pub fn of_particle(schema: &Schema, particle: Particle) -> Self {
        let mut model = Model::default();
        model.add(schema, particle, None);
        model
    }

    fn add(&mut self, schema: &Schema, particle: Particle, parent: Option<NodeId>) {
        let id = self.nodes.len() as NodeId;
        let min = if schema.is_emptiable(&particle) { 0 } else { particle.min };
        let is_counted = min > 1 || !matches!(particle.max, 1 | Particle::UNBOUNDED);
        let (mut counters, mut required_before) = (usize::from(is_counted), 0);
        if let Some(parent) = parent {
            counters += self.node(if self.is_all() { id - 1 } else { parent }).counters;
            let parent = &mut self.nodes[parent as usize];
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
            Term::Wildcard(wildcard) => self.wildcards.push((id, wildcard)),
        }
        self.nodes[id as usize].end = self.nodes.len() as NodeId;
    }

    fn node(&self, id: NodeId) -> &Node {
        &self.nodes[id as usize]
    }

    pub fn particle(&self, id: NodeId) -> &Particle {
        &self.node(id).particle
    }

    /// The leaves that take an element: first the declarations, then the wildcards, and last the open content.
    pub fn leaves_for<'m>(
        &'m self,
        schema: &'m Schema,
        name: Option<NameId>,
        namespace: Option<NamespaceId>,
    ) -> impl Iterator<Item = Match> + 'm {
        let declared = name.and_then(|name| self.elements.get(&name));
        let allows = move |&&(_, wildcard): &&(NodeId, WildcardId)| {
            let wildcard = &schema[wildcard];
            wildcard.allows(namespace)
                && !(wildcard.excluded.siblings && declared.is_some())
                && !name.is_some_and(|name| wildcard.excludes(name, schema.global_element(name).is_some()))
        };
        (declared.into_iter().flatten().map(|&(leaf, element)| (leaf, Some(element))))
            .chain(self.wildcards.iter().filter(allows).map(|&(leaf, _)| (leaf, None)))
    }

    /// The legal routes from `set` for a child, and the leaf of the first of them.
    ///
    /// In XSD 1.1 a wildcard takes only what no declaration does, and open content only what nothing else does.
    pub fn follow(
        &self,
        schema: &Schema,
        set: &[Progress],
        name: Option<NameId>,
        namespace: Option<NamespaceId>,
    ) -> Option<(Vec<Route>, Match)> {
        let (mut routes, mut first) = (Vec::new(), None);
        for (leaf, element) in self.leaves_for(schema, name, namespace) {
            let is_outranked =
                |(_, winner): Match| self.is_open(leaf) || (winner.is_some() && element.is_none());
            if schema.is_1_1() && first.is_some_and(is_outranked) {
                break;
            }
            routes.extend(set.iter().flat_map(|from| self.routes(from, Some(leaf))));
            if !routes.is_empty() {
                first.get_or_insert((leaf, element));
            }
        }
        Some((routes, first?))
    }

    /// The first declaration that the model has for a name.
    pub fn declaration(&self, name: NameId) -> Option<ElementId> {
        Some(self.elements.get(&name)?.first()?.1)
    }

    /// The names that it declares, those of substitution groups too, in no particular order.
    pub fn names(&self) -> impl Iterator<Item = NameId> {
        self.elements.keys().copied()
    }

    /// With that of the open content.
    pub fn wildcards(&self) -> impl Iterator<Item = WildcardId> {
        self.wildcards.iter().map(|&(_, wildcard)| wildcard)
    }

    /// Whether the leaf stands for the open content.
    pub fn is_open(&self, id: NodeId) -> bool {
        self.open.is_some_and(|(leaf, _)| leaf == id)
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
    fn ancestry(&self, id: NodeId) -> impl Iterator<Item = NodeId> + '_ {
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
