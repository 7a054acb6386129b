//! Reads one record again, by the location that was stored when its file was decoded.

use std::io;
use std::path::Path;

use prost::Message;
use scopeboard_writer::proto::{Event, SummaryValue, What, fields};
use scopeboard_writer::record::{FOOTER, HEADER, Next, RecordReader};

use crate::contents::Item;
use crate::source::{Sequential, Source, path_text};

pub(super) struct Record<'a> {
    pub source: &'a dyn Source,
    pub file: &'a Path,
    pub item: &'a Item,
}

#[derive(Message)]
struct EventHead {
    #[prost(double, tag = "1")]
    wall_time: f64,
    #[prost(int64, tag = "2")]
    step: i64,
}

impl Record<'_> {
    pub fn summary_value(&self) -> io::Result<SummaryValue> {
        let [event_summary, summary_value] = [5, 1];
        self.read(|event| {
            let summary = fields(event, event_summary).last()?.ok()?;
            let value = fields(summary, summary_value).nth(self.item.index as usize)?.ok()?;
            Some(SummaryValue::decode(value))
        })?
        .map_err(|error| io::Error::other(format!("the value is malformed: {error}")))
    }

    pub fn event(&self) -> io::Result<What> {
        self.read(|event| Event::decode(event).ok()?.what)
    }

    pub fn changed(&self) -> io::Error {
        io::Error::other(format!("{} has changed since it was read", path_text(self.file)))
    }

    /// Fails unless the record is intact, has the stored step and time, and `decode` accepts it.
    fn read<T>(&self, decode: impl FnOnce(&[u8]) -> Option<T>) -> io::Result<T> {
        let Item { offset, length, step, wall_time, .. } = *self.item;
        // `stat` refuses a path that has become a pipe or a device, which `open` could block on.
        let file = self.source.stat(self.file).and_then(|_| self.source.open(self.file)).map_err(
            |error| io::Error::new(error.kind(), format!("{}: {error}", path_text(self.file))),
        )?;
        let is_same = |head: EventHead| {
            head.step == step.0 && head.wall_time.to_bits() == wall_time.0.to_bits()
        };
        let end = offset + (HEADER + FOOTER) as u64 + u64::from(length);
        match RecordReader::new(Sequential { file: &*file, offset }, offset..end).read()? {
            Next::Record { payload, .. } if EventHead::decode(payload).is_ok_and(is_same) => {
                decode(payload)
            }
            _ => None,
        }
        .ok_or_else(|| self.changed())
    }
}
