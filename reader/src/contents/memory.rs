//! The limit on the points that stay in memory: `--memory`.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::chunk::{Location, SealedChunk};
use super::spill::Spill;
use super::{Column, Contents};
use crate::types::Point;

/// Is told, in a sentence, that points could be neither kept nor read again.
pub type ReportLoss = fn(&str);

type Wanted = Box<dyn Fn(&str) -> bool + Send + Sync>;

pub(crate) struct Memory {
    pub limit: u64,
    used: Arc<AtomicU64>,
    /// Whether a tag is worth any memory. One that `--tag` leaves out is seldom read.
    wants: Wanted,
    spill: Arc<Spill>,
    pub report_loss: ReportLoss,
}

/// Bytes that count towards the limit until this is dropped.
pub(crate) struct Reservation {
    used: Arc<AtomicU64>,
    bytes: u64,
}

impl Reservation {
    fn new(used: &Arc<AtomicU64>, bytes: u64) -> Self {
        used.fetch_add(bytes, Ordering::Relaxed);
        Self { used: used.clone(), bytes }
    }
}

impl Clone for Reservation {
    fn clone(&self) -> Self {
        Self::new(&self.used, self.bytes)
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.used.fetch_sub(self.bytes, Ordering::Relaxed);
    }
}

impl Memory {
    /// Points past the limit go to a temporary file, in `folder` if possible.
    pub fn new(
        limit: u64,
        folder: Option<PathBuf>,
        wants: Wanted,
        report_loss: ReportLoss,
    ) -> Self {
        let spill = Spill::new(folder, report_loss).into();
        Self { limit, used: Arc::default(), wants, spill, report_loss }
    }

    /// `None` if a chunk of this tag should not stay in memory, of which at most `limit` is to be used.
    pub fn reserve(&self, tag: &str, bytes: u32, limit: u64) -> Option<Reservation> {
        let fits = self.used.load(Ordering::Relaxed) + u64::from(bytes) <= limit;
        (fits && (self.wants)(tag)).then(|| Reservation::new(&self.used, bytes.into()))
    }

    /// Counts the chunks that were sealed since the last call, and spills those that do not fit.
    pub fn admit(&self, contents: &mut Contents) {
        contents.columns_mut().for_each(|(tag, column)| self.admit_column(tag, column));
    }

    /// A column for `tag`, which takes no more memory while it is built than afterwards.
    pub fn column(&self, tag: &str, mut points: impl Iterator<Item = Point>) -> Option<Column> {
        let mut column = Column::new(points.next()?);
        points.for_each(|point| {
            let sealed = column.sealed().len();
            column.push(point);
            if column.sealed().len() > sealed {
                self.admit_column(tag, &mut column);
            }
        });
        Some(column)
    }

    fn admit_column(&self, tag: &str, column: &mut Column) {
        let is_new =
            |chunk: &&mut Arc<SealedChunk>| matches!(chunk.location, Location::Memory(_, None));
        for chunk in column.sealed_mut().iter_mut().rev().take_while(is_new).map(Arc::make_mut) {
            let Location::Memory(bytes, reservation) = &mut chunk.location else { continue };
            *reservation = self.reserve(tag, chunk.extent.len, self.limit);
            if reservation.is_some() {
                continue;
            }
            match self.spill.write(bytes) {
                Some((extent, file)) => {
                    (chunk.extent, chunk.location) = (extent, Location::File(file))
                }
                // With no room on disk either, exceeding the limit is better than losing points.
                None => *reservation = Some(Reservation::new(&self.used, bytes.len() as u64)),
            }
        }
    }
}
