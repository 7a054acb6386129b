//! Finds the places where a loss jumped far above its noise, and follows each until it is back.

use scopeboard_reader::Point;

use crate::answers::statistics::{quantile, tail};

/// The minimum height of a jump, in multiples of the local noise.
pub const MIN_SCORE: f64 = 8.0;
/// The minimum height on a logarithmic scale.
const MIN_LOG_SCORE: f64 = 4.0;
/// The fewest and the most values that a baseline is made of.
const MIN_WINDOW: usize = 8;
const MAX_WINDOW: usize = 100;
/// Fewer values than this give an unreliable estimate of the noise.
const NOISE_SAMPLES: usize = 30;
/// Only the highest jumps are kept.
const MAX_KEPT: usize = 16;

/// Statistics of the values near a point. `noise` is the distance from the median to the 90th
/// percentile, and at least 1% of the median.
#[derive(Clone, Copy, Debug, Default)]
pub struct Baseline {
    pub median: f64,
    pub highest: f64,
    noise: f64,
}

impl Baseline {
    fn of(values: &[f64]) -> Self {
        let [median, high, highest] = [0.5, 0.9, 1.0].map(|fraction| quantile(values, fraction));
        Self { median, highest, noise: (high - median).max(median.abs() / 100.0) }
    }

    /// How far `value` is above the median, in multiples of the noise. With a tiny batch the noise
    /// is multiplicative, so a positive loss must also stand out on a logarithmic scale.
    fn score(self, value: f64) -> f64 {
        let linear_score = (value - self.median) / self.noise;
        if self.median <= 0.0 || value <= self.median {
            return linear_score;
        }
        let log_score = (value / self.median).ln() / (self.noise / self.median).ln_1p();
        linear_score.min(log_score * MIN_SCORE / MIN_LOG_SCORE)
    }
}

#[derive(Clone, Debug)]
pub struct Jump {
    pub peak: Point,
    /// How many points came before the jump, and before its peak.
    pub start: usize,
    pub peak_index: usize,
    pub baseline: Baseline,
    /// How many points the loss took to recover, or `None` if it has not recovered.
    pub length: Option<usize>,
    pub follows_restart: bool,
    pub score: f64,
    /// The values before the jump and after its end. Low noise on one side may be chance.
    around: Vec<f64>,
    /// How many more values it waits for, to recover and then to fill `around`.
    patience: usize,
}

#[derive(Clone, Debug, Default)]
pub struct Jumps {
    pub all: Vec<Jump>,
    recent: Vec<f64>,
    count: usize,
    baseline: Baseline,
    /// The index at which the baseline is next computed.
    renewal: usize,
}

impl Jumps {
    pub fn push(&mut self, point: Point, follows_restart: bool) {
        let (index, window) = (self.count, (self.count / 3).clamp(MIN_WINDOW, MAX_WINDOW));
        let mut is_in_jump = false;
        for jump in self.all.iter_mut().filter(|jump| jump.patience > 0) {
            is_in_jump |= jump.length.is_none() && index < jump.start + window;
            jump.follow(point, index);
        }
        if index >= MIN_WINDOW && !is_in_jump {
            if index >= self.renewal {
                self.baseline = Baseline::of(tail(&self.recent, window));
                self.renewal = index + window / 4;
            }
            if point.value - self.baseline.median > MIN_SCORE * self.baseline.noise {
                self.begin(point, follows_restart);
            }
        }
        if self.recent.len() == 2 * MAX_WINDOW {
            self.recent.drain(..MAX_WINDOW);
        }
        self.recent.push(point.value);
        self.count += 1;
    }

    fn begin(&mut self, peak: Point, follows_restart: bool) {
        if self.all.len() == MAX_KEPT {
            let scores = self.all.iter().map(|jump| jump.score).zip(0..);
            self.all.remove(scores.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(0, |(_, at)| at));
        }
        let mut jump = Jump {
            peak,
            start: self.count,
            peak_index: self.count,
            baseline: self.baseline,
            length: None,
            follows_restart,
            score: 0.0,
            around: tail(&self.recent, NOISE_SAMPLES).into(),
            patience: (self.count / 2).max(NOISE_SAMPLES),
        };
        jump.rate();
        self.all.push(jump);
        self.renewal = 0;
    }
}

impl Jump {
    /// The loss has recovered when 90% of the jump's height is gone.
    fn follow(&mut self, point: Point, index: usize) {
        let Baseline { median, noise, .. } = self.baseline;
        if self.length.is_none() && point.value > self.peak.value {
            (self.peak, self.peak_index) = (point, index);
            self.rate();
        }
        let near = (self.peak.value - median).min(10.0 * median.abs().max(noise)) / 10.0;
        if self.length.is_none() && point.value - median <= near.max(2.0 * noise) {
            (self.length, self.patience) = (Some(index - self.start), NOISE_SAMPLES);
        }
        self.patience -= 1;
        if self.length.is_some() {
            self.around.push(point.value);
            self.rate();
        }
    }

    fn rate(&mut self) {
        let penalty = if self.around.len() < NOISE_SAMPLES { 2.0 } else { 1.0 };
        let scores =
            [self.baseline, Baseline::of(&self.around)].map(|of| of.score(self.peak.value));
        self.score = scores[0].min(scores[1]) / penalty;
    }
}
