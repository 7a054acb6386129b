//! A bounded queue of records that a background thread drains into a file.

mod batch;
#[cfg(test)]
mod tests;

use std::io::{self, Write};
use std::mem;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use self::batch::{Batch, records_past};
use crate::record;

/// How long records are collected into one batch before a write, and the pause between retries.
const BATCH_DELAY: Duration = Duration::from_millis(10);
/// At this size, the queue is written immediately and callers block.
const QUEUE_LIMIT: usize = 1 << 20;

/// What happens to calls while the file cannot be written.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum OnFailure {
    #[default]
    Report,
    /// Calls succeed. Records are queued while there is space, and otherwise dropped and counted.
    Drop,
}

/// The number of records that were never written, and the last write error.
pub struct Loss {
    pub records: u64,
    pub cause: io::Error,
}

pub struct Spool {
    shared: Arc<Shared>,
    on_failure: OnFailure,
    /// The background thread, which returns the number of records that it could not write.
    thread: Option<JoinHandle<u64>>,
}

#[derive(Default)]
struct Shared {
    state: Mutex<State>,
    /// Wakes the background thread.
    work: Condvar,
    /// Wakes callers when the background thread empties the queue, and after each write attempt.
    progress: Condvar,
}

#[derive(Default)]
struct State {
    queue: Vec<u8>,
    /// The numbers of write attempts that have begun and that have ended.
    begun: u64,
    ended: u64,
    /// Whether the last attempt failed. `cause` is the error of the most recent attempt that
    /// failed.
    failing: bool,
    cause: Option<io::Error>,
    dropped: u64,
    flush_requested: bool,
    closing: bool,
}

impl State {
    fn is_urgent(&self) -> bool {
        self.flush_requested || self.closing || self.must_block()
    }

    fn must_block(&self) -> bool {
        self.queue.len() >= QUEUE_LIMIT && !self.failing
    }
}

impl Spool {
    pub fn new(sink: impl Write + Send + 'static, on_failure: OnFailure) -> io::Result<Self> {
        let shared = Arc::new(Shared::default());
        let thread = thread::Builder::new().name("event-writer".into()).spawn({
            let shared = Arc::clone(&shared);
            move || shared.drain_into(sink)
        })?;
        Ok(Self { shared, on_failure, thread: Some(thread) })
    }

    pub fn on_failure(&self) -> OnFailure {
        self.on_failure
    }

    pub fn dropped(&self) -> u64 {
        self.shared.lock().dropped
    }

    /// Queues a record, whose payload `encode` appends.
    pub fn push(&self, encode: impl FnOnce(&mut Vec<u8>)) -> io::Result<()> {
        let shared = &*self.shared;
        let mut state = shared.wait(&shared.progress, shared.lock(), |state| state.must_block());
        self.status(&state)?;
        if state.queue.len() >= QUEUE_LIMIT {
            state.dropped += 1;
            return Ok(());
        }
        shared.append(&mut state, encode);
        Ok(())
    }

    /// Like [`push`](Self::push), but returns `false` and does nothing if the call would block or
    /// the file cannot be written.
    #[inline]
    pub fn try_push(&self, encode: impl FnOnce(&mut Vec<u8>)) -> bool {
        let mut state = self.shared.lock();
        let is_ready = state.queue.len() < QUEUE_LIMIT && !state.failing;
        if is_ready {
            self.shared.append(&mut state, encode);
        }
        is_ready
    }

    /// Waits until [`push`](Self::push) would not block. Returns `false` after `timeout`.
    pub fn wait_for_room(&self, timeout: Duration) -> bool {
        self.shared.wait_for_progress(timeout, |state| state.must_block())
    }

    /// Waits for an attempt to write everything pushed so far, and returns its result.
    pub fn flush(&self) -> io::Result<()> {
        let (shared, attempt) = (&*self.shared, self.begin_flush());
        self.status(&shared.wait(&shared.progress, shared.lock(), |state| state.ended < attempt))
    }

    /// Asks for an attempt to write everything pushed so far, and returns the attempt's number.
    pub fn begin_flush(&self) -> u64 {
        let mut state = self.shared.lock();
        state.flush_requested = true;
        self.shared.work.notify_one();
        state.begun + 1
    }

    /// Waits until that attempt has ended. Returns `false` after `timeout`.
    pub fn wait_for_flush(&self, attempt: u64, timeout: Duration) -> bool {
        self.shared.wait_for_progress(timeout, |state| state.ended < attempt)
    }

    /// Why the most recent attempt that failed did so.
    pub fn last_failure(&self) -> Option<String> {
        self.shared.lock().cause.as_ref().map(io::Error::to_string)
    }

    /// Makes a last attempt to write and ends the thread. Closing again does nothing.
    pub fn close(&mut self) -> Option<Loss> {
        let thread = self.thread.take()?;
        self.shared.lock().closing = true;
        self.shared.work.notify_one();
        let unwritten = thread.join().expect("the writing thread does not panic");
        let mut state = self.shared.lock();
        let records = unwritten + state.dropped;
        state.cause.take().filter(|_| records > 0).map(|cause| Loss { records, cause })
    }

    fn status(&self, state: &State) -> io::Result<()> {
        match &state.cause {
            Some(cause) if state.failing && self.on_failure == OnFailure::Report => {
                Err(io::Error::new(cause.kind(), cause.to_string()))
            }
            _ => Ok(()),
        }
    }
}

// The state is valid between any two statements, so a poisoned lock is safe to use.
impl Shared {
    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn wait<'a>(
        &self,
        signal: &Condvar,
        state: MutexGuard<'a, State>,
        blocked: impl FnMut(&mut State) -> bool,
    ) -> MutexGuard<'a, State> {
        signal.wait_while(state, blocked).unwrap_or_else(PoisonError::into_inner)
    }

    fn wait_for_progress(
        &self,
        timeout: Duration,
        blocked: impl FnMut(&mut State) -> bool,
    ) -> bool {
        let waited = self.progress.wait_timeout_while(self.lock(), timeout, blocked);
        !waited.unwrap_or_else(PoisonError::into_inner).1.timed_out()
    }

    #[inline]
    fn append(&self, state: &mut State, encode: impl FnOnce(&mut Vec<u8>)) {
        let was_empty = state.queue.is_empty();
        record::append_with(&mut state.queue, encode);
        if was_empty || state.must_block() {
            self.work.notify_one();
        }
    }

    fn drain_into(&self, mut sink: impl Write) -> u64 {
        let mut batch = Batch::default();
        loop {
            let state = self.wait(&self.work, self.lock(), |state| {
                state.queue.is_empty() && !state.failing && !state.is_urgent()
            });
            let (mut state, _) = self
                .work
                .wait_timeout_while(state, BATCH_DELAY, |state| !state.is_urgent())
                .unwrap_or_else(PoisonError::into_inner);
            state.begun += 1;
            state.flush_requested = false;
            let last = state.closing;
            drop(state);

            // The rest of a failed batch is written first, which completes any partly written
            // record.
            let outcome = batch.write_to(&mut sink).and_then(|()| {
                mem::swap(&mut batch.bytes, &mut self.lock().queue);
                self.progress.notify_all();
                batch.write_to(&mut sink)
            });

            let mut state = self.lock();
            state.failing = outcome.is_err();
            state.cause = outcome.err().or(state.cause.take());
            state.ended += 1;
            self.progress.notify_all();
            if last {
                return records_past(&batch.bytes, batch.written) + records_past(&state.queue, 0);
            }
        }
    }
}
