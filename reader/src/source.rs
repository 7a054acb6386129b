//! The interface to wherever logs are stored. A source only lists folders and reads byte ranges.

use std::ffi::{OsStr, OsString};
use std::fmt::Write;
use std::io::{self, Read};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

/// A tree of folders and files. Any call may fail, or block for a long time.
///
/// The errors `NotFound` and `NotADirectory` confirm that the path is gone. After any other error,
/// the reader keeps what it has read and tries again.
pub trait Source: Send + Sync {
    /// The folders, log files and plugin files directly inside `folder`.
    fn list(&self, folder: &Path) -> io::Result<Vec<Entry>>;

    /// Fails for anything but a regular file.
    fn stat(&self, file: &Path) -> io::Result<Stamp>;

    fn open(&self, file: &Path) -> io::Result<Box<dyn ReadAt>>;

    /// Opens a regular file that listings leave out, such as an image that a log names, and gives
    /// its length.
    fn open_unlisted(&self, file: &Path) -> io::Result<(Box<dyn ReadAt>, u64)> {
        let len = self.stat(file)?.len;
        Ok((self.open(file)?, len))
    }

    /// For a source that looks for changes by itself: the folders in which it has found some since
    /// the last call. This is called several times a second, and must not block.
    fn changed_folders(&self) -> Vec<PathBuf> {
        Vec::new()
    }

    /// Where `path` leads, after any links.
    fn resolve(&self, path: &Path) -> io::Result<PathBuf> {
        Ok(path.into())
    }

    /// Whether `path` is in a folder that the user named. A log may refer to no other file.
    fn is_below_logdir(&self, _path: &Path) -> bool {
        true
    }

    /// Whether that is still so after any links.
    fn leads_below_logdir(&self, _path: &Path) -> io::Result<bool> {
        Ok(true)
    }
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
pub(crate) struct Sequential<'a> {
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

/// The bytes in `range`, or fewer if the file ends before.
pub(crate) fn read_range(file: &dyn ReadAt, range: Range<u64>) -> io::Result<Vec<u8>> {
    let size = range.end.saturating_sub(range.start);
    let mut bytes = Vec::with_capacity(size as usize);
    Sequential { file, offset: range.start }.take(size).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// One entry in the listing of a folder.
#[derive(Clone, Debug, Hash)]
pub enum Entry {
    /// A folder, or a link that may lead to a folder.
    Folder(OsString),
    /// A log file. It has no stamp if `stat` failed.
    File(OsString, Option<Stamp>),
    PluginFile(PluginFile),
}

/// A file that one of TensorBoard's plugins keeps beside the event files. It is listed, not read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum PluginFile {
    /// What the profiler of TensorFlow and JAX writes.
    Profiler,
}

impl PluginFile {
    pub(crate) fn of(name: &OsStr) -> Option<Self> {
        name.as_encoded_bytes().ends_with(b".xplane.pb").then_some(Self::Profiler)
    }

    pub fn plugin(self) -> &'static str {
        match self {
            Self::Profiler => "profiler",
        }
    }
}

/// The metadata of a file that changes when its bytes do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Stamp {
    pub len: u64,
    pub modified: SystemTime,
    /// Changes when another file takes this file's name. On a disk it is the inode.
    pub identity: u64,
    /// Changes after a write, even a write that restores `modified`.
    pub version: u64,
    /// Whether an equal stamp guarantees equal bytes.
    pub exact: bool,
}

/// Whether `error` confirms that the path is gone.
pub(crate) fn is_absence(error: &io::Error) -> bool {
    // A link that leads only to itself.
    #[cfg(unix)]
    if error.raw_os_error() == Some(libc::ELOOP) {
        return true;
    }
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}

/// A path as text. Bytes that are not UTF-8 become `\xNN`, so that different names stay different.
pub fn path_text(path: &(impl AsRef<Path> + ?Sized)) -> String {
    let mut text = String::new();
    for chunk in path.as_ref().as_os_str().as_encoded_bytes().utf8_chunks() {
        text += chunk.valid();
        write!(text, "{}", chunk.invalid().escape_ascii()).expect("a String takes any text");
    }
    text
}

/// Calls `heartbeat` after each successful read, which tells a long read from one that hangs.
pub(crate) struct WithHeartbeat<'a> {
    pub source: &'a dyn Source,
    pub heartbeat: Arc<dyn Fn() + Send + Sync>,
}

struct FileWithHeartbeat(Box<dyn ReadAt>, Arc<dyn Fn() + Send + Sync>);

impl Source for WithHeartbeat<'_> {
    fn list(&self, folder: &Path) -> io::Result<Vec<Entry>> {
        self.source.list(folder)
    }

    fn stat(&self, file: &Path) -> io::Result<Stamp> {
        self.source.stat(file)
    }

    fn open(&self, file: &Path) -> io::Result<Box<dyn ReadAt>> {
        Ok(Box::new(FileWithHeartbeat(self.source.open(file)?, self.heartbeat.clone())))
    }

    fn open_unlisted(&self, file: &Path) -> io::Result<(Box<dyn ReadAt>, u64)> {
        let (file, len) = self.source.open_unlisted(file)?;
        Ok((Box::new(FileWithHeartbeat(file, self.heartbeat.clone())), len))
    }

    fn resolve(&self, path: &Path) -> io::Result<PathBuf> {
        self.source.resolve(path)
    }

    fn is_below_logdir(&self, path: &Path) -> bool {
        self.source.is_below_logdir(path)
    }

    fn leads_below_logdir(&self, path: &Path) -> io::Result<bool> {
        self.source.leads_below_logdir(path)
    }
}

impl ReadAt for FileWithHeartbeat {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        self.0.read_at(buffer, offset).inspect(|_| self.1())
    }
}
