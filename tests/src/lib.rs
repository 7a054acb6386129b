//! Support for the end-to-end tests: fixtures, the `board` program, and a builder of event files.

mod board;
mod client;
mod fixtures;
pub mod graph;
pub mod log;

pub use board::{Server, board, eventually, example, python_tool, stdout_of, tensorboard};
pub use client::Client;
pub use fixtures::{fault, fixture, fixture_names, model, packed_tracker, tracker};
