//! TensorBoard's event files. A run is all the event files in one folder.

mod chart_layout;
mod decoder;
mod hparams;
mod ranges;
mod record;
mod scalars;
mod skim;
mod tensor;
#[cfg(test)]
mod tests;
mod values;

use std::ffi::OsStr;
use std::io;
use std::ops::Range;
use std::path::Path;

use scopeboard_writer::record::{Next, RecordReader, masked_crc};

use self::decoder::Decoder;
use super::appended::{AppendCursor, Decoded, RecordDecoder};
use super::{Budget, Cursor, LogFormat, stand_ins};
use crate::contents::{Contents, Damage, Item, Value, ValueError, ValueKind};
use crate::source::{ReadAt, Sequential, Source, read_range};

/// Each range of a file begins a column for every tag. With more tags than this, ranges are longer
/// in proportion, so that this work does not outgrow that on the points.
const TAGS_PER_RANGE: usize = 4000;

pub(crate) struct EventFiles;

#[derive(Default)]
struct Records {
    /// The most tags that one call has found.
    tags: usize,
}

/// Whether `head` begins with a record's length and the checksum of that length.
pub(crate) fn begins_with_record(head: &[u8]) -> bool {
    head.len() >= 12 && head[8..12] == masked_crc(&head[..8]).to_le_bytes()
}

impl LogFormat for EventFiles {
    fn name(&self) -> &'static str {
        "events"
    }

    /// A leading dot marks a copy that rsync is still writing, or a `._` metadata file of macOS.
    /// `huggingface_hub` names its bookkeeping files after each file that it downloads or uploads.
    fn claims(&self, _: &Path, name: &OsStr) -> bool {
        let name = name.to_string_lossy();
        name.contains("tfevents")
            && !name.starts_with('.')
            && ![".metadata", ".lock", ".incomplete"].iter().any(|end| name.ends_with(end))
    }

    fn run_of<'a>(&self, file: &'a Path) -> Option<&'a Path> {
        Some(Records::run_of(file))
    }

    fn cursor(&self) -> Box<dyn Cursor> {
        Box::<AppendCursor<Records>>::default()
    }

    fn read_value(
        &self,
        source: &dyn Source,
        file: &Path,
        item: &Item,
        kind: &ValueKind,
    ) -> Result<Value, ValueError> {
        values::read(&record::Record { source, file, item }, kind)
    }
}

impl RecordDecoder for Records {
    fn run_of(file: &Path) -> &Path {
        file.parent().unwrap_or(file)
    }

    fn decode(
        &mut self,
        file: &dyn ReadAt,
        range: Range<u64>,
        budget: Budget,
    ) -> io::Result<Decoded> {
        if range.start == 0
            && let head = read_range(file, 0..range.end.min(stand_ins::HEAD_BYTES))?
            && let Some(advice) = stand_ins::advice(&head).filter(|_| !begins_with_record(&head))
        {
            let whole = Damage { offset: 0, bytes: 0, cause: advice.into(), may_heal: false };
            let contents = Contents { damaged_tail: Some(whole), ..Contents::default() };
            return Ok(Decoded { contents, resume: 0, finished: true });
        }
        let longer = (self.tags / TAGS_PER_RANGE).max(1) as u64;
        let budget = Budget { bytes_per_thread: budget.bytes_per_thread * longer, ..budget };
        let decoded = ranges::decode(file, range.start, range.end, budget)?;
        self.tags = self.tags.max(decoded.contents.tags.len());
        Ok(decoded)
    }

    fn checkpoint(&self) -> Option<Vec<u8>> {
        Some(Vec::new())
    }

    fn from_checkpoint(_: &[u8]) -> Option<Self> {
        Some(Self::default())
    }

    fn is_still_damaged(&self, file: &dyn ReadAt, damage: &Damage, len: u64) -> io::Result<bool> {
        let offset = damage.offset;
        let mut reader = RecordReader::new(Sequential { file, offset }, offset..len);
        Ok(matches!(reader.read()?, Next::Damage(found) if *damage == found.into()))
    }
}

/// For fuzzing: what the decoder makes of one record, with its scalar fast path and without it.
/// The two must be equal.
pub fn decode_both_ways(payload: &[u8]) -> [String; 2] {
    let (mut fast, mut general) = (Decoder::default(), Decoder::default());
    fast.add(0, payload);
    general.add_general(0, payload);
    [fast, general].map(|decoder| format!("{:?}", decoder.finish()))
}
