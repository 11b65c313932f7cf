//! Schema documents to components, and the constraints on them.
