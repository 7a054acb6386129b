//! Append-only storage for the points of one series, as a list of chunks.

use std::mem;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use serde::{Deserialize, Serialize};

use super::chunk::{Chunk, SealedChunk};
use super::encoding::{Decoder, DecoderState, Encoder, MAX_POINT_BYTES};
use super::summary::{OpenSummary, Span};
use crate::types::{Point, Step};

/// Full chunks are shared between snapshots, so only the open one is ever copied.
pub(crate) const CHUNK_BYTES: usize = 8 << 10;
/// Fewer bytes than this take less memory than a sealed chunk's description.
const MIN_TAIL_BYTES: usize = 128;

/// Points in the order of writing. It is never empty.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Column {
    /// Columns with one id are snapshots of one column, so the shorter is the start of the longer.
    #[serde(skip, default = "next_id")]
    id: u64,
    has_non_finite: bool,
    sealed: Vec<Arc<SealedChunk>>,
    /// The last chunk, which takes new points. It may be empty.
    open: Encoder,
    open_summary: OpenSummary,
    /// Of the sealed chunks.
    span: Span,
    first: Point,
    last: Point,
}

fn next_id() -> u64 {
    static NEXT_ID: AtomicU64 = AtomicU64::new(0);
    NEXT_ID.fetch_add(1, Ordering::Relaxed)
}

/// How far a column has been read. Reading can go on from here without decoding a point again.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Place {
    column: u64,
    count: usize,
    chunk: usize,
    in_chunk: DecoderState,
}

impl Column {
    pub fn new(first: Point) -> Self {
        let mut column = Self {
            id: next_id(),
            has_non_finite: false,
            sealed: Vec::new(),
            open: Encoder::default(),
            open_summary: OpenSummary::EMPTY,
            span: Span::EMPTY,
            first,
            last: first,
        };
        column.open.bytes.reserve(MIN_TAIL_BYTES);
        column.push(first);
        column
    }

    /// `None` if there are no points.
    pub fn from_points(mut points: impl Iterator<Item = Point>) -> Option<Self> {
        let mut column = Self::new(points.next()?);
        points.for_each(|point| column.push(point));
        Some(column)
    }

    // Unless this is inlined, each point is passed through memory, which stalls the decoder.
    #[inline(always)]
    pub fn push(&mut self, point: Point) {
        if self.open.bytes.len() + MAX_POINT_BYTES > CHUNK_BYTES {
            self.seal();
        }
        self.open.push(point);
        self.open_summary.add(point);
        self.last = point;
        self.has_non_finite |= !point.value.is_finite();
    }

    pub fn append(&mut self, later: Self) {
        let size = self.open.bytes.len() + later.open.bytes.len() + 2 * MAX_POINT_BYTES;
        if later.sealed.is_empty() && size <= CHUNK_BYTES {
            self.open.append(&later.open);
            self.open_summary.append(&later.open_summary);
        } else {
            self.seal();
            self.sealed.extend(later.sealed);
            self.span = self.span.joined(later.span);
            (self.open, self.open_summary) = (later.open, later.open_summary);
        }
        self.last = later.last;
        self.has_non_finite |= later.has_non_finite;
    }

    /// Frees the capacity reserved for more points.
    pub fn shrink_to_fit(&mut self) {
        // Shrinking in place would leave holes too small for the next file's columns to reuse.
        self.open.bytes = self.open.bytes.as_slice().into();
        self.open_summary.shrink_to_fit();
    }

    /// Seals the open chunk although it is not full, so that it can leave memory.
    pub fn seal_tail(&mut self) {
        if self.open.bytes.len() >= MIN_TAIL_BYTES {
            self.seal();
            self.shrink_to_fit();
        }
    }

    pub fn sealed(&self) -> &[Arc<SealedChunk>] {
        &self.sealed
    }

    /// For moving the chunks' bytes.
    pub fn sealed_mut(&mut self) -> &mut [Arc<SealedChunk>] {
        &mut self.sealed
    }

    /// The size of the encoded points in bytes, wherever they lie.
    pub fn size(&self) -> usize {
        let sealed = self.sealed.iter().map(|chunk| chunk.extent.len as usize);
        sealed.sum::<usize>() + self.open.bytes.len()
    }

    /// The points. Consuming them with `for_each` or `fold` is faster than with a `for` loop.
    pub fn iter(&self) -> impl Iterator<Item = Point> + Clone {
        self.chunks().flat_map(Chunk::points)
    }

    pub fn chunks(&self) -> impl DoubleEndedIterator<Item = Chunk<'_>> + Clone {
        self.chunks_from(0)
    }

    /// The chunks from the one with this index on, which is at most the number of sealed ones.
    pub fn chunks_from(&self, index: usize) -> impl DoubleEndedIterator<Item = Chunk<'_>> + Clone {
        let open = Chunk::open(&self.open_summary.span, &self.open.bytes);
        let sealed = self.sealed[index..].iter().map(|chunk| Chunk::sealed(chunk));
        sealed.chain(Some(open).filter(|open| open.count() > 0))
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
        let mut at = place.in_chunk;
        for chunk in self.chunks_from(place.chunk) {
            let mut points = Decoder::new(chunk.bytes());
            points.at = mem::take(&mut at);
            points.by_ref().for_each(&mut visit);
            place.in_chunk = points.at;
        }
        if self.open.bytes.is_empty() {
            place.in_chunk = DecoderState::default();
        }
        (place.chunk, place.count) = (self.sealed.len(), self.count());
    }

    pub fn has_non_finite(&self) -> bool {
        self.has_non_finite
    }

    pub fn count(&self) -> usize {
        self.span.count + self.open_summary.span.count
    }

    pub fn first(&self) -> Point {
        self.first
    }

    pub fn last(&self) -> Point {
        self.last
    }

    /// The lowest and the highest step.
    pub fn step_range(&self) -> (Step, Step) {
        let Span { min_step, max_step, .. } = self.span.joined(self.open_summary.span);
        (min_step, max_step)
    }

    pub fn has_several_steps(&self) -> bool {
        let (min, max) = self.step_range();
        min < max
    }

    #[cold]
    fn seal(&mut self) {
        let bytes = &self.open.bytes;
        if bytes.is_empty() {
            return;
        }
        // A short series is decoded as quickly as its summary would be computed.
        let is_short = self.sealed.is_empty() && bytes.len() < CHUNK_BYTES / 2;
        let values = (!is_short).then(|| self.open_summary.values(Decoder::new(bytes)));
        let span = mem::replace(&mut self.open_summary.span, Span::EMPTY);
        // Most columns are short, and a `Vec` would otherwise start with room for four chunks.
        if self.sealed.len() < 4 {
            self.sealed.reserve_exact(1);
        }
        self.sealed.push(SealedChunk::new(span, values, bytes.as_slice().into()).into());
        self.span = self.span.joined(span);
        self.open.clear();
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::types::WallTime;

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
                let mut later = column(part);
                if part.len() % 3 == 0 {
                    later.seal_tail();
                }
                joined.append(later);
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
                prop_assert_eq!(Some(bits(chunk.first())), chunk.points().next().map(bits));
                if let Some(summary) = chunk.values() {
                    let values = || chunk.points().map(|point| point.value);
                    prop_assert_eq!(summary.min, values().fold(f64::INFINITY, f64::min));
                    prop_assert_eq!(summary.max, values().fold(f64::NEG_INFINITY, f64::max));
                    prop_assert_eq!(summary.is_finite, values().all(f64::is_finite));
                }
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
        let bytes = column.size();
        assert!(bytes <= 8 * column.count(), "{bytes} bytes");
    }
}
