//! Recognises the scalar events that make up most logs, several times faster than prost.
//!
//! It accepts only the exact layouts that the common writers produce. Anything else, valid or not,
//! is left to the general decoder.

use crate::types::{Step, WallTime};

/// The metadata that names the plugin `scalars` and nothing else.
const SCALAR_METADATA: &[u8] = b"\x4a\x0b\x0a\x09\x0a\x07scalars";

/// An event that holds a summary, whose values are not parsed yet.
pub(super) struct SummaryEvent<'a> {
    pub wall_time: WallTime,
    pub step: Step,
    pub values: &'a [u8],
}

#[inline]
pub(super) fn summary_event(payload: &[u8]) -> Option<SummaryEvent<'_>> {
    let (time, mut rest) = payload.strip_prefix(b"\x09")?.split_first_chunk()?;
    let mut step = 0;
    if let Some(after) = rest.strip_prefix(b"\x10") {
        rest = after;
        step = take_varint(&mut rest)?;
    }
    let values = take_field(&mut rest, 0x2a)?;
    let (wall_time, step) = (WallTime(f64::from_le_bytes(*time)), Step(step as i64));
    rest.is_empty().then_some(SummaryEvent { wall_time, step, values })
}

pub(super) struct Scalar<'a> {
    /// It may not be UTF-8.
    pub tag: &'a [u8],
    pub value: f64,
    /// False for a tensor with no metadata.
    pub is_typed: bool,
}

/// The first of `values`.
#[inline(always)]
pub(super) fn take_scalar<'a>(values: &mut &'a [u8]) -> Option<Scalar<'a>> {
    let mut value = take_field(values, 0x0a)?;
    let tag = take_field(&mut value, 0x0a)?;
    if let [0x15, a, b, c, d] = *value {
        return Some(Scalar {
            tag,
            value: f32::from_le_bytes([a, b, c, d]).into(),
            is_typed: true,
        });
    }
    let number = tensor_number(take_field(&mut value, 0x42)?)?;
    let is_typed = value == SCALAR_METADATA;
    (is_typed || value.is_empty()).then_some(Scalar { tag, value: number, is_typed })
}

#[inline]
fn tensor_number(tensor: &[u8]) -> Option<f64> {
    // The type; perhaps an empty shape; then `tensor_content` or the type's own list.
    match tensor {
        [0x08, 1, 0x12, 0, 0x22 | 0x2a, 4, bytes @ ..] | [0x08, 1, 0x22 | 0x2a, 4, bytes @ ..] => {
            Some(f32::from_le_bytes(bytes.try_into().ok()?).into())
        }
        [0x08, 2, 0x12, 0, 0x22 | 0x32, 8, bytes @ ..] | [0x08, 2, 0x22 | 0x32, 8, bytes @ ..] => {
            Some(f64::from_le_bytes(bytes.try_into().ok()?))
        }
        _ => None,
    }
}

/// The content of a length-delimited field that begins with `key`.
#[inline(always)]
fn take_field<'a>(bytes: &mut &'a [u8], key: u8) -> Option<&'a [u8]> {
    *bytes = bytes.strip_prefix(&[key])?;
    let length = take_varint(bytes)?;
    bytes.split_off(..usize::try_from(length).ok()?)
}

/// A varint of up to nine bytes, which cannot overflow.
#[inline(always)]
fn take_varint(bytes: &mut &[u8]) -> Option<u64> {
    let mut number = 0;
    for shift in (0..63).step_by(7) {
        let byte = *bytes.split_off_first()?;
        number |= u64::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Some(number);
        }
    }
    None
}
