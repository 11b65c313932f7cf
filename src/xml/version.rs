//! A document that declares XML 1.1 is read as 1.0, as section 2.8 of that allows. Where this fails, it is told why.

use crate::message::Message;

pub const NEEDS_1_1: &str = "xml.version";
pub const CONTROL_REFERENCE: &str = "XML [2] Char";
pub const UNDECLARED_PREFIX: &str = "NSC: No Prefix Undeclaring";

/// What to say instead of `fatal`, found before the text `rest`, if XML 1.1 would allow what it is about.
pub fn instead_of(fatal: &Message, rest: &str) -> Option<Message> {
    let (what, advice) = match (&*fatal.id, fatal.rule.as_deref()?) {
        ("xml.character-reference", CONTROL_REFERENCE) => {
            (format!("the control character {}", fatal.found.as_deref()?), "remove it")
        }
        (_, UNDECLARED_PREFIX) => ("undeclaring a prefix".to_owned(), "remove the empty xmlns attribute"),
        _ if rest.starts_with(['\u{85}', '\u{2028}']) => {
            ("U+0085 or U+2028 as a line end".to_owned(), "end lines with a line feed")
        }
        _ => return None,
    };
    let text =
        format!("{what} needs XML 1.1, but documents are read as XML 1.0 whatever they declare: {advice}");
    Some(Message { found: fatal.found.clone(), ..Message::fatal(NEEDS_1_1, text) })
}
