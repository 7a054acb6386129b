//! What `scopeboard.engine` calls. A node is its number, and a tensor is a pair of numbers.

mod files;
mod graph;
mod session;
mod values;

use pyo3::create_exception;
use pyo3::exceptions::PyException;
use pyo3::prelude::*;
use scopeboard_core::{Error, bindings};

create_exception!(
    _native,
    EngineFailure,
    PyException,
    "Has an exception's name, a message, and a node's name or None."
);

pub(crate) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("EngineFailure", module.py().get_type::<EngineFailure>())?;
    module.add_class::<graph::EngineGraph>()?;
    module.add_class::<session::EngineSession>()?;
    module.add_class::<files::EngineSaver>()?;
    module.add_class::<files::EngineWriter>()?;
    module.add_function(wrap_pyfunction!(files::checkpoint_state, module)?)
}

fn failure(error: &Error, is_running: bool) -> PyErr {
    let (status, message) = bindings::describe(error, is_running);
    EngineFailure::new_err((format!("{status:?}"), message, error.node().map(str::to_owned)))
}

/// For an error outside a run.
fn refused(error: Error) -> PyErr {
    failure(&error, false)
}
