//! Tests on model files that real frameworks wrote.

mod support;
