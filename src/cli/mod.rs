//! Flags in, library calls, printing.
