//! Where a series was NaN or infinite, and whether it recovered.

use scopeboard_reader::Point;

use super::recent::Streak;

#[derive(Clone, Debug, Default)]
pub struct NonFinite {
    pub first: Option<Point>,
    pub first_superseded: Option<Point>,
    /// The last finite point before `first`.
    pub before: Option<Point>,
    pub trailing: Option<Streak>,
    pub total: usize,
    pub longest_recovered: usize,
    /// Whether any value is finite or NaN.
    pub is_not_only_infinite: bool,
}

impl NonFinite {
    pub fn push(&mut self, point: Point, is_superseded: bool) {
        let is_finite = point.value.is_finite();
        if is_superseded {
            self.first_superseded = self.first_superseded.or((!is_finite).then_some(point));
            return;
        }
        self.is_not_only_infinite |= !point.value.is_infinite();
        if !is_finite {
            (self.first, self.total) = (self.first.or(Some(point)), self.total + 1);
        } else if let Some(streak) = self.trailing {
            self.longest_recovered = self.longest_recovered.max(streak.length);
        } else if self.first.is_none() {
            self.before = Some(point);
        }
        Streak::extend(&mut self.trailing, point, !is_finite);
    }
}
