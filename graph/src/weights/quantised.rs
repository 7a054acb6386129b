//! GGML's quantised types. A block holds small integers, and scales for groups of them.

use half::f16;

use super::elements::{Codec, e2m1, e8m0, float8};

/// The levels of the 4-bit types that are not linear.
const LEVELS: [i8; 16] = [-127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38, 53, 69, 89, 113];

/// A block of `$bytes` bytes has `$groups` groups of `$size` values. A value is the group's scale
/// times the element's level, plus the group's offset.
macro_rules! blocks {
    ($bytes:literal, $groups:literal x $size:literal, |$b:ident, $g:pat_param, $i:ident| $scale:expr, $level:expr) => {
        Codec {
            values: $groups * $size,
            bytes: $bytes,
            decode: |bytes, out| {
                for $b in bytes.as_chunks::<$bytes>().0 {
                    for group in 0..$groups {
                        let $g = group;
                        let (scale, offset): (f32, f32) = $scale;
                        let elements = group * $size..(group + 1) * $size;
                        out.extend(
                            elements.map(|$i| f64::from(scale * f32::from($level) + offset)),
                        );
                    }
                }
            },
        }
    };
}

/// The types that index a large table of their own (`IQ1`, `IQ2` and `IQ3`) have no codec.
pub(super) fn codec(dtype: &str) -> Option<Codec> {
    Some(match dtype {
        "Q4_0" => blocks!(18, 1 x 32, |b, _, i| centred(half(b, 0), 8), bits(&b[2..], 4, 16, i)),
        "Q4_1" => blocks!(20, 1 x 32, |b, _, i| (half(b, 0), half(b, 2)), bits(&b[4..], 4, 16, i)),
        "Q5_0" => blocks!(22, 1 x 32, |b, _, i| centred(half(b, 0), 16),
            bits(&b[6..], 4, 16, i) | bits(&b[2..], 1, 1, i) << 4),
        "Q5_1" => blocks!(24, 1 x 32, |b, _, i| (half(b, 0), half(b, 2)),
            bits(&b[8..], 4, 16, i) | bits(&b[4..], 1, 1, i) << 4),
        "Q8_0" => blocks!(34, 1 x 32, |b, _, i| (half(b, 0), 0.0), b[2 + i] as i8),
        "Q2_K" => blocks!(84, 16 x 16,
            |b, g, i| (half(b, 80) * f32::from(b[g] & 15), -half(b, 82) * f32::from(b[g] >> 4)),
            bits(&b[16..], 2, 32, i)),
        "Q3_K" => blocks!(110, 16 x 16,
            |b, g, i| centred(signed(half(b, 108), bits(&b[96..], 4, 8, g), bits(&b[104..], 2, 4, g)), 4),
            bits(&b[32..], 2, 32, i) | bits(b, 1, 32, i) << 2),
        "Q4_K" => blocks!(144, 8 x 32, |b, g, i| scale_and_min(b, g), bits(&b[16..], 4, 32, i)),
        "Q5_K" => blocks!(176, 8 x 32, |b, g, i| scale_and_min(b, g),
            bits(&b[48..], 4, 32, i) | bits(&b[16..], 1, 32, i) << 4),
        "Q6_K" => blocks!(210, 16 x 16,
            |b, g, i| centred(half(b, 208) * f32::from(b[192 + g] as i8), 32),
            bits(b, 4, 64, i) | bits(&b[128..], 2, 32, i) << 4),
        "IQ4_NL" => blocks!(18, 1 x 32, |b, _, i| (half(b, 0), 0.0),
            LEVELS[usize::from(bits(&b[2..], 4, 16, i))]),
        "IQ4_XS" => blocks!(136, 8 x 32,
            |b, g, i| (signed(half(b, 0), bits(&b[4..], 4, 1, g), bits(&b[2..], 2, 1, g)), 0.0),
            LEVELS[usize::from(bits(&b[8..], 4, 16, i))]),
        "TQ1_0" => blocks!(54, 1 x 256, |b, _, i| centred(half(b, 52), 1), trit(b, i)),
        "TQ2_0" => blocks!(66, 1 x 256, |b, _, i| centred(half(b, 64), 1), bits(b, 2, 32, i)),
        "MXFP4" => blocks!(17, 1 x 32, |b, _, i| (e8m0(b[0]), 0.0), e2m1(bits(&b[1..], 4, 16, i))),
        "NVFP4" => blocks!(36, 4 x 16,
            |b, g, i| (if b[g] == 0x7f { 0.0 } else { float8(b[g] & 0x7f, false, 3, 7) }, 0.0),
            e2m1(bits(&b[4..], 4, 8, i))),
        _ => return None,
    })
}

fn half(block: &[u8], at: usize) -> f32 {
    f16::from_le_bytes([block[at], block[at + 1]]).to_f32()
}

/// Item `index` of an array of `width`-bit items. The array fills the low bits of `run` bytes, then
/// their next bits, and so on, before it moves to the next `run` bytes.
#[inline(always)]
fn bits(bytes: &[u8], width: usize, run: usize, index: usize) -> u8 {
    let (pass, passes) = (index / run, 8 / width);
    bytes[pass / passes * run + index % run] >> (pass % passes * width) & ((1 << width) - 1)
}

/// The scale and offset of levels that are stored with `middle` added.
fn centred(scale: f32, middle: u8) -> (f32, f32) {
    (scale, -scale * f32::from(middle))
}

/// A group's scale, from six bits that are stored with 32 added.
fn signed(block_scale: f32, low: u8, high: u8) -> f32 {
    block_scale * (f32::from(low | high << 4) - 32.0)
}

/// Twelve bytes hold a scale and a minimum of six bits for each of eight groups.
fn scale_and_min(block: &[u8], group: usize) -> (f32, f32) {
    let packed = &block[4..];
    let [scale, min] = [0, 4].map(|at| match group {
        0..4 => packed[group + at] & 63,
        _ => packed[group + 4] >> at & 15 | packed[group - 4 + at] >> 6 << 4,
    });
    (half(block, 0) * f32::from(scale), -half(block, 2) * f32::from(min))
}

/// A byte holds up to five digits in base 3, as a fraction of 256.
fn trit(block: &[u8], index: usize) -> u8 {
    let (start, run, index) = match index {
        0..160 => (0, 32, index),
        160..240 => (32, 16, index - 160),
        _ => (48, 4, index - 240),
    };
    let shifted = block[start + index % run].wrapping_mul(3_u8.pow((index / run) as u32));
    ((u16::from(shifted) * 3) >> 8) as u8
}
