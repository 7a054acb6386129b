//! The lossless encoding of a chunk's points.
//!
//! Steps and wall times (as bit patterns) are predicted to go on at their last stride, and only
//! the error is kept. A point is a control byte, the two errors in as few bytes as they need, and
//! the value as an `f32` if that is exact. So a point at an even step, within two seconds of its
//! predicted time, takes five to eight bytes.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::types::{Point, Step, WallTime};

pub(super) const MAX_POINT_BYTES: usize = 1 + 8 + 8 + 8;
/// Set in a control byte when the value takes eight bytes. Below it lie the two errors' sizes.
const WIDE: u8 = 1 << 6;
/// An error's size in bytes, by its three bits in the control byte.
const SIZES: [usize; 8] = [0, 1, 2, 3, 4, 5, 6, 8];
/// A point's size by its control byte. One lookup is the shortest way to the next point.
const POINT_SIZES: [u8; 256] = {
    let (mut sizes, mut control) = ([0; 256], 0);
    while control < 256 {
        let value = if control as u8 & WIDE == 0 { 4 } else { 8 };
        sizes[control] = (1 + SIZES[control >> 3 & 7] + SIZES[control & 7] + value) as u8;
        control += 1;
    }
    sizes
};
const MASKS: [u64; 8] = [0, !0 >> 56, !0 >> 48, !0 >> 40, !0 >> 32, !0 >> 24, !0 >> 16, !0];

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Encoder {
    pub bytes: Vec<u8>,
    steps: Predictor,
    times: Predictor,
}

impl Encoder {
    #[inline(always)]
    pub fn push(&mut self, point: Point) {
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
        let start = self.bytes.len();
        self.bytes.extend_from_slice(&[0; MAX_POINT_BYTES]);
        let bytes = &mut self.bytes[start..];
        bytes[0] = wide | (step_code << 3 | time_code) as u8;
        let mut size = 1;
        for (bits, used) in
            [(step, SIZES[step_code]), (time, SIZES[time_code]), (value, value_size)]
        {
            bytes[size..size + 8].copy_from_slice(&bits.to_le_bytes());
            size += used;
        }
        self.bytes.truncate(start + size);
    }

    /// Has the effect of pushing each of `later`'s points. A prediction depends only on the two
    /// points before it, so the bytes after those are copied.
    pub fn append(&mut self, later: &Self) {
        let mut points = Decoder::new(&later.bytes);
        points.by_ref().take(2).for_each(|point| self.push(point));
        let rest = &later.bytes[points.at.offset..];
        if !rest.is_empty() {
            self.bytes.extend_from_slice(rest);
            (self.steps, self.times) = (later.steps, later.times);
        }
    }

    /// Begins another chunk in the same buffer.
    pub fn clear(&mut self) {
        self.bytes.clear();
        (self.steps, self.times) = Default::default();
    }
}

#[inline]
fn size_code(error: u64) -> usize {
    ((71 - error.leading_zeros() as usize) / 8).min(7)
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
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

/// How far a chunk has been decoded.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct DecoderState {
    offset: usize,
    steps: Predictor,
    times: Predictor,
}

impl DecoderState {
    #[inline(always)]
    fn next(&mut self, bytes: &[u8]) -> Option<Point> {
        let rest = bytes.get(self.offset..)?;
        let control = *rest.first()?;
        let bytes = match rest.first_chunk() {
            Some(bytes) => bytes,
            None => &padded(rest),
        };
        let word =
            |at: usize| bytes[at..].first_chunk().map_or(0, |&word| u64::from_le_bytes(word));
        let [step_code, time_code] = [control >> 3 & 7, control & 7].map(usize::from);
        let time_at = 1 + SIZES[step_code];
        let value_at = time_at + SIZES[time_code];
        let (step, time) = (word(1) & MASKS[step_code], word(time_at) & MASKS[time_code]);
        let value = match control & WIDE {
            0 => f32::from_bits(word(value_at) as u32).into(),
            _ => f64::from_bits(word(value_at)),
        };
        self.offset += usize::from(POINT_SIZES[usize::from(control)]);
        Some(Point {
            step: Step(self.steps.correct(step) as i64),
            wall_time: WallTime(f64::from_bits(self.times.correct(time))),
            value,
        })
    }
}

#[derive(Clone)]
pub(super) struct Decoder<'a> {
    bytes: Cow<'a, [u8]>,
    pub at: DecoderState,
}

impl<'a> Decoder<'a> {
    #[inline]
    pub fn new(bytes: impl Into<Cow<'a, [u8]>>) -> Self {
        Self { bytes: bytes.into(), at: DecoderState::default() }
    }
}

/// The last few bytes of a chunk, padded to the size of the largest point.
#[cold]
fn padded(bytes: &[u8]) -> [u8; MAX_POINT_BYTES] {
    std::array::from_fn(|index| bytes.get(index).copied().unwrap_or(0))
}

impl Iterator for Decoder<'_> {
    type Item = Point;

    // Unless this is inlined, each point is returned through memory, which stalls the loop.
    #[inline(always)]
    fn next(&mut self) -> Option<Point> {
        self.at.next(&self.bytes)
    }

    /// Borrows the bytes once, so that the whole state stays in registers.
    #[inline]
    fn fold<B, F: FnMut(B, Point) -> B>(self, mut folded: B, mut add: F) -> B {
        let (bytes, mut at) = (&*self.bytes, self.at);
        while let Some(point) = at.next(bytes) {
            folded = add(folded, point);
        }
        folded
    }
}
