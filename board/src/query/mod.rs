//! Answers derived from the store. The page and the commands call the same ones.

pub mod export;
pub mod inspect;
pub mod restarts;
pub mod series;
