//! Answers derived from the store. The page and the commands call the same ones.

pub mod restarts;
pub mod series;
