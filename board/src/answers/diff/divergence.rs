//! Finds the step at which two curves diverge.

use scopeboard_reader::{Point, Step};

use super::gap;
use crate::query::chart::lerp;

/// A relative difference this small is rounding error, as from a different order of summation.
const ROUNDING: f64 = 1e-5;
/// Training amplifies rounding error, so a first difference this small may have no other cause.
const AMPLIFIED_ROUNDING: f64 = 1e-2;

/// `a` and `b` must be sorted by step, and their order does not matter. Curves that start with at
/// least three equal points diverge at their first difference, unless that is slight and a sudden
/// gap follows. Other curves diverge where their main gap starts.
pub fn step(a: &[Point], b: &[Point]) -> Option<Step> {
    let (steps, pairs) = aligned(a, b);
    let first = pairs.iter().position(|&pair| !is_within(pair, ROUNDING))?;
    let main = || gap::start(&pairs);
    let index = if first < 3 {
        let is_non_finite = |&[a, b]: &[f64; 2]| a.is_finite() != b.is_finite();
        main().map(|start| start.index).or_else(|| pairs.iter().position(is_non_finite))?
    } else if is_within(pairs[first], AMPLIFIED_ROUNDING) {
        main().filter(|start| start.is_sudden).map_or(first, |start| start.index)
    } else {
        first
    };
    Some(steps[index.max(first)])
}

fn is_within([a, b]: [f64; 2], tolerance: f64) -> bool {
    a == b
        || (a.is_nan() && b.is_nan())
        || ((a - b).is_finite() && (a - b).abs() <= tolerance * a.abs().min(b.abs()))
}

/// The steps of the sparser curve in the range that both cover, and the values of both curves at
/// each. A curve with only one step has no range. Of several points at one step, the last counts.
fn aligned(a: &[Point], b: &[Point]) -> (Vec<Step>, Vec<[f64; 2]>) {
    let range = |curve: &[Point]| {
        Some((curve.first()?.step, curve.last()?.step)).filter(|(first, last)| first < last)
    };
    let Some((of_a, of_b)) = range(a).zip(range(b)) else { return Default::default() };
    let shared = of_a.0.max(of_b.0)..=of_a.1.min(of_b.1);
    let [in_a, in_b] = [a, b].map(|curve| {
        let mut steps: Vec<_> =
            curve.iter().map(|point| point.step).filter(|step| shared.contains(step)).collect();
        steps.dedup();
        (steps.len(), steps)
    });
    let (_, steps) = in_a.min(in_b);
    let pairs = values_at(a, &steps).zip(values_at(b, &steps)).map(Into::into).collect();
    (steps, pairs)
}

/// The values by linear interpolation. `steps` must be sorted, and within the range of `curve`.
fn values_at(curve: &[Point], steps: &[Step]) -> impl Iterator<Item = f64> {
    let mut index = 0;
    steps.iter().map(move |&step| {
        index += curve[index + 1..].iter().take_while(|point| point.step <= step).count();
        let before = curve[index];
        if before.step == step {
            return before.value;
        }
        let after = curve[index + 1];
        let distance = |to: Step| to.0.abs_diff(before.step.0) as f64;
        lerp(before.value, after.value, distance(step) / distance(after.step))
    })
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

    #[test]
    fn a_curve_with_one_step_never_diverges() {
        let at_zero = |value| Point { value, ..Point::default() };
        assert_eq!(step(&[at_zero(1.0)], &[at_zero(f64::NAN)]), None);
        assert_eq!(step(&[at_zero(1.0), at_zero(2.0)], &curve(1, fall)), None);
    }

    #[test]
    fn a_gap_that_is_there_from_the_start_or_grows_from_it_starts_there() {
        assert_eq!(step(&curve(1, fall), &curve(1, |at| fall(at) + 0.5)), Some(Step(0)));
        assert_eq!(step(&curve(1, fall), &curve(1, |_| f64::NAN)), Some(Step(0)));
        assert_eq!(step(&curve(1, fall), &curve(10, |at| fall(at / 2))), Some(Step(10)));
    }

    #[test]
    fn amplified_rounding_error_does_not_hide_a_blow_up() {
        let error = |at: usize| 1e-6 * at as f64 * (at as f64).sin();
        let b = curve(1, |at| fall(at) + error(at) + if at >= 613 { 3.0 } else { 0.0 });
        assert_eq!(step(&curve(1, fall), &b), Some(Step(613)));
    }

    fn any_curve() -> impl Strategy<Value = Vec<Point>> {
        let odd = prop::sample::select(vec![0.0, f64::NAN, f64::INFINITY, f64::MAX, f64::MIN]);
        let value = prop_oneof![8 => -1.0..1.0, 1 => odd];
        (prop::collection::vec((0..3i64, value), 0..150), -0.1..0.1).prop_map(|(points, slope)| {
            let mut at = 0;
            let point = |(stride, value): (i64, f64)| {
                at += stride;
                Point { step: Step(at), value: value + slope * at as f64, ..Point::default() }
            };
            points.into_iter().map(point).collect()
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(3), cases: 300, ..<_>::default() })]

        #[test]
        fn the_order_of_the_curves_does_not_matter(a in any_curve(), b in any_curve()) {
            prop_assert_eq!(step(&a, &b), step(&b, &a));
        }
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

        #[test]
        fn a_smaller_earlier_gap_does_not_hide_a_blow_up(
            noise in prop::collection::vec(-0.1..0.1, 2000),
            (at, speed, offset) in (100usize..995, 0.8..1.3, -0.2..0.2),
            height in prop::sample::select(vec![3.0, -3.0, 1e30, f64::NAN]),
            every in prop::sample::select(vec![1, 5]),
        ) {
            let a = curve(1, |step| fall(step) + noise[step]);
            let b = curve(every, |step| {
                let healthy = fall((step as f64 * speed) as usize) + offset + noise[1000 + step];
                healthy + if step >= at { height } else { 0.0 }
            });
            prop_assert_eq!(step(&a, &b), Some(Step(at.next_multiple_of(every) as i64)));
        }
    }
}
