//! What `SummaryWriter` calls: an event file, and a function that encodes each kind of summary.

mod buckets;
mod embedding;
mod event_file;
mod graph_files;
mod histogram;
mod hparams;
mod layout;
mod media;
mod number;
mod tensors;

use std::fmt::Display;

use prost::Message;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use scopeboard_writer::Error;
use scopeboard_writer::proto::{Summary, SummaryValue};

pub(crate) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<event_file::EventFile>()?;
    module.add("MAX_TAG_BYTES", scopeboard_writer::event_file::MAX_TAG_BYTES)?;
    let functions = [
        wrap_pyfunction!(embedding::encode_rows, module),
        wrap_pyfunction!(graph_files::encode_layers, module),
        wrap_pyfunction!(graph_files::encode_onnx_graph, module),
        wrap_pyfunction!(graph_files::graph_outline, module),
        wrap_pyfunction!(histogram::encode_histogram, module),
        wrap_pyfunction!(histogram::encode_raw_histogram, module),
        wrap_pyfunction!(hparams::encode_hparams, module),
        wrap_pyfunction!(layout::encode_layout, module),
        wrap_pyfunction!(media::encode_audio, module),
        wrap_pyfunction!(media::encode_image, module),
        wrap_pyfunction!(media::encode_png, module),
        wrap_pyfunction!(media::encode_video, module),
        wrap_pyfunction!(media::glyphs, module),
        wrap_pyfunction!(tensors::encode_mesh, module),
        wrap_pyfunction!(tensors::encode_pr_curve, module),
        wrap_pyfunction!(tensors::encode_scalar, module),
        wrap_pyfunction!(tensors::encode_tensor, module),
        wrap_pyfunction!(tensors::encode_table, module),
        wrap_pyfunction!(tensors::encode_text, module),
    ];
    functions.into_iter().try_for_each(|function| module.add_function(function?))
}

/// An encoded `Summary` message.
fn summary_of(values: impl IntoIterator<Item = SummaryValue>) -> Vec<u8> {
    Summary { value: values.into_iter().collect() }.encode_to_vec()
}

/// The Python caller adds the tag to the message.
fn invalid(reason: impl Display) -> PyErr {
    PyValueError::new_err(reason.to_string())
}

fn invalid_summary(error: Error) -> PyErr {
    match error {
        Error::InvalidArgument { reason, .. } => invalid(reason),
        other => invalid(other),
    }
}
