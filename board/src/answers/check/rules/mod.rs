//! The rules. Each reads summaries, and says what it sees whether or not another rule sees it too.

pub mod degradation;
pub mod divergence;
pub mod endings;
pub mod gradients;
pub mod interruptions;
pub mod layers;
pub mod non_finite;
pub mod origin;
pub mod overfitting;
pub mod progress;
pub mod spikes;
pub mod zero;

mod chance;
mod explosion;
mod harm;
mod rewards;

use super::{curves, finding, job, plan, summary};
