//! Walks the fields of a protobuf file by their ranges, so that large fields are never read.

use std::ops::Range;

use bytes::{Buf, Bytes};
use prost::encoding::{WireType, decode_key, decode_varint};

use super::ModelFile;
use super::blocks::Blocks;
use crate::Error;

/// The most bytes that a field's key and its length or number take.
const MAX_HEADER: u64 = 20;

pub(crate) struct ProtoFile<'a> {
    blocks: Blocks<'a>,
    /// What an error calls a file that does not parse, such as "it is not a valid ONNX model".
    problem: &'static str,
}

pub(crate) struct Field {
    pub number: u32,
    pub value: Value,
    /// The whole field, with its key.
    pub span: Range<u64>,
}

pub(crate) enum Value {
    Varint(u64),
    /// The bits of a number of 4 or 8 bytes.
    Fixed(u64),
    /// Where a string, a message or a packed array is. It has not been read.
    Range(Range<u64>),
}

impl<'a> ProtoFile<'a> {
    pub(crate) fn new(file: &'a dyn ModelFile, problem: &'static str) -> Self {
        Self { blocks: Blocks::new(file), problem }
    }

    /// The range of the outermost message.
    pub(crate) fn whole(&self) -> Range<u64> {
        0..self.blocks.size()
    }

    pub(crate) fn fetch(&self, range: Range<u64>) -> Result<Bytes, Error> {
        self.blocks.fetch(range)
    }

    pub(crate) fn text(&self, range: Range<u64>) -> Result<String, Error> {
        Ok(String::from_utf8_lossy(&self.fetch(range)?).into_owned())
    }

    /// Reads and decodes a message that holds nothing large.
    pub(crate) fn decode<M: prost::Message + Default>(
        &self,
        range: Range<u64>,
    ) -> Result<M, Error> {
        M::decode(self.fetch(range)?).map_err(|error| Error::invalid(self.problem, error))
    }

    /// The fields of the message at `range`. An error is the last item.
    pub(crate) fn fields(&self, range: Range<u64>) -> impl Iterator<Item = Result<Field, Error>> {
        let Range { mut start, end } = range;
        std::iter::from_fn(move || {
            let field = (start < end).then(|| self.field(start..end))?;
            start = field.as_ref().map_or(end, |field| field.span.end);
            Some(field)
        })
    }

    /// The field with which `rest` begins.
    fn field(&self, rest: Range<u64>) -> Result<Field, Error> {
        let size = self.blocks.size();
        let header_end = rest.end.min(rest.start.saturating_add(MAX_HEADER));
        let header = self.fetch(rest.start..header_end)?;
        let damaged = || Error::invalid(self.problem, format!("bad field at byte {}", rest.start));
        let mut left = &header[..];
        let Some((number, value)) = read_header(&mut left, header_end) else {
            let ran_out = header_end == size && left.is_empty();
            return Err(if ran_out { Error::Cut { size, needed: size + 1 } } else { damaged() });
        };
        let end = match &value {
            Value::Range(range) => range.end,
            _ => header_end - left.len() as u64,
        };
        match end {
            _ if end <= rest.end => Ok(Field { number, value, span: rest.start..end }),
            _ if rest.end == size => Err(Error::Cut { size, needed: end }),
            _ => Err(damaged()),
        }
    }
}

/// `end` is where `bytes` ends in the file.
fn read_header(bytes: &mut &[u8], end: u64) -> Option<(u32, Value)> {
    let (number, wire_type) = decode_key(bytes).ok()?;
    let value = match wire_type {
        WireType::Varint => Value::Varint(decode_varint(bytes).ok()?),
        WireType::ThirtyTwoBit => Value::Fixed(bytes.try_get_u32_le().ok()?.into()),
        WireType::SixtyFourBit => Value::Fixed(bytes.try_get_u64_le().ok()?),
        WireType::LengthDelimited => {
            let length = decode_varint(bytes).ok()?;
            let start = end - bytes.len() as u64;
            Value::Range(start..start.saturating_add(length))
        }
        WireType::StartGroup | WireType::EndGroup => return None,
    };
    Some((number, value))
}
