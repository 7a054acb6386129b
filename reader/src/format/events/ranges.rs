//! Decodes a part of a file as several ranges at once.
//!
//! Records have no start marker, so each range but the first guesses that it begins at the first intact
//! record in it. A guess is used only if the range before it ends exactly there.

use std::{io, panic, thread};

use scopeboard_writer::record::{Next, RecordReader};

use super::decoder::Decoder;
use crate::contents::Contents;
use crate::format::Budget;
use crate::format::appended::Decoded;
use crate::source::{ReadAt, Sequential};

/// Decodes a file of `len` bytes from `start`, where a record or damage begins.
pub(super) fn decode(
    file: &dyn ReadAt,
    start: u64,
    len: u64,
    budget: Budget,
) -> io::Result<Decoded> {
    let bound =
        |range: usize| start.saturating_add(budget.bytes_per_thread.saturating_mul(range as u64));
    thread::scope(|scope| {
        let guesses: Vec<_> = (1..budget.threads)
            .take_while(|&range| bound(range) < len)
            .map_while(|range| {
                let work = move || guess(file, bound(range), bound(range + 1), len);
                thread::Builder::new().spawn_scoped(scope, work).ok()
            })
            .collect();
        let mut decoded = decode_range(&mut reader(file, start, len), bound(1))?;
        for guess in guesses {
            match guess.join().unwrap_or_else(|cause| panic::resume_unwind(cause))? {
                Some((begin, later)) if begin == decoded.resume && !decoded.finished => {
                    decoded.contents.append(later.contents);
                    decoded = Decoded { contents: decoded.contents, ..later };
                }
                _ => break,
            }
        }
        Ok(decoded)
    })
}

fn reader(file: &dyn ReadAt, offset: u64, len: u64) -> RecordReader<Sequential<'_>> {
    RecordReader::new(Sequential { file, offset }, offset..len)
}

/// Decodes from the first record that lies wholly in `start..stop`, and says where that is.
fn guess(file: &dyn ReadAt, start: u64, stop: u64, len: u64) -> io::Result<Option<(u64, Decoded)>> {
    let begin = match reader(file, start, stop.min(len)).read()? {
        Next::Record { offset, .. } => offset,
        Next::Damage(skipped) => skipped.offset + skipped.bytes,
        Next::End { .. } => return Ok(None),
    };
    Ok(Some((begin, decode_range(&mut reader(file, begin, len), stop)?)))
}

/// Decodes up to the first record that begins at or after `stop`.
fn decode_range(reader: &mut RecordReader<Sequential<'_>>, mut stop: u64) -> io::Result<Decoded> {
    let mut decoder = Decoder::default();
    loop {
        match reader.read()? {
            Next::Record { offset, .. } if offset >= stop => {
                return Ok(Decoded { contents: decoder.finish(), resume: offset, finished: false });
            }
            Next::Record { offset, payload } => decoder.add(offset, payload),
            Next::Damage(damage) => {
                decoder.add_damage(damage.into());
                // The reader bounds its work on damage, and a new one for each range would not.
                stop = u64::MAX;
            }
            Next::End { resume, damage } => {
                let contents =
                    Contents { damaged_tail: damage.map(Into::into), ..decoder.finish() };
                return Ok(Decoded { contents, resume, finished: true });
            }
        }
    }
}
