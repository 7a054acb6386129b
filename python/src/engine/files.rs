//! Checkpoints and event files.

use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use pyo3::prelude::*;
use scopeboard_core::{ErrorKind, FileWriter, Result, Saver, bindings, writer};

use super::graph::EngineGraph;
use super::refused;
use super::session::EngineSession;

/// Call this without the GIL.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[pyclass(frozen, module = "scopeboard._native")]
pub(super) struct EngineSaver(Mutex<Saver>);

#[pymethods]
impl EngineSaver {
    #[new]
    fn new(
        graph: &EngineGraph,
        variables: Vec<(String, usize)>,
        max_to_keep: usize,
    ) -> PyResult<Self> {
        let named = |(name, node)| Ok((name, bindings::variable_at(&graph.0, node)?));
        let variables = variables.into_iter().map(named).collect::<Result<Vec<_>>>();
        let saver = variables.and_then(|variables| bindings::saver(&variables)).map_err(refused)?;
        Ok(Self(Mutex::new(saver.max_to_keep(max_to_keep))))
    }

    /// Returns the checkpoints that are kept.
    fn save(&self, py: Python, session: &EngineSession, prefix: PathBuf) -> PyResult<Vec<PathBuf>> {
        let save = || {
            let mut saver = lock(&self.0);
            saver.save(&session.0, prefix).map(|_| bindings::kept_checkpoints(&saver).to_vec())
        };
        py.detach(save).map_err(refused)
    }

    fn restore(&self, py: Python, session: &EngineSession, prefix: PathBuf) -> PyResult<()> {
        py.detach(|| lock(&self.0).restore(&session.0, prefix)).map_err(refused)
    }
}

#[pyfunction]
pub(super) fn checkpoint_state(folder: PathBuf) -> PyResult<Option<(PathBuf, Vec<PathBuf>)>> {
    bindings::checkpoints(&folder).map_err(refused)
}

/// `None` once it is closed.
#[pyclass(frozen, module = "scopeboard._native")]
pub(super) struct EngineWriter(Mutex<Option<FileWriter>>);

impl EngineWriter {
    fn write(
        &self,
        py: Python,
        write: impl FnOnce(&FileWriter) -> writer::Result<()> + Send,
    ) -> PyResult<()> {
        let closed = || ErrorKind::InvalidArgument("the FileWriter is closed".into());
        py.detach(|| Ok(write(lock(&self.0).as_ref().ok_or_else(closed)?)?)).map_err(refused)
    }
}

#[pymethods]
impl EngineWriter {
    #[new]
    fn new(logdir: PathBuf, suffix: String) -> PyResult<Self> {
        let writer = FileWriter::options().file_suffix(suffix).open(logdir);
        Ok(Self(Mutex::new(Some(writer.map_err(|error| refused(error.into()))?))))
    }

    /// With a session, each node has the device that runs it.
    fn add_graph(
        &self,
        py: Python,
        graph: &EngineGraph,
        session: Option<&EngineSession>,
    ) -> PyResult<()> {
        self.write(py, |writer| match session {
            Some(session) => writer.add_graph(&session.0),
            None => writer.add_graph(&graph.0),
        })
    }

    fn add_summary(&self, py: Python, summary: &[u8], step: i64) -> PyResult<()> {
        self.write(py, |writer| writer.add_summary(summary, step))
    }

    fn flush(&self, py: Python) -> PyResult<()> {
        self.write(py, FileWriter::flush)
    }

    fn close(&self, py: Python) -> PyResult<()> {
        py.detach(|| lock(&self.0).take().map_or(Ok(()), FileWriter::close))
            .map_err(|error| refused(error.into()))
    }
}
