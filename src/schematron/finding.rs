//! From a check that has fired to its message.

use super::{Documents, Judgement, Note, Piece, Rule, Rules, Template, Wording};
use crate::datatype::WhiteSpace;
use crate::message::{self, Assertion, Condition, Id, Message, Provenance, shown};
use crate::resolve::{Uri, display_path};
use crate::xml::dom::{Dom, Kind, Node, Paths};
use crate::xpath::{Error, Evaluator, Item, Mismatch, Result};

/// A value in a message is cut after so many bytes, since it may be the text of a whole document.
const LONGEST_VALUE: usize = 20_000;

/// A message, and where in the judged document it belongs.
pub struct Finding {
    pub message: Message,
    /// Within the element at fault, which lies `depth` deep (the root at 1).
    pub offset: u64,
    pub depth: usize,
}

pub(super) struct Reporter<'r, 'a, 'o> {
    rules: &'r Rules,
    evaluator: &'r Evaluator<'a>,
    document: &'a Dom,
    max_messages: usize,
    on_finding: Option<&'o mut dyn FnMut(&Finding)>,
    paths: Paths,
    judgement: Judgement,
    pub has_fired: bool,
    needs_file: bool,
}

impl Wording {
    /// How a sentence refers to the check.
    fn label(&self) -> String {
        self.id
            .as_ref()
            .map_or_else(|| format!("the test {}", shown(&self.test)), |id| format!("the rule {id}"))
    }
}

fn depth_of(node: Node) -> usize {
    node.ancestors_or_self().filter(|node| node.kind() == Kind::Element).count()
}

/// The depth of the outermost element that an expression of this reach may look at from `node`.
pub(super) fn outermost(node: Node, reach: u8) -> usize {
    if reach == u8::MAX { 0 } else { depth_of(node).saturating_sub(reach.into()) }
}

impl<'r, 'a, 'o> Reporter<'r, 'a, 'o> {
    pub fn new(
        rules: &'r Rules,
        evaluator: &'r Evaluator<'a>,
        document: &'a Dom,
        max_messages: usize,
        on_finding: Option<&'o mut dyn FnMut(&Finding)>,
    ) -> Self {
        let (paths, judgement) = Default::default();
        Reporter {
            rules,
            evaluator,
            document,
            max_messages,
            on_finding,
            paths,
            judgement,
            has_fired: false,
            needs_file: false,
        }
    }

    pub fn finish(self) -> Judgement {
        Judgement { has_fired: self.has_fired, ..self.judgement }
    }

    /// The check at `index` of `rule` has fired at `context`, or has raised `error` there.
    #[cold]
    pub fn report(
        &mut self,
        rule: &Rule,
        index: usize,
        context: Node<'a>,
        error: Option<Error>,
    ) -> Result<()> {
        let (check, wording) = (&rule.checks[index], &rule.wordings[index]);
        let condition = if error.is_some() { Condition::Error } else { wording.condition };
        if self.on_finding.is_none() && !self.has_room_for(condition) {
            self.judgement.omitted += 1;
            return Ok(());
        }
        let subject =
            wording.subject.and_then(|subject| self.evaluator.evaluate(subject, Some(context.into())).ok());
        // Several nodes have no one place, so the finding stays at its context.
        let node = match subject.as_deref() {
            Some([Item::Node(only)]) if std::ptr::eq(only.dom, context.dom) => *only,
            _ => context,
        };
        let mut assertion = Assertion {
            test: wording.test.clone(),
            flag: wording.flag.clone(),
            role: wording.role.clone(),
            diagnostics: Vec::new(),
            properties: Vec::new(),
            provenance: Provenance {
                is_report: !check.wanted,
                pattern: self.rules.patterns[rule.pattern as usize].id.clone(),
                context: rule.context.clone(),
                location: self.paths.expanded(node),
                outermost: outermost(context, check.reach.max(rule.reach)),
            },
        };
        let mut message = match error {
            Some(error) => Message::error(
                "sch.evaluation",
                format!("{} cannot be evaluated here: {error}", wording.label()),
            ),
            None => {
                let notes = |notes: &[Note]| {
                    notes.iter().map(|note| self.note(note, context)).collect::<Result<Vec<_>>>()
                };
                (assertion.diagnostics, assertion.properties) =
                    (notes(&wording.diagnostics)?, notes(&wording.properties)?);
                self.failure(rule, index, context)?
            }
        };
        message.assertion = Some(Box::new(assertion));
        self.evaluator.spend(depth_of(node) * 8)?;
        self.add(message.schema(&wording.place), node);
        Ok(())
    }

    /// It is told once.
    pub fn report_needs_file(&mut self, wording: &Wording, node: Node<'a>) {
        if !std::mem::replace(&mut self.needs_file, true) {
            let text = format!(
                "{} looks beyond this record, so it cannot be judged alone: mend its file and run that again",
                wording.label()
            );
            self.add(Message::error(Id::NeedsFile.as_str(), text).schema(&wording.place), node);
        }
    }

    pub fn report_unreadable(&mut self, documents: &Documents, root: Node<'a>, error: &Error) {
        let text = format!("the documents that {} names cannot be read: {error}", shown(&documents.written));
        self.add(Message::error("sch.evaluation", text).schema(&documents.place), root);
    }

    #[cold]
    pub fn report_context(&mut self, rule: &Rule, node: Node<'a>, error: &Error) {
        self.has_fired = true;
        let text = format!("the context {} cannot be evaluated: {error}", shown(&rule.context));
        let Some(first) = rule.wordings.first() else { return };
        self.add(Message::error("sch.evaluation", text).schema(&first.place), node);
    }

    fn failure(&self, rule: &Rule, index: usize, context: Node<'a>) -> Result<Message> {
        let (check, wording) = (&rule.checks[index], &rule.wordings[index]);
        let mut text = self.render(&wording.text, context)?;
        if text.is_empty() {
            let outcome = if check.wanted { "is not true" } else { "is true" };
            text = format!("the test {} {outcome}", WhiteSpace::Collapse.apply(&wording.test));
        }
        let id: std::borrow::Cow<str> = wording
            .id
            .clone()
            .map_or(if check.wanted { "sch.assert" } else { "sch.report" }.into(), Into::into);
        let mut message = Message::new(id, wording.condition, text);
        // An informational report says that all is well, so nothing else was expected.
        let mismatch = (wording.condition > Condition::Info)
            .then(|| self.evaluator.mismatch(check.test, Some(context.into()), check.wanted));
        if let Some(Mismatch { found, expected }) = mismatch.flatten() {
            (message.found, message.expected) = (Some(found), Some(expected));
        }
        Ok(message)
    }

    fn note(&self, note: &Note, context: Node<'a>) -> Result<message::Note> {
        Ok(message::Note {
            id: note.id.clone(),
            language: note.language.clone(),
            text: self.render(&note.text, context)?,
        })
    }

    /// A value that raises an error shows as a question mark. The finding stands all the same.
    fn render(&self, template: &Template, context: Node<'a>) -> Result<String> {
        let mut text = String::new();
        for piece in template {
            match piece {
                Piece::Text(piece) => text.push_str(piece),
                Piece::Value(value) => match self.evaluator.evaluate(*value, Some(context.into())) {
                    Ok(value) => {
                        let value = value.first().map(Item::string).unwrap_or_default();
                        let kept = value.floor_char_boundary(LONGEST_VALUE);
                        text.extend([&value[..kept], if kept < value.len() { "…" } else { "" }]);
                    }
                    Err(error) if error.limit().is_some() => return Err(error),
                    Err(_) => text.push('?'),
                },
            }
        }
        self.evaluator.spend(text.len() / 4)?;
        Ok(WhiteSpace::Collapse.apply(&text).into_owned())
    }

    /// The first error is always kept, so that warnings cannot crowd out the reason for a reject.
    fn has_room_for(&self, condition: Condition) -> bool {
        self.judgement.messages.len() < self.max_messages
            || (condition >= Condition::Error && !self.judgement.has_errors)
    }

    fn add(&mut self, mut message: Message, node: Node<'a>) {
        let is_own = std::ptr::eq(node.dom, self.document);
        (message.position, message.path) =
            (node.place().map(|place| place.position), Some(self.paths.written(node)));
        if !is_own {
            message.file = node
                .dom
                .uri
                .as_deref()
                .and_then(Uri::parse)
                .and_then(|uri| uri.path())
                .map(|path| display_path(&path));
        }
        let own = if is_own { node } else { self.document.root() };
        let (offset, depth) = (own.place().map_or(0, |place| place.offset), depth_of(own).max(1));
        let finding = Finding { message, offset, depth };
        self.on_finding.iter_mut().for_each(|listener| listener(&finding));
        let condition = finding.message.condition;
        if self.has_room_for(condition) {
            let is_full = self.judgement.messages.len() >= self.max_messages;
            self.judgement.omitted += u64::from(is_full && self.judgement.messages.pop().is_some());
            self.judgement.messages.push(finding.message);
        } else {
            self.judgement.omitted += 1;
        }
        self.judgement.has_errors |= condition >= Condition::Error;
    }
}
