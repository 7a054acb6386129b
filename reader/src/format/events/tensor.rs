//! Reads the elements of a summary's tensor, or says how it differs from what its kind requires.

use half::{bf16, f16};
use prost::Message;
use scopeboard_writer::proto::{Dim, Payload, TensorProto, data_type::*, fields};

use crate::contents::ValueError;

/// One number never takes this much, so a larger tensor need not be decoded.
const MAX_BYTES: usize = 256;
const MAX_NUMBERS: usize = 1 << 22;
/// A small record can claim any shape, and give one value to fill it. This allows for an empty
/// PR curve of 201 thresholds.
const MAX_FILLED: usize = 2048;

pub(super) struct Tensor {
    proto: TensorProto,
    pub shape: Vec<usize>,
    /// What the caller needs, in words.
    expected: &'static str,
}

impl Tensor {
    pub fn new(payload: Payload, expected: &'static str) -> Result<Self, ValueError> {
        let Payload::Tensor(proto) = payload else {
            return Err(ValueError::Form { expected, found: "another kind of summary".into() });
        };
        let sizes = proto.tensor_shape.iter().flat_map(|shape| &shape.dim);
        // An unknown size then fits no count of elements.
        let shape = sizes.map(|dim| dim.size.try_into().unwrap_or(usize::MAX)).collect();
        Ok(Self { proto, shape, expected })
    }

    pub fn mismatch(&self) -> ValueError {
        let sizes = self.proto.tensor_shape.iter().flat_map(|shape| &shape.dim).take(8);
        let sizes: Vec<_> = sizes.map(|dim| dim.size).collect();
        let found = match self.proto.dtype {
            STRING => {
                format!("{} strings of shape {sizes:?}", self.proto.string_val.len())
            }
            _ => format!("numbers of shape {sizes:?}"),
        };
        ValueError::Form { expected: self.expected, found }
    }

    fn count(&self) -> usize {
        self.shape.iter().fold(1, |count, &size| count.saturating_mul(size))
    }

    pub fn numbers(&self) -> Result<Vec<f64>, ValueError> {
        let count = Some(self.count()).filter(|&count| count <= MAX_NUMBERS);
        count.and_then(|count| numbers(&self.proto, count)).ok_or_else(|| {
            let found = match count {
                Some(_) => format!("a tensor whose elements do not make {:?} numbers", self.shape),
                None => format!("the shape {:?}, over the limit of 4,194,304 numbers", self.shape),
            };
            ValueError::Form { expected: self.expected, found }
        })
    }

    pub fn into_strings(self) -> Result<Vec<Vec<u8>>, ValueError> {
        if self.proto.dtype != STRING || self.proto.string_val.len() != self.count() {
            return Err(self.mismatch());
        }
        Ok(self.proto.string_val)
    }
}

/// An encoded tensor's first string, if that is text.
pub(super) fn first_string(encoded: &[u8]) -> Option<&str> {
    str::from_utf8(fields(encoded, 8).next()?.ok()?).ok()
}

/// An encoded tensor's value, if it has exactly one element and that is a real number or a boolean.
pub(super) fn single_number(encoded: &[u8]) -> Option<f64> {
    if encoded.len() > MAX_BYTES {
        return None;
    }
    let tensor = &TensorProto::decode(encoded).ok()?;
    if tensor.tensor_shape.iter().flat_map(|shape| &shape.dim).any(|dim| dim.size != 1) {
        return None;
    }
    numbers(tensor, 1)?.pop()
}

/// An encoded tensor's first size, if it really holds that many strings.
pub(super) fn string_rows(encoded: &[u8]) -> Option<u32> {
    let [tensor_shape, shape_dim, string_val] = [2, 2, 8];
    let shape = fields(encoded, tensor_shape).next()?.ok()?;
    let rows = Dim::decode(fields(shape, shape_dim).next()?.ok()?).ok()?.size.try_into().ok()?;
    (fields(encoded, string_val).map_while(Result::ok).count() >= rows as usize).then_some(rows)
}

/// The elements of a tensor of real numbers or booleans, if it has `count` of them.
fn numbers(tensor: &TensorProto, count: usize) -> Option<Vec<f64>> {
    let from = Elements { content: &tensor.tensor_content, count };
    let (ints, halves) = (&tensor.int_val, &tensor.half_val);
    let half_bits = |bytes| u16::from_le_bytes(bytes).into();
    match tensor.dtype {
        FLOAT => from.read(&tensor.float_val, f32::from_le_bytes, f64::from),
        DOUBLE => from.read(&tensor.double_val, f64::from_le_bytes, f64::from),
        INT8 => from.read(ints, |bytes| i8::from_le_bytes(bytes).into(), f64::from),
        UINT8 => from.read(ints, |bytes| u8::from_le_bytes(bytes).into(), f64::from),
        INT16 => from.read(ints, |bytes| i16::from_le_bytes(bytes).into(), f64::from),
        UINT16 => from.read(ints, |bytes| u16::from_le_bytes(bytes).into(), f64::from),
        INT32 => from.read(ints, i32::from_le_bytes, f64::from),
        UINT32 => from.read(&tensor.uint32_val, u32::from_le_bytes, f64::from),
        INT64 => from.read(&tensor.int64_val, i64::from_le_bytes, |n| n as f64),
        UINT64 => from.read(&tensor.uint64_val, u64::from_le_bytes, |n| n as f64),
        BOOL => from.read(&tensor.bool_val, |[byte]| byte != 0, f64::from),
        HALF => from.read(halves, half_bits, |bits| f16::from_bits(bits as u16).into()),
        BFLOAT16 => from.read(halves, half_bits, |bits| bf16::from_bits(bits as u16).into()),
        _ => None,
    }
}

struct Elements<'a> {
    content: &'a [u8],
    count: usize,
}

impl Elements<'_> {
    /// Packed content has priority over the typed `list`. A list of one value fills the tensor with
    /// that value, and an empty list fills it with 0.
    fn read<T: Copy + Default, const N: usize>(
        &self,
        list: &[T],
        from_bytes: impl Fn([u8; N]) -> T,
        widen: impl Fn(T) -> f64,
    ) -> Option<Vec<f64>> {
        let values: Vec<f64> = match (self.content.as_chunks(), list) {
            (([], []), [] | [_]) if self.count <= MAX_FILLED => {
                vec![widen(list.first().copied().unwrap_or_default()); self.count]
            }
            (([], []), _) => list.iter().copied().map(widen).collect(),
            ((packed, []), _) => packed.iter().copied().map(from_bytes).map(widen).collect(),
            _ => return None,
        };
        (values.len() == self.count).then_some(values)
    }
}

#[cfg(test)]
mod tests {
    use prost::Message;
    use scopeboard_writer::proto::TensorShapeProto;

    use super::*;

    #[test]
    fn halves_widen_exactly() {
        let widen_half = |bits| {
            numbers(&TensorProto { dtype: HALF, half_val: vec![bits], ..<_>::default() }, 1)
                .unwrap()[0]
        };
        let cases =
            [(0x3c00, 1.0), (0xc000, -2.0), (0x7bff, 65504.0), (0x0001, 5.960464477539063e-8)];
        for (bits, expected) in cases {
            assert_eq!(widen_half(bits), expected);
        }
        assert_eq!(widen_half(0xfc00), f64::NEG_INFINITY);
        assert!(widen_half(0x7e00).is_nan());
    }

    #[test]
    fn only_one_element_is_a_number() {
        let tensor = |shape: &[i64], int_val: &[i32]| {
            TensorProto {
                dtype: INT32,
                tensor_shape: Some(TensorShapeProto::new(shape.iter().copied())),
                int_val: int_val.into(),
                ..Default::default()
            }
            .encode_to_vec()
        };
        assert_eq!(single_number(&tensor(&[1, 1], &[-7])), Some(-7.0));
        assert_eq!(single_number(&tensor(&[], &[])), Some(0.0));
        assert_eq!(single_number(&tensor(&[2], &[7])), None);
        assert_eq!(single_number(&tensor(&[], &[1, 2])), None);
    }
}
