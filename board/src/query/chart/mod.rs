//! What a chart draws: every point is smoothed, and then only those that a pixel can show are kept.
//!
//! The answer for a run or group does not depend on the others in the chart, so the page can ask
//! again for just the runs that changed.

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
pub use self::axis::{XAxis, warp};
use self::line::Line;
pub use self::smooth::{Smoothing, towards};

/// More parallel writers than this fold into one band.
const MAX_SEPARATE_WRITERS: usize = 4;
const MAX_COLUMNS: usize = 8192;

/// The ends of an axis. One that is `None` fits the data.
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
    /// An aggregate's samples have neither.
    pub step: Step,
    pub wall_time: WallTime,
    /// Whether a stroke leads here from the sample before.
    pub joined: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum Role {
    #[default]
    Line,
    /// The branches of a line that a restart went back over.
    Superseded,
    Aggregate,
    /// The points that an aggregate left out as they have no place on the y axis.
    Flaws,
}

/// How many points are of each awkward kind. The first three count only within the x limits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Counts {
    pub nan: usize,
    pub infinite: usize,
    /// Zeros and negatives, if the y axis is logarithmic.
    pub non_positive: usize,
    /// Points that have no place on the x axis.
    pub unplaced: usize,
    pub superseded: usize,
}

/// An aggregate's band at one sample.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spread {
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
    /// Which of the run's parallel writers this is, or `None` if they are folded into one.
    pub writer: Option<usize>,
    pub writers: usize,
    pub samples: Vec<Sample>,
    /// One for each sample of an aggregate.
    pub spreads: Vec<Spread>,
    /// The x positions at which the run was started again.
    pub restarts: Vec<f64>,
    pub counts: Counts,
    /// When the run began.
    pub start: f64,
}

/// Whether an axis has a place for `value` anywhere along it.
#[inline]
pub fn plottable(value: f64, log: bool) -> bool {
    value < f64::INFINITY && value > if log { 0.0 } else { f64::NEG_INFINITY }
}

impl Chart {
    /// The traces of each source, which is one run or a group of them.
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
