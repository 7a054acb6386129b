//! Tests on model files that real frameworks wrote.

mod files;
mod onnx;
mod support;
mod tensors;
mod traces;
