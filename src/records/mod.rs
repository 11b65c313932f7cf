//! What is cut from or added to a document: records, fields and default values.
