//! Reads records, passes over damage, and tells it from data that has not arrived yet.

use std::io::{self, Read};
use std::ops::Range;
use std::sync::LazyLock;
use std::{array, fmt};

use super::window::Window;
use super::{FOOTER, HEADER, MAX_PAYLOAD, masked_crc};

/// What a [`RecordReader`] found.
#[derive(Debug, PartialEq)]
pub enum Next<'a> {
    /// A record whose two checksums hold.
    Record { offset: u64, payload: &'a [u8] },
    /// Bytes that are no record, with an intact record right after them.
    Damage(Damage),
    /// No further record is intact. When the file changes, read again from `resume`.
    ///
    /// What lies past `resume` is `damage` unless it is a half-written record, zeros, or both.
    End { resume: u64, damage: Option<Damage> },
}

/// A range of a file that holds no intact record.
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
/// It is resumable: a new reader, begun at the `resume` offset where an earlier one ended, goes on
/// as if the file had been whole from the start.
pub struct RecordReader<R> {
    window: Window<R>,
    /// Bytes of long payloads that may yet be checksummed in vain. Real damage wastes each byte
    /// about once, but headers crafted to overlap would make reading quadratic without this.
    patience: u64,
    ended: Option<(u64, Option<Damage>)>,
}

/// Payloads up to this length are checked even when patience has run out.
const SHORT: usize = 256;

/// The masked checksum of each short length, to save one of a small record's two checksums.
static SHORT_HEADERS: LazyLock<[u32; SHORT]> =
    LazyLock::new(|| array::from_fn(|length| masked_crc(&(length as u64).to_le_bytes())));

impl<R: Read> RecordReader<R> {
    /// `source` gives the file's bytes from `range.start` on. None past `range.end` is asked for.
    pub fn new(source: R, range: Range<u64>) -> Self {
        let window = Window::new(source, range);
        Self { patience: window.remaining().saturating_mul(8), window, ended: None }
    }

    /// Reads on. After [`Next::End`], it says the same again.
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

    /// The payload's length if an intact record starts here, which the window then holds.
    #[inline(always)]
    fn check(&mut self) -> io::Result<Result<usize, Cause>> {
        if !self.window.hold(HEADER)? {
            return Ok(Err(Cause::CutShort));
        }
        let length = match claimed_length(self.window.bytes()) {
            None => return Ok(Err(Cause::HeaderChecksum)),
            Some(length) if length > MAX_PAYLOAD => return Ok(Err(Cause::TooLong)),
            Some(length) => length as usize,
        };
        if length > SHORT && self.patience == 0 {
            return Ok(Err(Cause::Unchecked));
        }
        if !self.window.hold(HEADER + length + FOOTER)? {
            return Ok(Err(Cause::CutShort));
        }
        let (payload, footer) = self.window.bytes()[HEADER..].split_at(length);
        if footer.starts_with(&masked_crc(payload).to_le_bytes()) {
            return Ok(Ok(length));
        }
        self.patience = self.patience.saturating_sub(length as u64);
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

    /// Moves on by at least a byte, to the next header that holds. False at the end of the range.
    fn skip_to_header(&mut self, tail: &mut Tail) -> io::Result<bool> {
        let mut first = 1;
        loop {
            let more = self.window.hold(first + HEADER)?;
            if !more {
                self.window.hold(self.window.remaining() as usize)?;
            }
            let bytes = self.window.bytes();
            let found = bytes.windows(HEADER).skip(first).position(could_begin_record);
            let count = match found {
                Some(position) => first + position,
                None if more => bytes.len() + 1 - HEADER,
                None => bytes.len(),
            };
            tail.note_passed(self.window.offset(), self.window.take(count));
            if found.is_some() || !more {
                return Ok(found.is_some());
            }
            first = 0;
        }
    }
}

/// The length in the header at the front of `bytes`, if its checksum holds.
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
    // No allowed length uses its upper half, which rules out most garbage without a checksum.
    header[4..8] == [0; 4] && header[..HEADER] != [0; HEADER] && claimed_length(header).is_some()
}

/// What is known of a stretch with no intact record, in case it reaches the end of the file.
struct Tail {
    /// The offset after the last byte that is not zero.
    written: u64,
    /// Records that are merely unfinished if nothing but zeros lies past the end of their range.
    /// Both starts and ends ascend.
    unfinished: Vec<Range<u64>>,
}

impl Tail {
    /// Notes why the record at `offset`, which begins with `bytes`, is not intact.
    fn note_failure(&mut self, cause: Cause, offset: u64, bytes: &[u8]) {
        let end = match (cause, claimed_length(bytes)) {
            (Cause::CutShort, _) => u64::MAX,
            (Cause::PayloadChecksum, Some(length)) => {
                let (payload, footer) = bytes[HEADER..].split_at(length as usize);
                let expected = masked_crc(payload).to_le_bytes();
                let agreeing = expected.iter().zip(footer).take_while(|(a, b)| a == b).count();
                offset + (HEADER + payload.len() + agreeing) as u64
            }
            _ => offset + HEADER as u64 - 1,
        };
        let ruled_out = self.unfinished.partition_point(|record| record.end < self.written);
        // Half at a time, so that the cost stays linear.
        if 2 * ruled_out >= self.unfinished.len() {
            self.unfinished.drain(..ruled_out);
        }
        if self.unfinished.last().is_none_or(|last| last.end < end) {
            self.unfinished.push(offset..end);
        }
    }

    fn note_passed(&mut self, offset: u64, bytes: &[u8]) {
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
