//! Sources and targets of rows.
