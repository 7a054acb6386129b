//! `wandb-history.jsonl`, in which clients before 0.10 kept a row on each line.

use std::ffi::OsStr;
use std::io::{self, BufRead, BufReader, Read};
use std::ops::Range;
use std::path::Path;

use serde_json::Value as Json;

use super::batch::{Batch, Entry};
use super::blocks::{MAX_RECORD_BYTES, TOO_LONG};
use super::decoder::Decoder;
use super::items::{Leaves, add_json};
use super::wire::Malformed;
use super::{NAME, layout, media};
use crate::contents::{Damage, Item, Value, ValueError, ValueKind};
use crate::format::appended::{AppendCursor, Decoded, RecordDecoder};
use crate::format::{Budget, Cursor, LogFormat, python_json};
use crate::source::{ReadAt, Sequential, Source};

pub(crate) struct LegacyFiles;

impl LogFormat for LegacyFiles {
    fn name(&self) -> &'static str {
        NAME
    }

    fn claims(&self, _: &Path, name: &OsStr) -> bool {
        name == "wandb-history.jsonl"
    }

    fn run_of<'a>(&self, file: &'a Path) -> Option<&'a Path> {
        Some(layout::run_of(file))
    }

    fn is_repeat(&self, folder: &OsStr) -> bool {
        layout::is_link_to_latest(folder)
    }

    fn cursor(&self) -> Box<dyn Cursor> {
        Box::<AppendCursor<LineDecoder>>::default()
    }

    fn read_value(
        &self,
        source: &dyn Source,
        log: &Path,
        item: &Item,
        kind: &ValueKind,
    ) -> Result<Value, ValueError> {
        let (file, mut line) = (media::open(source, log)?, Vec::new());
        let record = Sequential { file: &*file, offset: item.offset };
        record.take(item.length.into()).read_to_end(&mut line)?;
        let leaves = parse_row(&line).map_err(|_| media::changed(log))?;
        media::read_leaf(source, log, &log.with_file_name(""), &leaves, item, kind)
    }
}

#[derive(Default)]
struct LineDecoder(Decoder);

impl RecordDecoder for LineDecoder {
    fn run_of(file: &Path) -> &Path {
        layout::run_of(file)
    }

    /// A line without its end is still being written.
    fn decode(
        &mut self,
        file: &dyn ReadAt,
        Range { start, end }: Range<u64>,
        budget: Budget,
    ) -> io::Result<Decoded> {
        let mut lines = BufReader::new(Sequential { file, offset: start }.take(end - start));
        let (mut batch, mut line) = (Batch { resume: start, ..Batch::default() }, Vec::new());
        while !batch.finished && batch.resume - start < budget.bytes_per_thread {
            line.clear();
            let length = (&mut lines).take(MAX_RECORD_BYTES as u64).read_until(b'\n', &mut line)?;
            let range = batch.resume..batch.resume + length as u64;
            match line.ends_with(b"\n").then(|| parse_row(&line)) {
                Some(Ok(leaves)) => {
                    batch.rows.add_leaves(range.clone(), None, &leaves);
                    batch.entries.push(Entry::Rows(1));
                }
                Some(Err(_)) if line.trim_ascii().is_empty() => {}
                Some(Err(cause)) => batch.add_malformed(range.clone(), cause),
                None if length == MAX_RECORD_BYTES => batch.add_malformed(range.clone(), TOO_LONG),
                None => batch.finished = true,
            }
            batch.resume = if batch.finished { range.start } else { range.end };
        }
        Ok(self.0.add(start, vec![batch]))
    }

    fn is_still_damaged(&self, _: &dyn ReadAt, _: &Damage, _: u64) -> io::Result<bool> {
        Ok(true)
    }
}

fn parse_row(line: &[u8]) -> Result<Leaves<'static>, Malformed> {
    let Ok(Json::Object(row)) = python_json::parse(&String::from_utf8_lossy(line)) else {
        return Err("a line is not a JSON object");
    };
    let mut leaves = Vec::new();
    row.into_iter().try_for_each(|(name, value)| add_json(name, value, &mut leaves))?;
    Ok(leaves)
}
