//! A row's document as a tree, for a script that asks it one path after another.

use std::path::Path;

use super::envelope::{has_unknown_root, rewrap};
use super::path::{FieldPath, Route, Start};
use crate::columns::Tag;
use crate::engine::{Document, Outcome, Validator, Verdict};
use crate::limits::Limits;
use crate::message::{Message, shown};
use crate::xml::dom::{Dom, Kind, Node, NodeId};
use crate::xml::{Attribute, Event, Fatal, Input, Reader};
use crate::xsd::schema::ValueConstraint;
use crate::xsd::validate::Observer;

/// A document, or a record within the start tags that it stood in. An error is a text for the one who asked.
pub struct Selectable {
    tree: Dom,
    /// The root element, or the record.
    element: NodeId,
    /// Each element whose text, or whose start tag, has an entity that could not be expanded.
    incomplete: Vec<(NodeId, bool, String)>,
    limits: Limits,
}

impl Selectable {
    /// With the values as they are written.
    pub fn read(input: Input<'_>, envelope: &str, limits: &Limits) -> Result<Selectable, String> {
        let (mut builder, mut reader) = (Builder::new(envelope, limits), Reader::new(input, limits));
        builder.restart();
        while builder.fault.is_none() {
            match reader.next().map_err(|fatal| fatal.to_string())? {
                Event::Start => _ = builder.start(&reader),
                Event::Text => builder.text(reader.text()),
                Event::End => builder.end(&reader),
                Event::Done => break,
            }
        }
        builder.finish()
    }

    /// With the schema's defaults, which only validating the document can tell.
    pub fn validated(
        validator: &Validator,
        document: Document<'_>,
        limits: &Limits,
    ) -> Result<Selectable, String> {
        let mut builder = Builder::new("", limits);
        read_through(builder.validate(validator, document, 0))?;
        builder.finish()
    }

    /// The same for a record, whose declaration depends on the elements around it.
    pub fn validated_record(
        validator: &Validator,
        record: Input<'_>,
        envelope: &str,
        base: Option<&Path>,
        limits: &Limits,
    ) -> Result<Selectable, String> {
        let mut builder = Builder::new(envelope, limits);
        let wrapped = rewrap(record, envelope, limits).map_err(|fatal| fatal.to_string())?;
        let mut validate = |text: &str, wrappers| {
            builder.validate(validator, base.into_iter().fold(Document::text(text), Document::base), wrappers)
        };
        let outcome = validate(&wrapped.text, wrapped.depth);
        read_through(if has_unknown_root(&outcome) { validate(&wrapped.bare, 0) } else { outcome })?;
        builder.finish()
    }

    /// All the values that `path` has, of which a field without a type takes the first.
    pub fn select(&self, path: &FieldPath) -> Result<Vec<String>, String> {
        let (compiled, element) = (&path.compiled, self.tree.node(self.element));
        let is_record = element.parent().is_some_and(|parent| parent.kind() == Kind::Element);
        let routes = compiled.streamed();
        if is_record
            && !compiled.stays_within
            && (routes.is_empty() || !routes.iter().all(|it| is_in_reach(it, element)))
        {
            return Err(format!(
                "{0} leads outside the record, where the row has only the start tags around it; take it with --field NAME={0}",
                shown(&path.to_string())
            ));
        }
        compiled.evaluate(compiled.whole, element, &self.limits, |items| {
            let items = items.map_err(|error| error.to_string())?;
            let is_affected = |(id, is_in_tag, _): &&(NodeId, bool, String)| {
                let element = self.tree.node(*id);
                let holds = |node: Node| match node.kind() {
                    Kind::Attribute => *is_in_tag && node.parent() == Some(element),
                    Kind::Text => !is_in_tag && node.parent() == Some(element),
                    _ => !is_in_tag && node == element,
                };
                routes.is_empty() || items.iter().filter_map(|item| item.as_node()).any(holds)
            };
            if let Some((.., why)) = self.incomplete.iter().find(is_affected) {
                return Err(format!("the value would be incomplete: {why}"));
            }
            let is_nil = |node: Node| node.kind() == Kind::Element && node.is_nil();
            Ok(items
                .iter()
                .filter(|item| !item.as_node().is_some_and(is_nil))
                .map(|item| item.string().to_string())
                .collect())
        })
    }
}

/// Whether the tree has all that the route would find in the record's file.
fn is_in_reach(route: &Route, record: Node) -> bool {
    let mut open: Vec<_> = record.ancestors_or_self().filter(|it| it.kind() == Kind::Element).collect();
    if let Start::Ancestor(levels) = route.start {
        open.truncate(levels);
    }
    for (index, step) in route.steps.iter().enumerate() {
        let Some(element) = open.pop() else { break };
        let name = element.name();
        let tag = Attribute { namespace: name.namespace, local: name.local, name: name.written, value: "" };
        if step.is_at_any_depth || !step.name.takes_attribute(tag) {
            // No part of a file with another root has a match.
            return index == 0 && route.start == Start::Document && !step.is_at_any_depth;
        }
    }
    open.is_empty() || route.attribute.is_some()
}

/// Faults have been told by the stage that validates. Only one that cut the reading short matters here.
fn read_through(mut outcome: Outcome) -> Result<(), String> {
    let is_cut_short = matches!(outcome.verdict, Verdict::Malformed | Verdict::Refused);
    outcome.messages.pop().filter(|_| is_cut_short).map_or(Ok(()), |fault| Err(fault.to_string()))
}

struct Builder<'b> {
    envelope: &'b str,
    limits: &'b Limits,
    /// How many elements of the document stand for the envelope, which the tree has already.
    wrappers: usize,
    tree: Dom,
    /// For each open element, the offset of its text.
    open: Vec<u64>,
    element: Option<NodeId>,
    incomplete: Vec<(NodeId, bool, String)>,
    fault: Option<Fatal>,
}

impl<'b> Builder<'b> {
    fn new(envelope: &'b str, limits: &'b Limits) -> Self {
        let (tree, (open, incomplete)) = (Dom::new(Default::default()), Default::default());
        Builder { envelope, limits, wrappers: 0, tree, open, element: None, incomplete, fault: None }
    }

    fn validate(&mut self, validator: &Validator, document: Document<'_>, wrappers: usize) -> Outcome {
        self.wrappers = wrappers;
        self.restart();
        validator.validate_observed(document, self)
    }

    fn is_building(&self) -> bool {
        !self.open.is_empty() && self.fault.is_none()
    }

    fn finish(mut self) -> Result<Selectable, String> {
        self.fault.map_or(Ok(()), |fatal| Err(fatal.to_string()))?;
        while self.tree.end() != self.tree.root().id {}
        let element = self.element.ok_or("the document has no element")?;
        Ok(Selectable { tree: self.tree, element, incomplete: self.incomplete, limits: *self.limits })
    }
}

impl Observer for Builder<'_> {
    fn restart(&mut self) {
        self.tree.clear();
        (self.open, self.incomplete, self.element, self.fault) = Default::default();
        let mut tags = self.envelope.as_bytes();
        let (mut reader, mut end) = (Reader::new(Input::Text(&mut tags), self.limits), 0);
        while end < self.envelope.len() as u64 && self.fault.is_none() {
            match reader.next_tag() {
                Ok(_) => (_, end) = (self.tree.start(&reader), reader.span().end),
                Err(fatal) => {
                    self.fault = Some(
                        Message {
                            text: format!("the record's envelope is damaged: {}", fatal.text),
                            ..*fatal
                        }
                        .into(),
                    )
                }
            }
        }
    }

    fn unchecked_depth(&self) -> usize {
        self.wrappers
    }

    fn start(&mut self, reader: &Reader<'_>) -> bool {
        if reader.depth() > self.wrappers && self.fault.is_none() {
            let (element, span) = (self.tree.start(reader), reader.span());
            self.element.get_or_insert(element);
            self.open.push(if reader.is_in_entity() { span.start } else { span.end });
            self.incomplete.extend(reader.not_expanded_since(span.start).map(|it| (element, true, it.text)));
            self.fault = self.tree.check_size(self.limits).err();
        }
        self.fault.is_none()
    }

    fn default_attribute(&mut self, _: &Reader<'_>, namespace: &str, local: &str, value: &ValueConstraint) {
        if self.is_building() {
            self.tree.attribute(namespace, local, &value.lexical);
        }
    }

    fn text(&mut self, piece: &str) {
        if self.is_building() {
            self.tree.text(piece);
            self.fault = self.tree.check_size(self.limits).err();
        }
    }

    fn default_text(&mut self, _: &Reader<'_>, value: &ValueConstraint) {
        self.text(&value.lexical);
    }

    fn end(&mut self, reader: &Reader<'_>) {
        if let Some(offset) = self.open.pop().filter(|_| self.fault.is_none()) {
            let element = self.tree.end();
            self.incomplete.extend(reader.not_expanded_since(offset).map(|it| (element, false, it.text)));
        }
    }

    fn message(&mut self, _: &Message, _: u64, _: usize) {}
}
