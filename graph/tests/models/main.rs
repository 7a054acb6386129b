//! Tests on model files that real frameworks wrote.

mod files;
mod support;
mod tensors;
