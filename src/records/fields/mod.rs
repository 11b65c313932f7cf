//! The values that fields find as a document streams by.
//!
//! A `set` is settled before the run. Its `trie` says which elements and attributes a field takes. Those are
//! captured as they come, or copied into a tree if the field needs XPath. `found` keeps the matches until their
//! record ends, and they leave as `values`.

mod found;
mod set;
mod trie;
mod typing;
mod values;

use std::io;

use found::Found;
pub use set::FieldSet;
use trie::Trie;
pub use values::Values;
pub(super) use values::{Later, LaterValues};

use super::path::{Access, Start};
use crate::columns::encoding::{Encoded, decode, put_null};
use crate::columns::{Capture, Misfit, Tag, Type};
use crate::limits::{Limits, exceeded};
use crate::message::{Condition, Id, Message, shown};
use crate::xml::dom::{Dom, Kind, Node};
use crate::xml::{Attribute, Reader};
use crate::xpath::{ExprId, Sequence};

/// A node of the trie that is in force at an open element, with the depth at which its route started.
#[derive(Clone, Copy, PartialEq, Eq)]
struct State {
    node: u32,
    origin: u32,
}

/// Where the value of an open element goes.
#[derive(Clone, Copy, Default)]
struct Destination {
    /// `None` for the record itself, from which several fields take their values.
    field: Option<usize>,
    /// See [`Found::level`].
    level: Option<usize>,
    /// Its offset in a list.
    at: usize,
    /// The element's depth, and the offset from which on an entity that was not expanded leaves it incomplete.
    depth: usize,
    offset: u64,
}

/// The fields of a document and of its records.
pub struct Fields<'p> {
    set: &'p FieldSet,
    limits: Limits,
    /// By column.
    found: Vec<Found<'p>>,
    /// Those whose paths may lead outside the record.
    outer: Vec<usize>,
    states: Vec<State>,
    /// For the document and each open element, where its states start.
    marks: Vec<usize>,
    /// The first `capturing` are in use, and so are the first `building`. The others keep their memory.
    captures: Vec<(Capture<'p>, Destination)>,
    capturing: usize,
    trees: Vec<(Dom, Destination)>,
    building: usize,
    /// 0 outside any record.
    record_depth: usize,
    /// Counts elements and attributes.
    node: u64,
    scratch: Vec<u8>,
    record: (Values, Vec<Later>),
    /// Why the fields cannot be taken. From then on nothing more is captured.
    pub refusal: Option<Message>,
}

impl<'p> Fields<'p> {
    pub fn new(set: &'p FieldSet, limits: &Limits) -> Self {
        let found = set
            .columns
            .iter()
            .enumerate()
            .map(|(at, column)| Found::new(column, set.is_typed(at), set.start(at)));
        let mut fields = Fields {
            set,
            limits: *limits,
            found: found.collect(),
            outer: (0..set.fields.len()).filter(|&at| set.start(at) != Start::Record).collect(),
            states: Vec::new(),
            marks: vec![0],
            captures: Vec::new(),
            capturing: 0,
            trees: Vec::new(),
            building: 0,
            record_depth: 0,
            node: 0,
            scratch: Vec::new(),
            record: Default::default(),
            refusal: None,
        };
        fields.enter(Trie::root(Start::Document), 0, 0);
        fields
    }

    /// Returns whether any field may take something from the elements within this one.
    #[inline]
    pub fn start(&mut self, reader: &Reader<'_>, is_record: bool) -> bool {
        let (trie, depth, local) = (&self.set.trie, reader.depth(), reader.local());
        let (outer, mark) = (self.marks[self.marks.len() - 1], self.states.len());
        self.marks.push(mark);
        for at in outer..mark {
            let State { node, origin } = self.states[at];
            if trie.node(node).stays {
                self.enter(node, origin, mark);
            }
            for (name, next) in &trie.node(node).edges {
                if name.takes_element(local, reader) {
                    self.enter(*next, origin, mark);
                }
            }
        }
        if self.capturing + self.building > 0 {
            self.start_within(reader);
        }
        if self.record_depth == 0 {
            self.start_outside(reader, is_record, mark);
        }
        let (mut looks_below, mut has_attributes) = (false, false);
        self.node += 1;
        for at in mark..self.states.len() {
            let State { node, origin } = self.states[at];
            let node = trie.node(node);
            node.through.iter().for_each(|&field| self.found[field].reached = depth);
            node.ends.iter().for_each(|&field| self.take_element(reader, field, origin as usize));
            looks_below |= !node.edges.is_empty();
            has_attributes |= !node.attributes.is_empty();
        }
        if has_attributes {
            reader.attributes().for_each(|attribute| self.take_attribute(reader, attribute));
        }
        if is_record {
            for &field in &self.outer {
                self.found[field].is_own = self.found[field].reached == depth;
            }
        }
        looks_below || self.capturing + self.building > 0
    }

    /// Puts a node in force at the element whose states start at `mark`.
    #[inline]
    fn enter(&mut self, node: u32, origin: u32, mark: usize) {
        for node in [Some(node), self.set.trie.node(node).below].into_iter().flatten() {
            if !self.states[mark..].contains(&State { node, origin }) {
                self.states.push(State { node, origin });
            }
        }
    }

    #[inline(never)]
    fn start_within(&mut self, reader: &Reader<'_>) {
        self.captures[..self.capturing].iter_mut().for_each(|(capture, _)| capture.start(reader));
        self.trees[..self.building].iter_mut().for_each(|(tree, _)| _ = tree.start(reader));
        self.check_sizes();
    }

    #[inline(never)]
    fn start_outside(&mut self, reader: &Reader<'_>, is_record: bool, mark: usize) {
        let depth = reader.depth();
        if !is_record {
            self.outer.iter().for_each(|&field| self.found[field].enter_level());
            return self.enter(Trie::root(Start::Ancestor(1)), depth as u32, mark);
        }
        if let Some(field) = self.trees[..self.building].iter().find_map(|(_, to)| to.field) {
            let text = format!(
                "--field {} has a predicate on an element that holds records, or on their position; \
                 test an element beside the records",
                self.set.fields[field]
            );
            self.refuse(Message::fatal("record.path", text));
        }
        self.record_depth = depth;
        self.enter(Trie::root(Start::Record), 0, mark);
        let to = Destination { depth, offset: reader.span().start, ..Destination::default() };
        if let Some(whole) = &self.set.whole {
            self.capture(reader, &whole.ty, to);
        }
        if !self.set.evaluated.is_empty() {
            self.build(reader, to);
        }
    }

    /// Whether `field` has yet to take the current node.
    #[inline]
    fn is_new(&mut self, field: usize, level: Option<usize>) -> bool {
        let is_new = std::mem::replace(&mut self.found[field].last_node, self.node) != self.node;
        is_new || (level.is_some() && self.set.start(field) != Start::Document)
    }

    #[inline]
    fn take_element(&mut self, reader: &Reader<'_>, field: usize, origin: usize) {
        let level = self.found[field].level(self.record_depth > 0, origin);
        if !self.is_new(field, level) {
            return;
        }
        let (found, span) = (&mut self.found[field], reader.span());
        let (ty, at) = (found.column.ty.item(), found.matches(level).size());
        // All that comes from an entity has the span of its reference.
        let offset =
            if matches!(ty, Type::Scalar(_)) && !reader.is_in_entity() { span.end } else { span.start };
        let to = Destination { field: Some(field), level, at, depth: reader.depth(), offset };
        let is_open = |(_, open): &(Capture, Destination)| (open.field, open.level) == (to.field, level);
        if !found.is_typed && (at > 0 || self.captures[..self.capturing].iter().any(is_open)) {
            return;
        }
        match self.set.fields[field].path.compiled.access {
            Access::Streamed(_) => self.capture(reader, ty, to),
            _ => self.build(reader, Destination { offset: span.start, ..to }),
        }
    }

    #[inline]
    fn capture(&mut self, reader: &Reader<'_>, ty: &'p Type, to: Destination) {
        if self.refusal.is_none() {
            self.captures.resize_with(self.captures.len().max(self.capturing + 1), Default::default);
            let (capture, destination) = &mut self.captures[self.capturing];
            capture.begin(ty, reader);
            (*destination, self.capturing) = (to, self.capturing + 1);
        }
    }

    #[inline(never)]
    fn build(&mut self, reader: &Reader<'_>, to: Destination) {
        if self.refusal.is_none() {
            self.trees
                .resize_with(self.trees.len().max(self.building + 1), || (Dom::new(Default::default()), to));
            let (tree, destination) = &mut self.trees[self.building];
            tree.clear();
            tree.start(reader);
            (*destination, self.building) = (to, self.building + 1);
        }
    }

    fn take_attribute(&mut self, reader: &Reader<'_>, attribute: Attribute<'_>) {
        self.node += 1;
        for at in self.marks[self.marks.len() - 1]..self.states.len() {
            let State { node, origin } = self.states[at];
            for &(ref name, field) in &self.set.trie.node(node).attributes {
                let level = self.found[field].level(self.record_depth > 0, origin as usize);
                if name.takes_attribute(attribute) && self.refusal.is_none() && self.is_new(field, level) {
                    let (depth, offset) = (reader.depth(), reader.span().start);
                    let to = Destination { field: Some(field), level, at: usize::MAX, depth, offset };
                    self.scratch.clear();
                    let misfit =
                        self.found[field].column.ty.item().encode_text(attribute.value, &mut self.scratch);
                    let size = deliver(&mut self.found[field], to, &self.scratch, misfit.err(), reader);
                    self.check_size(size);
                }
            }
        }
    }

    pub fn default_attribute(&mut self, reader: &Reader<'_>, attribute: Attribute<'_>) {
        self.take_attribute(reader, attribute);
        self.captures[..self.capturing].iter_mut().for_each(|(capture, _)| capture.attribute(attribute));
        for (tree, _) in &mut self.trees[..self.building] {
            tree.attribute(attribute.namespace, attribute.name, attribute.value);
        }
    }

    #[inline]
    pub fn text(&mut self, piece: &str) {
        if self.capturing + self.building > 0 {
            self.captures[..self.capturing].iter_mut().for_each(|(capture, _)| capture.text(piece));
            self.trees[..self.building].iter_mut().for_each(|(tree, _)| tree.text(piece));
            self.check_sizes();
        }
    }

    #[inline]
    fn check_sizes(&mut self) {
        self.check_size(self.captures[..self.capturing].iter().map(|(capture, _)| capture.size()).sum());
        if let Err(fatal) =
            self.trees[..self.building].iter().try_for_each(|(tree, _)| tree.check_size(&self.limits))
        {
            self.refuse(*fatal);
        }
    }

    #[inline]
    fn check_size(&mut self, size: usize) {
        /// An encoded value has a length of 32 bits, and an Arrow array offsets of 31.
        const LARGEST: usize = 1 << 30;
        let limit = self.limits.max_record_size.min(LARGEST);
        if size > limit {
            self.refuse(exceeded(Id::RecordSize.as_str(), "a field", limit, "max-record-size"));
        }
    }

    #[cold]
    fn refuse(&mut self, why: Message) {
        self.refusal.get_or_insert(why);
        self.captures.clear();
        (self.capturing, self.building) = (0, 0);
    }

    /// An error is one of a temporary file.
    #[inline]
    pub fn end(&mut self, reader: &Reader<'_>) -> io::Result<()> {
        if self.capturing > 0 {
            self.end_captured(reader);
        }
        if self.building > 0 {
            self.end_built(reader);
        }
        self.states.truncate(self.marks.pop().unwrap_or_default());
        for &field in &self.outer {
            let found = &mut self.found[field];
            found.reached = found.reached.min(reader.depth() - 1);
            if self.record_depth == 0 {
                found.leave_level(field)?;
            }
        }
        Ok(())
    }

    #[inline]
    fn end_captured(&mut self, reader: &Reader<'_>) {
        let mut largest = 0;
        for (capture, to) in &mut self.captures[..self.capturing] {
            if !capture.end(reader) {
                continue;
            }
            self.capturing -= 1;
            let misfit = capture.misfit.take();
            match (to.field, &self.set.whole) {
                (Some(field), _) => {
                    largest = largest.max(deliver(&mut self.found[field], *to, &capture.out, misfit, reader))
                }
                (None, Some(whole)) => {
                    let members = match decode(&capture.out) {
                        Encoded::Group(entries) => entries.collect(),
                        Encoded::Text(_) => vec![(0, &capture.out[..])],
                        Encoded::Null => Vec::new(),
                    };
                    for (column, value) in
                        members.into_iter().filter_map(|(at, it)| Some((whole.columns[at]?, it)))
                    {
                        let found = &mut self.found[column];
                        let column = found.column;
                        found.matches(None).add(column, value, usize::MAX);
                    }
                    let unfit = misfit.map(|it| placed(it.message(""), reader));
                    if let Some((fault, last)) =
                        incomplete(to.offset, reader).or(unfit).zip(self.found.last_mut())
                    {
                        last.matches(None).fail(fault);
                    }
                }
                (None, None) => {}
            }
        }
        self.check_size(largest);
    }

    #[inline(never)]
    fn end_built(&mut self, reader: &Reader<'_>) {
        let mut largest = 0;
        for (tree, to) in &mut self.trees[..self.building] {
            let element = tree.end();
            if to.depth != reader.depth() {
                continue;
            }
            tree.end();
            self.building -= 1;
            for &field in to.field.as_ref().map_or(&self.set.evaluated[..], std::slice::from_ref) {
                let (found, path) = (&mut self.found[field], &self.set.fields[field].path.compiled);
                let expr: ExprId =
                    if let Access::Anchored(_, rest) = path.access { rest } else { path.whole };
                let to = Destination { at: usize::MAX, ..*to };
                path.evaluate(expr, tree.node(element), &self.limits, |items| match items {
                    Ok(items) => largest = largest.max(deliver_items(found, to, &items, reader)),
                    Err(error) => {
                        let text =
                            format!("the field `{}` cannot be evaluated: {error}", shown(&found.column.name));
                        found
                            .matches(to.level)
                            .fail(placed(Message::error("column.evaluation", text), reader));
                    }
                });
            }
        }
        self.check_size(largest);
    }

    /// For each column, whether its value comes from within the last record.
    pub fn are_own(&self) -> Vec<bool> {
        let stays = |at| !self.set.evaluated.contains(&at) || self.set.fields[at].path.compiled.stays_within;
        self.found.iter().enumerate().map(|(at, found)| found.is_own && stays(at)).collect()
    }

    /// The values of the record that has just ended, but for those that come later.
    #[inline]
    pub fn end_record(&mut self) -> &(Values, Vec<Later>) {
        let (values, later) = &mut self.record;
        self.record_depth = 0;
        values.bytes.clear();
        values.faults.clear();
        later.clear();
        later
            .extend(self.found.iter_mut().enumerate().filter_map(|(at, found)| found.end_record(at, values)));
        &self.record
    }

    /// The values of the document or, if it `has_records`, the first ones in its envelope. Then the values that
    /// came later, by column and depth.
    pub fn finish(mut self, has_records: bool) -> io::Result<(Values, Vec<Vec<LaterValues>>)> {
        let mut values = Values::default();
        self.found
            .iter_mut()
            .enumerate()
            .try_for_each(|(at, found)| found.finish(at, has_records, &mut values))?;
        values.faults.retain(|_| !has_records);
        Ok((values, self.found.into_iter().map(|found| found.later).collect()))
    }
}

/// Gives a field a match, and returns the size of all that it has there.
#[inline]
fn deliver(
    found: &mut Found,
    to: Destination,
    value: &[u8],
    misfit: Option<Box<Misfit>>,
    reader: &Reader,
) -> usize {
    let (column, is_typed, matches) = (found.column, found.is_typed, found.matches(to.level));
    if !is_typed && matches.size() > 0 {
        return 0;
    }
    if let Some(fault) = incomplete(to.offset, reader) {
        let mut null = Vec::new();
        put_null(&mut null);
        matches.add(column, &null, to.at);
        matches.fail(fault);
    } else if !matches.add(column, value, to.at) {
        matches.fail(placed(Misfit::repeated(&column.ty).message(&column.name), reader));
    } else if let Some(misfit) = misfit {
        matches.fail(placed(misfit.message(&column.name), reader));
    }
    matches.size()
}

/// The same for the value of an expression.
fn deliver_items(found: &mut Found, to: Destination, items: &Sequence, reader: &Reader) -> usize {
    let (ty, mut capture, mut size) = (found.column.ty.item(), Capture::default(), 0);
    // What an entity would have given may be the reason why nothing is found.
    if let Some(fault) = incomplete(to.offset, reader) {
        found.matches(to.level).fail(fault);
        return 0;
    }
    for item in items.iter().take(if found.is_typed { usize::MAX } else { 1 }) {
        capture.out.clear();
        match item.as_node().filter(|node: &Node| node.kind() == Kind::Element) {
            Some(element) if matches!(ty, Type::Struct(_) | Type::Xml) || element.is_nil() => {
                capture.take_node(ty, element)
            }
            _ => capture.misfit = ty.encode_text(&item.string(), &mut capture.out).err(),
        }
        size = deliver(found, to, &capture.out, capture.misfit.take(), reader);
        if size > reader.limits().max_record_size {
            break;
        }
    }
    size
}

/// The fault of a value that was read from `offset` on, if an entity in it could not be expanded.
#[inline]
fn incomplete(offset: u64, reader: &Reader<'_>) -> Option<Message> {
    let lacking = reader.not_expanded_since(offset)?;
    let text = format!("the value of a field would be incomplete: {}", lacking.text);
    Some(placed(Message { condition: Condition::Fatal, text, ..lacking }, reader))
}

/// Places a message at the innermost open element.
#[cold]
fn placed(message: Message, reader: &Reader<'_>) -> Message {
    message.at(reader.position_at(reader.depth() - 1))
}
