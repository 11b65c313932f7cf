//! A message for people: on one line, or with its source line and a caret.

use std::fmt::Write;
use std::io::Read;

use annotate_snippets::{AnnotationKind, Renderer, Snippet};
use anstyle::{AnsiColor, Style};

use crate::log::Level;
use crate::message::{Message, Position, visible};
use crate::rows::{Reading, Row};
use crate::xml::{Input, excerpt};

/// How far into a document an excerpt is sought.
const EXCERPT_REACH: u64 = 16 << 20;

/// `source:line:column: level: path: text [id]`, as editors and `grep` like it.
pub(super) fn line(row: Option<&Row>, level: Level, message: &Message, is_styled: bool) -> String {
    let mut place = row.map(place).unwrap_or_default();
    if let Some(file) = &message.file {
        place.push_str(if place.is_empty() { "" } else { ": " });
        place.push_str(&visible(file));
    }
    if let Some(Position { line, column }) = message.position {
        _ = write!(place, ":{line}:{column}");
    }
    let mut out = if place.is_empty() { place } else { place + ": " };
    let style = if is_styled { style(level) } else { Style::new() };
    _ = write!(out, "{style}{level}{style:#}: ");
    if let Some(path) = &message.path {
        _ = write!(out, "{}: ", visible(path));
    }
    _ = writeln!(out, "{} [{}]", visible(&message.sentence()), visible(&message.id));
    out
}

pub(super) fn omitted(row: &Row, count: u64) -> String {
    format!("{}: {count} more message(s) are not shown; raise --max-messages to see them\n", place(row))
}

/// `None` if the message has no place in the row's document, or that cannot be read again.
pub(super) fn snippet(row: &Row, level: Level, message: &Message, is_styled: bool) -> Option<String> {
    // The lines of a record or a payload are counted in its file, and a pipe is gone.
    let is_at_hand = message.file.is_none()
        && row.origin.record.is_none()
        && row.origin.file.starts_at.is_none()
        && !row.document.is_read_once();
    let position = message.position.filter(|_| is_at_hand)?;
    let found = row.open(&Reading::default(), |opened| {
        opened.with_input(|input| match input {
            Input::Bytes(bytes) => excerpt(Input::Bytes(&mut bytes.take(EXCERPT_REACH)), position),
            Input::Text(text) => excerpt(Input::Text(&mut text.take(EXCERPT_REACH)), position),
        })
    });
    let found = found.ok()??;
    let width = found.text[found.caret..].chars().next().map_or(0, char::len_utf8);
    let label = message.path.as_deref().map(visible);
    let caret = AnnotationKind::Primary.span(found.caret..found.caret + width).label(label);
    let source = Snippet::source(&found.text).path(place(row)).line_start(position.line.try_into().ok()?);
    let kind = match level {
        Level::Fatal | Level::Reject => annotate_snippets::Level::ERROR,
        Level::Warning => annotate_snippets::Level::WARNING,
        Level::Info | Level::Trace => annotate_snippets::Level::INFO,
    };
    let sentence = message.sentence();
    let title = kind.with_name(level.as_str()).primary_title(visible(&sentence)).id(visible(&message.id));
    let schema = message
        .schema
        .as_deref()
        .map(|it| annotate_snippets::Level::NOTE.with_name("schema").message(visible(it)));
    let renderer = if is_styled { Renderer::styled() } else { Renderer::plain() };
    let text = renderer.render(&[title.element(source.annotation(caret)).elements(schema)]);
    // The renderer counts columns in the excerpt, which may start in the middle of its line.
    let at = |column: u64| format!("{}:{}:{column}", place(row), position.line);
    let counted = found.text[..found.caret].chars().count() as u64 + 1;
    Some(text.replacen(&at(counted), &at(position.column), 1) + "\n\n")
}

pub(super) fn place(row: &Row) -> String {
    let mut place = visible(row.source()).into_owned();
    for (unit, number) in [("row", row.origin.row), ("record", row.origin.record)] {
        _ = number.map(|number| write!(place, "[{unit} {number}]"));
    }
    place
}

pub(super) fn style(level: Level) -> Style {
    let color = match level {
        Level::Fatal | Level::Reject => AnsiColor::BrightRed,
        Level::Warning => AnsiColor::Yellow,
        Level::Info | Level::Trace => AnsiColor::BrightBlue,
    };
    color.on_default().bold()
}
