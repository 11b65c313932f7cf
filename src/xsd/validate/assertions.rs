//! `xs:assert` (cvc-assertion). An element whose type has assertions is copied into a tree while it is validated,
//! and tested at its end tag. The rest of the document still streams by.

use super::annotations::{Annotation, Annotations};
use super::child::Holds;
use super::report::{Rank, Site, Spot};
use super::{Pass, Stop, wording};
use crate::message::{Message, shown};
use crate::xml::dom::{Dom, Kind, Node, NodeId, Symbol};
use crate::xml::{Fatal, Reader};
use crate::xpath::{self, Evaluator, Item, Program, Sequence, Settings};
use crate::xsd::schema::{Assertion, ValueConstraint};

/// The outermost open element that has assertions, as far as it has been read.
pub struct Buffer {
    tree: Dom,
    /// By element. `None` for one that is not validated.
    annotations: Vec<Option<Annotation>>,
    /// The depth of each open element that has assertions, and how many other faults the document had before it.
    asserted: Vec<(usize, u64)>,
    /// How many assertions have failed.
    failures: u64,
    /// A limit that an assertion has reached. The pass stops at the next chance.
    pub limit: Option<Fatal>,
}

impl Buffer {
    pub fn new(program: &Program) -> Self {
        let tree = Dom::new(program.vocabulary().clone());
        Buffer { tree, annotations: Vec::new(), asserted: Vec::new(), failures: 0, limit: None }
    }

    pub fn is_open(&self) -> bool {
        !self.asserted.is_empty()
    }

    /// Whether it is fit, and small enough, to serve the next document.
    pub fn is_worth_keeping(&self) -> bool {
        !self.is_open() && self.limit.is_none() && self.annotations.capacity() + self.tree.size() < 1 << 20
    }

    #[inline]
    pub fn start(&mut self, reader: &Reader<'_>) -> Result<(), Stop> {
        self.tree.start(reader);
        self.check_size(reader)
    }

    #[inline]
    pub fn text(&mut self, reader: &Reader<'_>, text: &str) -> Result<(), Stop> {
        self.tree.text(text);
        self.check_size(reader)
    }

    #[inline]
    fn check_size(&self, reader: &Reader<'_>) -> Result<(), Stop> {
        self.tree.check_size(reader.limits()).map_err(|fatal| Stop::Fatal(fatal.at(reader.position()).into()))
    }

    pub fn default_attribute(
        &mut self,
        reader: &Reader<'_>,
        namespace: &str,
        name: &str,
        value: &ValueConstraint,
    ) {
        self.declare_prefixes(reader, value);
        self.tree.attribute(namespace, name, &value.lexical);
    }

    pub fn default_text(&mut self, reader: &Reader<'_>, value: &ValueConstraint) {
        self.declare_prefixes(reader, value);
        self.tree.text(&value.lexical);
    }

    /// A QName from the schema may use a prefix that the document does not declare.
    fn declare_prefixes(&mut self, reader: &Reader<'_>, value: &ValueConstraint) {
        let undeclared = value
            .prefixes
            .iter()
            .filter(|(prefix, _)| value.holds_qnames && reader.resolve_prefix(prefix).is_none());
        undeclared.for_each(|(prefix, namespace)| self.tree.declare(prefix, namespace));
    }
}

impl Pass<'_, '_, '_> {
    /// The innermost element, which has just started, has assertions.
    #[inline(never)]
    pub(super) fn start_asserted(&mut self, reader: &Reader<'_>) -> Result<(), Stop> {
        let Some(program) = &self.grammar.schema().assertion_program else { return Ok(()) };
        let buffer = self.work.buffer.get_or_insert_with(|| Box::new(Buffer::new(program)));
        if let Some(limit) = buffer.limit.take() {
            return Err(Stop::Fatal(limit));
        }
        if !buffer.is_open() {
            buffer.tree.clear();
            buffer.annotations.clear();
            buffer.failures = 0;
            buffer.start(reader)?;
        }
        buffer.asserted.push((self.work.frames.len(), self.faults.wrapping_sub(buffer.failures)));
        self.observed_depth = usize::MAX;
        Ok(())
    }

    /// Closes the innermost element in the tree, and tests it if it has assertions.
    #[inline]
    pub(super) fn end_buffered(&mut self, reader: &Reader<'_>) {
        let (child, depth) = (self.frame().child, self.work.frames.len());
        let Some(buffer) = self.work.buffer.as_mut().filter(|buffer| buffer.is_open()) else { return };
        let element = buffer.tree.end();
        if buffer.annotations.len() <= element.element_index() {
            buffer.annotations.resize(element.element_index() + 1, None);
        }
        buffer.annotations[element.element_index()] = (child.holds != Holds::Unchecked)
            .then_some(Annotation { ty: child.ty, is_nil: child.holds == Holds::Nil });
        if let Some((_, faults_before)) = buffer.asserted.pop_if(|(asserted, _)| *asserted == depth) {
            // A contest can take back failures that were counted, so the difference may be negative.
            let others = self.faults.wrapping_sub(buffer.failures).wrapping_sub(faults_before);
            let has_other_faults = others.cast_signed() > 0;
            self.check_assertions(reader, element, has_other_faults);
        }
    }

    #[inline(never)]
    fn check_assertions(&mut self, reader: &Reader<'_>, element: NodeId, has_other_faults: bool) {
        // Invalid content lacks its types, so a test on it can fail for no reason. It is still needed around
        // records, where the other faults may reject only some of them.
        if has_other_faults && !self.settings.observer.as_ref().is_some_and(|it| it.is_around_parts()) {
            return;
        }
        let (grammar, schema) = (self.grammar, self.grammar.schema());
        let (Some(program), Some(mut buffer)) = (&schema.assertion_program, self.work.buffer.take()) else {
            return;
        };
        buffer.tree.confine(element);
        let types = Annotations { grammar, elements: &buffer.annotations };
        let settings = Settings { limits: *reader.limits(), types: Some(&types), ..Settings::default() };
        let root = buffer.tree.root();
        // A value that its type refuses has been reported, and leaves `$value` empty.
        let value = types.simple_value(root).and_then(Result::ok).unwrap_or_default();
        let mut evaluator = Evaluator::new(program, Some(&buffer.tree), &settings);
        evaluator = evaluator.with_variables(vec![value.into_iter().map(Item::from).collect::<Sequence>()]);
        let (faults, mut limit) = (self.faults, None);
        for assertion in schema[self.frame().child.ty].assertions.iter().map(|&id| &schema[id]) {
            match evaluator.holds(assertion.test, Some(root.into())) {
                Ok(true) => {}
                Err(error) if error.limit().is_some() => limit = error.limit().cloned(),
                // The error most likely comes from a value that has been reported already.
                Err(_) if has_other_faults => {}
                outcome => self.report_at(|pass| {
                    let message = explain(program, &evaluator, assertion, root, outcome.err());
                    // It is listed after the faults within the element, which may be its cause.
                    let spot = Spot { rank: Rank::At(reader.position()), ..pass.spot(reader, Site::Element) };
                    (spot, wording::placed(schema, message, assertion.place))
                }),
            }
        }
        drop(evaluator);
        buffer.failures += self.faults - faults;
        buffer.limit =
            buffer.limit.or(limit.map(|limit| Box::new(self.spot(reader, Site::Element).mark(limit))));
        self.work.buffer = Some(buffer);
    }
}

/// The message for a failed assertion, with the values of the children and attributes that its test names.
fn explain<'a>(
    program: &Program,
    evaluator: &Evaluator<'a>,
    assertion: &Assertion,
    element: Node<'a>,
    error: Option<xpath::Error>,
) -> Message {
    const MOST_PATHS: usize = 8;
    let mut message =
        assertion.failure(&shown(element.name().written), evaluator, error.as_ref(), Some(element.into()));
    let paths = program.plain_paths(assertion.test);
    let values: Vec<_> = paths.iter().take(MOST_PATHS).map(|path| describe(element, path)).collect();
    if !values.is_empty() {
        message.text += &format!(" ({})", values.join(", "));
    }
    message
}

/// What a path finds at `element`, such as `Tax/Rate is '23'`.
fn describe(element: Node<'_>, path: &[(Kind, Symbol)]) -> String {
    let (mut nodes, mut steps) = (vec![element], Vec::new());
    for &(kind, symbol) in path {
        let next = nodes.iter().flat_map(|node| node.attributes().chain(node.child_elements()));
        nodes = next.filter(|node| node.kind() == kind && node.symbol() == symbol).collect();
        let local = element.dom.vocabulary().name(symbol).1;
        steps.push(if kind == Kind::Attribute { format!("@{local}") } else { local.to_owned() });
    }
    let state = match nodes[..] {
        [] => "is absent".to_owned(),
        [only] if only.kind() == Kind::Element && only.child_elements().next().is_some() => {
            "is present".to_owned()
        }
        [only] => format!("is '{}'", shown(only.string().trim_ascii())),
        _ => format!("occurs {} times", nodes.len()),
    };
    format!("{} {state}", steps.join("/"))
}
