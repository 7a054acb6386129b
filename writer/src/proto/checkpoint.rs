//! The index of a TensorFlow checkpoint, which is a table in LevelDB's format.

use std::ops::Range;

use prost::Message;
use prost::encoding::decode_varint;

use super::TensorShapeProto;

const MAX_KEY: usize = 4096;
const FOOTER_BYTES: usize = 48;

/// The value of the table's empty key.
#[derive(Message)]
pub struct Header {
    #[prost(uint32, tag = "1")]
    pub shards: u32,
    #[prost(bool, tag = "2")]
    pub big_endian: bool,
}

/// The value of a tensor's key.
#[derive(Message)]
pub struct Entry {
    #[prost(int32, tag = "1")]
    pub dtype: i32,
    #[prost(message, optional, tag = "2")]
    pub shape: Option<TensorShapeProto>,
    #[prost(uint32, tag = "3")]
    pub shard: u32,
    #[prost(uint64, tag = "4")]
    pub offset: u64,
    #[prost(uint64, tag = "5")]
    pub size: u64,
}

/// Visits each key and value, until `visit` gives `None` or the table is found to be damaged.
pub fn read_table(table: &[u8], mut visit: impl FnMut(&[u8], &[u8]) -> Option<()>) -> Option<()> {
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
