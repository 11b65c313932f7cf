//! `[43] content`: finding the next event.

use super::{Due, Event, Reader};
use crate::message::Message;
use crate::xml::{Fatal, scan};

impl Reader<'_> {
    /// Reads on to the next event. The first is the root's `Start`.
    #[allow(
        clippy::should_implement_trait,
        reason = "events are read through the reader, so it is no iterator"
    )]
    pub fn next(&mut self) -> Result<Event, Fatal> {
        self.advance::<true>()
    }

    /// As [`Self::next`], but text is only checked, and gives no event.
    pub fn next_tag(&mut self) -> Result<Event, Fatal> {
        self.advance::<false>()
    }

    /// Checks the rest of the innermost open element, up to its `End`.
    pub fn skip_element(&mut self) -> Result<(), Fatal> {
        self.skip_to_end_of(self.depth())
    }

    /// Checks the rest of the document, and returns its warnings.
    pub fn finish(&mut self) -> Result<Vec<Message>, Fatal> {
        if self.recording.is_some() {
            if self.due == Due::Prolog {
                self.next_tag()?;
            }
            self.record_content()?;
        }
        self.skip_to_end_of(0)?;
        Ok(self.not_expanded().to_vec())
    }

    fn skip_to_end_of(&mut self, depth: usize) -> Result<(), Fatal> {
        loop {
            match self.advance::<false>()? {
                Event::End if self.depth() == depth => return Ok(()),
                Event::Done => return Ok(()),
                _ => {}
            }
        }
    }

    #[inline(always)]
    fn advance<const TEXT: bool>(&mut self) -> Result<Event, Fatal> {
        if self.due == Due::Leave {
            self.leave();
        }
        loop {
            let event = if self.due == Due::Nothing && !self.open.is_empty() {
                self.content::<TEXT>()?
            } else {
                self.outside_content()?
            };
            if event == Some(Event::Text) && self.recording.is_some() {
                self.record_text();
                self.check_tree_size()?;
            }
            if let Some(event) = event.filter(|&event| TEXT || event != Event::Text) {
                return Ok(event);
            }
        }
    }

    #[inline(always)]
    fn content<const TEXT: bool>(&mut self) -> Result<Option<Event>, Fatal> {
        let start = self.at;
        let reads_text = TEXT || self.recording.is_some();
        self.at = if reads_text {
            scan::text_end(self.bytes(), start)
        } else {
            scan::unread_text_end(self.bytes(), start)
        };
        if reads_text && self.at > start {
            (self.event, self.text) = (start, start..self.at);
            return Ok(Some(Event::Text));
        }
        self.event = self.at;
        match [self.bytes()[self.at], self.bytes()[self.at + 1]] {
            [b'<', b'/'] => self.end_tag().map(|()| Some(Event::End)),
            [b'<', b'!' | b'?' | 0] => self.markup().map(|()| None),
            [b'<', _] => self.start_tag().map(|()| Some(Event::Start)),
            _ => self.special_text(),
        }
    }

    #[inline(never)]
    fn outside_content(&mut self) -> Result<Option<Event>, Fatal> {
        match self.due {
            Due::End => {
                self.due = Due::Leave;
                Ok(Some(Event::End))
            }
            Due::Cdata => self.cdata(),
            Due::Prolog => {
                self.due = Due::Nothing;
                self.prolog()?;
                self.start_tag().map(|()| Some(Event::Start))
            }
            Due::Nothing | Due::Leave => self.epilog().map(|()| Some(Event::Done)),
        }
    }

    /// Forgets the element whose `End` is the current event. Reading on does this by itself.
    #[inline(always)]
    pub fn leave(&mut self) {
        self.due = Due::Nothing;
        if let Some(dom) = &mut self.recording {
            dom.end();
        }
        if let Some(open) = self.open.pop()
            && open.bindings < self.namespaces.count()
        {
            self.namespaces.truncate(open.bindings);
        }
    }
}
