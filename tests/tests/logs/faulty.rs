//! A source over the local disk, in which a test can make paths fail or hang.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;
use std::{io, thread};

use scopeboard_reader::{Entry, Local, ReadAt, Source, Stamp};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    Fails,
    Hangs,
    /// Listing and `stat` work, but reading does not.
    FailsToRead,
}

/// The fault of each path, which covers everything below the path too.
#[derive(Clone, Default)]
pub struct Faults(Arc<Mutex<HashMap<PathBuf, Fault>>>, Arc<AtomicUsize>);

impl Faults {
    pub fn set(&self, path: PathBuf, fault: Fault) {
        self.0.lock().unwrap().insert(path, fault);
    }

    /// How many calls hang now.
    pub fn hanging(&self) -> usize {
        self.1.load(Ordering::Relaxed)
    }

    pub fn clear(&self) {
        self.0.lock().unwrap().clear();
    }

    fn inject(&self, path: &Path, reading: bool) -> io::Result<()> {
        loop {
            match path.ancestors().find_map(|path| self.0.lock().unwrap().get(path).copied()) {
                Some(Fault::Hangs) => {
                    self.1.fetch_add(1, Ordering::Relaxed);
                    thread::sleep(Duration::from_millis(20));
                    self.1.fetch_sub(1, Ordering::Relaxed);
                }
                Some(Fault::FailsToRead) if !reading => return Ok(()),
                Some(_) => return Err(io::ErrorKind::StaleNetworkFileHandle.into()),
                None => return Ok(()),
            }
        }
    }

    pub fn source(&self) -> impl FnOnce(Local) -> Arc<FaultySource> {
        |local| Arc::new(FaultySource { local, faults: self.clone() })
    }
}

pub struct FaultySource {
    local: Local,
    faults: Faults,
}

struct FaultyFile(Box<dyn ReadAt>, PathBuf, Faults);

impl Source for FaultySource {
    fn list(&self, folder: &Path) -> io::Result<Vec<Entry>> {
        self.faults.inject(folder, false)?;
        self.local.list(folder)
    }

    fn stat(&self, file: &Path) -> io::Result<Stamp> {
        self.faults.inject(file, false)?;
        self.local.stat(file)
    }

    fn open(&self, file: &Path) -> io::Result<Box<dyn ReadAt>> {
        Ok(Box::new(FaultyFile(self.local.open(file)?, file.into(), self.faults.clone())))
    }
}

impl ReadAt for FaultyFile {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        self.2.inject(&self.1, true)?;
        self.0.read_at(buffer, offset)
    }
}
