//! Reads the file within its limit, and replaces it atomically and durably under a lock.

use std::ffi::OsString;
use std::fs::{self, File, Metadata, TryLockError};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

use same_file::Handle;

use super::Error;

const MAX_BYTES: usize = 4 << 20;
const LOCK_TIMEOUT: Duration = Duration::from_secs(10);
const LOCK_RETRY: Duration = Duration::from_millis(3);
/// Where the file system has no locks, a temporary file of this age counts as abandoned.
const ABANDONED_AFTER: Duration = Duration::from_secs(60);

/// `None` if there is no such file.
pub(super) fn read(path: &Path) -> Result<Option<String>, Error> {
    use ErrorKind::{NotADirectory, NotFound, PermissionDenied};
    let unusable = |why: &str| Err(Error::Unusable(why.into()));
    let mut bytes = Vec::new();
    let outcome = match fs::metadata(path) {
        // Opening a pipe would never return.
        Ok(metadata) if !metadata.is_file() => return unusable("is not a regular file"),
        Ok(_) => File::open(path)
            .and_then(|file| file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)),
        Err(_) if path.is_symlink() => return unusable("is a link to a file that cannot be found"),
        // A container may run with a home folder that its user cannot enter.
        Err(error) if matches!(error.kind(), NotADirectory | PermissionDenied) => return Ok(None),
        Err(error) => Err(error),
    };
    match outcome {
        Err(error) if error.kind() == NotFound => return Ok(None),
        outcome => outcome?,
    };
    if bytes.len() > MAX_BYTES {
        return unusable("is over the limit of 4 MiB");
    }
    String::from_utf8(bytes).map(Some).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let line = valid.iter().filter(|&&byte| byte == b'\n').count() + 1;
        Error::Unusable(format!("line {line}: the text is not UTF-8, which TOML requires"))
    })
}

/// The next version of a file, in a temporary file beside it.
///
/// The temporary file has a fixed name, and is also the lock. So no lock file stays in the user's
/// folder, and what a killed process leaves is removed by the next save.
pub(super) struct Replacement {
    target: PathBuf,
    temporary: PathBuf,
    file: File,
}

impl Replacement {
    /// Waits for any other process that is saving. If `path` is a link, its target is replaced.
    pub fn begin(path: &Path) -> io::Result<Self> {
        let target = path.canonicalize().unwrap_or_else(|_| path.into());
        let mut name = OsString::from(".");
        name.extend([target.file_name().unwrap_or_default(), ".saving".as_ref()]);
        let temporary = target.with_file_name(name);
        let started = Instant::now();
        while started.elapsed() < LOCK_TIMEOUT {
            match File::create_new(&temporary) {
                // Before it is locked, another process may take it for abandoned.
                Ok(file) => {
                    let is_taken = matches!(file.try_lock(), Err(TryLockError::WouldBlock));
                    if !is_taken && is_at(&file, &temporary) {
                        return Ok(Self { target, temporary, file });
                    }
                }
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                    match remove_if_abandoned(&temporary) {
                        Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
                        _ => thread::sleep(LOCK_RETRY),
                    }
                }
                Err(error) => return Err(error),
            }
        }
        Err(io::Error::other(format!("another process has locked {}", temporary.display())))
    }

    /// Replaces the file by `text`, unless it no longer holds `before`: an editor takes no lock.
    /// Returns whether it did.
    pub fn commit(mut self, text: &str, before: Option<&str>) -> Result<bool, Error> {
        if text.len() > MAX_BYTES {
            return Err(Error::InvalidEdit("the file would be over the limit of 4 MiB".into()));
        }
        if let Ok(existing) = fs::metadata(&self.target) {
            // A rename needs no permission for the file that it replaces.
            let is_denied = |error: io::Error| error.kind() == ErrorKind::PermissionDenied;
            let opened = File::options().write(true).open(&self.target);
            if existing.permissions().readonly() || opened.is_err_and(is_denied) {
                return Err(Error::Unusable("the file is read-only".into()));
            }
            copy_owner(&existing, &self.file);
            // Some file systems have no permissions to set.
            if self.file.metadata()?.permissions() != existing.permissions() {
                self.file.set_permissions(existing.permissions())?;
            }
        }
        self.file.write_all(text.as_bytes())?;
        self.file.sync_all()?;
        if read(&self.target)?.as_deref() != before {
            return Ok(false);
        }
        fs::rename(&self.temporary, &self.target)?;
        sync_folder(self.target.parent().unwrap_or(&self.target))?;
        Ok(true)
    }
}

impl Drop for Replacement {
    fn drop(&mut self) {
        if is_at(&self.file, &self.temporary) {
            // If this fails, the next save removes the file.
            let _ = fs::remove_file(&self.temporary);
        }
    }
}

fn is_at(file: &File, path: &Path) -> bool {
    let own = file.try_clone().and_then(Handle::from_file);
    own.is_ok_and(|own| Handle::from_path(path).is_ok_and(|there| own == there))
}

fn remove_if_abandoned(temporary: &Path) -> io::Result<()> {
    let metadata = fs::symlink_metadata(temporary)?;
    if !metadata.is_file() {
        return Err(io::Error::other(format!("{} is in the way", temporary.display())));
    }
    // NFS locks only a file that is open for writing, which another user's file may not allow.
    let file = File::options().write(true).open(temporary).or_else(|_| File::open(temporary))?;
    let is_abandoned = match file.try_lock() {
        Ok(()) => true,
        Err(TryLockError::WouldBlock) => false,
        Err(TryLockError::Error(_)) => {
            metadata.modified()?.elapsed().is_ok_and(|age| age > ABANDONED_AFTER)
        }
    };
    if is_abandoned && is_at(&file, temporary) { fs::remove_file(temporary) } else { Ok(()) }
}

/// Gives `file` the owner and the group of `existing`, as far as this user may.
#[cfg(unix)]
fn copy_owner(existing: &Metadata, file: &File) {
    use std::os::unix::fs::{MetadataExt, fchown};
    let group = Some(existing.gid());
    let _ = fchown(file, Some(existing.uid()), group).or_else(|_| fchown(file, None, group));
}

#[cfg(not(unix))]
fn copy_owner(_: &Metadata, _: &File) {}

/// Makes a rename durable, where the system can open and sync a folder.
fn sync_folder(folder: &Path) -> io::Result<()> {
    use ErrorKind::{InvalidInput, PermissionDenied, Unsupported};
    match File::open(folder).and_then(|folder| folder.sync_all()) {
        Err(error) if matches!(error.kind(), InvalidInput | PermissionDenied | Unsupported) => {
            Ok(())
        }
        outcome => outcome,
    }
}
