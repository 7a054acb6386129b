//! Shares one budget among the layouts of a drawing, so that its cost is linear in its size.
//!
//! The budget counts steps and not time, so the same drawing always gets the same effort.

use std::sync::Arc;

use foldhash::HashMap;

use super::cache::LayoutCache;
use super::types::{Layout, LayoutInput};

/// The steps that a drawing may spend on thorough layouts. They take under a second.
const BUDGET: usize = 100_000_000;

/// How hard a layout searches for short links and few crossings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Effort {
    Thorough,
    /// A few passes over the links.
    Quick,
}

/// Lays out the scopes of one drawing: thoroughly until the budget is spent, and then quickly.
pub(crate) struct Solver<'a> {
    cache: &'a LayoutCache,
    steps_left: usize,
    /// Identical scopes are paid for once, and always look alike.
    solved: HashMap<Arc<LayoutInput>, Arc<Layout>>,
}

impl<'a> Solver<'a> {
    pub(crate) fn new(cache: &'a LayoutCache) -> Self {
        Self::with_budget(cache, BUDGET)
    }

    pub(super) fn with_budget(cache: &'a LayoutCache, steps: usize) -> Self {
        Self { cache, steps_left: steps, solved: HashMap::default() }
    }

    pub(crate) fn solve(&mut self, input: LayoutInput) -> Arc<Layout> {
        let layout = self.solved.entry(Arc::new(input)).or_insert_with_key(|input| {
            let effort = if self.steps_left > 0 { Effort::Thorough } else { Effort::Quick };
            let layout = self.cache.solve(input.clone(), effort);
            // A cached layout is paid for too, or a drawing would depend on those before it.
            self.steps_left = self.steps_left.saturating_sub(layout.steps);
            layout
        });
        layout.clone()
    }
}
