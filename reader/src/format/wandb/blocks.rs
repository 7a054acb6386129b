//! The framing of a `.wandb` file: a header, then LevelDB's log format.
//!
//! The file is cut into blocks, counted from its first byte. A block holds chunks: a checksum, a
//! length, a type, and data. A record is one chunk, or several if it crosses the end of a block.

use std::io::{self, Read};
use std::ops::Range;

use crate::contents::Damage;
use crate::format::stand_ins;
use crate::source::{ReadAt, Sequential};

const BLOCK: u64 = 32 << 10;
/// The size of the file's header, and of each chunk's.
pub(super) const HEADER: u64 = 7;
/// The file's header ends with a version. The framing is the same in all of them.
const MAGIC: &[u8] = b":W&B\xe1\xbe";
pub(super) const MAX_RECORD_BYTES: usize = 64 << 20;
pub(super) const TOO_LONG: &str = "a record is over the limit of 64 MiB";
const BAD_CHECKSUM: &str = "a record's checksum is wrong";
const MAX_WINDOW: u64 = 8 * BLOCK;
/// The types of chunks. A middle part has the type 3.
const WHOLE: u8 = 1;
const FIRST: u8 = 2;
const LAST: u8 = 4;

pub(super) enum Next<'a> {
    Record {
        range: Range<u64>,
        payload: &'a [u8],
    },
    Damage(Damage),
    /// No whole record follows. The next one would be looked for from `resume`.
    End {
        resume: u64,
        damage: Option<Damage>,
    },
}

pub(super) struct RecordReader<'a> {
    file: &'a dyn ReadAt,
    offset: u64,
    len: u64,
    /// The bytes from `window_start` to the end of a block, or of the file.
    window: Vec<u8>,
    window_start: u64,
    /// The data of a record that has several chunks.
    joined: Vec<u8>,
}

enum Chunk {
    /// The type, and the data's place in the window.
    Intact(u8, Range<usize>),
    /// The file ends inside it.
    Unfinished,
    Corrupt,
}

impl<'a> RecordReader<'a> {
    /// `range` ends with the file, or with the part of it that is wanted.
    pub fn new(file: &'a dyn ReadAt, Range { start, end }: Range<u64>) -> Self {
        let (window, joined) = Default::default();
        Self { file, offset: start, len: end, window, window_start: start, joined }
    }

    /// Where the next record or damage begins.
    pub fn offset(&self) -> u64 {
        let next = past_padding(self.offset);
        if next <= self.len { next } else { self.offset }
    }

    pub fn read(&mut self) -> io::Result<Next<'_>> {
        if self.offset == 0 {
            let head = self.load(0)?;
            let head = &self.window[head];
            if !head.iter().zip(MAGIC).all(|(found, expected)| found == expected) {
                let cause =
                    stand_ins::advice(head).unwrap_or("the file does not begin as a W&B log does");
                return self.recover(0, Some(cause));
            }
            if self.len < HEADER {
                return Ok(Next::End { resume: 0, damage: None });
            }
            self.offset = HEADER;
        }
        self.offset = self.offset();
        let (start, mut at) = (self.offset, self.offset);
        self.joined.clear();
        loop {
            let (kind, data) = match self.chunk(at)? {
                Chunk::Intact(kind, data) => (kind, data),
                Chunk::Unfinished => return self.recover(at, None),
                Chunk::Corrupt => return self.recover(at, Some(BAD_CHECKSUM)),
            };
            if (at == start) != matches!(kind, WHOLE | FIRST) {
                return self.recover(at, Some("a part of a record is missing"));
            }
            let end = at + HEADER + data.len() as u64;
            if kind == WHOLE {
                self.offset = end;
                return Ok(Next::Record { range: start..end, payload: &self.window[data] });
            }
            if self.joined.len() + data.len() > MAX_RECORD_BYTES {
                return self.recover(at, Some(TOO_LONG));
            }
            self.joined.extend_from_slice(&self.window[data]);
            if kind == LAST {
                self.offset = end;
                return Ok(Next::Record { range: start..end, payload: &self.joined });
            }
            at = past_padding(end);
        }
    }

    /// The offset of the first intact chunk, at or after `from`, that begins a record.
    pub fn find_record(&mut self, mut from: u64) -> io::Result<Option<u64>> {
        while from < self.len {
            let rest = self.load(from)?;
            let kinds = self.window[rest].iter().skip(HEADER as usize - 1).zip(from..);
            let candidates = kinds.filter(|(kind, _)| matches!(**kind, WHOLE | FIRST));
            for at in Vec::from_iter(candidates.map(|(_, at)| at)) {
                if let Chunk::Intact(..) = self.chunk(at)? {
                    return Ok(Some(at));
                }
            }
            from = block_end(from);
        }
        Ok(None)
    }

    /// Skips the current record, which broke at `broken`. With no `cause`, it only looks unfinished.
    #[cold]
    fn recover(&mut self, broken: u64, cause: Option<&str>) -> io::Result<Next<'_>> {
        let offset = self.offset;
        let damage = |end: u64, cause: &str| Damage {
            offset,
            bytes: end - offset,
            cause: cause.into(),
            may_heal: true,
        };
        if let Some(next) = self.find_record(broken.max(offset + 1))? {
            self.offset = next;
            return Ok(Next::Damage(damage(next, cause.unwrap_or(BAD_CHECKSUM))));
        }
        // Zeros at the end are a write that has not arrived yet.
        let damage = match cause {
            Some(cause) if !self.is_zero_from(broken)? => Some(damage(self.len, cause)),
            _ => None,
        };
        Ok(Next::End { resume: offset, damage })
    }

    fn is_zero_from(&mut self, mut from: u64) -> io::Result<bool> {
        while from < self.len {
            let rest = self.load(from)?;
            if self.window[rest].iter().any(|&byte| byte != 0) {
                return Ok(false);
            }
            from = block_end(from);
        }
        Ok(true)
    }

    #[inline]
    fn chunk(&mut self, at: u64) -> io::Result<Chunk> {
        let rest = self.load(at)?;
        let bytes = &self.window[rest.clone()];
        let Some(&[a, b, c, d, low, high, kind]) = bytes.first_chunk() else {
            return Ok(Chunk::Unfinished);
        };
        let size = HEADER as usize + usize::from(u16::from_le_bytes([low, high]));
        if !(WHOLE..=LAST).contains(&kind) || at + size as u64 > block_end(at) {
            return Ok(Chunk::Corrupt);
        }
        // The checksum covers the type and the data.
        Ok(match bytes.get(HEADER as usize - 1..size).map(crc32fast::hash) {
            None => Chunk::Unfinished,
            Some(sum) if sum != u32::from_le_bytes([a, b, c, d]) => Chunk::Corrupt,
            Some(_) => Chunk::Intact(kind, rest.start + HEADER as usize..rest.start + size),
        })
    }

    /// The place in the window of the bytes from `at` to the end of their block, or of the file.
    #[inline]
    fn load(&mut self, at: u64) -> io::Result<Range<usize>> {
        if at >= self.len {
            return Ok(0..0);
        }
        if !(self.window_start..self.window_start + self.window.len() as u64).contains(&at) {
            self.fill(at)?;
        }
        let end = (block_end(at) - self.window_start) as usize;
        Ok((at - self.window_start) as usize..end.min(self.window.len()))
    }

    /// The window starts small, since many readers want only one record.
    fn fill(&mut self, at: u64) -> io::Result<()> {
        let more = (2 * self.window.len() as u64).min(MAX_WINDOW - BLOCK);
        self.window.resize((block_end(at + more).min(self.len) - at) as usize, 0);
        self.window_start = at;
        let read = Sequential { file: self.file, offset: at }.read_exact(&mut self.window);
        read.map_err(|error| match error.kind() {
            io::ErrorKind::UnexpectedEof => io::Error::other("the file shrank while it was read"),
            _ => error,
        })
    }
}

fn block_end(offset: u64) -> u64 {
    (offset / BLOCK + 1) * BLOCK
}

/// A block ends with padding if it has no room for another chunk's header.
fn past_padding(offset: u64) -> u64 {
    if block_end(offset) - offset < HEADER { block_end(offset) } else { offset }
}
