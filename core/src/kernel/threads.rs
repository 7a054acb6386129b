//! Divides the work of one kernel among threads.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use rayon::{ThreadPool, ThreadPoolBuilder, Yield};

/// Work below this, in rough multiply-adds or copied elements, is not worth waking a thread for.
const MIN_PARALLEL_COST: usize = 1 << 15;
/// During a run, an idle thread spins for this long before it sleeps.
const SPIN_TIME: Duration = Duration::from_millis(1);

pub(crate) struct Pool {
    threads: ThreadPool,
    process: u32,
}

impl Pool {
    /// `None` in a forked process, which has none of the threads.
    pub(crate) fn get(&self) -> Option<&ThreadPool> {
        let is_alive =
            self.threads.current_thread_index().is_some() || self.process == std::process::id();
        is_alive.then_some(&self.threads)
    }
}

/// The threads of a kernel. The default is only the calling thread.
#[derive(Default)]
pub(crate) struct Threads {
    pool: Option<Arc<Pool>>,
    used: AtomicBool,
}

impl Threads {
    /// A pool of `count` threads, or else the pool that all sessions share, with one thread per
    /// core. Returns `None` if no thread can be started, and the calling thread then does the work.
    pub(crate) fn pool(count: Option<usize>) -> Option<Arc<Pool>> {
        fn start(count: usize) -> Option<Arc<Pool>> {
            let builder = ThreadPoolBuilder::new().num_threads(count);
            let threads =
                builder.thread_name(|index| format!("scopeboard-{index}")).build().ok()?;
            Some(Arc::new(Pool { threads, process: std::process::id() }))
        }
        static SHARED: Mutex<Option<Arc<Pool>>> = Mutex::new(None);
        match count {
            None => {
                let mut shared = SHARED.lock().unwrap_or_else(PoisonError::into_inner);
                if shared.as_deref().and_then(Pool::get).is_none() {
                    // The threads of the old pool may have held its locks.
                    std::mem::forget(std::mem::replace(&mut *shared, start(0)));
                }
                shared.clone()
            }
            Some(0 | 1) => None,
            Some(count) => start(count),
        }
    }

    /// Calls `run` in the pool, and keeps the pool's other threads awake between ops. By default
    /// rayon lets threads sleep within microseconds, and waking them costs a tenth of a training
    /// step.
    pub(crate) fn awake_during<R: Send>(pool: &ThreadPool, run: impl FnOnce() -> R + Send) -> R {
        pool.install(|| {
            let (running, runner) = (Arc::new(()), rayon::current_thread_index());
            let watched = Arc::downgrade(&running);
            pool.spawn_broadcast(move |thread| {
                let mut worked = Instant::now();
                while Some(thread.index()) != runner
                    && watched.strong_count() > 0
                    && worked.elapsed() < SPIN_TIME
                {
                    match rayon::yield_now() {
                        Some(Yield::Executed) => worked = Instant::now(),
                        _ => std::thread::yield_now(),
                    }
                }
            });
            run()
        })
    }

    pub(crate) fn begin_run(&mut self, pool: Option<&Arc<Pool>>) {
        if self.pool.as_ref().map(Arc::as_ptr) != pool.map(Arc::as_ptr) {
            self.pool = pool.cloned();
        }
        self.used.store(false, Ordering::Relaxed);
    }

    /// Whether any work ran in parallel.
    pub(crate) fn used(&self) -> bool {
        self.used.load(Ordering::Relaxed)
    }

    pub(super) fn count(&self) -> usize {
        self.pool.as_ref().map_or(1, |pool| pool.threads.current_num_threads())
    }

    /// Runs both closures, in parallel if their total cost is high enough.
    pub(super) fn join(
        &self,
        cost: usize,
        a: &mut (dyn FnMut() + Send),
        b: &mut (dyn FnMut() + Send),
    ) {
        match self.pool.as_deref().filter(|_| cost >= 2 * MIN_PARALLEL_COST).and_then(Pool::get) {
            Some(pool) => {
                self.used.store(true, Ordering::Relaxed);
                pool.join(a, b);
            }
            _ => {
                a();
                b();
            }
        }
    }

    /// Calls `work` on each chunk of `items`, with the position where it starts. `cost` is for one item.
    pub(super) fn chunks<T: Send>(
        &self,
        items: &mut [T],
        chunk: usize,
        cost: usize,
        work: &(dyn Fn(usize, &mut [T]) + Sync),
    ) {
        self.halve(0, items, chunk.max(1), cost.max(1), work);
    }

    fn halve<T: Send>(
        &self,
        start: usize,
        items: &mut [T],
        chunk: usize,
        cost: usize,
        work: &(dyn Fn(usize, &mut [T]) + Sync),
    ) {
        let total = items.len().saturating_mul(cost);
        if items.len() <= chunk || total < 2 * MIN_PARALLEL_COST {
            for (index, items) in items.chunks_mut(chunk).enumerate() {
                work(start + index * chunk, items);
            }
            return;
        }
        let middle = items.len().div_ceil(chunk) / 2 * chunk;
        let (left, right) = items.split_at_mut(middle);
        self.join(total, &mut || self.halve(start, left, chunk, cost, work), &mut || {
            self.halve(start + middle, right, chunk, cost, work)
        });
    }
}
