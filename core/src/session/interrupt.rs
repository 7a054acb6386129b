//! Lets the thread that started a run stop it between two ops.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use rayon::ThreadPool;

use crate::kernel::Threads;

/// Whether to stop. Only the thread that started the run calls it, as Python's signals require.
pub(super) type Interrupt = Box<dyn Fn() -> bool + Send>;

const INTERVAL: Duration = Duration::from_millis(50);

/// Calls `work`, in the pool if there is one. Its argument says whether it should stop.
pub(super) fn run<T: Send>(
    interrupt: Option<&Interrupt>,
    pool: Option<&ThreadPool>,
    work: impl FnOnce(&mut dyn FnMut() -> bool) -> T + Send,
) -> T {
    match (interrupt, pool) {
        (None, None) => work(&mut || false),
        (None, Some(pool)) => Threads::awake_during(pool, || work(&mut || false)),
        (Some(interrupt), None) => {
            let mut asked = Instant::now();
            work(&mut || {
                let is_due = asked.elapsed() >= INTERVAL;
                if is_due {
                    asked = Instant::now();
                }
                is_due && interrupt()
            })
        }
        (Some(interrupt), Some(pool)) => {
            let (stopped, mut result) = (&AtomicBool::new(false), None);
            let (running, finished) = mpsc::channel::<()>();
            pool.in_place_scope(|scope| {
                scope.spawn(|_| {
                    let _running = running;
                    let work = || work(&mut || stopped.load(Ordering::Relaxed));
                    result = Some(Threads::awake_during(pool, work));
                });
                while finished.recv_timeout(INTERVAL) == Err(RecvTimeoutError::Timeout) {
                    stopped.fetch_or(interrupt(), Ordering::Relaxed);
                }
            });
            result.expect("a scope waits for its work")
        }
    }
}
