//! The job log and its message handlers.
