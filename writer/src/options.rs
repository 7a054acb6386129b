//! Options for opening a writer.

use std::path::Path;

use crate::file_writer::step_from;
use crate::spool::{OnFailure, Spool};
use crate::{Error, FileWriter, Result, event_file};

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
    file_suffix: String,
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

    /// Appends `suffix` to the name of the event file. The default is no suffix.
    pub fn file_suffix(self, suffix: impl Into<String>) -> Self {
        Self { file_suffix: suffix.into(), ..self }
    }

    /// Creates `logdir` if needed, and a new event file in it.
    pub fn open(&self, logdir: impl AsRef<Path>) -> Result<FileWriter> {
        let resume_at = self.resume_at.map(|step| step.ok_or(Error::StepOutOfRange)).transpose()?;
        let (path, file) = event_file::create(logdir.as_ref(), &self.file_suffix)?;
        let spool = Spool::new(file, self.on_failure)
            .map_err(|cause| Error::Create { path: path.clone(), cause })?;
        let writer = FileWriter { path, spool };
        for event in event_file::first_events(resume_at) {
            writer.add_event(&event)?;
        }
        writer.flush()?;
        Ok(writer)
    }
}
