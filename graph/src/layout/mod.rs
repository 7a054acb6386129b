//! Layered layout of one scope's children: rank ▸ layers ▸ order ▸ place ▸ route.
//!
//! It knows boxes and links, and nothing of ops. Lengths are whole pixels in the scope's own
//! space, so a result is the same on every machine.

mod cache;
mod effort;
mod layers;
mod order;
mod place;
mod rank;
mod route;
mod rows;
mod solve;
#[cfg(test)]
mod tests;
mod types;

pub(crate) use cache::LayoutCache;
pub(crate) use effort::Solver;
pub(crate) use route::simplify;
pub(crate) use types::{Cell, End, Layout, LayoutInput, LineStyle, Link, Point};
