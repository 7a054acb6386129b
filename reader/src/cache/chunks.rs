//! Reads chunks from a log's entry or, if that fails, from the log.

use std::collections::VecDeque;
use std::collections::hash_map::Entry;
use std::fs::{self, File};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, Once, OnceLock, Weak};
use std::{io, thread};

use foldhash::HashMap;

use super::batch::{Batch, columns_of, contents_of};
use super::{Cache, folder};
use crate::contents::{Chunk, ChunkFile, Column, SealedChunk, encode};
use crate::format::Budget;
use crate::source::path_text;
use crate::storage::Mounts;
use crate::sync::lock;
use crate::types::{Point, Tag};

const MAX_OPEN_FILES: usize = 32;
const BUDGET: Budget = Budget { threads: 1, bytes_per_thread: 16 << 20 };

/// The entries that were read last, since opening a file is slow on a network file system.
#[derive(Default)]
pub(super) struct OpenFiles(Mutex<VecDeque<(Weak<CachedLog>, Arc<File>)>>);

impl OpenFiles {
    fn of(&self, log: &Arc<CachedLog>) -> Option<Arc<File>> {
        let is_own = |(other, _): &&(Weak<_>, _)| other.as_ptr() == Arc::as_ptr(log);
        if let Some((_, file)) = lock(&self.0).iter().find(is_own) {
            return Some(file.clone());
        }
        let (file, mut all) = (Arc::new(folder::open(&log.entry, false).ok()?), lock(&self.0));
        all.push_front((Arc::downgrade(log), file.clone()));
        all.truncate(MAX_OPEN_FILES);
        Some(file)
    }
}

/// Each tag's points as the log has them now, and the chunk in which the last search ended.
type ReadAgain = HashMap<Tag, (Column, AtomicUsize)>;

pub(super) struct CachedLog {
    cache: Arc<Cache>,
    pub path: PathBuf,
    pub entry: PathBuf,
    /// Set once the entry's name has passed to another file.
    kept_open: OnceLock<Option<Arc<File>>>,
    is_damaged: AtomicBool,
    read_again: OnceLock<Box<ReadAgain>>,
    reported: Once,
}

struct CachedSeries {
    log: Arc<CachedLog>,
    tag: Tag,
}

impl CachedLog {
    pub fn new(cache: Arc<Cache>, path: PathBuf, entry: PathBuf) -> Arc<Self> {
        let (kept_open, is_damaged, read_again) = Default::default();
        Self { cache, path, entry, kept_open, is_damaged, read_again, reported: Once::new() }.into()
    }

    pub fn series(self: &Arc<Self>, tag: &Tag) -> Arc<dyn ChunkFile> {
        Arc::new(CachedSeries { log: self.clone(), tag: tag.clone() })
    }

    pub fn is_damaged(&self) -> bool {
        self.is_damaged.load(Ordering::SeqCst)
    }

    pub fn keep_open(self: &Arc<Self>) {
        self.kept_open.get_or_init(|| self.cache.open_files.of(self));
    }

    fn file(self: &Arc<Self>) -> Option<Arc<File>> {
        self.kept_open.get().map_or_else(|| self.cache.open_files.of(self), Option::clone)
    }

    /// Reads the whole log, once. That takes a thread of its own, since a query's may not call a source.
    fn read_again(&self) -> &ReadAgain {
        self.read_again.get_or_init(|| {
            self.is_damaged.store(true, Ordering::SeqCst);
            let file = path_text(&self.path);
            tracing::info!(file, "its cache entry is damaged or gone; reading it again");
            let _ = fs::remove_file(&self.entry);
            let mut batch = Batch::default();
            thread::scope(|scope| {
                // What was read before an error may hold the chunks that are needed.
                let _ = thread::Builder::new().spawn_scoped(scope, || self.read_log(&mut batch));
            });
            let mut all = ReadAgain::default();
            for (tag, column) in columns_of(batch.changes_mut()) {
                match all.entry(tag.clone()) {
                    Entry::Occupied(mut earlier) => earlier.get_mut().0.append(column.clone()),
                    Entry::Vacant(place) => _ = place.insert((column.clone(), 0.into())),
                }
            }
            all.into()
        })
    }

    fn read_log(&self, batch: &mut Batch) -> io::Result<()> {
        let Cache { logdir, memory, .. } = &*self.cache;
        let (source, mut cursor) = (Mounts::new(logdir, None)?, logdir.cursor_of(&self.path));
        while !cursor.position().finished {
            batch.extend(cursor.read(&source, &self.path, BUDGET)?);
            let all = contents_of(batch.changes_mut()).chain(cursor.staged());
            all.for_each(|contents| memory.admit(contents));
        }
        Ok(())
    }
}

impl ChunkFile for CachedSeries {
    fn read(&self, chunk: &SealedChunk) -> Option<Vec<u8>> {
        let log = &self.log;
        let cached = (!log.is_damaged()).then(|| chunk.extent.read(&*log.file()?)).flatten();
        let found = cached.or_else(|| {
            let (column, start) = log.read_again().get(&self.tag)?;
            find(chunk, column, start)
        });
        if found.is_none() {
            let loss = "some points are missing, since it changed and its cache entry is gone";
            let report = log.cache.memory.report_loss;
            log.reported.call_once(|| report(&format!("{}: {loss}", path_text(&log.path))));
        }
        found
    }
}

/// The bytes of `wanted`, whose points lie somewhere in `column`, in chunks with other boundaries.
/// Chunks are mostly read in order, so the search goes on from `start`.
fn find(wanted: &SealedChunk, column: &Column, start: &AtomicUsize) -> Option<Vec<u8>> {
    let bits = |point: Point| (point.step, [point.wall_time.0, point.value].map(f64::to_bits));
    let from = start.load(Ordering::Relaxed);
    (from..=column.sealed().len()).chain(0..from).find_map(|index| {
        let holds_step =
            |chunk: &Chunk<'_>| (chunk.min_step()..=chunk.max_step()).contains(&wanted.first.step);
        let points = column.chunks_from(index).next().filter(holds_step)?.points().enumerate();
        let mut firsts = points.filter(|&(_, point)| bits(point) == bits(wanted.first));
        let bytes = firsts.find_map(|(skipped, _)| {
            let points = column.chunks_from(index).flat_map(Chunk::points).skip(skipped);
            Some(encode(points.take(wanted.span.count))).filter(|bytes| wanted.extent.holds(bytes))
        })?;
        start.store(index, Ordering::Relaxed);
        Some(bytes)
    })
}
