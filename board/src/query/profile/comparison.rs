//! What got slower or faster from one trace to another, in the mean time of a step.

use foldhash::HashSet;
use indexmap::IndexMap;
use scopeboard_reader::trace::Level;
use serde::Serialize;
use ts_rs::TS;

use super::Profile;
use super::phases::PHASES;
use super::summary::{ProfileRow, ProfileSummary};

/// A change is listed if it is this share of its own time, and this share of a step's.
const MIN_CHANGE: f64 = 0.1;
const MIN_SHARE_OF_STEP: f64 = 0.01;

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ProfileComparison {
    /// The whole step, and then its phases.
    step: Vec<TimeChange>,
    /// By self time, with what got slower first.
    modules: Vec<TimeChange>,
    ops: Vec<TimeChange>,
    /// Whether the times of modules and ops are the device's.
    on_device: bool,
    /// Whether the traces were taken with like settings. If not, only what both measure is compared.
    are_alike: bool,
    /// How many steps each trace has.
    step_counts: [usize; 2],
}

#[derive(Serialize, TS)]
struct TimeChange {
    name: String,
    times: [f64; 2],
}

impl ProfileComparison {
    pub fn new(profiles: [&Profile; 2]) -> Self {
        let step_counts = profiles.map(|profile| profile.steps.len());
        let mean = |name: &str, time: &dyn Fn(&super::ProfiledStep) -> f64| TimeChange {
            name: name.into(),
            times: profiles
                .map(|it| it.steps.iter().map(time).sum::<f64>() / it.steps.len() as f64),
        };
        let mut step = vec![mean("Step", &|step| step.duration)];
        step.extend(
            PHASES.iter().enumerate().map(|(at, name)| mean(name, &|step| step.phases[at])),
        );

        let are_alike = settings_of(profiles[0]) == settings_of(profiles[1]);
        if !are_alike {
            // Without modules, the time between a forward pass's ops is not known to belong to it.
            let forward = 1;
            step[1 + forward] =
                mean("Forward and other", &|step| step.phases[forward] + step.phases[4]);
            step.pop();
        }
        // Python's calls take self time from the annotations around them, but not from ops.
        let activities = profiles.iter().flat_map(|profile| &profile.trace.activities);
        let shared: HashSet<&str> =
            activities.filter(|it| it.level == Level::Op).map(|it| &*it.name).collect();

        let on_device = profiles.iter().all(|profile| profile.has_kernels);
        let summaries = profiles.map(|profile| ProfileSummary::new(profile, None));
        let least = MIN_SHARE_OF_STEP * step[0].times[0].max(step[0].times[1]);
        let changes = |rows: [&Vec<ProfileRow>; 2]| {
            let mut times = IndexMap::<&str, [f64; 2]>::new();
            for side in 0..2 {
                // A kernel's time is that of the op which launched it, and a step's is in its phases.
                for row in rows[side]
                    .iter()
                    .filter(|it| it.detail != "kernel" && it.name != "ProfilerStep*")
                    .filter(|it| are_alike || shared.contains(&*it.name))
                {
                    times.entry(&row.name).or_default()[side] +=
                        row.own[usize::from(on_device)] / step_counts[side] as f64;
                }
            }
            times.retain(|_, &mut [a, b]| (b - a).abs() >= least.max(MIN_CHANGE * a.min(b)));
            times.sort_by(|_, [a, b], _, [c, d]| (d - c).total_cmp(&(b - a)));
            times.into_iter().map(|(name, times)| TimeChange { name: name.into(), times }).collect()
        };
        let (modules, ops) = (
            changes(summaries.each_ref().map(|it| &it.modules)),
            changes(summaries.each_ref().map(|it| &it.ops)),
        );
        Self { step, modules, ops, on_device, are_alike, step_counts }
    }
}

/// Whether the trace has Python's calls, and whether its modules, if it has any, go by their paths.
fn settings_of(Profile { trace, tree, .. }: &Profile) -> (bool, Option<bool>) {
    let has_python = trace.activities.iter().any(|activity| activity.level == Level::Python);
    (has_python, tree.modules.first().map(|module| module.name(trace).path.is_some()))
}
