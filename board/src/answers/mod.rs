//! Answers that need both the curves and the graph: what went wrong, where, and what changed.
//! The page and the commands call the same ones.

pub mod check;
pub mod diff;
pub mod names;
pub mod overlay;
pub mod report;
mod statistics;
