//! The values of one tag in one run, across its attempts, under the restart rule.
//!
//! Queries read scalars only through [`Series`] and its parts, so they do not know how or where
//! the points are kept.

mod bookmark;
mod derived;
mod media;
mod scalars;
mod sorted;
#[cfg(test)]
mod tests;

pub use bookmark::Bookmark;
pub use media::MediaSeries;
pub use scalars::{Segment, Series};
pub use sorted::SortedSeries;
