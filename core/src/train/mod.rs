//! Training: optimizers, their rates, and checkpoints.

mod checkpoint;
mod clip;
mod optimizer;
mod rows;
mod saver;
pub mod schedule;
mod settings;
mod update;

pub use clip::clip_by_global_norm;
pub use optimizer::Optimizer;
pub use optimizer::Slots;
pub(crate) use rows::scaled_gradient;
pub use saver::{Saver, latest_checkpoint};
pub(crate) use {saver::checkpoint_state, update::Rule};
