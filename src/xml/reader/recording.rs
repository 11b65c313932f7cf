//! Building a tree on the side, whichever way the caller reads the document.

use std::ops::Range;

use super::{Ahead, Due, Reader};
use crate::xml::dom::{Dom, Place};
use crate::xml::dtd::AttributeType;
use crate::xml::{Fatal, scan};

impl Reader<'_> {
    /// From now on, puts all that is read into `dom`, which is cleared first. Call it before the first event.
    pub fn record(&mut self, mut dom: Box<Dom>) {
        dom.clear();
        self.recording = Some(dom);
    }

    /// The tree, which is whole if the document was read to its end.
    pub fn take_recording(&mut self) -> Option<Box<Dom>> {
        let mut dom = self.recording.take()?;
        dom.end();
        dom.places.keep(&self.window.text[self.window.document.clone()], self.start_of_window());
        Some(dom)
    }

    /// Before the window moves on, gives the elements in it their lines and columns.
    pub(super) fn settle_places(&mut self) {
        if let Some(mut dom) = self.recording.take() {
            dom.places.settle(&self.window.text[self.window.document.start..self.at], self.start_of_window());
            self.recording = Some(dom);
        }
    }

    fn start_of_window(&self) -> Place {
        let start = self.window.document.start;
        Place { offset: self.window.offset(start), position: self.window.position(start) }
    }

    /// Reads to the root's end by the short cuts for predicted tags. The tree knows the names that it has met.
    pub(super) fn record_content(&mut self) -> Result<(), Fatal> {
        loop {
            if self.due == Due::Leave {
                self.leave();
            }
            match if self.open.is_empty() { return Ok(()) } else { self.look_ahead()? } {
                Ahead::Start => {
                    self.take_known_name()?;
                    self.take_leaf();
                }
                Ahead::End => {}
                Ahead::Other => _ = self.next()?,
            }
        }
    }

    #[inline]
    fn take_known_name(&mut self) -> Result<(), Fatal> {
        let (bytes, start) = (self.window.text.as_bytes(), self.at + 1);
        let end = scan::name_end(bytes, start);
        // The name may go on beyond the window.
        let tree = self.recording.as_mut().filter(|_| end < self.end);
        let Some(local) =
            tree.and_then(|dom| dom.foresee(&bytes[start..end], |it| self.namespaces.is_in_force(it)))
        else {
            return self.take_unforeseen();
        };
        self.event = self.at;
        self.named_start_tag(scan::Name { start, length: end - start, local }, || None)
    }

    /// What the DTD says of an attribute of the current element.
    #[inline]
    pub(in crate::xml) fn declared_type(&self, attribute: &str) -> Option<AttributeType> {
        let lists = Some(&self.dtd.attribute_lists).filter(|lists| !lists.is_empty())?;
        lists.get(self.name())?.types.get(attribute).copied()
    }

    #[inline(always)]
    pub(super) fn record_start(&mut self) -> Result<(), Fatal> {
        if self.recording.is_some() { self.add_element() } else { Ok(()) }
    }

    #[inline(never)]
    fn add_element(&mut self) -> Result<(), Fatal> {
        let Some(mut dom) = self.recording.take() else { return Ok(()) };
        let element = dom.start(self);
        dom.places.note(element.element_index(), self.span().start);
        self.recording = Some(dom);
        self.check_tree_size()
    }

    /// Records the current `Text`.
    #[inline(always)]
    pub(super) fn record_text(&mut self) {
        if let Some(dom) = &mut self.recording {
            dom.text(&self.window.text[self.text.clone()]);
        }
    }

    /// Records text whose line ends are still as they were written.
    #[inline(always)]
    pub(super) fn record_space(&mut self, range: Range<usize>) {
        if self.recording.is_some() && !range.is_empty() {
            self.add_space(range);
        }
    }

    #[inline(never)]
    fn add_space(&mut self, range: Range<usize>) {
        let (Some(dom), space) = (&mut self.recording, &self.window.text[range]) else { return };
        if !self.expansions.is_empty()
            || space.bytes().fold(true, |is_plain, byte| is_plain & (byte != b'\r'))
        {
            return dom.text(space);
        }
        if let Some(rest) = space
            .strip_prefix('\r')
            .filter(|rest| rest.starts_with('\n') && !rest.bytes().any(|it| it == b'\r'))
        {
            return dom.text(rest);
        }
        dom.text(&with_line_feeds(space));
    }

    /// Keeps a piece of a comment or a processing instruction, which may be longer than the window.
    pub(super) fn keep_piece(&self, content: &mut String, range: Range<usize>) -> Result<(), Fatal> {
        if self.recording.is_some() {
            content.push_str(&with_line_feeds(&self.window.text[range]));
            let (size, limit) = (content.len(), self.limits.max_tree_size);
            self.check_limit(size, limit, "limit.tree-size", "the size of a comment", "max-tree-size")?;
        }
        Ok(())
    }

    #[inline]
    pub(super) fn check_tree_size(&self) -> Result<(), Fatal> {
        let checked = self.recording.as_ref().map_or(Ok(()), |dom| dom.check_size(&self.limits));
        checked.map_err(|fatal| self.fail(self.event, fatal))
    }
}

/// XML 2.11
fn with_line_feeds(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}
