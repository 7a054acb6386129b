//! Reads records, skips damage, and distinguishes damage from data that is still being written.

use std::io::{self, Read};
use std::ops::Range;
use std::sync::LazyLock;
use std::{array, fmt};

use super::window::Window;
use super::{FOOTER, HEADER, MAX_PAYLOAD, masked_crc};

/// What a [`RecordReader`] found.
#[derive(Debug, PartialEq)]
pub enum Next<'a> {
    /// A record whose two checksums are valid.
    Record { offset: u64, payload: &'a [u8] },
    /// A damaged range, which is directly followed by an intact record.
    Damage(Damage),
    /// No further record is intact. When the file changes, read again from `resume`.
    ///
    /// The bytes after `resume` are reported as `damage`, unless they are a partly written record,
    /// zeros, or both.
    End { resume: u64, damage: Option<Damage> },
}

/// A range of a file that contains no intact record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Damage {
    pub offset: u64,
    pub bytes: u64,
    pub cause: Cause,
}

/// What is wrong with the first record of a damaged range.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    HeaderChecksum,
    PayloadChecksum,
    TooLong,
    CutShort,
    Unchecked,
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::HeaderChecksum => "a record's length fails its checksum",
            Self::PayloadChecksum => "a record's content fails its checksum",
            Self::TooLong => "a record is over the limit of 2 GiB",
            Self::CutShort => "a record was cut short",
            Self::Unchecked => "too many long records overlap to check them all",
        })
    }
}

/// Reads the records in one range of a file.
///
/// Reading is resumable. A new reader that starts at the `resume` offset of an earlier reader gives
/// the same records as if the file had been complete from the start.
pub struct RecordReader<R> {
    window: Window<R>,
    /// How many more payload bytes may fail their checksum before long records are no longer
    /// checked. Real damage costs about one checksum per byte, but without this limit, crafted
    /// headers that overlap would make reading quadratic.
    checksum_budget: u64,
    ended: Option<(u64, Option<Damage>)>,
}

/// Payloads up to this length are checked even when the checksum budget is used up.
const SHORT: usize = 256;

/// The masked checksum of each short length, to save one of a small record's two checksums.
static SHORT_HEADERS: LazyLock<[u32; SHORT]> =
    LazyLock::new(|| array::from_fn(|length| masked_crc(&(length as u64).to_le_bytes())));

impl<R: Read> RecordReader<R> {
    /// `source` gives the file's bytes from `range.start` on. No byte after `range.end` is read.
    pub fn new(source: R, range: Range<u64>) -> Self {
        let window = Window::new(source, range);
        Self { checksum_budget: window.remaining().saturating_mul(8), window, ended: None }
    }

    /// Reads the next record or damaged range. After [`Next::End`], every call returns the same
    /// `End`.
    #[inline]
    pub fn read(&mut self) -> io::Result<Next<'_>> {
        let offset = self.window.offset();
        match self.check()? {
            Ok(length) => {
                let record = self.window.take(HEADER + length + FOOTER);
                Ok(Next::Record { offset, payload: &record[HEADER..HEADER + length] })
            }
            Err(cause) => self.recover(cause),
        }
    }

    /// The payload's length, if an intact record starts at the current offset. The window then
    /// contains the whole record.
    #[inline(always)]
    fn check(&mut self) -> io::Result<Result<usize, Cause>> {
        if !self.window.fill(HEADER)? {
            return Ok(Err(Cause::CutShort));
        }
        let length = match claimed_length(self.window.bytes()) {
            None => return Ok(Err(Cause::HeaderChecksum)),
            Some(length) if length > MAX_PAYLOAD => return Ok(Err(Cause::TooLong)),
            Some(length) => length as usize,
        };
        if length > SHORT && self.checksum_budget == 0 {
            return Ok(Err(Cause::Unchecked));
        }
        if !self.window.fill(HEADER + length + FOOTER)? {
            return Ok(Err(Cause::CutShort));
        }
        let (payload, footer) = self.window.bytes()[HEADER..].split_at(length);
        if footer.starts_with(&masked_crc(payload).to_le_bytes()) {
            return Ok(Ok(length));
        }
        self.checksum_budget = self.checksum_budget.saturating_sub(length as u64);
        Ok(Err(Cause::PayloadChecksum))
    }

    /// Looks for the first later offset at which a record is intact.
    #[cold]
    fn recover(&mut self, cause: Cause) -> io::Result<Next<'_>> {
        if let Some((resume, damage)) = self.ended {
            return Ok(Next::End { resume, damage });
        }
        let offset = self.window.offset();
        let mut tail = Tail { written: offset, unfinished: Vec::new() };
        let mut failure = cause;
        loop {
            tail.note_failure(failure, self.window.offset(), self.window.bytes());
            if !self.skip_to_header(&mut tail)? {
                break;
            }
            match self.check()? {
                Ok(_) => {
                    let bytes = self.window.offset() - offset;
                    return Ok(Next::Damage(Damage { offset, bytes, cause }));
                }
                Err(cause) => failure = cause,
            }
        }
        let damage =
            tail.damage_end(offset).map(|end| Damage { offset, bytes: end - offset, cause });
        self.ended = Some((offset, damage));
        Ok(Next::End { resume: offset, damage })
    }

    /// Advances by at least one byte, to the next valid header. Returns false at the end of the
    /// range.
    fn skip_to_header(&mut self, tail: &mut Tail) -> io::Result<bool> {
        let mut first = 1;
        loop {
            let more = self.window.fill(first + HEADER)?;
            if !more {
                self.window.fill(self.window.remaining() as usize)?;
            }
            let bytes = self.window.bytes();
            let found = bytes.windows(HEADER).skip(first).position(could_begin_record);
            let count = match found {
                Some(position) => first + position,
                None if more => bytes.len() + 1 - HEADER,
                None => bytes.len(),
            };
            tail.note_skipped(self.window.offset(), self.window.take(count));
            if found.is_some() || !more {
                return Ok(found.is_some());
            }
            first = 0;
        }
    }
}

/// The length in the header at the start of `bytes`, if its checksum is valid.
#[inline]
fn claimed_length(bytes: &[u8]) -> Option<u64> {
    let (length_bytes, rest) = bytes.split_first_chunk()?;
    let length = u64::from_le_bytes(*length_bytes);
    let expected = if length < SHORT as u64 {
        SHORT_HEADERS[length as usize]
    } else {
        masked_crc(length_bytes)
    };
    rest.starts_with(&expected.to_le_bytes()).then_some(length)
}

#[inline]
fn could_begin_record(header: &[u8]) -> bool {
    // The upper four bytes of any allowed length are zero, which rejects most garbage without a
    // checksum.
    header[4..8] == [0; 4] && header[..HEADER] != [0; HEADER] && claimed_length(header).is_some()
}

/// Tracks a range with no intact record. If the range reaches the end of the file, this separates
/// damage from a partly written record.
struct Tail {
    /// The offset after the last byte that is not zero.
    written: u64,
    /// Records that count as partly written if only zeros follow the end of their range. Both the
    /// starts and the ends are in ascending order.
    unfinished: Vec<Range<u64>>,
}

impl Tail {
    /// Records why the record at `offset`, which begins with `bytes`, is not intact.
    fn note_failure(&mut self, cause: Cause, offset: u64, bytes: &[u8]) {
        let end = match (cause, claimed_length(bytes)) {
            (Cause::CutShort, _) => u64::MAX,
            (Cause::PayloadChecksum, Some(length)) => {
                let (payload, footer) = bytes[HEADER..].split_at(length as usize);
                let expected = masked_crc(payload).to_le_bytes();
                let matching = expected.iter().zip(footer).take_while(|(a, b)| a == b).count();
                offset + (HEADER + payload.len() + matching) as u64
            }
            _ => offset + HEADER as u64 - 1,
        };
        let ruled_out = self.unfinished.partition_point(|record| record.end < self.written);
        // Entries are removed only when half of them are obsolete, so that the total cost stays
        // linear.
        if 2 * ruled_out >= self.unfinished.len() {
            self.unfinished.drain(..ruled_out);
        }
        if self.unfinished.last().is_none_or(|last| last.end < end) {
            self.unfinished.push(offset..end);
        }
    }

    fn note_skipped(&mut self, offset: u64, bytes: &[u8]) {
        if let Some(last) = bytes.iter().rposition(|&byte| byte != 0) {
            self.written = offset + last as u64 + 1;
        }
    }

    /// Where the damage that begins at `offset` ends, if there is any.
    fn damage_end(&self, offset: u64) -> Option<u64> {
        let unfinished = self.unfinished.iter().find(|record| record.end >= self.written);
        Some(unfinished.map_or(self.written, |record| record.start)).filter(|&end| end > offset)
    }
}
