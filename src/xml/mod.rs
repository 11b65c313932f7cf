//! Bytes to well-formed, namespace-resolved events. Knows nothing of schemas.
