//! A cache of values that are costly to build, up to a total size.

use std::hash::Hash;

use foldhash::fast::RandomState;
use quick_cache::sync::{Cache, DefaultLifecycle};
use quick_cache::{OptionsBuilder, Weighter};

/// Requests for the same value at the same time build it once. No lock is held during a build, so
/// a slow one delays only the requests for that value.
pub struct SizedCache<K, V>(Cache<K, (V, u64), BySize, RandomState>);

#[derive(Clone)]
struct BySize {
    capacity: u64,
}

impl<K, V> Weighter<K, (V, u64)> for BySize {
    /// The lower bound limits the number of values. The upper bound keeps a huge value cached,
    /// since rebuilding that for every request would take seconds.
    fn weight(&self, _: &K, (_, bytes): &(V, u64)) -> u64 {
        (*bytes).clamp(self.capacity / 64, self.capacity / 4)
    }
}

impl<K: Clone + Eq + Hash, V: Clone> SizedCache<K, V> {
    pub fn new(capacity: u64) -> Self {
        let mut options = OptionsBuilder::new();
        // A quarter for values that were used often leaves room for three new ones.
        options.shards(1).weight_capacity(capacity).hot_allocation(0.25);
        Self(Cache::with_options(
            options.build().expect("the options are fixed"),
            BySize { capacity },
            RandomState::default(),
            DefaultLifecycle::default(),
        ))
    }

    pub fn get(&self, key: &K) -> Option<V> {
        self.0.get(key).map(|(value, _)| value)
    }

    pub fn insert(&self, key: K, value: V, bytes: u64) {
        self.0.insert(key, (value, bytes));
    }

    /// `build` gives the value and its size in bytes. An error is not kept.
    pub fn get_or_build<E>(
        &self,
        key: &K,
        build: impl FnOnce() -> Result<(V, u64), E>,
    ) -> Result<V, E> {
        self.0.get_or_insert_with(key, build).map(|(value, _)| value)
    }

    pub fn remove_if(&self, key: &K, is_unwanted: impl FnOnce(&V) -> bool) {
        self.0.remove_if(key, |(value, _)| is_unwanted(value));
    }

    #[cfg(test)]
    pub fn count(&self) -> usize {
        self.0.len()
    }
}
