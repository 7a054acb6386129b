//! The local file system, and whatever is mounted on it.

use std::fs::{self, DirEntry, File, Metadata};
use std::io;
use std::path::{Path, PathBuf};

use super::Logdir;
use crate::format::guessing::{FIRST_GUESSES, least_likeness, likeness};
use crate::source::{Entry, PluginFile, ReadAt, Source, Stamp, is_absence, path_text};

/// The most symbolic links that one path may pass through below the logdir. Folders that link to
/// each other would otherwise have a factorial number of paths.
const MAX_LINKS: usize = 4;
/// A link may lead to a mount that hangs, so each is listed as a job of its own. A folder with
/// more links than this is a dataset, whose links are cheaper to resolve while listing it.
const MANY_LINKS: usize = 5_000;

pub struct Local {
    logdir: Logdir,
}

impl Local {
    pub fn new(logdir: &Logdir) -> Self {
        Self { logdir: logdir.clone() }
    }

    /// Why the link `folder` is not followed, or `None` if it is followed.
    fn reason_to_skip(&self, folder: &Path) -> io::Result<Option<&'static str>> {
        let (base, target) = (self.logdir.base_of(folder), fs::canonicalize(folder)?);
        let mut links = 1;
        for ancestor in folder.ancestors().skip(1).take_while(|path| path.starts_with(base)) {
            if fs::canonicalize(ancestor)?.starts_with(&target) {
                return Ok(Some("the link leads to one of its own parent folders"));
            }
            links += usize::from(ancestor != base && ancestor.is_symlink());
        }
        if links > MAX_LINKS {
            return Ok(Some("the path passes through too many links"));
        }
        let repeats = links > 1 && target.starts_with(fs::canonicalize(base)?);
        Ok(repeats.then_some("a second link on this path leads back into the logdir"))
    }
}

impl Source for Local {
    fn list(&self, folder: &Path) -> io::Result<Vec<Entry>> {
        let listing = fs::read_dir(folder)?;
        if folder != self.logdir.base_of(folder)
            && folder.is_symlink()
            && let Some(reason) = self.reason_to_skip(folder)?
        {
            tracing::debug!(path = path_text(folder), "skipped: {reason}");
            return Ok(Vec::new());
        }
        let (mut entries, mut links, mut guesses) = (Vec::new(), Vec::new(), Vec::new());
        for entry in listing {
            let entry = entry?;
            let name = entry.file_name();
            if self.logdir.formats.claim(folder, &name) {
                entries.extend(stamped(&entry));
                continue;
            }
            if self.logdir.formats.guess(folder, &name).is_some() {
                guesses.push(entry);
                continue;
            }
            match entry.file_type() {
                // `rsync --delay-updates` keeps its copies there.
                Ok(kind) if kind.is_dir() && name != ".~tmp~" => entries.push(Entry::Folder(name)),
                Ok(kind) if kind.is_symlink() => links.push(name),
                Err(error) if !is_absence(&error) => return Err(error),
                _ => match PluginFile::of(&name) {
                    Some(file) => entries.push(Entry::PluginFile(file)),
                    None if name.as_encoded_bytes().starts_with(b".") => tracing::trace!(
                        path = path_text(&entry.path()),
                        "skipped: its name starts with a dot"
                    ),
                    None => tracing::trace!(
                        path = path_text(&entry.path()),
                        "skipped: its name is not that of a log"
                    ),
                },
            }
        }
        // Few of a dataset's files are opened, so the others need no stamps.
        let (least, mut stamps) = (least_likeness(folder, &entries, guesses.len()), 0);
        for entry in guesses {
            let name = entry.file_name();
            let is_likely = stamps < FIRST_GUESSES && likeness(&name) >= least;
            stamps += usize::from(is_likely);
            match is_likely || !entry.file_type().is_ok_and(|kind| kind.is_file()) {
                true => entries.extend(stamped(&entry)),
                false => entries.push(Entry::File(name, None)),
            }
        }
        if links.len() > MANY_LINKS {
            links.retain(|name| folder.join(name).is_dir());
        }
        entries.extend(links.into_iter().map(Entry::Folder));
        Ok(entries)
    }

    fn stat(&self, file: &Path) -> io::Result<Stamp> {
        let metadata = fs::metadata(file)?;
        if metadata.is_file() {
            stamp(file, &metadata)
        } else {
            Err(io::ErrorKind::NotFound.into())
        }
    }

    fn open(&self, file: &Path) -> io::Result<Box<dyn ReadAt>> {
        Ok(Box::new(File::open(file)?))
    }

    fn resolve(&self, path: &Path) -> io::Result<PathBuf> {
        fs::canonicalize(path)
    }

    fn is_below_logdir(&self, path: &Path) -> bool {
        self.logdir.roots().iter().any(|root| path.starts_with(root.folder()))
    }

    /// A folder that is linked into the logdir counts as a part of it, but a linked file does not.
    fn leads_below_logdir(&self, path: &Path) -> io::Result<bool> {
        let target = fs::canonicalize(path)?;
        let roots = self.logdir.roots().iter().map(|root| root.folder());
        let mut folders = roots.chain(path.parent()).flat_map(fs::canonicalize);
        Ok(folders.any(|folder| target.starts_with(folder)))
    }
}

/// The entry for a name that a log may have.
fn stamped(entry: &DirEntry) -> Option<Entry> {
    let (name, path) = (entry.file_name(), entry.path());
    match fs::metadata(&path) {
        Ok(found) if found.is_dir() => Some(Entry::Folder(name)),
        Ok(found) if found.is_file() => Some(Entry::File(name, stamp(&path, &found).ok())),
        Err(error) if !is_absence(&error) => Some(Entry::File(name, None)),
        // Opening a pipe or a device could block, and a dangling link holds nothing.
        _ => {
            tracing::debug!(
                path = path_text(&path),
                "skipped: not a regular file, or a broken link"
            );
            None
        }
    }
}

/// gcsfuse gives each version of an object another inode, so on FUSE an inode says nothing.
#[cfg(target_os = "linux")]
fn has_stable_inodes(file: &Path, device: u64) -> bool {
    use std::os::unix::ffi::OsStrExt;
    use std::sync::Mutex;

    use crate::sync::lock;

    static DEVICES: Mutex<Vec<(u64, bool)>> = Mutex::new(Vec::new());
    let devices = || lock(&DEVICES);
    if let Some(&(_, is_stable)) = devices().iter().find(|(known, _)| *known == device) {
        return is_stable;
    }
    let Ok(path) = std::ffi::CString::new(file.as_os_str().as_bytes()) else { return true };
    let mut found = std::mem::MaybeUninit::<libc::statfs>::uninit();
    // SAFETY: `path` ends with a zero, and `found` is read only if the call has filled it in.
    let kind = unsafe {
        (libc::statfs(path.as_ptr(), found.as_mut_ptr()) == 0).then(|| found.assume_init().f_type)
    };
    let is_stable = kind != Some(libc::FUSE_SUPER_MAGIC as _);
    devices().extend(kind.map(|_| (device, is_stable)));
    is_stable
}

#[cfg(all(unix, not(target_os = "linux")))]
fn has_stable_inodes(_: &Path, _: u64) -> bool {
    true
}

#[cfg_attr(not(unix), expect(unused_variables, reason = "only Unix has inodes"))]
fn stamp(file: &Path, metadata: &Metadata) -> io::Result<Stamp> {
    #[cfg(unix)]
    let (identity, version) = {
        use std::os::unix::fs::MetadataExt;
        let inode = if has_stable_inodes(file, metadata.dev()) { metadata.ino() } else { 0 };
        (inode, (metadata.ctime() << 30 | metadata.ctime_nsec()) as u64)
    };
    #[cfg(not(unix))]
    let (identity, version) = (0, 0);
    Ok(Stamp {
        len: metadata.len(),
        modified: metadata.modified()?,
        identity,
        version,
        exact: false,
    })
}

// Files are not memory-mapped, since they can shrink.
impl ReadAt for File {
    #[cfg(unix)]
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        std::os::unix::fs::FileExt::read_at(self, buffer, offset)
    }

    #[cfg(windows)]
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        std::os::windows::fs::FileExt::seek_read(self, buffer, offset)
    }
}
