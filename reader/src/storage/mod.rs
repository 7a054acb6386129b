//! The sources that there are, a disk and buckets, and the paths in them that the user named.

mod bucket;
mod local;
mod logdir;
mod mounts;
mod named_models;
mod near_misses;

pub use local::Local;
pub use logdir::{Logdir, Root, expand_home};
pub use mounts::Mounts;
