//! Keeping a cell from running as a formula in a spreadsheet, in a way that can be undone.

use std::borrow::Cow;

/// `text`, with an apostrophe in front if a spreadsheet could take it for a formula.
pub fn escaped(text: Cow<str>) -> Cow<str> {
    if needs_escape(&text) { format!("'{text}").into() } else { text }
}

pub(super) fn unescape(text: &mut String) {
    if text.strip_prefix('\'').is_some_and(needs_escape) {
        text.remove(0);
    }
}

/// What looks escaped already needs it again, or the reading would take its own apostrophe away.
fn needs_escape(text: &str) -> bool {
    let text = text.trim_start_matches('\'');
    let starts_formula = text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    text.starts_with(['\t', '\r']) || (starts_formula && !is_number(text))
}

fn is_number(text: &str) -> bool {
    let is_plain = text.bytes().all(|byte| byte.is_ascii_digit() || b"+-.,eE".contains(&byte));
    is_plain && text.replacen(',', ".", 1).parse::<f64>().is_ok()
}
