//! Long projections, each on a thread of its own for as long as a page asks for it.

use std::hash::Hash;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use foldhash::HashMap;

use super::Point;
use crate::query::sized_cache::SizedCache;

/// How long a request waits for the end, before it answers with the progress.
const WAIT: Duration = Duration::from_millis(250);
/// A job ends if no page has asked for it this long, as when its tab was closed.
const ABANDONED: Duration = Duration::from_secs(10);

#[derive(Clone, Default)]
pub(super) struct Progress {
    /// `None` once the job has ended.
    pub stage: Option<&'static str>,
    pub done: f32,
    /// The latest layout. It is empty at first, and after a job that gave no result.
    pub points: Arc<[Point]>,
}

pub(super) struct Job {
    progress: Mutex<Progress>,
    has_ended: Condvar,
    /// `None` once it is cancelled.
    asked_for: Mutex<Option<Instant>>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Job {
    pub fn new() -> Self {
        let progress = Progress { stage: Some("Starting"), ..Progress::default() }.into();
        Self { progress, has_ended: Condvar::new(), asked_for: Some(Instant::now()).into() }
    }

    pub fn is_wanted(&self) -> bool {
        lock(&self.asked_for).is_some_and(|time| time.elapsed() < ABANDONED)
    }

    pub fn report(&self, stage: &'static str, done: f32, points: &[Point]) {
        *lock(&self.progress) = Progress { stage: Some(stage), done, points: points.into() };
    }
}

pub(super) struct Jobs<K> {
    running: Arc<Mutex<HashMap<K, Arc<Job>>>>,
    results: Arc<SizedCache<K, Arc<[Point]>>>,
}

impl<K: Clone + Eq + Hash> Default for Jobs<K> {
    fn default() -> Self {
        Self { running: Arc::default(), results: SizedCache::new(256 << 20).into() }
    }
}

impl<K: Clone + Eq + Hash + Send + Sync + 'static> Jobs<K> {
    /// `prepare` is called if the job must be started. The work gives `None` if it is not wanted.
    pub fn follow<W, E>(
        &self,
        key: &K,
        prepare: impl FnOnce() -> Result<W, E>,
    ) -> Result<Progress, E>
    where
        W: FnOnce(&Job) -> Option<Vec<Point>> + Send + 'static,
    {
        // In this order, a job that is just ending is found in one of the two.
        let running = lock(&self.running).get(key).filter(|job| job.is_wanted()).cloned();
        let job = match (running, self.results.get(key)) {
            (_, Some(points)) => return Ok(Progress { stage: None, done: 1.0, points }),
            (Some(job), None) => job,
            (None, None) => self.start(key, prepare()?),
        };
        lock(&job.asked_for).iter_mut().for_each(|time| *time = Instant::now());
        let waited =
            job.has_ended.wait_timeout_while(lock(&job.progress), WAIT, |it| it.stage.is_some());
        let progress = waited.unwrap_or_else(PoisonError::into_inner).0.clone();
        // If another page has cancelled the job, this page's next request starts it again.
        let is_cancelled = progress.points.is_empty() && !job.is_wanted();
        Ok(Progress { stage: progress.stage.or(is_cancelled.then_some("Starting")), ..progress })
    }

    fn start(
        &self,
        key: &K,
        work: impl FnOnce(&Job) -> Option<Vec<Point>> + Send + 'static,
    ) -> Arc<Job> {
        let mut all = lock(&self.running);
        if let Some(job) = all.get(key).filter(|job| job.is_wanted()) {
            return job.clone();
        }
        let job = Arc::new(Job::new());
        all.insert(key.clone(), job.clone());
        let (key, own, running, results) =
            (key.clone(), job.clone(), self.running.clone(), self.results.clone());
        thread::spawn(move || {
            let points: Arc<[Point]> = catch_unwind(AssertUnwindSafe(|| work(&own)))
                .ok()
                .flatten()
                .unwrap_or_default()
                .into();
            if !points.is_empty() {
                results.insert(key, points.clone(), size_of_val(&*points) as u64);
            }
            lock(&running).retain(|_, job| !Arc::ptr_eq(job, &own));
            *lock(&own.progress) = Progress { stage: None, done: 1.0, points };
            own.has_ended.notify_all();
        });
        job
    }

    pub fn cancel(&self, key: &K) {
        lock(&self.running).get(key).inspect(|job| *lock(&job.asked_for) = None);
    }
}
