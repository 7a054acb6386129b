//! The range, ticks and tick labels of a figure's axis.

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::Offset;

use crate::query::chart::{Limits, plottable, to_axis_space};

#[derive(Clone, Copy, Debug)]
pub struct Scale {
    pub min: f64,
    pub max: f64,
    pub log: bool,
}

pub struct Tick {
    pub value: f64,
    pub label: String,
}

impl Scale {
    /// A range that covers `values`. Each end without a limit is extended by the fraction
    /// `padding`.
    pub fn fit(values: impl Iterator<Item = f64>, log: bool, padding: f64, limits: Limits) -> Self {
        let [low, high] = limits.map(|end| end.filter(|&end| plottable(end, log)));
        let values = values.filter(|&value| plottable(value, log)).map(|value| (value, value));
        let (min, max) = values.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or((1.0, 1.0));
        let min = low.unwrap_or(min.min(high.unwrap_or(min)));
        let max = high.unwrap_or(max.max(min));
        if max - min <= min.abs().max(max.abs()) * 1e-13 + 1e-320 {
            let margin = if min.abs() > 1e-290 { min.abs() / 10.0 } else { 1.0 };
            let (min, max) =
                if log { (min / 2.0, min * 2.0) } else { (min - margin, min + margin) };
            return Self { min: finite(min, log), max: finite(max, log), log };
        }
        let beyond = |position: f64| Self { min, max, log }.value_at(position);
        let (min, max) =
            if padding > 0.0 { (beyond(-padding), beyond(1.0 + padding)) } else { (min, max) };
        Self { min: low.unwrap_or(min), max: high.unwrap_or(max), log }
    }

    pub fn contains(&self, value: f64) -> bool {
        (self.min..=self.max).contains(&value)
    }

    /// The position of `value` on the axis, from 0 at `min` to 1 at `max`.
    pub fn position(&self, value: f64) -> f64 {
        let origin = to_axis_space(self.min, self.log);
        (to_axis_space(value, self.log) - origin) / (to_axis_space(self.max, self.log) - origin)
    }

    /// The inverse of [`position`](Self::position).
    pub fn value_at(&self, position: f64) -> f64 {
        let origin = to_axis_space(self.min, self.log);
        let warped = origin + position * (to_axis_space(self.max, self.log) - origin);
        finite(if self.log { 10f64.powf(warped) } else { 2.0 * warped }, self.log)
    }

    /// At most about `count` ticks, at least `min_step` apart.
    pub fn ticks(&self, count: f64, min_step: f64) -> Vec<Tick> {
        let (low, high) = (self.min.log10(), self.max.log10());
        if self.log && high - low >= 1.0 {
            let digits: &[f64] =
                if 3.0 * (high - low) <= count { &[1.0, 2.0, 5.0] } else { &[1.0] };
            let powers = multiples(low.floor(), high, round_step((high - low) / count).max(1.0));
            let ticks = powers.flat_map(|power| {
                digits.iter().map(move |&digit| {
                    tick(scientific(digit, power as i32), power as i32, power as i32)
                })
            });
            return ticks.filter(|tick| self.contains(tick.value)).collect();
        }
        let step = round_step(self.max / count - self.min / count).max(min_step);
        let first = exponent(self.min.abs().max(self.max.abs()));
        multiples(self.min, self.max, step)
            .map(|value| tick(value, first, exponent(step)))
            .collect()
    }

    /// Ticks for Unix seconds, on a clock that is `offset` seconds ahead of UTC.
    pub fn clock_ticks(&self, count: f64, offset: f64) -> Vec<Tick> {
        const DAY: f64 = 86400.0;
        let rough = (self.max - self.min) / count;
        if rough < 0.2 || self.min.abs().max(self.max.abs()) > 1e11 {
            return self.ticks(count, 0.0);
        }
        let seconds = [1.0, 60.0]
            .into_iter()
            .flat_map(|unit| [1.0, 2.0, 5.0, 10.0, 15.0, 30.0].map(|n| n * unit));
        let mut steps = seconds.chain([1.0, 2.0, 3.0, 6.0, 12.0, 24.0].map(|hours| hours * 3600.0));
        let step =
            steps.find(|&step| step >= rough).unwrap_or_else(|| round_step(rough / DAY) * DAY);
        let tick = |local: f64| {
            let (day, second) = (date(local)?, local.rem_euclid(DAY) as u32);
            let clock = format!("{:02}:{:02}", second / 3600, second / 60 % 60);
            let label = match step {
                DAY.. => day.to_string(),
                _ if self.max - self.min >= DAY => {
                    format!("{} {clock}", day.strftime("%m-%d"))
                }
                60.0.. => clock,
                _ => format!("{clock}:{:02}", second % 60),
            };
            Some(Tick { value: local - offset, label })
        };
        multiples(self.min + offset, self.max + offset, step).filter_map(tick).collect()
    }
}

/// The day of a Unix time, or `None` outside the years -9999 to 9999.
pub fn date(seconds: f64) -> Option<Date> {
    Some(Offset::UTC.to_datetime(Timestamp::from_second(seconds.floor() as i64).ok()?).date())
}

fn finite(value: f64, log: bool) -> f64 {
    value.clamp(if log { f64::from_bits(1) } else { f64::MIN }, f64::MAX)
}

fn exponent(value: f64) -> i32 {
    format!("{value:e}").split_once('e').and_then(|(_, power)| power.parse().ok()).unwrap_or(0)
}

/// `digit` × 10^`power`. Parsing rounds correctly, and `powi` does not.
fn scientific(digit: f64, power: i32) -> f64 {
    format!("{digit}e{power}").parse().expect("the text is a valid number")
}

/// The smallest of 1, 2, 5, 10, 20… that is at least `rough`.
fn round_step(rough: f64) -> f64 {
    let steps = [1.0, 2.0, 5.0, 10.0].map(|digit| scientific(digit, exponent(rough)));
    steps.into_iter().find(|&step| step >= rough).unwrap_or(rough)
}

fn multiples(min: f64, max: f64, step: f64) -> impl Iterator<Item = f64> {
    let (first, last) = ((min / step - 1e-9).ceil() as i64, (max / step + 1e-9).floor() as i64);
    (first..=last).take(100).map(move |n| n as f64 * step)
}

/// Labels `value` to a precision of 10^`last`, in the notation that suits numbers near 10^`first`.
fn tick(value: f64, first: i32, last: i32) -> Tick {
    let trimmed = |digits: &str| match digits.contains('.') {
        true => digits.trim_end_matches('0').trim_end_matches('.').to_owned(),
        false => digits.to_owned(),
    };
    let decimal = |value: f64, places: i32| trimmed(&format!("{value:.*}", places.max(0) as usize));
    let thousands = first / 3;
    let label = if value == 0.0 {
        "0".into()
    } else if !(-4..=14).contains(&first) {
        let text = format!("{value:.*e}", (exponent(value) - last).max(0) as usize);
        text.split_once('e')
            .map(|(digits, power)| format!("{}e{power}", trimmed(digits)))
            .unwrap_or(text)
    } else if first < 4 || last < 3 * thousands - 2 {
        decimal(value, -last)
    } else {
        decimal(value / 1000f64.powi(thousands), 3 * thousands - last)
            + ["k", "M", "B", "T"][thousands as usize - 1]
    };
    Tick { value, label: label.replace('-', "−") }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn labels(values: &[f64], log: bool) -> Vec<String> {
        let scale = Scale::fit(values.iter().copied(), log, 0.05, [None, None]);
        assert!(values.iter().all(|&value| scale.contains(value)), "{scale:?}");
        scale.ticks(7.0, 0.0).into_iter().map(|tick| tick.label).collect()
    }

    #[test]
    fn extreme_ranges_get_readable_labels() {
        assert!(labels(&[0.001f32.into()], false).contains(&"0.001".into()));
        assert_eq!(labels(&[1e6, 1e6 + 10.0], false)[..2], ["1000000", "1000002"]);
        assert_eq!(labels(&[1e-30, 3e-30], false)[..2], ["1e−30", "1.5e−30"]);
        assert_eq!(labels(&[1e-30, 1e30], true)[..4], ["1e−30", "1e−20", "1e−10", "1"]);
        assert_eq!(labels(&[0.0, 1e5], false)[..2], ["0", "20k"]);
    }

    #[test]
    fn dates_account_for_leap_years() {
        assert_eq!(
            [0.0, 1_709_251_199.0, -1.0].map(|seconds| date(seconds).unwrap().to_string()),
            ["1970-01-01", "2024-02-29", "1969-12-31"]
        );
        assert_eq!(date(1.7e12), None);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn any_range_gets_distinct_labels(from in prop::num::f64::NORMAL, span in -12..20, log: bool) {
            let from = if log { from.abs() } else { from };
            let to = (from + from.abs() * 10f64.powi(span)).min(f64::MAX);
            let labels = labels(&[from, to], log);
            prop_assert!(!labels.is_empty());
            prop_assert_eq!(labels.iter().collect::<HashSet<_>>().len(), labels.len(), "{:?}", labels);
        }
    }
}
