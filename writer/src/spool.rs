//! A bounded queue of bytes that a background thread drains into a file.

use std::io::{self, Write};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

/// How long bytes wait for company before they are written, and the pause between retries.
const LINGER: Duration = Duration::from_millis(10);
/// A queue of this size is written at once, and makes callers wait.
const FULL: usize = 1 << 20;

pub(crate) struct Spool {
    shared: Arc<Shared>,
    thread: Option<JoinHandle<()>>,
}

#[derive(Default)]
struct Shared {
    state: Mutex<State>,
    /// Wakes the thread.
    work: Condvar,
    /// Wakes callers after each attempt to write.
    attempted: Condvar,
}

#[derive(Default)]
struct State {
    queue: Vec<u8>,
    /// Attempts to write that have taken the queue, and those that have ended.
    begun: u64,
    ended: u64,
    /// Why the last attempt failed, if it did.
    failure: Option<io::Error>,
    hurry: bool,
    closing: bool,
}

impl State {
    fn status(&self) -> io::Result<()> {
        match &self.failure {
            Some(error) => Err(io::Error::new(error.kind(), error.to_string())),
            None => Ok(()),
        }
    }

    fn urgent(&self) -> bool {
        self.hurry || self.closing || (self.queue.len() >= FULL && self.failure.is_none())
    }
}

impl Spool {
    pub fn new(sink: impl Write + Send + 'static) -> io::Result<Self> {
        let shared = Arc::new(Shared::default());
        let thread = thread::Builder::new().name("event-writer".into()).spawn({
            let shared = Arc::clone(&shared);
            move || shared.drain_into(sink)
        })?;
        Ok(Self { shared, thread: Some(thread) })
    }

    /// Lets `append` add to the queue, unless writing is failing.
    pub fn push(&self, append: impl FnOnce(&mut Vec<u8>)) -> io::Result<()> {
        let mut state = self.shared.wait(&self.shared.attempted, self.shared.lock(), |state| {
            state.queue.len() >= FULL && state.failure.is_none()
        });
        state.status()?;
        let was_empty = state.queue.is_empty();
        append(&mut state.queue);
        if was_empty || state.urgent() {
            self.shared.work.notify_one();
        }
        Ok(())
    }

    /// Waits for an attempt to write everything pushed so far, and gives its result.
    pub fn flush(&self) -> io::Result<()> {
        let mut state = self.shared.lock();
        let next = state.begun + 1;
        state.hurry = true;
        self.shared.work.notify_one();
        self.shared.wait(&self.shared.attempted, state, |state| state.ended < next).status()
    }

    /// Makes a last attempt to write and ends the thread. Closing again does nothing.
    pub fn close(&mut self) -> io::Result<()> {
        let Some(thread) = self.thread.take() else { return Ok(()) };
        self.shared.lock().closing = true;
        self.shared.work.notify_one();
        thread.join().map_err(|_| io::Error::other("the writing thread panicked"))?;
        self.shared.lock().status()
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

    fn drain_into(&self, mut sink: impl Write) {
        // What a failed attempt leaves here goes out first, so a torn record gets finished.
        let mut unwritten = Vec::new();
        loop {
            let state = self.wait(&self.work, self.lock(), |state| {
                state.queue.is_empty() && unwritten.is_empty() && !state.urgent()
            });
            let (mut state, _) = self
                .work
                .wait_timeout_while(state, LINGER, |state| !state.urgent())
                .unwrap_or_else(PoisonError::into_inner);
            unwritten.append(&mut state.queue);
            state.begun += 1;
            state.hurry = false;
            let last = state.closing;
            drop(state);

            let failure = write_front(&mut sink, &mut unwritten).err();

            let mut state = self.lock();
            state.failure = failure;
            state.ended += 1;
            self.attempted.notify_all();
            if last {
                return;
            }
        }
    }
}

/// Like `write_all`, but removes from `bytes` exactly what was written.
fn write_front(sink: &mut impl Write, bytes: &mut Vec<u8>) -> io::Result<()> {
    let mut rest = bytes.as_slice();
    let result = loop {
        if rest.is_empty() {
            break Ok(());
        }
        match sink.write(rest) {
            Ok(0) => break Err(io::ErrorKind::WriteZero.into()),
            Ok(count) => rest = &rest[count..],
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => break Err(error),
        }
    };
    bytes.drain(..bytes.len() - rest.len());
    result
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Holds as many bytes as its capacity says, and no more.
    #[derive(Clone, Default)]
    struct Disk(Arc<Mutex<(Vec<u8>, usize)>>);

    impl Disk {
        fn resize(&self, capacity: usize) {
            self.0.lock().unwrap().1 = capacity;
        }

        fn content(&self) -> Vec<u8> {
            self.0.lock().unwrap().0.clone()
        }
    }

    impl Write for Disk {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            let (content, capacity) = &mut *self.0.lock().unwrap();
            let count = bytes.len().min(*capacity - content.len());
            content.extend(&bytes[..count]);
            if count == 0 { Err(io::ErrorKind::StorageFull.into()) } else { Ok(count) }
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }

    #[test]
    fn a_full_disk_is_reported_and_loses_nothing_that_was_taken() {
        let disk = Disk::default();
        disk.resize(3);
        let mut spool = Spool::new(disk.clone()).unwrap();
        spool.push(|queue| queue.extend(b"first")).unwrap();
        assert_eq!(spool.flush().unwrap_err().kind(), io::ErrorKind::StorageFull);
        let refused = spool.push(|queue| queue.extend(b"refused"));
        assert_eq!(refused.unwrap_err().kind(), io::ErrorKind::StorageFull);

        disk.resize(100);
        spool.flush().unwrap();
        spool.push(|queue| queue.extend(b" second")).unwrap();
        spool.close().unwrap();
        assert_eq!(disk.content(), b"first second");
    }

    #[test]
    fn closing_reports_what_could_not_be_written() {
        let mut spool = Spool::new(Disk::default()).unwrap();
        spool.push(|queue| queue.push(1)).unwrap();
        assert_eq!(spool.close().unwrap_err().kind(), io::ErrorKind::StorageFull);
    }

    #[test]
    fn the_queue_stays_bounded() {
        let disk = Disk::default();
        disk.resize(usize::MAX);
        let mut spool = Spool::new(disk.clone()).unwrap();
        for _ in 0..64 {
            let append = |queue: &mut Vec<u8>| {
                assert!(queue.len() < FULL);
                queue.resize(queue.len() + FULL / 4, 7);
            };
            spool.push(append).unwrap();
        }
        spool.close().unwrap();
        assert_eq!(disk.content().len(), 16 * FULL);
    }
}
