//! Answers derived from the store. The page and the commands call the same ones.

pub mod cache;
pub mod chart;
pub mod derived;
pub mod embeddings;
pub mod export;
pub mod facts;
pub mod figure;
pub mod first_screen;
pub mod graphs;
pub mod groups;
pub mod inspect;
pub mod liveness;
pub mod load;
pub mod media;
pub mod mistyped;
pub mod palette;
pub mod profile;
pub mod roles;
pub mod setting_names;
mod sized_cache;
pub mod table;
pub mod tags;
pub mod view;

/// Invalid arguments. A command then exits with status 2.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Usage(pub String);
