//! The short cut for a caller who knows which tags can come next.
//!
//! A start tag whose bytes were seen before needs no check of its name and no look-up of its
//! prefix. Everything else about it goes through the same code as any other tag, so a missed
//! prediction costs time and never changes a result.

use wide::u8x32;

use super::{Due, ExpectedAttributes, Reader};
use crate::xml::Fatal;
use crate::xml::namespaces::BindingId;
use crate::xml::scan::{self, BLOCK, Name};

/// A start tag's name with the byte after it, and what its prefix meant.
#[derive(Clone, Copy, PartialEq)]
pub struct Tag {
    blocks: [[u8; BLOCK]; 2],
    binding: BindingId,
    length: u8,
    local: u8,
}

impl Tag {
    /// The name as it is written.
    pub fn name(&self) -> &[u8] {
        &self.blocks.as_flattened()[..self.length.into()]
    }
}

/// What comes after white space and comments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ahead {
    /// A start tag, not read yet.
    Start,
    /// The end of the innermost open element, which is now the current event.
    End,
    /// Something that takes [`Reader::next`].
    Other,
}

impl Reader<'_> {
    /// The current start tag, to be offered when the same may come again. `None` for a long name.
    pub fn tag(&self) -> Option<Tag> {
        let name = self.current();
        let mut blocks = [[0; BLOCK]; 2];
        let written = &self.bytes()[name.start..=name.end()];
        blocks.as_flattened_mut().get_mut(..written.len())?.copy_from_slice(written);
        let binding = self.binding().id;
        Some(Tag { blocks, binding, length: name.length as u8, local: name.local as u8 })
    }

    /// For content where white space means nothing: passes it, and comments, and says what follows.
    /// An `End` must have been left with [`Self::leave`].
    #[inline(always)]
    pub fn look_ahead(&mut self) -> Result<Ahead, Fatal> {
        while self.due == Due::Nothing {
            let start = self.at;
            self.at = scan::space_end(self.bytes(), start);
            self.record_space(start..self.at);
            match [self.bytes()[self.at], self.bytes()[self.at + 1]] {
                [b'<', b'/'] if self.take_usual_end_tag(self.at) => return Ok(Ahead::End),
                [b'<', b'!'] => self.markup()?,
                [b'<', b'/' | b'?' | 0] => break,
                [b'<', _] => return Ok(Ahead::Start),
                _ => break,
            }
        }
        Ok(Ahead::Other)
    }

    /// After [`Ahead::Start`]: whether the tag ahead is `tag`, with its prefix bound as it was.
    #[inline(always)]
    pub fn sees(&self, tag: &Tag) -> bool {
        let agreed = |block: usize| {
            let ahead = scan::block(self.bytes(), self.at + 1 + block * BLOCK);
            scan::common_length(ahead, u8x32::from_array(tag.blocks[block]))
        };
        let (first, length) = (agreed(0), usize::from(tag.length));
        (first > length || (first == BLOCK && BLOCK + agreed(1) > length)) && self.holds(tag)
    }

    /// After [`Ahead::Start`]: the bytes that may be the tag's name, to find a [`Tag`] by. Nothing is checked.
    #[inline(always)]
    pub fn name_ahead(&self) -> &[u8] {
        &self.bytes()[self.at + 1..scan::name_end(self.bytes(), self.at + 1)]
    }

    /// Whether the prefix of `tag` is bound as it was.
    #[inline(always)]
    pub fn holds(&self, tag: &Tag) -> bool {
        self.is_in_force(tag.binding)
    }

    /// Reads the start tag that [`Self::sees`]. Returns false if the tag itself gives its prefix
    /// another meaning, so that it is not the predicted element after all.
    #[inline(always)]
    pub fn take<'r>(
        &mut self,
        tag: &Tag,
        expected: impl FnOnce() -> &'r ExpectedAttributes,
    ) -> Result<bool, Fatal> {
        self.event = self.at;
        self.named_start_tag(
            Name { start: self.at + 1, length: tag.length.into(), local: tag.local.into() },
            || Some(expected()),
        )?;
        Ok(self.holds(tag))
    }

    /// Reads the start tag ahead, which was not predicted.
    #[inline(never)]
    pub fn take_unforeseen(&mut self) -> Result<(), Fatal> {
        self.event = self.at;
        self.start_tag()
    }

    /// After a `Start`: if plain text and the end tag follow, reads both and returns true. The
    /// current event is then the `End`, and [`Self::text`] has the whole content.
    #[inline(always)]
    pub fn take_leaf(&mut self) -> bool {
        if self.due == Due::End {
            (self.text, self.due) = (self.at..self.at, Due::Leave);
            return true;
        }
        let end = scan::text_end(self.bytes(), self.at);
        self.text = self.at..end;
        let is_leaf = self.bytes()[end..].starts_with(b"</") && self.take_usual_end_tag(end);
        if is_leaf {
            self.record_text();
        }
        is_leaf
    }
}
