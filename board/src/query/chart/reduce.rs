//! Downsamples a line. Each pixel column keeps its first and last sample, its minimum and maximum
//! (raw and smoothed), and one sample of each kind that the y axis cannot show.

use std::mem;

use super::axis::Columns;
use super::{Chart, Counts, Sample, plottable};

/// A line may cross the chart several times, for example when its steps decrease. Once more than
/// this many samples per column are kept, they are sorted by x and downsampled again, so that the
/// line is drawn as its envelope.
const MAX_SAMPLES_PER_COLUMN: usize = 32;

/// A sample and its index in the current visit. A visit is a sequence of consecutive, connected
/// samples in one column.
type IndexedSample = (usize, Sample);

const FIRST: usize = 0;
/// The next four slots hold the raw minimum and maximum, and the smoothed minimum and maximum.
const LAST: usize = 1;
/// The first of four slots, for NaN, infinity, negative infinity, and zero or negative values.
const UNPLOTTABLE: usize = 6;
const NO_BOUNDS: [f64; 4] = [f64::NEG_INFINITY; 4];

pub struct Reducer {
    columns: Columns,
    log_x: bool,
    log_y: bool,
    column: usize,
    /// The number of samples in the current visit.
    seen: usize,
    /// The samples to keep from this visit. An unused slot holds the visit's first sample.
    slots: [IndexedSample; UNPLOTTABLE + 4],
    /// The values in the four minimum and maximum slots. The minimums are negated.
    bounds: [f64; 4],
    /// Whether the line was interrupted at a sample that the x axis cannot show.
    broken: bool,
    is_envelope: bool,
    kept: Vec<Sample>,
    counts: Counts,
}

impl Reducer {
    pub fn new(chart: &Chart, columns: Columns) -> Self {
        Self::empty(columns, chart.log_x, chart.log_y)
    }

    fn empty(columns: Columns, log_x: bool, log_y: bool) -> Self {
        let (slots, kept, counts) = Default::default();
        let (column, seen, bounds) = (usize::MAX, 0, NO_BOUNDS);
        Self {
            columns,
            log_x,
            log_y,
            column,
            seen,
            slots,
            bounds,
            broken: false,
            is_envelope: false,
            kept,
            counts,
        }
    }

    pub fn extend(&mut self, mut samples: &[Sample]) {
        while let [first, rest @ ..] = samples {
            if !plottable(first.x, self.log_x) {
                self.counts.unplaced += 1;
                self.broken |= !first.joined;
                samples = rest;
                continue;
            }
            let (columns, log_x) = (self.columns, self.log_x);
            let column = columns.of(first.x);
            if column != self.column || !first.joined || self.broken {
                self.enter_column(column, *first);
            }
            let is_here = |next: &Sample| plottable(next.x, log_x) && columns.of(next.x) == column;
            // An x between two samples of a column is in that column, and this test is cheaper.
            let known_range = first.x..=rest.last().filter(|last| is_here(last)).unwrap_or(first).x;
            let stays =
                |next: &&Sample| next.joined && (known_range.contains(&next.x) || is_here(next));
            let (within, later) = samples.split_at(1 + rest.iter().take_while(stays).count());
            self.update_slots(within);
            samples = later;
        }
    }

    /// Adds samples to the current visit. The loop sees every point, so it copies only indexes.
    fn update_slots(&mut self, samples: &[Sample]) {
        let (mut bounds, mut best, seen) = (self.bounds, [usize::MAX; 4], self.seen);
        for (index, sample) in samples.iter().enumerate() {
            let mut raw = sample.raw;
            if !plottable(raw, self.log_y) {
                self.record_unplottable((seen + index, *sample));
                if !raw.is_finite() {
                    continue;
                }
                // The smoothed value may still be on the axis. NaN is never an extreme.
                raw = f64::NAN;
            }
            for (kind, score) in [-raw, raw, -sample.smooth, sample.smooth].into_iter().enumerate()
            {
                if score > bounds[kind] {
                    (bounds[kind], best[kind]) = (score, index);
                }
            }
        }
        for (slot, index) in
            self.slots[LAST..].iter_mut().zip([samples.len() - 1].into_iter().chain(best))
        {
            if let Some(&sample) = samples.get(index) {
                *slot = (seen + index, sample);
            }
        }
        (self.bounds, self.seen) = (bounds, seen + samples.len());
    }

    pub fn finish(mut self) -> (Vec<Sample>, Counts) {
        self.leave_column();
        if self.is_envelope {
            self.reduce_to_envelope();
        }
        (self.kept, self.counts)
    }

    #[cold]
    fn record_unplottable(&mut self, slot: IndexedSample) {
        let (kind, count) = match slot.1.raw {
            raw if raw.is_nan() => (0, &mut self.counts.nan),
            f64::INFINITY => (1, &mut self.counts.infinite),
            f64::NEG_INFINITY => (2, &mut self.counts.infinite),
            _ => (3, &mut self.counts.non_positive),
        };
        *count += usize::from(self.columns.is_inside(self.column));
        self.slots[UNPLOTTABLE + kind] = slot;
    }

    #[inline(never)]
    fn enter_column(&mut self, column: usize, first: Sample) {
        self.leave_column();
        if self.kept.len() > MAX_SAMPLES_PER_COLUMN * (self.columns.count + 2) {
            self.reduce_to_envelope();
        }
        let joined = first.joined && !self.broken;
        (self.column, self.bounds, self.broken) = (column, NO_BOUNDS, false);
        self.slots.fill((0, Sample { joined, ..first }));
    }

    fn leave_column(&mut self) {
        let seen = mem::take(&mut self.seen);
        if seen == 0 {
            return;
        }
        self.kept.push(self.slots[FIRST].1);
        if seen > 2 && self.columns.is_inside(self.column) {
            self.slots.sort_unstable_by_key(|slot| slot.0);
            let distinct = self.slots.windows(2).filter(|pair| pair[0].0 != pair[1].0);
            self.kept.extend(distinct.map(|pair| pair[1].1));
        } else if seen > 1 {
            // Outside the x limits only the first and last sample matter, since they connect to the
            // samples inside.
            self.kept.push(Sample { joined: seen == 2, ..self.slots[LAST].1 });
        }
    }

    fn reduce_to_envelope(&mut self) {
        self.kept.sort_by(|a, b| a.x.total_cmp(&b.x));
        let mut again = Self::empty(self.columns, self.log_x, self.log_y);
        self.kept.iter_mut().for_each(|sample| sample.joined = true);
        again.extend(&self.kept);
        (self.kept, self.is_envelope) = (again.finish().0, true);
    }
}
