//! Finds the points that only declare a metric to TensorBoard's table, and are no result.
//!
//! Lightning's `log_hyperparams(params, {"val_loss": 0})` logs such a point at step 0, and then a
//! record that names the metric. The same call can log a real result, so a point counts as a
//! declaration only if something else shows that it is one.

use foldhash::HashMap;

use super::Run;
use crate::contents::{Attempt, Column};
use crate::types::{Point, Step, Tag};

/// Lightning logs -1 under this tag unless it is given other metrics.
const DEFAULT_METRIC: &str = "hp_metric";

/// By the index of its attempt and its tag: each column that held a declaration, without it.
pub(super) type CleanedColumns = HashMap<(usize, Tag), Option<Column>>;

pub(super) fn cleaned_columns(run: &Run) -> CleanedColumns {
    let mut cleaned = CleanedColumns::default();
    for (index, (_, attempt)) in run.attempts().enumerate() {
        let mut records = HashMap::<&Tag, Vec<usize>>::default();
        attempt.declared.iter().for_each(|(tag, at)| records.entry(tag).or_default().push(*at));
        if let Some((tag, column)) = attempt.scalars.get_key_value(DEFAULT_METRIC)
            && column.first().value == -1.0
        {
            records.entry(tag).or_default().insert(0, 1);
        }
        let others = attempt.scalars.iter().filter(|(tag, _)| !records.contains_key(tag));
        let training_began = others.map(|(_, column)| column.first().wall_time.0).reduce(f64::min);
        for (tag, mut positions) in records {
            let Some(column) = attempt.scalars.get(tag) else { continue };
            positions.sort_unstable();
            let has_curve = has_curve(run, tag);
            let is_declaration = |point: Point, position: usize| {
                let is_placeholder =
                    [0.0, -1.0].contains(&point.value) || point.value.is_infinite();
                let precedes_training = training_began.is_some_and(|at| point.wall_time.0 <= at);
                point.step == Step(0)
                    && match positions.binary_search(&(position + 1)) {
                        Ok(_) => has_curve || is_placeholder || precedes_training,
                        // PyTorch's `add_hparams` writes the record first, into a new file.
                        Err(_) => has_curve && column.count() == 1 && positions[0] == 0,
                    }
            };
            let results = column.iter().zip(0..).filter(|&(point, at)| !is_declaration(point, at));
            let results = run.context.memory.column(tag, results.map(|(point, _)| point));
            if results.as_ref().map_or(0, Column::count) < column.count() {
                cleaned.insert((index, tag.clone()), results);
            }
        }
    }
    cleaned
}

/// A quick test that is true for every attempt that holds a declaration.
pub(super) fn may_declare(attempt: &Attempt) -> bool {
    !attempt.declared.is_empty() || attempt.scalars.contains_key(DEFAULT_METRIC)
}

fn has_curve(run: &Run, tag: &str) -> bool {
    let mut columns = run.attempts().filter_map(|(_, attempt)| attempt.scalars.get(tag));
    columns.any(|column| column.step_range().1 > Step(0))
}
