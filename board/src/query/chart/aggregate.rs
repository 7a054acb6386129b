//! Combines several runs into one curve with a band.
//!
//! All runs are sampled at the same x positions, by linear interpolation and with no extrapolation.
//! So runs that log at different steps can be combined. Each position records how many runs
//! contributed to it.

use clap::ValueEnum;
use rayon::prelude::*;
use serde::Deserialize;
use ts_rs::TS;

use super::axis::Columns;
use super::line::Line;
use super::reduce::Reducer;
use super::smooth::lerp;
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

/// The aggregate trace, then a trace of the unplottable points if there are any. The parallel
/// writers of a member are averaged first, so each member counts once.
pub fn traces(chart: &Chart, members: &[Vec<Line>], combine: Combine, band: Band) -> Vec<Trace> {
    let lines = || members.iter().flatten();
    let columns = Columns::new(chart, || {
        let extents = lines().map(Line::extent);
        extents.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or_default()
    });
    let (mut grid_builder, mut omitted) =
        (GridBuilder::new(chart, columns), Reducer::new(chart, columns));
    for line in lines() {
        grid_builder
            .add(line, |unplottable| omitted.extend(&[Sample { joined: false, ..unplottable }]));
    }
    let grid = grid_builder.grid();
    let grid_values: Vec<_> =
        members.par_iter().map(|writers| resample_member(chart, writers, &grid)).collect();

    let (omitted, counts) = omitted.finish();
    let mut trace = Trace { role: Role::Aggregate, counts, ..Trace::default() };
    trace.counts.superseded = lines().map(|line| line.superseded).sum();
    let (mut raws, mut smooths) = (Vec::new(), Vec::new());
    for (index, &x) in grid.iter().enumerate() {
        let present = || grid_values.iter().filter_map(|member| member[index]);
        raws.splice(.., present().map(|value| value.raw));
        smooths.splice(.., present().map(|value| value.smooth));
        if !raws.is_empty() {
            let (raw, smooth) = (centre(&mut raws, combine), centre(&mut smooths, combine));
            let joined = present().any(|value| value.joined);
            trace.samples.push(Sample { x, raw, smooth, joined, ..Sample::default() });
            trace.intervals.push(interval(&smooths, smooth, band));
        }
    }
    let omitted = Trace { role: Role::Flaws, samples: omitted, ..Trace::default() };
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

    fn add(&mut self, line: &Line, mut unplottable: impl FnMut(Sample)) {
        let (max_positions, mut before) = (4 * self.columns.count, None);
        let mut add = |sample: Sample| {
            let Sample { x, raw, .. } = sample;
            if !plottable(x, self.chart.log_x) || !plottable(raw, self.chart.log_y) {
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
        line.visit_raw(&mut |block| block.iter().for_each(|&sample| add(sample)));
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

fn resample_member(chart: &Chart, writers: &[Line], grid: &[f64]) -> Vec<Option<GridValue>> {
    let mut means = vec![None::<GridValue>; grid.len()];
    let mut counts = vec![0.0; grid.len()];
    for line in writers {
        for ((mean, count), value) in
            means.iter_mut().zip(&mut counts).zip(resample(chart, line, grid))
        {
            let Some(value) = value else { continue };
            *count += 1.0;
            let mean = mean.get_or_insert(value);
            mean.raw = lerp(mean.raw, value.raw, 1.0 / *count);
            mean.smooth = lerp(mean.smooth, value.smooth, 1.0 / *count);
            mean.joined |= value.joined;
        }
    }
    means
}

/// Interpolates `line` at each grid position. If the line passes a position more than once, the
/// last pass is used.
fn resample(chart: &Chart, line: &Line, grid: &[f64]) -> Vec<Option<GridValue>> {
    let mut grid_values = vec![None; grid.len()];
    // The current continuous piece of the line has covered the grid indexes `first..next`.
    let (mut first, mut next, mut before) = (0, 0, None::<Sample>);
    let mut pass = |sample: Sample| {
        let Sample { x, raw, smooth, joined, .. } = sample;
        if !plottable(x, chart.log_x) || !plottable(raw, chart.log_y) {
            before = None;
            return;
        }
        let from = before.replace(sample).filter(|_| joined).unwrap_or_else(|| {
            first = grid.partition_point(|&position| position < x);
            next = first;
            sample
        });
        if next > first && grid[next - 1] == x {
            next -= 1;
        }
        while let Some(&position) = grid.get(next).filter(|&&position| position <= x) {
            let back = if position == x { 0.0 } else { (x - position) / (x - from.x) };
            let (raw, smooth) = (lerp(raw, from.raw, back), lerp(smooth, from.smooth, back));
            grid_values[next] = Some(GridValue { raw, smooth, joined: next > first });
            next += 1;
        }
    };
    line.visit_smoothed(|block| block.iter().for_each(|&sample| pass(sample)));
    grid_values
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
        ((centre - half_width).max(f64::MIN), (centre + half_width).min(f64::MAX))
    };
    let (low, high) = match band {
        Band::Std => around(deviation),
        Band::Sem => around(deviation / (members as f64).sqrt()),
        Band::Range => (lowest, highest),
        Band::None => (centre, centre),
    };
    BandInterval { low, high, members }
}
