//! The event file under `SummaryWriter`.

use std::error::Error;
use std::path::PathBuf;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use scopeboard_writer::{FileWriter, GraphSource};

pub(crate) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<EventFile>()
}

#[pyclass(frozen)]
struct EventFile(FileWriter);

struct Encoded<'a>(&'a [u8]);

impl GraphSource for Encoded<'_> {
    fn encode_graph_def(&self) -> Result<Vec<u8>, Box<dyn Error + Send + Sync>> {
        Ok(self.0.into())
    }
}

fn raise(error: scopeboard_writer::Error) -> PyErr {
    PyValueError::new_err(error.to_string())
}

#[pymethods]
impl EventFile {
    #[new]
    fn new(logdir: PathBuf) -> PyResult<Self> {
        FileWriter::options().drop_on_failure(true).open(logdir).map(Self).map_err(raise)
    }

    fn add_scalar(&self, tag: &str, value: f64, step: i64) -> PyResult<()> {
        self.0.add_scalar(tag, value, step).map_err(raise)
    }

    fn add_text(&self, tag: &str, text: &str, step: i64) -> PyResult<()> {
        self.0.add_text(tag, text, step).map_err(raise)
    }

    fn add_histogram(&self, tag: &str, values: Vec<f64>, step: i64) -> PyResult<()> {
        self.0.add_histogram(tag, &values, step).map_err(raise)
    }

    fn add_graph(&self, graph_def: &[u8]) -> PyResult<()> {
        self.0.add_graph(&Encoded(graph_def)).map_err(raise)
    }

    fn flush(&self) -> PyResult<()> {
        self.0.flush().map_err(raise)
    }
}
