//! Tests on model files that real frameworks wrote.

mod bad_files;
mod comparisons;
mod files;
mod first_view;
mod names;
mod onnx;
mod pt2;
mod recording_damage;
mod recording_views;
mod recordings;
mod shared_layers;
mod single_edits;
mod snapshot_properties;
mod snapshots;
mod support;
mod tensorflow;
mod tensors;
mod trace_properties;
mod traces;
