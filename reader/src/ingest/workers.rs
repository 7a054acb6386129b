//! The threads that run the scheduler's jobs, tick its clock and pass it notifications.
//!
//! One lock guards the scheduler, and no source is called with that lock held. The sink is, so
//! ingest's lock comes before the store's.

use std::path::PathBuf;
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};
use std::{io, mem, thread};

use super::options::{Follow, Options};
use super::polling::Now;
use super::scheduler::Scheduler;
use super::tree::Tree;
use super::update::Sink;
use super::watcher::{Message, Watcher};
use crate::cache::Cache;
use crate::contents::Memory;
use crate::format::Budget;
use crate::source::Source;
use crate::storage::Logdir;

/// Each stalled job holds a thread and perhaps a file handle, so their replacements are limited.
const MAX_EXTRA_THREADS: usize = 128;
const TICK: Duration = Duration::from_millis(100);

/// Keeps a store up to date in the background, until it is dropped.
pub struct Ingest(Arc<Shared>);

struct Shared {
    source: Arc<dyn Source>,
    options: Options,
    state: Mutex<State>,
    has_work: Condvar,
}

struct State {
    scheduler: Scheduler,
    workers: usize,
    /// Threads that are decoding, including those that help with a large file.
    busy_threads: usize,
    stalled_jobs: usize,
    stopped: bool,
    threads: Vec<JoinHandle<()>>,
}

impl Ingest {
    pub(crate) fn start(
        source: Arc<dyn Source>,
        logdir: Logdir,
        options: Options,
        memory: Arc<Memory>,
        sink: Arc<dyn Sink>,
    ) -> io::Result<Self> {
        let watcher =
            (options.follow == Follow::PollAndNotify).then(|| Watcher::new(logdir.formats));
        let handle = watcher.as_ref().map(Watcher::handle).unwrap_or_default();
        let cache = Cache::new(&logdir, &options.cache, memory);
        let tree = Tree::new(logdir, options.exclude.clone(), cache, sink, handle);
        let scheduler = Scheduler::new(tree, &options, Instant::now());
        let (workers, busy_threads, stalled_jobs, stopped, threads) = Default::default();
        let state = State { scheduler, workers, busy_threads, stalled_jobs, stopped, threads };
        let shared = Shared { source, options, state: state.into(), has_work: Condvar::new() };
        let ingest = Self(Arc::new(shared));
        let shared = &ingest.0;
        shared.spawn_workers(&mut shared.lock())?;
        shared.spawn(&mut shared.lock(), "ingest-timer", Shared::run_timer)?;
        if let Some(watcher) = watcher {
            let watch = |shared: &Arc<Shared>| watcher.run(|paths| shared.notify(paths));
            shared.spawn(&mut shared.lock(), "ingest-watcher", watch)?;
        }
        Ok(ingest)
    }

    /// Stops, and waits for the threads to end. One that is stuck for `timeout` is left behind.
    pub fn join(self, timeout: Duration) {
        let (shared, deadline) = (self.0.clone(), Instant::now() + timeout);
        drop(self);
        let threads = mem::take(&mut shared.lock().threads);
        for thread in threads {
            thread.thread().unpark();
            while !thread.is_finished() && Instant::now() < deadline {
                thread::sleep(Duration::from_micros(200));
            }
            if thread.is_finished() {
                // A panic has been printed already.
                let _ = thread.join();
            }
        }
    }
}

impl Drop for Ingest {
    /// Does not wait for the threads, since one may be stuck in the source.
    fn drop(&mut self) {
        let mut state = self.0.lock();
        state.stopped = true;
        state.scheduler.tree.watcher.send(Message::Stop);
        self.0.has_work.notify_all();
    }
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("nothing panics while it holds ingest's lock")
    }

    fn spawn(
        self: &Arc<Self>,
        state: &mut State,
        name: &str,
        work: impl FnOnce(&Arc<Self>) + Send + 'static,
    ) -> io::Result<()> {
        let shared = Arc::clone(self);
        state.threads.retain(|thread| !thread.is_finished());
        state.threads.push(thread::Builder::new().name(name.into()).spawn(move || work(&shared))?);
        Ok(())
    }

    /// Two threads replace each stalled one, so that many hanging paths in a row are soon passed.
    fn workers_wanted(&self, state: &State) -> usize {
        self.options.threads.get() + (2 * state.stalled_jobs).min(MAX_EXTRA_THREADS)
    }

    fn spawn_workers(self: &Arc<Self>, state: &mut State) -> io::Result<()> {
        while state.workers < self.workers_wanted(state) {
            self.spawn(state, "ingest", |shared| shared.run_worker())?;
            state.workers += 1;
        }
        Ok(())
    }

    fn run_worker(&self) {
        let mut state = self.lock();
        while !state.stopped && state.workers <= self.workers_wanted(&state) {
            let Some(job) = state.scheduler.next_job(Instant::now()) else {
                let woken = self.has_work.wait(state);
                state = woken.expect("nothing panics while it holds ingest's lock");
                continue;
            };
            let threads = if state.scheduler.tree.has_work() {
                self.has_work.notify_one();
                1
            } else {
                self.options.threads.get().saturating_sub(state.busy_threads).max(1)
            };
            state.busy_threads += threads;
            drop(state);
            let budget = Budget { threads, bytes_per_thread: self.options.range_bytes };
            let finished = job.run(&*self.source, budget);
            state = self.lock();
            state.busy_threads -= threads;
            state.scheduler.finish(finished, Instant::now());
        }
        state.workers -= 1;
        self.has_work.notify_one();
    }

    fn run_timer(self: &Arc<Self>) {
        loop {
            thread::park_timeout(TICK.min(self.options.poll_period));
            let follows = self.options.follow != Follow::No;
            let changed = if follows { self.source.changed_folders() } else { Vec::new() };
            let mut state = self.lock();
            if state.stopped {
                return;
            }
            changed.iter().for_each(|folder| state.scheduler.tree.notify(folder));
            state.stalled_jobs = state.scheduler.tick(Now::read());
            // If the system refuses a thread, the others go on, and the next tick tries again.
            let _ = self.spawn_workers(&mut state);
            self.wake_a_worker(&state);
        }
    }

    fn notify(&self, paths: &mut dyn Iterator<Item = PathBuf>) {
        let mut state = self.lock();
        paths.for_each(|path| state.scheduler.tree.notify(&path));
        self.wake_a_worker(&state);
    }

    fn wake_a_worker(&self, state: &State) {
        if state.scheduler.tree.has_work() {
            self.has_work.notify_one();
        }
    }
}
