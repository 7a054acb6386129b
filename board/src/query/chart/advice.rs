//! Finds lines that an x axis shows badly, and names an axis that works.

use scopeboard_reader::{Point, Segment, WallTime};
use serde::Serialize;
use ts_rs::TS;

use super::XAxis;
use crate::words::integer;

/// Units in which wall times are logged by mistake, with how many of each make a second.
const TIME_UNITS: [(&str, f64); 3] =
    [("nanoseconds", 1e9), ("microseconds", 1e6), ("milliseconds", 1e3)];
/// In Unix seconds, the year 1973. A thousand times as much is the year 5138.
const EARLIEST_TIME: f64 = 1e8;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, TS)]
pub struct AxisAdvice {
    /// A sentence without its full stop.
    pub problem: String,
    /// The axis that works.
    #[ts(type = r#""step" | "index""#)]
    pub axis: &'static str,
}

/// The unit of a wall time that is too large to be in seconds, and how many of it make a second.
pub fn time_unit(time: WallTime) -> Option<(&'static str, f64)> {
    TIME_UNITS.into_iter().find(|(_, per_second)| {
        (EARLIEST_TIME..1000.0 * EARLIEST_TIME).contains(&(time.0 / per_second))
    })
}

pub fn in_seconds(time: WallTime) -> WallTime {
    time_unit(time).map_or(time, |(_, per_second)| WallTime(time.0 / per_second))
}

/// The advice for the line that `segments` make up.
pub fn advice(x_axis: &XAxis, segments: &[Segment]) -> Option<AxisAdvice> {
    let points = || segments.iter().flat_map(Segment::kept);
    let first = points().next()?;
    // No axis makes a curve of a single point.
    let all_share = |same: fn(Point, Point) -> bool| {
        points().nth(1).is_some() && points().all(|point| same(point, first))
    };
    let has_one_step = all_share(|a, b| a.step == b.step);
    let problem = match x_axis {
        XAxis::Step | XAxis::Tag(_) if has_one_step => {
            format!("All points are at step {}", integer(first.step.0))
        }
        XAxis::Relative | XAxis::Wall if first.wall_time.known().is_none() => {
            "The log records no wall time".into()
        }
        XAxis::Relative | XAxis::Wall if all_share(|a, b| a.wall_time == b.wall_time) => {
            "All points have the same wall time".into()
        }
        XAxis::Relative | XAxis::Wall => {
            let (unit, _) = segments.iter().find_map(|part| time_unit(part.first().wall_time))?;
            format!("Wall times look like {unit}, and were converted")
        }
        _ => return None,
    };
    Some(AxisAdvice { problem, axis: if has_one_step { "index" } else { "step" } })
}
