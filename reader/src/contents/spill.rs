//! A temporary file for the chunks that fit neither in memory nor in the cache. It has no name, so
//! it is gone when the process ends.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, Once, OnceLock};

use super::chunk::{ChunkFile, Extent, SealedChunk};
use super::memory::ReportLoss;
use crate::sync::lock;

pub(super) struct Spill {
    folder: Option<PathBuf>,
    /// It is created for the first chunk, and is `None` if that failed.
    file: OnceLock<Option<File>>,
    space: Mutex<Space>,
    report_loss: ReportLoss,
    reported: Once,
}

#[derive(Default)]
struct Space {
    end: u64,
    /// The size and offset of each range whose chunk was dropped.
    free: BTreeSet<(u64, u64)>,
}

/// The range of one chunk, which is free again when this is dropped.
struct Slot {
    spill: Arc<Spill>,
    size_and_offset: (u64, u64),
}

impl Spill {
    pub fn new(folder: Option<PathBuf>, report_loss: ReportLoss) -> Self {
        let (file, space) = Default::default();
        Self { folder, file, space, report_loss, reported: Once::new() }
    }

    /// `None` if the bytes cannot be written.
    pub fn write(self: &Arc<Self>, bytes: &[u8]) -> Option<(Extent, Arc<dyn ChunkFile>)> {
        let mut file = self.file.get_or_init(|| self.create()).as_ref()?;
        let (mut space, len) = (lock(&self.space), bytes.len() as u64);
        let reused = space.free.range((len, 0)..).next().copied();
        let (size, offset) = reused.unwrap_or((len, space.end));
        file.seek(SeekFrom::Start(offset)).and_then(|_| file.write_all(bytes)).ok()?;
        space.free.remove(&(size, offset));
        space.end = space.end.max(offset + size);
        let slot = Slot { spill: self.clone(), size_and_offset: (size, offset) };
        Some((Extent::new(offset, bytes), Arc::new(slot)))
    }

    /// The system's temporary folder is often in memory itself, so it comes second.
    fn create(&self) -> Option<File> {
        let in_folder = self.folder.iter().find_map(|folder| tempfile::tempfile_in(folder).ok());
        let warn = |error: &io::Error| tracing::warn!("points past --memory stay there: {error}");
        in_folder.or_else(|| tempfile::tempfile().inspect_err(warn).ok())
    }
}

impl ChunkFile for Slot {
    fn read(&self, chunk: &SealedChunk) -> Option<Vec<u8>> {
        let Spill { file, report_loss, reported, .. } = &*self.spill;
        // On Windows a read moves the position that a write relies on.
        let _no_writes = cfg!(windows).then(|| lock(&self.spill.space));
        let bytes = chunk.extent.read(file.get()?.as_ref()?);
        if bytes.is_none() {
            let loss = "some points are missing, since the temporary file for them cannot be read";
            reported.call_once(|| report_loss(loss));
        }
        bytes
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        lock(&self.spill.space).free.insert(self.size_and_offset);
    }
}
