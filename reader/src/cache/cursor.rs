//! Wraps a format's cursor. It begins with what the cache holds of the log, adds what is read to
//! the cache, and keeps the points within the limit on memory.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{io, mem};

use super::Cache;
use super::batch::{Batch, columns_of, contents_of};
use super::entry::{Entry, Proof, WholeLog};
use super::observed::{Observed, Recorder};
use crate::contents::CHUNK_BYTES;
use crate::format::{Budget, Change, Cursor, Edit, Position};
use crate::source::{Source, Stamp, path_text};

/// A smaller log on a disk is read as quickly as its entry would be.
const MIN_LOG_BYTES: u64 = 64 << 10;
/// What a live log appends is saved once it is this share of the log, or this many bytes.
const UNSAVED_SHARE: u64 = 16;
const MAX_UNSAVED_BYTES: u64 = 4 << 20;
/// Until an entry has this many pieces, any pause of its log is a reason to add one.
const FEW_PIECES: usize = 48;
/// A log that is older than this is not expected to grow.
const LIVE_FOR: Duration = Duration::from_secs(3600);
/// The first points of a large log are shown after at most this. The time doubles with each piece.
const FIRST_DELAY: Duration = Duration::from_millis(300);

pub(super) struct CachedCursor {
    cache: Arc<Cache>,
    inner: Box<dyn Cursor>,
    phase: Phase,
    /// `None` if nothing more is saved.
    saving: Option<Box<Saving>>,
    restored_bytes: u64,
    /// Set if an error was held back, so that what had been read before it could be shown.
    must_read_again: bool,
}

enum Phase {
    Unopened,
    /// The format's cursor has more to read than one call allows.
    Loading(Box<Loading>),
    /// The cache has supplied a whole log, with these runs. The format's cursor has not begun.
    Restored(Box<WholeLog>, BTreeSet<Arc<Path>>),
    Following,
}

struct Loading {
    /// What has been read, and is too little to fill chunks.
    batch: Batch,
    since: Instant,
    delay: Duration,
    /// What is ready to be shown.
    ready: Batch,
    /// Whether `ready` replaces restored runs. Those stay visible until it is complete.
    is_replacement: bool,
    /// Set while a cursor that has no checkpoints is being saved.
    observed: Option<Observed>,
}

struct Saving {
    entry: Entry,
    /// What has been shown, but is not in the entry.
    unsaved: Batch,
    saved: Progress,
}

#[derive(Clone, Copy, Default, PartialEq)]
struct Progress {
    offset: u64,
    stamp: Option<Stamp>,
    is_current: bool,
}

impl Progress {
    fn of(cursor: &dyn Cursor) -> Self {
        let Position { offset, stamp, .. } = cursor.position();
        Self { offset, stamp, is_current: stamp.is_some_and(|stamp| cursor.is_current(stamp)) }
    }

    fn is_remote(self) -> bool {
        self.stamp.is_some_and(|stamp| stamp.exact)
    }

    /// In a bucket every request is billed, so even the smallest log is saved.
    fn is_worth_saving(self) -> bool {
        self.offset >= MIN_LOG_BYTES || self.is_remote()
    }
}

impl Saving {
    fn is_due(&self, now: Progress, has_paused: bool) -> bool {
        let enough = (self.saved.offset / UNSAVED_SHARE).clamp(MIN_LOG_BYTES, MAX_UNSAVED_BYTES);
        let has_room = has_paused && self.entry.pieces() < FEW_PIECES;
        now.offset >= self.saved.offset + enough
            || (has_room && now != self.saved && now.is_worth_saving())
    }

    fn write(&mut self, changes: &mut [Change], proof: Option<Proof>) -> io::Result<()> {
        let mut unsaved = self.unsaved.take();
        if changes.is_empty() {
            return self.entry.write(&mut unsaved, proof);
        }
        if !unsaved.is_empty() {
            self.entry.write(&mut unsaved, None)?;
        }
        self.entry.write(changes, proof)
    }

    fn start_again(&mut self) {
        self.entry.start_again();
        (self.unsaved, self.saved) = Default::default();
    }
}

impl Loading {
    fn new(observed: Option<Observed>) -> Box<Self> {
        let (batch, ready, is_replacement) = Default::default();
        Self { batch, since: Instant::now(), delay: FIRST_DELAY, ready, is_replacement, observed }
            .into()
    }

    /// Each piece ends a chunk of every series, so a log with many tags needs larger pieces.
    fn is_full(&mut self, memory: u64) -> bool {
        let sizes = columns_of(self.batch.changes_mut()).map(|(_, column)| column.size());
        let (columns, bytes) = sizes.fold((0, 0), |(count, sum), size| (count + 1, sum + size));
        2 * bytes >= columns * CHUNK_BYTES
            || bytes as u64 >= memory / 8
            || self.since.elapsed() >= self.delay
    }
}

impl CachedCursor {
    pub fn new(cache: Arc<Cache>, log: &Path) -> Self {
        let inner = cache.logdir.cursor_of(log);
        let (saving, restored_bytes, must_read_again) = Default::default();
        Self { cache, inner, phase: Phase::Unopened, saving, restored_bytes, must_read_again }
    }

    /// What the cache holds of the log, if the log still holds that too.
    fn open(&mut self, source: &dyn Source, log: &Path) -> io::Result<Option<Vec<Change>>> {
        let mut entry = Entry::new(&self.cache, log);
        let restored = match entry.as_mut().and_then(Entry::read) {
            Some((changes, Proof::Checkpoint(at))) if self.inner.resume(&at, source, log)? => {
                let finished = self.inner.position().finished;
                self.phase =
                    if finished { Phase::Following } else { Phase::Loading(Loading::new(None)) };
                Some(changes)
            }
            Some((changes, Proof::Whole(whole))) if whole.observed.still_holds(source)? => {
                let runs = changes.iter().map(|change| change.run.clone()).collect();
                self.phase = Phase::Restored(whole, runs);
                Some(changes)
            }
            _ => {
                entry.iter_mut().for_each(Entry::start_again);
                let is_observed = entry.is_some() && self.inner.checkpoint().is_none();
                self.phase = Phase::Loading(Loading::new(is_observed.then(Observed::default)));
                None
            }
        };
        let saved = Progress::of(&*self.inner);
        self.saving = entry.map(|entry| Saving { entry, unsaved: Batch::default(), saved }.into());
        if restored.is_some() {
            self.restored_bytes = self.position().offset;
            let (file, bytes) = (path_text(log), self.restored_bytes);
            tracing::debug!(file, bytes, "restored from the cache");
        }
        Ok(restored)
    }

    /// Begins to read a restored log that has changed.
    fn read_again(&mut self, runs: BTreeSet<Arc<Path>>) {
        self.saving.iter_mut().for_each(|saving| saving.start_again());
        let mut loading = Loading::new(Some(Observed::default()));
        loading.is_replacement = true;
        loading
            .ready
            .extend(runs.into_iter().map(|run| Change { run, edit: Edit::Remove }).collect());
        (self.phase, self.restored_bytes) = (Phase::Loading(loading), 0);
    }

    /// Adds the result of one read to a load. The load ends with the log.
    fn load(
        &mut self,
        mut loading: Box<Loading>,
        read: io::Result<Vec<Change>>,
        log: &Path,
    ) -> io::Result<Vec<Change>> {
        let result = read.map(|changes| loading.batch.extend(changes));
        let finished = result.is_ok() && self.inner.position().finished;
        let is_due = finished || result.is_err() || loading.is_full(self.cache.memory.limit);
        if is_due && (finished || !loading.batch.is_empty()) {
            let mut changes = loading.batch.take();
            columns_of(&mut changes).for_each(|(_, column)| column.seal_tail());
            match loading.observed.is_some() {
                true => self.save_whole(&mut changes, loading.observed.take_if(|_| finished), log),
                false => self.save(&mut changes, finished, log),
            }
            contents_of(&mut changes).for_each(|contents| self.cache.memory.admit(contents));
            loading.ready.extend(changes);
            (loading.since, loading.delay) = (Instant::now(), loading.delay.saturating_mul(2));
        }
        let changes =
            if finished || !loading.is_replacement { loading.ready.take() } else { Vec::new() };
        self.phase = if finished { Phase::Following } else { Phase::Loading(loading) };
        self.must_read_again = result.is_err() && !changes.is_empty();
        if self.must_read_again { Ok(changes) } else { result.map(|()| changes) }
    }

    /// Saves a part of a log whose cursor has checkpoints.
    fn save(&mut self, changes: &mut [Change], finished: bool, log: &Path) {
        let (Some(saving), now) = (&mut self.saving, Progress::of(&*self.inner)) else { return };
        if changes.iter().any(is_replacement) {
            saving.start_again();
        }
        let is_old = |stamp: Stamp| stamp.modified.elapsed().is_ok_and(|age| age > LIVE_FOR);
        if saving.is_due(now, finished) {
            let written = saving.write(changes, self.inner.checkpoint().map(Proof::Checkpoint));
            saving.saved = now;
            self.stop_saving_after(written, log);
        } else if now.stamp.is_some_and(is_old) {
            self.saving = None;
        } else {
            saving.unsaved.extend(changes.to_vec());
        }
    }

    /// Saves a part of any other log. `observed` comes with the last part.
    fn save_whole(&mut self, changes: &mut [Change], observed: Option<Observed>, log: &Path) {
        let (Some(saving), now) = (&mut self.saving, Progress::of(&*self.inner)) else { return };
        let Some(observed) = observed else {
            let written = saving.write(changes, None);
            return self.stop_saving_after(written, log);
        };
        let has_runs = saving.entry.pieces() > 0 || contents_of(changes).next().is_some();
        if observed.can_be_kept() && now.is_worth_saving() && (has_runs || now.is_remote()) {
            let (position, is_settled) = (self.inner.position(), self.inner.is_settled());
            let current_stamp = observed.first_stamp.filter(|&own| self.inner.is_current(own));
            let whole = WholeLog { observed, position, is_settled, current_stamp };
            let written = saving.write(changes, Some(Proof::Whole(whole.into())));
            self.stop_saving_after(written, log);
        }
        self.saving = None;
    }

    /// Passes on a small append as it is, so that the store can fill its open chunks with it.
    fn follow(&mut self, changes: &[Change], log: &Path) {
        let (Some(saving), now) = (&mut self.saving, Progress::of(&*self.inner)) else { return };
        saving.unsaved.extend(changes.to_vec());
        if saving.is_due(now, now.is_current) {
            columns_of(saving.unsaved.changes_mut()).for_each(|(_, column)| column.seal_tail());
            let written = saving.write(&mut [], self.inner.checkpoint().map(Proof::Checkpoint));
            saving.saved = now;
            self.stop_saving_after(written, log);
        }
    }

    fn stop_saving_after(&mut self, written: io::Result<()>, log: &Path) {
        if let Err(error) = written {
            tracing::info!(file = path_text(log), "not added to the cache: {error}");
            self.saving = None;
        }
    }
}

fn is_replacement(change: &Change) -> bool {
    !matches!(change.edit, Edit::Append(_))
}

impl Cursor for CachedCursor {
    fn read(&mut self, source: &dyn Source, log: &Path, budget: Budget) -> io::Result<Vec<Change>> {
        match &mut self.phase {
            Phase::Unopened => {
                if let Some(restored) = self.open(source, log)? {
                    return Ok(restored);
                }
            }
            Phase::Restored(whole, _) if whole.observed.still_holds(source)? => return Ok(vec![]),
            Phase::Restored(_, runs) => {
                let runs = mem::take(runs);
                self.read_again(runs);
            }
            Phase::Loading(_) | Phase::Following => {}
        }
        let mut loading = match mem::replace(&mut self.phase, Phase::Following) {
            Phase::Loading(loading) => Some(loading),
            _ => None,
        };
        let read = match loading.as_mut().and_then(|loading| loading.observed.as_mut()) {
            Some(observed) => {
                self.inner.read(&Recorder { source, observed: observed.into() }, log, budget)
            }
            None => self.inner.read(source, log, budget),
        };
        self.inner.staged().into_iter().for_each(|staged| self.cache.memory.admit(staged));
        if let Some(loading) = loading {
            return self.load(loading, read, log);
        }
        let changes = read?;
        if !self.inner.position().finished || changes.iter().any(is_replacement) {
            return self.load(Loading::new(None), Ok(changes), log);
        }
        self.follow(&changes, log);
        Ok(changes)
    }

    fn is_current(&self, stamp: Stamp) -> bool {
        match &self.phase {
            Phase::Unopened | Phase::Loading(_) => false,
            Phase::Restored(whole, _) => whole.current_stamp == Some(stamp),
            Phase::Following => self.inner.is_current(stamp),
        }
    }

    fn is_settled(&self) -> bool {
        match &self.phase {
            Phase::Restored(whole, _) => whole.is_settled,
            _ => self.inner.is_settled(),
        }
    }

    fn position(&self) -> Position {
        let Position { stamp, offset, finished } = match &self.phase {
            Phase::Restored(whole, _) => whole.position,
            _ => self.inner.position(),
        };
        Position { stamp, offset, finished: finished && !self.must_read_again }
    }

    fn restored_bytes(&self) -> u64 {
        self.restored_bytes
    }
}
