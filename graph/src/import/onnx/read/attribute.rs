//! Reads the attributes of a node. Of a long list, only the beginning and a digest are kept.

use std::ops::Range;

use super::tensor::varints;
use super::{MAX_STRING, Reader, Wire};
use crate::Error;
use crate::hash::digest;
use crate::import::onnx::MAX_NUMBERS;
use crate::import::onnx::describe::{float, list};
use crate::import::onnx::model::{Attribute, Name, Value};
use crate::ops::abridge;
use crate::text::{self, count};

/// The numbers of `AttributeProto.AttributeType`, which say what an absent value is.
const FLOAT: u64 = 1;
const INT: u64 = 2;
const STRING: u64 = 3;
const FLOATS: u64 = 6;
const INTS: u64 = 7;

/// How many items of a long list are shown.
const SHOWN: usize = 4;

#[derive(Default)]
struct List<T> {
    first: Vec<T>,
    length: usize,
    digest: u64,
}

impl<T> List<T> {
    fn push(&mut self, item: T, bits: u64) {
        self.digest = digest([self.digest, bits].map(u64::to_le_bytes).as_flattened());
        self.length += 1;
        if self.length <= MAX_NUMBERS {
            self.first.push(item);
        }
    }

    fn into_value(self, whole: fn(Vec<T>) -> Value, describe: fn(&T) -> String) -> Value {
        if self.length <= MAX_NUMBERS {
            return whole(self.first);
        }
        let shown = list(self.first[..SHOWN].iter().map(describe).chain(["…".into()]));
        let length = count(self.length, "value");
        Value::Other(format!("{shown} ({length}, digest {:08x})", self.digest as u32))
    }
}

impl Reader<'_> {
    pub(super) fn attribute(&mut self, range: Range<u64>) -> Result<Attribute, Error> {
        let (mut name, mut kind, mut single) = (Name::default(), 0, None);
        let (mut ints, mut floats, mut texts) = (List::default(), List::default(), List::default());
        let mut add_int = |bits: u64| ints.push(bits as i64, bits);
        let mut add_float = |bits: u32| floats.push(f32::from_bits(bits).into(), bits.into());
        for field in self.proto.fields(range) {
            let field = field?;
            match (field.number, field.value) {
                (1, Wire::Range(range)) => name = self.name(range)?,
                (20, Wire::Varint(number)) => kind = number,
                (2, Wire::Fixed(b)) => single = Some(Value::Float(f32::from_bits(b as u32).into())),
                (3, Wire::Varint(number)) => single = Some(Value::Int(number as i64)),
                (7, Wire::Fixed(bits)) => add_float(bits as u32),
                (8, Wire::Varint(bits)) => add_int(bits),
                (4 | 7..=9, Wire::Range(range)) if range.end - range.start > MAX_STRING => {
                    single = Some(Value::Other(text::bytes(range.end - range.start)));
                }
                (4, Wire::Range(range)) => single = Some(Value::Text(self.shortened(range)?)),
                (7, Wire::Range(range)) => {
                    let bytes = self.proto.fetch(range)?;
                    bytes.as_chunks().0.iter().for_each(|&b| add_float(u32::from_le_bytes(b)));
                }
                (8, Wire::Range(range)) => {
                    varints(&self.proto.fetch(range)?).for_each(&mut add_int)
                }
                (9, Wire::Range(range)) => {
                    let text = self.shortened(range)?;
                    let bits = digest(text.as_bytes());
                    texts.push(text, bits);
                }
                (5, Wire::Range(range)) => single = Some(Value::Tensor(self.tensor(range)?.into())),
                (22, Wire::Range(range)) => {
                    single = Some(Value::Tensor(self.sparse_tensor(range)?.into()));
                }
                (6, Wire::Range(range)) => single = Some(Value::Body(self.defer(range)?)),
                (10 | 23, _) => single = Some(Value::Other("tensors".into())),
                (11, _) => single = Some(Value::Other("graphs".into())),
                (14 | 15, _) => single = Some(Value::Other("a type".into())),
                (21, Wire::Range(range)) if !range.is_empty() => {
                    single = Some(Value::Reference(self.name(range)?));
                }
                _ => {}
            }
        }
        let value = single.unwrap_or_else(|| match kind {
            _ if kind == INTS || ints.length > 0 => ints.into_value(Value::Ints, i64::to_string),
            _ if kind == FLOATS || floats.length > 0 => {
                floats.into_value(Value::Floats, |&number| float(number))
            }
            FLOAT => Value::Float(0.0),
            INT => Value::Int(0),
            STRING => Value::Text(String::new()),
            _ => texts.into_value(|all| Value::Other(abridged(&list(all))), String::clone),
        });
        Ok(Attribute { name, value })
    }

    fn shortened(&self, range: Range<u64>) -> Result<String, Error> {
        Ok(abridged(&self.text(range)?))
    }
}

fn abridged(text: &str) -> String {
    abridge(text, text.as_bytes(), true)
}
