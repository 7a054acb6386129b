//! The element types of tensors, by their numbers in `TensorProto.DataType`.

use super::model::Numbers;
use crate::ops::DType;

/// The default is an unknown type.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Element(u8);

/// Each type's name and bits.
const TYPES: [(DType, u64); 29] = [
    ("", 0),
    ("float32", 32),
    ("uint8", 8),
    ("int8", 8),
    ("uint16", 16),
    ("int16", 16),
    ("int32", 32),
    ("int64", 64),
    ("string", 0),
    ("bool", 8),
    ("float16", 16),
    ("float64", 64),
    ("uint32", 32),
    ("uint64", 64),
    ("complex64", 64),
    ("complex128", 128),
    ("bfloat16", 16),
    ("float8_e4m3fn", 8),
    ("float8_e4m3fnuz", 8),
    ("float8_e5m2", 8),
    ("float8_e5m2fnuz", 8),
    ("uint4", 4),
    ("int4", 4),
    ("float4_e2m1fn", 4),
    ("float8_e8m0fnu", 8),
    ("uint2", 2),
    ("int2", 2),
    ("float6_e2m3fn", 6),
    ("float6_e3m2fn", 6),
];

impl Element {
    pub(super) const FLOAT32: Self = Self(1);
    pub(super) const UINT8: Self = Self(2);
    pub(super) const INT32: Self = Self(6);
    pub(super) const INT64: Self = Self(7);
    pub(super) const STRING: Self = Self(8);
    pub(super) const BOOL: Self = Self(9);

    pub(super) fn new(number: i64) -> Self {
        Self(if (0..TYPES.len() as i64).contains(&number) { number as u8 } else { 0 })
    }

    pub(super) fn name(self) -> DType {
        TYPES[usize::from(self.0)].0
    }

    /// 0 for strings and unknown types.
    pub(super) fn bits(self) -> u64 {
        TYPES[usize::from(self.0)].1
    }

    /// Whether sizes, indices and conditions are of this type.
    pub(super) fn is_index(self) -> bool {
        matches!(self, Self::INT64 | Self::INT32 | Self::BOOL)
    }

    /// Decodes an array of little-endian elements.
    pub(super) fn decode(self, bytes: &[u8]) -> Option<Numbers> {
        let width = Some(self.bits() as usize / 8).filter(|width| (1..=8).contains(width))?;
        self.interpret(
            bytes
                .chunks_exact(width)
                .map(|element| element.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte))),
        )
    }

    /// Takes the bits of each element.
    pub(super) fn interpret(self, all: impl Iterator<Item = u64>) -> Option<Numbers> {
        let float: fn(u64) -> f64 = match self.name() {
            "float16" => |bits| half::f16::from_bits(bits as u16).into(),
            "bfloat16" => |bits| half::bf16::from_bits(bits as u16).into(),
            "float32" => |bits| f32::from_bits(bits as u32).into(),
            "float64" => f64::from_bits,
            "int8" | "int16" | "int32" | "int64" => {
                let unused = 64 - self.bits();
                return Some(Numbers::Ints(all.map(|b| (b << unused) as i64 >> unused).collect()));
            }
            "bool" | "uint8" | "uint16" | "uint32" | "uint64" => {
                return all.map(|b| b.try_into().ok()).collect::<Option<_>>().map(Numbers::Ints);
            }
            _ => return None,
        };
        Some(Numbers::Floats(all.map(float).collect()))
    }
}
