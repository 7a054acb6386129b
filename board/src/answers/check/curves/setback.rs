//! Measures how much worse a curve ends than it has been.

use std::ops::Range;

use scopeboard_reader::Point;

use super::{Curve, Unit, block_medians};
use crate::answers::statistics::{argmin, median, quantile, tail};

/// In a curve with at most this many values, each stands for much training, so one or two count.
const SHORT: usize = 30;

/// The levels are on the scale of the curve's `values`, so `end` is above `best`.
pub struct Setback<'a> {
    pub curve: &'a Curve<'a>,
    pub start: f64,
    pub best: f64,
    pub end: f64,
    /// How many values `end` is made of.
    pub length: usize,
    /// The values that `best` is made of, and how many they are. One point of a block is a fraction.
    best_at: Range<usize>,
    best_weight: f64,
    /// The index of the first value that is far above `best`.
    pub onset: usize,
}

impl<'a> Curve<'a> {
    /// One for each way to measure the end, from the most values to the fewest.
    pub fn setbacks(&'a self) -> impl Iterator<Item = Setback<'a>> {
        let count = self.values.len();
        let lengths =
            [(count / 20, count >= 80), (3, count > 3), (2, count <= SHORT), (1, count <= SHORT)];
        let lengths =
            lengths.into_iter().filter(move |&(length, applies)| applies && length < count);
        lengths.filter_map(|(length, _)| Setback::new(self, length))
    }
}

impl<'a> Setback<'a> {
    fn new(curve: &'a Curve<'a>, length: usize) -> Option<Self> {
        let values = &curve.values;
        let (before, last) = values.split_at(values.len() - length);
        let end = quantile(last, 0.49);
        let (medians, width) = block_medians(before, SHORT);
        let (first, lowest) = (curve.value_of(curve.first()), argmin(&medians));
        let (mut best, mut best_at) = (medians[lowest], lowest * width..(lowest + 1) * width);
        let (mut start, mut best_weight) = (medians[0].max(values[0]), width as f64);
        // It may have blown up at once, so that only its first value is good.
        let bar =
            if curve.unit == Unit::Positive { 1.5 * first } else { first + first.abs() / 2.0 };
        if first < best && values.len() > SHORT && quantile(&values[1..], 0.02) > bar {
            (start, best, best_at) = (first, first, 0..1);
            best_weight = values.len() as f64 / curve.count() as f64;
        }
        let has_recovered = values.len() <= SHORT && last[length - 1] < best + (end - best) / 4.0;
        if end <= best || has_recovered {
            return None;
        }
        let mut setback = Self { curve, start, best, end, length, best_at, best_weight, onset: 0 };
        let near = setback.near_best();
        let block = medians.iter().rposition(|&median| median <= near).unwrap_or(0);
        let searched = if block + 1 == medians.len() { values.len() } else { (block + 2) * width };
        let last_good = values[..searched.min(values.len() - 1)].iter().rposition(|&it| it <= near);
        setback.onset = last_good.map_or(0, |index| index + 1);
        Some(setback)
    }

    fn near_best(&self) -> f64 {
        let margin = (self.best.abs() / 2.0).max(self.rise().min(self.start.abs()) / 10.0);
        self.best + margin.min(self.rise() / 2.0)
    }

    pub fn rise(&self) -> f64 {
        self.end - self.best
    }

    /// The share of its progress that it has lost. It is above 1 if it ends worse than it began.
    pub fn lost(&self) -> f64 {
        self.rise() / (self.start - self.best)
    }

    /// Whether it had clearly improved. If not, its start gives no scale for the setback.
    pub fn had_learned(&self) -> bool {
        let scale = match self.curve.unit {
            Unit::Positive => self.start,
            Unit::Share => 0.4,
            Unit::Free => self.start.abs().max(self.best.abs()),
        };
        let progress = self.start - self.best;
        progress >= scale / 4.0 || (progress >= scale / 10.0 && self.had_fallen_steadily())
    }

    /// Whether it ends `factor` times as bad as `level`, or what amounts to that in its unit.
    pub fn exceeds(&self, level: f64, factor: f64) -> bool {
        let rise = self.end - level;
        match self.curve.unit {
            // An error rate of 2% is not twice as bad as one of 1%.
            Unit::Positive if !self.curve.is_loss() && self.curve.logged.words.has("error err") => {
                self.end >= factor * level
                    && (self.end > 1.0 || rise >= (factor - 1.0).min(1.0) / 5.0)
            }
            Unit::Positive => self.end >= factor * level,
            Unit::Share => {
                let (had, has) = (1.0 - level, 1.0 - self.end);
                rise >= (0.04 + (factor - 1.0) / 4.0).min(0.5)
                    || (had >= 0.05 && had >= 1.5 * factor * has)
            }
            Unit::Free => rise >= (factor - 1.0) / 2.0 * level.abs().max(self.start - self.best),
        }
    }

    /// The noise before the onset, or if that is too short to tell, around it.
    pub fn noise(&self) -> (f64, usize) {
        let (before, after) = (self.onset.saturating_sub(60)..self.onset, self.after());
        let stretches = [before.clone(), after.start..after.end.min(after.start + 60)];
        self.curve.noise(&stretches[..if before.len() > 6 { 1 } else { 2 }])
    }

    pub fn after(&self) -> Range<usize> {
        self.onset..self.curve.values.len()
    }

    /// The rise as a multiple of what noise could explain. A noise that is estimated from few
    /// values may be low by chance.
    pub fn significance(&self) -> f64 {
        let (noise, samples) = self.noise();
        let error = noise * (1.0 / self.length as f64 + 1.0 / self.best_weight).sqrt();
        let rise = self.curve.evened(self.end) - self.curve.evened(self.usual());
        if samples == 0 { 0.0 } else { rise / error / (4.0 + 10.0 / samples as f64) }
    }

    /// Like `significance`, for data that is the same at each step. There, a few values tell
    /// nothing of the noise, which is low as a rule.
    pub fn is_clear_on_fixed_data(&self) -> bool {
        self.noise().1 < 6 || self.significance() >= 1.0
    }

    /// The worst level since the onset.
    pub fn peak(&self) -> f64 {
        quantile(&block_medians(&self.curve.values[self.after()], 20).0, 1.0)
    }

    /// By what fraction it has fallen again since the onset.
    pub fn recovery(&self) -> f64 {
        let after = &self.curve.values[self.after()];
        let early = median(&after[..(after.len() / 10).max(1)]);
        let late = median(tail(after, (after.len() / 10).max(1)));
        (early - late) / early.abs().max(self.rise())
    }

    /// Whether it fell for three or more values until its best, and hardly ever rose.
    pub fn had_fallen_steadily(&self) -> bool {
        let (values, slack) =
            (&self.curve.values[..self.best_at.end], (self.start - self.best) / 20.0);
        values.len() >= 3
            && values[1] < values[0] - slack
            && values.is_sorted_by(|a, b| *b < a + slack)
    }

    /// Its level just before the onset. In a short curve, `best` is one value, which may be luck.
    pub fn usual(&self) -> f64 {
        let before = &self.curve.values[..self.onset];
        match self.curve.values.len() <= 2 * SHORT && !before.is_empty() {
            true => quantile(tail(before, before.len().div_ceil(2).min(5)), 0.49).max(self.best),
            false => self.best,
        }
    }

    /// Whether most of its rise came in the later half of the time since the onset.
    pub fn is_growing(&self) -> bool {
        let after = &self.curve.values[self.after()];
        after[(after.len() - 1) / 2] - self.best < self.rise() / 2.0
    }

    pub fn best_point(&self) -> Point {
        match self.best_at == (0..1) && self.best == self.curve.value_of(self.curve.first()) {
            true => self.curve.first(),
            false => self.curve.point_near(self.best_at.clone(), self.best),
        }
    }

    /// The last point, unless it is much better than those before it.
    pub fn end_point(&self) -> Point {
        let (last, count) = (self.curve.last(), self.curve.values.len());
        match self.curve.value_of(last) >= self.best + self.rise() / 2.0 && !self.curve.is_sum {
            true => last,
            false => self.curve.point_near(count - self.length..count, self.end),
        }
    }

    /// The point after the last one that is near the best.
    pub fn onset_point(&self) -> Point {
        let blocks = self.onset.saturating_sub(1)..=self.onset;
        let points: Vec<_> = blocks.flat_map(|index| self.curve.points(index)).collect();
        let last_good = points.iter().rposition(|&it| self.curve.value_of(it) <= self.near_best());
        let onset = last_good.and_then(|index| points.get(index + 1));
        onset.copied().unwrap_or(self.curve.start_of(self.onset))
    }
}
