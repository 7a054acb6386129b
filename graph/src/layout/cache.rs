//! Caches layouts by their input. Opening a scope then lays out only that scope and its ancestors,
//! and identical scopes are laid out once.

use std::convert::Infallible;
use std::sync::Arc;

use foldhash::fast::RandomState;
use quick_cache::sync::{Cache, DefaultLifecycle};
use quick_cache::{OptionsBuilder, Weighter};

use super::effort::Effort;
use super::solve::solve;
use super::types::{Layout, LayoutInput};

/// In cells and links, for one graph.
const CAPACITY: u64 = 300_000;

type Key = (Arc<LayoutInput>, Effort);

pub(crate) struct LayoutCache(Cache<Key, Arc<Layout>, BySize, RandomState>);

#[derive(Clone)]
struct BySize {
    max_weight: u64,
}

impl Weighter<Key, Arc<Layout>> for BySize {
    fn weight(&self, (input, _): &Key, _: &Arc<Layout>) -> u64 {
        ((input.cells.len() + input.links.len()) as u64).clamp(1, self.max_weight)
    }
}

impl Default for LayoutCache {
    fn default() -> Self {
        Self::new(CAPACITY)
    }
}

impl LayoutCache {
    /// Half of the capacity is kept for new entries, and no entry counts as more than that half.
    /// So the largest layouts, which cost the most to redo, are cached like any other.
    fn new(capacity: u64) -> Self {
        let mut options = OptionsBuilder::new();
        options.shards(1).weight_capacity(capacity).hot_allocation(0.5);
        Self(Cache::with_options(
            options.build().expect("the options are fixed"),
            BySize { max_weight: capacity / 2 },
            RandomState::default(),
            DefaultLifecycle::default(),
        ))
    }

    /// Threads that ask for the same layout at the same time compute it once.
    pub(super) fn solve(&self, input: Arc<LayoutInput>, effort: Effort) -> Arc<Layout> {
        let key = (input, effort);
        let compute = || Ok::<_, Infallible>(Arc::new(solve(&key.0, effort)));
        let Ok(layout) = self.0.get_or_insert_with(&key, compute);
        layout
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::layout::Cell;

    fn solve_row(cache: &LayoutCache, cells: usize) -> Arc<Layout> {
        let input = LayoutInput { cells: vec![Cell::default(); cells], links: Vec::new() };
        cache.solve(input.into(), Effort::Thorough)
    }

    #[test]
    fn the_latest_layout_is_kept_even_if_it_exceeds_the_capacity() {
        let cache = LayoutCache::new(40);
        for cells in (0..30).chain([100, 101]) {
            assert!(Arc::ptr_eq(&solve_row(&cache, cells), &solve_row(&cache, cells)), "{cells}");
            assert!(cache.0.weight() <= 40);
        }
    }

    #[test]
    fn concurrent_requests_share_one_layout() {
        let cache = LayoutCache::default();
        let layouts = std::thread::scope(|scope| {
            [(); 4].map(|()| scope.spawn(|| solve_row(&cache, 400))).map(|job| job.join().unwrap())
        });
        assert!(layouts.iter().all(|layout| Arc::ptr_eq(layout, &layouts[0])));
    }
}
