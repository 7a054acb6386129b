//! Analyses that combine curves and graphs: findings, curves on the graph, comparisons and reports.
//! The page and the commands call the same functions.

pub mod check;
pub mod diff;
pub mod overlay;
pub mod report;
mod statistics;
