//! Remembers layouts by what was laid out, so that opening a scope redoes only it and those around
//! it, and scopes that are alike are done once.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use foldhash::HashMap;

use crate::graph::layout::{Layout, Problem};

/// Cells and links kept before the cache starts afresh.
const CAPACITY: usize = 300_000;

#[derive(Default)]
pub struct LayoutCache(Mutex<Contents>);

#[derive(Default)]
struct Contents {
    layouts: HashMap<Problem, Arc<Layout>>,
    size: usize,
}

impl LayoutCache {
    pub fn solve(&self, problem: Problem) -> Arc<Layout> {
        if let Some(layout) = self.lock().layouts.get(&problem) {
            return Arc::clone(layout);
        }
        let layout = Arc::new(problem.solve());
        let mut contents = self.lock();
        if contents.size > CAPACITY {
            *contents = Contents::default();
        }
        contents.size += problem.cells.len() + problem.links.len();
        contents.layouts.insert(problem, Arc::clone(&layout));
        layout
    }

    fn lock(&self) -> MutexGuard<'_, Contents> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
