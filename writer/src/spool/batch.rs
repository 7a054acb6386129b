//! Writes records in a way that can resume after a failure.

use std::io::{self, Write};

use super::QUEUE_LIMIT;
use crate::record;

/// Complete records that are being written, and how many of their bytes are in the file.
#[derive(Default)]
pub struct Batch {
    pub bytes: Vec<u8>,
    pub written: usize,
}

impl Batch {
    /// Like `write_all`, but can resume after a failure. Success empties the batch.
    pub fn write_to(&mut self, sink: &mut impl Write) -> io::Result<()> {
        while self.written < self.bytes.len() {
            match sink.write(&self.bytes[self.written..]) {
                Ok(0) => return Err(io::ErrorKind::WriteZero.into()),
                Ok(count) => self.written += count,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        self.written = 0;
        self.bytes.clear();
        // Release the memory of an unusually large event.
        self.bytes.shrink_to(2 * QUEUE_LIMIT);
        Ok(())
    }
}

/// How many of these records end after `offset`.
pub fn records_past(records: &[u8], offset: usize) -> u64 {
    let (mut end, mut count) = (0, 0);
    while let Some(&length) = records[end..].first_chunk() {
        end += record::HEADER + u64::from_le_bytes(length) as usize + record::FOOTER;
        count += u64::from(end > offset);
    }
    count
}
