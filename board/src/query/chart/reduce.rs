//! Keeps the few samples of each pixel column that decide how it looks: the first and last, the
//! lowest and highest (raw and smoothed), and one of each kind that the y axis cannot show.

use std::mem;

use super::axis::Columns;
use super::{Chart, Counts, Sample, plottable};

/// A line may cross the chart several times over, as when its steps go back. Once it has kept this
/// many samples for each column, it is folded into one pass, which draws as its envelope.
const SAMPLES_BEFORE_FOLDING: usize = 32;

/// A sample, and how many came before it in its visit to the column.
type Pick = (usize, Sample);

const FIRST: usize = 0;
/// After it come the lowest and highest raw value, and the lowest and highest smoothed one.
const LAST: usize = 1;
/// NaN, infinity, minus infinity, and zero or less.
const ODD: usize = 6;
const NO_BOUNDS: [f64; 4] = [f64::NEG_INFINITY; 4];

pub struct Reducer {
    columns: Columns,
    log_x: bool,
    log_y: bool,
    column: usize,
    /// How many samples this visit to the column has had.
    seen: usize,
    /// A pick that nothing has taken yet holds the first sample.
    picks: [Pick; ODD + 4],
    /// The values of the four extreme picks, negated for the lowest.
    bounds: [f64; 4],
    /// Whether the stroke broke at a sample that had no place.
    broken: bool,
    folded: bool,
    kept: Vec<Sample>,
    counts: Counts,
}

impl Reducer {
    pub fn new(chart: &Chart, columns: Columns) -> Self {
        Self::empty(columns, chart.log_x, chart.log_y)
    }

    fn empty(columns: Columns, log_x: bool, log_y: bool) -> Self {
        let (picks, kept, counts) = Default::default();
        let (column, seen, bounds) = (usize::MAX, 0, NO_BOUNDS);
        Self {
            columns,
            log_x,
            log_y,
            column,
            seen,
            picks,
            bounds,
            broken: false,
            folded: false,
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
                self.enter(column, *first);
            }
            let is_here = |next: &Sample| plottable(next.x, log_x) && columns.of(next.x) == column;
            // What lies between two samples of a column is in it too, which is cheaper to test.
            let sure = first.x..=rest.last().filter(|last| is_here(last)).unwrap_or(first).x;
            let stays = |next: &&Sample| next.joined && (sure.contains(&next.x) || is_here(next));
            let (within, later) = samples.split_at(1 + rest.iter().take_while(stays).count());
            self.pick_from(within);
            samples = later;
        }
    }

    /// Goes on with the visit to a column. Only indexes move in the loop, since it sees every point.
    fn pick_from(&mut self, samples: &[Sample]) {
        let (mut bounds, mut best, seen) = (self.bounds, [usize::MAX; 4], self.seen);
        for (index, sample) in samples.iter().enumerate() {
            if !plottable(sample.raw, self.log_y) {
                self.note_odd((seen + index, *sample));
                continue;
            }
            for (kind, score) in
                [-sample.raw, sample.raw, -sample.smooth, sample.smooth].into_iter().enumerate()
            {
                if score > bounds[kind] {
                    (bounds[kind], best[kind]) = (score, index);
                }
            }
        }
        for (pick, index) in
            self.picks[LAST..].iter_mut().zip([samples.len() - 1].into_iter().chain(best))
        {
            if let Some(&sample) = samples.get(index) {
                *pick = (seen + index, sample);
            }
        }
        (self.bounds, self.seen) = (bounds, seen + samples.len());
    }

    pub fn finish(mut self) -> (Vec<Sample>, Counts) {
        self.leave();
        if self.folded {
            self.fold();
        }
        (self.kept, self.counts)
    }

    #[cold]
    fn note_odd(&mut self, pick: Pick) {
        let (kind, count) = match pick.1.raw {
            raw if raw.is_nan() => (0, &mut self.counts.nan),
            f64::INFINITY => (1, &mut self.counts.infinite),
            f64::NEG_INFINITY => (2, &mut self.counts.infinite),
            _ => (3, &mut self.counts.non_positive),
        };
        *count += usize::from(self.columns.is_inside(self.column));
        self.picks[ODD + kind] = pick;
    }

    #[inline(never)]
    fn enter(&mut self, column: usize, first: Sample) {
        self.leave();
        if self.kept.len() > SAMPLES_BEFORE_FOLDING * (self.columns.count + 2) {
            self.fold();
        }
        let joined = first.joined && !self.broken;
        (self.column, self.bounds, self.broken) = (column, NO_BOUNDS, false);
        self.picks.fill((0, Sample { joined, ..first }));
    }

    fn leave(&mut self) {
        let seen = mem::take(&mut self.seen);
        if seen == 0 {
            return;
        }
        self.kept.push(self.picks[FIRST].1);
        if seen > 2 && self.columns.is_inside(self.column) {
            self.picks.sort_unstable_by_key(|pick| pick.0);
            let distinct = self.picks.windows(2).filter(|pair| pair[0].0 != pair[1].0);
            self.kept.extend(distinct.map(|pair| pair[1].1));
        } else if seen > 1 {
            // Outside the limits only the ends matter, as they lead to the samples inside.
            self.kept.push(Sample { joined: seen == 2, ..self.picks[LAST].1 });
        }
    }

    fn fold(&mut self) {
        self.kept.sort_by(|a, b| a.x.total_cmp(&b.x));
        let mut again = Self::empty(self.columns, self.log_x, self.log_y);
        self.kept.iter_mut().for_each(|sample| sample.joined = true);
        again.extend(&self.kept);
        (self.kept, self.folded) = (again.finish().0, true);
    }
}
