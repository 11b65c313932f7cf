//! Which local file a location or a namespace means.
