//! Combines several runs into one curve with a band.
//!
//! All runs are sampled at the same x positions, by linear interpolation and with no extrapolation.
//! So runs that log at different steps can be combined. Each position records how many runs
//! contributed to it. The band is the spread of the raw values, since smoothing would narrow it.

use clap::ValueEnum;
use rayon::prelude::*;
use serde::Deserialize;
use ts_rs::TS;

use super::axis::Columns;
use super::line::Line;
use super::reduce::Reducer;
use super::smooth::{SmoothingBasis, lerp};
use super::{BandInterval, Chart, Role, Sample, Trace, plottable};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, ValueEnum, TS)]
#[serde(rename_all = "camelCase")]
pub enum Combine {
    #[default]
    /// The mean of the runs at each x position.
    Mean,
    /// The median of the runs at each x position.
    Median,
    /// Concatenate the runs, as parts of one run that was resumed in a new folder each time.
    Join,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, ValueEnum, TS)]
#[serde(rename_all = "camelCase")]
pub enum Band {
    /// Plus and minus one sample standard deviation.
    #[default]
    Std,
    /// Plus and minus one standard error of the mean.
    Sem,
    /// From the minimum to the maximum.
    Range,
    /// No band.
    None,
}

/// A line's interpolated values at one grid position.
#[derive(Clone, Copy)]
struct GridValue {
    raw: f64,
    smooth: f64,
    /// Whether the line is continuous from the previous grid position.
    joined: bool,
}

/// The aggregate trace, then a trace of the NaNs and infinities if there are any. The parallel
/// writers of a member are averaged first, so each member counts once.
pub fn traces(chart: &Chart, members: &[Vec<Line>], combine: Combine, band: Band) -> Vec<Trace> {
    let lines = || members.iter().flatten();
    let columns = Columns::new(chart, || {
        let extents = lines().map(Line::extent);
        extents.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or_default()
    });
    let (mut grid_builder, mut omitted) =
        (GridBuilder::new(chart, columns), Reducer::new(chart, columns));
    let mut omit = |sample| omitted.extend(&[Sample { joined: false, ..sample }]);
    let restarts = distinct(lines().flat_map(|line| grid_builder.add(line, &mut omit)).collect());
    let grid = grid_builder.grid();
    let (grid_values, bases): (Vec<_>, Vec<_>) =
        members.par_iter().map(|writers| resample_member(writers, &grid)).unzip();

    let (omitted, counts) = omitted.finish();
    let mut trace = Trace { role: Role::Aggregate, counts, restarts, ..Trace::default() };
    trace.counts.superseded = lines().map(|line| line.superseded).sum();
    trace.smoothing = bases.into_iter().flatten().reduce(SmoothingBasis::merge);
    trace.advice = lines().find_map(Line::advice);
    trace.declared_axis = lines().find_map(|line| line.declared_axis.clone());
    let (mut raws, mut smooths) = (Vec::new(), Vec::new());
    for (index, &x) in grid.iter().enumerate() {
        let present = || grid_values.iter().filter_map(|member| member[index]);
        raws.splice(.., present().map(|value| value.raw));
        smooths.splice(.., present().map(|value| value.smooth));
        if !raws.is_empty() {
            let (raw, smooth) = (centre(&mut raws, combine), centre(&mut smooths, combine));
            let joined = present().any(|value| value.joined);
            trace.samples.push(Sample { x, raw, smooth, joined, ..Sample::default() });
            trace.intervals.push(interval(&raws, raw, band));
            let is_off_axis = !plottable(raw, chart.log_y) && columns.is_inside(columns.of(x));
            trace.counts.non_positive += usize::from(is_off_axis);
        }
    }
    let declared_axis = trace.declared_axis.clone();
    let omitted = Trace { role: Role::Flaws, samples: omitted, declared_axis, ..Trace::default() };
    [trace].into_iter().chain(Some(omitted).filter(|omitted| !omitted.samples.is_empty())).collect()
}

/// Chooses the x positions at which the lines are sampled. If the lines have few distinct
/// positions, all are used. Otherwise each pixel column gets its first and last position, and the
/// positions of the largest rise and the largest fall, so that spikes are preserved.
struct GridBuilder<'a> {
    chart: &'a Chart,
    columns: Columns,
    all: Option<Vec<f64>>,
    /// For each column, the best (score, x) for: first, last, largest rise and largest fall.
    best: Vec<[(f64, f64); 4]>,
}

impl<'a> GridBuilder<'a> {
    fn new(chart: &'a Chart, columns: Columns) -> Self {
        let best = vec![[(f64::NEG_INFINITY, f64::NAN); 4]; columns.count + 2];
        Self { chart, columns, all: Some(Vec::new()), best }
    }

    /// Returns the x of each of the line's restarts.
    fn add(&mut self, line: &Line, mut unplottable: impl FnMut(Sample)) -> Vec<f64> {
        let (max_positions, mut before) = (4 * self.columns.count, None);
        let mut add = |sample: Sample| {
            let Sample { x, raw, .. } = sample;
            if !plottable(x, self.chart.log_x) || !raw.is_finite() {
                return unplottable(sample);
            }
            let column = self.columns.of(x);
            let rise = raw / 2.0 - before.replace(raw).unwrap_or(raw) / 2.0;
            for (best, score) in self.best[column].iter_mut().zip([-x, x, rise, -rise]) {
                if score > best.0 {
                    *best = (score, x);
                }
            }
            if let Some(all) = self.all.as_mut().filter(|_| self.columns.is_inside(column)) {
                all.push(x);
                if all.len() > 4 * max_positions {
                    self.all =
                        self.all.take().map(distinct).filter(|all| all.len() <= max_positions);
                }
            }
        };
        line.visit_raw(&mut |block| block.iter().for_each(|&sample| add(sample)))
    }

    fn grid(self) -> Vec<f64> {
        let all = self.all.map(distinct).filter(|all| all.len() <= 4 * self.columns.count);
        let best = self.best.iter().flatten().map(|&(_, x)| x).filter(|x| !x.is_nan());
        distinct(best.chain(all.into_iter().flatten()).collect())
    }
}

fn distinct(mut positions: Vec<f64>) -> Vec<f64> {
    positions.sort_by(f64::total_cmp);
    positions.dedup();
    positions
}

/// The values at each grid position, and the basis of their smoothing.
type Resampled = (Vec<Option<GridValue>>, Option<SmoothingBasis>);

fn resample_member(writers: &[Line], grid: &[f64]) -> Resampled {
    let mut bases = Vec::new();
    let mut means = vec![None::<GridValue>; grid.len()];
    let mut counts = vec![0.0; grid.len()];
    for line in writers {
        let (values, basis) = resample(line, grid);
        bases.extend(basis);
        for ((mean, count), value) in means.iter_mut().zip(&mut counts).zip(values) {
            let Some(value) = value else { continue };
            *count += 1.0;
            let mean = mean.get_or_insert(value);
            mean.raw = lerp(mean.raw, value.raw, 1.0 / *count);
            mean.smooth = lerp(mean.smooth, value.smooth, 1.0 / *count);
            mean.joined |= value.joined;
        }
    }
    (means, bases.into_iter().reduce(SmoothingBasis::merge))
}

/// Interpolates `line` at each grid position. If the line passes a position more than once, the
/// last pass is used. A value depends only on its own position, and not on the rest of the grid.
fn resample(line: &Line, grid: &[f64]) -> Resampled {
    let mut grid_values = vec![None; grid.len()];
    // The current continuous piece of the line has covered the grid indexes `first..next`.
    let (mut first, mut next, mut before) = (0, 0, None::<Sample>);
    let mut highest_x = f64::NEG_INFINITY;
    let mut pass = |sample: Sample| {
        let Sample { x, raw, smooth, joined, .. } = sample;
        if !x.is_finite() || !raw.is_finite() {
            before = None;
            return;
        }
        let from = before.replace(sample).filter(|_| joined).unwrap_or_else(|| {
            first = grid.partition_point(|&position| position < x);
            (next, highest_x) = (first, x);
            sample
        });
        if next > first && grid[next - 1] == x && x == highest_x {
            next -= 1;
        }
        highest_x = highest_x.max(x);
        while let Some(&position) = grid.get(next).filter(|&&position| position <= x) {
            let back = if position == x { 0.0 } else { (x - position) / (x - from.x) };
            let (raw, smooth) = (lerp(raw, from.raw, back), lerp(smooth, from.smooth, back));
            grid_values[next] = Some(GridValue { raw, smooth, joined: next > first });
            next += 1;
        }
    };
    let (_, basis) =
        line.visit_smoothed(None, |block| block.iter().for_each(|&sample| pass(sample)));
    (grid_values, basis)
}

fn mean(values: &[f64]) -> f64 {
    values.iter().zip(1u32..).fold(0.0, |mean, (&value, n)| lerp(mean, value, 1.0 / f64::from(n)))
}

fn centre(values: &mut [f64], combine: Combine) -> f64 {
    if combine != Combine::Median {
        return mean(values);
    }
    let is_odd = values.len() % 2 == 1;
    let (below, &mut middle, _) = values.select_nth_unstable_by(values.len() / 2, f64::total_cmp);
    if is_odd { middle } else { middle.midpoint(below.iter().copied().fold(f64::MIN, f64::max)) }
}

fn interval(values: &[f64], centre: f64, band: Band) -> BandInterval {
    let members = values.len();
    let lowest = values.iter().copied().fold(f64::MAX, f64::min);
    let highest = values.iter().copied().fold(f64::MIN, f64::max);
    // Values are scaled by half the range, so that their squares do not overflow or underflow.
    let (mean, unit) = (mean(values), highest / 2.0 - lowest / 2.0);
    let squares: f64 = values.iter().map(|value| (value / unit - mean / unit).powi(2)).sum();
    let deviation = if unit > 0.0 { unit * (squares / (members - 1) as f64).sqrt() } else { 0.0 };
    let around = |half_width: f64| {
        let (low, high) = (centre - half_width, centre + half_width);
        (low.max(f64::MIN), high.min(f64::MAX), Some(half_width))
    };
    let (low, high, half_width) = match band {
        Band::Std => around(deviation),
        Band::Sem => around(deviation / (members as f64).sqrt()),
        Band::Range => (lowest, highest, None),
        Band::None => (centre, centre, None),
    };
    BandInterval { low, high, half_width, members }
}
