//! How an event file is named, and the events that it begins with.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::SystemTime;
use std::{io, iter, process};

use crate::proto::{Event, SessionLog, What};
use crate::{Error, Result};

/// The length of the longest tag that is written.
pub const MAX_TAG_BYTES: usize = 1 << 16;

/// Creates `logdir` if needed, and an empty event file in it whose name ends in `suffix`.
pub fn create(logdir: &Path, suffix: &str) -> Result<(PathBuf, File)> {
    static CREATED: AtomicU64 = AtomicU64::new(0);

    fs::create_dir_all(logdir).map_err(|cause| Error::Create { path: logdir.into(), cause })?;
    let host = gethostname::gethostname();
    let stem = format!("events.out.tfevents.{}.{}", unix_time() as u64, host.display());
    loop {
        let count = CREATED.fetch_add(1, Ordering::Relaxed);
        // TensorBoard reads files in the order of their names, so the count is padded.
        let path = logdir.join(format!("{stem}.{}.{count:06}{suffix}", process::id()));
        match File::create_new(&path) {
            Ok(file) => return Ok((path, file)),
            // Containers that share a folder can have the same host name and process id.
            Err(cause) if cause.kind() == io::ErrorKind::AlreadyExists => {}
            Err(cause) => return Err(Error::Create { path, cause }),
        }
    }
}

/// The version of the format, and the step at which the training resumes, if it does.
pub fn first_events(resume_at: Option<i64>) -> impl Iterator<Item = Event> {
    let version = (0, What::FileVersion("brain.Event:2".into()));
    let start = |step| (step, What::SessionLog(SessionLog { status: SessionLog::START }));
    // START is logged twice, because TensorBoard's Python loader ignores the first START of a run.
    let starts = [resume_at; 2].into_iter().flatten().map(start);
    let event = |(step, what)| Event { wall_time: unix_time(), step, what: Some(what) };
    iter::once(version).chain(starts).map(event)
}

/// The current Unix time in seconds.
pub fn unix_time() -> f64 {
    unix_seconds(SystemTime::now())
}

pub(crate) fn unix_seconds(time: SystemTime) -> f64 {
    match time.duration_since(SystemTime::UNIX_EPOCH) {
        Ok(after) => after.as_secs_f64(),
        Err(before) => -before.duration().as_secs_f64(),
    }
}
