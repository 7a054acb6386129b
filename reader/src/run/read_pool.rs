//! Runs the file reads of queries on a bounded pool of threads, with a deadline.
//!
//! A read from a dead mount cannot be cancelled. The query stops waiting for it, and its thread
//! stays taken until the read returns. While it does not, further reads of that file fail at once.
//! So a stuck file costs each query one deadline at most, and takes few of the pool's threads.

use std::collections::VecDeque;
use std::io;
use std::path::Path;
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use indexmap::IndexMap;
use tokio::runtime::{self, Runtime};

use crate::source::{Source, WithHeartbeat, path_text};
use crate::sync::lock;

/// Threads start when they are needed, and end when they have been idle for some seconds.
const MAX_THREADS: usize = 256;
const THREADS_PER_FILE: usize = 4;
/// One query uses this many threads, not counting those that have stalled.
const THREADS_PER_QUERY: usize = 8;
/// A thread has stalled when its file has not answered for this long.
const STALL: Duration = Duration::from_millis(100);
/// A thread does at most this many jobs in a row, so that queries on one file take turns.
const JOBS_PER_BATCH: usize = 16;

/// Takes the source, and the path that the job was queued with.
pub(crate) type Job<T> = Box<dyn FnOnce(&dyn Source, &Path) -> T + Send>;
/// Jobs on one file, each with the index of its result.
type Jobs<T> = VecDeque<(usize, Job<T>)>;

pub(crate) struct ReadPool {
    shared: Arc<Shared>,
    timeout: Duration,
    /// Only its threads for blocking work are used. It is `None` once the pool is dropped.
    runtime: Option<Runtime>,
}

struct Shared {
    source: Arc<dyn Source>,
    running: Mutex<Vec<Arc<Batch>>>,
    batch_ended: Condvar,
}

/// Some jobs on one file, which hold one thread.
struct Batch {
    file: Arc<Path>,
    /// When the file last answered. It is `None` once the batch has ended.
    answered: Mutex<Option<Instant>>,
}

enum Admission {
    Start,
    Wait,
    Refuse,
}

impl ReadPool {
    pub fn new(source: Arc<dyn Source>, timeout: Duration) -> io::Result<Self> {
        let runtime = runtime::Builder::new_current_thread()
            .max_blocking_threads(MAX_THREADS)
            .thread_name("read")
            .build()?;
        let shared = Shared { source, running: Mutex::default(), batch_ended: Condvar::new() };
        Ok(Self { shared: shared.into(), timeout, runtime: Some(runtime) })
    }

    /// Waits for every job, or until its file has not answered for the timeout.
    pub fn run_all<T: Send + 'static>(
        &self,
        jobs: impl Iterator<Item = (Arc<Path>, Job<T>)>,
    ) -> Vec<io::Result<T>> {
        debug_assert!(rayon::current_thread_index().is_none(), "a compute thread waits for a file");
        let (mut files, mut by_file) = (Vec::new(), IndexMap::<Arc<Path>, Jobs<T>>::new());
        for (index, (file, job)) in jobs.enumerate() {
            by_file.entry(file.clone()).or_default().push_back((index, job));
            files.push(file);
        }
        let (sender, receiver) = mpsc::channel();
        self.run_until_done(by_file.into_iter().collect(), &sender);

        let mut results: Vec<Option<T>> = files.iter().map(|_| None).collect();
        receiver.try_iter().for_each(|(index, result)| results[index] = Some(result));
        let or_timeout = |(result, file): (Option<T>, &Arc<Path>)| {
            result.ok_or_else(|| self.timeout_error(file))
        };
        results.into_iter().zip(&files).map(or_timeout).collect()
    }

    fn run_until_done<T: Send + 'static>(
        &self,
        mut waiting: VecDeque<(Arc<Path>, Jobs<T>)>,
        results: &Sender<(usize, T)>,
    ) {
        let mut started = Vec::<Arc<Batch>>::new();
        let mut running = lock(&self.shared.running);
        loop {
            started.retain(|batch| self.is_worth_waiting_for(batch));
            let mut active = started.iter().filter(|batch| batch.silence() < Some(STALL)).count();
            let mut index = 0;
            while let Some((file, jobs)) =
                waiting.get_mut(index).filter(|_| active < THREADS_PER_QUERY)
            {
                match self.admit(file, &running) {
                    Admission::Start => {
                        let size = jobs.len().min(JOBS_PER_BATCH);
                        let batch = self.start(file, jobs.drain(..size).collect(), results.clone());
                        running.push(batch.clone());
                        started.push(batch);
                        active += 1;
                    }
                    Admission::Wait if running.len() >= MAX_THREADS => break,
                    Admission::Wait => index += 1,
                    Admission::Refuse => jobs.clear(),
                }
                if waiting.get(index).is_some_and(|(_, jobs)| jobs.is_empty()) {
                    waiting.remove(index);
                }
            }
            if waiting.is_empty() && started.is_empty() {
                return;
            }
            let waited = self.shared.batch_ended.wait_timeout(running, STALL.min(self.timeout));
            running = waited.unwrap_or_else(PoisonError::into_inner).0;
        }
    }

    /// False once the batch has ended or timed out.
    fn is_worth_waiting_for(&self, batch: &Batch) -> bool {
        let Some(silence) = batch.silence() else { return false };
        if silence >= self.timeout {
            tracing::warn!(file = path_text(&batch.file), ?silence, "a read timed out");
        }
        silence < self.timeout
    }

    fn admit(&self, file: &Path, running: &[Arc<Batch>]) -> Admission {
        let is_stuck = |batch: &Arc<Batch>| batch.silence() >= Some(self.timeout);
        let on_file = || running.iter().filter(|batch| batch.file.as_os_str() == file.as_os_str());
        let is_full = running.len() >= MAX_THREADS;
        if on_file().any(is_stuck) || (is_full && running.iter().all(is_stuck)) {
            Admission::Refuse
        } else if is_full || on_file().count() >= THREADS_PER_FILE {
            Admission::Wait
        } else {
            Admission::Start
        }
    }

    fn start<T: Send + 'static>(
        &self,
        file: &Arc<Path>,
        jobs: Jobs<T>,
        results: Sender<(usize, T)>,
    ) -> Arc<Batch> {
        let batch = Arc::new(Batch { file: file.clone(), answered: Some(Instant::now()).into() });
        let guard = Running { shared: self.shared.clone(), batch: batch.clone() };
        self.runtime.as_ref().expect("the pool has not been dropped").spawn_blocking(move || {
            let batch = guard.batch.clone();
            let heartbeat = Arc::new(move || *lock(&batch.answered) = Some(Instant::now()));
            let source = WithHeartbeat { source: &*guard.shared.source, heartbeat };
            for (index, job) in jobs {
                // Sending fails if the query has stopped waiting.
                if results.send((index, job(&source, &guard.batch.file))).is_err() {
                    break;
                }
                (source.heartbeat)();
            }
        });
        batch
    }

    fn timeout_error(&self, file: &Path) -> io::Error {
        let running = lock(&self.shared.running);
        let cause = if running.len() < MAX_THREADS || running.iter().any(|it| *it.file == *file) {
            format!("the file has not answered for {:?}", self.timeout)
        } else {
            format!("all {MAX_THREADS} threads are waiting for other files that do not answer")
        };
        io::Error::new(io::ErrorKind::TimedOut, format!("{}: timed out: {cause}", path_text(file)))
    }
}

impl Drop for ReadPool {
    /// Does not wait for the threads, since some may be stuck.
    fn drop(&mut self) {
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}

impl Batch {
    /// How long the file has not answered, or `None` if the batch has ended.
    fn silence(&self) -> Option<Duration> {
        lock(&self.answered).map(|answered| answered.elapsed())
    }
}

/// Frees a batch's place when it ends, even by a panic.
struct Running {
    shared: Arc<Shared>,
    batch: Arc<Batch>,
}

impl Drop for Running {
    fn drop(&mut self) {
        let mut running = lock(&self.shared.running);
        running.retain(|batch| !Arc::ptr_eq(batch, &self.batch));
        *lock(&self.batch.answered) = None;
        self.shared.batch_ended.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use std::thread;

    use super::*;
    use crate::testing::{FakeSource, Fault, path};

    /// Long enough that a busy machine does not make a healthy read time out.
    const TIMEOUT: Duration = Duration::from_secs(2);

    fn pool_over(files: &[String]) -> (Arc<FakeSource>, ReadPool) {
        let source = Arc::<FakeSource>::default();
        files.iter().for_each(|file| source.append(file, file));
        (source.clone(), ReadPool::new(source, TIMEOUT).unwrap())
    }

    /// The length of each file.
    fn lengths(pool: &ReadPool, files: &[String]) -> Vec<io::Result<u64>> {
        let job = || -> Job<u64> { Box::new(|source, file| source.stat(file).unwrap().len) };
        pool.run_all(files.iter().map(|file| (path(file), job())))
    }

    fn wait_until(holds: impl Fn() -> bool) {
        let start = Instant::now();
        while !holds() {
            assert!(start.elapsed() < Duration::from_secs(60), "it never happened");
            thread::sleep(Duration::from_millis(5));
        }
    }

    #[test]
    fn results_come_in_the_order_of_the_jobs() {
        let names: Vec<String> = (1..40).map(|length| "x".repeat(length)).collect();
        let (_, pool) = pool_over(&names);
        let files: Vec<String> = (0..2000).map(|index| names[index * index % 39].clone()).collect();
        let found = lengths(&pool, &files).into_iter().map(Result::unwrap);
        assert!(found.eq(files.iter().map(|file| file.len() as u64)));
    }

    #[test]
    fn a_stuck_file_takes_few_threads_spares_the_others_and_recovers() {
        let files = ["stuck".to_owned(), "fine".to_owned()];
        let (source, pool) = pool_over(&files);
        source.set_fault("stuck", Fault::Hangs);
        let many: Vec<String> = files.iter().cycle().take(200).cloned().collect();
        thread::scope(|scope| {
            for _ in 0..20 {
                scope.spawn(|| {
                    for pair in lengths(&pool, &many).chunks(2) {
                        let message = pair[0].as_ref().unwrap_err().to_string();
                        assert!(
                            message.ends_with("stuck: timed out: the file has not answered for 2s")
                        );
                        assert_eq!(pair[1].as_ref().unwrap(), &4);
                    }
                });
            }
        });
        let calls = source.state().calls.len();
        assert!(lengths(&pool, &files[..1])[0].is_err());
        assert_eq!(source.state().calls.len(), calls, "a stuck file is not tried again");
        assert_eq!(source.state().hanging, THREADS_PER_FILE);

        source.clear_faults();
        wait_until(|| lengths(&pool, &files).iter().all(Result::is_ok));
    }

    #[test]
    fn the_pool_is_bounded_and_says_so_when_it_is_full() {
        let files: Vec<String> =
            (0..MAX_THREADS + 50).map(|file| format!("mount/{file}")).collect();
        let (source, pool) = pool_over(&files);
        source.set_fault("mount", Fault::Hangs);
        let results = lengths(&pool, &files);
        assert!(results.iter().all(Result::is_err));
        let last = results.last().unwrap().as_ref().unwrap_err().to_string();
        assert!(last.contains("all 256 threads are waiting for other files"), "{last}");
        assert_eq!(source.state().hanging, MAX_THREADS);

        source.clear_faults();
        wait_until(|| lengths(&pool, &files).iter().all(Result::is_ok));
    }

    #[test]
    fn a_long_read_that_keeps_answering_does_not_time_out() {
        let (_, pool) = pool_over(&["slow".into()]);
        let job: Job<()> = Box::new(|source, file| {
            let (file, start) = (source.open(file).unwrap(), Instant::now());
            while start.elapsed() < TIMEOUT + 3 * STALL {
                thread::sleep(Duration::from_millis(10));
                file.read_at(&mut [0], 0).unwrap();
            }
        });
        assert!(pool.run_all([(path("slow"), job)].into_iter())[0].is_ok());
    }
}
