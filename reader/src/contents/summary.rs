//! What is known of a chunk without decoding it.

use serde::{Deserialize, Serialize};

use crate::types::{Point, Step, WallTime};

/// How many points there are, and at which steps.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Span {
    pub count: usize,
    pub min_step: Step,
    pub max_step: Step,
}

impl Span {
    pub const EMPTY: Self = Self { count: 0, min_step: Step::MAX, max_step: Step::MIN };

    #[inline]
    pub fn joined(self, other: Self) -> Self {
        Self {
            count: self.count + other.count,
            min_step: self.min_step.min(other.min_step),
            max_step: self.max_step.max(other.max_step),
        }
    }
}

/// The end, extremes and sums of a chunk. The sums have a meaning only if the values are finite and
/// the steps rise, and are not finite if they overflowed. In them, `u` is a point's position in the
/// chunk's range of steps, from -1/2 to 1/2.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct ValueSummary {
    /// The wall time and value of the last point.
    pub last: (WallTime, f64),
    /// The lowest and highest value. NaN is neither, so with only NaNs `min` is above `max`.
    pub min: f64,
    pub max: f64,
    pub mean: f64,
    /// The sums of `u`, `u²` and `u³`.
    pub step_moments: [f32; 3],
    /// The same sums, with each term multiplied by `(value - mean) / (max - min)`.
    pub value_moments: [f32; 3],
    /// The smallest rise from one step to the next, saturated. It is negative if steps decrease.
    pub min_stride: i32,
    /// Whether every value is finite.
    pub is_finite: bool,
    /// Whether wall times never decrease, and none is NaN.
    pub has_sorted_times: bool,
}

/// Describes the chunk that takes new points. Most columns never fill one, so sums are kept only
/// from a column's second chunk on.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct OpenSummary {
    pub span: Span,
    #[serde(skip)]
    sums: Option<Box<Sums>>,
}

impl OpenSummary {
    pub const EMPTY: Self = Self { span: Span::EMPTY, sums: None };

    #[inline(always)]
    pub fn add(&mut self, point: Point) {
        if let Some(sums) = &mut self.sums {
            sums.add(point, self.span.count == 0);
        }
        self.span = self.span.joined(Span { count: 1, min_step: point.step, max_step: point.step });
    }

    pub fn append(&mut self, later: &Self) {
        *self = Self { span: self.span.joined(later.span), sums: None };
    }

    /// `points` are the chunk's, and are read only if no sums were kept.
    pub fn values(&mut self, points: impl Iterator<Item = Point>) -> ValueSummary {
        let sums = self.sums.get_or_insert_with(|| {
            let mut sums = Box::<Sums>::default();
            points.enumerate().for_each(|(index, point)| sums.add(point, index == 0));
            sums
        });
        sums.finish(self.span)
    }

    /// Frees the sums, which can be computed again.
    pub fn shrink_to_fit(&mut self) {
        self.sums = None;
    }
}

/// Steps and values are measured from the chunk's first point, which keeps the sums precise.
#[derive(Clone, Debug, Default)]
struct Sums {
    first: Point,
    last: Point,
    min: f64,
    max: f64,
    /// The sums of the step's powers from 1 to 3.
    steps: [f64; 3],
    /// The sums of the value times the step's powers from 0 to 3.
    values: [f64; 4],
    min_stride: i64,
    is_finite: bool,
    has_sorted_times: bool,
}

impl Sums {
    #[cold]
    fn start_at(&mut self, step: Step, wall_time: WallTime, value: f64) {
        let first = Point { step, wall_time, value };
        *self = Self {
            first,
            min: f64::INFINITY,
            max: f64::NEG_INFINITY,
            min_stride: i64::MAX,
            is_finite: true,
            has_sorted_times: !first.wall_time.0.is_nan(),
            ..Self::default()
        }
    }

    #[inline(always)]
    fn add(&mut self, point: Point, is_first: bool) {
        if is_first {
            self.start_at(point.step, point.wall_time, point.value);
        } else {
            self.min_stride = self.min_stride.min(point.step.0.saturating_sub(self.last.step.0));
            self.has_sorted_times &= point.wall_time >= self.last.wall_time;
        }
        self.last = point;
        self.min = if point.value < self.min { point.value } else { self.min };
        self.max = if point.value > self.max { point.value } else { self.max };
        self.is_finite &= point.value.is_finite();
        let step = point.step.0.wrapping_sub(self.first.step.0) as f64;
        let (value, square) = (point.value - self.first.value, step * step);
        self.values[0] += value;
        for (index, power) in [step, square, square * step].into_iter().enumerate() {
            self.steps[index] += power;
            self.values[index + 1] += value * power;
        }
    }

    fn finish(&self, span: Span) -> ValueSummary {
        let (count, spread) = (span.count as f64, self.max - self.min);
        let mean = self.values[0] / count;
        let scaled = |sum: f64| if spread == 0.0 { 0.0 } else { (sum / spread) as f32 };
        let length = span.max_step.0.abs_diff(span.min_step.0).max(1) as f64;
        let steps = centred([count, self.steps[0], self.steps[1], self.steps[2]], length);
        let values = centred(self.values, length);
        ValueSummary {
            last: (self.last.wall_time, self.last.value),
            min: self.min,
            max: self.max,
            mean: self.first.value + mean,
            step_moments: steps.map(|moment| moment as f32),
            value_moments: [0, 1, 2].map(|power| scaled(values[power] - mean * steps[power])),
            min_stride: self.min_stride.clamp(i32::MIN.into(), i32::MAX.into()) as i32,
            is_finite: self.is_finite,
            has_sorted_times: self.has_sorted_times,
        }
    }
}

/// From sums over the powers 0 to 3 of `t`, the sums over the powers 1 to 3 of `t / length - 1/2`.
fn centred(sums: [f64; 4], length: f64) -> [f64; 3] {
    let [a, b, c, d] = [0, 1, 2, 3].map(|power| sums[power] / length.powi(power as i32));
    [b - a / 2.0, c - b + a / 4.0, d - 1.5 * c + 0.75 * b - a / 8.0]
}
