//! Parameter files: lines of `NAME=VALUE`, or a table of two columns.

use std::collections::BTreeMap;
use std::path::Path;

use crate::log::typed;
use crate::message::shown;

const SEPARATORS: [char; 4] = [',', ';', '\t', '|'];

/// A line's number, and what is wrong there. It never quotes a value, which may be a password.
type Fault = (u64, String);

pub fn read(path: &Path) -> Result<BTreeMap<String, String>, String> {
    let text = typed::read(path)?.replace("\r\n", "\n").replace('\r', "\n");
    parse(&text).map_err(|(line, fault)| format!("{}:{line}: {fault}", path.display()))
}

fn parse(text: &str) -> Result<BTreeMap<String, String>, Fault> {
    // A name holds neither `=` nor a separator, so the first of them tells the two forms apart.
    let mut lines = text.lines().filter(|line| !is_remark(line) && !line.starts_with("sep="));
    let marker = lines.find_map(|line| {
        let (name, _) = line.split_once('=').unwrap_or_default();
        if is_name(name.trim()) { Some('=') } else { line.chars().find(|c| SEPARATORS.contains(c)) }
    });
    let rows = match marker {
        Some('=') | None => assignments(text)?,
        Some(separator) => table(text, separator as u8)?,
    };
    let mut params = BTreeMap::new();
    for (line, name, value) in rows {
        if !is_name(&name) {
            return Err((line, "a parameter's name is made of letters, digits and `_ - . $`".into()));
        }
        if params.insert(name.clone(), value.clone()).is_some_and(|earlier| earlier != value) {
            return Err((line, format!("`{}` was given another value above", shown(&name))));
        }
    }
    Ok(params)
}

fn assignments(text: &str) -> Result<Vec<(u64, String, String)>, Fault> {
    let lines = (1..).zip(text.lines()).filter(|(_, line)| !is_remark(line));
    lines
        .map(|(number, line)| {
            let (name, value) = line.split_once('=').ok_or((number, "expected NAME=VALUE".into()))?;
            Ok((number, name.trim().into(), unquoted(value.trim()).into()))
        })
        .collect()
}

/// A header or a title needs no telling apart: it only defines a parameter that nothing uses.
fn table(text: &str, separator: u8) -> Result<Vec<(u64, String, String)>, Fault> {
    let mut reader = csv::ReaderBuilder::new();
    reader.delimiter(separator).has_headers(false).flexible(true).trim(csv::Trim::All);
    let mut rows = Vec::new();
    for record in reader.from_reader(text.as_bytes()).records() {
        let record = record.map_err(|e| (e.position().map_or(1, csv::Position::line), e.to_string()))?;
        let line = record.position().map_or(1, csv::Position::line);
        let (name, value) = (record.get(0).unwrap_or_default(), record.get(1).map(unquoted));
        let is_heading = rows.is_empty() && (value.is_none() || !is_name(name));
        if is_heading || record.iter().all(str::is_empty) || name.starts_with('#') {
            continue;
        }
        match value.filter(|_| record.iter().skip(2).all(str::is_empty)) {
            Some(value) => rows.push((line, name.into(), value.into())),
            None => return Err((line, "expected two columns, a name and a value".into())),
        }
    }
    if rows.is_empty() {
        return Err((1, "expected lines of NAME=VALUE, or a table of names and values".into()));
    }
    Ok(rows)
}

fn is_remark(line: &str) -> bool {
    line.trim().is_empty() || line.trim_start().starts_with('#')
}

fn is_name(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || "_-.$".contains(c))
}

fn unquoted(value: &str) -> &str {
    let inside = |quote: char| value.strip_prefix(quote)?.strip_suffix(quote);
    inside('"').or_else(|| inside('\'')).unwrap_or(value)
}
