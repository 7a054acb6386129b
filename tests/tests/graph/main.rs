//! Graphs, from a log to a drawing.

mod awkward;
mod command;
mod detail;
mod frameworks;
mod invariants;
mod model_files;
mod properties;
mod reading;
mod snapshots;
mod support;
