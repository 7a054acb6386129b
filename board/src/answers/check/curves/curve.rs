//! A loss or a metric, prepared as input for the rules.

use std::borrow::Cow;
use std::ops::Range;

use scopeboard_reader::{Better, Point, Restarts, Series, Step};

use super::super::finding::Location;
use super::super::job::Source;
use super::super::summary::{Blocks, Logged, Shape, Track};
use crate::answers::statistics::{mean, median, quantile};

const FEW: usize = 20;

/// What can be said of the size of a change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    /// 0 is perfect, so ratios have a meaning.
    Positive,
    /// The share of the examples that an accuracy gets wrong.
    Share,
    /// Only differences have a meaning, as for a reward or a negative loss.
    Free,
}

/// The points of one writer, in order of step. Superseded points are excluded.
pub struct Curve<'a> {
    pub source: Source<'a>,
    pub logged: &'a Logged,
    pub track: &'a Track,
    pub shape: &'a Shape,
    /// The mean of each block, turned so that lower is better. Never empty.
    pub values: Vec<f64>,
    pub unit: Unit,
    pub better: Better,
    pub is_held_out: bool,
    /// Whether it is a running sum. Then `values` are its totals, or its first value alone.
    pub is_sum: bool,
    blocks: &'a Blocks,
    /// An accuracy's best possible value: 1 or 100.
    top: f64,
    line: usize,
    restarts: Restarts,
}

impl<'a> Curve<'a> {
    /// One curve for each writer.
    pub fn all(
        source: Source<'a>,
        logged: &'a Logged,
        restarts: Restarts,
    ) -> impl Iterator<Item = Self> {
        logged.tracks.iter().enumerate().filter_map(move |(line, track)| {
            let shape = track.shape.as_deref()?;
            let first = shape.blocks.all.first()?.first;
            let is_sum = shape.sums.is_sum();
            let has_totals = is_sum && shape.sums.totals.count > 0;
            let blocks = if has_totals { &shape.sums.totals } else { &shape.blocks };
            let means = blocks.all.iter().map(|block| block.mean);
            let means = means.take(if is_sum && !has_totals { 1 } else { usize::MAX });
            let (low, high) =
                means.clone().fold((f64::MAX, f64::MIN), |(a, b), it| (a.min(it), b.max(it)));
            // An ELBO is logged with either sign, and approaches 0.
            let by_sign = if first.value < 0.0 { Better::Higher } else { Better::Lower };
            let better = logged.meaning.better.unwrap_or(by_sign);
            let unit = match better {
                Better::Lower if low >= 0.0 && high > 0.0 => Unit::Positive,
                Better::Higher if low >= 0.0 && high <= 100.0 && logged.words.is_accuracy() => {
                    Unit::Share
                }
                _ => Unit::Free,
            };
            let is_declared = logged.is_declared || logged.words.is_validation().is_some();
            let mut curve = Self {
                source,
                logged,
                track,
                shape,
                values: Vec::new(),
                unit,
                better,
                is_held_out: logged.meaning.held_out || (source.is_held_out && !is_declared),
                is_sum,
                blocks,
                top: if high > 1.0 { 100.0 } else { 1.0 },
                line,
                restarts,
            };
            curve.values = means.map(|mean| curve.turned(mean)).collect();
            Some(curve)
        })
    }

    fn turned(&self, value: f64) -> f64 {
        match (self.unit, self.better) {
            (Unit::Share, _) => 1.0 - value / self.top,
            (_, Better::Higher) => -value,
            (_, Better::Lower) => value,
        }
    }

    /// A point's value on the scale of `values`.
    pub fn value_of(&self, point: Point) -> f64 {
        self.turned(self.track.scaled(point.value))
    }

    pub fn count(&self) -> usize {
        self.shape.blocks.count
    }

    pub fn is_loss(&self) -> bool {
        self.logged.meaning.is_loss()
    }

    pub fn is_reward(&self) -> bool {
        !self.is_loss() && self.logged.words.is_reward()
    }

    /// Whether it can get worse as the model gets better: precision, recall, or one class's score.
    pub fn is_partial(&self) -> bool {
        let Logged { words, is_declared, .. } = self.logged;
        !is_declared
            && !self.is_loss()
            && (words.has("precision recall class label") || words.has_number())
    }

    pub fn role(&self) -> &'static str {
        match () {
            _ if self.is_sum => "running_sum",
            _ if self.is_loss() => "loss",
            _ if self.is_reward() => "reward",
            _ => "metric",
        }
    }

    /// The verbs for getting worse and for getting better.
    pub fn verbs(&self) -> [&'static str; 2] {
        if self.better == Better::Lower { ["rose", "fell"] } else { ["fell", "rose"] }
    }

    /// The tag's name in its trial, for messages.
    pub fn metric(&self) -> Cow<'a, str> {
        self.source.run.metric(&self.logged.tag)
    }

    pub fn location(&self, point: Point) -> Location<'a> {
        Location { run: self.source.run, tag: &self.logged.tag, point }
    }

    /// The first point of the block at `index`.
    pub fn start_of(&self, index: usize) -> Point {
        self.blocks.all[index].first
    }

    pub fn first(&self) -> Point {
        self.start_of(0)
    }

    pub fn last(&self) -> Point {
        self.track.recent.last.unwrap_or(self.first())
    }

    /// The points of the block at `index`, which are read from the series. Never empty.
    pub fn points(&self, index: usize) -> Vec<Point> {
        let (first, next) = (self.start_of(index), self.blocks.all.get(index + 1));
        if self.blocks.length == 1 || self.is_sum {
            return vec![first];
        }
        let end = next.map_or(Step::MAX, |next| next.first.step);
        let lines = Series::of(self.source.run, &self.logged.tag, self.restarts).lines();
        let points = lines[self.line].iter().flat_map(|segment| segment.range(first.step, end));
        let is_first = |point: &Point| {
            let bits = |point: &Point| [point.wall_time.0, point.value].map(f64::to_bits);
            point.step == first.step && bits(point) == bits(&first)
        };
        let points = points.skip_while(|point| !is_first(point)).filter(|it| it.value.is_finite());
        points.take(self.blocks.length).collect()
    }

    /// A logged point in these blocks whose value is near `level`.
    pub fn point_near(&self, blocks: Range<usize>, level: f64) -> Point {
        let distance = |value: f64| (value - level).abs();
        let nearer =
            |&a: &usize, &b: &usize| distance(self.values[a]).total_cmp(&distance(self.values[b]));
        let index = blocks.rev().min_by(nearer).unwrap_or(0);
        let points = self.points(index).into_iter().map(|it| (distance(self.value_of(it)), it));
        points.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(self.start_of(index), |(_, point)| point)
    }

    /// The best or the worst logged point of the best or the worst of these blocks.
    pub fn extreme(&self, blocks: Range<usize>, is_best: bool) -> Point {
        let signed = |value: f64| if is_best { value } else { -value };
        let index =
            blocks.min_by(|&a, &b| signed(self.values[a]).total_cmp(&signed(self.values[b])));
        let index = index.unwrap_or(0);
        let points = self.points(index).into_iter().map(|it| (signed(self.value_of(it)), it));
        points.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(self.start_of(index), |(_, point)| point)
    }

    /// The index of the block that was being logged when another tag logged `point`. Tags may count
    /// steps differently, so the steps decide only if both curves end at about the same one.
    pub fn block_at(&self, point: Point, last: Point) -> usize {
        let [own, other] = [self.last(), last].map(|end| end.step.0 as f64);
        let step = match (0.5..2.0).contains(&(own / other)) {
            true => point.step.0 as f64,
            false => point.step.0 as f64 * own / other,
        };
        let after = self.blocks.all.partition_point(|block| block.first.step.0 as f64 <= step);
        after.saturating_sub(1).min(self.values.len() - 1)
    }

    /// The values on a scale on which their noise is about even.
    pub fn evened(&self, value: f64) -> f64 {
        if self.unit == Unit::Positive { value.max(f64::MIN_POSITIVE).ln() } else { value }
    }

    /// The standard deviation of the noise in these stretches of `values` on the even scale, and
    /// how many differences it is estimated from.
    pub fn noise(&self, stretches: &[Range<usize>]) -> (f64, usize) {
        let (mut slopes, mut bends) = (Vec::new(), Vec::new());
        for stretch in stretches {
            let values =
                Vec::from_iter(self.values[stretch.clone()].iter().map(|&it| self.evened(it)));
            slopes.extend(values.windows(2).map(|it| (it[1] - it[0]).abs()));
            bends.extend(values.windows(3).map(|it| (it[0] - 2.0 * it[1] + it[2]).abs()));
        }
        // Quantiles pass over a jump, but those of a few values are often far too low. The
        // divisors are those for normal noise.
        let spread = |sizes: &[f64], [by_quantile, by_mean]: [f64; 2]| {
            let mean = if sizes.len() <= FEW { mean(sizes) / by_mean } else { 0.0 };
            mean.max(quantile(sizes, 0.6) / by_quantile)
        };
        // A trend inflates the slopes, but not the bends.
        let by_bends = if bends.len() >= 3 { spread(&bends, [2.06, 1.95]) } else { f64::NAN };
        (spread(&slopes, [1.19, 1.13]).min(by_bends), slopes.len())
    }
}

/// Splits `values` into at most `max_blocks` blocks of equal length, and returns the median of each
/// block and the block length. Values after the last full block are ignored.
pub fn block_medians(values: &[f64], max_blocks: usize) -> (Vec<f64>, usize) {
    let length = values.len().div_ceil(max_blocks).max(1);
    (values.chunks_exact(length).map(median).collect(), length)
}
