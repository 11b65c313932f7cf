//! `[41] Attribute`: the attributes of a start tag, with their values and namespaces.

use std::ops::Range;

use foldhash::HashSet;
use smallvec::SmallVec;

use super::Reader;
use crate::message::{Message, Position, shown};
use crate::xml::Fatal;
use crate::xml::chars::{ascii_ncname, is_space, same_name, sketch};
use crate::xml::dtd::{self, Allowance, AttributeList};
use crate::xml::scan::{self, Name, PADDING};
use crate::xml::syntax::SyntaxError;

/// Up to this many names are compared each with each.
const FEW: usize = 24;

/// An attribute of the current start tag. Namespace declarations are not among them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Attribute<'r> {
    /// Empty if it has none.
    pub namespace: &'r str,
    pub local: &'r str,
    /// The name as it is written.
    pub name: &'r str,
    pub value: &'r str,
}

/// Where an attribute stands in the window.
pub(super) struct Written {
    pub name: Name,
    pub value: Range<usize>,
    /// Whether the value holds references or white space other than spaces.
    pub is_raw: bool,
    /// The index of its namespace's binding.
    pub binding: usize,
}

pub(super) struct Listed {
    /// The index just past the tag.
    pub end: usize,
    pub is_empty_element: bool,
    /// Whether there is nothing to settle: no declaration, no raw value, no name twice, no limit in sight.
    pub is_plain: bool,
}

impl Reader<'_> {
    /// How many attributes the current `Start` has.
    #[inline]
    pub fn attribute_count(&self) -> usize {
        self.attributes.len()
    }

    #[inline(always)]
    pub fn attribute(&self, index: usize) -> Attribute<'_> {
        let (Written { name, value, binding, .. }, text) =
            (&self.attributes[index], self.window.text.as_str());
        let written = name.written(text);
        let (namespace, local) = match name.local {
            0 => ("", written),
            _ => (&*self.namespaces.at(*binding).namespace, name.local(text)),
        };
        Attribute { namespace, local, name: written, value: &text[value.clone()] }
    }

    pub fn attributes(&self) -> impl Iterator<Item = Attribute<'_>> {
        (0..self.attribute_count()).map(|index| self.attribute(index))
    }

    /// The indexes of the attributes that have a namespace.
    #[inline(always)]
    pub fn prefixed_attributes(&self) -> impl Iterator<Item = usize> {
        (self.matched.places.len()..self.attributes.len())
            .filter(|&index| self.attributes[index].name.local > 0)
    }

    pub fn attribute_position(&self, index: usize) -> Position {
        self.position_of(self.attributes[index].name.start)
    }

    /// Finds the attributes from `at` to the end of the tag.
    #[inline(always)]
    pub(super) fn list_attributes(&mut self, mut at: usize) -> Result<Listed, SyntaxError> {
        let text = self.window.text.as_str();
        let bytes = text.as_bytes();
        // The sketches of the names that came from a list are not known.
        let (mut is_plain, mut sketches) = (true, if self.attributes.is_empty() { 0 } else { u64::MAX });
        loop {
            let start = after_space(bytes, at);
            match bytes[start] {
                b'>' => return Ok(Listed { end: start + 1, is_empty_element: false, is_plain }),
                b'/' if bytes[start + 1] == b'>' => {
                    return Ok(Listed { end: start + 2, is_empty_element: true, is_plain });
                }
                b'/' => return Err(SyntaxError::new(start + 1, "'>' after the '/'")),
                _ if start == at => return Err(SyntaxError::new(at, "white space, '>' or '/>'")),
                _ if self.attributes.len() > self.limits.max_attributes => {
                    return Err(SyntaxError::new(at, "'>'"));
                }
                _ => {}
            }
            let mut attribute = attribute(text, start)?;
            let name = attribute.name;
            if name.local > 0 {
                // The prefix xmlns is never found. If the tag declares any, all are looked up again.
                attribute.binding = self.namespaces.find(name.prefix(text)).unwrap_or(0);
                is_plain &= attribute.binding > 0;
            }
            // Names with different sketches differ, which spares most the search for a twin.
            let local = &bytes[start + name.local..name.end()];
            let sketch = 1 << sketch(local);
            is_plain &= !attribute.is_raw
                && local != b"xmlns"
                && name.length <= self.limits.max_name_size
                && (sketches & sketch == 0 || !may_have_twin(&self.attributes, name, text));
            sketches |= sketch;
            at = attribute.value.end + 1;
            self.attributes.push(attribute);
            is_plain &= self.attributes.len() <= self.limits.max_attributes;
        }
    }

    pub(super) fn check_attribute_count(&self) -> Result<(), Fatal> {
        let (count, what) = (self.attributes.len(), "the number of attributes of one element");
        self.check_limit(count, self.limits.max_attributes, "limit.attributes", what, "max-attributes")
    }

    /// Works out values, DTD defaults and namespaces, and refuses duplicates.
    #[inline(never)]
    pub(super) fn settle_attributes(&mut self) -> Result<(), Fatal> {
        self.check_attribute_count()?;
        self.drop_rewritten();
        for index in 0..self.attributes.len() {
            self.check_name_size(self.attributes[index].name.length)?;
            if self.attributes[index].is_raw {
                self.normalize(index)?;
            }
        }
        if !self.dtd.attribute_lists.is_empty()
            && let Some(list) = self.dtd.attribute_lists.get(self.name()).cloned()
        {
            self.apply(&list)?;
        }
        self.check_unique(|index| self.attributes[index].name.written(&self.window.text))?;
        self.declare_namespaces()?;
        let mut prefixed = 0;
        for index in 0..self.attributes.len() {
            let name = self.attributes[index].name;
            if name.local > 0 {
                let binding = self.namespaces.find(name.prefix(&self.window.text));
                self.attributes[index].binding = binding.ok_or_else(|| self.unbound(name))?;
                prefixed += 1;
            }
        }
        if prefixed > 1 {
            self.check_unique(|index| (self.attribute(index).local, self.attribute(index).namespace))?;
        }
        Ok(())
    }

    fn normalize(&mut self, index: usize) -> Result<(), Fatal> {
        let range = self.attributes[index].value.clone();
        let written = &self.window.text[range.clone()];
        let literal = if self.is_in_entity() { written.into() } else { dtd::with_line_feeds(written) };
        let allowance = Allowance { limits: &self.limits, offset: self.span().start };
        let mut value = String::with_capacity(literal.len());
        if let Err((at, fatal)) = self.dtd.normalize(&literal, allowance, &mut value) {
            let at = if literal.len() == written.len() { range.start + at } else { range.start };
            return Err(self.fail(at, fatal));
        }
        self.place_warnings(range.start);
        self.attributes[index].value = self.keep(&value);
        Ok(())
    }

    /// Puts `text` at the end of the window.
    fn keep(&mut self, text: &str) -> Range<usize> {
        let start = self.window.text.len();
        self.window.text.push_str(text);
        start..self.window.text.len()
    }

    /// XML 3.3.2 and 3.3.3: what the DTD says of this element's attributes.
    fn apply(&mut self, list: &AttributeList) -> Result<(), Fatal> {
        for index in 0..self.attributes.len() {
            let Attribute { name, value, .. } = self.attribute(index);
            if list.types.get(name).is_some_and(|ty| *ty != dtd::AttributeType::Cdata) {
                self.attributes[index].value = self.keep(&dtd::collapse(value));
            }
        }
        let given: HashSet<&str> = self.attributes().map(|attribute| attribute.name).collect();
        let missing: Vec<_> = list.defaults.iter().filter(|(name, _)| !given.contains(&**name)).collect();
        for (name, value) in missing {
            let allowance = Allowance { limits: &self.limits, offset: self.span().start };
            self.dtd.add(name.len() + value.len(), allowance).map_err(|fatal| self.fail(self.at, fatal))?;
            let (start, value) = (self.keep(name).start, self.keep(PADDING).end..self.keep(value).end);
            let Some(name) = scan::name(&self.window.text, start) else {
                let text = format!("the DTD gives a default to {}, which is no qualified name", shown(name));
                return Err(
                    self.fail(self.at, Message::fatal("xml.attribute", text).rule("Namespaces [7] QName"))
                );
            };
            self.attributes.push(Written { name, value, is_raw: false, binding: 0 });
        }
        self.keep(PADDING);
        Ok(())
    }

    fn check_unique<K: Eq + std::hash::Hash>(&self, key: impl Fn(usize) -> K) -> Result<(), Fatal> {
        let mut indexes = 0..self.attributes.len();
        let repeated = if indexes.len() <= FEW {
            let keys: SmallVec<[K; FEW]> = indexes.clone().map(key).collect();
            indexes.find(|&index| keys[..index].contains(&keys[index]))
        } else {
            let mut seen = HashSet::default();
            indexes.find(|&index| !seen.insert(key(index)))
        };
        let Some(index) = repeated else { return Ok(()) };
        let name = self.attribute(index).name;
        let text = format!("the attribute {} is given twice; keep one", shown(name));
        let fatal = Message::fatal("xml.duplicate-attribute", text).rule("WFC: Unique Att Spec").found(name);
        Err(self.fail(self.attributes[index].name.start, fatal))
    }

    /// Turns the `xmlns` attributes into bindings.
    fn declare_namespaces(&mut self) -> Result<(), Fatal> {
        let text = self.window.text.as_str();
        let mut fault = None;
        self.attributes.retain(|Written { name, value, .. }| {
            let prefix = match name.written(text).strip_prefix("xmlns") {
                Some("") => "",
                Some(_) if name.local == "xmlns:".len() => name.local(text),
                _ => return true,
            };
            if let Err(fatal) = self.namespaces.declare(prefix, &text[value.clone()]) {
                fault.get_or_insert((name.start, fatal));
            }
            false
        });
        fault.map_or(Ok(()), |(at, fatal)| Err(self.fail(at, fatal)))
    }
}

#[inline(never)]
fn may_have_twin(earlier: &[Written], name: Name, text: &str) -> bool {
    let is_twin = |other: Name| {
        other.length - other.local == name.length - name.local
            && same_name(other.local(text), name.local(text))
    };
    earlier.len() > FEW || earlier.iter().any(|other| is_twin(other.name))
}

/// Mostly there is one space or none, and a vector search would cost more.
#[inline(always)]
fn after_space(bytes: &[u8], at: usize) -> usize {
    if !is_space(bytes[at]) {
        at
    } else if !is_space(bytes[at + 1]) {
        at + 1
    } else {
        scan::space_end(bytes, at)
    }
}

#[inline(always)]
fn attribute(text: &str, start: usize) -> Result<Written, SyntaxError> {
    let bytes = text.as_bytes();
    // Names of attributes recur in a pattern that the processor learns, so here a plain loop is quickest.
    let length = ascii_ncname(&bytes[start..]);
    let usual = (length > 0 && bytes[start + length] == b'=').then_some(Name { start, length, local: 0 });
    let Some(name) = usual.or_else(|| scan::name(text, start)) else { return Err(nameless(text, start)) };
    let equals = after_space(bytes, name.end());
    if bytes[equals] != b'=' {
        return Err(SyntaxError::new(equals, "'=' and a value after the attribute's name"));
    }
    let open = after_space(bytes, equals + 1);
    let quote = bytes[open];
    let mut close = match quote {
        b'"' => scan::value_end::<b'"'>(bytes, open + 1),
        b'\'' => scan::value_end::<b'\''>(bytes, open + 1),
        _ => return Err(SyntaxError::new(open, "the attribute's value in straight quotes")),
    };
    let is_raw = bytes[close] != quote;
    if is_raw {
        close = scan::either(bytes, close, quote, b'<');
        if bytes[close] != quote {
            return Err(SyntaxError::new(
                close,
                "the value's closing quote; a '<' in a value is written as &lt;",
            ));
        }
    }
    Ok(Written { name, value: open + 1..close, is_raw, binding: 0 })
}

#[cold]
fn nameless(text: &str, start: usize) -> SyntaxError {
    SyntaxError::name(text, start, "an attribute's name, '>' or '/>'")
}
