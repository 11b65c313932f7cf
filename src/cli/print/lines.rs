//! Output that is one line for each item.

use std::io::{self, BufWriter, Write};

use serde::Serialize;

use crate::message::visible;

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
}

impl Format {
    /// Prints a line for each item. A closed pipe only means that the reader has seen enough.
    pub fn print<T: Serialize>(self, items: &[T], line: impl Fn(&T) -> String) {
        let mut out = BufWriter::new(io::stdout().lock());
        _ = items.iter().try_for_each(|item| match self {
            Format::Text => writeln!(out, "{}", visible(&line(item))),
            Format::Json => crate::json::write(&mut out, item).and_then(|()| writeln!(out)),
        });
    }
}

/// One line on standard error.
pub fn tell(text: &str) {
    _ = writeln!(io::stderr(), "{}", visible(text));
}

/// `1 file`, or `2 files`.
pub fn count(number: usize, noun: &str) -> String {
    let ending = if noun.ends_with('s') { "es" } else { "s" };
    format!("{number} {noun}{}", if number == 1 { "" } else { ending })
}
