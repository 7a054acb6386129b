//! Decides when each folder is listed and each file is read, and runs those jobs on a few threads.
//!
//! Polling is the truth, as network file systems send no notifications and watches run out; a
//! notification only says to look now. One lock guards the [`Tree`], and no source is called with
//! it held. The sink is, so ingest's lock comes before the store's.

mod hints;
mod job;
mod node;
mod queue;
mod rounds;
mod tree;

use std::num::NonZero;
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::time::{Duration, Instant};
use std::{io, thread};

use globset::GlobSet;

use self::hints::Watcher;
use self::rounds::Rounds;
use self::tree::Tree;
use super::Sink;
use super::decode::Plan;
use crate::source::{Logdir, Source};

/// A job that the source has not answered for this long no longer counts against `threads`.
const STALL: Duration = Duration::from_millis(300);
/// Stalled jobs each hold a thread and perhaps a handle, so there is a limit to them.
const MAX_EXTRA_THREADS: usize = 128;
const TICK: Duration = Duration::from_millis(100);

/// Whether, and how, changes are followed once the files are loaded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Follow {
    No,
    Poll,
    PollAndNotify,
}

#[derive(Clone)]
pub struct Options {
    pub follow: Follow,
    pub threads: NonZero<usize>,
    /// Files and folders whose name, or path below the logdir, matches are left alone.
    pub exclude: GlobSet,
    /// Says which runs are worth reading, by name.
    pub wanted: Arc<dyn Fn(&str) -> bool + Send + Sync>,
    /// A path that has not answered for this long is reported as failing.
    pub patience: Duration,
    /// The least time between two polls of a path.
    pub poll_period: Duration,
    /// How much of a file one thread decodes before other files get their turn.
    pub range_bytes: u64,
}

impl Options {
    pub fn new(follow: Follow) -> Self {
        let cores = thread::available_parallelism().map_or(1, NonZero::get);
        Self {
            follow,
            // Login nodes have many cores and many users.
            threads: NonZero::new(cores.clamp(2, 8)).expect("it is at least two"),
            exclude: GlobSet::empty(),
            wanted: Arc::new(|_| true),
            // Giving up is final for a command, and only a mark for the server.
            patience: Duration::from_secs(if follow == Follow::No { 30 } else { 5 }),
            poll_period: Duration::from_secs(1),
            range_bytes: 16 << 20,
        }
    }
}

/// Feeds a sink in the background until it is dropped.
pub struct Ingest(Arc<Shared>);

struct Shared {
    source: Arc<dyn Source>,
    options: Options,
    state: Mutex<State>,
    work: Condvar,
}

struct State {
    tree: Tree,
    workers: usize,
    /// Threads that are decoding, a large file's extra lanes included.
    lanes_in_use: usize,
    stalled: usize,
    stopped: bool,
}

impl Ingest {
    pub fn start(
        source: Arc<dyn Source>,
        logdir: Logdir,
        options: Options,
        sink: Arc<dyn Sink>,
    ) -> io::Result<Self> {
        let (watcher, watches) =
            (options.follow == Follow::PollAndNotify).then(Watcher::new).unzip();
        let tree = Tree::new(logdir, options.clone(), sink, watches);
        let state = State { tree, workers: 0, lanes_in_use: 0, stalled: 0, stopped: false };
        let ingest =
            Self(Arc::new(Shared { source, options, state: state.into(), work: Condvar::new() }));
        let shared = &ingest.0;
        shared.hire(&mut shared.lock())?;
        shared.spawn("ingest-clock", Shared::keep_time)?;
        if let Some(watcher) = watcher {
            shared.spawn("ingest-hints", |shared| watcher.run(|paths| shared.hint(paths)))?;
        }
        Ok(ingest)
    }
}

impl Drop for Ingest {
    /// Does not wait for the threads, since one may be stuck in the source.
    fn drop(&mut self) {
        let mut state = self.0.lock();
        state.stopped = true;
        state.tree.stop_watching();
        self.0.work.notify_all();
    }
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("nothing panics while it holds ingest's lock")
    }

    fn spawn(
        self: &Arc<Self>,
        name: &str,
        work: impl FnOnce(&Arc<Self>) + Send + 'static,
    ) -> io::Result<()> {
        let shared = Arc::clone(self);
        thread::Builder::new().name(name.into()).spawn(move || work(&shared)).map(drop)
    }

    /// Two threads stand in for each stalled one, so that a run of hanging paths is soon passed.
    fn workers_wanted(&self, state: &State) -> usize {
        self.options.threads.get() + (2 * state.stalled).min(MAX_EXTRA_THREADS)
    }

    fn hire(self: &Arc<Self>, state: &mut State) -> io::Result<()> {
        while state.workers < self.workers_wanted(state) {
            self.spawn("ingest", |shared| shared.work())?;
            state.workers += 1;
        }
        Ok(())
    }

    fn work(&self) {
        let mut state = self.lock();
        while !state.stopped && state.workers <= self.workers_wanted(&state) {
            let Some(job) = state.tree.next_job() else {
                state = self.work.wait(state).expect("nothing panics while it holds ingest's lock");
                continue;
            };
            let lanes = if state.tree.has_work() {
                self.work.notify_one();
                1
            } else {
                self.options.threads.get().saturating_sub(state.lanes_in_use).max(1)
            };
            state.lanes_in_use += lanes;
            drop(state);
            let done =
                job.run(&*self.source, Plan { lanes, range_bytes: self.options.range_bytes });
            state = self.lock();
            state.lanes_in_use -= lanes;
            state.tree.finish(done);
        }
        state.workers -= 1;
        self.work.notify_one();
    }

    fn keep_time(self: &Arc<Self>) {
        let mut rounds = Rounds::new(self.options.poll_period);
        loop {
            thread::sleep(TICK.min(self.options.poll_period));
            let mut state = self.lock();
            if state.stopped {
                return;
            }
            let now = Instant::now();
            if self.options.follow != Follow::No {
                rounds.start_due(now, &mut state.tree);
            }
            state.stalled = state.tree.check_running(now);
            state.tree.report_progress();
            // With no thread to be had, the ones there are go on, and the next tick tries again.
            let _ = self.hire(&mut state);
            self.wake(&state);
        }
    }

    fn hint(&self, paths: &mut dyn Iterator<Item = std::path::PathBuf>) {
        let mut state = self.lock();
        paths.for_each(|path| state.tree.hint(&path));
        self.wake(&state);
    }

    fn wake(&self, state: &State) {
        if state.tree.has_work() {
            self.work.notify_one();
        }
    }
}
