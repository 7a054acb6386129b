//! Spaces polling by what it costs, since logdirs also hold checkpoints and datasets.

use std::time::{Duration, Instant};

use super::tree::Tree;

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
    /// How many times longer than a round takes to wait for the next.
    fn rest(self) -> u32 {
        match self {
            Self::LiveFiles => 4,
            Self::RunFolders | Self::OtherFolders => 400,
        }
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
            *due = now + (cost * class.rest()).min(MAX_PERIOD).max(self.min_period);
        }
    }
}
