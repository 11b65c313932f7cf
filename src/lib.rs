//! A streaming XML validation stage for data pipelines.

pub mod message;

pub mod limits;

mod json;

pub mod keys;

pub mod xml;

pub mod resolve;

pub mod xsd;

pub mod engine;

pub mod records;

pub mod log;

pub mod rows;

pub mod stage;

pub mod job;

pub mod cli;
