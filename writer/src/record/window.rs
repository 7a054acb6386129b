//! A buffer that slides forward over a range of a byte source.

use std::io::{self, Read};
use std::ops::Range;

/// Small enough to stay in a core's cache between reading and decoding.
const READ_SIZE: usize = 128 << 10;

pub(super) struct Window<R> {
    source: R,
    buffer: Vec<u8>,
    /// The part of `buffer` that has been read and not yet consumed.
    buffered: Range<usize>,
    /// The file offsets of the first buffered byte, and of the end of the range.
    offset: u64,
    end: u64,
}

impl<R: Read> Window<R> {
    pub fn new(source: R, range: Range<u64>) -> Self {
        let end = range.end.max(range.start);
        Self { source, buffer: Vec::new(), buffered: 0..0, offset: range.start, end }
    }

    #[inline]
    pub fn offset(&self) -> u64 {
        self.offset
    }

    #[inline]
    pub fn remaining(&self) -> u64 {
        self.end - self.offset
    }

    #[inline]
    pub fn bytes(&self) -> &[u8] {
        &self.buffer[self.buffered.clone()]
    }

    /// Consumes `count` buffered bytes, and returns them.
    #[inline]
    pub fn take(&mut self, count: usize) -> &[u8] {
        let start = self.buffered.start;
        self.buffered.start += count;
        self.offset += count as u64;
        &self.buffer[start..self.buffered.start]
    }

    /// Buffers at least `count` bytes. Returns false, without allocating, if the range has fewer.
    #[inline]
    pub fn fill(&mut self, count: usize) -> io::Result<bool> {
        if self.buffered.len() >= count { Ok(true) } else { self.refill(count) }
    }

    #[cold]
    fn refill(&mut self, count: usize) -> io::Result<bool> {
        if count as u64 > self.remaining() {
            return Ok(false);
        }
        let wanted = self.remaining().min(count.max(READ_SIZE) as u64) as usize;
        self.buffer.copy_within(self.buffered.clone(), 0);
        self.buffered = 0..self.buffered.len();
        if self.buffer.len() < wanted {
            self.buffer.try_reserve_exact(wanted - self.buffer.len())?;
            self.buffer.resize(wanted, 0);
        }
        while self.buffered.end < count {
            match self.source.read(&mut self.buffer[self.buffered.end..wanted]) {
                Ok(0) => {
                    // The source ended before the end of the range.
                    self.end = self.offset + self.buffered.end as u64;
                    return Ok(false);
                }
                Ok(read) => self.buffered.end += read,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        Ok(true)
    }
}
