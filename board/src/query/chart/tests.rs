use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::axis::Columns;
use super::reduce::Reducer;
use super::smooth::{Exponential, Smoother, Window};
use super::*;

fn smooth(mut smoother: impl Smoother, points: &[(i64, f64)]) -> Vec<f64> {
    points.iter().map(|&(step, value)| smoother.next(step, value)).collect()
}

/// Points whose steps never decrease.
fn points() -> impl Strategy<Value = Vec<(i64, f64)>> {
    let stride = prop_oneof![Just(1), 0..4i64, 0..5000i64];
    prop::collection::vec((stride, -10.0..10.0), 1..300).prop_map(|mut points| {
        (1..points.len()).for_each(|index| points[index].0 += points[index - 1].0);
        points
    })
}

fn reduce(samples: &[Sample], columns: usize, x_limits: Limits) -> (Vec<Sample>, Counts, Columns) {
    let chart = Chart { columns, x_limits, ..Chart::default() };
    let xs = || samples.iter().map(|sample| sample.x);
    let columns =
        Columns::new(&chart, || (xs().fold(f64::MAX, f64::min), xs().fold(f64::MIN, f64::max)));
    let mut reducer = Reducer::new(&chart, columns);
    samples.chunks(37).for_each(|block| reducer.extend(block));
    let (kept, counts) = reducer.finish();
    (kept, counts, columns)
}

fn sample(x: usize, raw: f64, joined: bool) -> Sample {
    Sample { x: x as f64, raw, smooth: raw, joined, ..Sample::default() }
}

#[test]
fn smoothing_of_a_short_run_matches_tensorboard() {
    let shown = smooth(Exponential::new(0.6, 3.0), &[(0, 1.0), (1, 2.0), (3, 4.0)]);
    assert_eq!(shown[..2], [1.0, 1.625]);
    assert!((shown[2] - 2.836_734_693_877_551).abs() < 1e-14);
}

#[test]
fn a_constant_stays_exact_and_huge_values_stay_finite() {
    for value in [0.001, f64::MAX] {
        let points: Vec<_> = (0..5000).map(|step| (step, value)).collect();
        assert!(
            smooth(Exponential::new(0.99, 4999.0), &points).iter().all(|&shown| shown == value)
        );
        assert!(smooth(Window::new(77), &points).iter().all(|&shown| shown == value));
    }
}

#[test]
fn a_spike_outside_the_window_does_not_affect_the_mean() {
    let points: Vec<_> = (0..20).map(|step| (step, if step == 4 { 1e30 } else { 1.0 })).collect();
    assert_eq!(smooth(Window::new(3), &points)[7..], [1.0; 13]);
}

#[test]
fn repeated_steps_are_reduced_to_an_envelope() {
    let value = |index| if index == 54_321 { 9.0 } else { 1.0 };
    let samples: Vec<_> = (0..200_000).map(|i| sample(i % 100, value(i), i % 100 > 0)).collect();
    let (kept, ..) = reduce(&samples, 50, [None, None]);
    assert!(kept.len() <= 6 * 50, "{}", kept.len());
    assert!(kept.iter().any(|sample| sample.raw == 9.0 && sample.x == 21.0));
}

#[test]
fn a_zoom_keeps_the_nearest_sample_on_each_side() {
    let samples: Vec<_> = (0..100).map(|x| sample(x, 1.0, x > 0)).collect();
    let (kept, ..) = reduce(&samples, 50, [Some(10.2), Some(10.8)]);
    let shape: Vec<_> = kept.iter().map(|sample| (sample.x, sample.joined)).collect();
    assert_eq!(shape, [(0.0, false), (10.0, false), (11.0, true), (99.0, false)]);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn exponential_smoothing_follows_its_definition(points in points(), weight in 0.01..0.999f64) {
        let range = points[points.len() - 1].0 - points[0].0;
        let (mut m, mut k, mut last) = (0.0, 0.0, points[0].0);
        for (&(step, y), shown) in points.iter().zip(smooth(Exponential::new(weight, range as f64), &points)) {
            let fraction = (step - last) as f64 / (range as f64 / 1000.0);
            let d = if step > last { weight.powf(fraction.min(1.0)) } else { weight };
            (m, k, last) = (d * m + y, d * k + 1.0, step);
            prop_assert!((shown - m / k).abs() < 1e-11);
        }
    }

    #[test]
    fn a_longer_chart_changes_smoothing_only_beyond_the_stated_range(points in points()) {
        let mut smoother = Exponential::new(0.9, 0.0);
        let plain: Vec<_> = points.iter().map(|&(step, y)| smoother.next(step, y)).collect();
        let strides = points.windows(2).map(|pair| pair[1].0 - pair[0].0);
        if let Some(least) = strides.filter(|&stride| stride > 0).min() {
            prop_assert_eq!(smoother.same_up_to(), 1000.0 * least as f64);
            prop_assert_ne!(&smooth(Exponential::new(0.9, 1001.0 * least as f64), &points), &plain);
        }
        prop_assert_eq!(smooth(Exponential::new(0.9, smoother.same_up_to()), &points), plain);
    }

    #[test]
    fn a_window_is_the_mean_of_its_steps(points in points(), steps in 1..20_000i64) {
        for (index, shown) in smooth(Window::new(steps as u64), &points).into_iter().enumerate() {
            let inside = points[..=index].iter().filter(|point| points[index].0 - point.0 < steps);
            let mean = inside.clone().map(|point| point.1).sum::<f64>() / inside.count() as f64;
            prop_assert!((shown - mean).abs() < 1e-11);
        }
    }

    #[test]
    fn each_column_keeps_its_ends_extremes_and_nans(
        values in prop::collection::vec(prop_oneof![50 => -1.0..1.0, 1 => Just(f64::NAN)], 1..3000),
        count in 1..40usize,
        from in prop::option::of(0.0..500.0),
    ) {
        let samples: Vec<_> = values.iter().enumerate().map(|(x, &raw)| sample(x, raw, x > 0)).collect();
        let (kept, counts, columns) = reduce(&samples, count, [from, None]);
        let summary = |samples: &[Sample], column| {
            let inside = samples.iter().filter(|sample| columns.of(sample.x) == column);
            let (xs, ys) = (inside.clone().map(|sample| sample.x), inside.map(|sample| sample.raw));
            let extremes = (ys.clone().fold(f64::MAX, f64::min), ys.clone().fold(f64::MIN, f64::max));
            (xs.clone().next(), xs.clone().next_back(), extremes, ys.clone().any(f64::is_nan))
        };
        for column in 1..=count {
            prop_assert_eq!(summary(&kept, column), summary(&samples, column));
        }
        prop_assert!(kept.len() <= 5 * count + 2 && kept.is_sorted_by(|a, b| a.x < b.x));
        let nan = samples.iter().filter(|sample| sample.raw.is_nan() && sample.x >= from.unwrap_or(0.0));
        prop_assert_eq!(counts.nan, nan.count());
    }
}
