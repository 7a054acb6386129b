//! How each element type is stored, and how its bytes become numbers.

use std::sync::LazyLock;

use half::{bf16, f16};

use super::quantised;

/// Appends the values of the whole blocks in some bytes.
pub(super) type Decode = fn(&[u8], &mut Vec<f64>);

/// A type is stored in blocks, each of `values` elements in `bytes` bytes.
#[derive(Clone, Copy)]
pub(super) struct Codec {
    pub values: usize,
    pub bytes: usize,
    pub decode: Decode,
}

/// The bytes that `elements` values take, if the type is one that can be read.
pub(crate) fn stored_bytes(dtype: &str, elements: u64) -> Option<u64> {
    let codec = Codec::of(dtype)?;
    elements.div_ceil(codec.values as u64).checked_mul(codec.bytes as u64)
}

macro_rules! array_of {
    ($element:ty, $convert:expr) => {
        Codec {
            values: 1,
            bytes: size_of::<$element>(),
            decode: |bytes, out| {
                let elements = bytes.as_chunks().0.iter().map(|&it| <$element>::from_le_bytes(it));
                out.extend(elements.map($convert));
            },
        }
    };
}

/// A type of 16 bits or fewer, whose values are looked up in a table of them all.
macro_rules! table_of {
    ($bits:ty, $value:expr) => {
        Codec {
            values: 1,
            bytes: size_of::<$bits>(),
            decode: |bytes, out| {
                static TABLE: LazyLock<Vec<f32>> =
                    LazyLock::new(|| (0..=<$bits>::MAX).map($value).collect());
                let table = &**TABLE;
                let elements = bytes.as_chunks().0.iter().map(|&it| <$bits>::from_le_bytes(it));
                out.extend(elements.map(|bits| f64::from(table[usize::from(bits)])));
            },
        }
    };
}

/// A type of which a byte holds several, from its low bits on.
macro_rules! packed {
    ($bits:literal, $value:expr) => {
        Codec {
            values: 8 / $bits,
            bytes: 1,
            decode: |bytes, out| {
                let split = |&byte: &u8| {
                    (0..8 / $bits).map(move |at| byte >> (at * $bits) & ((1 << $bits) - 1))
                };
                out.extend(bytes.iter().flat_map(split).map($value));
            },
        }
    };
}

impl Codec {
    pub(super) fn of(dtype: &str) -> Option<Self> {
        Some(match dtype {
            "float64" => array_of!(f64, |value| value),
            "float32" => array_of!(f32, f64::from),
            "float16" => table_of!(u16, |bits| f16::from_bits(bits).to_f32()),
            "bfloat16" => table_of!(u16, |bits| bf16::from_bits(bits).to_f32()),
            "int64" => array_of!(i64, |value| value as f64),
            "uint64" => array_of!(u64, |value| value as f64),
            "int32" | "qint32" => array_of!(i32, f64::from),
            "uint32" => array_of!(u32, f64::from),
            "int16" | "qint16" => array_of!(i16, f64::from),
            "uint16" | "quint16" => array_of!(u16, f64::from),
            "int8" | "qint8" => array_of!(i8, f64::from),
            "uint8" | "quint8" | "bool" => array_of!(u8, f64::from),
            "int4" => packed!(4, |bits| f64::from((bits << 4) as i8 >> 4)),
            "uint4" => packed!(4, f64::from),
            "int2" => packed!(2, |bits| f64::from((bits << 6) as i8 >> 6)),
            "uint2" => packed!(2, f64::from),
            "float4_e2m1fn" | "float4_e2m1" => packed!(4, |bits| f64::from(e2m1(bits))),
            // The top byte of a float16.
            "float8_e5m2" => table_of!(u8, |bits| f16::from_le_bytes([0, bits]).to_f32()),
            "float8_e4m3fn" => table_of!(u8, |bits| float8(bits, bits & 0x7f == 0x7f, 3, 7)),
            "float8_e4m3fnuz" => table_of!(u8, |bits| float8(bits, bits == 0x80, 3, 8)),
            "float8_e5m2fnuz" => table_of!(u8, |bits| float8(bits, bits == 0x80, 2, 16)),
            "float8_e8m0fnu" | "float8_e8m0" => {
                table_of!(u8, |bits| if bits == 0xff { f32::NAN } else { e8m0(bits) })
            }
            _ => return quantised::codec(dtype),
        })
    }
}

/// A float of a sign bit, an exponent, and `mantissa` bits.
pub(super) fn float8(bits: u8, is_nan: bool, mantissa: i32, bias: i32) -> f32 {
    let exponent = i32::from(bits & 0x7f) >> mantissa;
    let fraction = i32::from(bits) & ((1 << mantissa) - 1);
    let digits = fraction + if exponent > 0 { 1 << mantissa } else { 0 };
    let size = digits as f32 * 2_f32.powi(exponent.max(1) - bias - mantissa);
    match (is_nan, bits >= 0x80) {
        (true, _) => f32::NAN,
        (_, true) => -size,
        _ => size,
    }
}

pub(super) fn e2m1(bits: u8) -> f32 {
    let size = [0.0, 0.5, 1.0, 1.5, 2.0, 3.0, 4.0, 6.0][usize::from(bits & 7)];
    if bits & 8 == 0 { size } else { -size }
}

pub(super) fn e8m0(bits: u8) -> f32 {
    2_f64.powi(i32::from(bits) - 127) as f32
}
