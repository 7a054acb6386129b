//! A hash with a fixed seed, so that results that depend on it are the same in every process.

use std::hash::{BuildHasher, Hash};

use foldhash::quality::FixedState;

pub(crate) fn hash(value: impl Hash) -> u64 {
    FixedState::default().hash_one(value)
}
