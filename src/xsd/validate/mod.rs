//! One streaming pass over a document.
