//! Which value of a curve is a trial's result.

use std::str::FromStr;

use scopeboard_reader::{Point, Series};

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Statistic {
    #[default]
    Last,
    Best,
    Min,
    Max,
    /// The value at the step where this tag was best.
    AtBest(String),
}

impl FromStr for Statistic {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text {
            "last" => Ok(Self::Last),
            "best" => Ok(Self::Best),
            "min" | "lowest" => Ok(Self::Min),
            "max" | "highest" => Ok(Self::Max),
            _ => match text.strip_prefix("at-best:").filter(|tag| !tag.is_empty()) {
                Some(tag) => Ok(Self::AtBest(tag.into())),
                None => Err("the statistic must be last, best, min, max or at-best:TAG".into()),
            },
        }
    }
}

/// The point at the step of `anchor`, or else the latest before it. A result that was logged only
/// once, such as a test score after the training, counts at any step.
pub fn at_step_of(series: &Series, anchor: Point) -> Option<Point> {
    let exact = series.range(anchor.step..=anchor.step).last();
    let earlier = || series.kept().filter(|at| at.step < anchor.step).max_by_key(|at| at.step);
    let only = || series.last().filter(|last| series.kept().all(|at| at.step == last.step));
    exact.or_else(earlier).or_else(only)
}
