//! Reads safetensors: a length, a JSON header of that length, and then the values.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::Deserialize;
use serde::de::{Deserializer, IgnoredAny, MapAccess, Visitor};

use super::{import_shards, tree};
use crate::Error;
use crate::import::blocks::Blocks;
use crate::import::file_names::{Shard, has_ending};
use crate::import::format::read_all;
use crate::import::{ModelFile, ModelFormat};
use crate::ops::{DType, Encoding, Location, OpGraph, Shape, Weight};
use crate::text::{bytes, shorten};
use crate::weights::stored_bytes;

/// The format's own limit.
const MAX_HEADER: u64 = 100_000_000;
const INVALID: &str = "the file is not valid safetensors";
const INVALID_INDEX: &str = "the file is not a valid index of safetensors shards";

pub(crate) const SAFETENSORS: ModelFormat = ModelFormat {
    recognises: |name, head| {
        head.get(4..9) == Some(b"\0\0\0\0{") || has_ending(name, ".safetensors")
    },
    import,
};

pub(crate) const SAFETENSORS_INDEX: ModelFormat = ModelFormat {
    recognises: |name, head| {
        let text = String::from_utf8_lossy(head);
        let lists_shards = text.trim_start_matches('\u{feff}').trim_start().starts_with('{')
            && text.contains("\"weight_map\"")
            && text.contains(".safetensors\"");
        lists_shards || has_ending(name, ".safetensors.index.json")
    },
    import: |file| import_shards(file, &listed_shards(file)?, read_tensors),
};

fn import(file: &dyn ModelFile) -> Result<OpGraph, Error> {
    let Some(shard) = Shard::of(file.name()) else { return tree(read_tensors(file)?) };
    // Only the index knows of shards that are numbered in an unusual way.
    let index = file.open_relative(&format!("{}.safetensors.index.json", shard.stem));
    let listed = index.ok().and_then(|index| listed_shards(&*index).ok());
    let listed = listed.filter(|paths| paths.iter().any(|path| path == file.name()));
    import_shards(file, &listed.unwrap_or_else(|| shard.whole_set()), read_tensors)
}

fn listed_shards(index: &dyn ModelFile) -> Result<Vec<String>, Error> {
    #[derive(Deserialize)]
    struct Index {
        weight_map: BTreeMap<String, String>,
    }
    if index.size() > MAX_HEADER {
        return Err(Error::invalid(INVALID_INDEX, format!("it has over {}", bytes(MAX_HEADER))));
    }
    let json = read_all(index)?;
    let (json, ..) = encoding_rs::UTF_8.decode(&json);
    let index: Index = serde_json::from_str(&json).map_err(|error| match error.is_eof() {
        true => Error::invalid("the file is cut short", error),
        false => Error::invalid(INVALID_INDEX, error),
    })?;
    Ok(index.weight_map.into_values().collect::<BTreeSet<_>>().into_iter().collect())
}

fn read_tensors(file: &dyn ModelFile) -> Result<Vec<Weight>, Error> {
    let blocks = Blocks::new(file);
    let start = blocks.fetch(0..9)?;
    let length = u64::from_le_bytes(*start.first_chunk().expect("nine bytes were read"));
    if start[8] != b'{' {
        return Err(Error::invalid(INVALID, "it does not begin with a JSON header"));
    }
    if length > MAX_HEADER {
        return Err(Error::invalid(INVALID, format!("its header has over {}", bytes(MAX_HEADER))));
    }
    let data = 8 + length;
    let json = blocks.fetch(8..data)?;
    let entries = serde_json::Deserializer::from_slice(&json).deserialize_map(Entries);
    let entries = entries.map_err(|error| Error::invalid(INVALID, error))?;

    let needed = entries.iter().map(|(_, entry)| data.saturating_add(entry.data_offsets[1])).max();
    if let Some(needed) = needed.filter(|&needed| needed > file.size()) {
        return Err(Error::Cut { size: file.size(), needed });
    }
    let tensor = |(name, entry): (String, Entry)| {
        let ([start, end], dtype) = (entry.data_offsets, dtype(&entry.dtype));
        let is_negative = entry.shape.iter().any(|&size| size < 0);
        let shape = Shape::new(entry.shape);
        let is_known = stored_bytes(dtype, 0).is_some();
        if is_negative
            || start > end
            || (is_known && stored_bytes(dtype, shape.elements()) != Some(end - start))
        {
            let name = shorten(&name, 100);
            return Err(Error::invalid(
                INVALID,
                format!("the bytes of {name:?} do not fit its shape"),
            ));
        }
        let (bytes, encoding) = (data + start..data + end, Encoding::LittleEndian);
        let location = Some(Location { file: None, bytes, encoding });
        Ok(Weight { name, shape: Some(shape), dtype, location, ..Weight::default() })
    };
    entries.into_iter().map(tensor).collect()
}

#[derive(Deserialize)]
struct Entry {
    dtype: String,
    shape: Vec<i64>,
    data_offsets: [u64; 2],
}

/// Reads a header, in which every key but one names a tensor.
struct Entries;

impl<'de> Visitor<'de> for Entries {
    type Value = Vec<(String, Entry)>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object of tensors")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut entries = Vec::new();
        while let Some(name) = map.next_key::<String>()? {
            if name == "__metadata__" {
                map.next_value::<IgnoredAny>()?;
            } else {
                entries.push((name, map.next_value()?));
            }
        }
        Ok(entries)
    }
}

fn dtype(name: &str) -> DType {
    match name {
        "F64" => "float64",
        "F32" => "float32",
        "F16" => "float16",
        "BF16" => "bfloat16",
        "F8_E4M3" => "float8_e4m3fn",
        "F8_E4M3FNUZ" => "float8_e4m3fnuz",
        "F8_E5M2" => "float8_e5m2",
        "F8_E5M2FNUZ" => "float8_e5m2fnuz",
        "F8_E8M0" => "float8_e8m0fnu",
        "F6_E2M3" => "float6_e2m3fn",
        "F6_E3M2" => "float6_e3m2fn",
        "F4" => "float4_e2m1fn",
        "C64" => "complex64",
        "I64" => "int64",
        "I32" => "int32",
        "I16" => "int16",
        "I8" => "int8",
        "U64" => "uint64",
        "U32" => "uint32",
        "U16" => "uint16",
        "U8" => "uint8",
        "BOOL" => "bool",
        _ => "",
    }
}
