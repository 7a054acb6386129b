//! The page and templates of Scopeboard. Internal: no promise of stability.

pub mod figure;
pub mod graph;
pub mod page;
pub mod report;
pub mod sheets;
