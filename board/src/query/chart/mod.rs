//! Computes a chart's traces. Every point is smoothed, and then the points are downsampled to the
//! chart's width in pixels.
//!
//! The traces of a run or group do not depend on the chart's other runs, so the page can request
//! only the runs that changed.

mod aggregate;
mod axis;
mod line;
mod reduce;
mod smooth;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use rayon::prelude::*;
use scopeboard_reader::{Restarts, Run, Step, WallTime};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

pub use self::aggregate::{Band, Combine};
pub use self::axis::{XAxis, to_axis_space};
use self::line::Line;
pub use self::smooth::{Smoothing, lerp};

/// A run with more parallel writers than this is drawn as their mean, with a band.
const MAX_SEPARATE_WRITERS: usize = 4;
const MAX_COLUMNS: usize = 8192;

/// The lower and upper limit of an axis. A limit that is `None` is fitted to the data.
pub type Limits = [Option<f64>; 2];

#[derive(Clone, Debug, Default, Deserialize, TS)]
#[serde(default, rename_all = "camelCase")]
pub struct Chart {
    pub tags: Vec<String>,
    pub x_axis: XAxis,
    pub x_limits: Limits,
    pub log_x: bool,
    pub log_y: bool,
    /// The width in pixels.
    pub columns: usize,
    pub smoothing: Smoothing,
    pub count_superseded: bool,
    pub combine: Combine,
    pub band: Band,
}

/// A point on a chart.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Sample {
    pub x: f64,
    pub raw: f64,
    pub smooth: f64,
    /// `step` and `wall_time` are not set in an aggregate's samples.
    pub step: Step,
    pub wall_time: WallTime,
    /// Whether a line segment connects this sample to the previous sample.
    pub joined: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum Role {
    #[default]
    Line,
    /// The branches of a line that a restart superseded.
    Superseded,
    Aggregate,
    /// The points that an aggregate omits because the y axis cannot show them.
    Flaws,
}

/// Counts of the points that are not drawn normally. `nan`, `infinite` and `non_positive` count
/// only points within the x limits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Counts {
    pub nan: usize,
    pub infinite: usize,
    /// Zeros and negatives, if the y axis is logarithmic.
    pub non_positive: usize,
    /// Points that the x axis cannot show.
    pub unplaced: usize,
    pub superseded: usize,
}

/// An aggregate's band at one sample.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct BandInterval {
    pub low: f64,
    pub high: f64,
    pub members: usize,
}

#[derive(Clone, Debug, Default)]
pub struct Trace {
    /// Indexes into the sources and the chart's tags.
    pub source: usize,
    pub tag: usize,
    pub role: Role,
    /// The index of the run's parallel writer, or `None` if the writers are aggregated.
    pub writer: Option<usize>,
    pub writers: usize,
    pub samples: Vec<Sample>,
    /// The band at each sample. Empty unless the trace is an aggregate.
    pub intervals: Vec<BandInterval>,
    /// The x positions at which the run was restarted.
    pub restarts: Vec<f64>,
    pub counts: Counts,
    /// The run's start time, in Unix seconds.
    pub start: f64,
}

/// Whether `value` is finite and, on a logarithmic axis, positive.
#[inline]
pub fn plottable(value: f64, log: bool) -> bool {
    value < f64::INFINITY && value > if log { 0.0 } else { f64::NEG_INFINITY }
}

impl Chart {
    /// The traces of each source. A source is one run or a group of runs.
    pub fn traces(&self, sources: &[Vec<Arc<Run>>], restarts: Restarts) -> Vec<Trace> {
        let pairs = (0..sources.len() * self.tags.len()).into_par_iter();
        let traces = pairs.flat_map_iter(|pair| {
            let (source, tag) = (pair / self.tags.len(), pair % self.tags.len());
            let traces = self.traces_of(&sources[source], &self.tags[tag], restarts);
            traces.into_iter().map(move |trace| Trace { source, tag, ..trace })
        });
        traces.collect()
    }

    fn traces_of(&self, runs: &[Arc<Run>], tag: &str, restarts: Restarts) -> Vec<Trace> {
        let per_member = if self.combine == Combine::Join { runs.len().max(1) } else { 1 };
        let mut members: Vec<Vec<Line>> =
            runs.chunks(per_member).map(|runs| Line::all(self, runs, tag, restarts)).collect();
        members.retain(|writers| !writers.is_empty());
        if members.len() > 1 {
            return aggregate::traces(self, &members, self.combine, self.band);
        }
        let lines = members.pop().unwrap_or_default();
        let writers = lines.len();
        if writers > MAX_SEPARATE_WRITERS {
            let each: Vec<_> = lines.into_iter().map(|line| vec![line]).collect();
            let folded = aggregate::traces(self, &each, Combine::Mean, Band::Range).into_iter();
            return folded.map(|trace| Trace { writers, ..trace }).collect();
        }
        let numbered = lines.iter().enumerate().flat_map(|(writer, line)| {
            line.traces().map(move |trace| Trace { writer: Some(writer), writers, ..trace })
        });
        numbered.collect()
    }
}
