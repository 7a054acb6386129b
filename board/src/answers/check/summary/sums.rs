//! Recognises a running sum of losses, which rises in a healthy training until it is reset.

use scopeboard_reader::Point;

use super::Blocks;

/// A value below this share of the one before it is a reset.
const RESET: f64 = 0.3;
/// How many values show that a series begins as a sum does.
const HEAD: usize = 5;

#[derive(Clone, Debug, Default)]
pub struct Sums {
    /// The last value before each reset.
    pub totals: Blocks,
    head: Vec<f64>,
    last: Option<Point>,
    before_last: f64,
    count: usize,
    rises: usize,
    /// How many points there were at the last reset, and between the last two.
    reset_at: usize,
    period: usize,
    regular_resets: usize,
}

impl Sums {
    pub fn push(&mut self, point: Point) {
        self.head.extend((self.head.len() < HEAD).then_some(point.value));
        if let Some(last) = self.last.replace(point) {
            self.rises += usize::from(point.value > last.value);
            // A spike ends in a fall too, but is not built up to.
            let is_total = last.value > 0.0 && last.value < 3.0 * self.before_last;
            self.before_last = last.value;
            if is_total && (0.0..RESET * last.value).contains(&point.value) {
                let period = self.count - self.reset_at;
                self.regular_resets +=
                    usize::from(period >= 4 && period.abs_diff(self.period) <= 1);
                (self.reset_at, self.period) = (self.count, period);
                self.totals.push(last, last.value);
            }
        }
        self.count += 1;
    }

    pub fn is_sum(&self) -> bool {
        let is_in_first_period = || {
            let size = self.head[0].max(self.head[1] - self.head[0]) * self.count as f64;
            self.totals.count == 0 && self.last.is_some_and(|last| last.value <= 1.3 * size)
        };
        self.is_sawtooth() || (self.begins_as_sum() && is_in_first_period())
    }

    /// Whether it mostly rises, and falls back at even intervals.
    fn is_sawtooth(&self) -> bool {
        let resets = self.totals.count;
        let is_regular = 4 * (self.regular_resets + 1) >= 3 * resets;
        (resets >= 3 || (resets >= 1 && self.begins_as_sum()))
            && is_regular
            && 5 * self.rises >= 3 * (self.count - 1 - resets)
    }

    /// Whether each of its first values adds about as much as the first.
    fn begins_as_sum(&self) -> bool {
        let steps: Vec<f64> = self.head.windows(2).map(|pair| pair[1] - pair[0]).collect();
        steps.first().is_some_and(|&step| self.head[0] > 0.0 && step >= self.head[0] / 2.0)
            && steps.len() >= 2
            && steps.iter().all(|step| (0.3 * steps[0]..2.0 * steps[0]).contains(step))
    }
}
