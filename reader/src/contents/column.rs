//! Lossless, compact, append-only storage for the points of one series.
//!
//! Steps and wall times (as bit patterns) are predicted to go on at their last stride, and only
//! the error is kept. A point is a control byte, the two errors in as few bytes as they need, and
//! the value as an `f32` if that is exact. So a point at an even step, within two seconds of its
//! predicted time, takes five to eight bytes.

use std::mem;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::summary::{ChunkSummary, OpenSummary, Span, ValueSummary};
use crate::types::{Point, Step, WallTime};

/// Full chunks are shared between snapshots, so only the open one is ever copied.
const CHUNK_BYTES: usize = 8 << 10;
const MAX_POINT_BYTES: usize = 1 + 8 + 8 + 8;
/// Set in a control byte when the value takes eight bytes. Below it lie the two errors' sizes.
const WIDE: u8 = 1 << 6;
/// An error's size in bytes, by its three bits in the control byte.
const SIZES: [usize; 8] = [0, 1, 2, 3, 4, 5, 6, 8];
const MASKS: [u64; 8] = [0, !0 >> 56, !0 >> 48, !0 >> 40, !0 >> 32, !0 >> 24, !0 >> 16, !0];

/// Points in the order of writing. It is never empty.
#[derive(Clone, Debug)]
pub(crate) struct Column {
    /// Columns with one id are snapshots of one column, so the shorter is the start of the longer.
    id: u64,
    has_non_finite: bool,
    sealed: Vec<(ChunkSummary, Arc<[u8]>)>,
    sealed_count: usize,
    /// The last chunk, which takes new points. It is never empty either.
    open: Vec<u8>,
    open_summary: OpenSummary,
    steps: Predictor,
    times: Predictor,
    first: Point,
    last: Point,
}

/// How far a column has been read. Reading can go on from here without decoding a point again.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Place {
    column: u64,
    count: usize,
    chunk: usize,
    offset: usize,
    steps: Predictor,
    times: Predictor,
}

/// Consecutive points of a series, at least one and at most some 1,600.
#[derive(Clone, Copy)]
pub struct Chunk<'a> {
    span: &'a Span,
    values: Option<&'a ValueSummary>,
    bytes: &'a [u8],
}

impl<'a> Chunk<'a> {
    pub fn count(self) -> usize {
        self.span.count
    }

    pub fn min_step(self) -> Step {
        self.span.min_step
    }

    pub fn max_step(self) -> Step {
        self.span.max_step
    }

    /// `None` for the last chunk of a column, which is still open.
    pub fn values(self) -> Option<&'a ValueSummary> {
        self.values
    }

    /// Decodes the points, in the order of writing.
    #[inline]
    pub fn points(self) -> impl Iterator<Item = Point> + Clone + use<'a> {
        ChunkPoints { bytes: self.bytes, ..Default::default() }
    }
}

impl Column {
    pub fn new(first: Point) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let mut column = Self {
            id: NEXT_ID.fetch_add(1, Ordering::Relaxed),
            has_non_finite: false,
            sealed: Vec::new(),
            sealed_count: 0,
            open: Vec::with_capacity(128),
            open_summary: OpenSummary::EMPTY,
            steps: Predictor::default(),
            times: Predictor::default(),
            first,
            last: first,
        };
        column.push(first);
        column
    }

    /// `None` if there are no points.
    pub fn from_points(mut points: impl Iterator<Item = Point>) -> Option<Self> {
        let mut column = Self::new(points.next()?);
        points.for_each(|point| column.push(point));
        Some(column)
    }

    #[inline]
    pub fn push(&mut self, point: Point) {
        if self.open.len() + MAX_POINT_BYTES > CHUNK_BYTES {
            self.seal();
        }
        let step = self.steps.error_of(point.step.0 as u64);
        let time = self.times.error_of(point.wall_time.0.to_bits());
        let narrow = point.value as f32;
        let (wide, value, value_size) = if f64::from(narrow).to_bits() == point.value.to_bits() {
            (0, u64::from(narrow.to_bits()), 4)
        } else {
            (WIDE, point.value.to_bits(), 8)
        };
        let (step_code, time_code) = (size_code(step), size_code(time));
        // Copies of a fixed size are single instructions, so each part is written whole, and the
        // next overwrites what it does not need.
        let start = self.open.len();
        self.open.extend_from_slice(&[0; MAX_POINT_BYTES]);
        let bytes = &mut self.open[start..];
        bytes[0] = wide | (step_code << 3 | time_code) as u8;
        let mut size = 1;
        for (bits, used) in
            [(step, SIZES[step_code]), (time, SIZES[time_code]), (value, value_size)]
        {
            bytes[size..size + 8].copy_from_slice(&bits.to_le_bytes());
            size += used;
        }
        self.open.truncate(start + size);
        self.last = point;
        self.has_non_finite |= !point.value.is_finite();
        self.open_summary.add(point);
    }

    pub fn append(&mut self, later: Self) {
        if later.sealed.is_empty() && later.open.len() < CHUNK_BYTES / 32 {
            return later.iter().for_each(|point| self.push(point));
        }
        self.seal();
        self.sealed.extend(later.sealed);
        *self = Self {
            id: self.id,
            has_non_finite: self.has_non_finite || later.has_non_finite,
            sealed: mem::take(&mut self.sealed),
            sealed_count: self.sealed_count + later.sealed_count,
            first: self.first,
            ..later
        };
    }

    /// Frees the capacity reserved for more points.
    pub fn shrink_to_fit(&mut self) {
        // Shrinking in place would leave holes too small for the next file's columns to reuse.
        self.open = self.open.as_slice().into();
        self.open_summary.shrink_to_fit();
    }

    /// The points. Consuming them with `for_each` or `fold` is faster than with a `for` loop.
    pub fn iter(&self) -> impl Iterator<Item = Point> + Clone {
        self.chunks().flat_map(Chunk::points)
    }

    pub fn chunks(&self) -> impl DoubleEndedIterator<Item = Chunk<'_>> + Clone {
        let sealed = self.sealed.iter().map(|(summary, bytes)| Chunk {
            span: &summary.span,
            values: Some(&summary.values),
            bytes,
        });
        sealed.chain([Chunk { span: &self.open_summary.span, values: None, bytes: &self.open }])
    }

    pub fn start(&self) -> Place {
        Place { column: self.id, ..Place::default() }
    }

    /// How many points follow `place`. `None` if that is a place in another column.
    pub fn count_after(&self, place: &Place) -> Option<usize> {
        self.count().checked_sub(place.count).filter(|_| place.column == self.id)
    }

    /// Visits the points that follow `place`, which must be in this column, and moves it to the end.
    pub fn read_on(&self, place: &mut Place, mut visit: impl FnMut(Point)) {
        let sealed = self.sealed[place.chunk..].iter().map(|(_, bytes)| &**bytes);
        for (bytes, chunk) in sealed.chain([&*self.open]).zip(place.chunk..) {
            let Place { offset, steps, times, .. } =
                if chunk == place.chunk { *place } else { Place::default() };
            let mut points = ChunkPoints { bytes: &bytes[offset..], steps, times };
            points.by_ref().for_each(&mut visit);
            let ChunkPoints { steps, times, .. } = points;
            *place = Place { chunk, offset: bytes.len(), steps, times, ..*place };
        }
        place.count = self.count();
    }

    pub fn has_non_finite(&self) -> bool {
        self.has_non_finite
    }

    pub fn count(&self) -> usize {
        self.sealed_count + self.open_summary.span.count
    }

    pub fn first(&self) -> Point {
        self.first
    }

    pub fn last(&self) -> Point {
        self.last
    }

    /// The lowest and the highest step.
    pub fn step_range(&self) -> (Step, Step) {
        let Span { min_step, max_step, .. } = self.open_summary.span;
        self.sealed.iter().fold((min_step, max_step), |(min, max), (summary, _)| {
            (min.min(summary.span.min_step), max.max(summary.span.max_step))
        })
    }

    pub fn has_several_steps(&self) -> bool {
        self.first.step != self.last.step || {
            let (min, max) = self.step_range();
            min < max
        }
    }

    #[cold]
    fn seal(&mut self) {
        let summary =
            self.open_summary.seal(ChunkPoints { bytes: &self.open, ..Default::default() });
        // Most columns are short, and a `Vec` would otherwise start with room for four chunks.
        if self.sealed.len() < 4 {
            self.sealed.reserve_exact(1);
        }
        self.sealed.push((summary, self.open.as_slice().into()));
        self.sealed_count += summary.span.count;
        self.open.clear();
        (self.steps, self.times) = Default::default();
    }
}

#[inline]
fn size_code(error: u64) -> usize {
    ((71 - error.leading_zeros() as usize) / 8).min(7)
}

#[derive(Clone, Copy, Debug, Default)]
struct Predictor {
    last: u64,
    stride: u64,
}

// Errors are zigzag-coded, so that small ones of either sign have few bytes.
impl Predictor {
    #[inline]
    fn error_of(&mut self, actual: u64) -> u64 {
        let stride = actual.wrapping_sub(self.last);
        let error = stride.wrapping_sub(self.stride) as i64;
        *self = Self { last: actual, stride };
        (error << 1 ^ error >> 63) as u64
    }

    #[inline]
    fn correct(&mut self, error: u64) -> u64 {
        self.stride = self.stride.wrapping_add(error >> 1 ^ (error & 1).wrapping_neg());
        self.last = self.last.wrapping_add(self.stride);
        self.last
    }
}

#[derive(Clone, Default)]
struct ChunkPoints<'a> {
    bytes: &'a [u8],
    steps: Predictor,
    times: Predictor,
}

/// The last few bytes of a chunk, padded to the size of the largest point.
#[cold]
fn padded(bytes: &[u8]) -> [u8; MAX_POINT_BYTES] {
    std::array::from_fn(|index| bytes.get(index).copied().unwrap_or(0))
}

impl Iterator for ChunkPoints<'_> {
    type Item = Point;

    // Unless this is inlined, each point is returned through memory, which stalls the loop.
    #[inline(always)]
    fn next(&mut self) -> Option<Point> {
        let control = *self.bytes.first()?;
        let bytes = match self.bytes.first_chunk() {
            Some(bytes) => bytes,
            None => &padded(self.bytes),
        };
        let word =
            |at: usize| bytes[at..].first_chunk().map_or(0, |&word| u64::from_le_bytes(word));
        let [step_code, time_code] = [control >> 3 & 7, control & 7].map(usize::from);
        let time_at = 1 + SIZES[step_code];
        let value_at = time_at + SIZES[time_code];
        let (step, time) = (word(1) & MASKS[step_code], word(time_at) & MASKS[time_code]);
        let (value, size) = match control & WIDE {
            0 => (f32::from_bits(word(value_at) as u32).into(), 4),
            _ => (f64::from_bits(word(value_at)), 8),
        };
        self.bytes = &self.bytes[value_at + size..];
        Some(Point {
            step: Step(self.steps.correct(step) as i64),
            wall_time: WallTime(f64::from_bits(self.times.correct(time))),
            value,
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn column(points: &[Point]) -> Column {
        let mut column = Column::new(points[0]);
        points[1..].iter().for_each(|&point| column.push(point));
        column
    }

    fn bits(point: Point) -> (i64, u64, u64) {
        (point.step.0, point.wall_time.0.to_bits(), point.value.to_bits())
    }

    fn point() -> impl Strategy<Value = Point> {
        let any_float = || any::<u64>().prop_map(f64::from_bits);
        let step = prop_oneof![0..3i64, (any::<i64>(), 0..64).prop_map(|(n, shift)| n >> shift)];
        let time = prop_oneof![1.7e9..1.7e9 + 10.0, any_float()];
        let value = prop_oneof![prop::num::f32::ANY.prop_map(f64::from), any_float()];
        (step, time, value).prop_map(|(step, time, value)| Point {
            step: Step(step),
            wall_time: WallTime(time),
            value,
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 32, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn keeps_every_bit_however_it_was_joined(
            parts in prop::collection::vec(
                prop_oneof![1..5usize, 1..1000usize].prop_flat_map(|n| prop::collection::vec(point(), n)),
                1..5,
            ),
        ) {
            let mut joined = column(&parts[0]);
            let (mut place, mut followed) = (joined.start(), Vec::new());
            for part in &parts[1..] {
                joined.read_on(&mut place, |point| followed.push(bits(point)));
                joined.append(column(part));
                prop_assert_eq!(joined.count_after(&place), Some(part.len()));
            }
            joined.read_on(&mut place, |point| followed.push(bits(point)));
            let all = parts.concat();
            prop_assert!(followed.into_iter().eq(all.iter().copied().map(bits)));
            prop_assert_eq!(column(&all).count_after(&place), None);
            prop_assert_eq!(joined.has_non_finite(), all.iter().any(|point| !point.value.is_finite()));
            prop_assert!(joined.iter().map(bits).eq(all.iter().copied().map(bits)));
            prop_assert_eq!(joined.count(), all.len());
            prop_assert_eq!(bits(joined.first()), bits(all[0]));
            prop_assert_eq!(bits(joined.last()), bits(all[all.len() - 1]));
            prop_assert_eq!(Some(joined.step_range().0), all.iter().map(|point| point.step).min());
            prop_assert_eq!(Some(joined.step_range().1), all.iter().map(|point| point.step).max());
            for chunk in joined.chunks() {
                let steps = || chunk.points().map(|point| point.step);
                prop_assert_eq!(chunk.count(), steps().count());
                prop_assert_eq!((Some(chunk.min_step()), Some(chunk.max_step())), (steps().min(), steps().max()));
            }
        }
    }

    #[test]
    fn a_usual_point_takes_at_most_eight_bytes() {
        let point = |i: i32| Point {
            step: Step(i64::from(10 * i)),
            wall_time: WallTime(1.7e9 + f64::from(i) + f64::from(i).sin() / 50.0),
            value: (1.0 / i as f32).into(),
        };
        let column = column(&(0..100_000).map(point).collect::<Vec<_>>());
        let bytes =
            column.sealed.iter().map(|(_, bytes)| bytes.len()).sum::<usize>() + column.open.len();
        assert!(bytes <= 8 * column.count(), "{bytes} bytes");
    }
}
