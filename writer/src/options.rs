//! Options for opening a writer.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::{io, process};

use crate::file_writer::{step_from, unix_time};
use crate::proto::{SessionLog, What};
use crate::spool::{OnFailure, Spool};
use crate::{Error, FileWriter, Result};

/// Options for opening a [`FileWriter`]. Start with [`FileWriter::options`].
///
/// ```
/// use scopeboard_writer::FileWriter;
///
/// # let logdir = tempfile::tempdir()?;
/// let writer = FileWriter::options().resume_at(5000).drop_on_failure(true).open(&logdir)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use = "nothing happens until `open` is called"]
pub struct Options {
    /// `Some(None)` means that the step is out of range, which `open` reports.
    resume_at: Option<Option<i64>>,
    on_failure: OnFailure,
}

impl Options {
    /// Records that training resumes at `step`, as after restoring a checkpoint. The values that
    /// earlier writers logged in the folder at that step or after it are superseded.
    pub fn resume_at(self, step: impl TryInto<i64>) -> Self {
        Self { resume_at: Some(step_from(step).ok()), ..self }
    }

    /// Whether to drop events, instead of returning errors, while the file cannot be written. The
    /// default is `false`.
    ///
    /// The writer buffers about 1 MiB of events until writing works again, and drops the rest.
    /// [`FileWriter::dropped`] counts the dropped events, and closing the writer prints the count
    /// on stderr.
    pub fn drop_on_failure(self, drop: bool) -> Self {
        Self { on_failure: if drop { OnFailure::Drop } else { OnFailure::Report }, ..self }
    }

    /// Creates `logdir` if needed, and a new event file in it.
    pub fn open(&self, logdir: impl AsRef<Path>) -> Result<FileWriter> {
        let resume_at = self.resume_at.map(|step| step.ok_or(Error::StepOutOfRange)).transpose()?;
        let (path, file) = create_event_file(logdir.as_ref())?;
        let spool = Spool::new(file, self.on_failure)
            .map_err(|cause| Error::Create { path: path.clone(), cause })?;
        let writer = FileWriter { path, spool };
        writer.add(What::FileVersion("brain.Event:2".into()), 0)?;
        // START is logged twice, because TensorBoard's Python loader ignores the first START of a
        // run.
        for step in [resume_at; 2].into_iter().flatten() {
            writer.add(What::SessionLog(SessionLog { status: SessionLog::START }), step)?;
        }
        writer.flush()?;
        Ok(writer)
    }
}

fn create_event_file(logdir: &Path) -> Result<(PathBuf, File)> {
    static CREATED: AtomicU64 = AtomicU64::new(0);

    fs::create_dir_all(logdir).map_err(|cause| Error::Create { path: logdir.into(), cause })?;
    let host = gethostname::gethostname();
    let stem = format!("events.out.tfevents.{}.{}", unix_time() as u64, host.display());
    loop {
        let count = CREATED.fetch_add(1, Ordering::Relaxed);
        // TensorBoard reads files in the order of their names, so the count is padded.
        let path = logdir.join(format!("{stem}.{}.{count:06}", process::id()));
        match File::create_new(&path) {
            Ok(file) => return Ok((path, file)),
            // Containers that share a folder can have the same host name and process id.
            Err(cause) if cause.kind() == io::ErrorKind::AlreadyExists => {}
            Err(cause) => return Err(Error::Create { path, cause }),
        }
    }
}
