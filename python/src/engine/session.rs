//! Runs a graph. Every call releases the GIL, since it may wait for another thread's run.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use pyo3::prelude::*;
use scopeboard_core::{Result, Session, bindings};

use super::graph::EngineGraph;
use super::values::{TensorId, Value, to_numpy};
use super::{failure, refused};

/// The flag is set when the session is closed, and stops another thread's run.
#[pyclass(frozen, module = "scopeboard._native")]
pub(super) struct EngineSession(pub Session, Arc<AtomicBool>);

/// The module `_signal`.
static SIGNAL: OnceLock<Py<PyModule>> = OnceLock::new();

/// Whether Ctrl-C was pressed, and would raise `KeyboardInterrupt`.
///
/// A program's own signal handlers wait for the end of the run. They may use the session, to save a
/// checkpoint, and may want the step to finish.
fn is_interrupted() -> bool {
    let check = |py: Python| -> PyResult<bool> {
        // `signal` and `import` are Python code, which would run the pending handlers.
        let Some(signal) = SIGNAL.get().map(|signal| signal.bind(py)) else { return Ok(false) };
        let handler = signal.call_method1("getsignal", (signal.getattr("SIGINT")?,))?;
        if !handler.is(signal.getattr("default_int_handler")?) {
            return Ok(false);
        }
        // SAFETY: this thread is attached to the interpreter.
        unsafe {
            // Asking clears the signal, and the run may end before it is stopped.
            let is_pressed = pyo3::ffi::PyOS_InterruptOccurred() != 0;
            if is_pressed {
                pyo3::ffi::PyErr_SetInterrupt();
            }
            Ok(is_pressed)
        }
    };
    matches!(Python::try_attach(check), Some(Ok(true)))
}

#[pymethods]
impl EngineSession {
    #[new]
    fn new(
        py: Python,
        graph: &EngineGraph,
        soft_placement: bool,
        log_placement: bool,
        threads: usize,
        hides_gpu: bool,
    ) -> PyResult<Self> {
        let signal = py.import("_signal")?.unbind();
        SIGNAL.get_or_init(|| signal);
        let session = Session::with_graph(&graph.0)
            .soft_placement(soft_placement)
            .log_placement(log_placement);
        let session = if threads > 0 { session.threads(threads) } else { session };
        let is_closed = Arc::new(AtomicBool::new(false));
        let closed = Arc::clone(&is_closed);
        let should_stop = move || closed.load(Ordering::Relaxed) || is_interrupted();
        Ok(Self(bindings::session(session, should_stop, hides_gpu), is_closed))
    }

    fn run<'py>(
        &self,
        py: Python<'py>,
        fetches: Vec<TensorId>,
        targets: Vec<usize>,
        feeds: Vec<(TensorId, Value)>,
    ) -> PyResult<Vec<Bound<'py, PyAny>>> {
        let graph = self.0.graph();
        let results = py.detach(|| {
            let mut run = self.0.prepare();
            for (id, Value(value)) in feeds {
                run = run.feed(bindings::tensor_at(graph, id)?, value);
            }
            let fetches = fetches
                .into_iter()
                .map(|id| bindings::tensor_at(graph, id))
                .collect::<Result<Vec<_>>>()?;
            let targets =
                Vec::from_iter(targets.into_iter().map(|node| bindings::operation_at(graph, node)));
            run.run((fetches, targets))
        });
        py.check_signals()?;
        let (arrays, _) = results.map_err(|error| failure(&error, true))?;
        arrays.iter().map(|array| to_numpy(py, array)).collect()
    }

    /// Each device's name and description.
    fn devices(&self, py: Python) -> PyResult<Vec<(&'static str, String)>> {
        let devices = py.detach(|| self.0.devices()).map_err(refused)?;
        Ok(devices.into_iter().map(|device| (device.name, device.description)).collect())
    }

    fn close(&self, py: Python) {
        self.1.store(true, Ordering::Relaxed);
        py.detach(|| self.0.close());
    }
}
