//! Encodes recorded graphs, and draws graphs.

mod drawing;
mod graph_def;

use pyo3::prelude::*;

pub(crate) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<drawing::LoadedGraph>()?;
    module.add_function(wrap_pyfunction!(graph_def::encode_graph_def, module)?)
}
