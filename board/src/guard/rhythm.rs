//! How long a trial may log nothing before that is a failure. All times are in seconds.
//!
//! A false alarm can stop a healthy job, so this waits much longer than the page's "live" mark.

use scopeboard_reader::Trial;

use super::progress::busiest_series;

/// A trial may be silent for this many of its longest pauses.
const PAUSES: f64 = 3.0;
/// A pause that happened only once may have been a stall, so it excuses no more than this.
const MAX_FOR_SINGLE_PAUSE: f64 = 3600.0;
/// The first evaluation or checkpoint comes unannounced. It may take this share of the time so far,
/// within these bounds.
const FIRST_PAUSE_SHARE: f64 = 0.25;
pub(super) const MIN_SILENCE: f64 = 60.0;
const MAX_FIRST_PAUSE: f64 = 600.0;
const WITHOUT_RHYTHM: f64 = 1800.0;
/// How long a writer may hold data back, until `MIN_FLUSHES` show how often it flushes.
const BUFFER_TIME: f64 = 120.0;
const WANDB_BUFFER_TIME: f64 = 1800.0;
const MIN_FLUSHES: usize = 5;
/// One flush can arrive in several pieces.
const MIN_FLUSH_INTERVAL: f64 = 1.0;
/// A trial is overdue after this many of its longest pauses, and some slack.
const OVERDUE_PAUSES: f64 = 1.5;
const OVERDUE_SLACK: f64 = 15.0;

#[derive(Clone, Copy, Debug, Default)]
struct Pauses {
    count: usize,
    total: f64,
    longest: f64,
    second_longest: f64,
}

impl Pauses {
    fn and(self, pause: f64) -> Self {
        if !(0.0..f64::INFINITY).contains(&pause) {
            return self;
        }
        Self {
            count: self.count + 1,
            total: self.total + pause,
            longest: self.longest.max(pause),
            second_longest: self.second_longest.max(self.longest.min(pause)),
        }
    }

    fn excuse(self) -> f64 {
        let regular = if self.count > 1 { self.second_longest } else { self.longest };
        (PAUSES * regular).max((PAUSES * self.longest).min(MAX_FOR_SINGLE_PAUSE))
    }
}

/// When a trial's new data was seen, by our own clock.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Flushes {
    last: Option<f64>,
    pauses: Pauses,
}

impl Flushes {
    pub fn note(&mut self, now: f64) {
        match self.last.map(|last| now - last) {
            Some(..MIN_FLUSH_INTERVAL) => return,
            Some(pause) => self.pauses = self.pauses.and(pause),
            None => {}
        }
        self.last = Some(now);
    }

    pub fn are_known(&self) -> bool {
        self.pauses.count >= MIN_FLUSHES
    }

    /// The wait for a new launch is no pause of the training.
    pub fn interrupt(&mut self) {
        self.last = None;
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Rhythm {
    /// Between the wall times of its points.
    logged: Pauses,
    /// From opening the log to the first point.
    start_up: f64,
    flushes: Pauses,
    buffer_time: f64,
}

impl Rhythm {
    /// This reads a whole series, so it is called only once a trial has been quiet for a while.
    pub fn of(trial: &Trial, flushes: Flushes) -> Self {
        let series = busiest_series(trial);
        let launches = series.as_ref().map_or(&[][..], |series| series.segments());
        let mut logged = Pauses::default();
        for launch in launches {
            let mut before = f64::NAN;
            for time in launch.points().map(|point| point.wall_time.0) {
                (logged, before) = (logged.and(time - before), time);
            }
        }
        let start_up = || Some(launches.first()?.first().wall_time.0 - trial.start_time()?.0);
        // W&B writes its file by the block.
        let is_wandb = trial.formats() == ["wandb"];
        Self {
            logged,
            start_up: start_up().filter(|time| time.is_finite()).unwrap_or(0.0),
            flushes: flushes.pauses,
            buffer_time: if is_wandb { WANDB_BUFFER_TIME } else { BUFFER_TIME },
        }
    }

    pub fn is_known(&self) -> bool {
        self.logged.count > 0 || self.flushes.count >= MIN_FLUSHES
    }

    pub fn longest_pause(&self) -> f64 {
        self.logged.longest.max(self.flushes.longest)
    }

    /// After this long, the next point should have come.
    pub fn overdue_after(&self) -> f64 {
        OVERDUE_PAUSES * self.longest_pause() + OVERDUE_SLACK
    }

    pub fn max_silence(&self) -> f64 {
        let age = self.logged.total.max(self.flushes.total);
        let least = match self.is_known() {
            true => (FIRST_PAUSE_SHARE * age).clamp(MIN_SILENCE, MAX_FIRST_PAUSE),
            false => WITHOUT_RHYTHM.max(PAUSES * self.start_up),
        };
        let held_back = if self.flushes.count < MIN_FLUSHES { self.buffer_time } else { 0.0 };
        least.max(self.logged.excuse()).max(self.flushes.excuse()) + held_back
    }
}
