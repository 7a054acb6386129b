//! A cursor for files that grow at the end. It finds what is new in a file, or that the file was
//! rewritten and must be read again from the start.

use std::hash::BuildHasher;
use std::io;
use std::ops::Range;
use std::path::Path;
use std::time::Duration;

use foldhash::quality::FixedState;
use serde::{Deserialize, Serialize};

use super::{Budget, Change, Cursor, Edit, Position};
use crate::contents::{Contents, Damage};
use crate::source::{ReadAt, Source, Stamp, path_text, read_range};

/// When a file has grown, this much of each end of the old part is compared.
const PROBE_BYTES: u64 = 4 << 10;
/// File times can be as coarse as this, so a file modified more recently may change and keep its stamp.
const FILE_TIME_RESOLUTION: Duration = Duration::from_secs(3);
/// How much of the start of such a file is compared.
const RECENT_PROBE_BYTES: u64 = 256 << 10;
/// A network file system can fill in a zeroed tail without changing the stamp. So an unfinished
/// tail of up to this size is read again at every poll.
const POLLED_TAIL_BYTES: u64 = 16 << 20;

/// Whether a file was modified so recently that it may change again and keep this stamp.
pub(crate) fn is_recent(stamp: Stamp) -> bool {
    !stamp.exact && stamp.modified.elapsed().unwrap_or_default() < FILE_TIME_RESOLUTION
}

/// Decodes the records of one file. A file that was rewritten gets a new decoder.
pub(super) trait RecordDecoder: Default + Send {
    /// The path of the run that `file` belongs to.
    fn run_of(file: &Path) -> &Path;

    /// Decodes from `range.start`, where a record or damage begins. `range.end` is the file's length.
    fn decode(
        &mut self,
        file: &dyn ReadAt,
        range: Range<u64>,
        budget: Budget,
    ) -> io::Result<Decoded>;

    /// Whether a file of `len` bytes still has this damage, which was marked as able to heal.
    fn is_still_damaged(&self, file: &dyn ReadAt, damage: &Damage, len: u64) -> io::Result<bool>;

    /// What later records need to know of earlier ones, if the cache can keep that.
    fn checkpoint(&self) -> Option<Vec<u8>> {
        None
    }

    fn from_checkpoint(_checkpoint: &[u8]) -> Option<Self> {
        None
    }
}

pub(super) struct Decoded {
    pub contents: Contents,
    /// The offset at which to go on.
    pub resume: u64,
    /// Whether the file has no further intact record.
    pub finished: bool,
}

#[derive(Default)]
pub(super) struct AppendCursor<D> {
    decoder: D,
    position: Position,
    /// Whether the file had just been modified at the last read.
    was_recent: bool,
    probes: Vec<Probe>,
    damage: Vec<Damage>,
    damaged_tail: Option<Damage>,
    /// While a file is read again, its old points stay visible and the new ones are collected here.
    staged: Option<Contents>,
}

impl<D: RecordDecoder> Cursor for AppendCursor<D> {
    fn read(
        &mut self,
        source: &dyn Source,
        path: &Path,
        budget: Budget,
    ) -> io::Result<Vec<Change>> {
        let edit = self.read_new(source, path, budget)?;
        Ok(Vec::from_iter(edit.map(|edit| Change { run: D::run_of(path).into(), edit })))
    }

    fn is_current(&self, stamp: Stamp) -> bool {
        let tail = stamp.len.saturating_sub(self.position.offset);
        self.position.stamp == Some(stamp)
            && self.position.finished
            && !self.was_recent
            && (stamp.exact || !(1..=POLLED_TAIL_BYTES).contains(&tail))
    }

    fn position(&self) -> Position {
        self.position
    }

    fn checkpoint(&self) -> Option<Vec<u8>> {
        let Self { decoder, position, was_recent, probes, damage, damaged_tail, staged } = self;
        let decoder = decoder.checkpoint().filter(|_| staged.is_none())?;
        rmp_serde::to_vec(&(decoder, position, was_recent, probes, damage, damaged_tail)).ok()
    }

    fn resume(&mut self, checkpoint: &[u8], source: &dyn Source, path: &Path) -> io::Result<bool> {
        let Some(mut saved) = Self::from_checkpoint(checkpoint) else { return Ok(false) };
        let stamp = source.stat(path)?;
        if !saved.is_current(stamp) {
            if !saved.is_prefix_unchanged(&*source.open(path)?, stamp)? {
                return Ok(false);
            }
            saved.position.finished = false;
        }
        *self = saved;
        Ok(true)
    }

    fn staged(&mut self) -> Option<&mut Contents> {
        self.staged.as_mut()
    }
}

impl<D: RecordDecoder> AppendCursor<D> {
    fn from_checkpoint(checkpoint: &[u8]) -> Option<Self> {
        let (decoder, position, was_recent, probes, damage, damaged_tail): (
            Vec<u8>,
            _,
            _,
            _,
            _,
            _,
        ) = rmp_serde::from_slice(checkpoint).ok()?;
        let decoder = D::from_checkpoint(&decoder)?;
        Some(Self { decoder, position, was_recent, probes, damage, damaged_tail, staged: None })
    }

    fn read_new(
        &mut self,
        source: &dyn Source,
        path: &Path,
        budget: Budget,
    ) -> io::Result<Option<Edit>> {
        let stamp = source.stat(path)?;
        if self.is_current(stamp) {
            return Ok(None);
        }
        let is_recent = is_recent(stamp);
        let file = &*source.open(path)?;
        // Taken first, so that any later rewrite fails the comparison at the next read.
        let head_bytes = if is_recent { RECENT_PROBE_BYTES } else { PROBE_BYTES };
        let head = Probe::take(file, 0..stamp.len.min(head_bytes))?;
        if !self.is_prefix_unchanged(file, stamp)? {
            tracing::info!(file = path_text(path), "file was rewritten; reading it from the start");
            *self = Self { staged: Some(Contents::default()), ..Self::default() };
        }
        let start = self.position.offset;
        let Decoded { contents, resume, finished } =
            self.decoder.decode(file, start..stamp.len, budget)?;
        let foot = Probe::take(file, resume.saturating_sub(PROBE_BYTES)..resume)?;

        let anything_new = resume > start || contents.damaged_tail != self.damaged_tail;
        self.damage.extend(contents.damage.iter().filter(|damage| damage.may_heal).cloned());
        self.damaged_tail.clone_from(&contents.damaged_tail);
        (self.probes, self.was_recent) = (vec![head, foot], is_recent);
        self.position = Position { stamp: Some(stamp), offset: resume, finished };
        let Some(staged) = &mut self.staged else {
            return Ok(anything_new.then_some(Edit::Append(contents)));
        };
        staged.append(contents);
        Ok(self.staged.take_if(|_| finished).map(Edit::Replace))
    }

    /// Whether the file still begins with the bytes that were read so far.
    fn is_prefix_unchanged(&self, file: &dyn ReadAt, stamp: Stamp) -> io::Result<bool> {
        let Some(seen) = self.position.stamp else { return Ok(true) };
        let grew = stamp.len > seen.len && stamp.identity == seen.identity;
        if stamp != seen && !grew {
            return Ok(false);
        }
        for probe in &self.probes {
            if !probe.matches(file)? {
                return Ok(false);
            }
        }
        for damage in &self.damage {
            if !self.decoder.is_still_damaged(file, damage, stamp.len)? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

/// The hash of a range of a file.
#[derive(PartialEq, Serialize, Deserialize)]
pub(super) struct Probe {
    range: Range<u64>,
    hash: u64,
}

impl Probe {
    pub fn take(file: &dyn ReadAt, range: Range<u64>) -> io::Result<Self> {
        let hash = FixedState::default().hash_one(read_range(file, range.clone())?);
        Ok(Self { range, hash })
    }

    pub fn matches(&self, file: &dyn ReadAt) -> io::Result<bool> {
        Ok(Self::take(file, self.range.clone())? == *self)
    }
}
