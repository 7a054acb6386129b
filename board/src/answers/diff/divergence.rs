//! Finds the step at which two curves diverge.

use scopeboard_reader::{Point, Step};

use crate::answers::statistics::{median_abs_diff, quantile};
use crate::query::chart::lerp;

/// A relative difference this small is rounding error, as from a different order of summation.
const RELATIVE_TOLERANCE: f64 = 1e-5;
/// The curves are divided into this many windows, trying the finest division first. They diverge if
/// they differ in `CONSECUTIVE_WINDOWS` consecutive windows.
const WINDOW_COUNTS: [usize; 3] = [50, 15, 6];
const CONSECUTIVE_WINDOWS: usize = 3;

/// `a` and `b` must be sorted by step. Curves that start with at least three equal points diverge
/// at their first difference. Other curves diverge where the gap between them first exceeds its
/// noise persistently.
pub fn step(a: &[Point], b: &[Point]) -> Option<Step> {
    let (sparse, dense) = if a.len() <= b.len() { (a, b) } else { (b, a) };
    let pairs: Vec<(Point, f64)> =
        sparse.iter().filter_map(|&point| Some((point, value_at(dense, point.step)?))).collect();
    let is_equal = |a: f64, b: f64| {
        a == b
            || (a.is_nan() && b.is_nan())
            || (a - b).abs() <= RELATIVE_TOLERANCE * a.abs().min(b.abs())
    };
    let first_difference =
        pairs.iter().position(|&(point, other)| !is_equal(point.value, other))?;
    if first_difference >= 3 {
        return Some(pairs[first_difference].0.step);
    }
    let finite = pairs.iter().take_while(|(point, other)| (point.value - other).is_finite());
    let (values, gaps): (Vec<f64>, Vec<f64>) =
        finite.map(|(point, other)| (point.value, point.value - other)).unzip();
    let non_finite = pairs.get(gaps.len()).filter(|&&(point, other)| !is_equal(point.value, other));
    WINDOW_COUNTS
        .into_iter()
        .find_map(|window_count| persistent_gap_start(&values, &gaps, window_count))
        .map(|index| &pairs[index])
        .or(non_finite)
        .map(|(point, _)| point.step)
}

/// The value at `step`, by linear interpolation. Returns `None` outside the range of `points`.
fn value_at(points: &[Point], step: Step) -> Option<f64> {
    let index = points.partition_point(|point| point.step < step);
    let after = points.get(index)?;
    if after.step == step {
        return Some(after.value);
    }
    let before = points[index.checked_sub(1)?];
    let share = step.0.abs_diff(before.step.0) as f64 / after.step.0.abs_diff(before.step.0) as f64;
    Some(lerp(before.value, after.value, share))
}

fn persistent_gap_start(values: &[f64], gaps: &[f64], window_count: usize) -> Option<usize> {
    let length = (gaps.len() / window_count).max(1);
    let noise = if gaps.len() > CONSECUTIVE_WINDOWS {
        median_abs_diff(gaps) / (length as f64).sqrt()
    } else {
        0.0
    };
    let threshold = 3.0 * noise + (quantile(values, 0.95) - quantile(values, 0.05)) / 100.0;
    let means: Vec<f64> =
        gaps.chunks_exact(length).map(|gaps| gaps.iter().sum::<f64>() / length as f64).collect();
    let is_apart = |means: &[f64]| means.iter().all(|mean| mean * means[0].signum() > threshold);
    let apart = means.windows(CONSECUTIVE_WINDOWS.min(means.len()).max(1)).position(is_apart)?;
    // The gap starts before it is significant, so go back to the last window within the noise.
    let close = means[..apart].iter().rposition(|mean| mean * means[apart].signum() <= noise);
    Some(close.map_or(0, |close| (close + 1) * length))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn curve(every: usize, value: impl Fn(usize) -> f64) -> Vec<Point> {
        let point =
            |step| Point { step: Step(step as i64), value: value(step), ..Point::default() };
        (0..1000).step_by(every).map(point).collect()
    }

    fn fall(step: usize) -> f64 {
        2.0 * (step as f64 / -300.0).exp()
    }

    #[test]
    fn equal_curves_diverge_at_their_first_difference() {
        let slower = curve(1, |step| fall(step) + if step >= 417 { 1e-3 } else { 0.0 });
        assert_eq!(step(&curve(1, fall), &slower), Some(Step(417)));
        assert_eq!(step(&curve(1, fall), &curve(10, fall)[..50]), None);
        assert_eq!(
            step(&curve(1, fall), &curve(1, |at| if at < 2 { fall(at) } else { f64::NAN })),
            Some(Step(2))
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(3), cases: 40, ..<_>::default() })]

        #[test]
        fn noise_neither_causes_nor_hides_a_divergence(
            noise in prop::collection::vec(-0.1..0.1, 2000),
            at in 100usize..800,
        ) {
            let a = curve(1, |step| fall(step) + noise[step]);
            prop_assert_eq!(step(&a, &curve(1, |step| fall(step) + noise[1000 + step])), None);
            let drift = |step: usize| step.saturating_sub(at) as f64 / 200.0;
            let found = step(&a, &curve(1, |step| fall(step) + noise[1000 + step] + drift(step)));
            prop_assert!(found.is_some_and(|step| step.0.abs_diff(at as i64) <= 60), "{found:?}");
        }
    }
}
