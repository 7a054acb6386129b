//! Whether a trial is running, has ended, or has died without a word. Times are Unix seconds.

use super::Trial;
use crate::contents::Status;
use crate::run::Run;
use crate::types::WallTime;

/// W&B writes its file by the block, so a healthy run can be silent for many minutes.
const MIN_SILENCE: f64 = 1800.0;
const SILENT_INTERVALS: f64 = 5.0;

impl Trial {
    /// How it ended, if its log says so. An earlier launch's ending does not count for a later one.
    pub fn ending(&self) -> Option<Status> {
        let reporter = self.reporter()?;
        let has_reached_end = || Some(self.current_step()? >= reporter.about().total_steps?);
        reporter.status().or_else(|| has_reached_end()?.then_some(Status::Finished))
    }

    /// The time from which it counts as dead if it logs nothing more. `None` if it has ended, or if
    /// silence shows nothing: its format records no endings, or it only holds other runs.
    pub fn dies_at(&self) -> Option<f64> {
        self.reporter().filter(|_| self.ending().is_none() && !self.is_parent())?;
        let intervals = self.runs().filter_map(|run| run.logging_interval());
        let interval = intervals.reduce(f64::min).unwrap_or(0.0);
        Some(self.last_write()?.0 + MIN_SILENCE.max(SILENT_INTERVALS * interval))
    }

    pub fn status(&self, now: f64) -> Option<Status> {
        let by_silence = |dies_at| if now < dies_at { Status::Running } else { Status::Died };
        self.ending().or_else(|| self.dies_at().map(by_silence))
    }

    /// When it last wrote: by its values or, if it has no wall times, by its files.
    pub fn last_write(&self) -> Option<WallTime> {
        let samples = self.runs().filter_map(|run| run.last_sample_time());
        let logged = latest(samples.chain(self.last_time())).or_else(|| self.start_time());
        logged.or_else(|| latest(self.runs().filter_map(|run| run.modified())))
    }

    /// The run that says, or would say, how the training ended. A tracker knows better than a table.
    fn reporter(&self) -> Option<&Run> {
        let reports = |run: &&Run| {
            run.files.values().any(|file| file.status.is_some() || file.about.reports_status)
        };
        self.runs().map(|run| &**run).filter(reports).max_by_key(|run| !run.is_table())
    }
}

fn latest(times: impl Iterator<Item = WallTime>) -> Option<WallTime> {
    times.max_by(|a, b| a.0.total_cmp(&b.0))
}
