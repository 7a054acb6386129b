//! Estimates whether a run is still live from how often it has written. Times are Unix seconds.

use std::time::SystemTime;

use scopeboard_reader::Trial;

/// The timeout until the flush interval is known. PyTorch may buffer its events for 120 s.
const UNKNOWN_FLUSH_INTERVAL: f64 = 150.0;
/// After this many arrivals, the gaps between them give the writer's flush interval.
const MIN_ARRIVALS_FOR_ESTIMATE: usize = 5;
/// A run stops being live after this many typical gaps without data, but not before `MIN_TIMEOUT`.
const TIMEOUT_GAPS: f64 = 3.0;
const MIN_TIMEOUT: f64 = 20.0;

pub fn now() -> f64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64()
}

/// The arrival times of one run's new data.
#[derive(Clone, Copy, Debug, Default)]
pub struct Liveness {
    /// The wall time of the run's latest summary. `last_arrival` is when that summary was first
    /// seen.
    written: Option<f64>,
    last_arrival: f64,
    arrivals: usize,
    /// The longest recent gap between arrivals, which decays slightly at each arrival.
    longest_gap: f64,
    /// The typical time between two points of the run's most frequent tag.
    interval: f64,
}

impl Liveness {
    /// Records that a run has changed. While `loading`, new points do not show that the run is
    /// live.
    pub fn observe(&mut self, trial: &Trial, now: f64, loading: bool) {
        let written = trial.last_write().map(|time| time.0);
        let intervals = trial.parts().iter().filter_map(|part| part.run.logging_interval());
        self.record_write(written, intervals.reduce(f64::min).unwrap_or(0.0), now, loading);
    }

    fn record_write(&mut self, written: Option<f64>, interval: f64, now: f64, loading: bool) {
        match (self.written, written) {
            (before, after) if before == after => {}
            // The time of arrival is trusted over the writer's clock.
            (Some(before), Some(after)) if after > before && !loading => {
                let gap = (now - self.last_arrival).min(after - before);
                self.longest_gap = gap.max(0.999 * self.longest_gap);
                (self.last_arrival, self.arrivals) = (now, self.arrivals + 1);
            }
            (_, after) => {
                *self = Self { last_arrival: after.unwrap_or(0.0).min(now), ..Self::default() }
            }
        }
        (self.written, self.interval) = (written, interval);
    }

    /// The time until which the run counts as live if no more data arrives.
    pub fn live_until(&self) -> f64 {
        let known = self.arrivals >= MIN_ARRIVALS_FOR_ESTIMATE;
        let min_timeout = if known { MIN_TIMEOUT } else { UNKNOWN_FLUSH_INTERVAL };
        self.last_arrival + min_timeout.max(TIMEOUT_GAPS * self.interval.max(self.longest_gap))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How long after the last of `count` flushes the run stays live.
    fn stays_live(interval: f64, flush: f64, count: u32, skew: f64) -> f64 {
        let mut liveness = Liveness::default();
        let times = (1..=count).map(|n| 1e9 + f64::from(n) * flush);
        let last = times
            .inspect(|&now| liveness.record_write(Some(now + skew), interval, now, false))
            .last();
        liveness.live_until() - last.unwrap()
    }

    #[test]
    fn a_new_run_stays_live_for_a_pytorch_flush_interval() {
        assert!((120.0..300.0).contains(&stays_live(0.1, 120.0, 1, 0.0)));
    }

    #[test]
    fn the_time_a_run_stays_live_follows_its_flush_interval() {
        assert!(stays_live(0.1, 0.1, 20, 0.0) < 30.0);
        assert!(stays_live(0.1, 120.0, 20, 0.0) > 240.0);
        assert!(stays_live(3600.0, 3600.0, 1, 0.0) > 7200.0);
    }

    #[test]
    fn clock_skew_matters_only_until_new_data_arrives() {
        assert!(stays_live(1.0, 1.0, 1, -86400.0) < 0.0);
        assert!((1.0..30.0).contains(&stays_live(1.0, 1.0, 20, -86400.0)));
        assert!(stays_live(1.0, 1.0, 20, 86400.0) < 30.0);
    }
}
