//! Moving through a content model (cvc-particle, cvc-model-group).

use std::ops::{Range, RangeInclusive};

use smallvec::{SmallVec, smallvec};

use super::model::{Model, Node, NodeId};
use crate::xsd::schema::{Compositor, Particle};

/// One way in which the children so far can have matched a model. Counters and ambiguous models
/// may allow several at once.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Progress {
    /// The leaf that took the last child.
    pub leaf: Option<NodeId>,
    /// The occurrences of each counted node from the root down to the leaf. For an all group, a bit
    /// for each child that has come.
    pub counts: SmallVec<[u64; 2]>,
}

/// A way from one progress to a leaf, or to the end of the content.
pub struct Route {
    pub to: Progress,
    /// How many of the counts go on from before, rather than start again.
    pub kept: usize,
    /// The required particles that it passes by. The route is legal if there are none.
    pub missing: Vec<NodeId>,
}

/// A count that is better kept outside an automaton's state.
#[derive(PartialEq)]
pub struct HighCount {
    /// Into [`Progress::counts`].
    pub index: usize,
    /// The values that all allow the same routes as the present one.
    pub alike: RangeInclusive<u64>,
    /// Whether it has reached its `minOccurs`.
    pub has_least: bool,
}

impl Model {
    /// The legal routes from `from` to `goal`; no goal means the end of the content.
    pub fn routes(&self, from: &Progress, goal: Option<NodeId>) -> Vec<Route> {
        self.walk(from, goal, false)
    }

    /// The route that passes the fewest required particles by.
    pub fn detour(&self, from: &Progress, goal: Option<NodeId>) -> Option<Route> {
        self.walk(from, goal, true).into_iter().min_by_key(|route| route.missing.len())
    }

    fn walk(&self, from: &Progress, goal: Option<NodeId>, is_lenient: bool) -> Vec<Route> {
        let mut walk = Walk { model: self, from, goal, is_lenient, missing: Vec::new(), routes: Vec::new() };
        match (from.leaf, goal) {
            (None, None) => {
                let is_required = self.nodes.first().is_some_and(|root| root.min > 0);
                walk.finish(if is_required { self.first_needs() } else { &[] });
            }
            _ if self.is_all() => walk.all(),
            (None, Some(goal)) => walk.descend(0, goal, 0, false),
            (Some(leaf), _) => walk.climb(leaf),
        }
        walk.routes
    }

    /// What empty content lacks.
    fn first_needs(&self) -> &[NodeId] {
        let root = self.node(0);
        if matches!(root.compositor, Some(Compositor::Sequence | Compositor::All)) {
            &root.required
        } else {
            &[0]
        }
    }

    /// The progress just after a first child that `leaf` took, whatever should have come before.
    pub fn restart_at(&self, leaf: NodeId) -> Progress {
        Progress { leaf: Some(leaf), counts: smallvec![1; self.node(leaf).counters] }
    }

    fn counted(&self, leaf: NodeId) -> impl Iterator<Item = NodeId> + '_ {
        self.ancestry(leaf).filter(|&id| self.node(id).is_counted)
    }

    /// Drops each progress that another makes needless, by allowing all that it allows. This keeps
    /// nested counters from multiplying.
    pub fn prune(&self, set: &mut Vec<Progress>) {
        set.sort_unstable();
        set.dedup();
        let covers = |wider: &Progress, other: &Progress| {
            let counts = wider.counts.iter().zip(&other.counts).rev();
            let mut counters = wider.leaf.into_iter().flat_map(|leaf| self.counted(leaf)).zip(counts);
            wider.leaf == other.leaf
                && !self.is_all()
                && counters
                    .all(|(id, (wider, other))| wider == other || (self.node(id).min..*other).contains(wider))
        };
        let mut kept: Vec<Progress> = Vec::with_capacity(set.len());
        for progress in set.drain(..) {
            // Sorting puts the one that covers first.
            if !kept
                .iter()
                .rev()
                .take_while(|wider| wider.leaf == progress.leaf)
                .any(|wider| covers(wider, &progress))
            {
                kept.push(progress);
            }
        }
        *set = kept;
    }

    /// The count of `progress` that would make the most states: the innermost that has run long, or
    /// else the outermost that may run high, since those within it start again and again.
    pub fn high_count(&self, progress: &Progress) -> Option<HighCount> {
        const LOW: u64 = 8;
        const LONG: u64 = 64;
        let is_high =
            |node: &&Node| node.min > LOW || (LOW..Particle::UNBOUNDED).contains(&node.particle.max);
        let mut high = self.counted(progress.leaf?).map(|id| self.node(id)).filter(is_high);
        let (mut node, mut least) = (high.next()?, 1);
        for outer in high {
            if progress.counts[node.counters - 1] >= LONG {
                least = LONG;
                break;
            }
            node = outer;
        }
        let (index, min, max) = (node.counters - 1, node.min.max(1), node.particle.max);
        let count = progress.counts[index];
        let alike = match count {
            _ if count < min => least..=min - 1,
            _ if count < max => least.max(min)..=max - 1,
            _ => max..=max,
        };
        Some(HighCount { index, alike, has_least: count >= min })
    }
}

struct Walk<'m> {
    model: &'m Model,
    from: &'m Progress,
    goal: Option<NodeId>,
    is_lenient: bool,
    /// What was passed by on the way up.
    missing: Vec<NodeId>,
    routes: Vec<Route>,
}

impl Walk<'_> {
    /// Passes required particles by, and returns whether the walk goes on.
    fn pass(&mut self, required: &[NodeId]) -> bool {
        let goes_on = self.is_lenient || required.is_empty();
        if goes_on {
            self.missing.extend(required);
        }
        goes_on
    }

    /// Leaves one particle after another, and tries for the goal from each: by repeating the
    /// particle, or by going on in its sequence.
    fn climb(&mut self, leaf: NodeId) {
        let model = self.model;
        for id in model.ancestry(leaf) {
            let node = model.node(id);
            let count = if node.is_counted { self.from.counts[node.counters - 1] } else { 1 };
            if let Some(goal) =
                self.goal.filter(|&goal| model.contains(id, goal) && count < node.particle.max)
            {
                // Past its minimum, an unbounded particle need not be counted.
                let counts =
                    node.is_counted && (count < node.min || node.particle.max != Particle::UNBOUNDED);
                self.descend(id, goal, node.counters, counts);
            }
            if count < node.min && !self.pass(&[id]) {
                return;
            }
            let Some(parent) = node.parent.map(|parent| model.node(parent)) else { break };
            if parent.compositor == Some(Compositor::Sequence) {
                let mut ahead = node.required_before + usize::from(node.min > 0)..parent.required.len();
                if let Some(goal) = self.goal.filter(|goal| (node.end..parent.end).contains(goal)) {
                    ahead.start = self.go_on(node.parent, ahead.clone(), goal);
                }
                if !self.pass(&parent.required[ahead]) {
                    return;
                }
            }
        }
        if self.goal.is_none() {
            self.finish(&[]);
        }
    }

    /// Goes on in `sequence` to the child that holds `goal`. `ahead` are its required children yet to come.
    fn go_on(&mut self, sequence: Option<NodeId>, ahead: Range<usize>, goal: NodeId) -> usize {
        let model = self.model;
        let child = model.ancestry(goal).find(|&id| model.node(id).parent == sequence);
        let (Some(sequence), Some(child)) = (sequence.map(|id| model.node(id)), child) else {
            return ahead.start;
        };
        let between = ahead.start..model.node(child).required_before;
        if !self.pass(&sequence.required[between.clone()]) {
            return ahead.start;
        }
        self.descend(child, goal, sequence.counters, false);
        between.end
    }

    /// Starts an occurrence of `top` with `goal`. The first `kept` counts stay, the last one higher if `counts`.
    fn descend(&mut self, top: NodeId, goal: NodeId, kept: usize, counts: bool) {
        let model = self.model;
        let mut missing = Vec::new();
        for node in model.ancestry(goal).take_while(|&id| id != top).map(|id| model.node(id)) {
            let sequence =
                node.parent.map(|id| model.node(id)).filter(|p| p.compositor == Some(Compositor::Sequence));
            let before = sequence.map_or(&[][..], |sequence| &sequence.required[..node.required_before]);
            if !self.is_lenient && !before.is_empty() {
                return;
            }
            missing.splice(..0, before.iter().copied());
        }
        missing.splice(..0, self.missing.iter().copied());
        let mut to = model.restart_at(goal);
        to.counts[..kept].copy_from_slice(&self.from.counts[..kept]);
        if counts {
            to.counts[kept - 1] += 1;
        }
        self.routes.push(Route { to, kept, missing });
    }

    fn all(&mut self) {
        let root = self.model.node(0);
        let bit = |leaf: NodeId| ((leaf as usize - 1) / 64, 1 << ((leaf - 1) % 64));
        let mut counts = self.from.counts.clone();
        counts.resize(self.model.nodes.len().div_ceil(64), 0);
        let has_come = |leaf| counts[bit(leaf).0] & bit(leaf).1 != 0;
        match self.goal {
            None => self
                .finish(&root.required.iter().copied().filter(|&leaf| !has_come(leaf)).collect::<Vec<_>>()),
            Some(goal) if has_come(goal) => {}
            Some(goal) => {
                counts[bit(goal).0] |= bit(goal).1;
                self.routes.push(Route {
                    kept: counts.len(),
                    to: Progress { leaf: Some(goal), counts },
                    missing: Vec::new(),
                });
            }
        }
    }

    fn finish(&mut self, required: &[NodeId]) {
        if self.pass(required) {
            self.routes.push(Route {
                to: Progress::default(),
                kept: 0,
                missing: std::mem::take(&mut self.missing),
            });
        }
    }
}
