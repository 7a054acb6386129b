//! Where event files come from. A source only lists folders and reads ranges.

mod bucket;
mod local;
mod logdir;
mod mounts;

use std::ffi::{OsStr, OsString};
use std::io::{self, Read};
use std::path::Path;
use std::time::SystemTime;

pub use local::Local;
pub use logdir::{Logdir, Root, path_text};
pub use mounts::Mounts;

/// A tree of folders and files. Any call may fail or block for a long time.
///
/// An error for which [`is_absence`] holds confirms that nothing of the kind is at the path.
pub trait Source: Send + Sync {
    /// The folders, event files and companions directly inside `folder`.
    fn list(&self, folder: &Path) -> io::Result<Vec<Entry>>;

    fn stat(&self, file: &Path) -> io::Result<Stamp>;

    fn open(&self, file: &Path) -> io::Result<Box<dyn ReadAt>>;
}

/// An open file that several threads can read at once.
pub trait ReadAt: Send + Sync {
    /// Like [`Read::read`], from `offset` on.
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize>;
}

impl ReadAt for Vec<u8> {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        self.get(offset as usize..).unwrap_or_default().read(buffer)
    }
}

/// Reads a [`ReadAt`] in sequence.
pub struct Sequential<'a> {
    pub file: &'a dyn ReadAt,
    pub offset: u64,
}

impl Read for Sequential<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.file.read_at(buffer, self.offset)?;
        self.offset += count as u64;
        Ok(count)
    }
}

#[derive(Clone, Debug)]
pub enum Entry {
    /// A folder, or a link that may lead to one.
    Folder(OsString),
    /// An event file, with its stamp if that could be had.
    File(OsString, Option<Stamp>),
    Companion(Companion),
}

/// A file that one of TensorBoard's plugins keeps beside the event files. It is only listed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Companion {
    Projector,
    Profiler,
}

impl Companion {
    fn of(name: &OsStr) -> Option<Self> {
        let is_profile = |name: &str| {
            name.ends_with(".xplane.pb") || name.trim_end_matches(".gz").ends_with(".pt.trace.json")
        };
        match name.to_str()? {
            "projector_config.pbtxt" => Some(Self::Projector),
            name => is_profile(name).then_some(Self::Profiler),
        }
    }

    pub fn plugin(self) -> &'static str {
        match self {
            Self::Projector => "projector",
            Self::Profiler => "profiler",
        }
    }
}

/// What changes when a file does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stamp {
    pub len: u64,
    pub modified: SystemTime,
    /// Differs once another file has taken this one's name.
    pub identity: u64,
    /// Differs after a write, even one that restores `modified`.
    pub version: u64,
    /// Whether the bytes are sure to be the same for as long as the stamp is.
    pub exact: bool,
}

pub fn is_absence(error: &io::Error) -> bool {
    // A link that leads only to itself.
    #[cfg(unix)]
    if error.raw_os_error() == Some(libc::ELOOP) {
        return true;
    }
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}

/// A leading dot marks a copy that rsync is still writing, or macOS's `._` companion of a file.
pub fn is_event_file_name(name: &OsStr) -> bool {
    let name = name.to_string_lossy();
    name.contains("tfevents") && !name.starts_with('.')
}
