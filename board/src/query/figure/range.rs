//! Fits the ranges of a panel's axes to its traces.

use super::Curves;
use super::scale::Scale;
use crate::query::chart::{Sample, Trace, plottable};

/// The share of the y range that is added at each end, as on the page.
const Y_PADDING: f64 = 0.06;

pub fn scales(curves: &Curves) -> (Scale, Scale) {
    let Curves { panel, chart, traces } = curves;
    let xs = traces.iter().flat_map(|trace| &trace.samples).map(|sample| sample.x);
    let x = Scale::fit(xs, chart.log_x, 0.0, chart.x_limits);
    let usual = panel.ignore_outliers.then(|| usual_range(curves, x)).flatten();
    let ys = traces.iter().flat_map(|trace| visible_y_values(trace, x, chart.log_y));
    let ys = ys.filter(|&y| usual.is_none_or(|usual| usual.contains(y)));
    (x, Scale::fit(ys, chart.log_y, Y_PADDING, panel.y_limits))
}

/// The range outside which a value is an outlier, as on the page: the middle 90% of the values,
/// extended by its own width on each side.
fn usual_range(curves: &Curves, x: Scale) -> Option<Scale> {
    let log = curves.chart.log_y;
    let samples = curves.lines().flat_map(|trace| &trace.samples).filter(|s| x.contains(s.x));
    let mut values: Vec<_> = samples.map(|s| s.raw).filter(|&y| plottable(y, log)).collect();
    values.sort_by(f64::total_cmp);
    let last = values.len().checked_sub(1).filter(|&last| last >= 4)?;
    let cut = last.div_ceil(20);
    let middle = Scale { min: values[cut], max: values[last - cut], log };
    let (min, max) = (middle.value_at(-1.0).min(middle.min), middle.value_at(2.0).max(middle.max));
    Some(Scale { min, max, log })
}

/// The y values drawn within the range `x`, with those at which a line crosses an end of the range.
fn visible_y_values(trace: &Trace, x: Scale, log_y: bool) -> Vec<f64> {
    let heights = |index: usize| {
        let Sample { raw, smooth, .. } = trace.samples[index];
        let band = trace.intervals.get(index).map_or((raw, raw), |band| (band.low, band.high));
        [raw, smooth, band.0, band.1]
    };
    let mut values = Vec::new();
    for (index, sample) in trace.samples.iter().enumerate() {
        if x.contains(sample.x) {
            values.extend(heights(index));
        }
        if index == 0 || !sample.joined {
            continue;
        }
        let before = trace.samples[index - 1].x;
        let is_crossed = |&end: &f64| before.min(sample.x) < end && end < before.max(sample.x);
        for end in [x.min, x.max].into_iter().filter(is_crossed) {
            let share = Scale { min: before, max: sample.x, ..x }.position(end);
            let segments = heights(index - 1).into_iter().zip(heights(index));
            let drawn = segments.filter(|&(a, b)| plottable(a, log_y) && plottable(b, log_y));
            values.extend(drawn.map(|(min, max)| Scale { min, max, log: log_y }.value_at(share)));
        }
    }
    values
}
