//! What is known of a chunk without decoding it. A summary takes 160 bytes, a tenth of a byte or
//! so for each point.

use crate::types::{Point, Step, WallTime};

/// Describes a sealed chunk, which has fewer than 65,536 points.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ChunkSummary {
    pub span: Span,
    pub values: ValueSummary,
}

/// How many points a chunk has, and at which steps.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Span {
    pub count: usize,
    pub min_step: Step,
    pub max_step: Step,
}

/// The ends, extremes and sums of a chunk. In the sums, `u` is a point's position in the chunk's
/// range of steps, from -1/2 to 1/2. Sums that overflowed are not finite.
#[derive(Clone, Copy, Debug)]
pub struct ValueSummary {
    /// The wall time and value of the first point, and of the last.
    pub first: (WallTime, f64),
    pub last: (WallTime, f64),
    /// The first point with the lowest value, and the first with the highest. NaN is neither.
    /// Only the value is meaningful if it is not finite.
    pub extremes: [Point; 2],
    /// How many points come before each extreme.
    pub extreme_indexes: [u16; 2],
    /// The mean of the finite values.
    pub mean: f64,
    /// The sum of `(value - mean) / spread` over the finite values before each extreme.
    pub sums_before: [f32; 2],
    /// The sums of `u`, `u²` and `u³` over the finite values.
    pub step_moments: [f32; 3],
    /// The same sums, with each term multiplied by `(value - mean) / spread`.
    pub value_moments: [f32; 3],
    /// The smallest rise from one step to the next, saturated. It is negative if steps decrease.
    pub min_stride: i32,
    pub nan: u16,
    pub infinite: u16,
    /// Whether wall times never decrease, and none is NaN.
    pub has_sorted_times: bool,
}

impl ValueSummary {
    /// The distance from the lowest value to the highest.
    pub fn spread(&self) -> f64 {
        self.extremes[1].value - self.extremes[0].value
    }
}

impl ChunkSummary {
    pub fn of(points: impl Iterator<Item = Point>) -> Self {
        let mut open = OpenSummary { span: Span::EMPTY, sums: Some(Box::default()) };
        points.for_each(|point| open.add(point));
        open.seal(std::iter::empty())
    }
}

impl Span {
    const EMPTY: Self = Self { count: 0, min_step: Step::MAX, max_step: Step::MIN };
}

/// Describes the chunk that takes new points. Most columns never fill one, so sums are kept only
/// from a column's second chunk on.
#[derive(Clone, Debug)]
pub(crate) struct OpenSummary {
    pub span: Span,
    sums: Option<Box<Sums>>,
}

impl OpenSummary {
    pub const EMPTY: Self = Self { span: Span::EMPTY, sums: None };

    #[inline]
    pub fn add(&mut self, point: Point) {
        let span = &mut self.span;
        if let Some(sums) = &mut self.sums {
            sums.add(point, span.count);
        }
        span.count += 1;
        span.min_step = span.min_step.min(point.step);
        span.max_step = span.max_step.max(point.step);
    }

    /// Ends the chunk and begins an empty one. `points` are the chunk's, and are read only if no
    /// sums were kept.
    pub fn seal(&mut self, points: impl Iterator<Item = Point>) -> ChunkSummary {
        let sums = self.sums.get_or_insert_with(|| {
            let mut sums = Box::<Sums>::default();
            points.enumerate().for_each(|(index, point)| sums.add(point, index));
            sums
        });
        let span = std::mem::replace(&mut self.span, Span::EMPTY);
        ChunkSummary { span, values: sums.finish(span) }
    }

    /// Frees the sums, which sealing can compute again.
    pub fn shrink_to_fit(&mut self) {
        self.sums = None;
    }
}

/// Steps and values are measured from the chunk's first point, which keeps the sums precise.
#[derive(Clone, Debug, Default)]
struct Sums {
    first: Point,
    last: Point,
    origin: f64,
    extremes: [Extreme; 2],
    /// The sums of the step's powers from 1 to 3.
    steps: [f64; 3],
    /// The sums of the value times the step's powers from 0 to 3.
    values: [f64; 4],
    min_stride: i64,
    nan: u16,
    infinite: u16,
    has_sorted_times: bool,
}

#[derive(Clone, Copy, Debug, Default)]
struct Extreme {
    point: Point,
    index: u16,
    finite_before: u16,
    sum_before: f64,
}

impl Sums {
    #[cold]
    fn starting_at(first: Point) -> Self {
        let beaten = |value| Extreme { point: Point { value, ..first }, ..Extreme::default() };
        Self {
            first,
            origin: if first.value.is_finite() { first.value } else { 0.0 },
            extremes: [beaten(f64::INFINITY), beaten(f64::NEG_INFINITY)],
            min_stride: i64::MAX,
            has_sorted_times: !first.wall_time.0.is_nan(),
            ..Self::default()
        }
    }

    #[inline]
    fn add(&mut self, point: Point, index: usize) {
        if index == 0 {
            *self = Self::starting_at(point);
        } else {
            self.min_stride = self.min_stride.min(point.step.0.saturating_sub(self.last.step.0));
            self.has_sorted_times &= point.wall_time >= self.last.wall_time;
        }
        self.last = point;
        if point.value < self.extremes[0].point.value {
            self.extremes[0] = self.extreme(point, index);
        }
        if point.value > self.extremes[1].point.value {
            self.extremes[1] = self.extreme(point, index);
        }
        if point.value.is_finite() {
            let step = point.step.0.wrapping_sub(self.first.step.0) as f64;
            let (value, square) = (point.value - self.origin, step * step);
            let powers = [step, square, square * step];
            self.values[0] += value;
            for (index, power) in powers.into_iter().enumerate() {
                self.steps[index] += power;
                self.values[index + 1] += value * power;
            }
        } else if point.value.is_nan() {
            self.nan += 1;
        } else {
            self.infinite += 1;
        }
    }

    #[inline]
    fn extreme(&self, point: Point, index: usize) -> Extreme {
        let (index, sum_before) = (index as u16, self.values[0]);
        Extreme { point, index, finite_before: index - self.nan - self.infinite, sum_before }
    }

    fn finish(&self, span: Span) -> ValueSummary {
        let finite = (span.count - usize::from(self.nan + self.infinite)) as f64;
        let mean = self.values[0] / finite;
        let spread = self.extremes[1].point.value - self.extremes[0].point.value;
        let scaled = |sum: f64| if spread == 0.0 { 0.0 } else { (sum / spread) as f32 };
        let length = span.max_step.0.abs_diff(span.min_step.0).max(1) as f64;
        let steps = centred([finite, self.steps[0], self.steps[1], self.steps[2]], length);
        let values = centred(self.values, length);
        ValueSummary {
            first: (self.first.wall_time, self.first.value),
            last: (self.last.wall_time, self.last.value),
            extremes: self.extremes.map(|extreme| extreme.point),
            extreme_indexes: self.extremes.map(|extreme| extreme.index),
            mean: self.origin + mean,
            sums_before: (self.extremes)
                .map(|at| scaled(at.sum_before - mean * f64::from(at.finite_before))),
            step_moments: steps.map(|moment| moment as f32),
            value_moments: [0, 1, 2].map(|power| scaled(values[power] - mean * steps[power])),
            min_stride: self.min_stride.clamp(i32::MIN.into(), i32::MAX.into()) as i32,
            nan: self.nan,
            infinite: self.infinite,
            has_sorted_times: self.has_sorted_times,
        }
    }
}

/// From sums over the powers 0 to 3 of `t`, the sums over the powers 1 to 3 of `t / length - 1/2`.
fn centred(sums: [f64; 4], length: f64) -> [f64; 3] {
    let [a, b, c, d] = [0, 1, 2, 3].map(|power| sums[power] / length.powi(power as i32));
    [b - a / 2.0, c - b + a / 4.0, d - 1.5 * c + 0.75 * b - a / 8.0]
}

/// The form in which a summary is stored. A change to it needs a new version of the cache.
impl ChunkSummary {
    pub const WORDS: usize = 20;

    pub fn to_words(self) -> [u64; Self::WORDS] {
        let Self { span, values } = self;
        let pair = |a: f32, b: f32| u64::from(a.to_bits()) << 32 | u64::from(b.to_bits());
        let ([low, high], [at_low, at_high]) = (values.extremes, values.extreme_indexes);
        let counts = [at_low, at_high, values.nan, values.infinite];
        [
            span.count as u64,
            span.min_step.0 as u64,
            span.max_step.0 as u64,
            values.first.0.0.to_bits(),
            values.first.1.to_bits(),
            values.last.0.0.to_bits(),
            values.last.1.to_bits(),
            low.step.0 as u64,
            low.wall_time.0.to_bits(),
            low.value.to_bits(),
            high.step.0 as u64,
            high.wall_time.0.to_bits(),
            high.value.to_bits(),
            values.mean.to_bits(),
            pair(values.sums_before[0], values.sums_before[1]),
            pair(values.step_moments[0], values.value_moments[0]),
            pair(values.step_moments[1], values.value_moments[1]),
            pair(values.step_moments[2], values.value_moments[2]),
            counts.into_iter().fold(0, |word, count| word << 16 | u64::from(count)),
            u64::from(values.has_sorted_times) << 32 | u64::from(values.min_stride as u32),
        ]
    }

    pub fn from_words(words: [u64; Self::WORDS]) -> Self {
        let (step, float) = (|at: usize| Step(words[at] as i64), |at| f64::from_bits(words[at]));
        let half = |at: usize, shift: u32| f32::from_bits((words[at] >> shift) as u32);
        let point =
            |at| Point { step: step(at), wall_time: WallTime(float(at + 1)), value: float(at + 2) };
        let [at_low, at_high, nan, infinite] = [48, 32, 16, 0].map(|by| (words[18] >> by) as u16);
        Self {
            span: Span { count: words[0] as usize, min_step: step(1), max_step: step(2) },
            values: ValueSummary {
                first: (WallTime(float(3)), float(4)),
                last: (WallTime(float(5)), float(6)),
                extremes: [point(7), point(10)],
                extreme_indexes: [at_low, at_high],
                mean: float(13),
                sums_before: [half(14, 32), half(14, 0)],
                step_moments: [15, 16, 17].map(|at| half(at, 32)),
                value_moments: [15, 16, 17].map(|at| half(at, 0)),
                min_stride: words[19] as i32,
                nan,
                infinite,
                has_sorted_times: words[19] >> 32 != 0,
            },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_summary_is_small_and_survives_being_stored() {
        let point = |i: i32| Point {
            step: Step(i64::from(i * (40 - i))),
            wall_time: WallTime(f64::from(i)),
            value: if i % 7 == 3 { f64::NAN } else { f64::from(i).sin() },
        };
        let summary = ChunkSummary::of((0..30).map(point));
        let stored = ChunkSummary::from_words(summary.to_words());
        assert_eq!(format!("{stored:?}"), format!("{summary:?}"));
        assert_eq!(size_of::<ChunkSummary>(), 160);
    }
}
