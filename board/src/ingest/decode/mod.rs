//! Turns the bytes of an event file into [`Contents`].

mod events;
mod hparams;
mod ranges;
mod scalars;
mod tensor;

pub use events::Decoder;
pub use ranges::{Decoded, Plan, decode};

#[cfg(doc)]
use super::Contents;
