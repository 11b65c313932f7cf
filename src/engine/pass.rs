//! The way of one document: to its root, to its schema, and through it, again if it calls for more schemas.

use std::cell::Cell;

use super::choice::{Note, Place, Request, unused};
use super::compiled::{Pass, Usable};
use super::finder::{Finder, Plan, Search};
use super::hints::{Hint, Hints, hints_of};
use super::plain::read_on;
use super::rules::RuleCheck;
use super::source::Source;
use super::wildcards::Wildcards;
use super::{Outcome, ValidatorOptions, Verdict};
use crate::limits::exceeded;
use crate::message::{Id, Message, Position, shown};
use crate::xml::{Fatal, Reader};
use crate::xsd::validate::{Observer, Settings};

pub(super) struct Judging<'a> {
    finder: &'a Finder,
    options: &'a ValidatorOptions,
    place: Place<'a>,
    /// Where the document starts in its file.
    start: Position,
    /// Cleared once it is certain that the document will not be read again.
    may_rewind: &'a Cell<bool>,
    /// The hints on inner elements for namespaces that the root's schema lacks, each once.
    inner: Vec<(Hint<'static>, Position)>,
    /// Whether `inner` holds those of the whole document.
    has_all_hints: bool,
    wildcards: Wildcards,
    observer: Option<&'a mut dyn Observer>,
}

/// How a pass over the document ended.
enum End {
    Judged(Outcome),
    /// Hints on inner elements, or the names that wildcards have met, add to the schema.
    StartAgain,
    /// It is well-formed, and this is for libxml2 to judge. The outcome holds the warnings so far.
    #[cfg(feature = "libxml")]
    HandOver(std::sync::Arc<super::libxml::Schema>, Outcome),
}

impl<'a> Judging<'a> {
    pub fn new(
        finder: &'a Finder,
        place: Place<'a>,
        start: Position,
        may_rewind: &'a Cell<bool>,
        observer: Option<&'a mut dyn Observer>,
    ) -> Self {
        Judging {
            finder,
            options: &finder.options,
            place,
            start,
            may_rewind,
            inner: Vec::new(),
            has_all_hints: false,
            wildcards: Wildcards::default(),
            observer,
        }
    }

    pub fn judge(mut self, source: Source, mut rules: Option<RuleCheck>) -> Outcome {
        let outcome = self.read(source, rules.as_mut());
        match rules {
            Some(rules) => rules.conclude(outcome, self.options, self.observer),
            None => outcome,
        }
    }

    /// Hints make it start again at most once: the first that needs it makes the pass collect all the others.
    fn read(&mut self, mut source: Source, mut rules: Option<&mut RuleCheck>) -> Outcome {
        let finder = self.finder;
        let find_dtd = |id: &_| finder.search().dtd(id);
        loop {
            let end = {
                let mut reader = Reader::new(source.input(), &self.options.limits);
                reader.read_dtds_with(&find_dtd);
                match &mut rules {
                    Some(rules) => rules.record(&mut reader, |reader| self.pass(reader)),
                    None => self.pass(&mut reader),
                }
            };
            let end = match end {
                Ok(End::Judged(outcome)) => return outcome,
                Err(fatal) => return Outcome::stopped(*fatal),
                Ok(end) => end,
            };
            if let Err(e) = source.rewind() {
                let text = format!("the document has to be read a second time, and {e}");
                return Outcome::refused(Message::fatal("row.unreadable", text));
            }
            match end {
                #[cfg(feature = "libxml")]
                End::HandOver(schema, so_far) => {
                    return schema.validate(source.input(), self.options, so_far);
                }
                _ => self.wildcards.start_pass(),
            }
            self.observer.iter_mut().for_each(|observer| observer.restart());
        }
    }

    fn pass(&mut self, reader: &mut Reader) -> Result<End, Fatal> {
        reader.start_at(self.start);
        reader.next_tag()?;
        if let Some(wrong) = self.wrong_root(reader) {
            return self.without_schema(reader, Outcome::new(Verdict::Invalid, vec![wrong]));
        }
        if !self.options.applies_xsd() {
            return self.without_schema(reader, Outcome::new(Verdict::WellFormed, Vec::new()));
        }
        let search = self.finder.search();
        let (mut hints, wanted) = (Hints::new(), &self.wildcards.wanted);
        let choice = if self.options.hints_in_force() {
            hints = hints_of(reader);
            self.check_count(hints.len(), reader)?;
            hints.extend(self.inner.iter().map(|(hint, _)| hint.clone()));
            let (namespace, element) = (reader.namespace(), reader.local());
            search.choose(Request { place: self.place, namespace, element, hints: &hints, wanted })
        } else {
            search.choose(Request { wanted, ..Request::nowhere() })
        };
        let on_root = hints.len() - self.inner.len();
        drop(hints);
        let placed = |(index, message): &Note| {
            let inner = index.and_then(|index| self.inner.get(index.checked_sub(on_root)?));
            message.clone().at(inner.map_or_else(|| reader.position(), |&(_, position)| position))
        };
        let warnings: Vec<_> = choice.value.warnings.iter().map(placed).collect();
        let outcome = match &choice.value.plan {
            Plan::WellFormedOnly => Outcome::new(Verdict::WellFormed, warnings),
            Plan::Refuse(note) => Outcome::refused(placed(note)),
            Plan::Compile(recipe, key) => match &search.grammar(recipe, key).value.0 {
                Ok(schema) => return self.with_schema(reader, &search, schema, warnings),
                Err(failure) => failure.outcome(reader.position(), self.options.max_messages),
            },
        };
        self.without_schema(reader, outcome)
    }

    fn wrong_root(&self, reader: &Reader) -> Option<Message> {
        let (namespace, local) = self.options.root_name()?;
        if reader.local() == local && namespace.is_none_or(|namespace| namespace == reader.namespace()) {
            return None;
        }
        let found = match namespace {
            Some(_) => format!("{{{}}}{}", reader.namespace(), reader.local()),
            None => reader.local().to_owned(),
        };
        let expected = self.options.root.as_deref()?;
        let text = format!("the root element is `{}`, but must be `{expected}`", shown(&found));
        let message = Message::error(Id::WrongRoot.as_str(), text).found(&found).expected(expected);
        Some(message.at(reader.position()).path(format!("/{}", shown(reader.name()))))
    }

    /// `outcome`, if the rest is well-formed: that fault is the sender's, and comes first.
    fn without_schema(&mut self, reader: &mut Reader, mut outcome: Outcome) -> Result<End, Fatal> {
        self.may_rewind.set(false);
        read_on(reader, None, self.observer.as_deref_mut())?;
        outcome.messages.extend_from_slice(reader.not_expanded());
        Ok(End::Judged(outcome))
    }

    fn with_schema(
        &mut self,
        reader: &mut Reader,
        search: &Search,
        schema: &Usable,
        mut warnings: Vec<Message>,
    ) -> Result<End, Fatal> {
        let (options, watches_hints) = (self.options, self.options.hints_in_force() && !self.has_all_hints);
        let (mut observer, mut wildcards) = (self.observer.take(), std::mem::take(&mut self.wildcards));
        let mut is_hinted = false;
        let mut on_hints = |reader: &Reader| {
            let known = self.inner.len();
            is_hinted = self.collect_hints(reader, schema).is_err()
                || self.inner[known..].iter().any(|(hint, position)| {
                    match &search.probe(self.place, hint).value {
                        Err(cause) if !cause.is_forbidden() => {
                            let warning = unused(hint, cause);
                            // The root may have given the same hint.
                            if !warnings.iter().any(|earlier| earlier.text == warning.text) {
                                warnings.push(warning.at(*position));
                            }
                            false
                        }
                        _ => true,
                    }
                });
            is_hinted
        };
        let settings = Settings {
            max_messages: options.max_messages,
            on_hints: watches_hints.then_some(&mut on_hints),
            on_wildcard: Some(&mut |reader, name| wildcards.look_up(search, schema, reader, name)),
            observer: observer.as_deref_mut(),
            ..Settings::default()
        };
        let pass = schema.validate(reader, settings);
        let (unchecked, refusal) = (std::mem::take(&mut wildcards.unchecked), wildcards.refusal.take());
        (self.observer, self.wildcards) = (observer, wildcards);
        if !is_hinted && self.wildcards.has_found_more() {
            return Ok(End::StartAgain);
        }
        let completed = |mut outcome: Outcome| {
            if let Some(refusal) =
                refusal.filter(|_| matches!(outcome.verdict, Verdict::Valid | Verdict::Invalid))
            {
                return Outcome::refused(refusal);
            }
            (outcome.schema, outcome.unchecked) = (Some(schema.info.clone()), unchecked);
            outcome.messages.splice(..0, warnings);
            outcome
        };
        match pass {
            Pass::Judged(outcome) => Ok(End::Judged(completed(outcome))),
            #[cfg(feature = "libxml")]
            Pass::HandOver(schema) => {
                Ok(End::HandOver(schema, completed(Outcome::new(Verdict::Valid, Vec::new()))))
            }
            Pass::NeedsSchema => {
                let mut collected = Ok(());
                let mut on_hints = |reader: &Reader| {
                    collected = self.collect_hints(reader, schema);
                    collected.is_err()
                };
                read_on(reader, Some(&mut on_hints), None)?;
                self.has_all_hints = true;
                collected.map(|()| End::StartAgain)
            }
        }
    }

    /// Keeps those hints of the current start tag that are new and that `schema` does not cover.
    fn collect_hints(&mut self, reader: &Reader, schema: &Usable) -> Result<(), Fatal> {
        let hints = hints_of(reader);
        self.check_count(hints.len(), reader)?;
        for hint in hints.iter().filter(|hint| !hint.is_built_in() && !schema.covers(&hint.namespace)) {
            if !self.inner.iter().any(|(known, _)| known == hint) {
                self.check_count(self.inner.len() + 1, reader)?;
                self.inner.push((hint.to_static(), reader.position()));
            }
        }
        Ok(())
    }

    fn check_count(&self, hints: usize, reader: &Reader) -> Result<(), Fatal> {
        let limit = self.options.limits.max_hints;
        if hints > limit {
            let message = exceeded("limit.hints", "the number of schema location hints", limit, "max-hints");
            return Err(Box::new(message.at(reader.position())));
        }
        Ok(())
    }
}
