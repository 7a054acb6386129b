//! Checks the model files that the user named.

use anyhow::{Context, Result};
use scopeboard_reader::Store;

use crate::query::graphs::select::cannot_draw;
use crate::query::graphs::{self, GraphCache};

/// Builds the graph of each, and gives an outcome for each. An error names its file.
pub(super) fn load_all(store: &Store, cache: &GraphCache) -> Vec<Result<()>> {
    let trials = store.trials();
    let outcomes = trials.iter().filter_map(|trial| {
        let (model, (run, choices)) = (trial.as_model()?, graphs::of_trial(trial)?);
        let loaded = cache.load(run, &choices[0]).map(drop);
        Some(loaded.with_context(|| cannot_draw(&model)))
    });
    outcomes.collect()
}
