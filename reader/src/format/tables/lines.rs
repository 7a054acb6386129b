//! Splits bytes into lines. Offsets stay those of the file, also in UTF-16.

use std::borrow::Cow;
use std::ops::Range;

use encoding_rs::{Encoding, UTF_8, UTF_16BE};

pub(super) const MAX_LINE_BYTES: usize = 4 << 20;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Text(&'static Encoding);

pub(super) struct Line {
    /// Without the line end.
    pub range: Range<usize>,
    /// `\r` or `\n`, if the line has an end. So `\r\n` gives an empty line.
    pub end: Option<u8>,
    /// Where the next line begins.
    pub next: usize,
}

impl Text {
    /// The encoding of a file that begins with `head`, and the length of its byte order mark.
    pub fn of(head: &[u8]) -> (Self, usize) {
        let (encoding, mark) = Encoding::for_bom(head).unwrap_or((UTF_8, 0));
        (Self(encoding), mark)
    }

    pub fn unit(self) -> usize {
        if self.0 == UTF_8 { 1 } else { 2 }
    }

    pub fn decode(self, bytes: &[u8]) -> Cow<'_, str> {
        self.0.decode_without_bom_handling(bytes).0
    }

    /// The offset and the kind of the first line end.
    pub fn find_end(self, bytes: &[u8]) -> Option<(usize, u8)> {
        let is_end = |byte: u8| matches!(byte, b'\r' | b'\n');
        if self.unit() == 1 {
            return bytes.iter().position(|&byte| is_end(byte)).map(|at| (at, bytes[at]));
        }
        let low = usize::from(self.0 == UTF_16BE);
        let at = bytes.chunks_exact(2).position(|pair| is_end(pair[low]) && pair[1 - low] == 0)?;
        Some((2 * at, bytes[2 * at + low]))
    }

    pub fn lines(self, bytes: &[u8], mut start: usize) -> impl Iterator<Item = Line> {
        std::iter::from_fn(move || {
            let rest = bytes.get(start..).filter(|rest| !rest.is_empty())?;
            let (length, end) = self.find_end(rest).unzip();
            let range = start..start + length.unwrap_or(rest.len());
            start = range.end + end.map_or(0, |_| self.unit());
            Some(Line { range, end, next: start })
        })
    }
}
