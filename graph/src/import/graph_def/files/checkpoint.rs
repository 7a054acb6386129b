//! Finds a SavedModel's variables in its checkpoint, whose index is a table in LevelDB's format.

use std::ops::Range;

use foldhash::HashMap;
use prost::Message;
use prost::encoding::decode_varint;
use scopeboard_writer::proto::Attr;

use super::super::wire::Node;
use super::flatten::split;
use crate::import::ModelFile;
use crate::import::format::read_all;
use crate::ops::{Encoding, Location};

const MAX_INDEX: u64 = 100_000_000;
const MAX_KEY: usize = 4096;
const FOOTER_BYTES: usize = 48;

/// The value of the table's empty key.
#[derive(Message)]
struct Header {
    #[prost(uint32, tag = "1")]
    shards: u32,
    #[prost(bool, tag = "2")]
    big_endian: bool,
}

#[derive(Message)]
struct Entry {
    #[prost(uint32, tag = "3")]
    shard: u32,
    #[prost(uint64, tag = "4")]
    offset: u64,
    #[prost(uint64, tag = "5")]
    size: u64,
}

/// Where each variable is, by the name of its node. `restorer` is the flattened graph that restores
/// them. The model can be drawn without its checkpoint, so a missing or damaged one gives nothing.
pub(super) fn locate(model: &dyn ModelFile, restorer: &[Node]) -> HashMap<String, Location> {
    let mut locations = HashMap::default();
    let index = model.open_relative("variables/variables.index").ok();
    let index = index.filter(|index| index.size() <= MAX_INDEX).and_then(|it| read_all(&*it).ok());
    let (variables, mut header) = (variables_by_key(restorer), Header::default());
    read_table(&index.unwrap_or_default(), |key, value| {
        if key.is_empty() {
            header = Header::decode(value).ok().filter(|header| !header.big_endian)?;
        } else if let Some(&variable) = variables.get(key) {
            let Entry { shard, offset, size } = Entry::decode(value).ok()?;
            let file = format!("variables/variables.data-{shard:05}-of-{:05}", header.shards);
            let (bytes, encoding) = (offset..offset.checked_add(size)?, Encoding::LittleEndian);
            locations
                .insert(variable.into(), Location { file: Some(file.into()), bytes, encoding });
        }
        Some(())
    });
    locations
}

/// A `RestoreV2` takes a list of keys, and each of its outputs is assigned to a variable.
fn variables_by_key(restorer: &[Node]) -> HashMap<Vec<u8>, &str> {
    let nodes: HashMap<&str, &Node> = restorer.iter().map(|node| (&*node.name, node)).collect();
    let node = |tensor: &str| nodes.get(split(tensor).0).copied();
    let mut assigned = HashMap::default();
    for assignment in restorer.iter().filter(|node| node.op.starts_with("Assign")) {
        if let [variable, value, ..] = &assignment.inputs[..] {
            let copied =
                node(value).filter(|it| it.op == "Identity").and_then(|it| it.inputs.first());
            assigned.insert(split(copied.unwrap_or(value)), split(variable).0);
        }
    }
    let mut variables = HashMap::default();
    for restore in restorer.iter().filter(|node| node.op == "RestoreV2") {
        let keys = restore.inputs.get(1).and_then(|keys| node(keys)?.attr("value"));
        let Some(Attr::Tensor(keys)) = keys else { continue };
        for (index, key) in keys.string_val.into_iter().enumerate() {
            variables
                .extend(assigned.get(&(&*restore.name, index)).map(|&variable| (key, variable)));
        }
    }
    variables
}

/// Visits each key and value, until `visit` gives `None` or the table is found to be damaged.
fn read_table(table: &[u8], mut visit: impl FnMut(&[u8], &[u8]) -> Option<()>) -> Option<()> {
    let mut footer = &table.last_chunk::<FOOTER_BYTES>()?[..];
    let (_meta_index, index) = (block_range(&mut footer)?, block_range(&mut footer)?);
    let mut read_up_to = 0;
    read_block(table, index, |_, mut handle| {
        let block = block_range(&mut handle).filter(|block| block.start >= read_up_to)?;
        read_up_to = block.end;
        read_block(table, block, &mut visit)
    })
}

fn number(bytes: &mut &[u8]) -> Option<usize> {
    decode_varint(bytes).ok()?.try_into().ok()
}

fn block_range(handle: &mut &[u8]) -> Option<Range<usize>> {
    let (start, length) = (number(handle)?, number(handle)?);
    Some(start..start.checked_add(length)?)
}

/// A block has entries, each of whose keys shares a prefix with the last, and then restart points.
fn read_block(
    table: &[u8],
    range: Range<usize>,
    mut visit: impl FnMut(&[u8], &[u8]) -> Option<()>,
) -> Option<()> {
    // The byte after a block tells its compression, which TensorFlow does not use here.
    let block = table.get(range.clone()).filter(|_| table.get(range.end) == Some(&0))?;
    let (block, restarts) = block.split_last_chunk()?;
    let restarts = usize::try_from(u32::from_le_bytes(*restarts)).ok()?.checked_mul(4)?;
    let (mut entries, mut key) = (&block[..block.len().checked_sub(restarts)?], Vec::new());
    while !entries.is_empty() {
        let [shared, own, value] = [(); 3].map(|()| number(&mut entries));
        key.truncate(shared.filter(|&shared| shared <= MAX_KEY)?);
        key.extend(entries.split_off(..own?)?);
        visit(&key, entries.split_off(..value?)?)?;
    }
    Some(())
}
