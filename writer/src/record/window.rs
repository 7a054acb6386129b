//! A buffer that slides forward over a range of a byte source.

use std::io::{self, Read};
use std::ops::Range;

/// Small enough to stay in a core's cache between reading and decoding.
const READ_SIZE: usize = 128 << 10;

pub(super) struct Window<R> {
    source: R,
    buffer: Vec<u8>,
    /// The part of `buffer` that has been read and not yet passed.
    held: Range<usize>,
    /// File offsets of the first byte held, and of the end of the range.
    offset: u64,
    end: u64,
}

impl<R: Read> Window<R> {
    pub fn new(source: R, range: Range<u64>) -> Self {
        let end = range.end.max(range.start);
        Self { source, buffer: Vec::new(), held: 0..0, offset: range.start, end }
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
        &self.buffer[self.held.clone()]
    }

    /// Moves past `count` held bytes, and returns them.
    #[inline]
    pub fn take(&mut self, count: usize) -> &[u8] {
        let start = self.held.start;
        self.held.start += count;
        self.offset += count as u64;
        &self.buffer[start..self.held.start]
    }

    /// Tries to hold `count` bytes. Allocates nothing if the range does not have that many.
    #[inline]
    pub fn hold(&mut self, count: usize) -> io::Result<bool> {
        if self.held.len() >= count { Ok(true) } else { self.refill(count) }
    }

    #[cold]
    fn refill(&mut self, count: usize) -> io::Result<bool> {
        if count as u64 > self.remaining() {
            return Ok(false);
        }
        let wanted = self.remaining().min(count.max(READ_SIZE) as u64) as usize;
        self.buffer.copy_within(self.held.clone(), 0);
        self.held = 0..self.held.len();
        if self.buffer.len() < wanted {
            self.buffer.try_reserve_exact(wanted - self.buffer.len())?;
            self.buffer.resize(wanted, 0);
        }
        while self.held.end < count {
            match self.source.read(&mut self.buffer[self.held.end..wanted]) {
                Ok(0) => {
                    // The source is shorter than it was said to be.
                    self.end = self.offset + self.held.end as u64;
                    return Ok(false);
                }
                Ok(read) => self.held.end += read,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        Ok(true)
    }
}
