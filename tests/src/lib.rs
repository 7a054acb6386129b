//! What the end-to-end tests share: fixtures, the `board` program, and logs built by hand.

mod board;
mod fixtures;
pub mod graph;
pub mod log;

pub use board::{Server, board, eventually, example, python_tool, stdout_of, tensorboard};
pub use fixtures::{fixture, fixture_names};
