//! The traces of PyTorch's profiler. A trace is listed by its name, and read when it is shown.

mod builder;
mod names;
mod stream;
#[cfg(test)]
mod tests;

use std::ffi::OsStr;
use std::hash::BuildHasher;
use std::io::{self, Read};
use std::path::Path;
use std::time::UNIX_EPOCH;

use flate2::read::MultiGzDecoder;
use foldhash::quality::FixedState;

use self::builder::Builder;
use super::whole::{Whole, WholeCursor};
use super::{Change, Cursor, EVENTS, Edit, LogFormat, stand_ins};
use crate::contents::{Contents, Item, Trace, Value, ValueError, ValueKind};
use crate::source::{Sequential, Source, Stamp, path_text, read_range};
use crate::types::{Kind, Step, WallTime};

const ENDING: &str = ".pt.trace.json";
const GZIP: [u8; 2] = [0x1f, 0x8b];

pub(crate) struct Traces;

impl LogFormat for Traces {
    /// The files belong to the run that the folder's event files make.
    fn name(&self) -> &'static str {
        EVENTS
    }

    fn claims(&self, _: &Path, name: &OsStr) -> bool {
        let name = name.as_encoded_bytes();
        name.strip_suffix(b".gz").unwrap_or(name).ends_with(ENDING.as_bytes())
            && !name.starts_with(b".")
    }

    fn run_of<'a>(&self, file: &'a Path) -> Option<&'a Path> {
        file.parent()
    }

    fn cursor(&self) -> Box<dyn Cursor> {
        WholeCursor::boxed(list)
    }

    fn read_value(
        &self,
        source: &dyn Source,
        file: &Path,
        _: &Item,
        _: &ValueKind,
    ) -> Result<Value, ValueError> {
        let name = path_text(file.file_name().unwrap_or_default());
        let invalid = |cause: &str| ValueError::Invalid(format!("{name}: {cause}"));
        let len = source.stat(file)?.len;
        if len > stream::MAX_BYTES {
            return Err(invalid(stream::TOO_LARGE));
        }
        let file = source.open(file)?;
        let head = read_range(&*file, 0..len.min(stand_ins::HEAD_BYTES))?;
        let bytes = Sequential { file: &*file, offset: 0 }.take(len);
        let read = match stand_ins::advice(&head) {
            _ if head.starts_with(&GZIP) => parse(MultiGzDecoder::new(bytes)),
            Some(advice) => return Err(invalid(advice)),
            None => parse(bytes),
        };
        read.map(Value::Trace).map_err(|error| match error {
            ValueError::Invalid(cause) => invalid(&cause),
            error => error,
        })
    }
}

fn parse(json: impl Read) -> Result<Trace, ValueError> {
    let mut builder = Builder::default();
    let notes = stream::read_events(json, |event| builder.add(event))?;
    builder.finish(notes)
}

/// A trace's name is `WORKER.TIME.pt.trace.json`. Its tag is the worker.
fn list(_: &dyn Source, file: &Path, stamp: Stamp) -> io::Result<Whole> {
    let name = path_text(file.file_name().unwrap_or_default());
    let stem = name.rsplit_once(ENDING).map_or(&*name, |(stem, _)| stem);
    let timed = stem.rsplit_once('.').and_then(|(worker, time)| {
        // Newer versions count nanoseconds, and older ones milliseconds.
        let time = time.parse::<u64>().ok().filter(|&time| time > 1 << 39)? as f64;
        Some((worker, time / if time > 1e17 { 1e9 } else { 1e3 }))
    });
    let modified = stamp.modified.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs_f64();
    let (worker, time) = timed.unwrap_or((stem, modified));
    let offset = FixedState::default().hash_one((stamp.len, stamp.modified));
    let (step, wall_time) = (Step(0), WallTime(time));
    let mut contents = Contents::default();
    contents.attach(
        Kind::Profiles,
        worker,
        Item { step, wall_time, offset, length: 1, index: 0, samples: 1 },
    );
    let run = file.parent().unwrap_or(file).into();
    Ok(Change { run, edit: Edit::Replace(contents) }.into())
}
