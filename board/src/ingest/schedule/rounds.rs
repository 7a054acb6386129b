//! Spaces polling by what it costs, since logdirs also hold checkpoints and datasets.

use std::time::{Duration, Instant};

use super::tree::Tree;

/// Keeps each class to a fifth of a percent of one core, where the limits below allow.
const REST_PER_WORK: u32 = 500;
/// An append shows within two seconds, unless polling that often would leave no time for reading.
const MAX_LIVE_PERIOD: Duration = Duration::from_millis(1500);
const MAX_PERIOD: Duration = Duration::from_secs(60);

/// Each class is polled on its own, so that a costly one does not slow the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Class {
    /// Files that changed lately, or are failing.
    LiveFiles,
    /// Folders that are new or lead to runs. Listing them also notices changes in quiet files.
    RunFolders,
    OtherFolders,
}

impl Class {
    /// How long to wait after beginning a round that costs this much.
    fn period(self, cost: Duration) -> Duration {
        let frugal = cost * REST_PER_WORK;
        match self {
            Self::LiveFiles => frugal.min(MAX_LIVE_PERIOD).max(4 * cost),
            Self::RunFolders | Self::OtherFolders => frugal,
        }
        .min(MAX_PERIOD)
    }
}

pub(super) struct Rounds {
    min_period: Duration,
    due: [(Class, Instant); 3],
}

impl Rounds {
    pub fn new(min_period: Duration) -> Self {
        let classes = [Class::LiveFiles, Class::RunFolders, Class::OtherFolders];
        Self { min_period, due: classes.map(|class| (class, Instant::now() + min_period)) }
    }

    pub fn start_due(&mut self, now: Instant, tree: &mut Tree) {
        for (class, due) in self.due.iter_mut().filter(|(_, due)| *due <= now) {
            let cost = tree.poll(*class, now);
            *due = now + class.period(cost).max(self.min_period);
        }
    }
}
