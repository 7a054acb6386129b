//! Reads tensors and their declared types. A large tensor's values are only located.

use std::ops::Range;

use foldhash::HashMap;
use prost::encoding::decode_varint;

use super::{INVALID, Reader, Wire};
use crate::Error;
use crate::import::onnx::element::Element;
use crate::import::onnx::model::{Declared, DeclaredSize, Name, Numbers, Tensor};
use crate::import::onnx::{MAX_NUMBERS, MAX_RANK};
use crate::import::proto_ranges::ProtoFile;
use crate::ops::{Encoding, Location};

/// The most bytes that a varint takes.
const MAX_VARINT: u64 = 10;

impl Reader<'_> {
    pub(super) fn tensor(&mut self, range: Range<u64>) -> Result<Tensor, Error> {
        self.count_entry()?;
        let mut tensor = Tensor::default();
        let (mut arrays, mut unpacked) = (0, Vec::new());
        let (mut is_external, mut file, mut offset, mut length) = (false, String::new(), 0, None);
        for field in self.proto.fields(range) {
            let field = field?;
            match (field.number, field.value) {
                (1, value) => self.add_sizes(value, &mut tensor.sizes)?,
                (2, Wire::Varint(number)) => tensor.element = Element::new(number as i64),
                (8, Wire::Range(range)) => tensor.name = self.name(range)?,
                (number @ (4 | 5 | 7 | 9 | 10 | 11), Wire::Range(bytes)) => {
                    let is_array = matches!(number, 4 | 9 | 10);
                    let encoding =
                        if is_array { Encoding::LittleEndian } else { Encoding::Varints };
                    tensor.location = Some(Location { file: None, bytes, encoding });
                    arrays += 1;
                }
                (4 | 5 | 7 | 10 | 11, Wire::Varint(bits) | Wire::Fixed(bits))
                    if unpacked.len() <= MAX_NUMBERS =>
                {
                    unpacked.push(bits);
                }
                (13, Wire::Range(range)) => match self.entry(range)? {
                    (key, value) if key == "location" => file = self.text(value)?,
                    (key, value) if key == "offset" => offset = self.number(value)?,
                    (key, value) if key == "length" => length = Some(self.number(value)?),
                    _ => {}
                },
                (14, Wire::Varint(place)) => is_external = place == 1,
                _ => {}
            }
        }
        if is_external {
            let needed = tensor.elements().saturating_mul(tensor.element.bits()).div_ceil(8);
            let bytes = offset..offset.saturating_add(length.unwrap_or(needed));
            let (file, encoding) = (Some(file.into()), Encoding::LittleEndian);
            tensor.location = Some(Location { file, bytes, encoding });
        } else if arrays > 1 {
            tensor.location = None;
        } else if arrays == 1 {
            tensor.numbers = numbers(self.proto, &tensor)?;
        } else {
            let complete = unpacked.len() as u64 == tensor.elements() && is_small(&tensor);
            tensor.numbers = tensor.element.interpret(unpacked.into_iter()).filter(|_| complete);
        }
        Ok(tensor)
    }

    /// Gives the tensor its dense shape, and no values.
    pub(super) fn sparse_tensor(&mut self, range: Range<u64>) -> Result<Tensor, Error> {
        self.count_entry()?;
        let mut tensor = Tensor { sparse: true, ..Tensor::default() };
        for field in self.proto.fields(range) {
            let field = field?;
            match (field.number, field.value) {
                (1, Wire::Range(range)) => {
                    let values = self.tensor(range)?;
                    (tensor.name, tensor.element) = (values.name, values.element);
                }
                (3, value) => self.add_sizes(value, &mut tensor.sizes)?,
                _ => {}
            }
        }
        Ok(tensor)
    }

    fn add_sizes(&self, value: Wire, sizes: &mut Vec<i64>) -> Result<(), Error> {
        let too_many =
            || Error::invalid(INVALID, format!("a tensor has over {MAX_RANK} dimensions"));
        match value {
            Wire::Range(range) if range.end - range.start > MAX_RANK as u64 * MAX_VARINT => {
                return Err(too_many());
            }
            Wire::Range(range) => {
                sizes.extend(varints(&self.proto.fetch(range)?).map(|n| n as i64))
            }
            Wire::Varint(size) | Wire::Fixed(size) => sizes.push(size as i64),
        }
        if sizes.iter().any(|&size| size < 0) {
            return Err(Error::invalid(INVALID, "a tensor has a negative size"));
        }
        if sizes.len() > MAX_RANK { Err(too_many()) } else { Ok(()) }
    }

    fn number(&self, range: Range<u64>) -> Result<u64, Error> {
        let problem = |_| Error::invalid(INVALID, "the place of external data is not a number");
        self.text(range)?.parse().map_err(problem)
    }

    /// Reads a `ValueInfoProto`. Sequences, maps and optionals get no type.
    pub(super) fn declare(
        &mut self,
        range: Range<u64>,
        all: &mut HashMap<Name, Declared>,
    ) -> Result<Name, Error> {
        self.count_entry()?;
        let name = self.name(self.find(range.clone(), 1)?.unwrap_or_default())?;
        let of_type = self.find(range, 2)?.unwrap_or_default();
        let declared = all.entry(name).or_default();
        for field in self.proto.fields(self.find(of_type, 1)?.unwrap_or_default()) {
            let field = field?;
            match (field.number, field.value) {
                (1, Wire::Varint(number)) => declared.element = Element::new(number as i64),
                (2, Wire::Range(range)) => declared.shape = self.declared_shape(range)?,
                _ => {}
            }
        }
        Ok(name)
    }

    fn declared_shape(&mut self, range: Range<u64>) -> Result<Option<Vec<DeclaredSize>>, Error> {
        let mut sizes = Vec::new();
        for dimension in self.proto.fields(range) {
            let Wire::Range(range) = dimension?.value else { continue };
            let mut size = DeclaredSize::Symbol(Name::default());
            for field in self.proto.fields(range) {
                let field = field?;
                match (field.number, field.value) {
                    (1, Wire::Varint(n)) if n as i64 >= 0 => size = DeclaredSize::Number(n as i64),
                    (2, Wire::Range(range)) => size = DeclaredSize::Symbol(self.name(range)?),
                    _ => {}
                }
            }
            sizes.push(size);
            if sizes.len() > MAX_RANK {
                return Ok(None);
            }
        }
        Ok(Some(sizes))
    }

    /// Where the first field with this number is, if that is a string or a message.
    fn find(&self, message: Range<u64>, number: u32) -> Result<Option<Range<u64>>, Error> {
        for field in self.proto.fields(message) {
            let field = field?;
            if let (true, Wire::Range(range)) = (field.number == number, field.value) {
                return Ok(Some(range));
            }
        }
        Ok(None)
    }
}

fn is_small(tensor: &Tensor) -> bool {
    tensor.elements() <= MAX_NUMBERS as u64
}

/// The values of a small tensor whose location is in `file`.
pub(super) fn numbers(file: &ProtoFile<'_>, tensor: &Tensor) -> Result<Option<Numbers>, Error> {
    let Some(Location { bytes, encoding, .. }) = &tensor.location else { return Ok(None) };
    if !is_small(tensor) || bytes.end - bytes.start > tensor.elements() * MAX_VARINT {
        return Ok(None);
    }
    let bytes = file.fetch(bytes.clone())?;
    let numbers = match encoding {
        Encoding::Varints => tensor.element.interpret(varints(&bytes)),
        _ => tensor.element.decode(&bytes),
    };
    Ok(numbers.filter(|numbers| match numbers {
        Numbers::Ints(all) => all.len() as u64 == tensor.elements(),
        Numbers::Floats(all) => all.len() as u64 == tensor.elements(),
    }))
}

pub(super) fn varints(mut bytes: &[u8]) -> impl Iterator<Item = u64> {
    std::iter::from_fn(move || (!bytes.is_empty()).then(|| decode_varint(&mut bytes).ok())?)
}
