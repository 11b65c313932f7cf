//! Where the children so far have led in a content model.
//!
//! Nested occurrence bounds can count the same children in very many ways: after 1,500 `a`, the group in
//! `(a{1,2}){1000}` may have occurred 750 to 1,000 times. So each count is a range, and ways that differ only in
//! one count become one.

use std::ops::RangeInclusive;

use smallvec::{SmallVec, smallvec};

use super::{Model, NodeId};
use crate::xsd::schema::Particle;

/// Some of the ways in which the children so far can have matched a model. An ambiguous model, or nested bounds,
/// may need several at once.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Progress {
    /// The leaf that took the last child.
    pub leaf: Option<NodeId>,
    /// The fewest occurrences of each counted node from the root down to the leaf. For an all group, a bit for
    /// each child that has come, and after those words the occurrences of each counted child.
    pub counts: SmallVec<[u64; 2]>,
    /// How many more occurrences each count may stand for. Zeros at the end are left out.
    pub(super) slack: Vec<u64>,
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

impl Progress {
    /// Whether each count is one number.
    pub fn is_exact(&self) -> bool {
        self.slack.is_empty()
    }

    /// The lowest and the highest value of a count.
    pub(super) fn range(&self, index: usize) -> (u64, u64) {
        (self.counts[index], self.counts[index] + self.slack.get(index).unwrap_or(&0))
    }

    pub(super) fn set_range(&mut self, index: usize, (low, high): (u64, u64)) {
        self.counts[index] = low;
        if high > low || index < self.slack.len() {
            self.slack.resize(self.slack.len().max(index + 1), 0);
            self.slack[index] = high - low;
            while self.slack.pop_if(|slack| *slack == 0).is_some() {}
        }
    }
}

impl Model {
    /// The progress just after a first child that `leaf` took, whatever should have come before.
    pub fn restart_at(&self, leaf: NodeId) -> Progress {
        Progress { leaf: Some(leaf), counts: smallvec![1; self.node(leaf).counters], slack: Vec::new() }
    }

    /// The counted nodes from `leaf` up to the root.
    fn counted(&self, leaf: NodeId) -> impl Iterator<Item = NodeId> + '_ {
        self.ancestry(leaf).filter(|&id| self.node(id).is_counted)
    }

    /// The index and the `minOccurs` of each count of `progress`.
    fn minima(&self, progress: &Progress) -> impl Iterator<Item = (usize, u64)> + use<'_> {
        let nodes = progress.leaf.into_iter().flat_map(|leaf| self.counted(leaf)).map(|id| self.node(id));
        nodes.map(|node| (node.counters - 1, node.min))
    }

    /// Makes `set` as small as it can, without a change to the children that it allows from here on.
    pub fn prune(&self, set: &mut Vec<Progress>) {
        set.sort_unstable();
        set.dedup();
        if set.len() < 2 || self.is_all() {
            return;
        }
        let mut kept: Vec<Progress> = Vec::with_capacity(set.len());
        for progress in set.drain(..) {
            let first_of_leaf = kept.partition_point(|other| other.leaf < progress.leaf);
            self.add_way(&mut kept, first_of_leaf, progress);
        }
        kept.sort_unstable();
        *set = kept;
    }

    /// Adds `new` to the ways from `first` on, which have its leaf.
    fn add_way(&self, ways: &mut Vec<Progress>, first: usize, mut new: Progress) {
        if ways[first..].iter().any(|way| self.covers(way, &new)) {
            return;
        }
        let mut index = first;
        while let Some(way) = ways.get(index) {
            if self.covers(&new, way) {
                ways.swap_remove(index);
            } else if self.absorb(&mut new, way) {
                ways.swap_remove(index);
                index = first;
            } else {
                index += 1;
            }
        }
        ways.push(new);
    }

    /// Whether `wider` allows all that `other` does. Past its minimum, a lower count allows all that a higher does.
    fn covers(&self, wider: &Progress, other: &Progress) -> bool {
        self.minima(wider).all(|(index, min)| {
            let ((low, high), (other_low, other_high)) = (wider.range(index), other.range(index));
            low <= other_low && high >= other_high.min(min)
        })
    }

    /// Widens `way` to stand for `other` too, if they differ in one count only, whose ranges touch.
    fn absorb(&self, way: &mut Progress, other: &Progress) -> bool {
        let mut differing = self.minima(way).filter(|&(index, _)| way.range(index) != other.range(index));
        let (Some((index, min)), None) = (differing.next(), differing.next()) else { return false };
        drop(differing);
        let ((low, high), (other_low, other_high)) = (way.range(index), other.range(index));
        let touch = low.max(other_low) <= high.min(other_high) + 1;
        if touch {
            let low = low.min(other_low);
            way.set_range(index, (low, high.max(other_high).min(min.max(low))));
        }
        touch
    }

    /// The count of `progress` that would make the most states: the innermost that has run long, or
    /// else the outermost that may run high, since those within it start again and again.
    pub fn high_count(&self, progress: &Progress) -> Option<HighCount> {
        const LOW: u64 = 8;
        const LONG: u64 = 64;
        let is_high =
            |node: &&super::Node| node.min > LOW || (LOW..Particle::UNBOUNDED).contains(&node.particle.max);
        let leaf = progress.leaf.filter(|_| progress.is_exact())?;
        let mut high = self.counted(leaf).map(|id| self.node(id)).filter(is_high);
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
