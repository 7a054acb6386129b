//! Reads the value of a scalar quickly, from the types that trainings log.

use std::sync::{Mutex, PoisonError};

use pyo3::exceptions::PyException;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyFloat, PyInt, PyType};

const MAX_KNOWN_TYPES: usize = 16;

/// How the values of a type are read.
#[derive(Clone, Copy)]
enum Reading {
    /// NumPy's scalars, whose `item` is several times slower.
    Float,
    /// Tensors and arrays. `__float__` warns about a tensor with gradients.
    Item,
    /// A `DTensor`, whose `item` may wait for ranks that do not write, and so never make the call.
    Never,
}

pub(super) fn plain_number(value: &Bound<'_, PyAny>) -> Option<f64> {
    let is_number = value.is_instance_of::<PyFloat>() || value.is_instance_of::<PyInt>();
    is_number.then(|| value.extract().ok())?
}

/// The value of a number, or of a tensor or an array with one element. The only errors are those
/// that must not be caught, such as `KeyboardInterrupt`.
pub(super) fn number(value: &Bound<'_, PyAny>) -> PyResult<Option<f64>> {
    if let Some(number) = plain_number(value) {
        return Ok(Some(number));
    }
    let py = value.py();
    let read = reading_of(value.get_type()).and_then(|reading| match reading {
        Reading::Float => value.extract().map(Some),
        Reading::Item => Ok(plain_number(&value.call_method0(intern!(py, "item"))?)),
        Reading::Never => Ok(None),
    });
    match read {
        Err(error) if error.is_instance_of::<PyException>(py) => Ok(None),
        read => read,
    }
}

fn reading_of(kind: Bound<'_, PyType>) -> PyResult<Reading> {
    // No Python code runs under this lock, so it is free whenever the process forks.
    static KNOWN: Mutex<Vec<(Py<PyType>, Reading)>> = Mutex::new(Vec::new());
    let known = || KNOWN.lock().unwrap_or_else(PoisonError::into_inner);

    if let Some(&(_, reading)) = known().iter().find(|(other, _)| other.is(&kind)) {
        return Ok(reading);
    }
    let name = kind.fully_qualified_name()?.to_string();
    let is_real = |prefix: &&str| name.starts_with(prefix);
    let reading = if ["numpy.float", "numpy.int", "numpy.uint"].iter().any(is_real) {
        Reading::Float
    } else if kind.hasattr("placements")? {
        Reading::Never
    } else {
        Reading::Item
    };
    let mut known = known();
    if known.len() < MAX_KNOWN_TYPES {
        known.push((kind.unbind(), reading));
    }
    Ok(reading)
}
