//! The cache's folder: a file for each log, private to the user and bounded in total size.

use std::fs::{self, DirBuilder, File, OpenOptions};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, SystemTime};

use foldhash::HashSet;

use crate::sync::lock;

const ENDING: &str = ".chunks";
/// An entry that has not been used for this long is deleted when another is written.
const MAX_AGE: Duration = Duration::from_secs(30 * 86_400);
/// The time of an entry's last use is its time of modification, to within this.
const AGE_RESOLUTION: Duration = Duration::from_secs(3600);

/// One log's entry.
pub struct CacheFile {
    pub path: PathBuf,
    pub bytes: u64,
    pub last_used: SystemTime,
}

impl CacheFile {
    /// The logdir that was being read when it was made.
    pub fn logdir(&self) -> Option<String> {
        super::entry::read_label(&open(&self.path, false).ok()?)
    }
}

/// The entries in a cache's folder. Any other files there are not ours.
pub fn cache_files(folder: &Path) -> io::Result<Vec<CacheFile>> {
    let describe = |entry: fs::DirEntry| {
        let name = entry.file_name();
        let key = name.to_str()?.strip_suffix(ENDING).filter(|key| key.len() == 32)?;
        u128::from_str_radix(key, 16).ok()?;
        let metadata = entry.metadata().ok().filter(is_own_file)?;
        let last_used = metadata.modified().ok()?;
        Some(CacheFile { path: entry.path(), bytes: metadata.len(), last_used })
    };
    match fs::read_dir(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
        listing => Ok(listing?.flatten().filter_map(describe).collect()),
    }
}

/// `size`, or half of the room on the disk if that is less. `used` is what the cache holds now.
pub fn cache_limit(folder: &Path, size: u64, used: u64) -> u64 {
    let free = folder.ancestors().find_map(|path| fs4::available_space(path).ok());
    free.map_or(size, |free| size.min(free.saturating_add(used) / 2))
}

fn is_own_file(metadata: &fs::Metadata) -> bool {
    #[cfg(unix)]
    // SAFETY: the call takes no arguments, and cannot fail.
    if std::os::unix::fs::MetadataExt::uid(metadata) != unsafe { libc::geteuid() } {
        return false;
    }
    metadata.is_file()
}

fn options() -> OpenOptions {
    let mut options = File::options();
    #[cfg(unix)]
    {
        use std::os::unix::fs::OpenOptionsExt;
        options.mode(0o600).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK);
    }
    options.read(true);
    options
}

/// Refuses what another user may have put into a shared folder.
pub(super) fn open(path: &Path, for_writing: bool) -> io::Result<File> {
    let file = options().write(for_writing).open(path)?;
    match is_own_file(&file.metadata()?) {
        true => Ok(file),
        false => Err(io::Error::other("it is not a file of this user")),
    }
}

pub(super) struct Folder {
    path: PathBuf,
    size: u64,
    /// The entries that this process reads from, which it never deletes to make room.
    in_use: Mutex<HashSet<PathBuf>>,
    /// It is measured before the first write.
    room: Mutex<Option<Room>>,
}

struct Room {
    limit: u64,
    used: u64,
    /// The entries that were there, with the least recently used last.
    others: Vec<CacheFile>,
}

impl Folder {
    pub fn new(path: PathBuf, size: u64) -> Self {
        Self { path, size, in_use: Mutex::default(), room: Mutex::default() }
    }

    pub fn path_of(&self, key: u128) -> PathBuf {
        self.path.join(format!("{key:032x}{ENDING}"))
    }

    pub fn mark_used(&self, path: &Path, file: &File, modified: SystemTime) {
        lock(&self.in_use).insert(path.into());
        if !modified.elapsed().is_ok_and(|age| age < AGE_RESOLUTION) {
            let _ = file.set_modified(SystemTime::now());
        }
    }

    pub fn create(&self, path: &Path) -> io::Result<File> {
        let create = || options().write(true).create_new(true).open(path);
        let file = create().or_else(|_| {
            let mut builder = DirBuilder::new();
            #[cfg(unix)]
            std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
            builder.recursive(true).create(&self.path).and_then(|()| create())
        })?;
        lock(&self.in_use).insert(path.into());
        Ok(file)
    }

    /// Counts `bytes` as written, and deletes the least recently used entries to make room for them.
    pub fn reserve(&self, bytes: u64) -> io::Result<()> {
        let mut room = lock(&self.room);
        let room = match &mut *room {
            Some(room) => room,
            unknown => unknown.insert(self.measure()?),
        };
        let is_old = |file: &CacheFile| file.last_used.elapsed().is_ok_and(|age| age > MAX_AGE);
        let is_full = |room: &Room| room.used + bytes > room.limit;
        while bytes <= room.limit && (is_full(room) || room.others.last().is_some_and(is_old)) {
            let Some(file) = room.others.pop() else { break };
            if !lock(&self.in_use).contains(&file.path) && fs::remove_file(&file.path).is_ok() {
                room.used = room.used.saturating_sub(file.bytes);
            }
        }
        if is_full(room) {
            return Err(io::Error::new(io::ErrorKind::StorageFull, "the cache is full"));
        }
        room.used += bytes;
        Ok(())
    }

    pub fn release(&self, bytes: u64) {
        if let Some(room) = &mut *lock(&self.room) {
            room.used = room.used.saturating_sub(bytes);
        }
    }

    fn measure(&self) -> io::Result<Room> {
        let mut others = cache_files(&self.path)?;
        others.sort_by_key(|file| std::cmp::Reverse(file.last_used));
        let used = others.iter().map(|file| file.bytes).sum();
        Ok(Room { limit: cache_limit(&self.path, self.size, used), used, others })
    }
}
