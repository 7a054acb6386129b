//! Hands out jobs, starts polls when they are due, and notices jobs that hang.
//!
//! It calls no source, starts no thread and reads no clock, so a test can drive it step by step.

use std::io;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use foldhash::HashMap;

use super::job::{FinishedJob, Job, JobId};
use super::options::{Follow, Options};
use super::polling::{Now, PollTimer};
use super::tree::Tree;

/// A job has stalled when the source has not answered it for this long.
const STALL: Duration = Duration::from_millis(300);

pub(super) struct Scheduler {
    pub tree: Tree,
    /// `None` if changes are not followed.
    timer: Option<PollTimer>,
    timeout: Duration,
    running: HashMap<JobId, Running>,
    jobs_started: u64,
}

struct Running {
    path: Arc<Path>,
    heartbeat: Arc<AtomicBool>,
    answered: Instant,
}

impl Scheduler {
    pub fn new(tree: Tree, options: &Options, now: Instant) -> Self {
        let timer =
            (options.follow != Follow::No).then(|| PollTimer::new(options.poll_period, now));
        Self { tree, timer, timeout: options.timeout, running: HashMap::default(), jobs_started: 0 }
    }

    /// A path has at most one job at a time.
    pub fn next_job(&mut self, now: Instant) -> Option<Job> {
        let id = JobId(self.jobs_started);
        let job = self.tree.start_job(id)?;
        self.jobs_started += 1;
        let (path, heartbeat) = (job.path.clone(), job.heartbeat.clone());
        self.running.insert(id, Running { path, heartbeat, answered: now });
        Some(job)
    }

    pub fn finish(&mut self, finished: FinishedJob, now: Instant) {
        self.running.remove(&finished.job.id);
        self.tree.finish_job(finished, now);
    }

    /// Must be called several times a second. Returns how many jobs have stalled.
    pub fn tick(&mut self, now: Now) -> usize {
        if let Some(timer) = &mut self.timer {
            timer.start_due(now.instant, |class| self.tree.poll(class, now));
            self.tree.review_watches(now);
        }
        let mut stalled = 0;
        for running in self.running.values_mut() {
            if running.heartbeat.swap(false, Ordering::Relaxed) {
                running.answered = now.instant;
            }
            let silence = now.instant - running.answered;
            stalled += usize::from(silence > STALL);
            if silence > self.timeout {
                self.tree.give_up(&running.path, &io::ErrorKind::TimedOut.into());
            }
        }
        self.tree.report_progress();
        stalled
    }
}
