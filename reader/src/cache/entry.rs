//! The file that the cache keeps for one log. It only grows, piece by piece.
//!
//! It begins with a label: a length of four bytes, and the logdir as text. A piece has a header, the
//! bytes of its chunks, and an index: the changes without those bytes, as MessagePack. The header has
//! the two sizes and the index's checksum, in eight bytes each, and is written last. Each checksum
//! is seeded with the one before, so a piece counts only after the pieces that it was written after.

use std::fs::{self, File, TryLockError};
use std::io::{self, BufWriter, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::Cache;
use super::batch::{Batch, columns_of, contents_of};
use super::chunks::CachedLog;
use super::folder::{self, Folder};
use super::observed::Observed;
use crate::contents::{Column, Extent, Location, Reservation};
use crate::format::{Change, Position};
use crate::source::{Stamp, path_text, read_range};
use crate::types::Tag;

const HEADER_BYTES: u64 = 24;
const MAX_LABEL_BYTES: u64 = 4096;
/// Points that the cache holds too get only this share of the limit on memory.
const CACHED_SHARE: u64 = 64;
const WRITE_BUFFER_BYTES: usize = 256 << 10;

/// How a later process can tell that the pieces so far are still what the log holds.
#[derive(Serialize, Deserialize)]
pub(super) enum Proof {
    /// From [`Cursor::checkpoint`](crate::format::Cursor::checkpoint).
    Checkpoint(Vec<u8>),
    Whole(Box<WholeLog>),
}

/// A log that was read to its end, by a cursor that has no checkpoints.
#[derive(Serialize, Deserialize)]
pub(super) struct WholeLog {
    pub observed: Observed,
    pub position: Position,
    pub is_settled: bool,
    /// Whether a listing that gives the log this stamp shows that nothing is new.
    pub current_stamp: Option<Stamp>,
}

pub(super) struct Entry {
    cache: Arc<Cache>,
    key: u128,
    log: Arc<CachedLog>,
    /// The part of the file that counts.
    end: End,
    /// The length that the file has unless another process has written to it. `None` if it is absent.
    file_len: Option<u64>,
    /// The file stays open and locked from one piece to the next, until a piece has a proof.
    locked: Option<File>,
}

#[derive(Clone, Copy, Default)]
struct End {
    offset: u64,
    checksum: u64,
    pieces: usize,
}

pub(super) fn read_label(file: &File) -> Option<String> {
    let len = u32::from_le_bytes(read_range(file, 0..4).ok()?.try_into().ok()?);
    let len = Some(u64::from(len)).filter(|&len| len <= MAX_LABEL_BYTES)?;
    String::from_utf8(read_range(file, 4..4 + len).ok()?).ok()
}

impl Entry {
    /// `None` if the log gets no entry. This touches no file.
    pub fn new(cache: &Arc<Cache>, log: &Path) -> Option<Self> {
        let key = cache.key_of(log)?;
        let log = CachedLog::new(cache.clone(), log.into(), cache.folder.as_ref()?.path_of(key));
        Some(Self {
            cache: cache.clone(),
            key,
            log,
            end: End::default(),
            file_len: None,
            locked: None,
        })
    }

    pub fn pieces(&self) -> usize {
        self.end.pieces
    }

    fn folder(&self) -> &Folder {
        self.cache.folder.as_ref().expect("an entry is made only if there is a folder")
    }

    fn cache_file(&self) -> &PathBuf {
        &self.log.entry
    }

    /// The changes in the intact pieces up to the last that has a proof, and that proof.
    pub fn read(&mut self) -> Option<(Vec<Change>, Proof)> {
        let file = folder::open(self.cache_file(), false).ok()?;
        let metadata = file.metadata().ok()?;
        self.file_len = Some(metadata.len());
        let offset = 4 + read_label(&file)?.len() as u64;
        let mut end = End { offset, checksum: self.key as u64, pieces: 0 };
        let (mut batch, mut unproved, mut last) = (Batch::default(), Vec::new(), None);
        while let Some((changes, proof)) = read_piece(&file, metadata.len(), &mut end) {
            unproved.extend(changes);
            if let Some(proof) = proof {
                batch.extend(std::mem::take(&mut unproved));
                last = Some((end, proof));
            }
        }
        let ((end, proof), mut changes) = (last?, batch.take());
        contents_of(&mut changes).for_each(|contents| contents.share_tags());
        for (tag, column) in columns_of(&mut changes) {
            self.attach(&file, tag, column)?;
        }
        self.folder().mark_used(self.cache_file(), &file, metadata.modified().ok()?);
        self.end = end;
        Some((changes, proof))
    }

    /// Gives a column from an index its bytes. `None` if those that are read now are damaged.
    fn attach(&self, file: &File, tag: &Tag, column: &mut Column) -> Option<()> {
        let (chunks, mut series) = (column.sealed().len(), None);
        for chunk in column.sealed_mut().iter_mut().map(Arc::make_mut) {
            if !matches!(&chunk.location, Location::Memory(bytes, _) if bytes.is_empty()) {
                continue;
            }
            chunk.location = match self.reserve(tag, chunks, chunk.extent) {
                Some(room) => Location::Memory(chunk.extent.read(file)?.into(), Some(room)),
                None => Location::File(series.get_or_insert_with(|| self.log.series(tag)).clone()),
            };
        }
        Some(())
    }

    /// A query reads many short series, each from another file, so the first that are loaded stay in
    /// memory. A long one is read as quickly from the system's own cache of the file.
    fn reserve(&self, tag: &Tag, chunks: usize, extent: Extent) -> Option<Reservation> {
        let Cache { memory, keeps_long_series, .. } = &*self.cache;
        match keeps_long_series {
            true => memory.reserve(tag, extent.len, memory.limit),
            false if chunks == 1 => memory.reserve(tag, extent.len, memory.limit / CACHED_SHARE),
            false => None,
        }
    }

    /// Adds a piece. The sealed chunks of `changes` that do not stay in memory then refer to it.
    /// After an error they are still readable, but the entry must not be written to again.
    pub fn write(&mut self, changes: &mut [Change], proof: Option<Proof>) -> io::Result<()> {
        let sealed = columns_of(changes).flat_map(|(_, column)| column.sealed().iter());
        let chunk_bytes: u64 = sealed.map(|chunk| u64::from(chunk.extent.len)).sum();
        self.folder().reserve(HEADER_BYTES + chunk_bytes)?;
        let file = self.open_for_writing()?;
        let start = self.end.offset;
        let extents = write_chunks(&file, start + HEADER_BYTES, changes).inspect_err(|_| {
            // The disk is probably full.
            let _ = file.set_len(start);
        })?;
        self.move_chunks(changes, extents);

        let index = rmp_serde::to_vec(&(&*changes, &proof)).map_err(io::Error::other)?;
        self.folder().reserve(index.len() as u64)?;
        let checksum = xxh3_64_with_seed(&index, self.end.checksum);
        let header = [chunk_bytes, index.len() as u64, checksum].map(u64::to_le_bytes);
        (&file).write_all(&index)?;
        (&file).seek(SeekFrom::Start(start))?;
        (&file).write_all(header.as_flattened())?;
        let offset = start + HEADER_BYTES + chunk_bytes + index.len() as u64;
        self.end = End { offset, checksum, pieces: self.end.pieces + 1 };
        (self.file_len, self.locked) = (Some(offset), proof.is_none().then_some(file));
        Ok(())
    }

    fn move_chunks(&self, changes: &mut [Change], extents: Vec<Extent>) {
        let mut extents = extents.into_iter();
        for (tag, column) in columns_of(changes) {
            let (chunks, mut series) = (column.sealed().len(), None);
            let all = column.sealed_mut().iter_mut().map(Arc::make_mut);
            for (chunk, extent) in all.zip(&mut extents) {
                chunk.extent = extent;
                if let Location::Memory(_, reservation) = &mut chunk.location {
                    *reservation = None;
                    *reservation = self.reserve(tag, chunks, extent);
                }
                if !matches!(chunk.location, Location::Memory(_, Some(_))) {
                    let series = series.get_or_insert_with(|| self.log.series(tag));
                    chunk.location = Location::File(series.clone());
                }
            }
        }
    }

    /// The locked file, cut to the part that counts.
    fn open_for_writing(&mut self) -> io::Result<File> {
        if self.log.is_damaged() {
            return Err(io::Error::other("it was damaged or deleted"));
        }
        if let Some(file) = self.locked.take() {
            return Ok(file);
        }
        if self.end.pieces > 0 {
            let file = self.open_unchanged()?;
            if self.file_len != Some(self.end.offset) {
                file.set_len(self.end.offset)?;
            }
            return Ok(file);
        }
        // Other processes may still read the old file, so it is replaced and not overwritten.
        if let Some(len) = self.file_len {
            self.open_unchanged().and_then(|_locked| fs::remove_file(self.cache_file()))?;
            self.folder().release(len);
        }
        let mut file = self.folder().create(self.cache_file())?;
        lock(&file)?;
        let label = path_text(self.cache.logdir.base_of(&self.log.path));
        file.write_all(&[&(label.len() as u32).to_le_bytes(), label.as_bytes()].concat())?;
        self.end = End { offset: 4 + label.len() as u64, checksum: self.key as u64, pieces: 0 };
        Ok(file)
    }

    fn open_unchanged(&self) -> io::Result<File> {
        let file = folder::open(self.cache_file(), true)?;
        lock(&file)?;
        match Some(file.metadata()?.len()) == self.file_len {
            true => Ok(file),
            false => Err(io::Error::other("another process has written to it")),
        }
    }

    /// Makes the next piece the first of a new file. The chunks in the old one stay readable.
    pub fn start_again(&mut self) {
        if self.end.pieces > 0 {
            self.log.keep_open();
            self.log = CachedLog::new(
                self.cache.clone(),
                self.log.path.clone(),
                self.cache_file().clone(),
            );
        }
        (self.end, self.locked) = (End::default(), None);
    }
}

/// Fails if another process is writing. Without locks, the checksums still catch a clash. Windows
/// gets none, since its locks would stop our own reads.
fn lock(file: &File) -> io::Result<()> {
    match cfg!(unix).then(|| file.try_lock()) {
        Some(Err(TryLockError::WouldBlock)) => Err(io::Error::other("another process writes it")),
        _ => Ok(()),
    }
}

fn write_chunks(file: &File, mut offset: u64, changes: &mut [Change]) -> io::Result<Vec<Extent>> {
    let (mut out, mut extents) = (BufWriter::with_capacity(WRITE_BUFFER_BYTES, file), Vec::new());
    out.seek(SeekFrom::Start(offset))?;
    for chunk in columns_of(changes).flat_map(|(_, column)| column.sealed().iter()) {
        let bytes = chunk.bytes();
        if bytes.len() != chunk.extent.len as usize {
            return Err(io::Error::other("a chunk is lost"));
        }
        out.write_all(&bytes)?;
        extents.push(Extent::new(offset, &bytes));
        offset += bytes.len() as u64;
    }
    out.flush().map(|()| extents)
}

/// Reads the piece at `end` of a file of `len` bytes, and moves `end` past it.
fn read_piece(file: &File, len: u64, end: &mut End) -> Option<(Vec<Change>, Option<Proof>)> {
    let start = Some(end.offset + HEADER_BYTES).filter(|&start| start <= len)?;
    let header = read_range(file, end.offset..start).ok()?;
    let header: [[u8; 8]; 3] = header.as_chunks().0.try_into().ok()?;
    let [chunk_bytes, index_bytes, checksum] = header.map(u64::from_le_bytes);
    let index_at = start.checked_add(chunk_bytes)?;
    let offset = index_at.checked_add(index_bytes).filter(|&offset| offset <= len)?;
    let index = read_range(file, index_at..offset).ok()?;
    let is_intact = xxh3_64_with_seed(&index, end.checksum) == checksum;
    let piece = is_intact.then(|| rmp_serde::from_slice(&index).ok())??;
    *end = End { offset, checksum, pieces: end.pieces + 1 };
    Some(piece)
}
