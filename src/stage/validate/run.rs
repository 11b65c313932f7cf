//! Consecutive records that pass without a message. They travel as one row, which spares each its own way.

use std::io::Write;
use std::sync::{Arc, LazyLock};

use crate::columns::encoding::put_text;
use crate::columns::{Column, Scalar, Type};
use crate::records::Record;
use crate::rows::RECORD;
use crate::stage::ProcessedRow;

/// Few enough that a stop is heard, and progress shown, in good time.
const MOST_RECORDS: u64 = 10_000;
const MOST_BYTES: usize = 512 << 10;

pub(super) static RECORD_NUMBER: LazyLock<Arc<Column>> = LazyLock::new(|| {
    Column { name: RECORD.into(), ty: Type::Scalar(Scalar::Int64), is_automatic: false }.into()
});

pub(super) struct Run {
    /// That of the first record.
    pub row: Box<ProcessedRow>,
    /// The encoded values of the records' numbers, and of each field. There are none if the records are only counted.
    pub columns: Vec<Vec<u8>>,
    size: usize,
}

impl Run {
    /// `views` are the first record as each stage has found it.
    pub fn new(mut row: Box<ProcessedRow>, views: &[Record], keeps_values: bool) -> Run {
        let fields: usize = views.iter().map(|view| view.fields.iter().count()).sum();
        row.count = 0;
        let mut run =
            Run { row, columns: vec![Vec::new(); if keeps_values { 1 + fields } else { 0 }], size: 0 };
        run.push(views);
        run
    }

    pub fn has_room(&self) -> bool {
        self.row.count < MOST_RECORDS && self.size < MOST_BYTES
    }

    #[inline]
    pub fn push(&mut self, views: &[Record]) {
        self.row.count += 1;
        let Some((numbers, columns)) = self.columns.split_first_mut() else { return };
        let mut digits = std::io::Cursor::new([0; 20]);
        _ = write!(digits, "{}", views[0].number);
        put_text(
            numbers,
            str::from_utf8(&digits.get_ref()[..digits.position() as usize]).unwrap_or_default(),
        );
        for (column, value) in columns.iter_mut().zip(views.iter().flat_map(|view| view.fields.iter())) {
            column.extend_from_slice(value);
            self.size += value.len();
        }
    }
}
