//! Reads GGUF: a header, keys with values, a table of tensors, and then the tensors' values.

use bytes::Bytes;

use super::{import_shards, tree};
use crate::import::blocks::Blocks;
use crate::import::file_names::{Shard, has_ending};
use crate::import::{ModelFile, ModelFormat};
use crate::ops::{DType, Encoding, Location, Shape, Weight};
use crate::text::count;
use crate::{Error, MAX_NODES};

const INVALID: &str = "the file is not valid GGUF";
/// The most keys, strings and arrays in the metadata. A large tokenizer has under a million.
const MAX_ITEMS: u64 = 10_000_000;
const MAX_NAME: u64 = 65_535;
const MAX_RANK: u32 = 8;

const UINT32: u32 = 4;
const STRING: u32 = 8;
const ARRAY: u32 = 9;

/// Each type's number and name, and how many values a block holds in how many bytes.
#[rustfmt::skip]
const TYPES: &[(u32, DType, u64, u64)] = &[
    (0, "float32", 1, 4), (1, "float16", 1, 2), (2, "Q4_0", 32, 18), (3, "Q4_1", 32, 20),
    (6, "Q5_0", 32, 22), (7, "Q5_1", 32, 24), (8, "Q8_0", 32, 34), (9, "Q8_1", 32, 36),
    (10, "Q2_K", 256, 84), (11, "Q3_K", 256, 110), (12, "Q4_K", 256, 144), (13, "Q5_K", 256, 176),
    (14, "Q6_K", 256, 210), (15, "Q8_K", 256, 292), (16, "IQ2_XXS", 256, 66),
    (17, "IQ2_XS", 256, 74), (18, "IQ3_XXS", 256, 98), (19, "IQ1_S", 256, 50),
    (20, "IQ4_NL", 32, 18), (21, "IQ3_S", 256, 110), (22, "IQ2_S", 256, 82),
    (23, "IQ4_XS", 256, 136), (24, "int8", 1, 1), (25, "int16", 1, 2), (26, "int32", 1, 4),
    (27, "int64", 1, 8), (28, "float64", 1, 8), (29, "IQ1_M", 256, 56), (30, "bfloat16", 1, 2),
    (34, "TQ1_0", 256, 54), (35, "TQ2_0", 256, 66), (39, "MXFP4", 32, 17), (40, "NVFP4", 64, 36),
    (41, "Q1_0", 128, 18),
];

pub(crate) const GGUF: ModelFormat = ModelFormat {
    recognises: |name, head| head.starts_with(b"GGUF") || has_ending(name, ".gguf"),
    import: |file| match Shard::of(file.name()) {
        Some(shard) => import_shards(file, &shard.whole_set(), read_tensors),
        None => tree(read_tensors(file)?),
    },
};

fn read_tensors(file: &dyn ModelFile) -> Result<Vec<Weight>, Error> {
    let mut reader = Reader { blocks: Blocks::new(file), at: 0, big_endian: false, items: 0 };
    if reader.take(4)? != "GGUF" {
        return Err(Error::invalid(INVALID, "it does not begin with \"GGUF\""));
    }
    let version = reader.u32()?;
    reader.big_endian = version.trailing_zeros() >= 24;
    let version = if reader.big_endian { version.swap_bytes() } else { version };
    if !(2..=3).contains(&version) {
        let problem = format!("the file is GGUF of version {version}, and only 2 and 3 are read");
        return Err(Error::Unsupported(problem));
    }
    let tensor_count = reader.u64()?;
    if tensor_count > MAX_NODES as u64 {
        return Err(Error::TooManyNodes(tensor_count as usize));
    }
    let alignment = reader.skip_metadata()?;
    let mut tensors = (0..tensor_count).map(|_| reader.tensor()).collect::<Result<Vec<_>, _>>()?;

    let data = reader.at.next_multiple_of(alignment);
    let mut needed = 0;
    for Location { bytes, .. } in tensors.iter_mut().filter_map(|it| it.location.as_mut()) {
        *bytes = bytes.start.saturating_add(data)..bytes.end.saturating_add(data);
        needed = needed.max(bytes.end);
    }
    if needed > file.size() {
        return Err(Error::Cut { size: file.size(), needed });
    }
    if reader.big_endian {
        for tensor in &mut tensors {
            (tensor.location, tensor.unreadable) = (None, Some("Big-endian values are not read."));
        }
    }
    Ok(tensors)
}

struct Reader<'a> {
    blocks: Blocks<'a>,
    at: u64,
    big_endian: bool,
    /// Counts towards [`MAX_ITEMS`].
    items: u64,
}

impl Reader<'_> {
    fn skip(&mut self, length: u64) -> Result<(), Error> {
        self.at = self.at.saturating_add(length);
        let size = self.blocks.size();
        if self.at > size { Err(Error::Cut { size, needed: self.at }) } else { Ok(()) }
    }

    fn take(&mut self, length: u64) -> Result<Bytes, Error> {
        self.skip(length)?;
        self.blocks.fetch(self.at - length..self.at)
    }

    fn number<const N: usize>(&mut self) -> Result<[u8; N], Error> {
        let mut bytes = *self.take(N as u64)?.first_chunk().expect("N bytes were read");
        if self.big_endian {
            bytes.reverse();
        }
        Ok(bytes)
    }

    fn u32(&mut self) -> Result<u32, Error> {
        self.number().map(u32::from_le_bytes)
    }

    fn u64(&mut self) -> Result<u64, Error> {
        self.number().map(u64::from_le_bytes)
    }

    fn name(&mut self) -> Result<String, Error> {
        match self.u64()? {
            length @ ..=MAX_NAME => Ok(String::from_utf8_lossy(&self.take(length)?).into()),
            _ => Err(Error::invalid(INVALID, format!("the name at byte {} is too long", self.at))),
        }
    }

    fn count_items(&mut self, more: u64) -> Result<u64, Error> {
        self.items = self.items.saturating_add(more);
        if self.items > MAX_ITEMS {
            let limit = count(MAX_ITEMS as usize, "item");
            return Err(Error::invalid(INVALID, format!("its metadata claims over {limit}")));
        }
        Ok(more)
    }

    /// Returns the alignment of the tensors' values.
    fn skip_metadata(&mut self) -> Result<u64, Error> {
        let (keys, mut alignment) = (self.u64()?, 32);
        for _ in 0..self.count_items(keys)? {
            match (&*self.name()?, self.u32()?) {
                ("general.alignment", UINT32) => alignment = self.u32()?.max(1).into(),
                (_, kind) => self.skip_value(kind)?,
            }
        }
        Ok(alignment)
    }

    fn skip_value(&mut self, kind: u32) -> Result<(), Error> {
        // For each array that is open, the type of its items and how many are left.
        let mut pending = vec![(kind, 1_u64)];
        while let Some((kind, left)) = pending.pop() {
            match kind {
                0 | 1 | 7 => self.skip(left)?,
                2 | 3 => self.skip(left.saturating_mul(2))?,
                4..=6 => self.skip(left.saturating_mul(4))?,
                10..=12 => self.skip(left.saturating_mul(8))?,
                STRING => {
                    for _ in 0..self.count_items(left)? {
                        self.u64().and_then(|length| self.skip(length))?;
                    }
                }
                ARRAY if left == 0 => {}
                ARRAY => {
                    self.count_items(1)?;
                    pending.extend([(ARRAY, left - 1), (self.u32()?, self.u64()?)]);
                }
                _ => return Err(Error::invalid(INVALID, format!("a value has the type {kind}"))),
            }
        }
        Ok(())
    }

    /// Its location counts from the start of the values.
    fn tensor(&mut self) -> Result<Weight, Error> {
        let (name, rank) = (self.name()?, self.u32()?);
        if rank > MAX_RANK {
            return Err(Error::invalid(INVALID, format!("a tensor claims {rank} dimensions")));
        }
        let sizes = (0..rank).map(|_| Ok(self.u64()?.try_into().unwrap_or(i64::MAX)));
        let mut sizes = sizes.collect::<Result<Vec<_>, Error>>()?;
        // GGML lists the innermost dimension first.
        sizes.reverse();
        let (shape, number, start) = (Shape::new(sizes), self.u32()?, self.u64()?);
        let known = TYPES.iter().find(|entry| entry.0 == number);
        let &(_, dtype, values, bytes) = known.unwrap_or(&(0, "", 1, 0));
        let end = shape.elements().div_ceil(values).saturating_mul(bytes).saturating_add(start);
        let location = Location { file: None, bytes: start..end, encoding: Encoding::LittleEndian };
        Ok(Weight {
            name,
            shape: Some(shape),
            dtype,
            location: Some(location),
            ..Weight::default()
        })
    }
}
