//! Job files, sequences, alerts and the report.
