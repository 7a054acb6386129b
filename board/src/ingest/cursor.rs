//! Works out what is new in one file, or that it must be read again from the start.

use std::hash::BuildHasher;
use std::io::{self, Read};
use std::ops::Range;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use foldhash::quality::FixedState;
use scopeboard_writer::record::{Next, RecordReader};

use super::decode::{Plan, decode};
use super::{Contents, Flaw};
use crate::source::{ReadAt, Sequential, Source, Stamp};

/// How much of each end of what was read is compared when a file has grown.
const PROBE_BYTES: u64 = 4 << 10;
/// File times can be as coarse as this, so a file younger than it may change and keep its stamp.
const CLOCK_GRAIN: Duration = Duration::from_secs(3);
/// How much of the start of such a file is compared.
const YOUNG_PROBE_BYTES: u64 = 256 << 10;
/// A network file system can fill a zeroed tail in under the same stamp, so an unfinished tail up
/// to this size is read again at every look.
const WATCHED_TAIL_BYTES: u64 = 16 << 20;

/// How far one file has been read, and what is needed to tell whether that still holds.
#[derive(Debug, Default)]
pub(super) struct Cursor {
    stamp: Option<Stamp>,
    young: bool,
    resume: u64,
    finished: bool,
    probes: Vec<Probe>,
    damage: Vec<Flaw>,
    tail: Option<Flaw>,
    /// While a file is read again, its old points stay on show and the new ones gather here.
    staged: Option<Contents>,
}

pub(super) enum News {
    Appended(Contents),
    Replaced(Contents),
}

impl Cursor {
    /// Whether a look at a file with this stamp is sure to find nothing.
    pub fn is_current(&self, stamp: Stamp) -> bool {
        let tail = stamp.len.saturating_sub(self.resume);
        self.stamp == Some(stamp)
            && self.finished
            && !self.young
            && (stamp.exact || !(1..=WATCHED_TAIL_BYTES).contains(&tail))
    }

    /// Whether the last look reached the end of the file.
    pub fn is_finished(&self) -> bool {
        self.finished
    }

    pub fn stamp(&self) -> Option<Stamp> {
        self.stamp
    }

    pub fn offset(&self) -> u64 {
        self.resume
    }

    /// Reads on, as far as `plan` allows. Sets `pulse` whenever the source answers.
    /// After an error the cursor is still valid, and the next look tries again.
    pub fn look(
        &mut self,
        source: &dyn Source,
        path: &Path,
        plan: Plan,
        pulse: &AtomicBool,
    ) -> io::Result<Option<News>> {
        let stamp = source.stat(path)?;
        if self.is_current(stamp) {
            return Ok(None);
        }
        let young = !stamp.exact && stamp.modified.elapsed().unwrap_or_default() < CLOCK_GRAIN;
        let file = &Pulsing { file: source.open(path)?, pulse };
        // Taken first, so that a rewrite from here on fails the next look's comparison.
        let head_bytes = if young { YOUNG_PROBE_BYTES } else { PROBE_BYTES };
        let head = Probe::take(file, 0..stamp.len.min(head_bytes))?;
        if !self.still_holds(file, stamp)? {
            *self = Self { staged: Some(Contents::default()), ..Self::default() };
        }
        let decoded = decode(file, self.resume, stamp.len, plan)?;
        let foot = Probe::take(file, decoded.resume.saturating_sub(PROBE_BYTES)..decoded.resume)?;

        let contents = decoded.contents;
        let anything_new = decoded.resume > self.resume || contents.tail != self.tail;
        self.damage.extend(contents.flaws.iter().filter(|flaw| flaw.cause.is_some()));
        self.probes = vec![head, foot];
        (self.stamp, self.young, self.tail) = (Some(stamp), young, contents.tail);
        (self.resume, self.finished) = (decoded.resume, decoded.finished);
        let Some(staged) = &mut self.staged else {
            return Ok(anything_new.then_some(News::Appended(contents)));
        };
        staged.append(contents);
        Ok(self.staged.take_if(|_| decoded.finished).map(News::Replaced))
    }

    /// Whether what was read so far is still how the file begins.
    fn still_holds(&self, file: &dyn ReadAt, stamp: Stamp) -> io::Result<bool> {
        let Some(seen) = self.stamp else { return Ok(true) };
        let grew = stamp.len > seen.len && stamp.identity == seen.identity;
        if stamp != seen && !grew {
            return Ok(false);
        }
        for probe in &self.probes {
            if Probe::take(file, probe.range.clone())? != *probe {
                return Ok(false);
            }
        }
        for &flaw in &self.damage {
            let source = Sequential { file, offset: flaw.offset };
            let mut reader = RecordReader::new(source, flaw.offset..stamp.len);
            if !matches!(reader.read()?, Next::Damage(damage) if flaw == damage.into()) {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

/// The hash of a range of a file.
#[derive(Debug, PartialEq)]
struct Probe {
    range: Range<u64>,
    hash: u64,
}

impl Probe {
    fn take(file: &dyn ReadAt, range: Range<u64>) -> io::Result<Self> {
        let size = range.end - range.start;
        let mut bytes = Vec::with_capacity(size as usize);
        Sequential { file, offset: range.start }.take(size).read_to_end(&mut bytes)?;
        Ok(Self { range, hash: FixedState::default().hash_one(bytes) })
    }
}

struct Pulsing<'a> {
    file: Box<dyn ReadAt>,
    pulse: &'a AtomicBool,
}

impl ReadAt for Pulsing<'_> {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        let count = self.file.read_at(buffer, offset)?;
        self.pulse.store(true, Ordering::Relaxed);
        Ok(count)
    }
}
