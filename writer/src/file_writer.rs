//! Turns what a trainer logs into events.

use std::fmt;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use prost::Message;

use crate::error::require;
use crate::number::Sealed;
use crate::proto::{Event, MetaGraphDef, Summary, SummaryValue, What};
use crate::spool::{OnFailure, Spool};
use crate::{Audio, Error, GraphSource, HParams, Image, Number, Options, Result, record, summary};

const LONGEST_TAG: usize = 1 << 16;

/// Appends events to a new event file.
///
/// A background thread writes each event within 100 ms, so there is no need to flush. If the disk
/// cannot keep up, calls wait for it. Every method but [`close`](Self::close) takes `&self`:
/// threads can share one writer. A step may be of any integer type.
///
/// # Errors
///
/// A bad argument is an error, and logs nothing. NaN and the infinities are data, not errors.
///
/// When the file cannot be written, the next call returns [`Error::Write`] and does not take its
/// event. Events taken before are kept and retried, and calls succeed again once they are written.
/// Dropping the writer flushes it and can only print a failure; [`close`](Self::close) returns it.
/// See also [`Options::drop_on_failure`].
pub struct FileWriter {
    pub(crate) path: PathBuf,
    pub(crate) spool: Spool,
}

/// # Opening and closing
impl FileWriter {
    /// Creates `logdir` if needed, and a new event file in it.
    pub fn new(logdir: impl AsRef<Path>) -> Result<Self> {
        Self::options().open(logdir)
    }

    /// Like [`new`](Self::new), and logs `graph` at once.
    pub fn with_graph(logdir: impl AsRef<Path>, graph: &impl GraphSource) -> Result<Self> {
        let writer = Self::new(logdir)?;
        writer.add_graph(graph)?;
        Ok(writer)
    }

    /// Starts to open a writer that resumes a run, or that outlasts a full disk.
    pub fn options() -> Options {
        Options::default()
    }

    /// The event file.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// How many events [`Options::drop_on_failure`] has cost so far.
    pub fn dropped(&self) -> u64 {
        self.spool.dropped()
    }

    /// Waits until the operating system has every event added so far.
    pub fn flush(&self) -> Result<()> {
        self.spool.flush().map_err(|cause| self.write_error(cause))
    }

    /// Flushes and closes the file. Unlike dropping the writer, this returns a failure.
    pub fn close(mut self) -> Result<()> {
        match self.spool.on_failure() {
            OnFailure::Report => {
                self.spool.close().map_or(Ok(()), |loss| Err(self.write_error(loss.cause)))
            }
            OnFailure::Drop => Ok(()),
        }
    }
}

/// # Logging
impl FileWriter {
    /// Logs one point of the curve `tag`. It is stored as an `f32`, which every TensorBoard reads.
    pub fn add_scalar(&self, tag: &str, value: impl Number, step: impl TryInto<i64>) -> Result<()> {
        check_tag(tag)?;
        let (time, step, value) = (unix_time(), step_from(step)?, value.widen() as f32);
        self.push(|payload| summary::append_scalar_event(payload, time, step, tag, value))
    }

    /// Logs the distribution of `values`: a slice, or any iterator that can be cloned.
    ///
    /// NaN and the infinities fit no bucket. If there are any, the scalar `TAG/non_finite` counts them.
    pub fn add_histogram(
        &self,
        tag: &str,
        values: impl IntoIterator<Item: Number, IntoIter: Clone>,
        step: impl TryInto<i64>,
    ) -> Result<()> {
        self.add_values(summary::histogram(tag, values.into_iter().map(Sealed::widen)), step)
    }

    /// Logs an image.
    pub fn add_image<T: Number>(
        &self,
        tag: &str,
        image: Image<'_, T>,
        step: impl TryInto<i64>,
    ) -> Result<()> {
        self.add_images(tag, [image], step)
    }

    /// Logs several images, such as a batch, as the samples of one step.
    pub fn add_images<'a, T: Number + 'a>(
        &self,
        tag: &str,
        images: impl IntoIterator<Item = Image<'a, T>>,
        step: impl TryInto<i64>,
    ) -> Result<()> {
        self.add_values(vec![summary::images(tag, images)?], step)
    }

    /// Logs text, which is shown as Markdown.
    pub fn add_text(
        &self,
        tag: &str,
        text: impl AsRef<str>,
        step: impl TryInto<i64>,
    ) -> Result<()> {
        self.add_values(vec![summary::text(tag, &[], vec![text.as_ref().into()])], step)
    }

    /// Logs a clip of sound.
    pub fn add_audio<T: Number>(
        &self,
        tag: &str,
        audio: Audio<'_, T>,
        step: impl TryInto<i64>,
    ) -> Result<()> {
        self.add_values(vec![audio.encode(tag)?], step)
    }

    /// Logs the precision and recall of a binary classifier, at 201 thresholds.
    ///
    /// Each label is `true` or `false`, or 1 or 0. Each prediction is the probability of `true`;
    /// one that is NaN reaches no threshold.
    pub fn add_pr_curve(
        &self,
        tag: &str,
        labels: impl IntoIterator<Item: Number>,
        predictions: impl IntoIterator<Item: Number>,
        step: impl TryInto<i64>,
    ) -> Result<()> {
        let labels = labels.into_iter().map(Sealed::widen);
        let predictions = predictions.into_iter().map(Sealed::widen);
        self.add_values(vec![summary::pr_curve(tag, labels, predictions)?], step)
    }

    /// Logs the run's hyperparameters. Log them all at once: TensorBoard reads only a run's first set.
    pub fn add_hparams(&self, hparams: &HParams) -> Result<()> {
        self.add_values(vec![hparams.encode()], 0)
    }

    /// Logs a graph. A run shows the last one logged.
    pub fn add_graph(&self, graph: &impl GraphSource) -> Result<()> {
        let graph_def = graph.encode_graph_def().map_err(Error::Graph)?;
        self.add(What::GraphDef(graph_def.clone()), 0)?;
        self.add(What::MetaGraphDef(MetaGraphDef { graph_def }.encode_to_vec()), 0)
    }

    /// Logs an encoded `tensorflow.Summary` message, which is what a summary op computes.
    pub fn add_summary(&self, summary: impl AsRef<[u8]>, step: impl TryInto<i64>) -> Result<()> {
        let summary = Summary::decode(summary.as_ref())
            .map_err(|error| Error::InvalidSummary(error.to_string()))?;
        self.add(What::Summary(summary), step_from(step)?)
    }

    fn add_values(&self, value: Vec<SummaryValue>, step: impl TryInto<i64>) -> Result<()> {
        check_tag(&value[0].tag)?;
        self.add(What::Summary(Summary { value }), step_from(step)?)
    }

    pub(crate) fn add(&self, what: What, step: i64) -> Result<()> {
        let event = Event { wall_time: unix_time(), step, what: Some(what) };
        let bytes = event.encoded_len();
        if bytes as u64 > record::MAX_PAYLOAD {
            return Err(Error::TooLarge { bytes });
        }
        self.push(|payload| event.encode(payload).expect("a vector grows as needed"))
    }

    fn push(&self, encode: impl FnOnce(&mut Vec<u8>)) -> Result<()> {
        self.spool.push(encode).map_err(|cause| self.write_error(cause))
    }

    fn write_error(&self, cause: io::Error) -> Error {
        Error::Write { path: self.path.clone(), cause }
    }
}

impl Drop for FileWriter {
    fn drop(&mut self) {
        if let Some(loss) = self.spool.close() {
            let error = self.write_error(loss.cause);
            // Not `eprintln`, which panics if stderr goes to the same full disk.
            let _ = writeln!(io::stderr(), "scopeboard: events lost: {}: {error}", loss.records);
        }
    }
}

impl fmt::Debug for FileWriter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FileWriter").field("path", &self.path).finish_non_exhaustive()
    }
}

fn check_tag(tag: &str) -> Result<()> {
    require!(
        (1..=LONGEST_TAG).contains(&tag.len()),
        &tag[..tag.floor_char_boundary(40)],
        "a tag has 1 to {LONGEST_TAG} bytes, not {}",
        tag.len()
    );
    Ok(())
}

pub(crate) fn step_from(step: impl TryInto<i64>) -> Result<i64> {
    step.try_into().map_err(|_| Error::StepOutOfRange)
}

/// In seconds.
pub(crate) fn unix_time() -> f64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64()
}
