//! Graphs, from a log to a drawing.

mod awkward;
mod command;
mod frameworks;
mod invariants;
mod model_files;
mod properties;
mod reading;
mod snapshots;
mod support;
