//! `scopeboard._native`, the private module under the Python package.
//!
//! It converts arguments and calls the other crates. Its types are in `scopeboard/_native/*.pyi`.

mod engine;
mod graphs;
mod logs;
mod query;
mod spark;
mod writer;

use pyo3::prelude::*;

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    writer::register(module)?;
    engine::register(module)?;
    graphs::register(module)?;
    spark::register(module)?;
    logs::register(module)
}
