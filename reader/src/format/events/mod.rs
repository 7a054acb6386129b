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
use super::{Budget, Cursor, LogFormat};
use crate::contents::{Damage, Item, Value, ValueError, ValueKind};
use crate::source::{ReadAt, Sequential, Source};

#[derive(Default)]
pub(crate) struct EventFiles;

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
        Some(<Self as RecordDecoder>::run_of(file))
    }

    fn cursor(&self) -> Box<dyn Cursor> {
        Box::<AppendCursor<Self>>::default()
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

impl RecordDecoder for EventFiles {
    fn run_of(file: &Path) -> &Path {
        file.parent().unwrap_or(file)
    }

    fn decode(
        &mut self,
        file: &dyn ReadAt,
        range: Range<u64>,
        budget: Budget,
    ) -> io::Result<Decoded> {
        ranges::decode(file, range.start, range.end, budget)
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
