//! A request to stop, which any thread can make and see.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

/// Asks a run to stop. Clones share the request.
#[derive(Clone, Debug, Default)]
pub struct Stop(Arc<Flag>);

#[derive(Debug, Default)]
struct Flag {
    is_set: AtomicBool,
    parent: Option<Stop>,
}

impl Stop {
    /// How long a thread waits for something else before it looks at the request again.
    #[doc(hidden)]
    pub const PATIENCE: Duration = Duration::from_millis(50);

    pub fn request(&self) {
        self.0.is_set.store(true, Ordering::Relaxed);
    }

    pub fn is_requested(&self) -> bool {
        self.0.is_set.load(Ordering::Relaxed) || self.0.parent.as_ref().is_some_and(Stop::is_requested)
    }

    /// A request that follows this one, and that can be made without making this one.
    pub(crate) fn child(&self) -> Stop {
        Stop(Arc::new(Flag { is_set: AtomicBool::new(false), parent: Some(self.clone()) }))
    }
}
