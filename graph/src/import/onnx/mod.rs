//! Reads an ONNX model.

use super::format::ModelFormat;
use crate::Error;

pub const ONNX: ModelFormat = ModelFormat {
    recognises: |name, _| name.ends_with(".onnx"),
    import: |file| Err(Error::UnknownFormat(file.name().into())),
};
