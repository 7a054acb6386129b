//! Combines several runs into one curve with a band.
//!
//! All are read at the same x positions, each between its own two nearest points and never beyond
//! its ends. So runs that log at different steps combine, and each position knows how many did.

use clap::ValueEnum;
use rayon::prelude::*;
use serde::Deserialize;
use ts_rs::TS;

use super::axis::Columns;
use super::line::Line;
use super::reduce::Reducer;
use super::smooth::towards;
use super::{Chart, Role, Sample, Spread, Trace, plottable};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, ValueEnum, TS)]
#[serde(rename_all = "camelCase")]
pub enum Combine {
    #[default]
    Mean,
    Median,
    /// One run that was resumed in each folder in turn.
    Join,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, ValueEnum, TS)]
#[serde(rename_all = "camelCase")]
pub enum Band {
    /// One sample standard deviation to each side.
    #[default]
    Std,
    /// One standard error to each side.
    Sem,
    /// From the lowest to the highest.
    Range,
    None,
}

/// A line's values at one position.
#[derive(Clone, Copy)]
struct Reading {
    raw: f64,
    smooth: f64,
    /// Whether the line comes here from the position before, unbroken.
    joined: bool,
}

/// The aggregate, and its flaws if it has any. A member's writers are averaged, and count as one.
pub fn traces(chart: &Chart, members: &[Vec<Line>], combine: Combine, band: Band) -> Vec<Trace> {
    let lines = || members.iter().flatten();
    let columns = Columns::new(chart, || {
        let extents = lines().map(Line::extent);
        extents.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or_default()
    });
    let (mut survey, mut flaws) = (Survey::new(chart, columns), Reducer::new(chart, columns));
    for line in lines() {
        survey.add(line, |flaw| flaws.extend(&[Sample { joined: false, ..flaw }]));
    }
    let grid = survey.grid();
    let readings: Vec<_> =
        members.par_iter().map(|writers| read_member(chart, writers, &grid)).collect();

    let (flaws, counts) = flaws.finish();
    let mut trace = Trace { role: Role::Aggregate, counts, ..Trace::default() };
    trace.counts.superseded = lines().map(|line| line.superseded).sum();
    let (mut raws, mut smooths) = (Vec::new(), Vec::new());
    for (index, &x) in grid.iter().enumerate() {
        let present = || readings.iter().filter_map(|member| member[index]);
        raws.splice(.., present().map(|reading| reading.raw));
        smooths.splice(.., present().map(|reading| reading.smooth));
        if !raws.is_empty() {
            let (raw, smooth) = (centre(&mut raws, combine), centre(&mut smooths, combine));
            let joined = present().any(|reading| reading.joined);
            trace.samples.push(Sample { x, raw, smooth, joined, ..Sample::default() });
            trace.spreads.push(spread(&smooths, smooth, band));
        }
    }
    let flaws = Trace { role: Role::Flaws, samples: flaws, ..Trace::default() };
    [trace].into_iter().chain(Some(flaws).filter(|flaws| !flaws.samples.is_empty())).collect()
}

/// Chooses the x positions: all that any line has, if they are few. If not, each column's first
/// and last, and those where a line rises and falls the most, so that a spike cannot vanish.
struct Survey<'a> {
    chart: &'a Chart,
    columns: Columns,
    all: Option<Vec<f64>>,
    /// For each column and each of the four reasons, the best score and its x.
    best: Vec<[(f64, f64); 4]>,
}

impl<'a> Survey<'a> {
    fn new(chart: &'a Chart, columns: Columns) -> Self {
        let best = vec![[(f64::NEG_INFINITY, f64::NAN); 4]; columns.count + 2];
        Self { chart, columns, all: Some(Vec::new()), best }
    }

    fn add(&mut self, line: &Line, mut flaw: impl FnMut(Sample)) {
        let (most, mut before) = (4 * self.columns.count, None);
        let mut add = |sample: Sample| {
            let Sample { x, raw, .. } = sample;
            if !plottable(x, self.chart.log_x) || !plottable(raw, self.chart.log_y) {
                return flaw(sample);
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
                if all.len() > 4 * most {
                    self.all = self.all.take().map(distinct).filter(|all| all.len() <= most);
                }
            }
        };
        line.walk(&mut |block| block.iter().for_each(|&sample| add(sample)));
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

fn read_member(chart: &Chart, writers: &[Line], grid: &[f64]) -> Vec<Option<Reading>> {
    let mut means = vec![None::<Reading>; grid.len()];
    let mut counts = vec![0.0; grid.len()];
    for line in writers {
        for ((mean, count), reading) in
            means.iter_mut().zip(&mut counts).zip(read(chart, line, grid))
        {
            let Some(reading) = reading else { continue };
            *count += 1.0;
            let mean = mean.get_or_insert(reading);
            mean.raw = towards(mean.raw, reading.raw, 1.0 / *count);
            mean.smooth = towards(mean.smooth, reading.smooth, 1.0 / *count);
            mean.joined |= reading.joined;
        }
    }
    means
}

/// Where a line passes a position more than once, its last pass counts.
fn read(chart: &Chart, line: &Line, grid: &[f64]) -> Vec<Option<Reading>> {
    let mut readings = vec![None; grid.len()];
    // The stroke has passed the positions from `first` up to `next`.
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
            let (raw, smooth) = (towards(raw, from.raw, back), towards(smooth, from.smooth, back));
            readings[next] = Some(Reading { raw, smooth, joined: next > first });
            next += 1;
        }
    };
    line.visit(|block| block.iter().for_each(|&sample| pass(sample)));
    readings
}

fn mean(values: &[f64]) -> f64 {
    values
        .iter()
        .zip(1u32..)
        .fold(0.0, |mean, (&value, n)| towards(mean, value, 1.0 / f64::from(n)))
}

fn centre(values: &mut [f64], combine: Combine) -> f64 {
    if combine != Combine::Median {
        return mean(values);
    }
    let is_odd = values.len() % 2 == 1;
    let (below, &mut middle, _) = values.select_nth_unstable_by(values.len() / 2, f64::total_cmp);
    if is_odd { middle } else { middle.midpoint(below.iter().copied().fold(f64::MIN, f64::max)) }
}

fn spread(values: &[f64], centre: f64, band: Band) -> Spread {
    let members = values.len();
    let lowest = values.iter().copied().fold(f64::MAX, f64::min);
    let highest = values.iter().copied().fold(f64::MIN, f64::max);
    // In units of half the range, so that no square overflows or underflows.
    let (mean, unit) = (mean(values), highest / 2.0 - lowest / 2.0);
    let squares: f64 = values.iter().map(|value| (value / unit - mean / unit).powi(2)).sum();
    let deviation = if unit > 0.0 { unit * (squares / (members - 1) as f64).sqrt() } else { 0.0 };
    let around = |reach: f64| ((centre - reach).max(f64::MIN), (centre + reach).min(f64::MAX));
    let (low, high) = match band {
        Band::Std => around(deviation),
        Band::Sem => around(deviation / (members as f64).sqrt()),
        Band::Range => (lowest, highest),
        Band::None => (centre, centre),
    };
    Spread { low, high, members }
}
