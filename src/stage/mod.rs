//! Stages: level mapping, the reject channel, thresholds and workers.
