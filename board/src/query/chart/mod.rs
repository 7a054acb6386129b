//! Computes a chart's traces. Every point is smoothed, and then the points are downsampled to the
//! chart's width in pixels.
//!
//! The traces of a run or group depend on the chart's other runs only through
//! [`Chart::longest_range`], so the page can request only the runs that changed. No value depends on
//! the scale or the limits of an axis, or on the width: those only choose the points to keep.

mod advice;
mod aggregate;
mod axis;
mod line;
pub mod members;
mod pass;
mod reduce;
mod shortcut;
mod smooth;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use rayon::prelude::*;
use scopeboard_reader::{Restarts, Step, Trial, WallTime};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

pub use self::advice::AxisAdvice;
pub use self::aggregate::{Band, Combine};
pub use self::axis::{XAxis, to_axis_space};
use self::line::Line;
use self::members::Member;
pub use self::smooth::{Smoothing, SmoothingBasis, lerp};

/// A run with more parallel writers than this is drawn as their mean, with a band.
const MAX_SEPARATE_WRITERS: usize = 4;
const MAX_COLUMNS: usize = 8192;

/// The lower and upper limit of an axis. A limit that is `None` is fitted to the data.
pub type Limits = [Option<f64>; 2];

#[derive(Clone, Debug, Default, Deserialize, TS)]
#[serde(default, rename_all = "camelCase")]
pub struct Chart {
    pub tags: Vec<String>,
    /// Other spellings of the first tag. A trial draws the one of which it has the most points.
    #[ts(optional, as = "Option<Vec<String>>")]
    pub aliases: Vec<String>,
    pub x_axis: XAxis,
    pub x_limits: Limits,
    pub log_x: bool,
    pub log_y: bool,
    /// The width in pixels.
    pub columns: usize,
    pub smoothing: Smoothing,
    /// Whether the second tag is a validation curve that is left as it was logged. It has fewer
    /// points than the first, so smoothing would make it lag more, and show a gap that is not there.
    #[ts(optional, as = "Option<bool>")]
    pub raw_validation: bool,
    /// The longest range of steps among the chart's lines that are not asked for. Exponential
    /// smoothing uses the longest range of all.
    #[ts(optional, as = "Option<f64>")]
    pub longest_range: f64,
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
    /// The points that an aggregate omits: NaNs and infinities.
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
    /// The distance from the raw value to either edge, if the band is symmetric.
    pub half_width: Option<f64>,
    pub members: usize,
}

#[derive(Clone, Debug, Default)]
pub struct Trace {
    /// Indexes into the sources and the chart's tags.
    pub source: usize,
    pub tag: usize,
    /// Which part of the trial it is, such as `validation`. Empty if the tag says it all.
    pub part: String,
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
    pub smoothing: Option<SmoothingBasis>,
    pub advice: Option<AxisAdvice>,
    /// What stands for the step, if the run's tracker declares an x axis for the tag.
    pub declared_axis: Option<XAxis>,
}

/// Whether `value` is finite and, on a logarithmic axis, positive.
#[inline]
pub fn plottable(value: f64, log: bool) -> bool {
    value < f64::INFINITY && value > if log { 0.0 } else { f64::NEG_INFINITY }
}

impl Chart {
    /// The traces of each source. A source is one trial or a group of trials.
    pub fn traces(&self, sources: &[Vec<Trial>], restarts: Restarts) -> Vec<Trace> {
        let longest_range = self.longest_range_with(sources, restarts);
        let chart = Self { longest_range, ..self.clone() };
        let raw = Self { smoothing: Smoothing::None, ..self.clone() };
        let pairs = (0..sources.len() * self.tags.len()).into_par_iter();
        let traces = pairs.flat_map_iter(|pair| {
            let (source, tag) = (pair / self.tags.len(), pair % self.tags.len());
            let (chart, mut all) = (if self.smooths(tag) { &chart } else { &raw }, Vec::new());
            for (part, members) in self.members(&sources[source], tag) {
                let traces = chart.traces_of(&members, restarts).into_iter();
                all.extend(traces.map(|trace| Trace { source, tag, part: part.into(), ..trace }));
            }
            all
        });
        traces.collect()
    }

    /// Whether the lines of the tag with this index are smoothed.
    pub fn smooths(&self, tag: usize) -> bool {
        !(self.smoothing.is_off() || (self.raw_validation && tag == 1))
    }

    /// `longest_range`, raised to that of the longest line of `sources` if smoothing needs it.
    pub fn longest_range_with(&self, sources: &[Vec<Trial>], restarts: Restarts) -> f64 {
        if !self.smoothing.is_exponential() {
            return self.longest_range;
        }
        // Another tag as the x axis would be read for nothing.
        let chart = Self { x_axis: XAxis::Step, ..self.clone() };
        let longest = |trials: &Vec<Trial>| {
            let smoothed = (0..self.tags.len()).filter(|&tag| self.smooths(tag));
            let parts = smoothed.flat_map(|tag| self.members(trials, tag));
            let lengths = parts.flat_map(|(_, members)| members).map(|member| {
                Line::all(&chart, &member, restarts)
                    .iter()
                    .map(Line::length_in_steps)
                    .fold(0.0, f64::max)
            });
            lengths.fold(0.0, f64::max)
        };
        sources.par_iter().map(longest).reduce(|| 0.0, f64::max).max(self.longest_range)
    }

    /// What `trials` draw for the tag with this index, by the label of their part.
    pub fn members<'a>(
        &'a self,
        trials: &'a [Trial],
        tag: usize,
    ) -> BTreeMap<&'a str, Vec<Member<'a>>> {
        let aliases = if tag == 0 { &self.aliases[..] } else { &[] };
        members::by_part(trials, &self.tags[tag], aliases, self.combine)
    }

    fn traces_of(&self, members: &[Member<'_>], restarts: Restarts) -> Vec<Trace> {
        let mut members: Vec<_> =
            members.iter().map(|member| Line::all(self, member, restarts)).collect();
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
