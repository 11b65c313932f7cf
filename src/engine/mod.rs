//! A document in, a verdict and messages out.
