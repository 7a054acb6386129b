//! Each way of reading a series agrees with a plain list of its points.

use proptest::prelude::*;

use super::*;
use crate::format::Edit;
use crate::run::Restarts;
use crate::testing::{empty_store, losses, publish, seeded};
use crate::types::{Point, Step};

/// The steps of one attempt: stretches that rise or stand still, with jumps between them. Some
/// are long enough to fill several chunks.
fn attempt() -> impl Strategy<Value = Vec<i64>> {
    let stretch = (0..9000i64, 0..4i64, prop_oneof![1..5i64, 1..4000i64]);
    prop::collection::vec(stretch, 1..3).prop_map(|stretches| {
        let steps = |(start, stride, count)| (0..count).map(move |index| start + stride * index);
        stretches.into_iter().flat_map(steps).collect()
    })
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn summaries_ranges_and_sorting_agree_with_the_points(
        attempts in prop::collection::vec(attempt(), 1..4),
        probes in prop::collection::vec((-10..13_000i64, 0..3000i64), 10),
        restarts in prop::sample::select(&[Restarts::Supersede, Restarts::KeepAll]),
    ) {
        let store = empty_store();
        for (steps, number) in attempts.iter().zip(0..) {
            let contents = losses(f64::from(number) * 1e5, steps.iter().copied());
            publish(&store, &format!("a/{number}"), "a", Edit::Append(contents));
        }
        let run = store.run("a").unwrap();
        let series = Series::of(&run, "loss", restarts);
        prop_assert!(series.marked().map(|(point, _)| point.step.0).eq(attempts.concat()));
        let kept: Vec<Point> =
            series.marked().filter(|(_, superseded)| !superseded).map(|(point, _)| point).collect();

        prop_assert!(series.kept().eq(kept.iter().copied()));
        prop_assert_eq!(series.superseded_count(), series.count() - kept.len());
        prop_assert_eq!(series.last(), kept.last().copied());
        for segment in series.segments() {
            let steps = || segment.points().map(|point| point.step).filter(|&at| !segment.supersedes(at));
            prop_assert_eq!(segment.kept_step_range(), steps().min().zip(steps().max()));
        }

        let (sorted, mut by_step) = (SortedSeries::new(&series), kept.clone());
        by_step.sort_by_key(|point| point.step);
        prop_assert!(sorted.points().eq(by_step.iter().copied()));
        by_step.dedup_by_key(|point| point.step);
        prop_assert!(sorted.steps().eq(by_step.iter().map(|point| point.step)));

        for (from, length) in probes {
            let steps = Step(from)..=Step(from + length);
            let inside = kept.iter().copied().filter(|point| steps.contains(&point.step));
            prop_assert!(series.range(steps.clone()).eq(inside));

            let below = by_step.iter().rfind(|point| point.step.0 <= from);
            let above = by_step.iter().find(|point| point.step.0 >= from);
            let expected = below.zip(above).map(|(a, b)| [a, b].map(|at| (at.step, at.value)));
            prop_assert_eq!(sorted.neighbours(Step(from)), expected);
        }
    }
}
