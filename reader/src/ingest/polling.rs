//! Spaces polls by what they cost, since logdirs also hold checkpoints and datasets.

use std::time::{Duration, Instant, SystemTime};

/// Keeps each class to 0.2% of one core, where the limits below allow.
const REST_PER_WORK: u32 = 500;
/// An append shows within two seconds, unless polling that often would leave no time for reading.
const MAX_LIVE_PERIOD: Duration = Duration::from_millis(1500);
const MAX_PERIOD: Duration = Duration::from_secs(60);

/// The current time by both clocks. The scheduler never reads a clock itself.
#[derive(Clone, Copy, Debug)]
pub(super) struct Now {
    pub instant: Instant,
    /// For comparing with file times.
    pub system: SystemTime,
}

impl Now {
    pub fn read() -> Self {
        Self { instant: Instant::now(), system: SystemTime::now() }
    }
}

/// Each class is polled at its own rate, so that a costly class does not slow the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum PollClass {
    /// Files that changed recently, or are failing.
    LiveFiles,
    /// Folders that are new or lead to runs. Listing them also finds changes in old files.
    RunFolders,
    OtherFolders,
}

impl PollClass {
    /// The time from a poll that costs this much to the next one.
    fn period(self, cost: Duration) -> Duration {
        let within_budget = cost * REST_PER_WORK;
        match self {
            Self::LiveFiles => within_budget.min(MAX_LIVE_PERIOD).max(4 * cost),
            Self::RunFolders | Self::OtherFolders => within_budget,
        }
        .min(MAX_PERIOD)
    }
}

/// When each class is polled next.
pub(super) struct PollTimer {
    min_period: Duration,
    due: [(PollClass, Instant); 3],
}

impl PollTimer {
    pub fn new(min_period: Duration, now: Instant) -> Self {
        let classes = [PollClass::LiveFiles, PollClass::RunFolders, PollClass::OtherFolders];
        Self { min_period, due: classes.map(|class| (class, now + min_period)) }
    }

    /// Calls `poll` for each class that is due. It returns what the class took to poll last time.
    pub fn start_due(&mut self, now: Instant, mut poll: impl FnMut(PollClass) -> Duration) {
        for (class, due) in self.due.iter_mut().filter(|(_, due)| *due <= now) {
            let cost = poll(*class);
            let period = class.period(cost).max(self.min_period);
            if period > self.min_period {
                tracing::debug!(?class, ?cost, ?period, "polling less often, as it is costly");
            }
            *due = now + period;
        }
    }
}
