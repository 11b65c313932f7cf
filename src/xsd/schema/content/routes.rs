//! Moving through a content model (cvc-particle, cvc-model-group).

use std::ops::Range;

use super::{Model, Node, NodeId, Progress};
use crate::xsd::schema::{Compositor, Particle};

/// A way from one progress to a leaf, or to the end of the content.
pub struct Route {
    pub to: Progress,
    /// How many of the counts go on from before, rather than start again.
    pub kept: usize,
    /// The required particles that it passes by. The route is legal if there are none.
    pub missing: Vec<NodeId>,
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
            (_, Some(goal)) if self.is_open(goal) => return self.enter_open_content(from, goal, is_lenient),
            (Some(leaf), None) if self.is_open(leaf) => walk.finish(&[]),
            (Some(leaf), Some(_)) if self.is_open(leaf) => {}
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

    /// Interleaved open content leaves the progress as it is. A suffix comes where the content could end.
    fn enter_open_content(&self, from: &Progress, leaf: NodeId, is_lenient: bool) -> Vec<Route> {
        if self.open.is_some_and(|(_, open)| open.interleaves) {
            return vec![Route { to: from.clone(), kept: from.counts.len(), missing: Vec::new() }];
        }
        let ends = self.walk(from, None, is_lenient).into_iter();
        ends.map(|end| Route { to: self.restart_at(leaf), ..end }).collect()
    }

    /// How many of an all group's [`Progress::counts`] are words of bits.
    pub fn bit_words(&self) -> usize {
        (self.node(0).end as usize - 1).div_ceil(64).max(1)
    }

    /// The word and the bit that say whether a child of an all group has come. One that is counted has no bit.
    pub fn bit_of(&self, leaf: NodeId) -> (usize, u64) {
        if self.is_open(leaf) || self.node(leaf).is_counted {
            return (0, 0);
        }
        ((leaf as usize - 1) / 64, 1 << ((leaf - 1) % 64))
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
}

impl Node {
    /// The count after one more occurrence. Past its minimum, an unbounded particle need not be counted.
    fn next_count(&self, count: u64) -> u64 {
        let most = if self.particle.max == Particle::UNBOUNDED { self.min } else { self.particle.max };
        (count + 1).min(most)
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
            let (low, high) = if node.is_counted { self.from.range(node.counters - 1) } else { (1, 1) };
            if let Some(goal) = self.goal.filter(|&goal| model.contains(id, goal) && low < node.particle.max)
            {
                self.descend(id, goal, node.counters, node.is_counted);
            }
            if high < node.min && !self.pass(&[id]) {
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
        (0..kept).for_each(|index| to.set_range(index, self.from.range(index)));
        if counts {
            let (node, (low, high)) = (model.node(top), to.range(kept - 1));
            let low = node.next_count(low);
            // Of the counts that have reached the minimum, only the lowest matters.
            to.set_range(kept - 1, (low, node.next_count(high).min(node.min.max(low))));
        }
        self.routes.push(Route { to, kept, missing });
    }

    fn all(&mut self) {
        let (model, root) = (self.model, self.model.node(0));
        let words = model.bit_words();
        let mut counts = self.from.counts.clone();
        counts.resize(words + model.node(root.end - 1).counters, 0);
        let bit = |leaf| model.bit_of(leaf);
        let occurrences = |leaf| match model.node(leaf) {
            node if node.is_counted => counts[words + node.counters - 1],
            _ => u64::from(counts[bit(leaf).0] & bit(leaf).1 != 0),
        };
        let Some(goal) = self.goal else {
            let missing =
                root.required.iter().copied().filter(|&leaf| occurrences(leaf) < model.node(leaf).min);
            return self.finish(&missing.collect::<Vec<_>>());
        };
        let (node, count) = (model.node(goal), occurrences(goal));
        if count >= node.particle.max {
            return;
        }
        if node.is_counted {
            counts[words + node.counters - 1] = node.next_count(count);
        } else {
            counts[bit(goal).0] |= bit(goal).1;
        }
        let kept = counts.len();
        self.routes.push(Route {
            to: Progress { leaf: Some(goal), counts, slack: Vec::new() },
            kept,
            missing: Vec::new(),
        });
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
