//! Fits the ranges of a panel's axes to its traces.

use std::collections::BTreeMap;

use super::Curves;
use super::scale::Scale;
use crate::query::chart::{Sample, Trace, plottable};

/// The share of the y range that is added at each end, as on the page.
const Y_PADDING: f64 = 0.06;
/// A run dwarfs others if it reaches this many times as far above the lowest value, as on the page.
const DWARFING: f64 = 5.0;

pub fn scales(curves: &Curves) -> (Scale, Scale) {
    let Curves { panel, chart, traces } = curves;
    let x = x_scale(curves);
    let ceiling = ceiling(curves).map(|(height, _)| height);
    let usual = panel.ignore_outliers.then(|| usual_range(curves, x)).flatten();
    let ys = traces.iter().flat_map(|trace| visible_y_values(trace, x, chart.log_y));
    let ys = ys.filter(|&y| usual.is_none_or(|usual| usual.contains(y)));
    let ys = ys.filter(|&y| ceiling.is_none_or(|ceiling| y <= ceiling));
    (x, Scale::fit(ys, chart.log_y, Y_PADDING, panel.y_limits))
}

fn x_scale(Curves { chart, traces, .. }: &Curves) -> Scale {
    let xs = traces.iter().flat_map(|trace| &trace.samples).map(|sample| sample.x);
    Scale::fit(xs, chart.log_x, 0.0, chart.x_limits)
}

/// If a minority of the sources dwarfs the rest: the highest value of the rest, and that minority.
pub fn ceiling(curves: &Curves) -> Option<(f64, Vec<usize>)> {
    let Curves { panel, chart, traces } = curves;
    if !panel.fit_most || panel.ignore_outliers || chart.log_y || panel.y_limits != [None, None] {
        return None;
    }
    let (x, mut floor, mut tops) = (x_scale(curves), f64::INFINITY, BTreeMap::new());
    for trace in traces {
        for y in visible_y_values(trace, x, false).into_iter().filter(|y| y.is_finite()) {
            let top = tops.entry(trace.source).or_insert(y);
            (floor, *top) = (floor.min(y), y.max(*top));
        }
    }
    let mut tops = Vec::from_iter(tops);
    tops.sort_by(|a, b| b.1.total_cmp(&a.1));
    let height = |at: usize| tops[at].1 - floor;
    let is_gap = |&few: &usize| height(few) > 0.0 && height(few - 1) > DWARFING * height(few);
    let few = (1..tops.len().div_ceil(2)).rfind(is_gap)?;
    Some((tops[few].1, tops[..few].iter().map(|top| top.0).collect()))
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
