//! How fast a trial goes, and how close it is to its end.

use scopeboard_reader::{Kind, PartKind, Restarts, Series, Step, Trial};
use serde::Serialize;

use crate::answers::check::Plan;
use crate::words::{integer, span};

/// The share of a launch's steps, at its end, that its speed is measured over.
const RECENT_SHARE: f64 = 0.25;
/// The seconds between two reports of a trial's progress.
const REPORT_INTERVAL: f64 = 60.0;

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Progress {
    pub total_steps: Option<Step>,
    pub steps_per_second: Option<f64>,
    pub seconds_left: Option<f64>,
}

impl Progress {
    /// `observed_speed` stands in if the log has no wall times.
    pub fn of(trial: &Trial, observed_speed: Option<f64>) -> Self {
        let (step, total_steps) = (trial.current_step(), total_steps(trial));
        let speed = busiest_series(trial).and_then(|series| recent_speed(&series));
        let steps_per_second = speed.or(observed_speed);
        let left = || Some((total_steps?.0 as f64 - step?.0 as f64) / steps_per_second?);
        Self { total_steps, steps_per_second, seconds_left: left() }
    }

    /// Such as `12.5/s`, or `3 min/step`.
    pub fn speed(&self) -> Option<String> {
        Some(match self.steps_per_second? {
            speed @ 1e7.. => format!("{speed:.1e}/s"),
            speed @ 100.0.. => format!("{}/s", integer(speed.round() as i64)),
            speed @ 1.0.. => format!("{speed:.1}/s"),
            speed @ 0.2.. => format!("{:.1} s/step", speed.recip()),
            speed => format!("{}/step", span(speed.recip().round())),
        })
    }
}

/// Measures a trial's speed by our own clock, and spaces the reports of its progress.
#[derive(Clone, Copy, Default)]
pub(super) struct Pace {
    /// The time and step at which its current launch was first seen.
    from: (f64, Step),
    latest: (f64, Step),
    reported: f64,
}

impl Pace {
    pub fn new(now: f64, step: Step) -> Self {
        Self { from: (now, step), latest: (now, step), reported: now }
    }

    /// Returns whether a report is due.
    pub fn advance(&mut self, now: f64, step: Step) -> bool {
        if step < self.latest.1 {
            self.from = (now, step);
        }
        self.latest = (now, step);
        let is_due = now >= self.reported + REPORT_INTERVAL;
        self.reported = if is_due { now } else { self.reported };
        is_due
    }

    pub fn speed(&self) -> Option<f64> {
        let steps = self.latest.1.0 as f64 - self.from.1.0 as f64;
        Some(steps / (self.latest.0 - self.from.0))
            .filter(|speed| speed.is_normal() && *speed > 0.0)
    }
}

/// A total that the trial has passed counts something other than its steps.
fn total_steps(trial: &Trial) -> Option<Step> {
    Plan::of(trial).total_steps.filter(|&total| trial.current_step() <= Some(total))
}

/// The series with the most points, among those whose steps count the training's.
pub(super) fn busiest_series(trial: &Trial) -> Option<Series<'_>> {
    let all = trial.parts().iter().flat_map(|part| {
        let tags = part.run.tags(&Kind::Scalars).iter().filter(|tag| part.run.counts_steps(tag));
        tags.map(|tag| {
            (!part.kind.is_other_logger(), Series::of(&part.run, tag, Restarts::KeepAll))
        })
    });
    all.max_by_key(|(is_own, series)| (*is_own, series.count())).map(|(_, series)| series)
}

fn recent_speed(series: &Series<'_>) -> Option<f64> {
    let launch = series.segments().last()?;
    let (first, last) = (launch.first(), launch.chunks().next_back()?.points().last()?);
    let steps_from = |step: Step| last.step.0 as f64 - step.0 as f64;
    let is_early = |step: Step| steps_from(step) >= RECENT_SHARE * steps_from(first.step);
    let chunk = launch.chunks().rfind(|chunk| is_early(chunk.min_step()))?;
    let from = chunk.points().filter(|point| is_early(point.step)).last()?;
    Some(steps_from(from.step) / (last.wall_time.0 - from.wall_time.0))
        .filter(|speed| speed.is_finite() && *speed > 0.0)
}

/// What a log that records no ending suggests about one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum End {
    /// It is at its last step.
    Reached,
    /// It may have nothing more to log.
    Plausible,
    NotInSight,
}

impl End {
    pub fn of(trial: &Trial) -> Self {
        let Some(step) = trial.current_step() else { return Self::NotInSight };
        let plan = Plan::of(trial);
        let steps_left = plan.total_steps.map(|total| total.0.saturating_sub(step.0));
        // Steps and epochs may count from zero. A total that it has passed counts something else.
        if steps_left
            .map_or(plan.is_done, |left| (0..=1).contains(&left) || (left > 0 && plan.is_done))
        {
            return Self::Reached;
        }
        let is_near_total = |left: i64| Some(left.saturating_abs()) <= stride(trial);
        // Without a tag for the epoch, the steps may count epochs.
        let epochs_left =
            plan.declared_epochs.map(|total| total - plan.epoch.unwrap_or(step.0 as f64));
        let is_near_end = match steps_left {
            Some(left) => is_near_total(left),
            None => epochs_left.is_some_and(|left| (0.0..=1.0).contains(&left)),
        };
        if is_near_end || ends_with_results(trial) { Self::Plausible } else { Self::NotInSight }
    }
}

/// The steps from one point to the next.
fn stride(trial: &Trial) -> Option<i64> {
    let launch = *busiest_series(trial)?.segments().last()?;
    let steps = launch.kept_step_range().map(|(first, last)| last.0.saturating_sub(first.0))?;
    steps.checked_div(launch.count() as i64 - 1)
}

/// Whether the last thing that it logged is the final metrics of `add_hparams`.
fn ends_with_results(trial: &Trial) -> bool {
    let mut results = trial.parts().iter().filter(|part| part.kind == PartKind::Results);
    results.any(|part| part.run.last_time() >= trial.last_time())
}
