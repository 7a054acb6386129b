//! A bounded queue of records that a background thread drains into a file.

#[cfg(test)]
mod tests;

use std::io::{self, Write};
use std::mem;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use crate::record;

/// How long records are collected into one batch before a write, and the pause between retries.
const BATCH_DELAY: Duration = Duration::from_millis(10);
/// At this size, the queue is written immediately and callers block.
const QUEUE_LIMIT: usize = 1 << 20;

/// What happens to calls while the file cannot be written.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum OnFailure {
    #[default]
    Report,
    /// Calls succeed. Records are queued while there is space, and otherwise dropped and counted.
    Drop,
}

/// The number of records that were never written, and the last write error.
pub(crate) struct Loss {
    pub records: u64,
    pub cause: io::Error,
}

pub(crate) struct Spool {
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
        let was_empty = state.queue.is_empty();
        record::append_with(&mut state.queue, encode);
        if was_empty || state.must_block() {
            shared.work.notify_one();
        }
        Ok(())
    }

    /// Waits for an attempt to write everything pushed so far, and returns its result.
    pub fn flush(&self) -> io::Result<()> {
        let mut state = self.shared.lock();
        let next = state.begun + 1;
        state.flush_requested = true;
        self.shared.work.notify_one();
        self.status(&self.shared.wait(&self.shared.progress, state, |state| state.ended < next))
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

/// Complete records that are being written, and how many of their bytes are in the file.
#[derive(Default)]
struct Batch {
    bytes: Vec<u8>,
    written: usize,
}

impl Batch {
    /// Like `write_all`, but can resume after a failure. Success empties the batch.
    fn write_to(&mut self, sink: &mut impl Write) -> io::Result<()> {
        while self.written < self.bytes.len() {
            match sink.write(&self.bytes[self.written..]) {
                Ok(0) => return Err(io::ErrorKind::WriteZero.into()),
                Ok(count) => self.written += count,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        self.written = 0;
        self.bytes.clear();
        // Release the memory of an unusually large event.
        self.bytes.shrink_to(2 * QUEUE_LIMIT);
        Ok(())
    }
}

/// How many of these records end after `offset`.
fn records_past(records: &[u8], offset: usize) -> u64 {
    let (mut end, mut count) = (0, 0);
    while let Some(&length) = records[end..].first_chunk() {
        end += record::HEADER + u64::from_le_bytes(length) as usize + record::FOOTER;
        count += u64::from(end > offset);
    }
    count
}
