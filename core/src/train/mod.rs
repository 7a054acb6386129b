//! Training: optimizers, their rates, and checkpoints.

mod checkpoint;
mod clip;
mod optimizer;
mod saver;
pub mod schedule;
mod update;

pub use clip::clip_by_global_norm;
pub use optimizer::Optimizer;
pub use optimizer::Slots;
pub use saver::{Saver, latest_checkpoint};
pub(crate) use {saver::checkpoint_state, update::Rule};
