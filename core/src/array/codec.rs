//! Arrays and shapes as bytes and as protocol buffers.

use scopeboard_writer::proto::{TensorProto, TensorShapeProto};

use super::{Array, Buffer, Storage, with_number};
use crate::error::{invalid, malformed, require};
use crate::shape::size_from;
use crate::{DType, Result, Shape};

impl Shape {
    pub(crate) fn to_proto(&self) -> TensorShapeProto {
        match self.dims() {
            Some(dims) => {
                TensorShapeProto::new(dims.iter().map(|dim| dim.map_or(-1, |n| n as i64)))
            }
            None => TensorShapeProto { dim: Vec::new(), unknown_rank: true },
        }
    }

    pub(crate) fn from_proto(proto: &TensorShapeProto) -> Result<Self> {
        if proto.unknown_rank {
            return Ok(Self::UNKNOWN);
        }
        let dims =
            proto.dim.iter().map(|dim| (dim.size != -1).then(|| size_from(dim.size)).transpose());
        let shape = Self::new(dims.collect::<Result<Vec<_>>>()?);
        shape.check_limits()?;
        Ok(shape)
    }
}

impl Array {
    /// The elements in little-endian order. Each string is prefixed with its length as a `u64`.
    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        match self.buffer() {
            Buffer::Bool(values) => values.iter().map(|&value| value.into()).collect(),
            Buffer::String(values) => {
                let framed =
                    |text: &Vec<u8>| [&(text.len() as u64).to_le_bytes(), &text[..]].concat();
                values.iter().flat_map(framed).collect()
            }
            _ => with_number!(self.dtype(), T => {
                self.values::<T>().iter().flat_map(|value| value.to_le_bytes()).collect()
            }),
        }
    }

    /// The inverse of [`to_bytes`](Self::to_bytes).
    pub(crate) fn from_bytes(dtype: DType, sizes: &[usize], bytes: &[u8]) -> Result<Self> {
        match dtype {
            DType::Bool => Self::new(sizes, bytes.iter().map(|&byte| byte != 0).collect()),
            DType::String => Self::new(
                sizes,
                split_strings(bytes).ok_or_else(|| invalid!("a string is truncated"))?,
            ),
            _ => with_number!(dtype, T => {
                let (elements, rest) = bytes.as_chunks();
                require!(rest.is_empty(), "{} bytes are not a whole number of {dtype} values", bytes.len());
                Self::new(sizes, elements.iter().map(|&bytes| T::from_le_bytes(bytes)).collect())
            }),
        }
    }

    /// If all elements are equal, the value is stored once, as TensorFlow does.
    pub(crate) fn to_proto(&self) -> TensorProto {
        fn repeated<T: Clone>(values: &[T], same: impl Fn(&T, &T) -> bool) -> Option<Vec<T>> {
            let first = values.first()?;
            values.iter().all(|value| same(value, first)).then(|| vec![first.clone()])
        }
        let tensor_shape = Some(self.static_shape().to_proto());
        let mut proto =
            TensorProto { dtype: self.dtype().code(), tensor_shape, ..Default::default() };
        let listed = match self.buffer() {
            Buffer::F32(values) => {
                repeated(values, |a, b| a.to_bits() == b.to_bits()).map(|one| proto.float_val = one)
            }
            Buffer::F64(values) => repeated(values, |a, b| a.to_bits() == b.to_bits())
                .map(|one| proto.double_val = one),
            Buffer::I32(values) => repeated(values, i32::eq).map(|one| proto.int_val = one),
            Buffer::I64(values) => repeated(values, i64::eq).map(|one| proto.int64_val = one),
            Buffer::Bool(values) => repeated(values, bool::eq).map(|one| proto.bool_val = one),
            Buffer::String(values) => return TensorProto { string_val: values.clone(), ..proto },
        };
        if listed.is_none() {
            proto.tensor_content = self.to_bytes();
        }
        proto
    }

    pub(crate) fn from_proto(proto: &TensorProto) -> Result<Self> {
        let dtype = DType::from_code(proto.dtype)?;
        let shape = proto.tensor_shape.as_ref().map_or(Ok(Shape::scalar()), Shape::from_proto)?;
        let sizes = shape.sizes().ok_or_else(|| malformed!("a constant has shape {shape}"))?;
        if !proto.tensor_content.is_empty() && dtype != DType::String {
            return Self::from_bytes(dtype, &sizes, &proto.tensor_content);
        }
        if !proto.tensor_content.is_empty() {
            return Err(malformed!("strings must be listed in string_val"));
        }
        let listed = match dtype {
            DType::F32 => Buffer::F32(proto.float_val.clone()),
            DType::F64 => Buffer::F64(proto.double_val.clone()),
            DType::I32 => Buffer::I32(proto.int_val.clone()),
            DType::I64 => Buffer::I64(proto.int64_val.clone()),
            DType::Bool => Buffer::Bool(proto.bool_val.clone()),
            DType::String => Buffer::String(proto.string_val.clone()),
        };
        Self::stored(&[listed.len()], Storage::Host(listed.into())).padded_to(&shape)
    }
}

fn split_strings(mut bytes: &[u8]) -> Option<Vec<Vec<u8>>> {
    let mut strings = Vec::new();
    while !bytes.is_empty() {
        let (len, rest) = bytes.split_first_chunk()?;
        let (text, rest) = rest.split_at_checked(u64::from_le_bytes(*len).try_into().ok()?)?;
        strings.push(text.to_vec());
        bytes = rest;
    }
    Some(strings)
}
