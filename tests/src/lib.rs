//! What the end-to-end tests share: fixtures, the `board` program, and logs built by hand.

mod board;
mod fixtures;
pub mod log;

pub use board::{Server, board, eventually, stdout_of};
pub use fixtures::{fixture, fixture_names};
