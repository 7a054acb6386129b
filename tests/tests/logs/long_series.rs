//! Charts and tables of long series answer from summaries. The expected values come from every point.

use std::sync::Arc;

use scopeboard::query::chart::{Chart, Role, Smoothing, XAxis};
use scopeboard_reader::{Better, Follow, Options, Restarts};
use scopeboard_tests::log::{FILE, Log};
use tempfile::tempdir;

use crate::support::load;

/// Noise on a falling curve, at uneven steps, with spikes, a zero and a NaN.
fn points() -> Vec<(i64, f64)> {
    let (mut random, mut step) = (7_u64, 0);
    let point = |index: i64| {
        random =
            random.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        step += 1 + (random >> 62) as i64;
        let value = match index {
            123_456 => f32::NAN,
            200_001 => 0.0,
            _ if index % 50_021 == 77 => 40.0 + index as f32 / 1e4,
            _ => {
                3.0 - index as f32 / 2e5
                    + (random >> 40) as f32 / 2e7 * if index % 2 == 0 { 1.0 } else { 0.3 }
            }
        };
        (step, value.into())
    };
    (0..300_000).map(point).collect()
}

#[test]
fn each_column_has_its_true_ends_and_extremes_and_every_sample_its_true_smoothed_value() {
    let (temp, points) = (tempdir().unwrap(), points());
    let add =
        |log: Log, &(step, value): &(i64, f64)| log.scalar(step as f64, step, "loss", value as f32);
    points.iter().fold(Log::new(0.0), add).append_to(temp.path().join(FILE));
    let (store, _ingest): (Arc<_>, _) = load(temp.path(), Options::new(Follow::No));
    let (first, last) = (points[0].0 as f64, points[points.len() - 1].0 as f64);

    for (weight, longest_range, x_axis, log_y, from) in [
        (0.0, 0.0, XAxis::Step, false, first),
        (0.6, 2e7, XAxis::Step, true, first),
        (0.99, 5e6, XAxis::Wall, false, 400_000.5),
        (0.6, 0.0, XAxis::Step, false, first),
    ] {
        let (tags, columns, smoothing) = (vec!["loss".into()], 17, Smoothing::Weight(weight));
        let x_limits = [Some(from).filter(|&from| from > first), None];
        let chart = Chart {
            tags,
            columns,
            smoothing,
            longest_range,
            x_axis,
            log_y,
            x_limits,
            ..<_>::default()
        };
        let [trace] = &chart.traces(&[store.trials()], Restarts::Supersede)[..] else { panic!() };
        assert_eq!(trace.role, Role::Line);

        let (unit, mut sums) = (f64::max(longest_range, last - first) / 1000.0, (0.0, 0.0, 0));
        let smoothed =
            points.iter().filter(|(_, value)| value.is_finite()).map(|&(step, value)| {
                let decay = f64::powf(weight, ((step - sums.2) as f64 / unit).min(1.0));
                sums = (decay * sums.0 + value, decay * sums.1 + 1.0, step);
                (step, value, sums.0 / sums.1)
            });
        let smoothed: Vec<_> = smoothed.collect();
        for sample in trace.samples.iter().filter(|sample| sample.raw.is_finite()) {
            let (_, raw, smooth) =
                smoothed[smoothed.binary_search_by_key(&sample.step.0, |it| it.0).unwrap()];
            assert!(
                sample.raw == raw && (sample.smooth - smooth).abs() < 1e-7,
                "{sample:?} {smooth}"
            );
        }

        let column = |step: i64| ((step as f64 - from) / (last - from) * 17.0).floor().min(16.0);
        let outline = |points: &mut dyn Iterator<Item = (i64, f64)>| {
            let points = Vec::from_iter(points.filter(|&(step, _)| column(step) >= 0.0));
            let of_column = |all: &[(i64, f64)]| {
                let values = || all.iter().map(|it| it.1).filter(|&value| !log_y || value > 0.0);
                (
                    all[0].0,
                    all[all.len() - 1].0,
                    values().fold(9.0, f64::min),
                    values().fold(0.0, f64::max),
                )
            };
            Vec::from_iter(points.chunk_by(|a, b| column(a.0) == column(b.0)).map(of_column))
        };
        let drawn = outline(&mut trace.samples.iter().map(|sample| (sample.step.0, sample.raw)));
        assert_eq!(drawn, outline(&mut points.iter().copied()));
        assert_eq!(
            (trace.counts.nan, trace.counts.non_positive),
            (usize::from(from == first), log_y.into())
        );
    }

    let trial = store.trials().remove(0);
    let series = trial.series("loss", Restarts::Supersede).unwrap();
    let found = [Better::Lower, Better::Higher].map(|side| series.extreme(side).unwrap().step.0);
    assert_eq!(found, [points[200_001].0, points[5 * 50_021 + 77].0]);
    assert_eq!(series.value_range(), Some([0.0, points[5 * 50_021 + 77].1]));
    assert!(series.non_finite().map(|point| point.step.0).eq([points[123_456].0]));
}
