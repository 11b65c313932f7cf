//! Applying the rules to one document.

use std::cell::RefCell;
use std::ops::Range;

use super::dispatch::{Candidate, State, States, matches};
use super::finding::{Finding, Reporter, outermost};
use super::{Check, Rule, Rules};
use crate::limits::Limits;
use crate::message::{Condition, Message};
use crate::xml::dom::{Dom, Kind, Node, Symbol};
use crate::xpath::{Documents, Evaluator, ExprId, Item, Moment, Result, Settings};

/// How to judge one document.
pub struct RunOptions<'a> {
    pub limits: Limits,
    pub now: Option<Moment>,
    /// How many messages to keep. The rest are counted.
    pub max_messages: usize,
    pub documents: &'a dyn Documents,
    /// How many levels of elements only stand in for the envelope that a record was cut from. No check
    /// that looks at them is applied, and a record that has such a check does not pass.
    pub unchecked_depth: usize,
    /// Hears of every finding, those that are not kept too.
    pub on_finding: Option<&'a mut dyn FnMut(&Finding)>,
}

/// What the rules found.
#[derive(Default)]
pub struct Judgement {
    /// In the document's order.
    pub messages: Vec<Message>,
    pub omitted: u64,
    pub has_errors: bool,
    pub has_fired: bool,
    /// The limit that ended the judging.
    pub refusal: Option<Message>,
}

/// What a thread keeps from one document to the next.
pub struct Workspace {
    rules: u64,
    /// Out of its place while a reader fills it.
    pub dom: Option<Box<Dom>>,
    states: States,
    live: LiveChecks,
}

/// For each rule that has fired in this document, the checks that could have a finding there.
#[derive(Default)]
struct LiveChecks {
    /// By rule: the number of the tree that the range was made for, and a range of `checks`.
    ranges: Vec<(u64, Range<usize>)>,
    checks: Vec<u32>,
    tree: u64,
}

thread_local! {
    /// The most recently used comes last.
    static WORKSPACES: RefCell<Vec<Workspace>> = const { RefCell::new(Vec::new()) };
}

impl Rules {
    /// A workspace with a tree to read a document into.
    pub fn workspace(&self) -> Workspace {
        let used = WORKSPACES.with_borrow_mut(|kept| {
            kept.iter().rposition(|it| it.rules == self.id).map(|at| kept.remove(at))
        });
        used.unwrap_or_else(|| Workspace {
            rules: self.id,
            dom: Some(Box::new(Dom::new(self.program.vocabulary().clone()))),
            states: States::default(),
            live: LiveChecks { ranges: vec![(0, 0..0); self.rules.len()], ..LiveChecks::default() },
        })
    }

    /// Judges the document in the workspace's tree.
    pub fn judge(&self, work: &mut Workspace, options: RunOptions) -> Judgement {
        let Workspace { dom: Some(dom), states, live, .. } = work else { return Judgement::default() };
        let RunOptions { limits, now, documents, unchecked_depth, .. } = options;
        let settings = Settings { limits, now, documents: Some(documents), ..Settings::default() };
        let evaluator = Evaluator::new(&self.program, Some(dom), &settings);
        let reporter = Reporter::new(self, &evaluator, dom, options.max_messages, options.on_finding);
        let mut run = Run { rules: self, evaluator: &evaluator, live, unchecked_depth, reporter };
        states.prepare_for(dom);
        let ended = run.traverse(dom.root(), states, None).and_then(|()| run.other_documents(dom.root()));
        let mut judgement = run.reporter.finish();
        judgement.refusal = ended.err().and_then(|error| error.limit().cloned());
        judgement
    }
}

impl Workspace {
    /// Leaves it to the thread's next document, unless this one has made it large.
    pub fn put_back(self) {
        const MOST_WORKSPACES: usize = 8;
        const LARGEST_TREE: usize = 4 << 20;
        if self.dom.as_ref().is_some_and(|dom| dom.size() <= LARGEST_TREE) {
            WORKSPACES.with_borrow_mut(|kept| {
                kept.drain(..kept.len().saturating_sub(MOST_WORKSPACES - 1));
                kept.push(self);
            });
        }
    }
}

struct Run<'r, 'a, 'o> {
    rules: &'r Rules,
    evaluator: &'r Evaluator<'a>,
    live: &'r mut LiveChecks,
    unchecked_depth: usize,
    reporter: Reporter<'r, 'a, 'o>,
}

impl<'a> Run<'_, 'a, '_> {
    /// Visits each node of a document. `only` is the pattern that names it, or `None` for the one being judged.
    fn traverse(&mut self, root: Node<'a>, states: &mut States, only: Option<u32>) -> Result<()> {
        self.live.checks.clear();
        self.live.tree += 1;
        let contexts = &self.rules.contexts;
        // By the index of each element.
        let mut entered = Vec::with_capacity(root.dom.node_count());
        entered.push(self.visit(root, State::default(), states, only)?);
        let mut enter = |node: Node<'a>, parent: usize| {
            let state = self.visit(node, entered[parent], states, only)?;
            if contexts.has_attributes {
                node.attributes()
                    .try_for_each(|attribute| self.visit(attribute, state, states, only).map(drop))?;
            }
            if !contexts.has_texts || node.kind() != Kind::Text {
                entered.push(state);
            }
            Ok(())
        };
        match contexts.has_texts {
            true => root
                .descendants(true)
                .try_for_each(|node| enter(node, node.parent().map_or(0, |it| it.id.element_index()))),
            false => root.descendant_entries().try_for_each(|(node, parent)| enter(node, parent)),
        }
    }

    #[inline(always)]
    fn visit(
        &mut self,
        node: Node<'a>,
        above: State,
        states: &mut States,
        only: Option<u32>,
    ) -> Result<State> {
        let (state, candidates) = states.enter(above, node, self.rules, self.evaluator)?;
        if !candidates.is_empty() {
            self.apply(node, candidates, only)?;
        }
        Ok(state)
    }

    /// Fires, of each pattern, the first rule that matches.
    fn apply(&mut self, node: Node<'a>, candidates: &[Candidate], only: Option<u32>) -> Result<()> {
        let (rules, item) = (self.rules, Item::Node(node));
        let holds = self.evaluator.tests_at(&item);
        let mut settled = u32::MAX;
        for &candidate in candidates {
            let rule = &rules.rules[candidate.rule as usize];
            if rule.pattern == settled || only != rule.is_for_others.then_some(rule.pattern) {
                continue;
            }
            let context = candidate.of(rules);
            let is_met = |test: Option<ExprId>| test.map_or(Ok(true), |test| matches(holds(test)));
            if !self.is_known(node, rule.reach) {
                settled = rule.pattern;
                self.report_unknown(rule, node, |_| true);
                continue;
            }
            // The guard comes first only because it is cheap. Its error counts where the rest holds.
            let matched = match is_met(context.guard) {
                Ok(false) => continue,
                guard => is_met(context.rest).and_then(|is_met| if is_met { guard } else { Ok(false) }),
            };
            match matched {
                Ok(false) => continue,
                Ok(true) => self.fire(candidate.rule, rule, node, &holds)?,
                Err(error) if error.limit().is_some() => return Err(error),
                Err(error) => self.reporter.report_context(rule, node, &error),
            }
            settled = rule.pattern;
        }
        Ok(())
    }

    /// Whether all that lies within `reach` of the node is as it was in its document.
    #[inline]
    fn is_known(&self, node: Node, reach: u8) -> bool {
        self.unchecked_depth == 0 || outermost(node, reach) > self.unchecked_depth
    }

    #[inline]
    fn fire(
        &mut self,
        number: u32,
        rule: &Rule,
        node: Node<'a>,
        holds: impl Fn(ExprId) -> Result<bool>,
    ) -> Result<()> {
        self.reporter.has_fired = true;
        if self.unchecked_depth > 0 {
            let unchecked_depth = self.unchecked_depth;
            self.report_unknown(rule, node, |check| outermost(node, check.reach) <= unchecked_depth);
        }
        for at in self.live.of(number, rule, node.dom) {
            let index = self.live.checks[at] as usize;
            let check = &rule.checks[index];
            if !self.is_known(node, check.reach) {
                continue;
            }
            match holds(check.test) {
                Ok(result) if result == check.wanted => {}
                Err(error) if error.limit().is_some() => return Err(error),
                result => self.reporter.report(rule, index, node, result.err())?,
            }
        }
        Ok(())
    }

    /// A record must not pass if a check that could reject it cannot be applied without its file.
    #[cold]
    fn report_unknown(&mut self, rule: &Rule, node: Node<'a>, is_unknown: impl Fn(&Check) -> bool) {
        let mut checks = rule.checks.iter().zip(&rule.wordings);
        let unknown =
            checks.find(|(check, wording)| wording.condition >= Condition::Error && is_unknown(check));
        if let Some((_, wording)) = unknown.filter(|_| self.is_known(node, 0)) {
            self.reporter.report_needs_file(wording, node);
        }
    }

    /// Applies the patterns that have `documents`.
    fn other_documents(&mut self, root: Node<'a>) -> Result<()> {
        for (pattern, number) in self.rules.patterns.iter().zip(0..) {
            let Some(documents) = pattern.documents.as_ref().filter(|_| self.unchecked_depth == 0) else {
                continue;
            };
            match self.evaluator.evaluate(documents.roots, Some(root.into())) {
                Ok(roots) => {
                    for root in roots.iter().filter_map(Item::as_node) {
                        self.traverse(root, &mut States::default(), Some(number))?;
                    }
                }
                Err(error) if error.limit().is_some() => return Err(error),
                Err(error) => self.reporter.report_unreadable(documents, root, &error),
            }
        }
        Ok(())
    }
}

impl LiveChecks {
    #[inline]
    fn of(&mut self, number: u32, rule: &Rule, dom: &Dom) -> Range<usize> {
        let (tree, range) = &mut self.ranges[number as usize];
        if *tree != self.tree {
            let start = self.checks.len();
            let is_present = |name: &Symbol| dom.may_have(*name);
            for (check, index) in
                rule.checks.iter().zip(0..).filter(|(check, _)| check.rarest.as_ref().is_none_or(is_present))
            {
                if rule.names[check.needed.0 as usize..check.needed.1 as usize].iter().all(is_present) {
                    self.checks.push(index);
                }
            }
            (*tree, *range) = (self.tree, start..self.checks.len());
        }
        range.clone()
    }
}
