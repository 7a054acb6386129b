//! Reads a tensor of one element as a number.

use prost::Message;
use scopeboard_writer::proto::{TensorProto, data_type::*};

/// One number never takes this much, so a larger tensor need not be decoded.
const MAX_BYTES: usize = 256;

/// An encoded tensor's value, if it has exactly one element and that is a real number or a boolean.
pub(super) fn single_number(encoded: &[u8]) -> Option<f64> {
    if encoded.len() > MAX_BYTES {
        return None;
    }
    let tensor = &TensorProto::decode(encoded).ok()?;
    if tensor.tensor_shape.iter().flat_map(|shape| &shape.dim).any(|dim| dim.size != 1) {
        return None;
    }
    match tensor.dtype {
        FLOAT => element(tensor, &tensor.float_val, f32::from_le_bytes).map(f64::from),
        DOUBLE => element(tensor, &tensor.double_val, f64::from_le_bytes),
        INT8 => narrow(tensor, |bytes| i8::from_le_bytes(bytes).into()),
        UINT8 => narrow(tensor, |bytes| u8::from_le_bytes(bytes).into()),
        INT16 => narrow(tensor, |bytes| i16::from_le_bytes(bytes).into()),
        UINT16 => narrow(tensor, |bytes| u16::from_le_bytes(bytes).into()),
        INT32 => narrow(tensor, i32::from_le_bytes),
        UINT32 => element(tensor, &tensor.uint32_val, u32::from_le_bytes).map(f64::from),
        INT64 => element(tensor, &tensor.int64_val, i64::from_le_bytes).map(|n| n as f64),
        UINT64 => element(tensor, &tensor.uint64_val, u64::from_le_bytes).map(|n| n as f64),
        BOOL => element(tensor, &tensor.bool_val, |[byte]| byte != 0).map(f64::from),
        HALF => half_bits(tensor).map(widen_half),
        BFLOAT16 => half_bits(tensor).map(|bits| f32::from_bits(u32::from(bits) << 16).into()),
        _ => None,
    }
}

/// `tensor_content` wins over the typed `list`, and a tensor with neither is zero.
fn element<T: Copy + Default, const N: usize>(
    tensor: &TensorProto,
    list: &[T],
    from_bytes: impl Fn([u8; N]) -> T,
) -> Option<T> {
    match (tensor.tensor_content.as_slice(), list) {
        ([], []) => Some(T::default()),
        ([], [value]) => Some(*value),
        (bytes, _) => bytes.try_into().ok().map(from_bytes),
    }
}

fn narrow<const N: usize>(
    tensor: &TensorProto,
    from_bytes: impl Fn([u8; N]) -> i32,
) -> Option<f64> {
    element(tensor, &tensor.int_val, from_bytes).map(f64::from)
}

fn half_bits(tensor: &TensorProto) -> Option<u16> {
    element(tensor, &tensor.half_val, |bytes| u16::from_le_bytes(bytes).into()).map(|n| n as u16)
}

fn widen_half(bits: u16) -> f64 {
    let fraction = f64::from(bits & 0x3ff);
    let magnitude = match bits >> 10 & 0x1f {
        0 => fraction / f64::from(1 << 24),
        0x1f if fraction == 0.0 => f64::INFINITY,
        0x1f => f64::NAN,
        exponent => (1024.0 + fraction) * f64::from(1 << exponent) / f64::from(1 << 25),
    };
    if bits >> 15 == 0 { magnitude } else { -magnitude }
}

#[cfg(test)]
mod tests {
    use prost::Message;
    use scopeboard_writer::proto::TensorShapeProto;

    use super::*;

    #[test]
    fn halves_widen_exactly() {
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
