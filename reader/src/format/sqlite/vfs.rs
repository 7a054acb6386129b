//! The only file system that SQLite sees: one file, which is the current thread's [`Snapshot`].
//! It cannot write, lock or create anything.

use std::cell::RefCell;
use std::ffi::{CStr, c_char, c_int, c_void};
use std::sync::Once;
use std::{ptr, slice};

use rusqlite::ffi::{self, sqlite3_file, sqlite3_io_methods, sqlite3_vfs};
use rusqlite::{Connection, OpenFlags};

use super::snapshot::Snapshot;

const NAME: &CStr = c"scopeboard";

thread_local! {
    static CURRENT: RefCell<Option<Snapshot>> = const { RefCell::new(None) };
}

/// A connection that reads whichever snapshot is lent by [`with_snapshot`].
pub(super) fn connect() -> rusqlite::Result<Connection> {
    static REGISTER: Once = Once::new();
    // SAFETY: SQLite has a default VFS, and keeps the leaked copy for the life of the process. The
    // functions that are copied (time, sleep, randomness) use none of the fields that are replaced.
    REGISTER.call_once(|| unsafe {
        let vfs = sqlite3_vfs {
            szOsFile: size_of::<sqlite3_file>() as c_int,
            pNext: ptr::null_mut(),
            zName: NAME.as_ptr(),
            xOpen: Some(open),
            xDelete: Some(delete),
            xAccess: Some(access),
            xFullPathname: Some(full_path),
            ..*ffi::sqlite3_vfs_find(ptr::null())
        };
        ffi::sqlite3_vfs_register(Box::leak(Box::new(vfs)), 0);
    });
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    Connection::open_with_flags_and_vfs("snapshot", flags, NAME)
}

pub(super) fn with_snapshot<T>(snapshot: Snapshot, work: impl FnOnce() -> T) -> (Snapshot, T) {
    CURRENT.set(Some(snapshot));
    let result = work();
    (CURRENT.take().expect("these calls are not nested"), result)
}

static METHODS: sqlite3_io_methods = sqlite3_io_methods {
    iVersion: 1,
    xClose: Some(ignore),
    xRead: Some(read),
    xWrite: Some(write),
    xTruncate: Some(truncate),
    xSync: Some(ignore_level),
    xFileSize: Some(size),
    xLock: Some(ignore_level),
    xUnlock: Some(ignore_level),
    xCheckReservedLock: Some(is_reserved),
    xFileControl: Some(control),
    xSectorSize: Some(ignore),
    xDeviceCharacteristics: Some(ignore),
    xShmMap: None,
    xShmLock: None,
    xShmBarrier: None,
    xShmUnmap: None,
    xFetch: None,
    xUnfetch: None,
};

unsafe extern "C" fn open(
    _: *mut sqlite3_vfs,
    _: *const c_char,
    file: *mut sqlite3_file,
    flags: c_int,
    opened_as: *mut c_int,
) -> c_int {
    let is_database = flags & ffi::SQLITE_OPEN_MAIN_DB != 0;
    // SAFETY: `file` has room for `szOsFile` bytes, and `opened_as` is null or valid.
    unsafe {
        file.write(sqlite3_file { pMethods: if is_database { &METHODS } else { ptr::null() } });
        if let Some(opened_as) = opened_as.as_mut() {
            *opened_as = ffi::SQLITE_OPEN_READONLY;
        }
    }
    if is_database { ffi::SQLITE_OK } else { ffi::SQLITE_CANTOPEN }
}

unsafe extern "C" fn access(
    _: *mut sqlite3_vfs,
    _: *const c_char,
    _: c_int,
    exists: *mut c_int,
) -> c_int {
    // SAFETY: SQLite passes a valid pointer.
    unsafe { exists.write(0) };
    ffi::SQLITE_OK
}

unsafe extern "C" fn full_path(
    _: *mut sqlite3_vfs,
    _: *const c_char,
    _: c_int,
    path: *mut c_char,
) -> c_int {
    // SAFETY: `path` has room for `mxPathname` bytes, which is hundreds.
    unsafe { path.copy_from(NAME.as_ptr(), NAME.count_bytes() + 1) };
    ffi::SQLITE_OK
}

unsafe extern "C" fn read(
    _: *mut sqlite3_file,
    buffer: *mut c_void,
    length: c_int,
    offset: i64,
) -> c_int {
    // SAFETY: SQLite lends `length` bytes, which are initialised here before they are borrowed.
    let buffer = unsafe {
        buffer.cast::<u8>().write_bytes(0, length as usize);
        slice::from_raw_parts_mut(buffer.cast(), length as usize)
    };
    match CURRENT.with_borrow_mut(|current| Some(current.as_mut()?.read(buffer, offset as u64))) {
        Some(true) => ffi::SQLITE_OK,
        Some(false) => ffi::SQLITE_CORRUPT,
        None => ffi::SQLITE_IOERR_SHORT_READ,
    }
}

unsafe extern "C" fn size(_: *mut sqlite3_file, size: *mut i64) -> c_int {
    let bytes = CURRENT.with_borrow(|current| current.as_ref().map_or(0, Snapshot::len));
    // SAFETY: SQLite passes a valid pointer.
    unsafe { size.write(bytes as i64) };
    ffi::SQLITE_OK
}

unsafe extern "C" fn is_reserved(_: *mut sqlite3_file, is_reserved: *mut c_int) -> c_int {
    // SAFETY: SQLite passes a valid pointer.
    unsafe { is_reserved.write(0) };
    ffi::SQLITE_OK
}

extern "C" fn delete(_: *mut sqlite3_vfs, _: *const c_char, _: c_int) -> c_int {
    ffi::SQLITE_READONLY
}

extern "C" fn write(_: *mut sqlite3_file, _: *const c_void, _: c_int, _: i64) -> c_int {
    ffi::SQLITE_READONLY
}

extern "C" fn truncate(_: *mut sqlite3_file, _: i64) -> c_int {
    ffi::SQLITE_READONLY
}

extern "C" fn control(_: *mut sqlite3_file, _: c_int, _: *mut c_void) -> c_int {
    ffi::SQLITE_NOTFOUND
}

extern "C" fn ignore(_: *mut sqlite3_file) -> c_int {
    0
}

extern "C" fn ignore_level(_: *mut sqlite3_file, _: c_int) -> c_int {
    ffi::SQLITE_OK
}
