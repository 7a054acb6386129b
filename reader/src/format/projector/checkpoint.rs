//! Reads a matrix from a TensorFlow checkpoint.

use std::ffi::OsStr;

use half::{bf16, f16};
use prost::Message;
use scopeboard_writer::proto::checkpoint::{Entry, Header, read_table};
use scopeboard_writer::proto::data_type;

use super::config::split_number;
use super::files::Folder;
use super::{text_proto, vectors};
use crate::contents::{ValueError, Vectors};

/// The file in which TensorFlow names a folder's latest checkpoint.
const STATE: &str = "checkpoint";
const INDEX_ENDING: &str = ".index";
/// What TensorFlow 2 adds to the key of a variable.
pub(super) const VARIABLE_ENDING: &str = "/.ATTRIBUTES/VARIABLE_VALUE";
const MAX_STATE_BYTES: u64 = 1 << 20;
const MAX_INDEX_BYTES: u64 = 64 << 20;
/// An error lists this many of the tensors that could have been meant.
const MAX_SUGGESTIONS: usize = 5;

pub(super) fn index_of(prefix: &str) -> String {
    format!("{prefix}{INDEX_ENDING}")
}

pub(super) fn is_state_or_index(name: &OsStr) -> bool {
    name == STATE || name.as_encoded_bytes().ends_with(INDEX_ENDING.as_bytes())
}

/// The folder's latest checkpoint, after the earlier ones with its name. TensorFlow's own list
/// leaves those out, unless a `CheckpointManager` keeps it.
pub(super) fn prefixes(folder: &Folder<'_>) -> Result<Vec<String>, ValueError> {
    let text = folder.text(STATE, MAX_STATE_BYTES)?.unwrap_or_default();
    let state = text_proto::parse(&text).unwrap_or_default();
    let Some(latest) = state.get("model_checkpoint_path") else { return Ok(Vec::new()) };
    let (stem, last) = split_number(latest.rsplit(['/', '\\']).next().unwrap_or(&latest), '-');
    let names = folder.listed_files()?;
    let prefixes = names.iter().filter_map(|name| name.strip_suffix(INDEX_ENDING));
    let is_earlier = |prefix: &&str| matches!(split_number(prefix, '-'), (own, step) if own == stem && step < last);
    let mut all = Vec::from_iter(prefixes.filter(is_earlier).map(String::from));
    all.sort();
    all.push(latest);
    Ok(all)
}

pub(super) fn read(
    folder: &Folder<'_>,
    prefix: Option<&str>,
    tensor: &str,
) -> Result<Vectors, ValueError> {
    let Some(prefix) = prefix else {
        return Err(ValueError::Invalid(format!(
            "{tensor} has no tensor_path, and the folder has no TensorFlow checkpoint. \
             Keras's .weights.h5 files are not read"
        )));
    };
    let index = folder.open(&index_of(prefix))?;
    let (mut header, mut found, mut matrices) = (Header::default(), None, Vec::new());
    let is_whole = read_table(&index.read_all(MAX_INDEX_BYTES)?, |key, value| {
        let key = String::from_utf8_lossy(key);
        if key.is_empty() {
            header = Header::decode(value).ok().filter(|header| !header.big_endian)?;
        } else if let Ok(entry) = Entry::decode(value) {
            if key == tensor || key.strip_suffix(VARIABLE_ENDING) == Some(tensor) {
                found = Some(entry);
            } else if shape_of(&entry).is_some() && matrices.len() < MAX_SUGGESTIONS {
                matrices.push(key.into_owned());
            }
        }
        Some(())
    });
    let entry = found.ok_or_else(|| match is_whole {
        Some(()) => index.invalid(format!("it has no {tensor}. It has: {}", matrices.join(", "))),
        None => index.invalid("it is damaged, or is no index of a checkpoint"),
    })?;
    let shape = shape_of(&entry).ok_or_else(|| index.invalid(format!("{tensor} is no matrix")))?;
    if entry.size == 0 {
        return Err(index.invalid(format!("{tensor} is empty, or is stored in slices")));
    }
    let data = folder.open(&format!("{prefix}.data-{:05}-of-{:05}", entry.shard, header.shards))?;
    let at = entry.offset;
    match entry.dtype {
        data_type::FLOAT => vectors::packed(&data, at, shape, f32::from_le_bytes),
        data_type::DOUBLE => vectors::packed(&data, at, shape, |it| f64::from_le_bytes(it) as f32),
        data_type::HALF => vectors::packed(&data, at, shape, |it| f16::from_le_bytes(it).into()),
        data_type::BFLOAT16 => {
            vectors::packed(&data, at, shape, |it| bf16::from_le_bytes(it).into())
        }
        _ => Err(index.invalid(format!("{tensor} holds no floating-point numbers"))),
    }
}

fn shape_of(entry: &Entry) -> Option<[u64; 2]> {
    let [rows, columns] = &entry.shape.as_ref()?.dim[..] else { return None };
    Some([rows.size.try_into().ok()?, columns.size.try_into().ok()?])
}
