//! `[40] STag`, `[42] ETag` and `[44] EmptyElemTag`.

use super::{Due, ExpectedAttributes, Open, Reader};
use crate::message::{Message, shown};
use crate::xml::Fatal;
use crate::xml::chars::name_chars;
use crate::xml::scan::{self, Name};
use crate::xml::syntax::SyntaxError;

impl Reader<'_> {
    /// Reads the start tag whose `<` comes next.
    #[inline(always)]
    pub(super) fn start_tag(&mut self) -> Result<(), Fatal> {
        let Some(name) = scan::name(&self.window.text, self.at + 1) else { return self.nameless_start_tag() };
        self.check_name_size(name.length)?;
        self.named_start_tag(name, || None)?;
        if name.local > 0 { self.check_prefix() } else { Ok(()) }
    }

    /// Reads a start tag whose name is known to be good. The caller answers for its prefix.
    #[inline(always)]
    pub(super) fn named_start_tag<'r>(
        &mut self,
        name: Name,
        expected: impl FnOnce() -> Option<&'r ExpectedAttributes>,
    ) -> Result<(), Fatal> {
        self.attributes.clear();
        if self.bytes()[name.end()] == b'>' && self.dtd.attribute_lists.is_empty() {
            self.enter(name)?;
            self.at = name.end() + 1;
            return self.record_start();
        }
        self.start_tag_with_attributes(name, expected())
    }

    #[inline(always)]
    fn enter(&mut self, name: Name) -> Result<(), Fatal> {
        let depth = self.open.len() + 1;
        self.check_limit(depth, self.limits.max_depth, "limit.depth", "the depth of elements", "max-depth")?;
        self.open.push(Open { name, bindings: self.namespaces.count(), position: None });
        Ok(())
    }

    #[inline(never)]
    fn start_tag_with_attributes(
        &mut self,
        name: Name,
        expected: Option<&ExpectedAttributes>,
    ) -> Result<(), Fatal> {
        self.matched.places.clear();
        let at = expected.map_or(name.end(), |expected| self.take_expected(name.end(), expected));
        let listed = match self.list_attributes(at) {
            Ok(listed) => listed,
            Err(error) => return self.retry_start_tag(error),
        };
        self.enter(name)?;
        self.check_tag_size(listed.end - self.at, "a tag")?;
        if !listed.is_plain || !self.dtd.attribute_lists.is_empty() {
            self.settle_attributes()?;
        }
        self.due = if listed.is_empty_element { Due::End } else { Due::Nothing };
        self.at = listed.end;
        self.record_start()
    }

    #[cold]
    fn nameless_start_tag(&mut self) -> Result<(), Fatal> {
        let expected = "an element's name; a '<' in text is written as &lt;";
        self.retry_start_tag(SyntaxError::name(&self.window.text, self.at + 1, expected))
    }

    /// The window may have ended inside the tag. If not, the error is a fault.
    #[cold]
    fn retry_start_tag(&mut self, error: SyntaxError) -> Result<(), Fatal> {
        self.check_attribute_count()?;
        let (start, length) = (self.at, name_chars(&self.rest()[1..]));
        self.check_name_size(length)?;
        let may_mend = error.is_near(self.end) || self.at + 1 + length == self.end;
        if may_mend && self.complete_tag()? {
            return self.start_tag();
        }
        let part = match &self.rest()[1..=length] {
            "" => "a tag".to_owned(),
            name => format!("the start tag <{}>", shown(name)),
        };
        Err(self.tag_fault(SyntaxError { at: error.at - start + self.at, ..error }, "XML [40] STag", &part))
    }

    fn tag_fault(&self, error: SyntaxError, rule: &'static str, part: &str) -> Fatal {
        if error.at >= self.end {
            return self.cut_short(part);
        }
        self.fail(error.at, error.message("xml.tag", rule, part, &self.window.text))
    }

    #[inline]
    pub(super) fn check_prefix(&self) -> Result<(), Fatal> {
        let name = self.current();
        match self.namespaces.get(name.prefix(&self.window.text)) {
            Some(_) => Ok(()),
            None => Err(self.unbound(name)),
        }
    }

    #[cold]
    pub(super) fn unbound(&self, name: Name) -> Fatal {
        let (prefix, written) = (shown(name.prefix(&self.window.text)), name.written(&self.window.text));
        let text = format!(
            "the prefix of {} is not declared: add xmlns:{prefix}=\"…\" to this element or to one around it",
            shown(written)
        );
        self.fail(name.start, Message::fatal("xml.prefix", text).rule("NSC: Prefix Declared").found(written))
    }

    /// Reads the end tag whose `</` comes next.
    #[inline(always)]
    pub(super) fn end_tag(&mut self) -> Result<(), Fatal> {
        if self.take_usual_end_tag(self.at) { Ok(()) } else { self.unusual_end_tag() }
    }

    /// Reads the tag whose `</` stands at `at`, if it is the one legal end tag with no space in it.
    #[inline(always)]
    pub(super) fn take_usual_end_tag(&mut self, at: usize) -> bool {
        let (name, bytes) = (self.current(), self.bytes());
        let close = at + 2 + name.length;
        let is_usual = scan::same(bytes, name.start, at + 2, name.length)
            && bytes[close] == b'>'
            && self.open.len() > self.floor;
        if is_usual {
            (self.event, self.at, self.due) = (at, close + 1, Due::Leave);
        }
        is_usual
    }

    #[inline(never)]
    fn unusual_end_tag(&mut self) -> Result<(), Fatal> {
        self.complete_tag()?;
        let start = self.at + 2;
        let name = &self.window.text[start..self.end];
        let name = &name[..name_chars(name)];
        let close = scan::space_end(self.bytes(), start + name.len());
        if name.is_empty() || self.bytes()[close] != b'>' {
            let error = if name.is_empty() {
                SyntaxError::new(start, "a name")
            } else {
                SyntaxError::new(close, "'>'")
            };
            return Err(self.tag_fault(error, "XML [42] ETag", "an end tag"));
        }
        if self.open.len() == self.floor {
            let text = format!("an entity's text ends {}, which it did not start", self.open_element());
            return Err(self.fail(self.at, Message::fatal("xml.entity", text).rule("XML 4.3.2")));
        }
        if name != self.name() {
            return Err(self.fail(self.at, self.mismatch(name)));
        }
        self.check_tag_size(close + 1 - self.at, "a tag")?;
        (self.at, self.due) = (close + 1, Due::Leave);
        Ok(())
    }

    fn mismatch(&self, name: &str) -> Message {
        let expected = format!("</{}>", shown(self.name()));
        let advice = if name.eq_ignore_ascii_case(self.name()) {
            "; letter case counts"
        } else if (0..self.depth()).any(|level| self.name_at(level) == name) {
            " first"
        } else {
            ""
        };
        let text = format!(
            "the end tag </{}> does not match {}; expected {expected}{advice}",
            shown(name),
            self.open_element()
        );
        Message::fatal("xml.end-tag", text).rule("WFC: Element Type Match").found(name).expected(expected)
    }
}
