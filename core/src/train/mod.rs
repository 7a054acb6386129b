//! Training: optimizers and checkpoints.

mod checkpoint;
mod optimizer;
mod saver;

pub use optimizer::Optimizer;
pub use saver::{Saver, latest_checkpoint};
