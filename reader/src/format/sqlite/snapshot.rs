//! A database as it was at one commit, read with no lock. A writer may change the pages meanwhile,
//! so whatever was read counts only if [`Snapshot::is_intact`] holds afterwards.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU32, Ordering};

use super::journal::{Journal, fill, word};
use crate::source::{ReadAt, Source, Stamp, is_absence};

pub(super) const WAL: &str = "-wal";
pub(super) const ROLLBACK_JOURNAL: &str = "-journal";
const MAGIC: &[u8] = b"SQLite format 3\0";
const HEADER_BYTES: usize = 100;

/// The stamps of a database's files.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Version {
    pub main: Stamp,
    pub wal: Option<Stamp>,
    rollback: Option<Stamp>,
}

impl Version {
    pub fn of(source: &dyn Source, path: &Path) -> io::Result<Self> {
        let stat = |ending| if_present(source.stat(&beside(path, ending)));
        Ok(Self { main: source.stat(path)?, wal: stat(WAL)?, rollback: stat(ROLLBACK_JOURNAL)? })
    }
}

fn beside(path: &Path, ending: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(ending);
    name.into()
}

fn if_present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    result.map(Some).or_else(|error| if is_absence(&error) { Ok(None) } else { Err(error) })
}

pub(super) struct Snapshot {
    stamp: Stamp,
    header: [u8; HEADER_BYTES],
    main: Box<dyn ReadAt>,
    journal: Journal,
    journal_file: Option<Box<dyn ReadAt>>,
    pub page_size: u64,
    /// Shown to SQLite as the count of changes, which makes it drop the pages of other snapshots.
    serial: u32,
    /// How many more bytes may be read.
    pub allowance: u64,
    /// The offset of the page that was asked for last.
    pub last_page: u64,
    pub error: Option<io::Error>,
}

impl Snapshot {
    /// It is `None` if the file is no SQLite database. `known` is the journal of an earlier snapshot.
    pub fn take(source: &dyn Source, path: &Path, known: Journal) -> io::Result<Option<Self>> {
        static SERIAL: AtomicU32 = AtomicU32::new(1);
        // The header is read before the journal is sought. If it belongs to a commit that is under
        // way, the journal is then either found, or gone because that commit is complete.
        let (stamp, main, mut header) = (source.stat(path)?, source.open(path)?, [0; HEADER_BYTES]);
        let is_database = fill(&*main, &mut header, 0)? && header.starts_with(MAGIC);
        // The largest size, 65,536, is written as 1.
        let page_size = usize::from(header[16]) << 8 | usize::from(header[17]) << 16;
        if !is_database || !page_size.is_power_of_two() || !(512..=65_536).contains(&page_size) {
            return Ok(None);
        }
        let open = |ending| {
            let path = beside(path, ending);
            // Opening a pipe would block.
            if_present(source.stat(&path).and_then(|_| source.open(&path)))
        };
        let (journal, journal_file) = if let Some(file) = open(WAL)? {
            (known.follow_wal(&*file, page_size)?, Some(file))
        } else if let Some(file) = open(ROLLBACK_JOURNAL)? {
            (Journal::of_rollback(&*file, page_size)?, Some(file))
        } else {
            (Journal::default(), None)
        };
        Ok(Some(Self {
            stamp,
            header,
            main,
            journal_file: journal_file.filter(|_| journal.page_count.is_some()),
            journal,
            page_size: page_size as u64,
            serial: SERIAL.fetch_add(1, Ordering::Relaxed),
            allowance: 0,
            last_page: 0,
            error: None,
        }))
    }

    pub fn into_journal(self) -> Journal {
        self.journal
    }

    /// Whether every page still is as it was when the snapshot was taken.
    pub fn is_intact(&self, source: &dyn Source, path: &Path) -> io::Result<bool> {
        let mut header = [0; HEADER_BYTES];
        Ok(fill(&*self.main, &mut header, 0)?
            && header == self.header
            && source.stat(path)? == self.stamp
            && self
                .journal_file
                .as_ref()
                .map_or(Ok(true), |file| self.journal.is_intact(&**file))?)
    }

    /// It is longer than a file that was cut short, so that only the missing pages are lost.
    pub fn len(&self) -> u64 {
        let is_count_valid = self.header[24..28] == self.header[92..96];
        let in_header = Some(word(&self.header, 28)).filter(|&count| is_count_valid && count > 0);
        let count = self.journal.page_count.or(in_header);
        count.map_or(self.stamp.len, |count| u64::from(count) * self.page_size)
    }

    /// Reads from one page. Returns false if the page is missing, or the allowance is spent.
    pub fn read(&mut self, buffer: &mut [u8], offset: u64) -> bool {
        let (page, within) = (offset / self.page_size, offset % self.page_size);
        self.last_page = offset - within;
        self.allowance = self.allowance.saturating_sub(buffer.len() as u64);
        let moved = self.journal.pages.get(&(page as u32).wrapping_add(1));
        let filled = match self.journal_file.as_ref().zip(moved) {
            Some((file, start)) => fill(&**file, buffer, start + within),
            None => fill(&*self.main, buffer, offset),
        };
        if page == 0 {
            self.edit_header(buffer, within as usize);
        }
        // SQLite's first read assumes a page size, and may run past the end of a small file.
        match filled {
            Ok(is_full) => (is_full || page == 0) && self.allowance > 0,
            Err(error) => {
                self.error = Some(error);
                false
            }
        }
    }

    /// Makes the header describe a database that is whole in one file.
    fn edit_header(&self, buffer: &mut [u8], start: usize) {
        let page_count = ((self.len() / self.page_size) as u32).to_be_bytes();
        let serial = self.serial.to_be_bytes();
        let no_wal = [1, 1];
        for (offset, bytes) in [(18, &no_wal[..]), (24, &serial), (28, &page_count), (92, &serial)]
        {
            let at = usize::checked_sub(offset, start);
            if let Some(field) = at.and_then(|at| buffer.get_mut(at..at + bytes.len())) {
                field.copy_from_slice(bytes);
            }
        }
    }
}
