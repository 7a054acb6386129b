//! Leaves out the points of a line that change nothing visible.

/// In pixels at 96 dpi. It is less than a dot of a printer with 600 dpi.
const TOLERANCE: f64 = 0.1;
/// This keeps the cost linear.
const MAX_SKIPPED: usize = 32;

type Point = (f64, f64);

/// Some of `points`, whose line passes within [`TOLERANCE`] of all the others.
pub fn simplified(points: &[Point]) -> Vec<Point> {
    let (mut kept, mut from) = (Vec::from_iter(points.first().copied()), 0);
    while from + 1 < points.len() {
        let is_close = |&to: &usize| {
            let mut skipped = points[from + 1..to].iter();
            skipped.all(|&point| distance(point, points[from], points[to]) <= TOLERANCE)
        };
        let ends = (from + 2..points.len()).take(MAX_SKIPPED);
        from = ends.take_while(is_close).last().unwrap_or(from + 1);
        kept.push(points[from]);
    }
    kept
}

/// From a point to the segment between `a` and `b`.
fn distance(point: Point, a: Point, b: Point) -> f64 {
    let ((x, y), (dx, dy)) = ((point.0 - a.0, point.1 - a.1), (b.0 - a.0, b.1 - a.1));
    let share = ((x * dx + y * dy) / (dx * dx + dy * dy).max(1e-12)).clamp(0.0, 1.0);
    (x - share * dx).hypot(y - share * dy)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn a_straight_line_loses_its_points_and_a_spike_keeps_them() {
        let line = [(0.0, 0.0), (1.0, 0.0), (2.0, 0.0), (2.0, 9.0), (2.0, 0.0), (3.0, 0.0)];
        assert_eq!(simplified(&line), [line[0], line[2], line[3], line[4], line[5]]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn the_line_stays_where_it_was(ys in prop::collection::vec(0.0..0.3, 2..100)) {
            let points: Vec<Point> = (0..).map(f64::from).zip(ys).collect();
            let kept = simplified(&points);
            prop_assert_eq!((kept.first(), kept.last()), (points.first(), points.last()));
            for (x, y) in points {
                let pair = kept.windows(2).find(|pair| pair[1].0 >= x).unwrap();
                let slope = (pair[1].1 - pair[0].1) / (pair[1].0 - pair[0].0);
                prop_assert!((pair[0].1 + slope * (x - pair[0].0) - y).abs() <= 0.105);
            }
        }
    }
}
