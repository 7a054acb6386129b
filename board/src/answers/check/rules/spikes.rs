//! Detects spikes: a loss that jumped far above its noise, and then recovered.

use scopeboard_reader::{Number, Point, Step};

use super::curves::{Curves, block_medians};
use super::finding::{Finding, Location, Severity};
use super::summary::{Jump, Jumps, MIN_SCORE, Shape};
use crate::answers::statistics::{argmin, median};
use crate::words::{count, integer, number};

const CAUSE: &str = "This usually comes from one bad batch, or a learning rate near its limit.";
const MAX_REPORTED: usize = 10;
/// A jump that has not recovered is a new phase of training, unless it is this recent.
const RECENT_POINTS: usize = 3;
const SLOW_POINTS: usize = 10;
/// A loss that need not fall swings widely, so it must jump by this factor.
const WILD: f64 = 300.0;

/// The spikes before the step `until`, in order of step, of the first loss that has any.
pub fn check(curves: &Curves<'_>, until: Option<Step>) -> Vec<Finding> {
    let falling = curves.of(false).filter(|curve| curve.is_loss() && !curve.is_sum);
    let falling = falling.map(|curve| (curve.source, curve.logged, curve.track, false));
    let competing =
        curves.losses.iter().filter(|_| curves.is_adversarial || curves.is_reinforcement);
    let competing =
        competing.filter_map(|&(source, it)| Some((source, it, it.tracks.first()?, true)));
    let mut all = falling.chain(competing).filter_map(|(source, logged, track, must_be_wild)| {
        let mut jumps = spikes(track.shape.as_deref()?, until);
        let is_wild = |it: &&Jump| it.peak.value > WILD * it.baseline.highest.max(1.0);
        jumps = if must_be_wild { Vec::from_iter(jumps.into_iter().find(is_wild)) } else { jumps };
        let describe = |jump: &&Jump| {
            let point = Point { value: track.unscaled(jump.peak.value), ..jump.peak };
            let usual = [jump.baseline.median, jump.baseline.highest].map(|it| track.unscaled(it));
            describe(Location { run: source.run, tag: &logged.tag, point }, usual, jump.length)
        };
        Some(Vec::from_iter(jumps.iter().map(describe)))
    });
    all.find(|found| !found.is_empty()).unwrap_or_default()
}

fn spikes(
    Shape { blocks, jumps: Jumps { all, .. }, .. }: &Shape,
    until: Option<Step>,
) -> Vec<&Jump> {
    let is_before = |point: Point| until.is_none_or(|until| point.step < until);
    let mut jumps: Vec<_> = all.iter().filter(|jump| is_before(jump.peak)).collect();
    let Some(first) = blocks.all.first().filter(|_| !jumps.is_empty()) else { return jumps };
    jumps.sort_by(|a, b| b.score.total_cmp(&a.score));
    // Frequent jumps are noise, so a spike must be three times as large as they are.
    let frequent = jumps.get((blocks.count / 50).clamp(2, MAX_REPORTED)).map_or(0.0, |it| it.score);
    let means = Vec::from_iter(blocks.all.iter().map(|block| block.mean));
    let (medians, _) = block_medians(&means, 50);
    let progress = first.mean.max(median(&medians[..1])) - medians[argmin(&medians)];
    jumps.retain(
        |&&Jump { peak, baseline, score, length, peak_index, follows_restart, .. }| {
            let rise = peak.value - baseline.median;
            let is_large =
                rise >= progress / 5.0 && rise >= 2.5 * (baseline.highest - baseline.median);
            let is_recent = until.is_none() && blocks.count - peak_index <= RECENT_POINTS;
            score >= MIN_SCORE.max(3.0 * frequent)
                && rise >= baseline.median.abs() / 4.0
                && (is_large || (baseline.highest > 0.0 && peak.value >= 50.0 * baseline.highest))
                && (length.is_some() || is_recent)
                && !follows_restart
        },
    );
    // Mild bumps that fade slowly and come again are those of a schedule, such as warm restarts.
    let is_bump = |jump: &Jump| {
        jump.length.is_some_and(|length| length > SLOW_POINTS)
            && jump.peak.value - jump.baseline.median < progress / 2.0
    };
    if all.iter().filter(|jump| is_bump(jump)).count() > 1 {
        jumps.retain(|jump| !is_bump(jump));
    }
    jumps.sort_by_key(|jump| jump.peak_index);
    jumps
}

fn describe(location: Location<'_>, [usual, highest]: [f64; 2], length: Option<usize>) -> Finding {
    let outcome = match length {
        Some(length) => format!("was back after {}", count(length, "point")),
        None => "has not recovered yet".into(),
    };
    let summary = format!(
        "{} leapt from about {} to {} at step {}, and {outcome}.",
        location.metric(),
        number(usual),
        number(location.point.value),
        integer(location.point.step.0)
    );
    let evidence = [("value", location.point.value), ("usual", usual), ("highest_before", highest)];
    let mut finding = location.finding((Severity::Warning, "spike"), summary, evidence).with(CAUSE);
    finding.evidence.extend(length.map(|length| ("points", Number(length as f64))));
    finding
}
