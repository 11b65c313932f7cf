//! `--format github`: the workflow commands that GitHub Actions shows beside a pull request's lines.

use std::io::{self, Write};

use super::annotation::{Annotation, Case, CiWriter};
use crate::log::Level;
use crate::message::visible;

pub struct GitHub;

impl CiWriter for GitHub {
    fn case(&mut self, out: &mut dyn Write, _: Case, annotations: &[Annotation]) -> io::Result<()> {
        for Annotation { level, id, file, position, text } in annotations {
            let command = match level {
                Level::Fatal | Level::Reject => "error",
                Level::Warning => "warning",
                Level::Info | Level::Trace => "notice",
            };
            write!(out, "::{command} ")?;
            // The workflow's log shows only the text, so that has the place too.
            let mut place = String::new();
            if let Some(file) = file {
                write!(out, "file={},", property(file))?;
                place = format!("{file}: ");
                if let Some(position) = position {
                    write!(out, "line={},col={},", position.line, position.column)?;
                    place = format!("{file}:{}:{}: ", position.line, position.column);
                }
            }
            writeln!(out, "title={}::{}", property(id), data(&(place + text)))?;
        }
        Ok(())
    }
}

/// Line ends, which would start another command, are among what `visible` escapes.
fn data(text: &str) -> String {
    visible(text).replace('%', "%25")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
