//! The methods that log summaries and graphs as events.

use std::fmt;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use prost::Message;

use crate::error::require;
use crate::event_file::{MAX_TAG_BYTES, unix_seconds, unix_time};
use crate::number::Sealed;
use crate::proto::{Event, MetaGraphDef, Summary, SummaryValue, What};
use crate::spool::{OnFailure, Spool};
use crate::{Audio, Error, GraphSource, HParams, Image, Number, Options, Result, record, summary};

/// Appends events to a new event file.
///
/// A background thread writes each event within 100 ms, so there is no need to flush. If the disk
/// is too slow, calls block. Every method except [`close`](Self::close) takes `&self`, so threads
/// can share one writer. A step may be of any integer type.
///
/// # Errors
///
/// An invalid argument returns an error, and logs nothing. NaN and infinity are valid values.
///
/// When the file cannot be written, the next call returns [`Error::Write`] and does not log its
/// event. Events that were already queued are kept and retried, and calls succeed again once those
/// events are written. Dropping the writer flushes it and prints any error on stderr. Call
/// [`close`](Self::close) to get the error as a value. See also [`Options::drop_on_failure`].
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

    /// Like [`new`](Self::new), and also logs `graph`.
    pub fn with_graph(logdir: impl AsRef<Path>, graph: &impl GraphSource) -> Result<Self> {
        let writer = Self::new(logdir)?;
        writer.add_graph(graph)?;
        Ok(writer)
    }

    /// Returns the default [`Options`], to open a writer that resumes a run or tolerates a full
    /// disk.
    pub fn options() -> Options {
        Options::default()
    }

    /// The path of the event file.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The number of events dropped so far because of [`Options::drop_on_failure`].
    pub fn dropped(&self) -> u64 {
        self.spool.dropped()
    }

    /// Blocks until every event added so far has been passed to the operating system.
    pub fn flush(&self) -> Result<()> {
        self.spool.flush().map_err(|cause| self.write_error(cause))
    }

    /// Flushes and closes the file. Unlike dropping the writer, this returns any error.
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
    /// Logs one point of the curve `tag`. The value is stored as an `f32`, which every version of
    /// TensorBoard reads.
    pub fn add_scalar(&self, tag: &str, value: impl Number, step: impl TryInto<i64>) -> Result<()> {
        self.add_scalar_at(tag, value, step, SystemTime::now())
    }

    /// Like [`add_scalar`](Self::add_scalar), for a value that was measured at another time.
    pub fn add_scalar_at(
        &self,
        tag: &str,
        value: impl Number,
        step: impl TryInto<i64>,
        wall_time: SystemTime,
    ) -> Result<()> {
        check_tag(tag)?;
        let (time, step, value) = (unix_seconds(wall_time), step_from(step)?, value.widen() as f32);
        self.push(|payload| summary::append_scalar_event(payload, time, step, tag, value))
    }

    /// Logs the distribution of `values`: a slice, or any iterator that can be cloned.
    ///
    /// NaN and infinity belong to no bucket. If there are any, their count is logged as the scalar
    /// `TAG/non_finite`.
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

    /// Logs an audio clip.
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
    /// Each label is `true` or `false`, or 1 or 0. Each prediction is the probability of `true`. A
    /// prediction of NaN is below every threshold.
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

    /// Logs the run's hyperparameters. Log them all in one call, since TensorBoard reads only the
    /// first set of a run.
    pub fn add_hparams(&self, hparams: &HParams) -> Result<()> {
        self.add_values(vec![hparams.encode()], 0)
    }

    /// Logs a graph. If a run has several graphs, the last graph is shown.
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

    fn add(&self, what: What, step: i64) -> Result<()> {
        self.add_event(&Event { wall_time: unix_time(), step, what: Some(what) })
    }

    pub(crate) fn add_event(&self, event: &Event) -> Result<()> {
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
            // `eprintln` would panic if stderr is redirected to the same full disk.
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
        (1..=MAX_TAG_BYTES).contains(&tag.len()),
        &tag[..tag.floor_char_boundary(40)],
        "a tag has 1 to {MAX_TAG_BYTES} bytes, not {}",
        tag.len()
    );
    Ok(())
}

pub(crate) fn step_from(step: impl TryInto<i64>) -> Result<i64> {
    step.try_into().map_err(|_| Error::StepOutOfRange)
}
