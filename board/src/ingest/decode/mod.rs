//! Turns the bytes of an event file into [`Contents`].

mod events;
mod hparams;
mod ranges;
mod scalars;
mod skim;
mod tensor;

pub use events::Decoder;
pub use ranges::{Decoded, Plan, decode};
pub use skim::fields;
pub use tensor::numbers;

#[cfg(doc)]
use super::Contents;
