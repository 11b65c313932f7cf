//! The integration tests: one binary, with a module for each topic.

mod columns;
mod commit;
#[cfg(all(unix, feature = "parquet"))]
mod datasets;
mod documents;
mod engine;
mod jobs;
mod manual;
mod pipeline;
mod records;
mod schema;
mod schematron;
mod script;
mod support;
#[cfg(any(feature = "fetch", feature = "mail"))]
mod tls;
mod w3c;
#[path = "../../benches/workloads/mod.rs"]
mod workloads;
