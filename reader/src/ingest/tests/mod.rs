//! Drives the scheduler on one thread, with a fake source and a fake clock.

mod formats;
mod properties;
mod scheduling;
mod snapshots;

use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use super::job::{FinishedJob, Job};
use super::polling::Now;
use super::scheduler::Scheduler;
use super::tree::Tree;
use super::{Follow, Options};
use crate::format::Budget;
use crate::testing::{self, FakeSource};
use crate::{Selection, Store};

const TICK: Duration = Duration::from_millis(100);
/// The Unix time at which the fake clock starts.
const START: u64 = 1_000_000;

struct Driver {
    source: Arc<FakeSource>,
    store: Arc<Store>,
    scheduler: Scheduler,
    now: Now,
    budget: Budget,
    /// How long each job claims to have taken.
    job_cost: Duration,
}

fn source() -> Arc<FakeSource> {
    let source = Arc::<FakeSource>::default();
    source.state().seconds = START;
    source
}

impl Driver {
    fn new(source: &Arc<FakeSource>) -> Self {
        Self::with(source, Options::new(Follow::Poll), Selection::default())
    }

    fn with(source: &Arc<FakeSource>, options: Options, selection: Selection) -> Self {
        let system = SystemTime::UNIX_EPOCH + Duration::from_secs(START);
        let now = Now { instant: Instant::now(), system };
        let store = testing::store(source, selection, options.timeout);
        let tree = Tree::new(
            testing::logdir(),
            options.exclude.clone(),
            None,
            store.clone(),
            <_>::default(),
        );
        Self {
            source: source.clone(),
            store,
            scheduler: Scheduler::new(tree, &options, now.instant),
            now,
            budget: Budget { threads: 1, bytes_per_thread: options.range_bytes },
            job_cost: Duration::ZERO,
        }
    }

    fn loaded(mut self) -> Self {
        self.run_jobs();
        assert!(self.store.progress().loaded);
        self
    }

    fn next_job(&mut self) -> Option<Job> {
        self.scheduler.next_job(self.now.instant)
    }

    fn run(&self, job: Job) -> FinishedJob {
        FinishedJob { took: self.job_cost, ..job.run(&*self.source, self.budget) }
    }

    fn finish(&mut self, finished: FinishedJob) {
        self.scheduler.finish(finished, self.now.instant);
    }

    fn run_jobs(&mut self) {
        while let Some(job) = self.next_job() {
            self.finish(self.run(job));
        }
    }

    /// Moves the clock on with no job run. Returns how many jobs have stalled.
    fn tick(&mut self, time: Duration) -> usize {
        self.now = Now { instant: self.now.instant + time, system: self.now.system + time };
        self.scheduler.tick(self.now)
    }

    fn run_for(&mut self, seconds: u32) {
        for _ in 0..10 * seconds {
            self.tick(TICK);
            self.run_jobs();
        }
    }

    fn steps(&self, run: &str, tag: &str) -> Vec<i64> {
        testing::steps(&self.store, run, tag)
    }

    fn runs(&self) -> Vec<String> {
        testing::run_names(&self.store)
    }
}
