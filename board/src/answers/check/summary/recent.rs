//! How a series began, and how it stands now.

use scopeboard_reader::Point;

use crate::answers::statistics::tail;

pub const EXPLODING_RATIO: f64 = 1e3;
pub const VANISHING_RATIO: f64 = 1e-6;
/// A layer is dead if this share of its units is.
const DEAD_SHARE: f64 = 0.9;
const KEPT: usize = 5;

/// Consecutive points up to the last.
#[derive(Clone, Copy, Debug)]
pub struct Streak {
    pub first: Point,
    pub length: usize,
}

impl Streak {
    pub fn extend(streak: &mut Option<Self>, point: Point, holds: bool) {
        match holds {
            true => streak.get_or_insert(Self { first: point, length: 0 }).length += 1,
            false => *streak = None,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Recent {
    pub count: usize,
    pub zeros: usize,
    /// The first value that is not 0.
    pub start: Option<Point>,
    pub last: Option<Point>,
    /// The last point whose value differs from that of `last`.
    pub before_unchanged: Option<Point>,
    pub unchanged: Option<Streak>,
    /// The values that have exploded or vanished, relative to `start`.
    pub abnormal: Option<Streak>,
    /// The values of at least `DEAD_SHARE`.
    pub high: Option<Streak>,
    values: [f64; KEPT],
}

impl Recent {
    pub fn push(&mut self, point: Point) {
        let value = point.value;
        if self.last.is_some_and(|last| last.value != value) {
            (self.before_unchanged, self.unchanged) = (self.last, None);
        }
        Streak::extend(&mut self.unchanged, point, true);
        self.start = self.start.or((value != 0.0).then_some(point));
        let is_abnormal = |start: Point| {
            let size = start.value.abs();
            !(VANISHING_RATIO * size..EXPLODING_RATIO * size).contains(&value)
        };
        Streak::extend(&mut self.abnormal, point, self.start.is_some_and(is_abnormal));
        Streak::extend(&mut self.high, point, value >= DEAD_SHARE);
        self.values.copy_within(1.., 0);
        self.values[KEPT - 1] = value;
        self.last = Some(point);
        self.count += 1;
        self.zeros += usize::from(value == 0.0);
    }

    /// The median of the last `count` values, up to five. It is NaN if there is none.
    pub fn level(&self, count: usize) -> f64 {
        let mut values = self.values;
        let count = tail(&values, count.min(self.count)).len();
        let last = &mut values[KEPT - count..];
        last.sort_unstable_by(f64::total_cmp);
        last.get(count / 2).copied().unwrap_or(f64::NAN)
    }
}
