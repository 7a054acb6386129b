//! Decides whether an agent's rewards show that it has not learnt.

use scopeboard_reader::{Point, Restarts, Series};

use super::curves::{Course, Curve};
use crate::answers::statistics::{mean, quantile};

/// Stable-Baselines3's `ep_rew_mean` is the mean of this many episodes.
const AVERAGED_EPISODES: f64 = 100.0;
/// A policy with less entropy than this is no longer the random one that it began as.
const DECIDED: f64 = 0.3;

/// The first reward, if none has improved.
pub fn flat<'a, 'b>(courses: &'b [Course<'a>]) -> Option<&'b Course<'a>> {
    let mut rewards = courses.iter().filter(|it| it.curve.is_reward());
    rewards.clone().all(is_flat).then(|| rewards.next())?
}

fn is_flat(course: &Course<'_>) -> bool {
    let Course { curve, start, end, error, noise } = *course;
    let (values, scale) = (&curve.values, start.abs().max(end.abs()));
    let early = mean(&values[..(values.len() / 20).max(3).min(values.len() / 2)]);
    let is_level = course.gain() < 0.1 && early - end <= 0.15 * scale && error <= 0.1 * scale;
    let is_below =
        |at: usize| quantile(&values[at..], 0.0) - quantile(&values[..at], 1.0) > 0.1 * scale;
    let has_fallen = is_below(values.len() / 2) || (is_below(1) && end - start > 0.25 * scale);
    let Some([_, length]) = companion(curve, "rollout/ep_len_mean") else {
        let is_about_zero = scale <= 2.0 * noise && end >= start;
        return has_fallen || ((is_level || is_about_zero) && course.saw_the_start(10.0));
    };
    // Even a late value of such a mean shows the start, but it follows the policy slowly.
    let has_had_time = length.step.0 as f64 / length.value >= 2.0 * AVERAGED_EPISODES;
    let entropy = companion(curve, "train/entropy_loss").map(|ends| ends.map(|it| -it.value));
    let is_unchanged =
        entropy.is_some_and(|[first, last]| (first - last).abs() < 0.005 * first.abs());
    let had_decided = entropy.is_some_and(|[first, _]| (0.0..DECIDED).contains(&first));
    has_had_time
        && (has_fallen || (is_level && !had_decided) || (is_unchanged && course.gain() < 0.3))
}

/// The first and last point of another tag, if the reward is Stable-Baselines3's.
fn companion(reward: &Curve<'_>, tag: &str) -> Option<[Point; 2]> {
    let run = Some(reward.source.run).filter(|_| *reward.logged.tag == *"rollout/ep_rew_mean")?;
    let series = Series::ignoring_selection(run, tag, Restarts::Supersede);
    Some([series.segments().first()?.first(), series.last()?])
}
