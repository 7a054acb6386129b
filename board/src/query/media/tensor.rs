//! Takes a summary's tensor apart, or says how it differs from what its kind requires.

use scopeboard_writer::proto::{Payload, TensorProto, data_type};

use super::Error;
use crate::ingest::decode::numbers;

/// A tensor may claim any shape and give one value to fill it, so its size is not its cost.
const MAX_NUMBERS: usize = 1 << 22;

pub struct Tensor {
    proto: TensorProto,
    pub shape: Vec<usize>,
    /// What the caller needs, in words.
    expected: &'static str,
}

impl Tensor {
    pub fn new(payload: Payload, expected: &'static str) -> Result<Self, Error> {
        let Payload::Tensor(proto) = payload else {
            return Err(Error::Form { expected, found: "another kind of summary".into() });
        };
        let sizes = proto.tensor_shape.iter().flat_map(|shape| &shape.dim);
        // An unknown size then fits no count of elements.
        let shape = sizes.map(|dim| dim.size.try_into().unwrap_or(usize::MAX)).collect();
        Ok(Self { proto, shape, expected })
    }

    pub fn mismatch(&self) -> Error {
        let sizes = self.proto.tensor_shape.iter().flat_map(|shape| &shape.dim).take(8);
        let sizes: Vec<_> = sizes.map(|dim| dim.size).collect();
        let found = match self.proto.dtype {
            data_type::STRING => {
                format!("{} strings of shape {sizes:?}", self.proto.string_val.len())
            }
            _ => format!("numbers of shape {sizes:?}"),
        };
        Error::Form { expected: self.expected, found }
    }

    fn count(&self) -> usize {
        self.shape.iter().fold(1, |count, &size| count.saturating_mul(size))
    }

    pub fn numbers(&self) -> Result<Vec<f64>, Error> {
        let count = Some(self.count()).filter(|&count| count <= MAX_NUMBERS);
        count.and_then(|count| numbers(&self.proto, count)).ok_or_else(|| {
            let found = format!("a tensor whose elements do not make {:?} numbers", self.shape);
            Error::Form { expected: self.expected, found }
        })
    }

    pub fn into_strings(self) -> Result<Vec<Vec<u8>>, Error> {
        if self.proto.dtype != data_type::STRING || self.proto.string_val.len() != self.count() {
            return Err(self.mismatch());
        }
        Ok(self.proto.string_val)
    }
}
