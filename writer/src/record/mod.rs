//! TFRecord framing: a file is a sequence of records, with no file header and no separators.
//!
//! | Bytes | Content (integers are little-endian) |
//! | --- | --- |
//! | 8 | the payload's length |
//! | 4 | masked CRC-32C of those 8 bytes |
//! | length | the payload |
//! | 4 | masked CRC-32C of the payload |

mod checksum;
mod reader;
mod window;

pub use checksum::masked_crc;
pub use reader::{Cause, Damage, Next, RecordReader};

/// Bytes before a record's payload.
pub const HEADER: usize = 12;
/// Bytes after a record's payload.
pub const FOOTER: usize = 4;
/// The longest payload that is written or read.
pub const MAX_PAYLOAD: u64 = 2 << 30;

/// Appends one record to `file`.
pub fn append(file: &mut Vec<u8>, payload: &[u8]) {
    append_with(file, |file| file.extend_from_slice(payload));
}

/// Appends one record, whose payload `encode` appends in place.
#[inline]
pub(crate) fn append_with(file: &mut Vec<u8>, encode: impl FnOnce(&mut Vec<u8>)) {
    let start = file.len();
    file.extend_from_slice(&[0; HEADER]);
    encode(file);
    let (header, payload) = file[start..].split_at_mut(HEADER);
    let (length, footer) = ((payload.len() as u64).to_le_bytes(), masked_crc(payload));
    header[..length.len()].copy_from_slice(&length);
    header[length.len()..].copy_from_slice(&masked_crc(&length).to_le_bytes());
    file.extend_from_slice(&footer.to_le_bytes());
}
