//! Runs a query for Python: without the GIL, open to Ctrl-C, and with its errors as exceptions.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{io, panic, thread};

use anyhow::{Result, ensure};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use scopeboard::query::load::Loader;
use scopeboard_reader::Store;

const SIGNAL_INTERVAL: Duration = Duration::from_millis(20);
/// As much as the commands have on their main thread.
const STACK_BYTES: usize = 8 << 20;
/// How long to wait for reading threads that have been told to stop.
const JOIN_TIMEOUT: Duration = Duration::from_secs(1);

/// Set once a signal's handler has raised, and nobody waits for the result.
#[derive(Default)]
pub(crate) struct Interrupted(AtomicBool);

impl Interrupted {
    pub fn check(&self) -> Result<()> {
        ensure!(!self.0.load(Ordering::Relaxed), "interrupted");
        Ok(())
    }
}

/// Runs `work` on a thread of its own, since a read can hang. After a signal this returns at once,
/// and the thread ends at its next check.
pub(crate) fn run<T: Send + 'static>(
    py: Python<'_>,
    work: impl FnOnce(&Interrupted) -> Result<T> + Send + 'static,
) -> PyResult<T> {
    let interrupted = Arc::<Interrupted>::default();
    let (running, ended) = mpsc::channel::<()>();
    let seen = interrupted.clone();
    let worker = thread::Builder::new().stack_size(STACK_BYTES).spawn(move || {
        let _running = running;
        work(&seen)
    })?;
    py.detach(move || {
        while ended.recv_timeout(SIGNAL_INTERVAL) == Err(RecvTimeoutError::Timeout) {
            Python::try_attach(|py| py.check_signals())
                .transpose()
                .inspect_err(|_| interrupted.0.store(true, Ordering::Relaxed))?;
        }
        worker.join().unwrap_or_else(|cause| panic::resume_unwind(cause)).map_err(exception)
    })
}

/// The subclass of `OSError` that fits a failed call to the system, and otherwise `ValueError`.
fn exception(error: anyhow::Error) -> PyErr {
    let message = format!("{error:#}");
    let failed_call = match error.downcast_ref() {
        Some(scopeboard_graph::Error::Read(cause)) => Some(cause),
        _ => error.downcast_ref::<io::Error>(),
    };
    match failed_call.map(io::Error::kind) {
        None | Some(io::ErrorKind::InvalidInput) => PyValueError::new_err(message),
        Some(kind) => io::Error::new(kind, message).into(),
    }
}

/// Reads the logs, and ends the threads that read them.
pub(crate) fn load(loader: Loader, interrupted: &Interrupted) -> Result<Arc<Store>> {
    let (store, ingest) = loader.once()?;
    while !store.wait_until_loaded(SIGNAL_INTERVAL).loaded {
        interrupted.check()?;
    }
    ingest.join(JOIN_TIMEOUT);
    Ok(store)
}
