//! Computes a derived series when it is first read.

use super::{Segment, Series, SortedSeries};
use crate::contents::Column;
use crate::formula::Evaluator;
use crate::run::{Derivation, Input, Restarts};
use crate::types::Point;

pub(super) fn series(derivation: &Derivation, restarts: Restarts) -> Series<'_> {
    let sparsest = read(derivation.sparsest(), restarts);
    let columns = derivation.columns(restarts).get_or_init(|| compute(derivation, restarts));
    let segments = sparsest.segments.iter().zip(columns);
    segments.filter_map(|(segment, column)| Some(segment.with_points(column.as_ref()?))).collect()
}

fn read(input: &Input, restarts: Restarts) -> Series<'_> {
    Series::ignoring_selection(&input.run, &input.tag, restarts)
}

/// The results for each segment of the sparsest input.
///
/// A running function goes on from segment to segment along a line. Superseded points branch off
/// it, and read what their own attempt logged of the other tags.
fn compute(derivation: &Derivation, restarts: Restarts) -> Vec<Option<Column>> {
    let inputs: Vec<_> = derivation.inputs.iter().map(|input| read(input, restarts)).collect();
    let kept: Vec<_> = inputs.iter().map(SortedSeries::new).collect();
    let segments = &inputs[derivation.sparsest].segments;
    let mut in_order: Vec<_> = segments.iter().enumerate().collect();
    in_order.sort_by(|(_, a), (_, b)| a.order_in_lines(b));

    let mut columns = vec![None; segments.len()];
    let mut values = vec![None; inputs.len()];
    for line in in_order.chunk_by(|(_, a), (_, b)| a.line == b.line) {
        let mut trunk = Evaluator::new(&derivation.formula);
        for &(position, segment) in line {
            let mut branch = None;
            let results = segment.points().filter_map(|point| {
                let (evaluator, own) = if segment.supersedes(point.step) {
                    let (evaluator, own) =
                        branch.get_or_insert_with(|| (trunk.clone(), of_attempt(&inputs, segment)));
                    (evaluator, Some(&*own))
                } else {
                    (&mut trunk, None)
                };
                for (index, value) in values.iter_mut().enumerate() {
                    *value = match index == derivation.sparsest {
                        true => Some(point.value),
                        false => (own.and_then(|own| own[index].latest(point.step)))
                            .or_else(|| kept[index].latest(point.step)),
                    };
                }
                let times = point.wall_time.known().zip(derivation.start);
                let time = times.map(|(now, start)| now.0 - start.0);
                Some(Point { value: evaluator.next(point.step, time, &values)?, ..point })
            });
            columns[position] =
                derivation.sparsest().run.context.memory.column(&derivation.name, results);
        }
    }
    columns
}

fn of_attempt<'a>(inputs: &[Series<'a>], segment: &Segment<'_>) -> Vec<SortedSeries<'a>> {
    inputs.iter().map(|input| SortedSeries::new(&input.of_attempt(segment))).collect()
}
