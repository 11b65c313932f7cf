//! Finding the header and the delimiter of a table that a person saved.

use super::{ReadOptions, is_alike};

/// A title and notes may stand above the header, but not more than this.
const ROWS_SEARCHED: usize = 30;
const DELIMITERS: [u8; 4] = *b",;\t|";

/// Where the header is.
#[derive(Clone, Copy)]
pub(super) struct Found {
    pub delimiter: u8,
    /// In bytes.
    pub start: usize,
}

/// How much a row looks like the header. A later field counts only where the earlier ones are equal.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Likeness {
    names_the_column: bool,
    /// Unlike a title, which has one cell, or the line `sep=;`.
    has_several_names: bool,
    /// Unlike a title with a comma in it.
    spans_the_next_row: bool,
    earliness: std::cmp::Reverse<usize>,
    width: usize,
}

/// Looks in `head`, the first part of the table. `usual` is the delimiter that its name suggests.
pub(super) fn find(head: &[u8], usual: u8, options: &ReadOptions) -> Found {
    let delimiters = match options.delimiter {
        Some(given) => vec![given],
        // Of equals, the last wins.
        None => DELIMITERS.into_iter().chain([usual]).collect(),
    };
    let candidates = delimiters.into_iter().flat_map(|delimiter| candidates(head, delimiter, options));
    let best = candidates.max_by(|(a, _), (b, _)| a.cmp(b));
    best.map_or(Found { delimiter: usual, start: 0 }, |(_, found)| found)
}

fn candidates(head: &[u8], delimiter: u8, options: &ReadOptions) -> Vec<(Likeness, Found)> {
    let mut builder = csv::ReaderBuilder::new();
    let reader = builder.has_headers(false).flexible(true).delimiter(delimiter).from_reader(head);
    let records = reader.into_byte_records().map_while(Result::ok);
    let rows: Vec<_> = records.filter(|row| filled(row) > 0).take(ROWS_SEARCHED + 1).collect();
    let is_wanted = |name: &[u8]| {
        let name = String::from_utf8_lossy(name);
        let is_named = options.column.is_some_and(|column| is_alike(&name, column));
        is_named || (!name.is_empty() && name == options.error_columns[0])
    };
    let may_head = |&(index, row): &(usize, &csv::ByteRecord)| {
        index == 0 || row.iter().any(is_wanted) || follows_a_title(&rows, index)
    };
    let judged = rows.iter().enumerate().take(ROWS_SEARCHED).filter(may_head).map(|(index, row)| {
        let start = row.position().map_or(0, |position| position.byte() as usize);
        let names_the_column = row.iter().any(is_wanted) && !is_outdone(&rows[index..], is_wanted);
        let next = rows.get(index + 1);
        let spans = |next: &csv::ByteRecord| next.len() == row.len() && filled(row) + 1 >= filled(next);
        let likeness = Likeness {
            names_the_column,
            has_several_names: filled(row) > 1,
            spans_the_next_row: names_the_column || next.map_or(index == 0, spans),
            earliness: std::cmp::Reverse(start),
            width: row.len(),
        };
        (likeness, Found { delimiter, start })
    });
    judged.collect()
}

/// Where no name marks the header, what is skipped must be plainly no data: lone cells above a row of
/// names, with rows of that width below it.
fn follows_a_title(rows: &[csv::ByteRecord], index: usize) -> bool {
    let (header, below) = (&rows[index], &rows[index + 1..]);
    // pandas leaves the first of its names empty.
    let is_title = |row: &csv::ByteRecord| filled(row) == 1 && !(row.len() == 2 && row[0].is_empty());
    rows[..index].iter().all(is_title)
        && filled(header) > 1
        && !header.iter().any(is_number)
        && 2 * below.iter().filter(|row| row.len() == header.len()).count() > below.len()
}

/// A title may have the column's name too, as `Format:;XML` does. Then the very next row has it, above markup.
fn is_outdone(rows: &[csv::ByteRecord], is_wanted: impl Fn(&[u8]) -> bool) -> bool {
    let [_, header, first, ..] = rows else { return false };
    let marked = (0..first.len()).filter(|&at| is_markup(&first[at]));
    header.iter().position(is_wanted).is_some_and(|at| marked.eq([at]))
        && !header.iter().any(|cell| is_number(cell) || is_markup(cell))
}

pub(super) fn is_markup(text: &[u8]) -> bool {
    text.trim_ascii_start().starts_with(b"<")
}

fn is_number(cell: &[u8]) -> bool {
    str::from_utf8(cell).is_ok_and(|it| it.trim().parse::<f64>().is_ok())
}

fn filled(row: &csv::ByteRecord) -> usize {
    row.iter().filter(|cell| !cell.trim_ascii().is_empty()).count()
}
