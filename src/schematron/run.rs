//! Applying the rules to one document.

use std::cell::RefCell;
use std::ops::Range;

use super::dispatch::{State, States, matches};
use super::finding::{Finding, Reporter};
use super::{Rule, Rules};
use crate::limits::Limits;
use crate::message::Message;
use crate::xml::dom::{Dom, Kind, Node};
use crate::xpath::{Documents, Evaluator, Item, Moment, Result, Settings};

/// How to judge one document.
pub struct RunOptions<'a> {
    pub limits: Limits,
    pub now: Option<Moment>,
    /// How many messages to keep. The rest are counted.
    pub max_messages: usize,
    pub documents: &'a dyn Documents,
    /// How many levels of elements only stand in for the envelope that a record was cut from. No rule
    /// that looks at them is applied.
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
        let mut open = vec![(root, self.visit(root, State::default(), 0, states, only)?)];
        for node in root.descendants(contexts.has_texts) {
            let parent = node.parent();
            while open.pop_if(|(element, _)| Some(*element) != parent).is_some() {}
            let above = open.last().map(|(_, state)| *state).unwrap_or_default();
            let is_element = node.kind() == Kind::Element;
            let depth = open.len() - usize::from(!is_element);
            let state = self.visit(node, above, depth, states, only)?;
            if contexts.has_attributes {
                node.attributes()
                    .try_for_each(|attribute| self.visit(attribute, state, depth, states, only).map(drop))?;
            }
            if is_element {
                open.push((node, state));
            }
        }
        Ok(())
    }

    /// Fires, of each pattern, the first rule that matches. `depth` is that of the node's element.
    #[inline]
    fn visit(
        &mut self,
        node: Node<'a>,
        above: State,
        depth: usize,
        states: &mut States,
        only: Option<u32>,
    ) -> Result<State> {
        let (rules, evaluator) = (self.rules, self.evaluator);
        let state = states.enter(above, node, rules, evaluator)?;
        let mut settled = u32::MAX;
        for &candidate in states.candidates(state) {
            let rule = &rules.rules[candidate.rule as usize];
            let applies = only.map_or_else(
                || rules.patterns[rule.pattern as usize].documents.is_none(),
                |it| it == rule.pattern,
            );
            if rule.pattern == settled || !applies {
                continue;
            }
            let context = candidate.of(rules);
            let holds = |test| matches(evaluator.holds(test, Some(node.into())));
            if !self.is_known(depth, rule.reach) {
                settled = rule.pattern;
            } else if context.guard.map_or(Ok(true), holds)? && context.rest.map_or(Ok(true), holds)? {
                settled = rule.pattern;
                self.fire(candidate.rule, rule, node, depth)?;
            }
        }
        Ok(state)
    }

    /// Whether all that lies within `reach` of an element at this depth is as it was in its document.
    #[inline]
    fn is_known(&self, depth: usize, reach: u8) -> bool {
        self.unchecked_depth == 0 || (reach < u8::MAX && depth > self.unchecked_depth + usize::from(reach))
    }

    fn fire(&mut self, number: u32, rule: &Rule, node: Node<'a>, depth: usize) -> Result<()> {
        self.reporter.has_fired = true;
        for at in self.live.of(number, rule, node.dom) {
            let index = self.live.checks[at] as usize;
            let check = &rule.checks[index];
            if !self.is_known(depth, check.reach) {
                continue;
            }
            match self.evaluator.holds(check.test, Some(node.into())) {
                Ok(result) if result == check.wanted => {}
                Err(error) if error.limit().is_some() => return Err(error),
                result => self.reporter.report(rule, index, node, result.err())?,
            }
        }
        Ok(())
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
            for (check, index) in rule.checks.iter().zip(0..) {
                if rule.names[check.needed.0 as usize..check.needed.1 as usize]
                    .iter()
                    .all(|name| dom.may_have(*name))
                {
                    self.checks.push(index);
                }
            }
            (*tree, *range) = (self.tree, start..self.checks.len());
        }
        range.clone()
    }
}
