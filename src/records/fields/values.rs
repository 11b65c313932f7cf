//! The values of one row's fields, and how they wait in a temporary file.

use std::io;

use crate::columns::encoding::{is_null, split};
use crate::engine::{Outcome, Verdict};
use crate::message::{Condition, Message};
use crate::records::spill::{Spill, SpillReader};

#[derive(Clone, Debug, Default)]
pub struct Values {
    /// One [encoded](crate::columns::encoding) value for each column. Empty if the document could not be read.
    pub bytes: Vec<u8>,
    /// By column, why a value is not what the document has. A fatal one is incomplete, and any other does not fit.
    pub faults: Vec<(usize, Message)>,
}

/// A value from the envelope, which is known only once the element that the record is in has ended.
#[derive(Clone, Copy, Debug)]
pub struct Later {
    pub column: usize,
    pub depth: usize,
    /// Its place among the [`LaterValues`] of that column and depth.
    pub index: u64,
}

/// The values that records have waited for, in order, each as [`Values`] of one column.
#[derive(Debug, Default)]
pub struct LaterValues {
    pub values: Spill,
    pub count: u64,
}

impl Values {
    /// The kind of their entry in a spill.
    pub(in crate::records) const KIND: u8 = u8::MAX;

    pub fn iter(&self) -> impl Iterator<Item = &[u8]> {
        split(&self.bytes)
    }

    /// Takes the value of `other` for each column that `prefers`, given its number and whether its own is null.
    pub fn or(self, other: &Values, prefers: impl Fn(usize, bool) -> bool) -> Values {
        let (mut chosen, mut others) = (Values::default(), other.iter());
        for (column, own) in self.iter().enumerate() {
            let preferred = others.next().filter(|_| prefers(column, is_null(own)));
            chosen.bytes.extend_from_slice(preferred.unwrap_or(own));
            let faults = if preferred.is_some() { &other.faults } else { &self.faults };
            chosen.faults.extend(faults.iter().filter(|fault| fault.0 == column).cloned());
        }
        chosen
    }

    /// Makes `outcome` a refusal if a value is incomplete, or if one does not fit and nothing else rejects the
    /// row. A value that the schema refuses has had a better message already.
    pub fn judge(&self, outcome: &mut Outcome, passes: impl FnOnce(&Outcome) -> bool) {
        if self.faults.is_empty() {
            return;
        }
        let (passes, is_read) = (passes(outcome), outcome.verdict != Verdict::Malformed);
        for (_, fault) in &self.faults {
            let counts = if fault.condition == Condition::Fatal { is_read } else { passes };
            if counts {
                outcome.verdict = Verdict::Refused;
                outcome.messages.push(fault.clone());
            }
        }
    }

    /// The columns that come `later` have no value among these.
    pub(in crate::records) fn write(&self, later: &[Later], out: &mut Spill) -> io::Result<()> {
        let faults = if self.faults.is_empty() { Vec::new() } else { serde_json::to_vec(&self.faults)? };
        out.put_bytes(Values::KIND, &[later.len() as u64], &[&self.bytes, &faults])?;
        later.iter().try_for_each(|it| out.put(0, &[it.column as u64, it.depth as u64, it.index], &[]))
    }

    /// Reads what follows the kind.
    pub(in crate::records) fn read(from: &mut SpillReader) -> io::Result<(Values, Vec<Later>)> {
        let (count, bytes, faults) = (from.number()?, from.bytes()?, from.bytes()?);
        let faults = if faults.is_empty() { Vec::new() } else { serde_json::from_slice(&faults)? };
        let later = |_| {
            from.kind()?;
            Ok(Later {
                column: from.number()? as usize,
                depth: from.number()? as usize,
                index: from.number()?,
            })
        };
        Ok((Values { bytes, faults }, (0..count).map(later).collect::<io::Result<_>>()?))
    }
}
