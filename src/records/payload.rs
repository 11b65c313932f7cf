//! Finding the elements that are documents in their own right, such as the invoice in a SOAP envelope.

use std::io::{self, BufRead, Read, Write};

use super::RecordPath;
use crate::limits::{Limits, exceeded};
use crate::message::{Condition, Message, Position};
use crate::xml::{Decoded, Event, Fatal, Input, Reader, inherited_declarations};

/// A payload up to this size is searched for the prefixes that it uses. A larger one gets all of its envelope's.
const MOST_SEARCHED: u64 = 1 << 20;

/// The payloads of one envelope, in their order.
pub struct Payloads {
    pub all: Vec<Payload>,
    /// The envelope's, if it has one. Each payload gets it, for it may declare their entities.
    doctype: String,
}

pub struct Payload {
    /// Where its copy has to be taken to start, so that its lines are those of the envelope.
    pub starts_at: Position,
    /// Whether the document is the element's text, and not the element.
    pub is_text: bool,
    /// How many bytes of the envelope's text lie between the last payload and this one.
    gap: u64,
    /// The bytes of its start tag up to the end of the name, and all the others.
    lengths: (u64, u64),
    /// The namespace declarations that it inherits, by their prefixes. Neighbours share one list.
    declarations: std::sync::Arc<[(String, String)]>,
}

impl Payloads {
    /// Reads all of `input`, which starts at `start` in its file. A root with children is no payload of itself.
    pub fn find(
        input: Input<'_>,
        start: Option<Position>,
        path: &RecordPath,
        limits: &Limits,
    ) -> Result<Payloads, Fatal> {
        let mut reader = Reader::new(input, limits);
        start.into_iter().for_each(|start| reader.start_at(start));
        let mut found = Payloads { all: Vec::new(), doctype: String::new() };
        // For each open element, how far the path has come.
        let (mut open, mut last_end) = (Vec::new(), 0);
        loop {
            match reader.next_tag()? {
                Event::Done => return Ok(found),
                Event::Start => open.truncate(reader.depth() - 1),
                _ => continue,
            }
            if let Some(reached) = path.advance(open.last(), &reader) {
                open.push(reached);
                continue;
            }
            if reader.is_in_entity() {
                let text = "the payload is in the text of an entity; write it in the document itself";
                return Err(Message::fatal("xml.entity", text).into());
            }
            found.doctype = reader.doctype().unwrap_or_default().to_owned();
            let (span, name, mut starts_at) =
                (reader.span(), 1 + reader.name().len() as u64, reader.position());
            let (declarations, depth, mut has_text) =
                (inherited_declarations(&reader), reader.depth(), false);
            let is_text = loop {
                match reader.next()? {
                    Event::Text => has_text |= !reader.text().trim_ascii().is_empty(),
                    Event::Start if depth == 1 => return Ok(found),
                    Event::Start => {
                        while reader.next_tag()? != Event::End || reader.depth() > depth {}
                        break false;
                    }
                    Event::End | Event::Done => break has_text,
                }
            };
            let declarations = match found.all.last() {
                Some(last) if *last.declarations == *declarations => last.declarations.clone(),
                _ => declarations.into(),
            };
            starts_at.line = starts_at.line.saturating_sub(found.doctype.matches('\n').count() as u64).max(1);
            let (gap, lengths) = (span.start - last_end, (name, reader.span().end - span.start - name));
            last_end = reader.span().end;
            found.all.push(Payload { starts_at, is_text, gap, lengths, declarations });
        }
    }

    /// Copies the next payload from the envelope's `text`, as a document in UTF-8.
    pub fn copy(&self, payload: &Payload, text: &mut Decoded<'_>, out: &mut dyn Write) -> io::Result<()> {
        let (name, rest) = payload.lengths;
        copy_exactly(text, payload.gap, &mut io::sink())?;
        out.write_all(self.doctype.as_bytes())?;
        let mut start = Vec::new();
        copy_exactly(text, name + rest.min(MOST_SEARCHED), &mut start)?;
        let may_use = |prefix: &str| {
            let is_unseen = prefix.is_empty() || rest > MOST_SEARCHED || !self.doctype.is_empty();
            is_unseen || memchr::memmem::find(&start, format!("{prefix}:").as_bytes()).is_some()
        };
        out.write_all(&start[..name as usize])?;
        for (_, written) in payload.declarations.iter().filter(|(prefix, _)| may_use(prefix)) {
            out.write_all(written.as_bytes())?;
        }
        out.write_all(&start[name as usize..])?;
        copy_exactly(text, rest.saturating_sub(MOST_SEARCHED), out)
    }

    /// The text of a document that is one element.
    pub fn text(input: Input<'_>, limits: &Limits) -> Result<String, Fatal> {
        let (mut reader, mut text) = (Reader::new(input, limits), String::new());
        while let event @ (Event::Start | Event::Text) = reader.next()? {
            text.push_str(if event == Event::Text { reader.text() } else { "" });
            if text.len() > limits.max_record_size {
                let what = "the size of a payload's text";
                return Err(
                    exceeded("limit.record-size", what, limits.max_record_size, "max-record-size").into()
                );
            }
        }
        match reader.not_expanded().first() {
            Some(lacking) => Err(Message { condition: Condition::Fatal, ..lacking.clone() }.into()),
            None => Ok(text),
        }
    }
}

fn copy_exactly(text: &mut impl BufRead, length: u64, out: &mut dyn Write) -> io::Result<()> {
    if io::copy(&mut text.take(length), out)? < length {
        return Err(io::Error::other(Message::fatal(
            "row.unreadable",
            "the file was changed while it was read",
        )));
    }
    Ok(())
}
