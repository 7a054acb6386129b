//! Decides whether the lowest or the highest value of a tag is its best.

use scopeboard_reader::{Better, Point};
use serde::Serialize;
use ts_rs::TS;

use crate::answers::statistics::median;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum BestIs {
    Lowest,
    Highest,
}

impl BestIs {
    /// The tag's meaning decides. If that is unknown, the direction in which the curves moved is the
    /// better one. The order of the curves does not matter.
    pub(super) fn new(better: Option<Better>, curves: [&[Point]; 2]) -> Self {
        // If the curves disagree, one probably went wrong on the way, so their beginnings decide.
        let has_fallen = || {
            let votes = |part: usize| -> i8 {
                curves.iter().map(|curve| trend(&curve[..curve.len().div_ceil(part)])).sum()
            };
            [1, 4].into_iter().map(votes).find(|&votes| votes != 0).is_none_or(|votes| votes < 0)
        };
        let is_lowest = better.map_or_else(has_fallen, |better| better == Better::Lower);
        if is_lowest { Self::Lowest } else { Self::Highest }
    }

    pub fn word(self) -> &'static str {
        match self {
            Self::Lowest => "lowest",
            Self::Highest => "highest",
        }
    }
}

/// 1 if the last tenth of the finite values lies above the first tenth, -1 if below, and else 0.
fn trend(curve: &[Point]) -> i8 {
    let values: Vec<_> =
        curve.iter().map(|point| point.value).filter(|value| value.is_finite()).collect();
    let tenth = values.len().div_ceil(10);
    let (first, last) = (median(&values[..tenth]), median(&values[values.len() - tenth..]));
    i8::from(last > first) - i8::from(last < first)
}
