//! One open event file. It never holds the GIL while it waits for the disk.

use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Duration;
use std::{mem, process};

use prost::Message;
use prost::encoding::{WireType, encode_key, encode_varint};
use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;
use pyo3::types::PyString;
use scopeboard_writer::event_file::{self, MAX_TAG_BYTES, unix_time};
use scopeboard_writer::proto::Event;
use scopeboard_writer::spool::{OnFailure, Spool};
use scopeboard_writer::{Error, record, summary};

use super::invalid;
use super::number::{number, plain_number};

/// How often a wait for the disk lets Python handle a signal, such as Ctrl-C.
const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);
/// How long dropping a file waits for the disk. That wait cannot be interrupted.
const DROP_TIMEOUT: Duration = Duration::from_secs(2);
/// A shorter event is queued in less time than it can take to get the GIL back.
const LONG_EVENT: usize = 1 << 16;

#[pyclass(frozen)]
pub(super) struct EventFile {
    /// It is `None` only while the file is dropped.
    spool: Option<Spool>,
    /// The process in which the spool's thread runs.
    owner: u32,
    highest_step: AtomicI64,
}

#[pymethods]
impl EventFile {
    #[new]
    fn new(
        py: Python<'_>,
        folder: PathBuf,
        suffix: String,
        resume_at: Option<i64>,
    ) -> PyResult<Self> {
        let mut sink = LazyFile { folder, suffix, file: None };
        match py.detach(|| sink.open().map(drop)) {
            Err(error) if !is_full(&error) => return Err(os_error(error, &sink.folder)),
            _ => {}
        }
        let spool = Spool::new(sink, OnFailure::Drop)?;
        for event in event_file::first_events(resume_at) {
            spool.push(|record| record.extend(event.encode_to_vec()))?;
        }
        let highest_step = AtomicI64::new(resume_at.unwrap_or(0));
        Ok(Self { spool: Some(spool), owner: process::id(), highest_step })
    }

    /// Logs a scalar if its arguments are of the usual types, and the disk keeps up. Otherwise it
    /// returns `false`, and leaves the conversions, the errors and the waiting to the caller.
    fn try_add_scalar(
        &self,
        tag: &Bound<'_, PyAny>,
        value: &Bound<'_, PyAny>,
        step: &Bound<'_, PyAny>,
        wall_time: &Bound<'_, PyAny>,
    ) -> PyResult<bool> {
        let arguments = || {
            let tag = tag.cast::<PyString>().ok()?.to_str().ok()?;
            let step = if step.is_none() { 0 } else { step.extract().ok()? };
            let time = if wall_time.is_none() { unix_time() } else { plain_number(wall_time)? };
            let is_valid = (1..=MAX_TAG_BYTES).contains(&tag.len()) && time.is_finite();
            is_valid.then_some((tag, step, time))
        };
        let (Some(value), Some((tag, step, time))) = (number(value)?, arguments()) else {
            return Ok(false);
        };
        self.note_step(step);
        let encode = |out: &mut _| summary::append_scalar_event(out, time, step, tag, value as f32);
        Ok(self.spool().try_push(encode))
    }

    /// Logs an event whose field of this number holds `payload`.
    fn add(
        &self,
        py: Python<'_>,
        field: u32,
        payload: &[u8],
        step: i64,
        wall_time: f64,
    ) -> PyResult<()> {
        let mut head = Event { wall_time, step, what: None }.encode_to_vec();
        encode_key(field, WireType::LengthDelimited, &mut head);
        encode_varint(payload.len() as u64, &mut head);
        self.push(py, &head, payload)
    }

    /// Logs an encoded `Event` message.
    fn add_event(&self, py: Python<'_>, event: &[u8]) -> PyResult<()> {
        self.push(py, &[], event)
    }

    fn flush(&self, py: Python<'_>) -> PyResult<()> {
        let attempt = self.spool().begin_flush();
        wait(py, || self.spool().wait_for_flush(attempt, SIGNAL_INTERVAL))
    }

    /// Why the file could not be written, if that has ever happened.
    fn failure(&self) -> Option<String> {
        self.spool().last_failure()
    }

    fn note_step(&self, step: i64) {
        if step > self.highest_step() {
            self.highest_step.store(step, Ordering::Relaxed);
        }
    }

    /// The highest step that was noted, and at least 0.
    fn highest_step(&self) -> i64 {
        self.highest_step.load(Ordering::Relaxed)
    }
}

impl EventFile {
    fn spool(&self) -> &Spool {
        self.spool.as_ref().expect("the spool is only taken when the file is dropped")
    }

    fn push(&self, py: Python<'_>, head: &[u8], rest: &[u8]) -> PyResult<()> {
        let bytes = head.len() + rest.len();
        if bytes as u64 > record::MAX_PAYLOAD {
            return Err(invalid(format!("an event of {bytes} bytes is over the limit of 2 GiB")));
        }
        let encode = |record: &mut Vec<u8>| {
            record.extend_from_slice(head);
            record.extend_from_slice(rest);
        };
        let spool = self.spool();
        if bytes < LONG_EVENT && spool.try_push(encode) {
            return Ok(());
        }
        // A spool that drops events gives no error.
        wait(py, || spool.wait_for_room(SIGNAL_INTERVAL) && spool.push(encode).is_ok())
    }
}

impl Drop for EventFile {
    fn drop(&mut self) {
        let mut spool = self.spool.take();
        // After a fork the thread is gone, and the queued events are the parent's to write.
        if self.owner == process::id() {
            let close = || {
                let is_written = |it: &mut Spool| it.wait_for_flush(it.begin_flush(), DROP_TIMEOUT);
                spool.take_if(is_written).and_then(|mut spool| spool.close());
            };
            Python::try_attach(|py| py.detach(close));
        }
        mem::forget(spool);
    }
}

/// Calls `attempt` without the GIL, until it succeeds or a signal's handler raises.
fn wait(py: Python<'_>, attempt: impl Fn() -> bool + Sync) -> PyResult<()> {
    while !py.detach(&attempt) {
        py.check_signals()?;
    }
    Ok(())
}

/// An event file that is created by the first write for which the disk has room.
struct LazyFile {
    folder: PathBuf,
    suffix: String,
    file: Option<File>,
}

impl LazyFile {
    fn open(&mut self) -> io::Result<&mut File> {
        let file = match self.file.take() {
            Some(file) => file,
            None => match event_file::create(&self.folder, &self.suffix) {
                Ok((_, file)) => file,
                Err(Error::Create { cause, .. }) => return Err(cause),
                Err(other) => return Err(other.into()),
            },
        };
        Ok(self.file.insert(file))
    }
}

impl Write for LazyFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.open()?.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn is_full(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::StorageFull | ErrorKind::QuotaExceeded)
}

/// Python picks the subclass of `OSError` by the error's number.
fn os_error(error: io::Error, folder: &Path) -> PyErr {
    let message = format!("cannot create an event file in {}: {error}", folder.display());
    match error.raw_os_error() {
        Some(number) => PyOSError::new_err((number, message)),
        None => invalid(message),
    }
}
