//! Building a tree on the side, whichever way the caller reads the document.

use std::ops::Range;

use super::Reader;
use crate::xml::Fatal;
use crate::xml::dom::Dom;
use crate::xml::dtd::AttributeType;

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
        Some(dom)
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
        let mut recording = self.recording.take();
        recording.iter_mut().for_each(|dom| _ = dom.start(self));
        self.recording = recording;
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
        if self.recording.is_some() {
            self.add_space(range);
        }
    }

    #[inline(never)]
    fn add_space(&mut self, range: Range<usize>) {
        let (Some(dom), space) = (&mut self.recording, &self.window.text[range]) else { return };
        if !self.expansions.is_empty() || !space.bytes().any(|byte| byte == b'\r') {
            return dom.text(space);
        }
        for line in space.split_inclusive('\n') {
            match line.strip_suffix("\r\n").filter(|rest| !rest.contains('\r')) {
                Some(rest) => [rest, "\n"].iter().for_each(|piece| dom.text(piece)),
                None => dom.text(&with_line_feeds(line)),
            }
        }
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
