//! How many rejects a stage puts up with.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer};

use crate::log::Counts;
use crate::options::{self, OptionError, Problem};
use crate::rows::Failure;

/// A [`Percent`] is kept with this many decimals, so that comparing is exact.
const DECIMALS: usize = 12;
const ONE: u64 = 10_u64.pow(DECIMALS as u32);

/// The limits past which a stage ends the run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::Args, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[command(about = None, long_about = None)]
pub struct Thresholds {
    /// End the run once more than N rows are rejected
    #[arg(long, value_name = "N")]
    pub max_rejects: Option<u64>,
    /// Fail if more than this share of the rows is rejected, at the end of the input
    #[arg(long, value_name = "PERCENT")]
    pub max_reject_percent: Option<Percent>,
    /// Judge --max-reject-percent at every row, from row N on
    #[arg(long, value_name = "N", requires = "max_reject_percent")]
    pub min_rows: Option<u64>,
}

impl Thresholds {
    /// Refuses a `min_rows` that has no percentage to apply to.
    #[doc(hidden)]
    pub fn check_options(&self) -> Result<(), OptionError> {
        match (self.min_rows, self.max_reject_percent) {
            (Some(_), None) => Err(OptionError::new("min-rows", Problem::Needs("max-reject-percent"))),
            _ => Ok(()),
        }
    }

    pub(super) fn is_set(&self) -> bool {
        self.max_rejects.is_some() || self.max_reject_percent.is_some()
    }

    /// Judges the counts after a row, or at the end of the input.
    pub(super) fn check(&self, Counts { read, rejected, .. }: Counts, is_end: bool) -> Result<(), Failure> {
        if let Some(limit) = self.max_rejects.filter(|&limit| rejected > limit) {
            let text = format!("{rejected} row(s) were rejected, and max-rejects is {limit}");
            return Err(Failure::fatal("run.max-rejects", text));
        }
        let is_due = self.min_rows.map_or(is_end, |min_rows| read >= min_rows);
        match self.max_reject_percent {
            Some(limit) if is_due && limit.is_exceeded(rejected, read) => {
                let text =
                    format!("{rejected} of {read} rows were rejected, and max-reject-percent is {limit}");
                Err(Failure::fatal("run.max-reject-percent", text))
            }
            _ => Ok(()),
        }
    }
}

/// A decimal number from 0 to 100.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Percent(u64);

impl Percent {
    fn is_exceeded(self, part: u64, whole: u64) -> bool {
        u128::from(part) * u128::from(100 * ONE) > u128::from(whole) * u128::from(self.0)
    }
}

impl FromStr for Percent {
    type Err = String;

    fn from_str(text: &str) -> Result<Percent, String> {
        let number = text.trim_end_matches('%').trim();
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        let scaled = format!("{whole}{fraction:0<DECIMALS$}").parse().ok();
        let is_sound =
            |scaled: &u64| *scaled <= 100 * ONE && fraction.len() <= DECIMALS && !number.is_empty();
        scaled.filter(is_sound).map(Percent).ok_or_else(|| {
            format!("expected a number from 0 to 100 with at most {DECIMALS} decimals, such as 2.5")
        })
    }
}

impl<'de> Deserialize<'de> for Percent {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        options::parsed(deserializer)
    }
}

impl fmt::Display for Percent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let exact = format!("{}.{:0DECIMALS$}", self.0 / ONE, self.0 % ONE);
        f.write_str(exact.trim_end_matches('0').trim_end_matches('.'))
    }
}
