//! The vectors of an embedding, as the text that TensorBoard's projector reads.

use std::io::Write;

use numpy::PyReadonlyArray2;
use pyo3::prelude::*;

/// A line for each row, with tabs between its numbers.
#[pyfunction]
pub(super) fn encode_rows(rows: PyReadonlyArray2<'_, f64>) -> PyResult<Vec<u8>> {
    let matrix = rows.as_array();
    rows.py().detach(|| {
        let mut text = Vec::new();
        for ((_, column), number) in matrix.indexed_iter() {
            let separator = if column + 1 == matrix.ncols() { '\n' } else { '\t' };
            write!(text, "{number:?}{separator}")?;
        }
        Ok(text)
    })
}
