//! Bounded summaries of series, which are all that the rules read of a whole run.
//!
//! A summary is a fold over its points. So it is the same whether they arrive at once or one by
//! one, and an update costs only the new points.

mod blocks;
mod jumps;
mod non_finite;
mod recent;
mod sums;
mod tags;
mod track;

pub use self::blocks::Blocks;
pub use self::jumps::{Jump, Jumps, MIN_SCORE};
pub use self::recent::{EXPLODING_RATIO, Recent, VANISHING_RATIO};
pub use self::tags::{Logged, Tags};
pub use self::track::{Pauses, Shape, Track};
