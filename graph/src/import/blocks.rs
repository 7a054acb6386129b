//! Buffers a model's file, so that a parser can make many small reads and still skip weights.

use std::cell::RefCell;
use std::ops::Range;

use bytes::Bytes;

use super::ModelFile;
use crate::Error;

/// A block is small after a jump, and doubles while the reads go straight on.
const MIN_BLOCK: u64 = 4 << 10;
const MAX_BLOCK: u64 = 1 << 20;

pub(crate) struct Blocks<'a> {
    file: &'a dyn ModelFile,
    /// The last block, and where it starts.
    last: RefCell<(u64, Bytes)>,
}

impl<'a> Blocks<'a> {
    pub(crate) fn new(file: &'a dyn ModelFile) -> Self {
        Self { file, last: RefCell::default() }
    }

    pub(crate) fn size(&self) -> u64 {
        self.file.size()
    }

    /// The bytes of `range`. They keep their whole block in memory.
    pub(crate) fn fetch(&self, range: Range<u64>) -> Result<Bytes, Error> {
        if range.end > self.size() {
            return Err(Error::Cut { size: self.size(), needed: range.end });
        }
        if range.is_empty() {
            return Ok(Bytes::new());
        }
        let (start, block) = &mut *self.last.borrow_mut();
        let end = *start + block.len() as u64;
        if range.start < *start || range.end > end {
            let goes_on = (*start..end + MIN_BLOCK).contains(&range.start);
            let length = if goes_on { 2 * block.len() as u64 } else { 0 };
            let ahead = range.start.saturating_add(length.clamp(MIN_BLOCK, MAX_BLOCK));
            let wanted = range.start..range.end.max(ahead.min(self.size()));
            *block = self.file.read(wanted).map_err(Error::Read)?;
            *start = range.start;
        }
        Ok(block.slice((range.start - *start) as usize..(range.end - *start) as usize))
    }
}
