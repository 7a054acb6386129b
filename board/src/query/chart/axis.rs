//! Maps points to x coordinates, and x coordinates to pixel columns.

use std::str::FromStr;
use std::sync::Arc;

use scopeboard_reader::{DeclaredAxis, Point, SortedSeries, Step};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::members::Member;
use super::smooth::lerp;
use super::{Chart, MAX_COLUMNS};

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize, TS)]
#[serde(try_from = "String", into = "String")]
#[ts(type = r#""step" | "relative" | "wall" | "index" | `tag:${string}`"#)]
pub enum XAxis {
    #[default]
    Step,
    /// Seconds since the run began.
    Relative,
    Wall,
    /// The point's index in its line.
    Index,
    /// The value that this tag has at the point's step.
    Tag(String),
}

impl FromStr for XAxis {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match (text, text.strip_prefix("tag:")) {
            ("step", _) => Ok(Self::Step),
            ("relative", _) => Ok(Self::Relative),
            ("wall", _) => Ok(Self::Wall),
            ("index", _) => Ok(Self::Index),
            (_, Some(tag)) => Ok(Self::Tag(tag.into())),
            _ => Err("the x axis must be step, relative, wall, index or tag:TAG".into()),
        }
    }
}

impl TryFrom<String> for XAxis {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<XAxis> for String {
    fn from(axis: XAxis) -> Self {
        match axis {
            XAxis::Step => "step".into(),
            XAxis::Relative => "relative".into(),
            XAxis::Wall => "wall".into(),
            XAxis::Index => "index".into(),
            XAxis::Tag(tag) => format!("tag:{tag}"),
        }
    }
}

impl XAxis {
    /// The axis that stands for the step, if this is the step and the member's tracker declares one.
    pub fn declared_by(&self, member: &Member<'_>) -> Option<Self> {
        Some(match member.run.declared_axis(member.tag).filter(|_| *self == Self::Step)? {
            DeclaredAxis::Steps(tag) | DeclaredAxis::Values(tag) => Self::Tag(tag.to_string()),
            DeclaredAxis::Time => Self::Relative,
        })
    }
}

/// Computes the x coordinates of one run's points.
#[derive(Clone)]
pub enum XMapper<'a> {
    Step,
    SecondsSince(f64),
    Index,
    /// `None` if the run lacks the tag.
    Lookup(Option<Arc<SortedSeries<'a>>>),
}

impl<'a> XMapper<'a> {
    pub fn new(axis: &XAxis, member: &'a Member<'_>, start: f64) -> Self {
        match axis {
            XAxis::Step => Self::Step,
            XAxis::Relative => Self::SecondsSince(start),
            XAxis::Wall => Self::SecondsSince(0.0),
            XAxis::Index => Self::Index,
            XAxis::Tag(tag) if member.step_tag().is_some_and(|own| **own == **tag) => Self::Step,
            XAxis::Tag(tag) => Self::Lookup(
                member.axis_series(tag).map(|series| SortedSeries::new(&series).into()),
            ),
        }
    }

    /// Returns NaN if the point has no x coordinate on this axis.
    #[inline]
    pub fn x_of(&self, point: Point, index: usize) -> f64 {
        match self {
            Self::Step => point.step.0 as f64,
            Self::SecondsSince(origin) => point.wall_time.0 - origin,
            Self::Index => index as f64,
            Self::Lookup(series) => {
                series.as_ref().map_or(f64::NAN, |series| interpolate(series, point.step))
            }
        }
    }
}

fn interpolate(series: &SortedSeries<'_>, step: Step) -> f64 {
    match series.neighbours(step) {
        None => f64::NAN,
        Some([(at, value), _]) if at == step => value,
        Some([(from, low), (to, high)]) => {
            lerp(low, high, step.0.abs_diff(from.0) as f64 / to.0.abs_diff(from.0) as f64)
        }
    }
}

/// Divides the x axis into pixel columns. Column 0 holds everything left of the x limits, and
/// column `count + 1` everything right of them.
#[derive(Clone, Copy)]
pub struct Columns {
    pub count: usize,
    min: f64,
    max: f64,
    log: bool,
    origin: f64,
    density: f64,
}

impl Columns {
    /// `extent` returns the data's minimum and maximum x, and is called only if a limit is missing.
    pub fn new(chart: &Chart, extent: impl FnOnce() -> (f64, f64)) -> Self {
        let (count, log) = (chart.columns.clamp(1, MAX_COLUMNS), chart.log_x);
        let (min, max) = match chart.x_limits.map(|end| end.filter(|&x| super::plottable(x, log))) {
            [Some(min), Some(max)] => (min, max),
            [min, max] => {
                let (lowest, highest) = extent();
                (min.unwrap_or(lowest), max.unwrap_or(highest))
            }
        };
        let origin = to_axis_space(min, log);
        Self {
            count,
            min,
            max,
            log,
            origin,
            density: count as f64 / (to_axis_space(max, log) - origin),
        }
    }

    #[inline]
    pub fn of(&self, x: f64) -> usize {
        if x < self.min {
            0
        } else if x > self.max {
            self.count + 1
        } else {
            // If the axis has zero width the product is NaN, which the cast turns into 0.
            let column = ((to_axis_space(x, self.log) - self.origin) * self.density) as i32;
            1 + (column as usize).min(self.count - 1)
        }
    }

    #[inline]
    pub fn is_inside(&self, column: usize) -> bool {
        (1..=self.count).contains(&column)
    }
}

/// Maps a value to a coordinate that is linear along the axis. On a linear axis the value is
/// halved, so that the difference between any two finite values is finite.
#[inline]
pub fn to_axis_space(value: f64, log: bool) -> f64 {
    if log { value.log10() } else { value / 2.0 }
}
