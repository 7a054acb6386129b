//! Turns what a trainer logs into events.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, SystemTime};
use std::{fmt, process};

use prost::Message;

use crate::proto::{Event, MetaGraphDef, Payload, Summary, SummaryValue, What};
use crate::spool::Spool;
use crate::{Error, Result, record};

/// Something whose graph can be logged, such as the engine's graphs and sessions.
pub trait GraphSource {
    /// The graph as an encoded `tensorflow.GraphDef` message.
    fn encode_graph_def(&self) -> Result<Vec<u8>, Box<dyn std::error::Error + Send + Sync>>;
}

/// Appends events to a new event file.
///
/// A background thread writes each event within 100 ms, so there is no need to flush. Every
/// method but [`close`](Self::close) takes `&self`: threads can share one writer.
///
/// # Errors
///
/// When the file cannot be written, the next call returns [`Error::Write`] and does not take its
/// event. Events taken before are kept and retried, and calls succeed again once they are written.
/// Dropping the writer flushes it and can only print a failure; [`close`](Self::close) returns it.
pub struct FileWriter {
    path: PathBuf,
    spool: Spool,
}

impl FileWriter {
    /// Creates `logdir` if needed, and a new event file in it.
    pub fn new(logdir: impl AsRef<Path>) -> Result<Self> {
        let (path, file) = create_event_file(logdir.as_ref())?;
        let spool =
            Spool::new(file).map_err(|cause| Error::Create { path: path.clone(), cause })?;
        let writer = Self { path, spool };
        writer.add(What::FileVersion("brain.Event:2".into()), 0)?;
        writer.flush()?;
        Ok(writer)
    }

    /// Like [`new`](Self::new), and logs `graph` at once.
    pub fn with_graph(logdir: impl AsRef<Path>, graph: &impl GraphSource) -> Result<Self> {
        let writer = Self::new(logdir)?;
        writer.add_graph(graph)?;
        Ok(writer)
    }

    /// The event file.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Logs a graph. A run shows the last one logged.
    pub fn add_graph(&self, graph: &impl GraphSource) -> Result<()> {
        let graph_def = graph.encode_graph_def().map_err(Error::Graph)?;
        self.add(What::GraphDef(graph_def.clone()), 0)?;
        self.add(What::MetaGraphDef(MetaGraphDef { graph_def }.encode_to_vec()), 0)
    }

    /// Logs one point of the curve `tag`. The step may be of any integer type.
    ///
    /// The value is stored as an `f32`, the only form that every TensorBoard reads. NaN and
    /// infinities are data, not errors.
    pub fn add_scalar(
        &self,
        tag: &str,
        value: impl Into<f64>,
        step: impl TryInto<i64>,
    ) -> Result<()> {
        let payload = Some(Payload::SimpleValue(value.into() as f32));
        let value = SummaryValue { tag: tag.into(), payload, ..Default::default() };
        self.add(What::Summary(Summary { value: vec![value] }), step)
    }

    /// Logs an encoded `tensorflow.Summary` message, which is what a summary op computes.
    pub fn add_summary(&self, summary: impl AsRef<[u8]>, step: impl TryInto<i64>) -> Result<()> {
        let summary = Summary::decode(summary.as_ref())
            .map_err(|error| Error::InvalidSummary(error.to_string()))?;
        self.add(What::Summary(summary), step)
    }

    /// Waits until the operating system has every event added so far.
    pub fn flush(&self) -> Result<()> {
        self.spool.flush().map_err(|cause| self.write_error(cause))
    }

    /// Flushes and closes the file. Unlike dropping the writer, this returns a failure.
    pub fn close(mut self) -> Result<()> {
        self.spool.close().map_err(|cause| self.write_error(cause))
    }

    fn add(&self, what: What, step: impl TryInto<i64>) -> Result<()> {
        let step = step.try_into().map_err(|_| Error::StepOutOfRange)?;
        let event = Event { wall_time: unix_time().as_secs_f64(), step, what: Some(what) };
        let payload = event.encode_to_vec();
        if payload.len() as u64 > record::MAX_PAYLOAD {
            return Err(Error::TooLarge { bytes: payload.len() });
        }
        self.spool
            .push(|queue| record::append(queue, &payload))
            .map_err(|cause| self.write_error(cause))
    }

    fn write_error(&self, cause: io::Error) -> Error {
        Error::Write { path: self.path.clone(), cause }
    }
}

impl Drop for FileWriter {
    fn drop(&mut self) {
        if let Err(cause) = self.spool.close() {
            eprintln!("scopeboard: events were lost: {}", self.write_error(cause));
        }
    }
}

impl fmt::Debug for FileWriter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FileWriter").field("path", &self.path).finish_non_exhaustive()
    }
}

fn unix_time() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}

fn create_event_file(logdir: &Path) -> Result<(PathBuf, File)> {
    static CREATED: AtomicU64 = AtomicU64::new(0);

    fs::create_dir_all(logdir).map_err(|cause| Error::Create { path: logdir.into(), cause })?;
    let host = gethostname::gethostname();
    let stem = format!("events.out.tfevents.{}.{}", unix_time().as_secs(), host.display());
    loop {
        let count = CREATED.fetch_add(1, Ordering::Relaxed);
        let path = logdir.join(format!("{stem}.{}.{count}", process::id()));
        match File::create_new(&path) {
            Ok(file) => return Ok((path, file)),
            // Containers that share a folder can have the same host name and process id.
            Err(cause) if cause.kind() == io::ErrorKind::AlreadyExists => {}
            Err(cause) => return Err(Error::Create { path, cause }),
        }
    }
}
