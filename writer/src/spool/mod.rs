//! A bounded queue of records that a background thread drains into a file.

#[cfg(test)]
mod tests;

use std::io::{self, Write};
use std::mem;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use crate::record;

/// How long records wait for company before they are written, and the pause between retries.
const LINGER: Duration = Duration::from_millis(10);
/// A queue of this many bytes is written at once, and makes callers wait.
const FULL: usize = 1 << 20;

/// What callers get while the file cannot be written.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum OnFailure {
    #[default]
    Report,
    /// No error. Their records are queued while there is room, and otherwise counted.
    Drop,
}

/// The records that never reached the file, and the last reason.
pub(crate) struct Loss {
    pub records: u64,
    pub cause: io::Error,
}

pub(crate) struct Spool {
    shared: Arc<Shared>,
    on_failure: OnFailure,
    /// It ends with the number of records that it could not write.
    thread: Option<JoinHandle<u64>>,
}

#[derive(Default)]
struct Shared {
    state: Mutex<State>,
    /// Wakes the thread.
    work: Condvar,
    /// Wakes callers when the queue is taken, and after each attempt to write.
    progress: Condvar,
}

#[derive(Default)]
struct State {
    queue: Vec<u8>,
    /// Attempts to write that have begun, and those that have ended.
    begun: u64,
    ended: u64,
    /// Whether the last attempt failed, and why the last one to fail did.
    failing: bool,
    cause: Option<io::Error>,
    dropped: u64,
    hurry: bool,
    closing: bool,
}

impl State {
    fn urgent(&self) -> bool {
        self.hurry || self.closing || self.must_wait()
    }

    fn must_wait(&self) -> bool {
        self.queue.len() >= FULL && !self.failing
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
        let mut state = shared.wait(&shared.progress, shared.lock(), |state| state.must_wait());
        self.status(&state)?;
        if state.queue.len() >= FULL {
            state.dropped += 1;
            return Ok(());
        }
        let was_empty = state.queue.is_empty();
        record::append_with(&mut state.queue, encode);
        if was_empty || state.must_wait() {
            shared.work.notify_one();
        }
        Ok(())
    }

    /// Waits for an attempt to write everything pushed so far, and gives its result.
    pub fn flush(&self) -> io::Result<()> {
        let mut state = self.shared.lock();
        let next = state.begun + 1;
        state.hurry = true;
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
                state.queue.is_empty() && !state.failing && !state.urgent()
            });
            let (mut state, _) = self
                .work
                .wait_timeout_while(state, LINGER, |state| !state.urgent())
                .unwrap_or_else(PoisonError::into_inner);
            state.begun += 1;
            state.hurry = false;
            let last = state.closing;
            drop(state);

            // What a failed attempt left goes out first, so a torn record gets finished.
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

/// Whole records, on their way to the file.
#[derive(Default)]
struct Batch {
    bytes: Vec<u8>,
    written: usize,
}

impl Batch {
    /// Like `write_all`, but after a failure it knows where to go on. Success empties the batch.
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
        // One huge event must not keep its memory for good.
        self.bytes.shrink_to(2 * FULL);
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
