//! Reading a document for its well-formedness alone.

use crate::xml::{Event, Fatal, Reader};
use crate::xsd::validate::{HintCheck, Observer};

/// Reads on from the current start tag to the end. False if `on_hints` stopped it at an inner start tag.
pub(super) fn read_on(
    reader: &mut Reader,
    mut on_hints: Option<HintCheck>,
    mut observer: Option<&mut (dyn Observer + '_)>,
) -> Result<bool, Fatal> {
    if on_hints.is_none() && observer.is_none() {
        return reader.finish().map(|_| true);
    }
    let mut event = Event::Start;
    loop {
        if event == Event::Start && reader.depth() > 1 && on_hints.as_mut().is_some_and(|stops| stops(reader))
        {
            return Ok(false);
        }
        match (event, &mut observer) {
            (Event::Done, _) => return Ok(true),
            (Event::Start, Some(observer)) => _ = observer.start(reader),
            (Event::Text, Some(observer)) => observer.text(reader.text()),
            (Event::End, Some(observer)) => observer.end(reader),
            (_, None) => {}
        }
        event = if observer.is_some() { reader.next()? } else { reader.next_tag()? };
    }
}
