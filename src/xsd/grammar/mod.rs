//! Components to the tables that validation reads.
