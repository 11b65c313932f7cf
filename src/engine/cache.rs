//! An LRU shared by threads, of values that are costly to make and that go stale when files change.

use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use lru::LruCache;

use super::CacheStats;
use crate::resolve::{Stamps, Watch};

/// A value, with the files that it was made from.
pub(super) struct Watched<T> {
    pub value: T,
    pub watch: Watch,
}

impl<T> Watched<T> {
    pub fn new((value, stamps): (T, Stamps)) -> Arc<Self> {
        Arc::new(Watched { value, watch: Watch::new(stamps) })
    }
}

/// Filled outside the cache's lock by the first thread to ask, while the others wait.
type Slot<T> = Arc<OnceLock<Arc<Watched<T>>>>;

struct Inner<T> {
    slots: LruCache<Box<[u8]>, Slot<T>>,
    stats: CacheStats,
}

pub(super) struct Cache<T> {
    capacity: usize,
    inner: Mutex<Inner<T>>,
}

impl<T> Cache<T> {
    pub fn new(capacity: usize) -> Self {
        // Unbounded, and trimmed below, so that a huge capacity allocates nothing.
        Cache {
            capacity,
            inner: Mutex::new(Inner { slots: LruCache::unbounded(), stats: CacheStats::default() }),
        }
    }

    pub fn stats(&self) -> CacheStats {
        self.lock().stats
    }

    /// The value for `key`, from `make` if there is none or it is stale.
    pub fn get(
        &self,
        key: &[u8],
        is_stale: impl FnOnce(&Watch) -> bool,
        make: impl FnOnce() -> (T, Stamps),
    ) -> Arc<Watched<T>> {
        let ready = {
            let mut inner = self.lock();
            let ready = inner.slots.get(key).and_then(|slot| slot.get().cloned());
            inner.stats.hits += u64::from(ready.is_some());
            ready
        };
        match ready {
            Some(value) if !is_stale(&value.watch) => value,
            stale => self.slot(key, stale.as_ref()).get_or_init(|| Watched::new(make())).clone(),
        }
    }

    /// The slot that another thread is filling or has filled meanwhile, or else a new one.
    fn slot(&self, key: &[u8], stale: Option<&Arc<Watched<T>>>) -> Slot<T> {
        let mut inner = self.lock();
        inner.stats.hits -= u64::from(stale.is_some());
        let is_stale = |slot: &Slot<T>| slot.get().zip(stale).is_some_and(|(a, b)| Arc::ptr_eq(a, b));
        if let Some(slot) = inner.slots.get(key).filter(|slot| !is_stale(slot)).cloned() {
            inner.stats.hits += 1;
            return slot;
        }
        inner.stats.misses += 1;
        let slot = Slot::default();
        if self.capacity > 0 {
            inner.slots.put(key.into(), slot.clone());
        }
        let evicted = (inner.slots.len() > self.capacity).then(|| inner.slots.pop_lru());
        inner.stats.evictions += u64::from(evicted.is_some());
        // Freeing a large grammar takes a while, and must not hold up the other threads.
        drop(inner);
        slot
    }

    fn lock(&self) -> MutexGuard<'_, Inner<T>> {
        self.inner.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A cache key made of parts. No part holds a NUL, which neither XML nor paths allow.
#[derive(Default)]
pub(super) struct Key(smallvec::SmallVec<[u8; 512]>);

impl Key {
    pub fn push(&mut self, part: &[u8]) -> &mut Self {
        self.0.extend_from_slice(part);
        self.0.push(0);
        self
    }

    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }
}
